"""The stop hook's base on a default branch that has no upstream.

Such a branch is its own base, so an agent could hide a weakened test by committing it. The hook
therefore judges everything since the last commit at which it let an agent stop.
"""

from contextlib import suppress
from pathlib import Path

from truegreen.core.files import relative
from truegreen.core.findings import Refusal
from truegreen.core.git import git_answer
from truegreen.verify.base import find_base, resolve_commit
from truegreen.verify.record import RecordStore
from truegreen.verify.worktrees import worktree_at

_FILE = "accepted.json"


class LocalCommits:
    """Of the project in `folder`. On any other branch, or after `--base`, there are none."""

    def __init__(self, folder: Path) -> None:
        self._head: str | None = None
        # A folder that cannot be verified is for the run to refuse.
        with suppress(Refusal):
            self._load(folder)

    def _load(self, folder: Path) -> None:
        worktree = worktree_at(folder)
        self._top, own = worktree.top, RecordStore(worktree.folder)
        self._store = own.for_project(relative(folder, self._top))
        self._accepted = self._store.load(_FILE, str)
        branch = git_answer(self._top, "branch", "--show-current") or None
        head = resolve_commit(self._top, "HEAD")
        base = find_base(self._top, own.chosen_base(branch), head, branch)
        self._head = head if base.is_level and base.ref == f"refs/heads/{branch}" else None

    def base(self) -> str | None:
        """The commit to judge them against, or `None` if there are no new ones."""
        if not self._head or not self._accepted:
            return None
        start = find_base(self._top, self._accepted, self._head, None).commit
        return None if start == self._head else start

    def settle(self, are_accepted: bool) -> None:
        """Start from HEAD next time, unless there are new commits that were not accepted."""
        if self._head and (are_accepted or not self.base()):
            with suppress(Refusal):
                self._store.save(_FILE, self._head)
