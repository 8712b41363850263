"""Run a planned command: send it, follow redirects, keep the session, and print."""

from collections.abc import Callable
from posixpath import basename
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.content import decoded_body
from truegreen.core.messages import DEFAULT_PORTS, Exchange, Origin, Request, Response, header
from truegreen.core.step_errors import StepError
from truegreen.core.step_files import NOWHERE, Files
from truegreen.httpie.command import Command, sends_empty_body
from truegreen.httpie.output import formatted, is_formatted, request_text, response_text
from truegreen.httpie.urls import Url, parse_url

if TYPE_CHECKING:
    from truegreen.httpie.cookies import Jar

# The last argument tells whether the request follows a redirect.
Send = Callable[[Origin, Request, bool], Response]
SameServer = Callable[[Origin, Origin], bool]

# HTTPie's exit codes. With `--check-status`, a 3xx, 4xx or 5xx exits with its first digit.
ERROR = 1
TOO_MANY_REDIRECTS = 6


class Result(Struct, gc=False):
    exchanges: list[Exchange] = []
    stdout: bytes = b""
    exit_code: int = 0
    # Why it fails, unless that is only the status.
    error: str | None = None
    # The file that the output went to, if any.
    saved_as: list[str] = []


def run(
    command: Command, send: Send, files: Files, same_server: SameServer | None = None
) -> Result:
    """Whatever `send` or `files` raise passes through.

    `same_server(named, redirected_to)` recognises the real address of the server that the docs
    name, so that a redirect to it keeps the login and the cookies.
    """
    result = Result()
    options, session = command.options, command.session
    follows = "follow" in options or "download" in options
    jar = _jar(command) if session or follows else None
    url, request = command.url, command.request
    while True:
        if jar and header(request.headers, "cookie") is None and (cookies := jar.header(url)):
            request = replace(request, headers=[*request.headers, ("Cookie", cookies)])
        response = send(url.origin, request, bool(result.exchanges))
        result.exchanges.append((request, response))
        if jar:
            jar.learn(url, response.headers)
        following = _redirected(command, url, result, same_server) if follows else None
        _print(command, url, result, is_last=following is None)
        if following is None:
            break
        url, request = following
    if session and jar:
        session.cookies = jar.saved()
        session.save(files)
    _check_status(command, result, follows)
    _deliver(command, result, files)
    return result


def _jar(command: Command) -> "Jar":
    # `http.cookiejar` takes longer to import than most commands take to run.
    from truegreen.httpie.cookies import Jar

    return Jar(command.session.cookies if command.session else ())


def _redirected(
    command: Command, url: Url, result: Result, same_server: SameServer | None
) -> tuple[Url, Request] | None:
    """The next request, as in `resolve_redirects` of the requests library."""
    request, response = result.exchanges[-1]
    location, status = header(response.headers, "location"), response.status
    if location is None or status not in (301, 302, 303, 307, 308):
        return None
    if len(result.exchanges) >= command.max_redirects:
        result.exit_code = TOO_MANY_REDIRECTS
        result.error = f"Too many redirects (--max-redirects={command.max_redirects})"
        return None
    try:
        to = parse_url(urljoin(str(url), location), command.options)
    except (StepError, ValueError) as error:
        result.exit_code, result.error = ERROR, f"The redirect cannot be followed: {error}"
        return None
    if same_server and same_server(command.url.origin, to.origin):
        to = replace(to, origin=command.url.origin)
    dropped = set() if _keeps_login(url.origin, to.origin) else {"cookie", "authorization"}
    if not (command.options.is_xh and header(command.request.headers, "cookie")):
        dropped.add("cookie")
    method, body = request.method, request.body
    if status <= 303:
        keeps_method = method == "HEAD" or (status == 301 and method != "POST")
        method = method if keeps_method and not command.options.is_xh else _safe(method)
        body = b"" if sends_empty_body(method, command.options) else None
        dropped |= {"content-type", "transfer-encoding"}
    headers = [each for each in request.headers if each[0].lower() not in dropped]
    return to, Request(method, to.target, headers, body)


def _safe(method: str) -> str:
    return "HEAD" if method == "HEAD" else "GET"


def _keeps_login(old: Origin, new: Origin) -> bool:
    before, after = ((each.scheme, each.port or DEFAULT_PORTS[each.scheme]) for each in (old, new))
    is_upgrade = (before, after) == (("http", 80), ("https", 443))
    return old.host == new.host and (before == after or is_upgrade)


def _print(command: Command, url: Url, result: Result, is_last: bool) -> None:
    options = command.options
    request, response = result.exchanges[-1]
    if not (is_last or "all" in options or "verbose" in options):
        return
    try:
        body = decoded_body(response)
    except ValueError as error:
        result.exit_code, result.error, body = ERROR, str(error), b""
    if "download" in options:
        result.stdout = body
        return
    if is_formatted(options, command.is_terminal):
        body = formatted(body, response, options)
    result.stdout += request_text(url, request, command.prints)
    result.stdout += response_text(response, body, command.prints)


def _check_status(command: Command, result: Result, follows: bool) -> None:
    options = command.options
    is_default = options.is_xh and "check-status" not in options.negated
    status = result.exchanges[-1][1].status
    is_checked = is_default or "check-status" in options or "download" in options
    if is_checked and not result.exit_code and (400 if follows else 300) <= status < 600:
        result.exit_code = status // 100


def _deliver(command: Command, result: Result, files: Files) -> None:
    """Move the output to a file, or drop it, where the options say so."""
    options = command.options
    name = options.values.get("output")
    if "download" in options and result.exit_code:
        name = NOWHERE
    elif "download" in options and not name and command.is_terminal:
        name = _download_name(command.url, result.exchanges[-1][1])
    elif "quiet" in options and not name and "download" not in options:
        name = None if options.is_xh and "print" in options else NOWHERE
    if name and name != "/dev/stdout":
        if name != NOWHERE:
            files.write(name, result.stdout)
            result.saved_as.append(name)
        result.stdout = b""


def _download_name(url: Url, response: Response) -> str:
    # The `email` package is slow to import.
    from email.message import Message

    message = Message()
    message["Content-Disposition"] = header(response.headers, "content-disposition") or ""
    stated = basename(message.get_filename() or "").lstrip(".").strip()
    return stated or basename(url.target.partition("?")[0].rstrip("/")) or "index"
