"""HTTP requests and responses as plain values.

Text here is UTF-8 with surrogate escapes, so that any byte survives the trip to the wire.
"""

from msgspec import Struct

from truegreen.core.step_errors import Broken

Headers = list[tuple[str, str]]
# The methods that change nothing on a server.
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
DEFAULT_PORTS = {"http": 80, "https": 443}
_TOKEN_CHARACTERS = frozenset(
    "!#$%&'*+-.^_`|~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)


class Origin(Struct, frozen=True, gc=False):
    """The scheme, host and port that a URL names."""

    scheme: str
    # In lower case, and without the brackets of an IPv6 address.
    host: str
    # `None` where the URL states none.
    port: int | None

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port is None else f"{host}:{self.port}"


class Request(Struct, gc=False):
    """What goes on the wire. The transport adds the framing, and `Host` unless it is set."""

    method: str
    # The path and query, exactly as sent.
    target: str
    headers: Headers = []
    # `None` is no body at all; an empty one is sent with `Content-Length: 0`.
    body: bytes | None = None


class Response(Struct, gc=False):
    """What came back. The body is unchunked, but still in its content encoding."""

    status: int
    headers: Headers = []
    body: bytes = b""
    reason: str = ""
    # The traceback, where an app that was called directly raised.
    crash: str | None = None


Exchange = tuple[Request, Response]


def header(headers: Headers, name: str) -> str | None:
    """The first value of the header with this lower-case name."""
    for each, value in headers:
        if each.lower() == name:
            return value
    return None


def is_token(text: str) -> bool:
    """Whether HTTP allows this as a method or as a header's name."""
    return bool(text) and _TOKEN_CHARACTERS.issuperset(text)


def header_field(name: str, value: str) -> tuple[str, str]:
    """A header to send. Raises `Broken` if its value would not stay on one line."""
    if "\n" in value or "\r" in value or "\0" in value:
        raise Broken(f"the `{name}` header holds a line break, which would end it early")
    return name, value.strip(" \t")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def to_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")
