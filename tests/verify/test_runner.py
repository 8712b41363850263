"""Statuses, budgets, custom commands, format ownership and the other gates."""

import os
import pty
import subprocess
import sys

import pytest

from tests.support.project import COMMAND, Project, is_running, wait_until
from tests.support.tools import require
from tests.verify.support import (
    FAILING,
    ONE_CASE,
    assert_green,
    assert_unfinished,
    lay_out,
    python_project,
    shell_project,
    statuses,
    verify,
)

LISTS_DRIFT = '[verify.format]\ncommand = "grep -l ugly *.txt || true"\n'


def test_a_timeout_ends_the_whole_group_and_the_next_step_runs(project):
    config = '[verify.vet]\ncommand = "sleep 99 & echo $! > ../pid; wait"\ntimeout = "1s"'
    result = shell_project(project, "", config).json("verify")
    assert_unfinished(result, "vet", "timeout")
    assert statuses(result)["test"] == "pass"
    wait_until(lambda: not is_running(int(project.read("../pid"))))


def test_a_failure_seen_before_a_timeout_is_red(project):
    python_project(project, {"test_a.py": f"import time\n{FAILING}def test_z(): time.sleep(99)"})
    result = project.json("verify", "--timeout", "8s")
    assert (result.exit_code, statuses(result)["test"]) == (1, "fail")
    assert "test_a.py::test_z" in result.findings("note")[0]["message"]


def test_a_leftover_child_neither_hangs_the_run_nor_survives_it(project):
    assert_green(shell_project(project, "sleep 999 & echo $! > ../pid").json("verify"), 1)
    wait_until(lambda: not is_running(int(project.read("../pid"))))


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ('["./code.txt"]', "unrunnable"),
        ('"not-a-program"', "unrunnable"),
        ('"kill -TERM $$"', "killed"),
        ('["sh", "-c", "kill -TERM $$"]', "killed"),
        ("\"sh -c 'kill -KILL $$'; exit $?\"", "killed"),
    ],
)
def test_a_step_that_does_not_finish_is_not_red(project, command, status):
    result = verify(shell_project(project, "", f"[verify.build]\ncommand = {command}"))
    assert_unfinished(result, "build", status)


@pytest.mark.parametrize("command", ["kill -SEGV $$", "exit 137", "exit 127"])
def test_a_program_s_own_crash_or_exit_code_is_red(project, command):
    config = f'[verify.build]\ncommand = ["sh", "-c", "{command}"]'
    assert verify(shell_project(project, "", config)).codes("fail") == ["step-failed"]


def test_args_and_env_reach_the_command(project):
    config = "[verify.vet]\ncommand = 'test \"$A\" ='\nargs = ['b c']\nenv = { A = 'b c' }"
    assert statuses(verify(shell_project(project, "", config)))["vet"] == "pass"


def test_other_commands_without_a_test_are_not_green(project):
    lay_out(project, {"truegreen.toml": "[verify.build]\ncommand = 'true'"})
    assert_unfinished(verify(project), "test", "no-test-files")


@pytest.mark.parametrize(
    ("report", "exit_code", "code"),
    [
        (ONE_CASE, 1, "step-failed"),
        ('<testsuite tests="100"/>', 0, "no-tests-ran"),
        ("<testsuite><testcase><skipped/></testcase></testsuite>", 0, "no-tests-ran"),
        ('<testsuite><testcase status="notrun"/></testsuite>', 0, "no-tests-ran"),
        ("<testsuite><testcase/><testcase><error/></testcase></testsuite>", 0, "test-failed"),
        ('<a xmlns="x"><testcase/><testcase><failure/></testcase></a>', 0, "test-failed"),
        ('<testsuite failures="1"><testcase/></testsuite>', 0, "test-failed"),
        ("<testsuite><testcase/>", 0, "no-test-report"),
    ],
)
def test_a_custom_command_needs_both_its_exit_code_and_its_report(project, report, exit_code, code):
    shell_project(project, f"mkdir out; echo '{report}' > out/junit.xml; exit {exit_code}")
    assert verify(project).codes("fail") == [code]


