"""Why a step on a page cannot be run. Every way of writing a request raises these."""

from typing import Any

_LONGEST_QUOTE = 200


def quoted(text: str) -> str:
    """A part of the command, for a message. It is never cut: half a secret would not be masked."""
    return f"`{text}`" if len(text) <= _LONGEST_QUOTE else f"({len(text):,} characters)"


class StepError(Exception):
    def __init__(self, message: str, fix: str | None = None) -> None:
        super().__init__(message)
        self.fix = fix

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without calling `__init__` again, as subclasses build their message there."""
        return type(self).__new__, (type(self), *self.args), self.__dict__


class Unsupported(StepError):
    """The command may work for the reader, but a replay would not be the same thing."""


class Broken(StepError):
    """The command fails for the reader, or sends something other than what it shows."""


class Skipped(StepError):
    """The step is counted and left out on purpose, as by `skip`. The message is the reason."""


class MissingFile(StepError):
    def __init__(self, name: str, fix: str | None = None) -> None:
        super().__init__(f"the file `{name}` does not exist", fix)
        self.name = name


class Blocked(StepError):
    """The step needs a value or a file that an earlier step did not deliver."""
