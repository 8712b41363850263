"""Requests, responses and values as text for a report, with their secrets masked."""

import json
import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from truegreen.core.content import readable_body
from truegreen.core.findings import Detail, Finding
from truegreen.core.messages import Request, Response, to_text
from truegreen.core.secret_signs import is_secret, names_secrets
from truegreen.core.secrets import MASK, Masker
from truegreen.core.word_shapes import looks_random
from truegreen.core.wording import clipped, counted
from truegreen.docs.message_parts import parse_header_lines, without_query
from truegreen.docs.responses.json_diff import TYPE_NAMES
from truegreen.docs.responses.json_paths import JsonPath

# Text is cut to this length before masking. Far less is shown, so a secret cut in two never is.
_SEARCHED = 2**16
_MOST_UNREAD = 2**23
_SHOWN = 1200
_SHOWN_OF_VALUE = 80
_SOURCE_LINES = 12
_HARMLESS_HEADER = (
    r"(?i)accept(?:-\w+)?|content-(?:type|language|encoding)|user-agent|host|origin|referer|prefer"
    r"|cache-control|pragma|connection|x-requested-with|x-forwarded-\w+|[\w-]*-version"
)
# The response headers that are shown by default. The others differ from server to server.
_TELLING_HEADERS = ("content-type", "location", "allow", "www-authenticate")


