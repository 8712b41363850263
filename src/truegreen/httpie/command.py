"""Turn the words of an HTTPie or xh command into its first request."""

import re
import zlib
from base64 import b64encode
from collections.abc import Sequence
from urllib.parse import unquote

from msgspec import Struct

from truegreen.core.messages import Headers, Request, header, header_field, is_token, to_bytes
from truegreen.core.patterns import lazy_pattern
from truegreen.core.step_errors import Broken, Unsupported, quoted
from truegreen.core.step_files import Files
from truegreen.httpie.bodies import Body, read_body
from truegreen.httpie.items import Item, read_item, split_at
from truegreen.httpie.options import Options, number, refuse_what_is_not_replayed
from truegreen.httpie.output import printed_parts
from truegreen.httpie.sessions import Login, Session, open_session
from truegreen.httpie.urls import Url, parse_url, with_scheme

HTTPIE_AGENT = "HTTPie/3.2.4"
XH_AGENT = "xh/0.25.3"
MAX_REDIRECTS = 200

# A header item's value is `None` for `Name:`, which removes the header.
_HeaderItems = Sequence[tuple[str, str | None]]
_LOGIN_SEPARATOR = lazy_pattern(r"\\.|(:)", re.DOTALL)


class Command(Struct, gc=False):
    options: Options
    url: Url
    # Without the cookies of the session, which are added when it is sent.
    request: Request
    session: Session | None
    # Letters as for `--print`.
    prints: str
    is_terminal: bool
    max_redirects: int
    timeout: float | None


def plan(
    options: Options,
    files: Files,
    stdin: bytes | None = None,
    default_headers: Sequence[tuple[str, str]] = (),
    is_terminal: bool = True,
) -> Command:
    """Raises `StepError` for a command that fails, or that cannot be replayed as it is."""
    refuse_what_is_not_replayed(options)
    method, address, item_words = split_positionals(options)
    items = [read_item(word) for word in item_words]
    query = [(item.key, _query_value(item, options, files)) for item in items if item.is_query]
    url = parse_url(with_scheme(address, options), options, query)
    stdin = None if "ignore-stdin" in options else stdin
    data = [item for item in items if item.is_data]
    body = read_body(options, data, stdin, files)
    has_data = data or stdin is not None or "raw" in options or (options.is_xh and body.boundary)
    method = method or ("POST" if has_data else "GET")
    own = [_header_item(item, files) for item in items if item.is_header]
    session = open_session(options, dict(own).get("Host") or url.origin.authority, files)
    headers = _headers(options, url, body, own, session, default_headers)
    request = Request(method, url.target, headers, body.content)
    _frame(request, options, is_file=any(item.is_upload for item in data))
    limit = int(number(options, "max-redirects", 30))
    return Command(
        *(options, url, request, session, printed_parts(options, is_terminal), is_terminal),
        max_redirects=min(limit, MAX_REDIRECTS) if limit > 0 else MAX_REDIRECTS,
        timeout=number(options, "timeout", 0) or None,
    )


def split_positionals(options: Options) -> tuple[str | None, str, list[str]]:
    """The method, if there is one, the URL and the request items."""
    words = options.positionals
    if not words:
        raise Broken(f"`{options.program}` is given no URL")
    if len(words) > 1 and re.fullmatch("[A-Za-z]+", words[0]):
        return words[0].upper(), words[1], words[2:]
    return None, words[0], words[1:]


def _query_value(item: Item, options: Options, files: Files) -> str:
    text = item.text(files)
    return text if options.is_xh or item.separator == "==" else text.rstrip("\n")


def _header_item(item: Item, files: Files) -> tuple[str, str | None]:
    if not is_token(item.key):
        raise Broken(f"{quoted(item.key)} is not a header name that HTTP allows")
    if item.separator == ";" and item.value:
        raise Broken(f"{quoted(item.written)} is not a request item: `Name;` takes no value")
    if item.separator == ":" and not item.value:
        return item.key, None
    return header_field(item.key, item.text(files).strip())


