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
from contextlib import contextmanager
from functools import partial
from typing import Any, Callable, Iterator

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
_LISTINGS = ("os.listdir", "os.scandir")
_EVENTS = _EFFECTS | {"open", *_LISTINGS}
# These connect, or share memory, from C, where no event shows it.
_OPAQUE_MODULES = (
    *("psycopg", "psycopg2", "MySQLdb", "_mysql_connector", "mariadb", "pyodbc", "pymssql"),
    *("cx_Oracle", "duckdb", "apsw", "_dbm", "_gdbm", "lmdb", "plyvel", "pylibmc", "grpc", "zmq"),
    *("confluent_kafka", "multiprocessing.synchronize"),
)
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT


class _Import:
    """Records what the app's import does."""

    def __init__(self) -> None:
        self.is_running = False
        self.has_effects = False
        self.has_seeded = False
        self.paths: set[str] = set()
        self.listed: set[str] = set()
        # How each of those paths was at the end of the import.
        self.states: dict[str, object] = {}

    @contextmanager
    def watched(self) -> Iterator[None]:
        # Neither of these raises an audit event. `os.stat` is how code asks if a file exists.
        seed, stat = random.seed, os.stat
        random.seed, os.stat = partial(self._seed, seed), partial(self._stat, stat)
        for functions in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            functions.add(os.stat)
        sys.addaudithook(self._audit)
        self.is_running = True
        try:
            yield
        finally:
            random.seed, os.stat, self.is_running = seed, stat, False

    def state(self, path: str) -> object:
        try:
            if os.path.isdir(path):
                return set(os.listdir(path) if path in self.listed else ()) - {"__pycache__"}
            status = os.stat(path)
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    def _seed(self, seed: Callable[..., None], *arguments: Any, **options: Any) -> None:
        self.has_seeded |= self.is_running
        seed(*arguments, **options)

    def _stat(self, stat: Callable[..., Any], path: Any, **options: Any) -> Any:
        if self.is_running:
            self.paths.add(_absolute(path))
        return stat(path, **options)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not (self.is_running and event in _EVENTS):
            return
        path = _absolute(arguments[0]) if arguments else ""
        if event in _LISTINGS:
            self.listed.add(path)
        elif event == "open" and not (path and arguments[2] & _WRITE_FLAGS):
            self.paths.add(path)
        elif "__pycache__" not in path and path != os.devnull:
            self.has_effects = True


_import = _Import()


def import_app(reference: str) -> bool:
    """Import the app's module, and tell whether this process may be forked in place of new ones."""
    # Elsewhere native threads cannot be seen, and macOS's system libraries do not survive a fork.
    if sys.platform != "linux" or not os.path.isdir("/proc/self/task"):
        return False
    held = _held()
    with _import.watched():
        mistake = app.import_module_of(reference)
    # A module that came from its cached bytecode has not opened its source.
    sources = [getattr(each, "__dict__", {}).get("__file__") for each in list(sys.modules.values())]
    paths = {*_import.paths, *_import.listed, *map(_absolute, sources)} - {""}
    _import.states = {path: _import.state(path) for path in paths if not _is_installed(path)}
    is_opaque = any(name in sys.modules for name in _OPAQUE_MODULES)
    return not (mistake or _import.has_effects or is_opaque or _held() != held)


def is_current() -> bool:
    """Whether the files that the import read are as they were."""
    return all(_import.state(path) == state for path, state in _import.states.items())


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


def _absolute(path: object) -> str:
    """Empty for what is no path, such as a descriptor."""
    return os.path.abspath(os.fsdecode(path)) if isinstance(path, (str, bytes, os.PathLike)) else ""
