"""Nothing is lost or leaked: signals, a full disk, a read-only repository, secrets, git hooks."""

import base64
import json
import os
import random
import resource
import shlex
import signal
import subprocess
import time

import pytest

from tests.support.project import COMMAND, Project, is_running, wait_until
from tests.verify.support import assert_green, python_project, shell_project, verify

RECORD = ".git/truegreen/verify/main/record.json"
# Hangs, with a child of its own, once it is told to.
HANGS = "if [ -e ../hang ]; then sleep 999 & echo $$ $! > ../p; mv ../p ../pids; wait; fi"


def start(project, **options):
    command = [*COMMAND, "verify", "--json"]
    return subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE, **options)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_run_that_is_killed_leaves_no_green_and_no_orphan(project, number):
    assert_green(shell_project(project, HANGS).json("verify"), 1)
    hang = project.write("../hang", "")
    run = start(project, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until((project.root / "../pids").exists)
    run.send_signal(number)
    assert run.communicate()[0] == b""
    assert run.returncode == (-9 if number == signal.SIGKILL else 128 + number)
    wait_until(lambda: not any(map(is_running, project.read("../pids").split())))
    assert project.json("verify", "--status").codes() == ["no-record"]
    hang.unlink()
    assert_green(project.json("verify"), 1)


def test_a_kill_at_any_moment_leaves_a_whole_record_or_none(project):
    shell_project(project, "exit 1")
    began = time.monotonic()
    project.run("verify")
    chance, length = random.Random(4), time.monotonic() - began
    for _ in range(9):
        run = start(project)
        time.sleep(length * chance.uniform(0.3, 1))
        run.send_signal(chance.choice([signal.SIGINT, signal.SIGTERM, signal.SIGKILL]))
        run.communicate()
        assert run.returncode not in (0, 70)
        if (project.root / RECORD).exists():
            assert json.loads(project.read(RECORD))["verdict"] == "red"
    assert project.git("status", "--porcelain") == ""


def test_a_record_that_does_not_fit_on_the_disk_is_not_green(project, monkeypatch):
    # Python would leave bytecode that is cut off at the limit.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    assert_green(shell_project(project).json("verify"), 1)
    run = start(project, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)))
    report = json.loads(run.communicate()[0])
    assert (run.returncode, report["findings"][0]["code"]) == (2, "unwritable-file")
    assert project.json("verify", "--status").codes() == ["no-record"]
    assert not list((project.root / RECORD).parent.glob(".*"))


def test_a_repository_that_cannot_hold_a_record_is_refused_before_any_step(project):
    # Unlike a folder's mode, a file in the way stops root too.
    shell_project(project, ": > ../ran").write(".git/truegreen", "")
    result = project.json("verify")
    assert (result.exit_code, result.codes()) == (2, ["unwritable-file"])
    assert not (project.root / "../ran").exists()


def test_a_secret_is_in_no_report_record_or_log(project):
    secrets = {"API_TOKEN": "tok-8f31c2aa90", "DATABASE_URL": "postgres://u:pw-77d1e0b3@db/x"}
    test = """
        import base64, os, pytest
        @pytest.mark.parametrize("value", [os.environ["API_TOKEN"]])
        def test_leaks(value):
            print(base64.b64encode(value.encode()), "x" * 495 + value)
            print(os.environ["DATABASE_URL"].split(":")[2][:11], os.environ["SIGNING_KEY"])
            assert False, value
    """
    config = "[verify.test]\nenv = { SIGNING_KEY = 'key-5c4b19ee' }"
    python_project(project, {"test_a.py": test, "truegreen.toml": config})
    texts = [
        project.json("verify", env=secrets).stdout,
        project.run("hook", "stop", env=secrets).stdout,
    ]
    kept = (project.root / ".git/truegreen").rglob("*")
    texts += [path.read_text(errors="replace") for path in kept if path.is_file()]
    assert "test_leaks[***] failed" in texts[0]
    for secret in ("tok-8", "pw-77d1e0b3", "key-5c4b", base64.b64encode(b"tok-8f31c").decode()):
        assert not any(secret in text for text in texts)


def test_a_git_hook_in_a_linked_worktree_leaves_the_repository_intact(project, tmp_path):
    makes_a_repository = (
        "git init -q ../scratch && (cd ../scratch && : > junk && git add junk"
        " && git commit -qm junk && git config user.name Junk) || exit 1"
    )
    shell_project(project, makes_a_repository).git("worktree", "add", "-q", "../linked")
    hook = f"#!/bin/sh\nexec {shlex.join(COMMAND)} verify --allow-dirty\n"
    os.chmod(project.write(".git/hooks/pre-commit", hook), 0o755)
    config = project.read(".git/config")
    linked = Project(tmp_path / "linked")
    linked.write("code.txt", "two\n")
    linked.git("commit", "-qam", "Mine")
    assert linked.git("log", "--format=%s").split() == ["Mine", "Change"]
    assert linked.git("show", "--format=", "--name-only") == "code.txt"
    assert project.read(".git/config") == config
    assert (project.git("status", "--porcelain"), linked.git("status", "--porcelain")) == ("", "")
    assert Project(tmp_path / "scratch").git("log", "--format=%s") == "junk"
    assert linked.json("verify", "--status").report["verdict"] == "green"


@pytest.mark.parametrize("name", ["PGPASSWORD", "AWS_CREDENTIALS", "DB_PASS", "KEY_FOR_SIGNING"])
def test_a_variable_is_secret_by_the_end_of_its_name_or_a_word_in_it(project, monkeypatch, name):
    monkeypatch.setenv(name, "5c4b19ee77")
    [failure] = verify(shell_project(project, f"echo got ${name}; exit 1")).findings()
    assert failure["details"][0]["text"] == "got ***"


def test_an_index_that_git_cannot_read_is_a_refusal(project):
    shell_project(project).write(".git/index", "damaged")
    assert verify(project).exit_code == 2


@pytest.mark.parametrize("other", ["'x'", "TOKEN[:-9] + 'x'", "TOKEN[:12]"])
def test_a_secret_that_pytest_shortens_leaks_no_part(project, monkeypatch, other):
    token = "q7Zk2Lw9Xv4Rt1Bn8Mc5Hd3Jf6Gs0PyA"
    monkeypatch.setenv("API_TOKEN", token)
    test = (
        f"import os\nTOKEN = os.environ['API_TOKEN']\ndef test_it(): assert 'a ' + TOKEN == {other}"
    )
    printed = verify(python_project(project, {"test_a.py": test})).stdout
    kept = (project.root / ".git/truegreen/verify").rglob("*")
    text = printed + "".join(path.read_text() for path in kept if path.is_file())
    assert "***" in printed
    assert [token[n : n + 5] for n in range(28) if token[n : n + 5] in text] == []
