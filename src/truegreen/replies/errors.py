"""Why there is no value. Each class has the `code` under which commands report it."""

from typing import Self


class ReplyError(Exception):
    code = "model-failed"


class ExtractError(ReplyError, ValueError):
    """The reply holds no value that can be trusted. Lines and columns count from 1."""

    def __init__(self, problem: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(f"line {line}, column {column}: {problem}" if line else problem)
        self.problem = problem
        self.line = line
        self.column = column

    @classmethod
    def at(cls, reply: str, position: int, problem: str) -> Self:
        return cls(problem, *line_and_column(reply, position))


class NoJSON(ExtractError):
    code = "no-json"


class Malformed(ExtractError):
    code = "reply-malformed"


class Truncated(ExtractError):
    code = "reply-truncated"


class Ambiguous(ExtractError):
    code = "reply-ambiguous"


class Invalid(ExtractError):
    """The value is JSON, but not of the type given as `into`."""

    code = "reply-invalid"


class EmptyPlan(ExtractError):
    """The value is JSON, but has none of the wanted keys."""

    code = "empty-plan"


class AdapterError(ReplyError):
    """The model gave no reply."""


class EmptyResponse(AdapterError):
    pass


class OutOfReplies(EmptyResponse):
    """A dry run has played all that it had."""


class TransportError(AdapterError):
    pass


class Refused(AdapterError):
    """The model, or a filter in front of it, declined to answer."""


class ServiceError(AdapterError):
    """An error that the service reported. `kinds` are its own names for it."""

    def __init__(
        self,
        message: str,
        status: int | None = None,
        kinds: frozenset[str] = frozenset(),
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.kinds = kinds
        self.retry_after = retry_after


def line_and_column(text: str, position: int) -> tuple[int, int]:
    return text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
