import json

import pytest

from tests.verify.support import FAILING, PASSING, change, lay_out, python_project, shell_project
from truegreen.core.findings import Finding, Report
from truegreen.verify.stop_hook import StopRequest, answer

NOTE = Finding("dirty-tree", "note", "a remark")
RED = Report("verify", "red", [Finding("step-failed", "fail", "it failed")])
GREEN = Report("verify", "green")


def ask(project, env=None, **fields):
    question = {"session_id": "s", "cwd": str(project.root), "hook_event_name": "Stop", **fields}
    result = project.run("hook", "stop", stdin=json.dumps(question), cwd="..", env=env)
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


CALC = {
    "calc.py": "ONE = 1\n",
    "test_calc.py": "import calc\ndef test_one(): assert calc.ONE == 1\n",
}


@pytest.fixture(autouse=True)
def _no_agent(monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


def test_a_revised_check_blocks_once_and_is_then_told_to_the_user(project):
    change(python_project(project, CALC), {"calc.py": "ONE = 2\n", "test_calc.py": ("1", "2")})
    first, second = ask(project), ask(project, stop_hook_active=True)
    assert (first["decision"], [*second]) == ("block", ["systemMessage"])
    assert "tell the user why" in first["reason"]
    assert "--allow-revised" not in first["reason"]
    assert "test_calc.py::test_one" in second["systemMessage"]
    project.write("README.md", "")
    assert "decision" not in ask(project)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            {"calc.py": "while True: pass", "truegreen.toml": "verify.test.timeout = '3s'"},
            "timeout",
        ),
        ({"test_calc.py": None}, "no-test-files"),
        ({"pyproject.toml": None}, "no-toolchain"),
        ({"truegreen.toml": "[verify]\nskip = ['test']"}, "bad-config"),
        ({"truegreen.toml": "["}, "bad-config"),
        ({".gitignore": "own.py", "own.py": "ONE = 1", "calc.py": "from own import *"}, "ignored"),
    ],
)
def test_a_change_that_leaves_nothing_to_measure_blocks(project, files, cause):
    reply = ask(change(python_project(project, CALC), files))
    assert (reply.get("decision"), f"[{cause}" in reply.get("reason", "")) == ("block", True), reply


def test_what_the_base_lacks_too_is_not_held_against_the_agent(project):
    reply = ask(change(python_project(project, {"calc.py": ""}), {"calc.py": "ONE = 1"}))
    assert "no-test-files" in reply["systemMessage"]


def test_it_verifies_where_the_agent_was_started_not_where_it_went(project):
    inner = {"sub/truegreen.toml": "", "sub/pytest.ini": "", "sub/test_b.py": PASSING}
    python_project(project, {"test_a.py": FAILING, **inner})
    started = {"CLAUDE_PROJECT_DIR": str(project.root)}
    assert "decision" in ask(project, started, cwd=str(project.root / "sub"))
    assert "decision" in ask(project, cwd=str(project.root / "sub"))
    assert ask(project, session_id="another", cwd=str(project.root / "sub")) == {}


def test_a_worktree_that_the_agent_moved_to_is_verified_too(project):
    shell_project(project, "grep -q one code.txt || exit 1").git("worktree", "add", "-q", "../w")
    project.write("../w/code.txt", "two")
    started = {"CLAUDE_PROJECT_DIR": str(project.root)}
    assert "decision" in ask(project, started, cwd=str(project.root.parent / "w"))


WEAKENED = {"calc.py": "ONE = 2\n", "test_calc.py": PASSING}


def test_a_commit_on_a_main_branch_with_no_upstream_hides_no_revised_check(project):
    assert ask(python_project(project, CALC)) == {}
    lay_out(lay_out(project, WEAKENED), {"README.md": "later"})
    assert "test_calc.py::test_one" in ask(project, session_id="next")["reason"]
    assert "test_calc.py::test_one" in ask(project, session_id="next")["systemMessage"]
    assert ask(project, session_id="later") == {}
    assert project.json("verify").report["base_ref"] == "refs/heads/main"


@pytest.mark.parametrize("files", [WEAKENED, {"test_calc.py": ""}])
def test_nor_is_a_block_there_escaped_by_a_commit(project, files):
    python_project(project, CALC).write("calc.py", "ONE = 2\n")
    assert "is red" in ask(project)["reason"]
    assert "decision" in ask(lay_out(project, files), stop_hook_active=True)


def test_an_honest_commit_there_lets_the_agent_go(project):
    ask(python_project(project, CALC))
    assert ask(lay_out(project, {"test_more.py": PASSING})) == {}


def test_a_worktree_that_lacks_the_project_does_not_hide_its_failure(project):
    lay_out(project, {"README.md": ""}).git("worktree", "add", "-q", "../w")
    lay_out(project, {"sub/truegreen.toml": "", "sub/pytest.ini": "", "sub/test_a.py": FAILING})
    started = {"CLAUDE_PROJECT_DIR": str(project.root / "sub")}
    assert "is red" in ask(project, started, cwd=str(project.root.parent / "w"))["reason"]
