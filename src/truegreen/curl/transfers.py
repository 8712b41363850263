"""Run a planned command: follow redirects, keep cookies, and print what curl would print."""

from collections.abc import Callable
from time import perf_counter

from msgspec import Struct

from truegreen.core.content import decoded_body
from truegreen.core.message_text import request_head, response_head
from truegreen.core.messages import Exchange, Origin, Request, Response, header
from truegreen.core.step_errors import StepError, Unsupported
from truegreen.core.step_files import NOWHERE, Files
from truegreen.curl.cookies import Jar
from truegreen.curl.invocation import STDERR_NAMES, STDOUT_NAMES, Invocation, Job, Transfer
from truegreen.curl.outcomes import Outcome
from truegreen.curl.redirects import allowed_redirects, next_hop, resolved
from truegreen.curl.requests import Hop, build_request
from truegreen.curl.write_out import written_out

# The last argument tells whether the request follows a redirect.
Send = Callable[[Origin, Request, Transfer, bool], Response]
SameServer = Callable[[Origin, Origin], bool]

# curl's exit codes.
BAD_PROTOCOL = 1
BAD_URL = 3
HTTP_ERROR = 22
TOO_MANY_REDIRECTS = 47
BAD_ENCODING = 61
CANNOT_REWIND = 65


class Performed(Struct, gc=False):
    exchanges: list[Exchange] = []
    # The last exchange of each transfer.
    finals: list[Exchange] = []
    stdout: bytes = b""
    stderr: bytes = b""
    # As in curl, these two tell of the last transfer.
    exit_code: int = 0
    error: str | None = None


def perform(
    invocation: Invocation, send: Send, files: Files, same_server: SameServer | None = None
) -> Performed:
    """Whatever `send` or `files` raise passes through.

    A server that the docs call `localhost:8000` redirects to the address that it really has.
    `same_server(named, redirected_to)` recognises it, so that it keeps its logins and cookies.
    """
    session = _Session(send, files, same_server)
    performed = Performed()
    for transfer in invocation.transfers:
        outcome = session.run(transfer)
        performed.exchanges += outcome.exchanges
        performed.finals.append(outcome.exchanges[-1])
        performed.exit_code, performed.error = outcome.exit_code, outcome.error
        if outcome.exit_code and "fail-early" in transfer.job.options.flags:
            break
    performed.stdout, performed.stderr = b"".join(session.stdout), b"".join(session.stderr)
    return performed


