import socket
import subprocess
import sys

import pytest

from truegreen.core.worker import PROBES, Worker
from truegreen.probes.project_code import explain, resolve


def test_a_worker_ends_when_its_socket_closes(project):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        command = [sys.executable, PROBES / "worker.py", str(theirs.fileno())]
        worker = subprocess.Popen(command, pass_fds=[theirs.fileno()])
    try:
        assert worker.wait(10) == 0
    finally:
        worker.kill()


def test_bytecode_is_written_for_installed_packages_and_not_for_the_project(project, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.delenv("PYTHONPYCACHEPREFIX", raising=False)
    source = "import sys\nsys.path += ['env/site-packages', '%s']\nimport inside, outside\nrun = id"
    files = [
        project.write("calc.py", source % (project.root.parent / "elsewhere")),
        project.write("env/site-packages/inside.py", ""),
        project.write("../elsewhere/outside.py", ""),
    ]
    with Worker(sys.executable, project.root) as worker:
        worker.call("triggers.load", "calc:run", timeout=30)
    assert [(each.parent / "__pycache__").exists() for each in files] == [False, True, True]


def test_a_reference_is_called_only_if_it_ends_in_brackets(project):
    project.write("calc.py", "class Maker:\n    def make(): return 7")
    assert resolve("calc : Maker.make()") == resolve("calc:Maker.make")() == 7


def test_a_traceback_has_the_project_s_frames_and_not_those_of_the_import(project):
    path = project.write("calc.py", "1 / 0")
    with pytest.raises(ZeroDivisionError) as raised:
        resolve("calc:run")
    lines = explain(raised.value)[1].splitlines()
    assert [line.split('"')[1] for line in lines if "File" in line] == [__file__, str(path)]