class Masking:
    """Learns a run's secrets from its config and its traffic, and masks them in what is shown.

    A green run shows nothing, so messages are searched only once something has to be masked.
    """

    def __init__(self, secrets: Iterable[str]) -> None:
        # Each address that the main target has had.
        self.base_urls: set[str] = set()
        self._masker = Masker(secrets)
        self._secret_headers: set[tuple[str, str]] = set()
        self._unread_variables: list[tuple[str, str]] = []
        self._unread: list[Request | Response] = []
        self._unread_bytes = 0
        self._headers_read: set[tuple[str, str]] = set()
        self._last_target = ""

    def remember(self, message: Request | Response) -> None:
        self._unread.append(message)
        self._unread_bytes += len(message.body or b"") + 500
        if self._unread_bytes > _MOST_UNREAD:
            self._catch_up()

    def remember_variable(self, name: str, value: str) -> None:
        self._unread_variables.append((name, value[:_SEARCHED]))

    def remember_configured_headers(self, lines: Iterable[str]) -> None:
        """Config is where credentials go, so its headers are secret unless plainly harmless."""
        for name, value in parse_header_lines(lines):
            if value and not re.fullmatch(_HARMLESS_HEADER, name):
                self._secret_headers.add((name.lower(), value))
                self._masker.suspect(value.split()[-1])

    def mask(self, text: str) -> str:
        text = text[:_SEARCHED]
        # The port differs from run to run, and means nothing to the reader.
        for url in self.base_urls:
            text = text.replace(url, "$BASE")
        return self._catch_up().mask(text)

    def mask_lines(self, lines: list[str]) -> list[str]:
        """Mask a listing of any length, such as a diff, in one pass."""
        return self._catch_up().mask("\n".join(lines)).split("\n") if lines else []

    def shown(self, text: str, limit: int = _SHOWN) -> str:
        return clipped(self.mask(text), limit)

    def mask_finding(self, finding: Finding) -> Finding:
        return self._catch_up().mask_finding(finding)

    def finding(self, finding: Finding, source: str, details: Iterable[Detail] = ()) -> Finding:
        """Add the step's source, masked and shortened, and `details` to a finding."""
        lines = self.shown(source).split("\n")
        kept = "\n".join(lines[:_SOURCE_LINES] + ["…"] * (len(lines) > _SOURCE_LINES))
        return replace(finding, source=kept, details=(*details, *finding.details))

    def request(self, request: Request) -> str:
        headers = [(name, self._header_value(name, value)) for name, value in request.headers]
        return self.shown(_text_of(replace(request, headers=headers)))

    def response(self, response: Response, with_headers: bool = False) -> str:
        headers = [(name.lower(), value) for name, value in response.headers]
        kept = [each for each in headers if with_headers or each[0] in _TELLING_HEADERS]
        return self.shown(_text_of(replace(response, headers=kept)))

    def contrast(self, shown: Any, live: Any, path: JsonPath) -> tuple[str, str]:
        """Format a shown and a live value for a message, so that they differ even if masked.

        The shown value is already public, so it is masked only if it looks like a real secret.
        """
        is_real = isinstance(shown, str) and looks_random(shown)
        one, other = self._value(shown, path if is_real else ()), self._value(live, path)
        return one, f"{other[:-1]}, not the same)" if one == other and MASK in one else other

    def for_diff(self, live: Any, path: JsonPath, shown: Any) -> Any:
        """A live scalar for a diff. A secret is described instead, so its line still differs."""
        return _described(live) if is_secret_at(path, live) else live

    def _value(self, value: Any, path: JsonPath) -> str:
        if isinstance(value, dict | list):
            return TYPE_NAMES[type(value)]
        text = self.shown(json.dumps(value, ensure_ascii=False), _SHOWN_OF_VALUE)
        is_hidden = text.strip('"') == MASK or (len(path) > 1 and is_secret_at(path, value))
        return _described(value) if is_hidden and value != MASK else text

    def _header_value(self, name: str, value: str) -> str:
        """Mask a configured header's value but for its scheme, as in `Bearer ***`."""
        if (name.lower(), value) not in self._secret_headers:
            return value
        scheme = re.match(r"(?i)(?:bearer|basic|token|digest|apikey) ", value)
        return (scheme[0] if scheme else "") + MASK

    def _catch_up(self) -> Masker:
        """Search all that was remembered since the last call for secrets, and return the masker."""
        for name, value in self._unread_variables:
            if is_secret(name, value):
                self._masker.add(value)
            elif "@" in value:
                self._masker.learn(value)
        for message in self._unread:
            self._learn_from(message)
        self._unread_variables, self._unread, self._unread_bytes = [], [], 0
        return self._masker

    def _learn_from(self, message: Request | Response) -> None:
        is_request = isinstance(message, Request)
        # Most headers are the same in every message.
        for header in set(message.headers) - self._headers_read:
            is_configured = (header[0].lower(), header[1]) in self._secret_headers
            self._masker.learn(": ".join(header), is_from_page=is_request and not is_configured)
            self._headers_read.add(header)
        # A form with an image in it is not shown as text, but may still hold a password.
        first, body = _parts_of(message)
        text = to_text(body[:_SEARCHED])
        self._masker.learn(f"{first}\n\n{text}", is_from_page=is_request)
        if isinstance(message, Request):
            self._last_target = without_query(message.target)
        # A body that is only a token has no key, so the request's path names it: `POST /token`.
        elif looks_random(token := text.strip().strip('"')) and is_secret(self._last_target, token):
            self._masker.add(token)


def is_secret_at(path: JsonPath, scalar: Any) -> bool:
    """Whether a JSON scalar is a secret, going by the keys above it and by its shape."""
    *outer, key = [step for step in path if isinstance(step, str)] or [""]
    return is_secret(key, _as_text(scalar), is_inside_secret=any(map(names_secrets, outer)))


def _as_text(scalar: Any) -> str:
    return scalar if isinstance(scalar, str) else json.dumps(scalar)


def _described(secret: Any) -> str:
    """Describe a secret by its length or type, to show if it is empty, cut short or a number."""
    is_text = isinstance(secret, str)
    return f"{MASK} ({counted(len(secret), 'character') if is_text else TYPE_NAMES[type(secret)]})"


def _parts_of(message: Request | Response) -> tuple[str, bytes]:
    """The first line, and the body."""
    if isinstance(message, Request):
        return f"{message.method} {message.target}", message.body or b""
    return str(message.status), readable_body(message)


def _text_of(message: Request | Response) -> str:
    first, body = _parts_of(message)
    head = "\n".join([first, *(f"{name}: {value}" for name, value in message.headers)])
    text = f"({len(body):,} bytes, not text)" if b"\0" in body[:1024] else to_text(body[:_SEARCHED])
    return f"{head}\n\n{text}" if body else head
