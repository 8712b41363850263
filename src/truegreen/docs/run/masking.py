"""Requests and responses as text for a report, with their secrets masked."""

from collections.abc import Iterable

from msgspec.structs import replace

from truegreen.core.content import decoded_body
from truegreen.core.findings import Detail, Finding
from truegreen.core.messages import Request, Response, to_text
from truegreen.core.secrets import Masker, is_secret_name
from truegreen.core.wording import clipped

# Far more than is ever shown, so that a secret which this cuts in two is not.
_SEARCHED = 2**16
_MOST_UNREAD = 2**23
_SHOWN = 1200


class Masking:
    """A green run shows nothing, so the search for secrets waits until something is shown."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._named: list[tuple[str, str]] = []
        # Each address that the main target has had.
        self.base_urls: set[str] = set()
        self._unread: list[Request | Response] = []
        self._unread_bytes = 0
        self._headers_read: set[tuple[str, str]] = set()
        self._masker = Masker(secrets)

    def remember(self, message: Request | Response) -> None:
        self._unread.append(message)
        self._unread_bytes += len(message.body or b"") + 500
        if self._unread_bytes > _MOST_UNREAD:
            self._catch_up()

    def remember_variable(self, name: str, value: str) -> None:
        self._named.append((name, value[:_SEARCHED]))

    def mask(self, text: str) -> str:
        # The port differs from run to run, and means nothing to the reader.
        text = text[:_SEARCHED]
        for url in self.base_urls:
            text = text.replace(url, "$BASE")
        return self._catch_up().mask(text)

    def shown(self, text: str, limit: int = _SHOWN) -> str:
        return clipped(self.mask(text), limit)

    def mask_finding(self, finding: Finding) -> Finding:
        return self._catch_up().mask_finding(finding)

    def finding(self, finding: Finding, source: str, details: Iterable[Detail] = ()) -> Finding:
        lines = self.shown(source).split("\n")
        kept = "\n".join(lines[:12] + ["…"] * (len(lines) > 12))
        return replace(finding, source=kept, details=(*details, *finding.details))

    def request(self, request: Request) -> str:
        return self.shown(_text_of(request))

    def response(self, response: Response, with_headers: bool = False) -> str:
        """Without those headers that differ from server to server, unless they are asked for."""
        telling = ("content-type", "location", "allow", "www-authenticate")
        headers = [each for each in response.headers if with_headers or each[0].lower() in telling]
        return self.shown(_text_of(replace(response, headers=[(k.lower(), v) for k, v in headers])))

    def _catch_up(self) -> Masker:
        masker = self._masker
        for name, value in self._named:
            if is_secret_name(name):
                masker.add(value)
        for message in self._unread:
            # Most headers are the same in every message.
            for header in set(message.headers) - self._headers_read:
                masker.learn(": ".join(header))
                self._headers_read.add(header)
            # A form with an image in it is not shown as text, but may still hold a password.
            first, body = _parts_of(message)
            masker.learn(f"{first}\n\n{to_text(body[:_SEARCHED])}")
        self._named, self._unread, self._unread_bytes = [], [], 0
        return masker


def _parts_of(message: Request | Response) -> tuple[str, bytes]:
    """The first line, and the body."""
    if isinstance(message, Request):
        return f"{message.method} {message.target}", message.body or b""
    try:
        return str(message.status), decoded_body(message)
    except ValueError:
        return str(message.status), message.body


def _text_of(message: Request | Response) -> str:
    first, body = _parts_of(message)
    head = "\n".join([first, *(f"{name}: {value}" for name, value in message.headers)])
    text = f"({len(body):,} bytes, not text)" if b"\0" in body[:1024] else to_text(body[:_SEARCHED])
    return f"{head}\n\n{text}" if body else head
