import json

import pytest

from tests.verify.support import FAILING, python_project, shell_project
from truegreen.core.findings import Finding, Report
from truegreen.verify.stop_hook import StopRequest, answer

NOTE = Finding("dirty-tree", "note", "a remark")
RED = Report("verify", "red", [Finding("step-failed", "fail", "it failed")])
GREEN = Report("verify", "green")


def ask(project, **fields):
    question = {"session_id": "s", "cwd": str(project.root), "hook_event_name": "Stop", **fields}
    result = project.run("hook", "stop", stdin=json.dumps(question), cwd="..")
    assert result.exit_code == 0
    # Codex refuses an answer with a field that it does not know.
    assert result.report.keys() <= {"decision", "reason", "systemMessage"}
    return result.report


def test_red_blocks_with_a_short_reason_that_names_the_test(project):
    many = "".join(FAILING.replace("bad", f"bad{n}") for n in range(30))
    reply = ask(python_project(project, {"test_a.py": many}))
    assert reply["decision"] == "block"
    assert "test_a.py:2: [test-failed] test_a.py::test_bad0 failed" in reply["reason"]
    assert "assert (1 + 1) == 3" in reply["reason"]
    assert len(reply["reason"]) < 1500


def test_green_lets_go_and_runs_once_on_a_dirty_tree(project):
    shell_project(project, "echo run >> ../runs").write("code.txt", "two\n")
    assert [ask(project), ask(project, last_assistant_message="\ud83d")] == [{}, {}]
    assert project.read("../runs") == "run\n"


def test_it_blocks_three_times_in_a_row_at_most(project):
    shell_project(project, "exit 1")
    replies = [ask(project, stop_hook_active=n > 0) for n in range(5)]
    assert ["decision" in reply for reply in replies] == [True, True, True, False, False]
    assert "still red" in replies[-1]["systemMessage"]
    assert "decision" in ask(project, session_id="another", stop_hook_active=True)
    assert "decision" in ask(project, stop_hook_active=False)


def test_a_green_starts_the_count_again(project):
    shell_project(project, "grep -q one code.txt || exit 1")
    blocked = []
    for text in ("bad", "bad", "bad", "one", "bad"):
        project.write("code.txt", text)
        blocked.append("decision" in ask(project, stop_hook_active=True))
    assert blocked == [True, True, True, False, True]


@pytest.mark.parametrize(
    ("script", "config", "cause"), [("kill -9 $$", "", "killed"), ("", "[", "bad-config")]
)
def test_what_is_not_measured_is_said_without_blocking(project, script, config, cause):
    reply = ask(shell_project(project, script, config))
    assert [*reply] == ["systemMessage"]
    assert cause in reply["systemMessage"]


@pytest.mark.parametrize("stdin", ["", "{", "[]"])
def test_a_refusal_never_exits_2_which_would_block(project, stdin):
    result = project.run("hook", "stop", stdin=stdin)
    assert (result.exit_code, [*result.report]) == (0, ["systemMessage"])


@pytest.mark.parametrize(
    ("reports", "blocks"),
    [
        ([RED] * 5, [True, True, True, False, True]),
        ([RED, RED, RED, GREEN, RED], [True, True, True, False, True]),
    ],
)
def test_an_agent_that_names_no_session_is_counted_too(project, reports, blocks):
    project.commit()
    assert ["decision" in answer(StopRequest(), each, project.root) for each in reports] == blocks


def test_with_nowhere_to_count_it_blocks_once(project):
    questions = [StopRequest(stop_hook_active=False), StopRequest(stop_hook_active=True)]
    assert ["decision" in answer(each, RED, project.root) for each in questions] == [True, False]


def test_the_reason_has_the_first_five_failures_and_counts_the_rest(project):
    failures = [Finding("format-drift", "fail", "drift", "a.py", fix="format it")]
    failures += [Finding("test-failed", "fail", f"t{number} failed") for number in range(6)]
    reply = answer(StopRequest(), Report("verify", "red", [NOTE, *failures]), project.root)
    assert reply["reason"].split("\n")[1:-1] == [
        "- a.py: [format-drift] drift (format it)",
        *(f"- [test-failed] t{number} failed" for number in range(4)),
        "- and 2 more",
    ]


def test_a_refusal_is_said_without_the_notes(project):
    report = Report("verify", "refused", [NOTE, Finding("no-toolchain", "fail", "there is none")])
    message = answer(StopRequest(), report, project.root)["systemMessage"]
    assert message.endswith("this work: [no-toolchain] there is none")
