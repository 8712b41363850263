"""Timing our side and a peer's in turn."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

TRUEGREEN = str(Path(sys.executable).with_name("truegreen"))


class Missing(Exception):
    """A peer or an input is not on this machine, so the comparison cannot be made."""


def nothing() -> None:
    pass


def empty_cache() -> None:
    shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)


@dataclass
class Comparison:
    """`ours` and `theirs` each do the whole job once, and raise unless it was really done."""

    work: str
    peer: str
    ours: Callable[[], object]
    theirs: Callable[[], object]
    # The most that our time may be, over the peer's.
    goal: float | None = None
    # The goal is also met if we take at most this many seconds longer than the peer.
    slack: float = 0
    rounds: int = 7
    # Runs before each round of ours, untimed: to empty a cache, or to edit a file.
    prepare: Callable[[], object] = nothing


@dataclass
class Peak:
    """The memory of a command's largest process."""

    work: str
    command: Sequence[str | Path]
    cwd: Path
    # In megabytes.
    goal: float | None = None
    exits: Sequence[int] = (0,)


def peak_megabytes(peak: Peak) -> float:
    # A child starts with its parent's peak, so its parent is a small process.
    script = (
        "import os, sys\n"
        "quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]\n"
        "child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)\n"
        "_, status, usage = os.wait4(child, 0)\n"
        "print(usage.ru_maxrss)\n"
        "sys.exit(os.waitstatus_to_exitcode(status))"
    )
    size = int(run([sys.executable, "-S", "-c", script, *peak.command], peak.cwd, exits=peak.exits))
    return size / 1e6 * (1 if sys.platform == "darwin" else 1024)


def measure(comparison: Comparison) -> tuple[float, float]:
    """Median seconds, ours and the peer's, after a round that warms both up."""
    ours, theirs = [], []
    for _ in range(comparison.rounds + 1):
        comparison.prepare()
        ours.append(_timed(comparison.ours))
        theirs.append(_timed(comparison.theirs))
    return median(ours[1:]), median(theirs[1:])


def run(command: Sequence[str | Path], cwd: Path, *, exits: Sequence[int] = (0,)) -> str:
    """What a command prints."""
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    if done.returncode not in exits:
        output = (done.stdout + done.stderr)[-2000:]
        raise RuntimeError(f"{command[0]} exited with {done.returncode}:\n{output}")
    return done.stdout


def tool(name: str) -> str:
    """A peer's program, from this environment or from PATH."""
    folders = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    if found := shutil.which(name, path=folders):
        return found
    raise Missing(f"{name} is not on PATH")


@contextmanager
def server(command: str, cwd: Path, ready: str | None = None) -> Iterator[str]:
    """Run a command with `{port}` and `{tmp}` until the block ends, and give its URL.

    It is up once it accepts a connection or, with `ready`, once that path answers 200.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        command = command.replace("{port}", str(port)).replace("{tmp}", folder)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(shlex.split(command), cwd=cwd, **quiet) as process:
            try:
                while not _is_up(port, ready):
                    if process.poll() is not None:
                        raise RuntimeError(f"`{command}` exited with {process.returncode}")
                    time.sleep(0.005)
                yield f"http://127.0.0.1:{port}"
            finally:
                process.terminate()


def _is_up(port: int, ready: str | None) -> bool:
    with suppress(OSError), closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.connect()
        if ready:
            connection.request("GET", ready)
        return not ready or connection.getresponse().status == 200
    return False


def _timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
