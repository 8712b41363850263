"""Room for a run to work in, outside the user's tree."""

import os
import shutil
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from truegreen.verify.worktrees import Worktree

_SECOND = 10**9


def file_states(top: Path, paths: Iterable[str]) -> dict[str, os.stat_result]:
    """Of the paths that lead to something."""
    states, folder = {}, f"{top}/"
    for path in paths:
        try:
            states[path] = os.stat(folder + path)
        except OSError:
            continue
    return states


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def trusted_cache(worktree: Worktree, states: Iterable[os.stat_result]) -> Path:
    """The worktree's build caches, emptied if they could take a changed file for the old one.

    cargo, mypy, ruff and Python's bytecode all go by modification times, some to the second.
    A file that was moved in or restored keeps an old one; only its change time gives it away.
    git removes the folder with the worktree, and a copy of the worktree starts afresh.
    """
    cache = worktree.git_folder / "truegreen/cache"
    mark = cache / f"used-{sha256(os.fsencode(worktree.top)).hexdigest()[:16]}"
    last = mark.stat().st_mtime_ns if mark.exists() else None
    if last is None or any(
        each.st_ctime_ns >= last and each.st_mtime_ns < last + _SECOND for each in states
    ):
        # The mark goes first: a cache that is only half removed must not be trusted.
        mark.unlink(missing_ok=True)
        emptied(cache)
    mark.touch()
    return cache
