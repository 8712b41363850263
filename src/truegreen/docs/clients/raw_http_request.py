"""Turn a written request, with its variables filled in, into the one that is sent."""

import json
import re
from base64 import b64encode
from urllib.parse import quote, unquote, urlsplit

from truegreen.core.messages import Headers, Origin, Request, header, header_field, to_bytes
from truegreen.core.step_errors import Broken, Unsupported, quoted
from truegreen.core.step_files import Files
from truegreen.shell.placeholders import Undefined

# A request that names no host is for the project's own server.
_OWN_SERVER = "localhost"
_HOST_FIRST = r"(?:localhost|[\w-]+(?:\.[\w-]+)*(?:\.[a-z]{2,}|:\d+)|[\d.]{7,})(?::\d+)?(?!/_)(?=/)"
# `{id}`, `{{token}}` and `(id)` anywhere, and `:id` as a whole segment of a path.
PARAMETER = r"\{\{ ?[\w.$-]+ ?\}\}|\{[A-Za-z_][\w.:-]*\}|(?<=/)\([\w:]+\)|(?<=/):[A-Za-z_]\w*"
_UNFILLED_PATH = rf"{PARAMETER}|\{{[^{{}}]*\}}|\[[\w /.:-]+\]|\.{{3}}|…"
_OPTIONAL_PART = r"(?<![\w\]])\[&?\w[^\[\]=]*+=[^\[\]]*+\]"
_UNFILLED_QUERY = rf"\{{\{{[^{{}}]*\}}\}}|\{{[?&]?[A-Za-z_][\w-]*\}}|{_OPTIONAL_PART}|\.{{3}}|…"
# The transport frames the request. A page's `Content-Length` seldom fits its indented body.
_FRAMING = ("host", "content-length", "transfer-encoding", "connection", "keep-alive", "expect")
_STRING = r'"(?>[^"\\\n]|\\.)*+"?'
# Kibana's console takes comments and triple quotes, and Elastic's docs add callouts.
_CONSOLE_SYNTAX = rf'"""(?s:(.*?))"""|({_STRING})|(?://|#).*|/\*(?s:.*?)(?:\*/|\Z)|<\d+>'
_SKETCH = r"\.{3}|…|//|/\*|#|[<|?]|(?i:\b(?:string|str|number|int|integer|float|bool|boolean)\b)"


def address(target: str, headers: Headers) -> tuple[Origin, str, str]:
    """Where the request goes, its path and query, and any login. Raises `StepError`."""
    if re.match(_HOST_FIRST, target):
        target = f"http://{target}"
    elif not re.match("https?://", target):
        host = re.sub("^https?://", "", header(headers, "host") or _OWN_SERVER).rstrip("/")
        target = f"http://{host}/{target.removeprefix('/')}"
    try:
        parts = urlsplit(target)
        origin = Origin(parts.scheme, parts.hostname or "", parts.port)
    except ValueError:
        raise Broken(f"{quoted(target)} has no valid host and port") from None
    if not re.fullmatch(r"[\w.:-]+", origin.host):
        raise Unsupported(f"{quoted(origin.host)} is not a host name")
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return origin, path, unquote(parts.netloc.rpartition("@")[0])


def build_request(
    method: str, target: str, headers: Headers, body: str | None, defaults: Headers, files: Files
) -> tuple[Origin, Request]:
    """Build the request to send. Raises `StepError` if it is not written out in full."""
    _refuse_unfilled(target, headers)
    origin, path, login = address(target, headers)
    content, implied_type = _content(method, body, headers, files)
    sent = [header_field(*each) for each in headers if each[0].lower() not in _FRAMING]
    if re.search("br|zstd|\\*", header(sent, "accept-encoding") or ""):
        # A response in those encodings could not be compared.
        sent = [each for each in sent if each[0].lower() != "accept-encoding"]
    implied = [("Content-Type", implied_type)] if implied_type else []
    logins = [("Authorization", f"Basic {b64encode(to_bytes(login)).decode()}")] if login else []
    for name, value in [*logins, *defaults, *implied, ("Accept", "*/*")]:
        if header(sent, name.lower()) is None:
            sent.append((name, value))
    # Only what cannot stand in a request line is encoded.
    path = quote(to_bytes(path), safe="!$%&'()*+,/:;=?@[\\]^`{|}")
    return origin, Request(method, path, sent, content)