class _Session:
    def __init__(self, send: Send, files: Files, same_server: SameServer | None) -> None:
        self._send = send
        self._files = files
        self._same_server = same_server
        self._jar: Jar | None = None
        # The `-D` file grows with each URL, and starts anew after `--next`.
        self._dumped: dict[int, bytes] = {}
        self.stdout: list[bytes] = []
        self.stderr: list[bytes] = []

    def run(self, transfer: Transfer) -> Outcome:
        started = perf_counter()
        job = transfer.job
        jar = None if job.cookie_files is None else self._loaded_jar(job)
        outcome = Outcome(transfer.hop.url)
        hop: Hop | None = transfer.hop
        while hop:
            self._exchange(transfer, hop, jar, outcome)
            hop = self._redirected(transfer, hop, outcome) if outcome.location else None
        if not outcome.exit_code:
            _receive(outcome, job.options.flags)
        outcome.seconds = perf_counter() - started
        self._print(transfer, outcome)
        if jar and (name := job.options.values.get("cookie-jar")):
            self._write(name, jar.saved())
        return outcome

    def _loaded_jar(self, job: Job) -> "Jar":
        jar = self._jar = self._jar or Jar()
        for content in job.cookie_files or ():
            jar.load(content, without_session="junk-session-cookies" in job.options.flags)
        return jar

    def _exchange(self, transfer: Transfer, hop: Hop, jar: Jar | None, outcome: Outcome) -> None:
        job, url = transfer.job, hop.url
        is_redirect = bool(outcome.exchanges)
        host = _cookie_host(transfer, hop) if jar else ""
        request = transfer.request
        if jar or is_redirect:
            request = build_request(
                hop, job.options, job.lines, jar.header(url, host) if jar else ""
            )
        response = self._send(url.origin, request, transfer, is_redirect)
        outcome.url = url
        outcome.exchanges.append((request, response))
        if jar:
            jar.learn(response.headers, url, host)
        if "verbose" in job.options.flags:
            sent = request_head(url.origin, request, "> ")
            self.stderr.append(sent + response_head(response, "< "))

    def _redirected(self, transfer: Transfer, hop: Hop, outcome: Outcome) -> Hop | None:
        options = transfer.job.options
        if options.flags.isdisjoint(("location", "follow")):
            return None
        if len(outcome.exchanges) > (allowed := allowed_redirects(options)):
            outcome.fail(TOO_MANY_REDIRECTS, f"Maximum ({allowed}) redirects followed")
            return None
        try:
            url = resolved(hop.url, outcome.location or "")
        except StepError as problem:
            code = BAD_PROTOCOL if isinstance(problem, Unsupported) else BAD_URL
            outcome.fail(code, f"The redirect cannot be followed: {problem}")
            return None
        status = outcome.response.status
        hop = next_hop(hop, status, url, transfer.origin, options, self._same_server)
        if hop.body and hop.body.is_piped:
            outcome.fail(CANNOT_REWIND, "An upload from a pipe cannot be sent again")
            return None
        return hop

    def _print(self, transfer: Transfer, outcome: Outcome) -> None:
        job = transfer.job
        flags = job.options.flags
        shown = outcome.body
        if "show-headers" in flags or "dump-header" in job.options.values:
            shown = self._with_headers(transfer, outcome)
        if shown is not None:
            self._write(transfer.output, shown)
        if outcome.error and ("silent" not in flags or "show-error" in flags):
            self.stderr.append(
                f"curl: ({outcome.exit_code}) {outcome.error}\n".encode(errors="replace")
            )
        if job.write_out:
            stdout, stderr = written_out(job.write_out, outcome)
            self.stdout.append(stdout)
            self.stderr.append(stderr)

    def _with_headers(self, transfer: Transfer, outcome: Outcome) -> bytes | None:
        """Dumps the headers for `-D`, and puts them before the body for `-i`."""
        options = transfer.job.options
        heads = b"".join(response_head(response) for _, response in outcome.exchanges)
        name = options.values.get("dump-header")
        is_shown = "show-headers" in options.flags
        if name in STDOUT_NAMES and is_shown and transfer.output in STDOUT_NAMES:
            heads = b"".join(line * 2 for line in heads.splitlines(keepends=True))
        elif name in STDERR_NAMES:
            self.stderr.append(heads)
        elif name in STDOUT_NAMES:
            self.stdout.append(heads)
        elif name:
            self._dumped[id(options)] = self._dumped.get(id(options), b"") + heads
            self._write(name, self._dumped[id(options)])
        return heads + (outcome.body or b"") if is_shown else outcome.body

    def _write(self, name: str, content: bytes) -> None:
        if name in STDOUT_NAMES:
            self.stdout.append(content)
        elif name == "/dev/stderr":
            self.stderr.append(content)
        elif name != NOWHERE:
            self._files.write(name, content)


def _receive(outcome: Outcome, flags: set[str]) -> None:
    response = outcome.exchanges[-1][1]
    if response.status >= 400 and ("fail" in flags or "fail-with-body" in flags):
        outcome.fail(HTTP_ERROR, f"The requested URL returned error: {response.status}")
        if "fail" in flags:
            return
    if "head" in flags:
        return
    try:
        outcome.body = decoded_body(response) if "compressed" in flags else response.body
    except ValueError as error:
        outcome.fail(BAD_ENCODING, str(error))


def _cookie_host(transfer: Transfer, hop: Hop) -> str:
    """Cookies go by the `Host` header where the command sets one."""
    stated = header(transfer.request.headers, "host") if hop.is_first_server else None
    if not stated:
        return hop.url.origin.host
    return (stated[1:].partition("]")[0] if stated[0] == "[" else stated.partition(":")[0]).lower()
