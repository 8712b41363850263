"""Statuses, budgets, custom commands, format ownership and the other gates."""

import os
import pty
import subprocess

import pytest

from tests.support.project import COMMAND, Project, is_running, wait_until
from tests.verify.support import (
    FAILING,
    ONE_CASE,
    assert_green,
    assert_unfinished,
    lay_out,
    python_project,
    shell_project,
    statuses,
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
        ('["sh", "-c", "kill -TERM $$"]', "killed"),
        ("\"sh -c 'kill -KILL $$'; exit $?\"", "killed"),
    ],
)
def test_a_step_that_does_not_finish_is_not_red(project, command, status):
    result = shell_project(project, "", f"[verify.build]\ncommand = {command}").json("verify")
    assert_unfinished(result, "build", status)


@pytest.mark.parametrize("command", ["kill -SEGV $$", "exit 137", "exit 127"])
def test_a_program_s_own_crash_or_exit_code_is_red(project, command):
    config = f'[verify.build]\ncommand = ["sh", "-c", "{command}"]'
    assert shell_project(project, "", config).json("verify").codes("fail") == ["step-failed"]


def test_args_and_env_reach_the_command(project):
    config = "[verify.vet]\ncommand = 'test \"$A\" ='\nargs = ['b c']\nenv = { A = 'b c' }"
    assert statuses(shell_project(project, "", config).json("verify"))["vet"] == "pass"


def test_other_commands_without_a_test_are_not_green(project):
    lay_out(project, {"truegreen.toml": "[verify.build]\ncommand = 'true'"})
    assert_unfinished(project.json("verify"), "test", "no-test-files")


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
    assert project.json("verify").codes("fail") == [code]


def test_a_report_from_an_earlier_run_is_neither_believed_nor_deleted(project):
    shell_project(project, "exit 0").write("out/junit.xml", ONE_CASE)
    assert project.json("verify").codes("fail") == ["no-test-report"]
    assert project.read("out/junit.xml") == ONE_CASE


def test_only_drift_in_what_the_stream_changed_is_red(project):
    shell_project(project, "", LISTS_DRIFT, {"old.txt": "ugly"}).git("checkout", "-qb", "work")
    result = project.json("verify")
    assert_green(result, 1)
    assert result.codes("note") == ["inherited-drift"]
    lay_out(project, {"committed.txt": "ugly"}).write("loose.txt", "ugly")
    assert [f["path"] for f in project.json("verify").findings()] == ["committed.txt", "loose.txt"]


def test_a_chosen_base_is_remembered_as_the_commit_it_meant(project):
    first = shell_project(project, "", LISTS_DRIFT).git("rev-parse", "HEAD")
    lay_out(project, {"a.txt": "ugly"})
    assert project.run("verify").exit_code == 0
    assert project.run("verify", "--base", "HEAD~1").exit_code == 1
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
    result = clone.json("verify")
    assert_unfinished(result, "format", "base-unknown")
    clone.write("mine.txt", "ugly")
    assert statuses(clone.json("verify"))["format"] == "fail"
    clone.git("clean", "-qf")
    clone.git(*result.findings()[0]["fix"].split("`")[1].split()[1:])
    assert_green(clone.json("verify"), 1)


def test_no_base_is_needed_without_drift(project):
    result = shell_project(project, "", LISTS_DRIFT).json("verify", "--base", "gone")
    assert_green(result, 1)
    assert result.codes("note") == ["base-unknown"]


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("echo oops; exit 2", "step-failed"),
        ("echo Would reformat: new.txt; exit 1", "format-drift"),
    ],
)
def test_a_formatter_that_fails_is_red(project, command, code):
    shell_project(project, "", f"[verify.format]\ncommand = '{command}'").write("new.txt", "")
    assert project.json("verify").codes() == [code]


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
    result = project.json("verify")
    assert (statuses(result)["docs"], result.exit_code) == (status, exit_code), result.stdout


def test_the_rejections_gate_is_a_step(project):
    config = "[rejections.heads.calc]\nsources = ['calc.py']\nerrors = ['ValueError']"
    source = "def parse(text):\n    raise ValueError('it is empty')\n"
    result = shell_project(project, "", config, {"calc.py": source}).json("verify")
    assert (statuses(result)["rejections"], result.exit_code) == ("fail", 1)


def test_a_terminal_shows_which_step_is_running(project):
    shell_project(project)
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run([*COMMAND, "verify"], cwd=project.root, stderr=theirs, env=environment)
    assert b"test (custom) 0s" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