def test_a_report_from_an_earlier_run_is_neither_believed_nor_deleted(project):
    shell_project(project, "exit 0").write("out/junit.xml", ONE_CASE)
    assert project.json("verify").codes("fail") == ["no-test-report"]
    assert project.read("out/junit.xml") == ONE_CASE


def test_only_drift_in_what_the_stream_changed_is_red(project):
    shell_project(project, "", LISTS_DRIFT, {"old.txt": "ugly"}).git("checkout", "-qb", "work")
    result = verify(project)
    assert_green(result, 1)
    assert result.codes("note") == ["inherited-drift"]
    lay_out(project, {"committed.txt": "ugly"}).write("loose.txt", "ugly")
    assert [f["path"] for f in verify(project).findings()] == ["committed.txt", "loose.txt"]


def test_a_chosen_base_is_remembered_as_the_commit_it_meant(project):
    first = shell_project(project, "", LISTS_DRIFT).git("rev-parse", "HEAD")
    lay_out(project, {"a.txt": "ugly"}).commit()
    assert project.run("verify").exit_code == 0
    assert project.run("verify", "--base", "HEAD~2").exit_code == 1
    project.commit()
    result = project.json("verify")
    assert (result.exit_code, result.report["base"]) == (1, first)
    project.git("checkout", "-qb", "next")
    assert project.run("verify").exit_code == 0


def test_drift_without_a_base_prints_a_fetch_that_helps(project, tmp_path):
    shell_project(project, "", LISTS_DRIFT, {"old.txt": "ugly"}).git("checkout", "-qb", "work")
    project.commit()
    project.git("checkout", "-q", "main")
    project.git("clone", "-q", "--depth=1", "-b", "work", f"file://{project.root}", "../ci")
    clone = Project(tmp_path / "ci")
    result = verify(clone)
    assert_unfinished(result, "format", "base-unknown")
    clone.write("mine.txt", "ugly")
    assert statuses(verify(clone))["format"] == "fail"
    clone.git("clean", "-qf")
    clone.git(*result.findings()[0]["fix"].split("`")[1].split()[1:])
    assert_green(verify(clone), 1)


def test_a_base_that_does_not_exist_leaves_the_change_unjudged(project):
    result = shell_project(project, "", LISTS_DRIFT).json("verify", "--base", "gone")
    assert (result.exit_code, result.codes()) == (3, ["base-unknown"])


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("echo oops; exit 2", "step-failed"),
        ("echo Would reformat: new.txt; exit 1", "format-drift"),
    ],
)
def test_a_formatter_that_fails_is_red(project, command, code):
    shell_project(project, "", f"[verify.format]\ncommand = '{command}'").write("new.txt", "")
    assert verify(project).codes() == [code]


@pytest.mark.parametrize(
    ("page", "config", "status", "exit_code"),
    [
        ("# A\n[here](#a)\n", "only = ['anchors']", "pass", 0),
        ("# A\n[there](#b)\n", "", "fail", 1),
        ("# A\n", "", "unmeasured", 3),
        ("# A\n", "typo = 1", "unrunnable", 3),
        ("```sh\ncurl localhost:8000/\n```\n", "all = true\napp = 'slow:app'", "timeout", 3),
    ],
)
def test_the_docs_gate_is_a_step(project, page, config, status, exit_code):
    budget = "2s" if status == "timeout" else "10m"
    files = {"README.md": page, "slow.py": "import time\ntime.sleep(99)"}
    shell_project(project, "", f"[verify.docs]\ntimeout = '{budget}'\n[docs]\n{config}", files)
    result = verify(project)
    assert (statuses(result)["docs"], result.exit_code) == (status, exit_code), result.stdout


def test_the_rejections_gate_is_a_step(project):
    config = "[rejections.heads.calc]\nsources = ['calc.py']\nerrors = ['ValueError']"
    source = "def parse(text):\n    raise ValueError('it is empty')\n"
    result = verify(shell_project(project, "", config, {"calc.py": source}))
    assert (statuses(result)["rejections"], result.exit_code) == ("fail", 1)


