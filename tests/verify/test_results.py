"""From what a runner reported and how it exited, to the test step's findings."""

import json
from pathlib import Path

import pytest

from tests.verify.one_step import run_step, survey
from truegreen.verify.results.events import probe_environment, read_events
from truegreen.verify.results.judge import MAX_FAILURES_SHOWN, judge_tests
from truegreen.verify.results.model import Case, Results
from truegreen.verify.step_run import StepRun

ENDED = ["ended", None]
FILE = ["file", "test_a.py"]


def result(name, outcome, **fields):
    return ["test", {"name": name, "result": outcome, **fields}]


OK, BAD = result("a", "passed"), result("a", "failed")
KILLED = ["crash", {"name": "b", "signal": 9}]


@pytest.fixture
def step(project):
    seen, [module] = survey(project, {"pytest.ini": "", "test_a.py": ""})
    step = StepRun("test", module, seen, seen.settings.test)
    step.is_measured = True
    return step


def judged(step, events, code=0):
    path = Path(probe_environment(step)["TRUEGREEN_EVENTS"])
    path.write_text("".join(json.dumps(each) + "\n" for each in events))
    judge_tests(step, read_events(step), code)
    return [finding.code for finding in step.findings]


@pytest.mark.parametrize(
    ("events", "code", "status", "codes"),
    [
        ([["planned", ["a"]], OK, ENDED], 0, "pass", []),
        ([["planned", ["a", "b"]], OK, ENDED], 0, "fail", ["tests-unfinished"]),
        ([OK], 3, "fail", ["tests-unfinished"]),
        ([], 0, "fail", ["tests-unfinished"]),
        ([], 3, "fail", ["step-failed"]),
        ([OK, ENDED], 1, "fail", ["step-failed"]),
        ([BAD], 1, "fail", ["test-failed"]),
        ([BAD, OK, ENDED], 0, "fail", ["test-failed"]),
        ([OK, BAD, ENDED], 0, "fail", ["test-failed"]),
        ([BAD, result("a", "passed", flaky=True), ENDED], 0, "pass", ["flaky"]),
        ([result("a", "failed", flaky=True), ENDED], 1, "fail", ["test-failed"]),
        (
            [OK, ["imports", {"foreign": ["/other/a.py"], "loaded": []}], ENDED],
            0,
            "fail",
            ["foreign-import"],
        ),
        ([OK, KILLED], 1, "killed", ["killed"]),
        ([ENDED], 0, "no-test-files", ["no-test-files"]),
        ([FILE, ENDED], 0, "fail", ["no-tests-ran"]),
        ([result("a", "skipped"), ENDED], 0, "fail", ["no-tests-ran"]),
        ([["deselected", ["a"]], ENDED], 0, "fail", ["deselected", "no-tests-ran"]),
    ],
)
def test_the_report_and_the_exit_code_both_have_a_say(step, events, code, status, codes):
    assert (judged(step, events, code), step.status) == (codes, status)


@pytest.mark.parametrize(
    ("stopped", "events", "codes"),
    [
        ("timeout", [OK], ["timeout", "tests-unfinished"]),
        ("timeout", [OK, ENDED], ["timeout"]),
        ("killed", [OK, KILLED], ["killed"]),
    ],
)
def test_what_a_stopped_runner_did_not_reach_is_not_its_fault(step, stopped, events, codes):
    step.stop(stopped, "it was stopped")
    assert (judged(step, events, None), step.status) == (codes, stopped)


@pytest.mark.parametrize(
    ("events", "code", "words"),
    [
        ([OK], 3, "exited with code 3 before"),
        ([FILE, ENDED], 0, "(the test files yielded none)"),
        ([result("a", "skipped"), ENDED], 0, "(1 test skipped)"),
    ],
)
def test_the_finding_says_how_the_run_ended(step, events, code, words):
    judged(step, events, code)
    assert words in step.findings[0].message


def test_a_failed_or_flaky_test_has_its_place_and_output(step):
    place = {"file": str(step.module.path / "test_a.py"), "line": 4}
    events = [result("a", "failed", output="clue", **place), result("b", "failed", output=None)]
    judged(step, [*events, result("c", "passed", flaky=True, **place), ENDED])
    shown = [(f.path, f.line, [each.text for each in f.details]) for f in step.findings]
    assert shown == [("test_a.py", 4, ["clue"]), (None, None, []), ("test_a.py", 4, [])]


def test_failures_past_the_limit_share_one_finding(step):
    errors = [Case(f"t{n}", "failed") for n in range(MAX_FAILURES_SHOWN + 2)]
    judge_tests(step, Results(errors=errors))
    assert [each.outcome for each in step.findings] == ["fail"] * (MAX_FAILURES_SHOWN + 1)
    assert f"t{MAX_FAILURES_SHOWN + 1}" in step.findings[-1].message


def test_a_folder_that_matches_the_junit_pattern_is_no_report(project):
    command = "mkdir -p out/sub && echo '<testcase/>' > out/a.xml"
    config = f'[verify.test]\ncommand = "{command}"\njunit = "out/*"'
    ran = run_step(project, "test", {"truegreen.toml": config})
    assert (ran.statuses, ran.executed) == (["pass"], 1)
