"""Waiting for an answer that is likely to come within a millisecond."""

import os
import select
import socket
import time

_LONGEST_POLL = 0.001
# How many waits go without polling after one in which it did not pay.
_PAUSE = 10


class Poller:
    """Watches a socket for a moment, before its reader blocks on it.

    Two processes that sleep in turn are put on one core, where they empty each other's caches. If
    one stays awake, each keeps its own, and a quick app's replay takes a fifth less time.
    """

    def __init__(self) -> None:
        self._paused = 0

    def poll(self, connection: socket.socket) -> None:
        if self._paused:
            self._paused -= 1
            return
        deadline = time.monotonic() + _LONGEST_POLL
        while not select.select([connection], [], [], 0)[0]:
            # The other side may be waiting for this core.
            os.sched_yield()
            if time.monotonic() > deadline:
                # The target is slow, or the machine is busy.
                self._paused = _PAUSE
                return
