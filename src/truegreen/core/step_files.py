"""What a command reads and writes. The caller decides where files really are."""

from typing import Protocol

from truegreen.core.step_errors import Unsupported

NOWHERE = "/dev/null"
STDIN_NAMES = ("-", "/dev/stdin")


class Files(Protocol):
    def read(self, name: str) -> bytes:
        """Raises `MissingFile`, or another `StepError` for a file that may not be read."""

    def write(self, name: str, data: bytes) -> None: ...


class Inputs:
    """The files and the standard input of one command."""

    __slots__ = ("_files", "_stdin", "has_read_stdin")

    def __init__(self, files: Files, stdin: bytes | None) -> None:
        self._files = files
        self._stdin = stdin
        self.has_read_stdin = False

    def read(self, name: str) -> bytes:
        if name not in STDIN_NAMES:
            return b"" if name == NOWHERE else self._files.read(name)
        if self._stdin is None:
            raise Unsupported(
                "the command would wait for the reader to type its input",
                "pipe the input in, or add a here-document",
            )
        data, self._stdin = self._stdin, b""
        self.has_read_stdin = True
        return data

    def read_joined(self, name: str) -> bytes:
        """As `-d @name` reads: without line ends and null bytes."""
        return self.read(name).translate(None, b"\r\n\0")