def test_a_terminal_shows_which_step_is_running(project):
    shell_project(project)
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run([*COMMAND, "verify"], cwd=project.root, stderr=theirs, env=environment)
    assert b"test (custom) 0s" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("command", "script", "status", "shown"),
    [
        ('["/bin/sh", "build.sh"]', "true", "pass", "/bin/sh build.sh"),
        ('["/bin/sh", "-e", "build.sh"]', "exit 127", "fail", "/bin/sh -e build.sh"),
        ('"sh build.sh"', "exit 1", "fail", "sh build.sh"),
    ],
)
def test_a_list_may_hand_a_script_to_the_shell(project, command, script, status, shown):
    shell_project(project, "", f"[verify.build]\ncommand = {command}", {"build.sh": script})
    build = verify(project).report["steps"][0]
    assert (build["status"], build["commands"]) == (status, [shown])


@pytest.mark.parametrize(
    ("option", "own", "shared"),
    [("20ms", "1m", "1m"), (None, "20ms", "1m"), (None, None, "20ms")],
)
def test_the_option_outranks_a_step_s_timeout_which_outranks_the_shared_one(
    project, option, own, shared
):
    config = f"[verify]\ntimeout = '{shared}'\n[verify.vet]\ncommand = 'sleep 2'\n"
    lay_out(project, {"truegreen.toml": config + (f"timeout = '{own}'" if own else "")})
    result = verify(project, timeout=option)
    assert_unfinished(result, "vet", "timeout")
    assert "[verify.vet]" in result.findings()[0]["fix"]


def test_a_command_is_ended_past_the_limit_of_output(project, monkeypatch):
    monkeypatch.setattr("truegreen.verify.step_run.MAX_OUTPUT_BYTES", 2**20)
    config = "[verify.vet]\ncommand = 'yes'"
    result = verify(shell_project(project, "", config))
    assert_unfinished(result, "vet", "killed")
    assert result.findings()[0]["fix"] == "have it print less"


def test_a_failure_points_at_the_project_s_file_and_keeps_both_ends_of_the_output(project):
    script = "echo /lib/other.txt:7: here; echo code.txt:1: there; seq 3 100; exit 1"
    [failure] = verify(shell_project(project, "", f"[verify.vet]\ncommand = '{script}'")).findings()
    assert (failure["path"], failure["line"]) == ("code.txt", 1)
    lines = failure["details"][0]["text"].split("\n")
    assert (len(lines), lines[0], lines[-1]) == (61, "/lib/other.txt:7: here", "100")
    assert "… 40 more lines" in lines


def test_the_summary_names_the_tree_and_only_the_steps_that_went_wrong(project):
    shell_project(project, "", "[verify.vet]\ncommand = 'grep -q one code.txt'")
    result = verify(project)
    assert result.report["summary"] == f"1 test on {project.git('rev-parse', 'HEAD')[:10]}"
    assert [*statuses(result).values()] == ["not-configured", "pass", "pass", "not-configured"]
    assert result.report["steps"][2]["summary"] == "1 passed"
    project.write("code.txt", "two\n")
    report = verify(project).report
    assert (report["verdict"], report["summary"]) == ("red", "1 test on a dirty tree; vet failed")
    assert report["findings"][0]["details"] == []


def test_a_filter_that_is_taken_out_leaves_python_s_asserts_on(project, monkeypatch):
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    shell_project(project, f"'{sys.executable}' -Sc 'assert False' || exit 1")
    assert verify(project).exit_code == 1


def test_a_toolchain_is_needed_unless_every_step_has_a_command(project, monkeypatch):
    (project.root / "../bin").mkdir()
    for name in ("git", "sh", "mkdir", "ps"):
        (project.root / "../bin" / name).symlink_to(require(name))
    monkeypatch.setenv("PATH", str(project.root.parent / "bin"))
    tables = [f"[verify.{name}]\ncommand = ':'\n" for name in ("build", "vet", "format")]
    shell_project(project, "", "".join(tables), {"go.mod": ""})
    assert_green(verify(project), 1)
    assert verify(shell_project(project, "", "".join(tables[1:]))).codes() == ["missing-tool"]


def test_an_interpreter_that_cannot_start_stops_only_its_own_steps(project):
    shell_project(project, files={"pyproject.toml": "", "a.py": ""})
    lay_out(project, {"truegreen.toml": "python = 'code.txt'\n" + project.read("truegreen.toml")})
    assert_unfinished(verify(project), "build", "unrunnable")