def has_parameter(target: str) -> bool:
    """Whether a target has a part for the reader to fill in. A variable does not count."""
    target = re.sub(r"\$\{?\w+\}?|\{\{[^{}]*\}\}|^[A-Z][A-Z_]*(?=/)", "x", target)
    path, query = _path_and_query(target)
    in_path = rf"{_UNFILLED_PATH}|<|/\*(?:/|$)|/(?:[A-Z]+(?:_[A-Z]+)+|ID|NAME|KEY)\b"
    return bool(re.search(in_path, path) or re.search(rf"{_UNFILLED_QUERY}|=<[\w -]+>", query))


def _path_and_query(target: str) -> tuple[str, str]:
    """Split a target at its `?`, but not at the one in a URI template's `{?page}`."""
    path, *query = re.split(r"(?<!\{)\?", target, maxsplit=1)
    return path, "".join(query)


def _refuse_unfilled(target: str, headers: Headers) -> None:
    path, query = _path_and_query(target)
    path = re.sub(r"^https?://\[[\w:]+\]", "", path)
    places = [(_UNFILLED_PATH, path), (_UNFILLED_QUERY, query)]
    places += [(r"\{\{? ?[A-Za-z_][\w .-]*\}+|\.{3}$|…", value) for _, value in headers]
    for pattern, text in places:
        if found := re.search(pattern, text):
            if found[0] in ("...", "…"):
                raise Unsupported(f"{quoted(text)} is abbreviated, so it is not sent")
            raise Undefined(found[0])


def _content(
    method: str, body: str | None, headers: Headers, files: Files
) -> tuple[bytes | None, str | None]:
    """The body, and the type that a reader would give it if the page states none."""
    stated = (header(headers, "content-type") or "").lower()
    if body is None:
        if (header(headers, "content-length") or "0") != "0":
            raise Unsupported("the request has a `Content-Length`, but its body is not shown")
        return (b"" if method in ("POST", "PUT", "PATCH") else None), None
    if header(headers, "content-encoding") or (
        header(headers, "transfer-encoding") and re.match(r"[0-9a-fA-F]+\n", body)
    ):
        raise Unsupported("a body that is shown compressed or in chunks is not replayed")
    if file := re.fullmatch(r"< +(\S+)", body):
        return files.read(file[1]), None
    if stated.startswith("multipart/"):
        return to_bytes(_multipart(body)), None
    if "json" in stated or (not stated and body.lstrip()[:1] in "{["):
        return _json(body, is_console=not stated)
    if "urlencoded" in stated or (not stated and re.match(r"\s*[\w.%\[\]-]+=", body)):
        # RFC 6749 and its followers break a long form before or after each `&`.
        _refuse_unfilled(f"?{body}", [])
        joined = "".join(line.strip() for line in body.split("\n"))
        return to_bytes(joined), "application/x-www-form-urlencoded"
    if re.fullmatch(r"\s*(?:[\[(][\w .-]+[\])]|\.{3}.*|….*)\s*", body):
        raise Unsupported(f"{quoted(body.strip())} stands for a body that is not shown")
    return to_bytes(body), None


def _multipart(body: str) -> str:
    if re.search(r"(?m)^(?:< +\S|[ \t\[(<]*+(?:\.{3}|…)|[\[(][\w .-]+[\])]$)", body):
        raise Unsupported("a part of the multipart body is not shown")
    return body.replace("\n", "\r\n") + "\r\n"


def _json(body: str, is_console: bool) -> tuple[bytes, str]:
    """Encode a JSON or NDJSON body and give its type. Raises `Unsupported` for a sketch.

    JSON with a syntax error is returned as it is, for `check_request` to report.
    """

    def plain(found: re.Match[str]) -> str:
        return json.dumps(found[1]) if found[1] is not None else found[2] or ""

    if is_console:
        body = re.sub(_CONSOLE_SYNTAX, plain, body)
    if re.search(_SKETCH, re.sub(_STRING, "", body)) or '"..."' in body:
        raise Unsupported("the JSON body is a sketch, with types, comments or `...` in it")
    lines = [line.strip() for line in body.strip().split("\n")]
    if len(lines) > 1 and all(line[:1] == "{" and line[-1:] == "}" for line in lines):
        return to_bytes("\n".join(lines) + "\n"), "application/x-ndjson"
    return to_bytes(body), "application/json"
