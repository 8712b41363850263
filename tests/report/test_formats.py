import json
from xml.etree import ElementTree

import pytest

from tests.support.reports import everything, recipe
from truegreen.core.findings import Detail, Finding, Refusal, Report
from truegreen.report import Style, render
from truegreen.report.github import add_job_summary


def test_the_terminal_form_reads_like_a_compilers():
    assert render(everything(), "text", Style(verbosity=-1)).splitlines() == [
        "docs/api.md:30: unmeasured[timeout]: no answer in 30s",
        "",
        "docs/api.md:20: fail[body-mismatch]: the body differs",
        "   20 | curl localhost/notes/1",
        "  diff:",
        "    |   {",
        '    | -   "id": 1',
        '    | +   "id": "1"',
        "    |   }",
        "  fix: correct the page",
        "",
        "verify: red (1 failure, 1 unmeasured, 1 xfail; 6 recipes)",
    ]


def test_the_terminal_form_shortens_runs_of_notes_unless_verbose():
    report = Report("docs", "green", [Finding("aside", "note", f"n{n}") for n in range(7)])
    assert "n4\nand 2 more [aside]" in render(report)
    assert "n6" in render(report, "text", Style(verbosity=1))


def test_json_has_the_gates_own_fields_at_the_top():
    document = json.loads(render(everything(), "json"))
    assert (document["gate"], document["verdict"]) == ("verify", "red")
    assert document["counts"] == {"requests": 1200}
    assert document["findings"][3]["line"] == 20
    assert document["routes"] == everything().extra["routes"]


def junit_results(report):
    document = ElementTree.fromstring(render(report, "junit"))
    cases = list(document.iter("testcase"))
    results = [each[0].tag if len(each) else "pass" for each in cases]
    for node in (document, document[0]):
        told = [int(node.get(name)) for name in ("tests", "failures", "errors")]
        assert told == [len(results), results.count("failure"), results.count("error")]
    assert int(document[0].get("skipped")) == results.count("skipped")
    return [(each.get("name"), result) for each, result in zip(cases, results, strict=True)]


def test_junit_has_a_case_for_each_finding_and_each_pass():
    assert [result for _, result in junit_results(everything())] == [
        *("pass", "skipped"),  # steps
        "pass",  # parity
        *("pass", "failure", "error", "skipped", "skipped", "pass"),  # recipes
    ]


def test_a_junit_case_has_its_place_and_its_evidence():
    [case] = ElementTree.fromstring(render(everything(), "junit")).findall(".//failure/..")
    assert (case.get("file"), case.get("line")) == ("docs/api.md", "20")
    assert case[0].attrib == {"type": "body-mismatch", "message": "the body differs"}
    assert '+   "id": "1"' in case[0].text


def test_a_recipe_keeps_its_junit_name_when_it_fails():
    def names(*outcomes):
        recipes = [recipe(line, outcome) for line, outcome in enumerate(outcomes, 1)]
        failed = [each["line"] for each in recipes if each["outcome"] == "fail"]
        findings = [Finding("status-mismatch", "fail", "500", "docs/api.md", at) for at in failed]
        report = Report("docs", "red" if failed else "green", findings, extra={"recipes": recipes})
        return dict(junit_results(report))

    first, second = "curl localhost/notes", "curl localhost/notes (2)"
    assert names("pass", "pass") == {first: "pass", second: "pass"}
    assert names("pass", "fail") == {first: "pass", second: "failure"}


@pytest.mark.parametrize(
    ("report", "result"),
    [
        (Report("docs", "green"), "pass"),
        (Report("docs", "red"), "failure"),
        (Report("docs", "unmeasured"), "error"),
        (Report("verify", "green-dirty"), "error"),
        (Report("verify", "green-dirty", exit_override=0), "pass"),
        (Report("verify", "green", exit_override=3), "error"),
        (Report("rejections", "done"), "skipped"),
        (Refusal("bad-config", "unknown key").report("docs"), "error"),
    ],
)
def test_junit_is_never_empty_and_agrees_with_the_exit_code(report, result):
    assert [each for _, each in junit_results(report)] == [result]


def test_passes_do_not_make_junit_green_for_a_run_that_is_not():
    report = Report("docs", "unmeasured", extra={"recipes": [recipe(1, "pass")]})
    assert junit_results(report)[-1] == ("verdict", "error")


def test_annotations_come_worst_first_and_name_files_from_the_repositorys_top():
    lines = render(everything(), "github", Style(project_folder="api,v2")).splitlines()
    assert [line.split("::")[1] for line in lines[1:-1]] == [
        "error file=api%2Cv2/docs/api.md,line=20,title=truegreen verify%3A body-mismatch",
        "warning file=api%2Cv2/docs/api.md,line=30,title=truegreen verify%3A timeout",
        "notice file=api%2Cv2/docs/api.md,line=40,title=truegreen verify%3A known-failure",
    ]
    assert lines[1].endswith("%0A  fix: correct the page")
    assert lines[-1].startswith("verify: red")


def test_a_percent_sign_in_an_annotation_is_not_an_escape():
    report = Report("docs", "red", [Finding("x", "fail", "a%0Ab")])
    assert "::error title=truegreen docs%3A x::fail[x]: a%250Ab\n" in render(report, "github")


@pytest.mark.parametrize(
    ("verdict", "start"), [("green", "docs"), ("red", "::error"), ("unmeasured", "::warning")]
)
def test_a_run_that_is_not_green_always_has_an_annotation(verdict, start):
    assert render(Report("docs", verdict), "github").startswith(start)


def test_job_summaries_add_up_and_stay_within_githubs_limit(tmp_path, monkeypatch):
    summary = tmp_path / "summary"
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    long = Finding("x", "fail", "é", details=(Detail("body", "é" * 50_000),))
    add_job_summary(Report("docs", "red", [long] * 200))
    add_job_summary(Report("verify", "red", [long] * 200))
    text = summary.read_text("utf-8")
    assert 900_000 < summary.stat().st_size < 2**20
    assert "### truegreen docs: red" in text
    assert "### truegreen verify: red" in text
    assert text.endswith("no room here for 200 more findings.\n")