def _headers(
    options: Options,
    url: Url,
    body: Body,
    own: _HeaderItems,
    session: Session | None,
    defaults: _HeaderItems,
) -> Headers:
    """Each layer replaces the headers that it names in the layers before it."""
    agent = XH_AGENT if options.is_xh else HTTPIE_AGENT
    encodings = "identity" if "download" in options else "gzip, deflate"
    base = [("Accept-Encoding", encodings), ("Accept", "*/*"), ("User-Agent", agent)]
    stated = _overlaid(_overlaid(list(dict(body.headers).items()), _saved(session)), own)
    if session:
        session.keep(stated)
        own = [*own, ("Cookie", None)] if header(stated, "cookie") else own
    headers = _overlaid(_overlaid(_overlaid(base, defaults), stated), own)
    if any(name.lower() == "host" for name, _ in own) and header(headers, "host") is None:
        raise Unsupported("a request without a `Host` header is not replayed")
    if options.is_xh and header(headers, "accept") is None:
        # xh's HTTP library puts it back.
        headers.append(("Accept", "*/*"))
    if body.boundary:
        content_type = header(headers, "content-type") or body.headers[0][1]
        if "boundary=" not in content_type:
            if options.is_xh:
                raise Unsupported("xh sends this `Content-Type` without the form's boundary")
            content_type += f"; boundary={body.boundary}"
        headers = _overlaid(headers, [("Content-Type", content_type)])
    # In HTTPie a login wins over an `Authorization` item, and in xh it is the other way round.
    is_overruled = options.is_xh and any(name.lower() == "authorization" for name, _ in own)
    if (login := _login(options, url, session)) and not is_overruled:
        headers = _overlaid(headers, [header_field("Authorization", _authorization(login))])
    return headers


def _saved(session: Session | None) -> Headers:
    return [header_field(*each) for each in session.headers if is_token(each[0])] if session else []


def _overlaid(headers: Headers, layer: _HeaderItems) -> Headers:
    added: Headers = []
    for name, value in layer:
        if value is None:
            added = [each for each in added if each[0].lower() != name.lower()]
        else:
            added.append((name, value))
    names = {name.lower() for name, _ in layer}
    return [each for each in headers if each[0].lower() not in names] + added


def _login(options: Options, url: Url, session: Session | None) -> Login | None:
    values = options.values
    if options.is_xh and url.login is not None and ("auth" in values or "bearer" in values):
        raise Unsupported("xh with a login in the URL and in an option sends both")
    if "bearer" in values:
        login = Login("bearer", values["bearer"])
    elif "auth" in values or "auth-type" in values:
        login = Login(values.get("auth-type", "basic").lower(), values.get("auth"))
    elif url.login is not None:
        name, _, password = (unquote(url.login) if options.is_xh else url.login).partition(":")
        login = Login("basic", username=name, password=password)
    else:
        return session.login if session else None
    if session:
        session.login = login
    return login


def _authorization(login: Login) -> str:
    if login.type not in ("basic", "bearer"):
        raise Unsupported(f"the auth type {quoted(login.type or '')} is not replayed")
    if login.username is not None:
        name, password = login.username, login.password or ""
    elif login.raw_auth is None:
        raise Unsupported("`--auth-type` without `--auth` takes the login from the reader's .netrc")
    elif login.type == "bearer":
        return f"Bearer {login.raw_auth}"
    elif parts := split_at(login.raw_auth, _LOGIN_SEPARATOR, ":"):
        name, _, password = parts
    else:
        raise Unsupported(
            "`--auth` without a password asks the reader for one", "write `--auth name:password`"
        )
    return "Basic " + b64encode(to_bytes(f"{name}:{password}")).decode()


def _frame(request: Request, options: Options, is_file: bool) -> None:
    """Apply `--compress` and `--chunked`. The transport writes the other framing headers."""
    if "compress" in options:
        if "chunked" in options or options.values.get("body-type") == "multipart":
            raise Broken("`--compress` cannot be combined with `--chunked` or `--multipart`")
        if is_file:
            raise Unsupported("`--compress` of a file is not replayed")
        _compress(request, always=options.counts["compress"] > 1)
    for name in ("content-length", "transfer-encoding", "expect"):
        stated = header(request.headers, name)
        if stated is not None and (name, stated) != (
            "content-length",
            str(len(request.body or b"")),
        ):
            raise Unsupported(f"a `{name.title()}` header of the command's own is not replayed")
    request.headers = _overlaid(request.headers, [("Content-Length", None)])
    if "chunked" in options:
        request.headers.append(("Transfer-Encoding", "chunked"))
    if request.body is None and ("chunked" in options or sends_empty_body(request.method, options)):
        request.body = b""


def sends_empty_body(method: str, options: Options) -> bool:
    """Whether a request without a body has `Content-Length: 0`."""
    return not options.is_xh and method not in ("GET", "HEAD", "OPTIONS")


def _compress(request: Request, always: bool) -> None:
    if request.body:
        deflated = zlib.compress(request.body)
        if always or len(deflated) < len(request.body):
            request.body = deflated
            request.headers = _overlaid(request.headers, [("Content-Encoding", "deflate")])
