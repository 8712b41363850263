"""Timing our side and a peer's in turn."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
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
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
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


def _timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
