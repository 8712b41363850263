"""One request of a transfer, with its headers in curl's order (lib/http.c)."""

from binascii import b2a_base64
from urllib.parse import unquote_to_bytes

from msgspec import Struct

from truegreen.core.messages import Headers, Request, header_field, to_bytes
from truegreen.core.step_errors import Broken, Unsupported, quoted
from truegreen.curl.bodies import Body
from truegreen.curl.headers import Line
from truegreen.curl.options import Options, leading_digits
from truegreen.curl.urls import Url

USER_AGENT = "curl/8.23.0"
# What `--compressed` offers depends on how curl was built. Every build has these two.
ENCODINGS = "deflate, gzip"
_METHODS = {"data": "POST", "form": "POST", "upload": "PUT"}
_SPECIAL = frozenset(["host", "content-length", "transfer-encoding", "expect"])


class Hop(Struct, gc=False):
    """What changes from one request to the next as redirects are followed."""

    url: Url
    body: Body | None
    # From `-X`.
    method: str | None
    referer: str | None
    # Whether this is the server that the command named.
    is_first_server: bool = True


def build_request(hop: Hop, options: Options, lines: list[Line], cookies: str = "") -> Request:
    """`cookies` are those of the jar that go to this URL."""
    body, flags = hop.body, options.flags
    named = dict(lines)
    is_trusted = hop.is_first_server or "location-trusted" in flags
    headers = [each for each in _own(hop, options, is_trusted) if each[0].lower() not in named]
    if is_trusted and "cookie" in options.lists and "cookie" not in named:
        given = _joined([each for each in options.all("cookie") if "=" in each])
        cookies = "; ".join(filter(None, (cookies, given)))
    if cookies:
        headers.append(header_field("Cookie", cookies))
    content = body.content if body else None
    if not _SPECIAL.isdisjoint(named):
        lines, content = _transportable(lines, content, hop)
    withheld = () if is_trusted else ("authorization", "cookie")
    if body and body.kind == "form":
        lines = [line for line in lines if line[0] != "content-type"]
        lines.append(("content-type", ("Content-Type", body.content_type)))
    headers += [sent for name, sent in lines if sent and name not in withheld]
    if body and body.kind == "data" and "content-type" not in named:
        headers.append(("Content-Type", "application/x-www-form-urlencoded"))
    method = hop.method or ("HEAD" if "head" in flags else _METHODS[body.kind] if body else "GET")
    return Request(method, options.values.get("request-target") or hop.url.target, headers, content)


def _own(hop: Hop, options: Options, is_trusted: bool) -> Headers:
    """The headers that curl makes up, unless a `-H` names them."""
    values = options.values
    headers = []
    if authorization := _authorization(options, hop.url, is_trusted):
        headers.append(header_field("Authorization", authorization))
    if "range" in values:
        headers += _range(values["range"], hop.body)
    if "user-agent" not in values:
        headers.append(("User-Agent", USER_AGENT))
    elif values["user-agent"]:
        headers.append(header_field("User-Agent", values["user-agent"]))
    headers.append(("Accept", "*/*"))
    if "compressed" in options.flags:
        headers.append(("Accept-Encoding", ENCODINGS))
    if hop.referer:
        headers.append(header_field("Referer", hop.referer))
    return headers


def _authorization(options: Options, url: Url, is_trusted: bool) -> str | None:
    values = options.values
    if "oauth2-bearer" in values:
        if "basic" in options.flags:
            raise Unsupported("`--basic` with `--oauth2-bearer` negotiates, which is not replayed")
        return f"Bearer {values['oauth2-bearer']}" if is_trusted else None
    if "user" in values and ":" not in values["user"]:
        raise Unsupported(
            "`-u` without a password makes curl ask the reader for one", "write `-u name:password`"
        )
    login = to_bytes(values.get("user", ":") if is_trusted else ":")
    if login[:1] == b":" and url.login is not None:
        name, colon, password = map(unquote_to_bytes, to_bytes(url.login).partition(b":"))
        login = name + b":" + (password if colon else login[1:])
    return None if login == b":" else "Basic " + b2a_base64(login, newline=False).decode()


def _range(text: str, body: Body | None) -> Headers:
    digits = leading_digits(text)
    if digits and not text.startswith("-", len(digits)):
        text = f"{digits.lstrip('0') or 0}-"
    if not body:
        return [header_field("Range", f"bytes={text}")]
    if body.kind == "form":
        return []
    return [
        header_field("Content-Range", f"bytes {text}/{-1 if body.is_piped else len(body.content)}")
    ]


def _joined(cookies: list[str]) -> str:
    rest = [(";" if each[0] in " \t" else "; ") + each for each in cookies[1:]]
    return "".join(cookies[:1] + rest)


def _transportable(
    lines: list[Line], content: bytes | None, hop: Hop
) -> tuple[list[Line], bytes | None]:
    """The transport frames a request itself, so a command may only ask for what it would do."""
    kept = []
    has_host = not hop.is_first_server
    for line in lines:
        name, sent = line
        if name == "host" and not has_host:
            if not sent:
                raise Unsupported("a request without a `Host` header is not replayed")
            has_host = True
            kept.append(line)
        elif name == "content-length":
            _check_length(sent and sent[1], content)
            content = content or (b"" if sent else None)
        elif name == "transfer-encoding":
            if sent and (content is None or sent[1].lower() != "chunked"):
                raise Unsupported("`Transfer-Encoding` is replayed only as `chunked`, with a body")
            kept.append(line)
        elif name != "host" and (name != "expect" or (sent and sent[1].lower() != "100-continue")):
            kept.append(line)
    return kept, content


def _check_length(stated: str | None, content: bytes | None) -> None:
    if stated is None:
        if content is not None:
            raise Unsupported("a body without a `Content-Length` header is not replayed")
    elif stated != str(size := len(content or b"")):
        raise Broken(
            f"`Content-Length` says {quoted(stated)}, but the body has {size} bytes",
            "leave the header out: curl sets it",
        )
