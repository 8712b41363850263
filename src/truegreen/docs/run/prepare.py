"""Getting a step ready: expand its words, have its client plan the call, and pick its targets."""

import re
from contextlib import suppress
from fnmatch import fnmatchcase
from posixpath import normpath
from urllib.parse import unquote

from msgspec import Struct

from truegreen.core.messages import Origin, Request, to_bytes, to_text
from truegreen.core.step_errors import StepError, Unsupported
from truegreen.docs.clients import CLIENTS
from truegreen.docs.clients.base import Call, Surroundings
from truegreen.docs.clients.stand_in_files import StandInFiles
from truegreen.docs.message_parts import without_query
from truegreen.docs.model import Step
from truegreen.docs.run.early_plans import EarlyPlans
from truegreen.docs.run.hosts import Hosts, Routing
from truegreen.docs.run.pasted_ids import PastedIds
from truegreen.docs.run.unsent import Denied, Foreign
from truegreen.docs.session.filters.sandbox import Filter
from truegreen.docs.session.shell import PageShell, Streams
from truegreen.docs.settings import DocsSettings
from truegreen.shell.placeholders import IN_A_URL, is_templated_url

# Stands for a value that only a real run has. It is valid wherever a URL can have a variable.
UNKNOWN = "captured.invalid"
_URL = r"""\bhttps?://[^\s'"`|)]+"""


class PreparedStep(Struct, gc=False):
    """A step with its words expanded and its targets chosen, ready to be sent."""

    call: Call
    # The service that each of the call's origins stands for.
    services: dict[Origin, str]
    streams: Streams
    filters: list[tuple[Filter, Streams]]
    # The values in it that were captured from earlier responses.
    captured: frozenset[str]


class Preparer:
    """Turns steps into calls, and refuses those for foreign hosts or covered by `deny`."""

    def __init__(self, settings: DocsSettings, hosts: Hosts) -> None:
        self._hosts = hosts
        self._deny = settings.deny
        self._headers = settings.header_lines
        self.early_plans = EarlyPlans(self._headers)

    def prepare(
        self, step: Step, is_marked: bool, shell: PageShell, routing: Routing
    ) -> PreparedStep:
        """Plan the call and choose its targets. Raises `StepError` if it must not be sent."""
        try:
            prepared = self._plan(step, shell)
            for origin, _ in prepared.call.requests:
                prepared.services[origin] = self._hosts.service(origin, is_marked, routing)
        except StepError as problem:
            # If the command is for someone else's host, report only that.
            if not is_marked:
                self._refuse_foreign(step, shell, problem)
            raise
        for _, request in prepared.call.requests:
            self.refuse_denied(request)
        return prepared

    def refuse_denied(self, request: Request) -> None:
        for rule in self._deny:
            if matches_request(rule, request):
                raise Denied(f'not sent: `deny` has "{rule}"')

    def _plan(self, step: Step, shell: PageShell) -> PreparedStep:
        if step.problem or step.command is None:
            raise step.problem or Unsupported("this is not a request")
        expander = shell.expander()
        filters = shell.filters(step.filters, expander)
        piped = shell.feed(step.feeders, expander)
        arguments = expander.arguments(step.command.words)
        streams = shell.streams(step.command, expander, piped)
        captured, stdin = shell.variables.take_captured(), streams.stdin
        pasted = PastedIds(shell.ids, captured)
        if shell.ids.moves or shell.ids.lost:
            arguments = list(map(pasted.carry, arguments))
            stdin = stdin and to_bytes(pasted.carry(to_text(stdin)))
        is_terminal = not (step.filters or step.capture or streams.stdout)
        around = Surroundings(stdin, shell.files, self._headers, is_terminal)
        call = self.early_plans.plan(step.form, arguments, around)
        for _, request in call.requests:
            pasted.check(request)
        return PreparedStep(call, {}, streams, filters, captured)

    def _refuse_foreign(self, step: Step, shell: PageShell, problem: StepError) -> None:
        for origin in origins_of(step, shell):
            try:
                self._hosts.refuse_foreign(origin, CLIENTS[step.form].is_download(step.source))
            except Foreign as foreign:
                raise foreign from problem


def matches_request(rule: str, request: Request) -> bool:
    """Whether a rule such as `PUT /admin/*` covers a request, however its path is spelt."""
    method, _, pattern = " ".join(rule.split()).rpartition(" ")
    if not fnmatchcase(request.method.upper(), method.upper() or "*"):
        return False
    # The request line may hold a whole URL, as it does for a proxy.
    target = re.sub(r"^\w+://[^/?]*", "", request.target)
    path = without_query(target)
    spellings = {target, path, normpath("/" + unquote(path).lstrip("/"))}
    return any(fnmatchcase(each, pattern) for each in spellings)


def origins_of(step: Step, shell: PageShell) -> list[Origin]:
    """Where a step is addressed, as far as that can be told even if it cannot be sent."""
    if step.command:
        arguments = list(map(shell.lenient, step.command.words))
    else:
        after_program = step.source[max(step.source.find(step.form), 0) :]
        arguments = [step.form, *re.findall(_URL, after_program)[:1]]
    return CLIENTS[step.form].origins(arguments)


def request_as_written(step: Step, shell: PageShell) -> Request | None:
    """A step's request with the page's own ids, and with `UNKNOWN` for each value that it lacks."""
    if step.command is None:
        # It cannot be read, but may still say its method.
        method = re.search(r"\b(?:POST|PUT|PATCH|DELETE)\b", step.source)
        return Request(method[0], "") if method else None
    try:
        requests = plan_as_written(step, shell).requests
    except StepError:
        return None
    return requests[-1][1] if requests else None


def plan_as_written(step: Step, shell: PageShell) -> Call:
    """Plan a step with `UNKNOWN` for each value and file that it lacks. Raises `StepError`."""
    assert step.command
    expander = shell.expander(UNKNOWN)
    arguments = [
        re.sub(IN_A_URL, UNKNOWN, each) if is_templated_url(each) else each
        for each in expander.arguments(step.command.words)
    ]
    # A port has to be a number.
    arguments = [
        re.sub(rf"^([\w:/.-]+):{UNKNOWN}(?=/|$)", r"\1", x) if "/" in x else x for x in arguments
    ]
    stdin: bytes | None = UNKNOWN.encode()
    with suppress(StepError):
        stdin = shell.streams(step.command, expander, shell.feed(step.feeders, expander)).stdin
    files = StandInFiles(UNKNOWN.encode(), shell.files)
    return CLIENTS[step.form].plan(arguments, Surroundings(stdin, files, (), False))
