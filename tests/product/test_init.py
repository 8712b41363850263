import subprocess
import sys
import tomllib

import pytest

from truegreen.api import load_config
from truegreen.api.init import init_project

FASTAPI = """
from fastapi import FastAPI

api = FastAPI()

@api.get("/ok")
def ok():
    return {"ok": True}
"""


def config_of(project):
    return tomllib.loads(project.read("truegreen.toml"))


def test_init_then_docs_finds_a_first_failure(project):
    project.write("src/shop/main.py", FASTAPI)
    project.write("tests/test_a.py", FASTAPI.replace("api", "app").replace("fastapp", "fastapi"))
    project.write("pyproject.toml", "[project]\nname = 'shop'\n")
    project.write(
        "README.md",
        "```sh\ncurl https://api.shop.dev/ok\ncurl https://api.shop.dev/gone\ncurl -O https://get.shop.dev/a\n```\n",
    )
    result = project.run("init")
    assert (
        result.exit_code,
        "next: truegreen docs" in result.stdout,
        "toolchains: python" in result.stdout,
    ) == (0, True, True)
    assert config_of(project) == {
        "docs": {"app": "shop.main:api", "all": True, "hosts": ["api.shop.dev"]}
    }
    assert [(each["line"], each["code"]) for each in project.json("docs").findings()] == [
        (3, "unexpected-status")
    ]


@pytest.mark.parametrize(
    ("name", "source", "app"),
    [
        (
            "shop/__init__.py",
            "def create_app(config=None):\n    return Flask(__name__)",
            "shop:create_app()",
        ),
        ("main.py", "def make(a):\n    return flask.Flask(a)\napp: Flask = make(1)", "main:app"),
        ("site1/wsgi.py", "application = get_wsgi_application()", "site1.wsgi:application"),
        ("web.py", "async def serve(scope, receive, send): ...", "web:serve"),
    ],
)
def test_apps_are_found_without_running_them(project, name, source, app):
    project.write(name, f"{source}\nraise SystemExit\n")
    project.write("broken.py", "Flask(")
    project.write(
        "a.md", "<!-- doccheck -->\n```\ncurl localhost:1/$KEY # -> 200\ncurl localhost:2\n```\n"
    )
    project.run("init")
    assert config_of(project) == {"docs": {"app": app, "vars": {}}}
    assert '# KEY = ""' in project.read("truegreen.toml")


@pytest.mark.parametrize(
    ("name", "text"), [("truegreen.toml", "# mine\n"), ("pyproject.toml", "[tool.truegreen]\n")]
)
def test_init_overwrites_nothing(project, name, text):
    project.write(name, text)
    assert "nothing was written" in project.run("init").stdout
    assert ([path.name for path in project.root.iterdir()], project.read(name)) == ([name], text)


def test_a_project_with_no_recipes_is_pointed_to_verify(project):
    project.write("go.mod", "module a\n")
    assert "next: truegreen verify" in project.run("init").stdout
    assert config_of(project) == {}


def test_a_page_that_cannot_be_read_leaves_no_config(project):
    project.write("a.md", b"curl \xff")
    assert init_project(load_config(project.root)).verdict == "refused"
    assert not (project.root / "truegreen.toml").exists()


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({}, ["app: none found", "hosts: none", "toolchains: none found", "docs --only anchors"]),
        ({"web.py": FASTAPI}, ["app: web:api"]),
        ({"a.md": "```\ncurl localhost:1\n```\n"}, ["\nhosts: localhost:1", "choose a target"]),
        ({"go.mod": "module a\n"}, ["needs no settings. It found: go"]),
    ],
)
def test_init_says_what_it_found_and_what_to_do_next(project, files, said):
    for name, text in files.items():
        project.write(name, text)
    report = init_project(load_config(project.root))
    text = "\n".join([*report.listing, report.summary, project.read("truegreen.toml")])
    assert [each for each in said if each not in text] == []


def test_init_counts_examples_by_form_and_ends_with_the_mistakes_that_need_no_server(project):
    project.write("web.py", "app = Flask(__name__)\nopen('ran', 'w')\n")
    blocks = ["curl localhost:1/a -d '{", "http :1/a", "http :1/b", "curl localhost:1/$KEY"]
    project.write("a.md", "".join(f"```sh\n{each}\n```\n\nWords.\n\n" for each in blocks))
    result = project.json("init")
    assert (result.exit_code, result.report["verdict"]) == (0, "done")
    assert result.report["counts"] == {"examples": {"curl": 2, "httpie": 2}, "failures": 1}
    assert [(each["line"], each["code"]) for each in result.findings()] == [(2, "broken-command")]
    assert not (project.root / "ran").exists()


def test_init_shows_only_the_first_of_many_mistakes(project):
    project.write("a.md", "".join(f"[a](#gone-{number})\n" for number in range(9)))
    printed = project.run("init").stdout
    assert printed.count("fail[broken-anchor]") == 5
    assert "the first of 9 found with no server" in printed


def test_an_app_whose_framework_is_missing_is_offered_but_not_chosen(project):
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True
    )
    project.write("main.py", FASTAPI)
    project.write("a.md", "```sh\ncurl localhost:1/ok\n```\n")
    assert "main:api needs fastapi to be installed" in project.run("init").stdout
    assert config_of(project) == {"docs": {"all": True}}
    assert '# app = "main:api"  # install fastapi first' in project.read("truegreen.toml")


def test_a_python_sample_is_not_the_app_of_a_project_in_another_language(project):
    project.write("go.mod", "module a\n")
    project.write("examples/hook.py", FASTAPI)
    project.write("a.md", "```sh\ncurl localhost:1/ok\n```\n")
    project.run("init")
    assert config_of(project) == {"docs": {"all": True}}


def test_a_foreign_step_whose_host_has_no_name_does_not_stop_init(project):
    project.write("a.md", "```sh\ncurl $BASE/a https://a.dev/b\ncurl https://b.dev/\n```\n")
    assert "hosts: b.dev" in project.run("init").stdout


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("docs/api.yaml", b"\xef\xbb\xbfopenapi: 3.1.0\r\npaths: {}\r\n"),
        ("spec.JSON", '{"paths": {}, "swagger": "2.0"}'),
    ],
)
def test_an_openapi_description_is_suggested(project, name, text):
    project.write(name, text)
    project.write("tests/big.yaml", "openapi: 3.0.0\npaths: {}\n" + "#" * 99)
    project.write("package.json", '{"dependencies": {"swagger": "2.0.1"}}')
    project.write("a.md", "```sh\ncurl localhost:1/ok\n```\n")
    assert f"openapi: {name}\n" in project.run("init").stdout
    assert f'# openapi = "{name}"' in project.read("truegreen.toml")
