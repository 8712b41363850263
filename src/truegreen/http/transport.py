"""The one way that a request reaches a target."""

from typing import Protocol

from truegreen.core.findings import Detail, Finding
from truegreen.core.messages import Headers, Request, Response, header


class NoAnswer(Exception):
    """A request was refused, timed out or cut off. `output` is the tail of the target's log."""

    code = "no-answer"

    def __init__(self, message: str, output: str = "", fix: str | None = None) -> None:
        super().__init__(message)
        self.output = output
        self.fix = fix

    def finding(self, path: str | None = None, line: int | None = None) -> Finding:
        details = (Detail("target's output", self.output),) if self.output else ()
        return Finding(self.code, "unmeasured", str(self), path, line, self.fix, details=details)


class Unavailable(NoAnswer):
    """The target never started or has died, so no later request will be answered either."""

    code = "target-unavailable"


class Refused(NoAnswer):
    """No connection could be made."""

    has_timed_out = False


class TimedOut(NoAnswer):
    def __init__(self, timeout: float) -> None:
        fix = "raise --timeout if it is only slow; give an endless response stream=N"
        super().__init__(f"no complete answer within {timeout:g}s", fix=fix)


class Transport(Protocol):
    def send(self, request: Request, timeout: float, stream: int | None) -> Response:
        """With `stream`, read that many lines or events and hang up. Raises `NoAnswer`."""
        ...


def wire_headers(request: Request, authority: str) -> Headers:
    """The request's headers, with those that the transport owes it."""
    headers, names = request.headers, list(map(str.lower, dict(request.headers)))
    if "host" not in names:
        headers = [("Host", authority), *headers]
    if request.body is None or "content-length" in names or "transfer-encoding" in names:
        return headers
    return [*headers, ("Content-Length", str(len(request.body)))]


def is_chunked(headers: Headers) -> bool:
    return "chunked" in (header(headers, "transfer-encoding") or "").lower()
