"""Spreading work over the machine's cores."""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import IO, TypeVar

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(
    function: Callable[[T], R],
    items: Sequence[T],
    processes: int,
    if_lost: Callable[[T], R] | None = None,
) -> list[R]:
    """`map` in order, over forked copies of this process. The results must pickle.

    The items of a fork that dies go to `if_lost`. Without it they are done again here, which raises
    any error where it can be handled, and is right only for work that has no effects.

    A pool would cost more to import than most runs take, and its idle workers outlive a SIGKILL.
    """
    processes = min(processes, len(items))
    threading = sys.modules.get("threading")
    if processes < 2 or not hasattr(os, "fork") or (threading and threading.active_count() > 1):
        return [function(item) for item in items]
    import pickle

    forks: list[tuple[int, IO[bytes]]] = []
    results: dict[int, list[R]] = {}
    try:
        for share in range(1, processes):
            forks.append(_fork(function, items[share::processes]))
        results[0] = [function(item) for item in items[::processes]]
        for share, (_, pipe) in enumerate(forks, 1):
            try:
                results[share] = pickle.load(pipe)
            except (EOFError, pickle.UnpicklingError):
                results[share] = list(map(if_lost or function, items[share::processes]))
    finally:
        for pid, pipe in forks:
            pipe.close()
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
    return [results[index % processes][index // processes] for index in range(len(items))]


def _fork(function: Callable[[T], R], items: Sequence[T]) -> tuple[int, IO[bytes]]:
    import pickle

    parent = os.getpid()
    reader, writer = os.pipe()
    if pid := os.fork():
        os.close(writer)
        return pid, open(reader, "rb")
    try:
        os.close(reader)
        results = [function(item) for item in items if os.getppid() == parent]
        with open(writer, "wb") as pipe:
            pipe.write(pickle.dumps(results, pickle.HIGHEST_PROTOCOL))
    finally:
        os._exit(0)
