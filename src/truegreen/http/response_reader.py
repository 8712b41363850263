"""Reads one HTTP/1.1 response from a connection's bytes, accepting what curl accepts."""

import re

from msgspec.structs import replace

from truegreen.core.content import MAX_RESPONSE_BYTES, TOO_LARGE
from truegreen.core.messages import Headers, Response, to_text
from truegreen.core.patterns import lazy_pattern
from truegreen.http.chunks import ChunkDecoder
from truegreen.http.transport import NoAnswer
from truegreen.probes.body import Body

_MAX_HEAD_BYTES = 2**20
_END_OF_HEAD = lazy_pattern(rb"\n\r?\n")
_STATUS_LINE = lazy_pattern(r"HTTP/(1\.[01]|[23]) ([1-9]\d\d) ?(.*)", re.IGNORECASE | re.ASCII)


class ResponseReader:
    """With `stream`, the response ends after that many lines or events.

    The parsers of servers, such as llhttp, refuse much that curl takes: a folded header, say.
    """

    def __init__(self, method: str, stream: int | None) -> None:
        self.received = 0
        self.is_done = False
        self.is_reusable = False
        self._is_head = method == "HEAD"
        self._stream = stream
        self._head = b""
        self._response = Response(0)
        self._body: Body | None = None
        # The framing: chunks, or so many bytes more, or else the end of the connection.
        self._chunks: ChunkDecoder | None = None
        self._left: int | None = None
        self._stays_open = False

    def feed(self, data: bytes) -> None:
        self.received += len(data)
        if self._body is None:
            data = self._feed_head(data)
        if self._body is None:
            return
        if self._chunks:
            try:
                excess = self._chunks.feed(data)
            except ValueError as error:
                raise _invalid(str(error)) from None
            self.is_done = self._chunks.is_done
        else:
            self._body.add(data[: self._left])
            if self._left is not None:
                self._left -= len(data)
                self.is_done = self._left <= 0
            excess = -(self._left or 0)
        # Bytes after the response mean that the connection is out of step.
        self.is_reusable = self._stays_open and self.is_done and not excess
        if self._body.is_too_large:
            raise NoAnswer(TOO_LARGE)
        self.is_done |= self._body.has_enough

    def feed_end(self) -> None:
        """The server closed the connection, which ends only a body of no stated length."""
        if not self.received:
            raise NoAnswer("the server closed the connection without answering")
        if self._body is None or self._chunks or self._left is not None:
            raise NoAnswer("the response was cut off")
        self.is_done = True

    def response(self) -> Response:
        response = replace(self._response, body=bytes(self._body.data) if self._body else b"")
        # The transport keeps its last reader, and a body may be large.
        self._body = self._chunks = None
        return response

    def _feed_head(self, data: bytes) -> bytes:
        """Returns what follows the final head. An interim one, such as 100 Continue, is dropped."""
        data = self._head + data
        while self._body is None:
            if not b"HTTP/".startswith(data[:5].upper()):
                raise _invalid("it does not begin with HTTP/")
            end = _END_OF_HEAD.search(data)
            if end is None:
                if self.received > _MAX_HEAD_BYTES:
                    raise NoAnswer("the response's headers are larger than the limit of 1 MiB")
                self._head = data
                break
            version, self._response = _parse_head(to_text(data[: end.start()]))
            data = data[end.end() :]
            if self._response.status >= 200 or self._response.status == 101:
                self._begin_body(version)
        return data

    def _begin_body(self, version: str) -> None:
        status, headers = self._response.status, self._response.headers
        self._body = Body(MAX_RESPONSE_BYTES, self._stream, headers)
        listed: dict[str, list[str]] = {
            "connection": [],
            "content-length": [],
            "transfer-encoding": [],
        }
        for name, value in headers:
            if (items := listed.get(name.lower())) is not None:
                items += map(str.strip, value.lower().split(","))
        connection, lengths, codings = listed.values()
        is_kept = "keep-alive" in connection if version == "1.0" else "close" not in connection
        self._stays_open = is_kept and status != 101
        if self._is_head or status in (101, 204, 304):
            self._left = 0
            # Some servers send a body all the same.
            self._stays_open &= not (self._is_head or codings or set(lengths) - {"0"})
        elif "chunked" in codings:
            self._chunks = ChunkDecoder(self._body.add)
        elif lengths:
            self._left = _stated_length(lengths)


def _parse_head(head: str) -> tuple[str, Response]:
    """The HTTP version, and the response without its body."""
    head = head.replace("\r\n", "\n").removesuffix("\r")
    first, *lines = head.split("\n")
    status = _STATUS_LINE.fullmatch(first)
    if status is None:
        raise _invalid("its status line is malformed")
    if "\0" in head or "\r" in head:
        raise _invalid("a header holds a NUL or a carriage return")
    headers: Headers = []
    for line in lines:
        if headers and line.startswith((" ", "\t")):
            # RFC 9112, 5.2: a folded line goes on with the header before it, after one space.
            name, value = headers.pop()
            value += " " + line.lstrip(" \t")
        else:
            name, colon, value = line.partition(":")
            if not colon:
                raise _invalid("a header has no colon")
        headers.append((name, value.strip(" \t")))
    return status[1], Response(int(status[2]), headers, b"", status[3])


def _stated_length(values: list[str]) -> int:
    """RFC 9110, 8.6: a length that is repeated stands, if it is the same each time."""
    numbers = {
        int(each) if each.isascii() and each.isdecimal() and len(each) < 20 else -1
        for each in values
    }
    if len(numbers) > 1 or -1 in numbers:
        raise _invalid("its Content-Length is not one number")
    return numbers.pop()


def _invalid(reason: str) -> NoAnswer:
    return NoAnswer(f"the answer is not valid HTTP: {reason}")
