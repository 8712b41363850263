"""Children, forks and workers: what they inherit, and how they end."""

import signal
import subprocess
import sys
import textwrap
from contextlib import closing

import pytest

from tests.support.project import wait_until
from truegreen.core.parallel import parallel_map
from truegreen.core.process import Child, Log
from truegreen.core.worker import Worker, WorkerLost


@pytest.fixture
def log():
    with closing(Log()) as opened:
        yield opened


def test_a_child_is_not_pointed_at_a_hooks_repository(tmp_path, log, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(tmp_path))
    with Child(["sh", "-c", "echo ${GIT_DIR-unset}"], cwd=tmp_path, stdout=log.file) as child:
        child.wait(30)
    assert log.tail() == "unset\n"


@pytest.mark.parametrize(("grace", "ended_by"), [(30, signal.SIGTERM), (0, signal.SIGKILL)])
def test_a_child_is_asked_to_end_only_if_it_is_given_time(tmp_path, grace, ended_by):
    with Child(["sleep", "60"], cwd=tmp_path) as child:
        child.end(grace)
    assert child.process.returncode == -ended_by


def test_the_tail_of_a_log_starts_with_a_whole_line(log):
    log.file.write(b"first\nsecond\nthird\n")
    log.file.flush()
    assert (log.tail(9), log.tail(19)) == ("third\n", "first\nsecond\nthird\n")


def printed_by(script):
    """In a process of its own, as the test runner may have threads."""
    imports = "import os, threading, time\nfrom truegreen.core.parallel import parallel_map\n"
    command = [sys.executable, "-c", imports + textwrap.dedent(script)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout.split()


def test_no_items_give_no_results():
    assert parallel_map(str, [], 2) == []


def test_work_is_forked_unless_another_thread_may_hold_a_lock():
    script = """
        print(len(set(parallel_map(lambda _: os.getpid(), range(4), 2))))
        threading.Thread(target=time.sleep, args=[60], daemon=True).start()
        print(len(set(parallel_map(lambda _: os.getpid(), range(4), 2))))
    """
    assert printed_by(script) == ["2", "1"]


def test_a_fork_starts_no_item_once_its_parent_is_gone():
    script = """
        parent, (reader, writer) = os.getpid(), os.pipe()

        def work(item):
            if os.getpid() == parent:
                os.read(reader, 1)
                os._exit(0)
            print(item, flush=True)
            os.write(writer, b".")
            while os.getppid() == parent:
                time.sleep(0.001)

        parallel_map(work, range(6), 2)
    """
    assert printed_by(script) == ["1"]


@pytest.mark.parametrize(
    ("statement", "interrupt", "reason"),
    [
        ("pass", False, "no answer within"),
        ("signal.signal(signal.SIGVTALRM, signal.SIG_IGN)", True, "no answer within"),
        ("os.closerange(3, 256)", False, "stopped answering"),
    ],
)
def test_a_worker_that_gives_no_answer_is_lost_for_good(project, statement, interrupt, reason):
    project.write(
        "stuck.py", f"import os, signal, time\n{statement}\nos.mkdir('began')\ntime.sleep(60)\n"
    )
    call = "values.cited", str(project.root), "stuck", ["A"], False
    with Worker(sys.executable, project.root) as worker:
        worker.begin(*call)
        wait_until((project.root / "began").exists)
        with pytest.raises(WorkerLost, match=reason):
            worker.result(0.01, interrupt=interrupt)
        with pytest.raises(WorkerLost, match=reason):
            worker.result(0.01)
        with pytest.raises(WorkerLost, match=reason):
            worker.begin(*call)
