"""Steps and commands of the project's own, and modules that run side by side."""

import signal
import subprocess

import pytest

from tests.support.project import COMMAND, is_running, wait_until
from tests.verify.support import (
    FAILING,
    PASSING,
    assert_green,
    assert_unfinished,
    lay_out,
    shell_project,
    statuses,
    verify,
)

TWO_MODULES = {
    "api/pytest.ini": "",
    "api/test_api.py": PASSING,
    "web/pytest.ini": "",
    "web/test_web.py": FAILING,
}


def command_reporting(*names, folder="."):
    cases = "".join(f'<testcase name="{name}"/>' for name in names)
    step = f"command = '''echo '<a>{cases}</a>' > r.xml'''\njunit = 'r.xml'\nfolder = '{folder}'"
    return {"truegreen.toml": f"[verify.test]\n{step}", ".gitignore": "r.xml"}


def test_a_step_of_the_project_s_own_has_a_folder_an_environment_and_a_timeout(project):
    config = (
        "[verify.steps.spell]\ncommand = 'test -e $NAME'\nfolder = 'docs'\nenv = { NAME = 'a' }\n"
    )
    config += "[verify.steps.slow]\ncommand = ['sleep', '9']\ntimeout = '100ms'"
    result = verify(shell_project(project, "", config, {"docs/a": ""}))
    assert statuses(result)["spell"] == "pass"
    assert_unfinished(result, "slow", "timeout")
    assert "[verify.steps.slow]" in result.findings()[0]["fix"]
    assert (
        statuses(
            verify(
                lay_out(
                    project,
                    {"truegreen.toml": project.read("truegreen.toml").replace("'a'", "'b'")},
                )
            )
        )["spell"]
        == "fail"
    )


@pytest.mark.parametrize(
    ("config", "key"),
    [
        ("[verify.steps.test]\ncommand = 'true'", "built-in"),
        ("[verify.steps.a]\ntimeout = '1s'", "needs a `command`"),
        ("[verify.steps.a]\ncommand = 'true'\nfolder = '../b'", "inside the project"),
        ("[verify.vet]\nfolder = 'a'", "needs verify.vet.command"),
        ("[verify.vet]\ncommand = 'true'\njunit = 'a.xml'", "only for `test`"),
        ("[verify]\nsetup = []", "is empty"),
        ("[verify]\njobs = 0", "verify.jobs"),
    ],
)
def test_a_wrong_step_is_refused_at_its_line(project, config, key):
    [finding] = verify(shell_project(project, "", config)).findings()
    assert (finding["code"], key in finding["message"], finding["line"] > 3) == (
        "bad-config",
        True,
        True,
    )


def test_a_module_that_the_test_command_leaves_out_is_not_green(project):
    [finding] = verify(lay_out(project, TWO_MODULES | command_reporting("test_ok"))).findings()
    assert (finding["code"], "python in web" in finding["message"]) == ("unclaimed-tests", True)
    assert_green(verify(lay_out(project, command_reporting("test_ok", "test_bad"))), 2)


def test_modules_outside_the_command_s_folder_run_their_own_tests(project):
    result = verify(lay_out(project, TWO_MODULES | command_reporting("a", folder="api")))
    assert (result.codes(), result.report["tests_executed"]) == (["test-failed"], 2)


def test_a_command_that_fails_before_any_test_is_not_red(project):
    config = "[verify.test]\ncommand = 'echo no dependencies; exit 1'\njunit = 'a.xml'"
    assert_unfinished(verify(lay_out(project, {"truegreen.toml": config})), "test", "unrunnable")


def test_writing_to_dev_stderr_loses_no_output(project):
    config = "[verify.vet]\ncommand = 'echo evidence; echo later > /dev/stderr; exit 1'"
    [finding] = verify(shell_project(project, "", config)).findings()
    assert finding["details"][0]["text"] == "evidence\nlater"


def test_settings_that_git_itself_passes_on_reach_the_tests(project, monkeypatch):
    for name, value in {"COUNT": "1", "KEY_0": "a.b", "VALUE_0": "c"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert_green(verify(shell_project(project, "git config a.b || exit 1")), 1)


def two_modules(project, body, jobs=2):
    files = {f"{name}/pytest.ini": "" for name in "ab"}
    for name, other in ("ab", "ba"):
        head = f"import os, socket, time\nME, OTHER = '../../{name}', '../../{other}'\n"
        files[f"{name}/test_it.py"] = f"{head}def test_it():\n{body}"
    return lay_out(project, files | {"truegreen.toml": f"[verify]\njobs = {jobs}\ntimeout = '60s'"})


MEET = """
    open(ME, 'w').write(str(os.getpid()))
    while not os.path.exists(OTHER): time.sleep(0.01)
"""


def test_independent_modules_run_side_by_side_and_are_reported_in_order(project):
    result = verify(two_modules(project, MEET))
    assert_green(result, 2)
    assert [each["folder"] for each in result.report["steps"] if each["name"] == "test"] == [
        "a",
        "b",
    ]


def test_one_job_runs_them_in_turn(project):
    body = "    os.mkdir('../../busy'); time.sleep(0.3); os.rmdir('../../busy')\n"
    assert_green(verify(two_modules(project, body, jobs=1)), 2)


def test_modules_that_want_one_address_are_run_again_in_turn(project):
    body = """
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.bind('../../s')
        finally:
            open(ME, 'w').close()
        while not os.path.exists(OTHER): time.sleep(0.01)
        os.unlink('../../s')
"""
    assert_green(verify(two_modules(project, body)), 2)


def test_ctrl_c_ends_every_module_s_tests(project):
    two_modules(project, f"{MEET}    time.sleep(99)\n")
    run = subprocess.Popen([*COMMAND, "verify"], cwd=project.root)
    marks = [project.root.parent / name for name in "ab"]
    wait_until(lambda: all(mark.exists() and mark.read_text() for mark in marks))
    run.send_signal(signal.SIGTERM)
    assert run.wait(20) == 128 + signal.SIGTERM
    wait_until(lambda: not any(is_running(mark.read_text()) for mark in marks))
