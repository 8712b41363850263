"""Sending a prepared step to its targets, and passing the output through its pipeline."""

from msgspec import Struct

from truegreen.core.findings import Refusal
from truegreen.core.messages import Origin, Request, Response
from truegreen.docs.clients.base import ClientOutput
from truegreen.docs.message_parts import without_query
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.prepare import PreparedStep
from truegreen.docs.run.unsent import RedirectedAway
from truegreen.docs.session.filters.sandbox import FilterFailed
from truegreen.docs.session.shell import PageShell
from truegreen.http.target import Target


class StepOutput(Struct, gc=False):
    """What a step's whole pipeline did."""

    client: ClientOutput
    # What the last command printed, even if that was redirected to a file.
    printed: bytes
    # The part of it that reaches standard output, which is what a capture gets.
    piped: bytes
    # Why the client or a filter fails for the reader.
    error: str | None = None


class Sender:
    """Sends steps, and keeps count of what was sent where."""

    def __init__(self, context: RunContext) -> None:
        self.context = context
        context.masking.remember_configured_headers(context.settings.header_lines)
        self.requests = 0
        self.exercised: set[tuple[str, str]] = set()
        self.used: dict[str, Target] = {}
        self.last_service = ""

    def send(self, prepared: PreparedStep, shell: PageShell, stream: int | None) -> StepOutput:
        """Run a step's call, and pipe its output through its filters.

        Raises `NoAnswer`, or a `StepError` for a redirect that may not be followed or a filter that
        passes its limits.
        """
        client = prepared.call.run(_StepNetwork(self, prepared, shell, stream), shell.files)
        piped = shell.deliver(prepared.streams, client.stdout, client.stderr)
        output = StepOutput(client, client.stdout, piped, client.error)
        if prepared.filters and not client.error:
            try:
                output.printed, output.piped = shell.filtered(prepared.filters, piped)
            except FilterFailed as error:
                output.error, output.piped = f"the filter fails on the response: {error}", b""
        return output

    def use_target(self, service: str) -> Target:
        if service not in self.context.targets:
            fix = "give --app MODULE:ATTR, --serve COMMAND or --url URL, or run `truegreen init`"
            raise Refusal("no-target", "the docs have recipes, but nothing to run them on", fix=fix)
        self.last_service, self.used[service] = service, self.context.targets[service]
        return self.used[service]


class _StepNetwork:
    """The `Network` that one step's call is given."""

    def __init__(
        self, sender: Sender, prepared: PreparedStep, shell: PageShell, stream: int | None
    ) -> None:
        self._sender = sender
        self._context = sender.context
        self._prepared = prepared
        self._shell = shell
        self._stream = stream

    def send(
        self,
        origin: Origin,
        request: Request,
        *,
        is_redirect: bool = False,
        time_limit: float | None = None,
    ) -> Response:
        sender, context, prepared = self._sender, self._context, self._prepared
        service = self._redirected(origin, request) if is_redirect else prepared.services[origin]
        target = sender.use_target(service)
        context.masking.remember(request)
        self._shell.ids.typed.add(request, prepared.captured)
        timeout = min(context.settings.timeout, time_limit or context.settings.timeout)
        response = target.send(request, timeout, stream=self._stream, as_is=is_redirect)
        sender.requests += 1
        sender.exercised.add((request.method, without_query(request.target)))
        context.masking.remember(response)
        return response

    def is_same_server(self, named: Origin, redirected_to: Origin) -> bool:
        return self._context.hosts.configured(redirected_to) == self._prepared.services[named]

    def _redirected(self, origin: Origin, request: Request) -> str:
        """The service that a redirect leads to. Raises `StepError` if it may not be followed."""
        service = self._prepared.services.get(origin, self._context.hosts.configured(origin))
        if service is None:
            message = f"the answer redirects to {origin.authority}, which is not a target"
            raise RedirectedAway(
                message, "drop -L and claim the redirect, or add the host to `hosts`"
            )
        self._context.preparer.refuse_denied(request)
        return service
