"""Why a curl command is not replayed."""

_LONGEST_QUOTE = 200


def quoted(text: str) -> str:
    """A part of the command, for a message. It is never cut: half a secret would not be masked."""
    return f"`{text}`" if len(text) <= _LONGEST_QUOTE else f"({len(text):,} characters)"


class CurlProblem(Exception):
    def __init__(self, message: str, fix: str | None = None) -> None:
        super().__init__(message)
        self.fix = fix


class Unsupported(CurlProblem):
    """The command may work for the reader, but a replay would not be the same thing."""


class Broken(CurlProblem):
    """The command fails for the reader, or sends something other than what it shows."""


class MissingFile(CurlProblem):
    def __init__(self, name: str, fix: str | None = None) -> None:
        super().__init__(f"the file `{name}` does not exist", fix)
        self.name = name
