"""Each format on what the gates really yield."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from truegreen import api
from truegreen.api.docs import check_docs
from truegreen.report import FORMATS, render

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(project, name):
    shutil.copytree(EXAMPLES / name, project.root, dirs_exist_ok=True)
    return api.load_config(project.root)


def sections(report):
    """Draws it in every format, and gives the page's section ids."""
    drawn = {form: render(report, form) for form in FORMATS}
    suites = ElementTree.fromstring(drawn["junit"])
    assert (suites.get("failures") != "0") == (report.exit_code == 1)
    assert (suites.get("errors") != "0") or report.exit_code < 2
    return [part.partition('"')[0] for part in drawn["html"].split('<section id="')[1:]]


def test_docs(project):
    config = example(project, "notes")
    report = check_docs(config, transcript=True)
    assert report.verdict == "green"
    assert "recipes" in sections(report)
    cases = list(ElementTree.fromstring(render(report, "junit")).iter("testcase"))
    assert len(cases) == len(report.extra["recipes"]) > 5


def test_route_coverage(project):
    project.write("truegreen.toml", "[docs]\napp = 'shop:app'\npaths = ['README.md']")
    project.write("README.md", "<!-- doccheck -->\n```sh\ncurl localhost/seen\n```\n")
    project.write(
        "shop.py",
        """
        import flask
        app = flask.Flask("shop", static_folder=None)
        app.add_url_rule("/seen", "seen", lambda: "ok")
        app.add_url_rule("/unseen", "unseen", lambda: "ok")
        """,
    )
    report = check_docs(api.load_config(project.root), transcript=True)
    assert "routes" in sections(report)
    assert "<code>/unseen</code>" in render(report, "html")


@pytest.mark.parametrize("form", FORMATS)
def test_a_listing_of_docs(project, form):
    example(project, "notes")
    result = project.run("docs", "--list", "--format", form)
    assert result.exit_code == 0
    assert "nothing was sent" in result.stdout


def test_rejections(project):
    config = example(project, "calc")
    assert "catalogue" in sections(api.scan_rejections(config))
    api.classify_rejection(config, "calc.py:43", "divergence", trigger="+1", issue="CALC-1")
    assert sections(api.check_rejections(config)) == ["findings", "catalogue", "debts", "codes"]
    assert "parity" in sections(api.check_parity(config))


def test_verify(project):
    project.write("pyproject.toml", "[project]\nname = 'x'\nversion = '1'\n")
    project.write("test_x.py", "def test_x():\n    assert 1 + 1 == 2\n")
    project.commit()
    result = project.run("verify", "--format", "junit")
    cases = ElementTree.fromstring(result.stdout).iter("testcase")
    assert [each.get("name") for each in cases if not len(each)] == ["build python", "test python"]
    project.write("test_x.py", "")
    result = project.run("verify", "--status", "--format", "html")
    assert result.exit_code == 3
    assert "<title>stale: truegreen verify" in result.stdout
    assert '<section id="steps">' in result.stdout


def test_docs_json_has_the_causes_and_every_step(project):
    project.write("a.md", "```sh\ncurl $BASE/a\ncurl $BASE/$KEY\ncurl $BASE/b/$KEY\n```\n")
    project.write("web.py", "def app(e, start):\n    start('200 OK', [])\n    return []\n")
    report = project.json("docs", "--all", "--app", "web:app").report
    [cause] = report["causes"]
    assert (cause["code"], cause["count"]) == ("undefined-variable", 2)
    assert "$KEY" in cause["summary"]
    assert "[docs.vars]" in cause["fix"]
    assert report["steps"] == [
        {"path": "a.md", "line": line, "state": state, "form": "curl"}
        for line, state in ((2, "pass"), (3, "unmeasured"), (4, "unmeasured"))
    ]
