"""An app's response, as a client on a socket would have seen it."""

from __future__ import annotations

import re

from .body import Body
from .project_code import explain

# RFC 9110, 5.1 and 5.5.
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_BREAKS_LINE = re.compile(r"[\0\r\n]")


class AppResponse:
    def __init__(self, method: str, limit: int, stream: int | None) -> None:
        self.status = 0
        self.headers: list[tuple[str, str]] = []
        self.reason = ""
        self.body = Body(limit, None, [])
        self.is_complete = False
        self.crash: str | None = None
        self._is_head = method == "HEAD"
        self._limit = limit
        self._stream = stream
        self._length: int | None = None

    def start(self, status: int, headers: list[tuple[str, str]], reason: str = "") -> None:
        """Raises `ValueError` for a head that servers refuse to send."""
        for name, value in headers:
            if not _TOKEN.fullmatch(name) or _BREAKS_LINE.search(value):
                raise ValueError(f"servers refuse to send the header {name!r}: {value!r}")
        if not 100 <= status <= 999 or _BREAKS_LINE.search(reason):
            raise ValueError(f"servers refuse to send the status {status} {reason!r}")
        self.status, self.reason = status, reason
        self.headers = [(name, value.strip(" \t")) for name, value in headers]
        self._length = None if self._is_head else self._stated_length()
        if self._stream:
            self.body = Body(self._limit, self._stream, headers)

    @property
    def wants_more(self) -> bool:
        return not (self.body.is_full or self._is_head)

    def overflows_with(self, chunk: bytes) -> bool:
        return self._length is not None and len(self.body.data) + len(chunk) > self._length

    def fail(self, error: BaseException, has_started: bool) -> None:
        self.crash = explain(error)[1]
        if not has_started:
            self.start(500, [("Content-Type", "text/plain; charset=utf-8")])
            self.body.add(b"Internal Server Error")
            self.is_complete = True

    def pack(self) -> tuple[object, ...]:
        """Any problem, then the fields of a `Response`."""
        data = bytes(self.body.data)
        problem = None
        if self._is_head or self.status in (204, 304):
            data = b""
        elif self.body.is_too_large:
            problem = "too-large"
        elif not self.body.has_enough:
            length = self._length
            is_whole = self.is_complete if length is None else len(data) >= length
            data, problem = data[:length], None if is_whole else "cut-off"
        return problem, self.status, self.headers, data, self.reason, self.crash

    def _stated_length(self) -> int | None:
        for name, value in self.headers:
            if name.lower() == "content-length" and value.isdecimal():
                return int(value)
        return None


def split_target(target: str) -> tuple[bytes, bytes, bytes]:
    """The raw path, the path with its escapes decoded, and the query."""
    raw_path, _, query = target.encode("utf-8", "surrogateescape").partition(b"?")
    if b"%" not in raw_path:
        return raw_path, raw_path, query
    from urllib.parse import unquote_to_bytes

    return raw_path, unquote_to_bytes(raw_path), query
