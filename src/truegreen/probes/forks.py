"""Imports the app once, and forks a worker from that import for each start.

A fork equals a new process only if the import left nothing but objects in memory, and would find
the same files if it ran again. So the import is watched, and any doubt means no fork.
"""

from __future__ import annotations

import os
import random
import socket
import sys
import time
from array import array
from typing import Any

from . import app, calls

# Audit events (see the table in Python's docs) by which an import changes or shares something.
_EFFECTS = frozenset(
    {
        *("socket.connect", "socket.sendto", "socket.sendmsg", "sqlite3.connect", "mmap.__new__"),
        *("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "os.kill"),
        *("os.mkdir", "os.rmdir", "os.remove", "os.rename", "os.link", "os.symlink"),
        *("os.truncate", "os.chmod", "os.utime", "_thread.start_new_thread"),
    }
)
# These connect, or share memory, from C, where no event shows it.
_OPAQUE_MODULES = (
    *("psycopg", "psycopg2", "MySQLdb", "_mysql_connector", "mariadb", "pyodbc", "pymssql"),
    *("cx_Oracle", "duckdb", "apsw", "_dbm", "_gdbm", "lmdb", "plyvel", "pylibmc", "grpc", "zmq"),
    *("confluent_kafka", "multiprocessing.synchronize"),
)
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT


class _Import:
    """What the app's import did."""

    def __init__(self) -> None:
        self.is_running = False
        self.has_effects = False
        self.has_seeded = False
        # The state of each file and folder that it read.
        self.inputs: dict[str, object] = {}

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.is_running:
            return
        is_read = event in ("os.listdir", "os.scandir")
        if event == "open":
            is_read = not arguments[2] & _WRITE_FLAGS
        elif not (is_read or event in _EFFECTS):
            return
        first = arguments[0] if arguments else None
        path = os.fsdecode(first) if isinstance(first, (str, bytes, os.PathLike)) else ""
        if is_read:
            self.inputs[os.path.abspath(path)] = None
        # A descriptor is opened only after its path, or was there before.
        elif not ("__pycache__" in path or path == os.devnull or (event == "open" and not path)):
            self.has_effects = True


_import = _Import()


def import_app(reference: str) -> bool:
    """Import the app's module, and tell whether this process may be forked in place of new ones."""
    # Elsewhere native threads cannot be seen, and macOS's system libraries do not survive a fork.
    if sys.platform != "linux" or not os.path.isdir("/proc/self/task"):
        return False
    held, seed = _held(), random.seed

    def note_seed(*arguments: Any, **options: Any) -> None:
        _import.has_seeded = True
        seed(*arguments, **options)

    sys.addaudithook(_import.audit)
    random.seed, _import.is_running = note_seed, True
    try:
        mistake = app.import_module_of(reference)
    finally:
        random.seed, _import.is_running = seed, False
    # No event shows a test for a file's existence, so a new name near the root counts as a change.
    folders = [
        each.path for each in os.scandir(os.getcwd()) if each.is_dir() and each.name[0] != "."
    ]
    sources = [getattr(each, "__dict__", {}).get("__file__") for each in list(sys.modules.values())]
    paths = {*_import.inputs, *folders, *(each for each in sources if isinstance(each, str))}
    _import.inputs = {path: _state(path) for path in paths if not _is_installed(path)}
    is_opaque = any(name in sys.modules for name in _OPAQUE_MODULES)
    return not (mistake or _import.has_effects or is_opaque or _held() != held)


def is_current() -> bool:
    """Whether the files that the import read are as they were."""
    return all(_state(path) == state for path, state in _import.inputs.items())


def fork(group: int) -> int:
    """Start a worker in the process `group`. Sends its socket to the caller, and returns its id."""
    theirs, its = socket.socketpair()
    with theirs, its, socket.socket(fileno=os.dup(calls.current.descriptor)) as channel:
        channel.sendmsg(
            [b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", [theirs.fileno()]))]
        )
        # Python seeds `random` anew in a fork, which would undo the app's own seed.
        state = random.getstate()
        pid = os.fork()
        os.setpgid(pid, group)
        if pid:
            return pid
        descriptor = its.detach()
    if _import.has_seeded:
        random.setstate(state)
    return calls.Calls(descriptor).serve()


def wait(pid: int, seconds: float) -> int | None:
    """A fork's exit code, negative for a signal, or `None` if it still runs after `seconds`."""
    deadline = time.monotonic() + seconds
    while True:
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        if time.monotonic() > deadline:
            return None
        time.sleep(0.001)


def _held() -> tuple[int, int]:
    """The numbers of threads and open files. A fork loses the first and shares the second."""
    return len(os.listdir("/proc/self/task")), len(os.listdir("/proc/self/fd"))


def _is_installed(path: str) -> bool:
    system = (os.path.dirname(os.__file__), os.path.dirname(__file__), "/proc/", "/sys/", "/dev/")
    return "-packages" in path or "__pycache__" in path or path.startswith(system)


def _state(path: str) -> object:
    try:
        if os.path.isdir(path):
            return set(os.listdir(path)) - {"__pycache__"}
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
