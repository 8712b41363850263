"""Collecting a response's body, or the first lines or events of one that never ends."""

from __future__ import annotations

import re


class Body:
    def __init__(self, limit: int, wanted: int | None, headers: list[tuple[str, str]]) -> None:
        self.data = bytearray()
        self.is_too_large = False
        self.has_enough = False
        self._limit = limit
        self._wanted = wanted
        self._searched = 0
        self._has_content = False
        self._counts_events = bool(wanted) and any(
            name.lower() == "content-type" and "text/event-stream" in value.lower()
            for name, value in headers
        )

    @property
    def is_full(self) -> bool:
        return self.has_enough or self.is_too_large

    def add(self, chunk: bytes) -> None:
        if self.has_enough or self.is_too_large:
            return
        self.data += chunk
        if self._wanted and b"\n" in chunk:
            self._count(self._wanted)
        self.is_too_large = len(self.data) > self._limit

    def _count(self, wanted: int) -> None:
        while wanted and (end := self.data.find(b"\n", self._searched)) >= 0:
            line = self.data[self._searched : end].strip()
            self._searched = end + 1
            if not self._counts_events:
                wanted -= bool(line)
            elif line:
                # A block of comments, such as a keep-alive ping, is no event.
                self._has_content |= re.match(rb"data\b", line) is not None
            else:
                wanted -= self._has_content
                self._has_content = False
        self._wanted = wanted
        if not wanted:
            del self.data[self._searched :]
            self.has_enough = True
