"""Complete and encode a URL as HTTPie (through requests and urllib3) or xh (by WHATWG) does."""

import re
from collections.abc import Sequence
from urllib.parse import quote, quote_plus, urlsplit

from msgspec import Struct

from truegreen.core.messages import DEFAULT_PORTS, Origin, to_bytes
from truegreen.core.step_errors import Broken, Unsupported, quoted
from truegreen.httpie.options import Options

Pairs = Sequence[tuple[str, str]]

_RFC_3986_SAFE = "!$&'()*+,;=:@/?"
_WHATWG_PATH_SAFE = "!$%&'()*+,;=:@/[]|^"
_WHATWG_QUERY_SAFE = "!$%&()*+,;=:@/?[]|^`{}\\"


class Url(Struct, frozen=True, gc=False):
    origin: Origin
    # The path and query, as sent.
    target: str
    # `name:password` from before an `@`, as written.
    login: str | None = None

    def __str__(self) -> str:
        return f"{self.origin.scheme}://{self.origin.authority}{self.target}"


def with_scheme(word: str, options: Options) -> str:
    """Expand the shorthands: no scheme, and `:3000/x` for localhost."""
    word = word.removeprefix("://")
    if re.match(r"[A-Za-z][A-Za-z0-9.+-]*://", word):
        return word
    is_secure = options.program.endswith("s") or "https" in options
    scheme = "https" if is_secure else options.values.get("default-scheme", "http")
    if shorthand := re.fullmatch(r":(?!:)(\d*)(.*)", word):
        port, rest = shorthand.groups()
        word = f"localhost:{port}{rest}" if port else f"localhost{rest}"
    return f"{scheme}://{word}"


def parse_url(text: str, options: Options, query: Pairs = ()) -> Url:
    """`text` has its scheme. `query` holds the `name==value` items."""
    if not text.isprintable():
        raise Unsupported("a URL with a line break or a control character is not replayed")
    if options.is_xh:
        before, mark, after = text.rstrip(" ").partition("?")
        text = before.replace("\\", "/") + mark + after
    try:
        parts = urlsplit(text)
        origin = Origin(parts.scheme, parts.hostname or "", parts.port)
    except ValueError:
        raise Broken(f"{quoted(text)} has no valid host and port") from None
    if origin.scheme not in DEFAULT_PORTS:
        raise Unsupported(f"the protocol `{origin.scheme}` is not replayed, only HTTP")
    if not origin.host:
        raise Broken("the URL has no host", "start it with the server's address, or `$BASE`")
    if re.search(r"[^\w.:-]", origin.host):
        raise Broken(f"{quoted(origin.host)} is not a host name")
    if options.is_xh:
        has_query = "?" in text.partition("#")[0]
        target = _whatwg_target(parts.path, parts.query if has_query else None, query)
    else:
        target = _requests_target(parts.path, parts.query, query, "path-as-is" in options)
    login, at, _ = parts.netloc.rpartition("@")
    return Url(origin, target, login if at else None)


def form_encoded(pairs: Pairs, is_xh: bool) -> str:
    def encoded(text: str) -> str:
        if is_xh:
            return quote_plus(to_bytes(text), safe="*").replace("~", "%7E")
        return quote_plus(to_bytes(text))

    return "&".join(f"{encoded(key)}={encoded(value)}" for key, value in in_order(pairs, is_xh))


def in_order(pairs: Pairs, is_xh: bool) -> Pairs:
    """HTTPie keeps fields in a dict, so a repeated name moves up to its first use."""
    first = {key: index for index, (key, _) in reversed(list(enumerate(pairs)))}
    return pairs if is_xh else sorted(pairs, key=lambda pair: first[pair[0]])


def _requests_target(path: str, query: str, items: Pairs, path_as_is: bool) -> str:
    if path_as_is:
        path = _rfc_3986(path)
    else:
        path = _unreserved_decoded(_rfc_3986(_without_dots(path, (".",), ("..",))))
    query = "&".join(filter(None, (_rfc_3986(query), form_encoded(items, False))))
    return (path or "/") + (f"?{_unreserved_decoded(query)}" if query else "")


def _rfc_3986(text: str) -> str:
    """urllib3 keeps percent signs only if every one of them starts an escape."""
    text, escapes = re.subn("%[0-9a-fA-F]{2}", lambda found: found[0].upper(), text)
    return quote(to_bytes(text), _RFC_3986_SAFE + "%" * (escapes == text.count("%")))


def _unreserved_decoded(text: str) -> str:
    return re.sub("%([0-7][0-9A-F])", lambda found: quote(chr(int(found[1], 16)), ""), text)


def _whatwg_target(path: str, query: str | None, items: Pairs) -> str:
    path = _without_dots(path, (".", "%2e"), ("..", ".%2e", "%2e.", "%2e%2e"))
    path = quote(to_bytes(path), _WHATWG_PATH_SAFE) or "/"
    if query is None and not items:
        return path
    parts = quote(to_bytes(query or ""), _WHATWG_QUERY_SAFE), form_encoded(items, True)
    return f"{path}?{'&'.join(filter(None, parts))}"


def _without_dots(path: str, here: tuple[str, ...], up: tuple[str, ...]) -> str:
    kept: list[str] = []
    segments = path.split("/")[1:]
    for segment in segments:
        if segment.lower() in up:
            del kept[-1:]
        elif segment.lower() not in here:
            kept.append(segment)
    ends_in_dots = bool(segments) and segments[-1].lower() in here + up
    return "/" + "/".join(kept + [""] * ends_in_dots)
