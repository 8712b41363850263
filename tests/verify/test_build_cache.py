"""Build caches are kept from run to run, unless they could take a changed file for the old one."""

from types import SimpleNamespace

import pytest

from truegreen.verify.build_cache import trusted_cache
from truegreen.verify.worktrees import Worktree


@pytest.mark.parametrize(
    ("changed", "modified", "is_kept"),
    [(-9, -9, True), (9, 9, True), (9, -9, False), (0.5, 0.5, False), (0, 0, False)],
    ids=["untouched", "edited", "restored", "within a second", "in the same tick"],
)
def test_the_cache_is_kept_if_modification_times_show_each_change(
    tmp_path, changed, modified, is_kept
):
    stream = Worktree(tmp_path, tmp_path / ".git", tmp_path / ".git")
    cache = trusted_cache(stream, [])
    [last] = [mark.stat().st_mtime_ns for mark in cache.iterdir()]
    (cache / "built").touch()
    states = [
        SimpleNamespace(st_ctime_ns=last + int(ctime * 1e9), st_mtime_ns=last + int(mtime * 1e9))
        for ctime, mtime in [(-9, -9), (changed, modified)]
    ]
    assert (trusted_cache(stream, states) / "built").exists() == is_kept
