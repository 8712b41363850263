"""`--watch`: waiting for files to be saved, and telling those from what a run writes."""

import os
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event

from truegreen.core.files import relative
from truegreen.core.findings import Refusal
from truegreen.markup.formats import SUFFIXES

# Servers do not write files with these endings, so a change is an edit even during a run.
_WRITTEN_BY_HAND = (
    *SUFFIXES,
    *(".toml", ".py", ".go", ".rs", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php", ".java", ".kt"),
    *(".scala", ".cs", ".c", ".cc", ".cpp", ".h", ".ex", ".hs", ".lua", ".swift", ".sql", ".sh"),
)
# Saves that come within this of one another are taken together.
_QUIET_MS = 5
_WAKE_MS = 100
# Some servers save a moment after a request. A file that changes within `_SOON_NS` of the end of
# `_MOST_FOLLOWED` runs in a row is taken to be the server's.
_SOON_NS = 2 * 10**9
_MOST_FOLLOWED = 3


class SavedFiles:
    """The files under `root` that the user saves, without those that a run itself writes.

    A target writes databases and logs, and the report may go to a file. Replaying after those
    would never end. So a file that changed during a run is taken for the run's own from then on.
    """

    def __init__(self, root: Path, stop: Event | None) -> None:
        import watchfiles

        self._root = root
        self._batches = watchfiles.watch(
            root,
            watch_filter=None,
            step=_QUIET_MS,
            stop_event=stop,
            rust_timeout=_WAKE_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        # Backups, swap files and caches.
        self._is_relevant = watchfiles.DefaultFilter()
        self._began = self._ended = 0
        # For each file, how many runs in a row it has changed soon after.
        self._followed: dict[str, int] = {}
        # The time and the content's hash of each file that was edited, as last seen.
        self._seen: dict[str, tuple[int, int]] = {}
        try:
            # The library starts to watch only when it is first asked for changes.
            next(self._batches, None)
        except (OSError, RuntimeError) as error:
            fix = "set WATCHFILES_FORCE_POLLING=1"
            raise Refusal("unreadable-file", f"cannot watch {root}: {error}", fix=fix) from None

    @contextmanager
    def during_run(self) -> Iterator[None]:
        began = time.time_ns()
        yield
        # A file's time comes from a clock that lags by a few milliseconds.
        self._began, self._ended = began - 20_000_000, time.time_ns()

    def wait(self, page_files: Container[str]) -> set[str]:
        """The paths of the next edits, or none once the watch is stopped."""
        for batch in self._batches:
            changed = {(change, relative(Path(path), self._root)) for change, path in batch}
            paths = {path for change, path in changed if self._is_relevant(change, path)}
            if edited := {path for path in paths if self._is_edited(path, path in page_files)}:
                return edited
        return set()

    def close(self) -> None:
        self._batches.close()

    def _is_edited(self, path: str, is_in_a_page: bool) -> bool:
        is_by_hand = is_in_a_page or path.lower().endswith(_WRITTEN_BY_HAND)
        file = self._root / path
        with suppress(OSError):
            if not file.is_file():
                return is_by_hand and not os.path.lexists(file)
            saved = file.stat().st_mtime_ns
            if not is_by_hand:
                is_hidden = any(folder.startswith(".") for folder in path.split("/")[:-1])
                return not (is_hidden or path.endswith(".log") or self._is_own(path, saved))
            before, now = self._seen.get(path, (0, 0)), (saved, hash(file.read_bytes()))
            self._seen[path] = now
            # One save can give several events, and a build may generate the same source each time.
            return now[1] != before[1] if self._began <= saved <= self._ended else now != before
        return False

    def _is_own(self, path: str, saved: int) -> bool:
        followed = self._followed.get(path, 0)
        if self._began <= saved <= self._ended:
            followed = _MOST_FOLLOWED
        elif followed < _MOST_FOLLOWED:
            followed = followed + 1 if saved - self._ended < _SOON_NS else 0
        self._followed[path] = followed
        return followed >= _MOST_FOLLOWED
