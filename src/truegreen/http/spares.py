"""Instances of a `serve` command that start while another is in use, so that a restart is quick.

A spare is as good as a restart only if instances share nothing. So spares start only once the
first instance is seen to keep to its own port and folder, and they are given up as soon as a file
of the project changes.
"""

from collections import deque
from contextlib import ExitStack
from pathlib import Path

from truegreen.http.launcher import Launcher
from truegreen.http.server_process import ServerProcess, free_port
from truegreen.http.shared_state import file_states, reaches_outside


class Spares:
    def __init__(self, root: Path, count: int) -> None:
        self._root = root
        self._count = count
        # How many more starts are expected. Below 0, nobody knows.
        self.expected = -1
        self._waiting: deque[ServerProcess] = deque()
        # The project's files before the first instance started.
        self._files: dict[str, tuple[int, int]] | None = None

    def take(self) -> ServerProcess | None:
        """The oldest spare, if there is one to use. Call it with no other instance in use.

        Another starts in its place at once, since it may itself be far from ready.
        """
        self.expected -= 1
        if self._count and self._files is None:
            self._files = file_states(self._root)
        elif self._count and self._files != file_states(self._root):
            self.give_up()
        if not self._waiting:
            return None
        self._start_missing(self._waiting[0].launcher, extra=1)
        return self._waiting.popleft()

    def refill(self, current: ServerProcess) -> None:
        """Start the spares that are missing, now that `current` is ready."""
        its = current.launcher
        if self._count and self.expected and not self._waiting:
            is_shared = reaches_outside(current.child.group.id, its.port, its.folder)
            if is_shared or self._files != file_states(self._root):
                self.give_up()
        self._start_missing(its)

    def give_up(self) -> None:
        self._count = 0
        self.discard()

    def discard(self) -> None:
        self._files = None
        with ExitStack() as stack:
            while self._waiting:
                spare = self._waiting.pop()
                spare.terminate()
                stack.callback(spare.launcher.close)
                stack.callback(spare.end)

    def _start_missing(self, its: Launcher, extra: int = 0) -> None:
        wanted = self._count if self.expected < 0 else min(self._count, self.expected)
        while len(self._waiting) < wanted + extra:
            port = free_port({its.port, *(each.launcher.port for each in self._waiting)})
            self._waiting.append(ServerProcess(Launcher(its.config, its.settings, port, {})))
