"""How one transfer ended."""

from msgspec import Struct

from truegreen.core.messages import Exchange, Request, Response, header
from truegreen.curl.urls import Url


class Outcome(Struct, gc=False):
    # Of the last request.
    url: Url
    exchanges: list[Exchange] = []
    # What curl writes out; `None` where it drops the body.
    body: bytes | None = None
    seconds: float = 0
    exit_code: int = 0
    error: str | None = None

    @property
    def request(self) -> Request:
        return self.exchanges[-1][0]

    @property
    def response(self) -> Response:
        return self.exchanges[-1][1]

    @property
    def location(self) -> str | None:
        """Where the last response redirects to."""
        response = self.exchanges[-1][1]
        return header(response.headers, "location") if 300 <= response.status < 400 else None

    def fail(self, exit_code: int, error: str) -> None:
        self.exit_code, self.error = exit_code, error
