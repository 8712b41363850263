"""What happened to the tree while the steps ran."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from truegreen.core.files import relative
from truegreen.core.findings import Finding
from truegreen.verify.build_cache import file_states
from truegreen.verify.freshness import short
from truegreen.verify.snapshot import Snapshot, take_snapshot
from truegreen.verify.toolchains import is_source

_FIX = "run it again on a quiet tree; if a step writes the file, have git ignore it"
MAX_PATHS_NAMED = 100


class TreeWatcher:
    def __init__(self, top: Path, root: Path, before: Snapshot, paths: list[str]) -> None:
        self._top = top
        self._root = root
        self._before = before
        self._paths = paths
        self._written: dict[str, int] = {}
        # What the steps made, and what each such file holds.
        self.created: dict[str, str] = {}

    def sources_are_final(self, states: dict[str, os.stat_result] | None) -> None:
        """A build may generate sources. After it, even an edit that is undone again counts.

        `states` are the files' from before a build that ran no command.
        """
        self._written = self._times(states)

    def findings(self, is_output: Callable[[str], bool]) -> list[Finding]:
        """`is_output` knows the untracked files that steps are expected to write again."""
        with ThreadPoolExecutor() as pool:
            snapshot = pool.submit(take_snapshot, self._top)
            now = self._times()
        before, after = self._before, snapshot.result()
        if after.head != before.head:
            message = f"HEAD moved from {short(before.head)} to {short(after.head)} during the run"
            return [Finding("tree-changed", "unmeasured", message, fix="run it again")]
        paths = {*before.changes, *after.changes}
        moved = {path for path in paths if before.changes.get(path) != after.changes.get(path)}
        existing = set(self._paths)
        made = {p for p in moved & after.untracked if p not in existing or is_output(p)}
        # A new source file may have come too late to be built, so it leaves the record stale.
        self.created = {path: after.changes[path] for path in sorted(made) if not is_source(path)}
        moved |= {path for path, time in self._written.items() if now.get(path) != time}
        changed, new = (
            "the file changed during the run",
            "a step wrote this file; commit or ignore it, or the next run is on a dirty tree",
        )
        return [
            *(
                Finding("tree-changed", "unmeasured", changed, self._shown(path), fix=_FIX)
                for path in sorted(moved - made)[:MAX_PATHS_NAMED]
            ),
            *(
                Finding("file-created", "note", new, self._shown(path))
                for path in sorted(made)[:MAX_PATHS_NAMED]
            ),
        ]

    def _times(self, states: dict[str, os.stat_result] | None = None) -> dict[str, int]:
        states = states or file_states(self._top, filter(is_source, self._paths))
        return {path: state.st_mtime_ns for path, state in states.items() if is_source(path)}

    def _shown(self, path: str) -> str:
        return relative(self._top / path, self._root)
