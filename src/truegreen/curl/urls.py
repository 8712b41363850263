"""URLs as libcurl reads them (lib/urlapi.c), which is not as `urllib.parse` does."""

import re
from functools import lru_cache
from ipaddress import IPv6Address

from msgspec import Struct

from truegreen.core.messages import DEFAULT_PORTS, Origin, to_bytes
from truegreen.core.step_errors import Broken, StepError, Unsupported, quoted

MAX_URLS = 1000
_GUESSED_SCHEMES = ("dict", "ftp", "imap", "ldap", "pop3", "smtp")
_OTHER_SCHEMES = (
    *_GUESSED_SCHEMES,
    *("file", "ftps", "gopher", "gophers", "imaps", "ipfs", "ipns", "ldaps", "mqtt", "mqtts"),
    *("pop3s", "rtsp", "scp", "sftp", "smb", "smbs", "smtps", "telnet", "tftp", "ws", "wss"),
)
_NEVER_IN_A_HOST = frozenset(" \r\n\t/:#?!@{}[]\\$'\"^`*<>=;,+&()%|")
_CONTROLS = frozenset(map(chr, [*range(32), 127]))


class Url(Struct, frozen=True, gc=False):
    origin: Origin
    path: str
    query: str | None
    # What stands before an `@`, still percent-encoded.
    login: str | None

    @property
    def target(self) -> str:
        """curl encodes what a path needs, and sends the query as it stands."""
        path = self.path
        if "%" in path or not path.isascii():
            path = normalised(path)
        return path if self.query is None else f"{path}?{self.query}"

    def __str__(self) -> str:
        return f"{self.origin.scheme}://{self.origin.authority}{self.target}"


def origin_of(url: str) -> Origin | None:
    """Where a URL points, even if curl would refuse its path."""
    try:
        scheme, authority, _ = _parts(url.partition("#")[0].partition("?")[0])
        return _origin(scheme, authority.split("@", 1)[-1], "")
    except StepError:
        return None


def parse_url(text: str, *, default_scheme: str = "", path_as_is: bool = False) -> Url:
    if " " in text or not text.isprintable():
        refuse_blanks(text)
    text, mark, query = text.partition("#")[0].partition("?")
    scheme, authority, path = _parts(text)
    login = None
    if "@" in authority:
        login, _, authority = authority.partition("@")
    origin = _origin(scheme, authority, default_scheme)
    if origin.scheme not in DEFAULT_PORTS:
        raise _not_http(origin.scheme)
    if not path_as_is and ("/." in path or "/%2" in path):
        path = _without_dot_segments(path)
    return Url(origin, path, query if mark else None, login)


def too_many_urls() -> Unsupported:
    return Unsupported(f"the command stands for more than the limit of {MAX_URLS:,} URLs")


def refuse_blanks(text: str) -> None:
    if " " in text:
        raise Broken(
            "curl refuses a URL with a space in it",
            "write the space as `%20`, or use `-G --data-urlencode`",
        )
    if not _CONTROLS.isdisjoint(text):
        raise Broken("curl refuses a URL with a line break or another control character in it")


def scheme_of(text: str) -> str:
    """The scheme that `text` states, or nothing."""
    scheme, found, _ = text[:42].partition(":/")
    return scheme.lower() if found and _is_scheme(scheme) else ""


def normalised(text: str) -> str:
    """With bytes outside printable ASCII percent-encoded, and every escape in capitals."""

    def escaped(found: re.Match[str]) -> str:
        each = found[0]
        return each.upper() if each[0] == "%" else "%" + to_bytes(each).hex("%").upper()

    return re.sub("%[0-9a-fA-F]{2}|[^!-~]", escaped, text)


def _is_scheme(text: str) -> bool:
    letters = text.replace("+", "").replace("-", "").replace(".", "")
    return text.isascii() and text[:1].isalpha() and letters.isalnum()


def _parts(text: str) -> tuple[str, str, str]:
    if text.startswith("http://") and not text.startswith("/", 7):
        scheme, text = "http", text[7:]
    elif scheme := scheme_of(text):
        slashed = text[len(scheme) + 1 :]
        text = slashed.lstrip("/")
        if len(slashed) - len(text) > 3:
            raise Broken("curl refuses a URL with more than three slashes after its scheme")
    authority, _, path = text.partition("/")
    return scheme, authority, "/" + path


@lru_cache(maxsize=256)
def _origin(scheme: str, authority: str, default_scheme: str) -> Origin:
    if authority.startswith("["):
        host, closed, rest = authority[1:].partition("]")
        colon, port = rest[:1], rest[1:]
        is_host = bool(closed) and colon in ("", ":") and is_ipv6(host)
    else:
        host, colon, port = authority.partition(":")
        is_host = _NEVER_IN_A_HOST.isdisjoint(host)
    if not host:
        raise Broken("the URL has no host", "start it with the server's address, or `$BASE`")
    if not is_host:
        raise Broken(f"curl refuses the host name in {quoted(authority)}")
    host = host.lower()
    first_label, dot, _ = host.partition(".")
    guess = first_label if dot and first_label in _GUESSED_SCHEMES else "http"
    number = _port(port) if port or (colon and not scheme) else None
    return Origin(scheme or default_scheme.lower() or guess, host, number)


def _port(text: str) -> int:
    digits = text.lstrip("0") or "0"
    if text.isascii() and text.isdigit() and len(digits) <= 5 and int(digits) < 2**16:
        return int(digits)
    raise Broken("the URL's port is not a number from 0 to 65535")


def is_ipv6(text: str) -> bool:
    try:
        IPv6Address(text)
    except ValueError:
        return False
    return True


def _not_http(scheme: str) -> StepError:
    if scheme in _OTHER_SCHEMES:
        return Unsupported(f"the protocol `{scheme}` is not replayed, only HTTP")
    return Broken(f"curl has no protocol `{scheme}`")


def _without_dot_segments(path: str) -> str:
    kept: list[str] = []
    dots = ""
    for segment in path[1:].split("/"):
        dots = segment.lower().replace("%2e", ".")
        if dots == "..":
            del kept[-1:]
        elif dots != ".":
            kept.append(segment)
    if dots in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept)
