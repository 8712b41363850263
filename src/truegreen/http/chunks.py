"""Undoes the chunked transfer coding (RFC 9112, 7.1). As in curl, a line may end in a bare LF."""

from collections.abc import Callable

from truegreen.core.patterns import lazy_pattern

_SIZE = lazy_pattern(rb"[0-9a-fA-F]{1,16}\b")
_MAX_LINE_BYTES = 2**16


class ChunkDecoder:
    def __init__(self, on_data: Callable[[bytes], None]) -> None:
        self.is_done = False
        self._on_data = on_data
        # The start of a line whose end has not come yet.
        self._line = b""
        # How much of the current chunk is still to come.
        self._left = 0
        self._read_line = self._read_size

    def feed(self, data: bytes) -> int:
        """Returns how many bytes came after the body's end. Raises `ValueError`."""
        data, self._line, at = self._line + data, b"", 0
        while at < len(data) and not self.is_done:
            if self._left:
                piece = data[at : at + self._left]
                self._on_data(piece)
                self._left -= len(piece)
                at += len(piece)
            elif (end := data.find(b"\n", at)) >= 0:
                self._read_line(data[at:end].rstrip(b"\r"))
                at = end + 1
            else:
                self._line, at = data[at:], len(data)
        if len(self._line) > _MAX_LINE_BYTES:
            raise ValueError("a line between its chunks has no end")
        return len(data) - at

    def _read_size(self, line: bytes) -> None:
        size = _SIZE.match(line)
        if size is None:
            raise ValueError("the size of a chunk is not a number")
        self._left = int(size[0], 16)
        self._read_line = self._read_end_of_chunk if self._left else self._read_trailer

    def _read_end_of_chunk(self, line: bytes) -> None:
        if line:
            raise ValueError("a chunk is longer than its size")
        self._read_line = self._read_size

    def _read_trailer(self, line: bytes) -> None:
        self.is_done = not line
