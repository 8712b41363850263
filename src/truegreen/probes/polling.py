"""Waiting for a message that is likely to come within a millisecond."""

import os
import select
import time

_LONGEST_POLL = 0.001
# How many waits go without polling after one in which it did not pay.
_PAUSE = 10


class Poller:
    """Watches a socket for a moment, before its reader blocks on it.

    To wake a sleeping process takes as long as a quick app takes to answer. And two that sleep in
    turn are put on one core, where they empty each other's caches.
    """

    def __init__(self) -> None:
        self._paused = 0

    def poll(self, descriptor: int) -> bool:
        """Returns whether there is something to read. While paused it says no, without looking."""
        if self._paused:
            self._paused -= 1
            return False
        deadline = time.monotonic() + _LONGEST_POLL
        while not is_readable(descriptor):
            # The other side may be waiting for this core.
            os.sched_yield()
            if time.monotonic() > deadline:
                # The other side is slow, or the machine is busy.
                self._paused = _PAUSE
                return False
        return True


def is_readable(descriptor: int) -> bool:
    return bool(select.select([descriptor], [], [], 0)[0])
