"""Sending a prepared step through its pipeline."""

from collections.abc import Callable

from truegreen.core.findings import Refusal
from truegreen.core.messages import Request, Response
from truegreen.curl.invocation import Transfer
from truegreen.curl.performing import HTTP_ERROR, perform
from truegreen.curl.urls import Origin
from truegreen.docs.filters.engine import FilterFailed
from truegreen.docs.replay.evidence import Evidence
from truegreen.docs.replay.hosts import Hosts
from truegreen.docs.replay.judging import Answer
from truegreen.docs.replay.preparing import Prepared, Preparer
from truegreen.docs.replay.problems import RedirectedAway
from truegreen.docs.replay.stage import Stage
from truegreen.http.target import Target


class Sender:
    def __init__(
        self,
        targets: dict[str, Target],
        hosts: Hosts,
        preparer: Preparer,
        evidence: Evidence,
        timeout: float,
    ) -> None:
        self._targets = targets
        self._hosts = hosts
        self._preparer = preparer
        self._evidence = evidence
        self._timeout = timeout
        # Work for the time in which a target is answering.
        self.meanwhile: Callable[[], object] | None = None
        self.requests = 0
        self.exercised: set[tuple[str, str]] = set()
        self.used: dict[str, Target] = {}
        self.last_target: Target | None = None

    def send(self, prepared: Prepared, stage: Stage, stream: int | None) -> Answer:
        """Raises `NoAnswer`, or a `CurlProblem` for a redirect or a filter that goes too far."""

        def exchange(
            origin: Origin, request: Request, transfer: Transfer, is_redirect: bool
        ) -> Response:
            service = (
                self._service(prepared, origin, request)
                if is_redirect
                else prepared.services[origin]
            )
            target = self.last_target = self.used[service] = self._target(service)
            self._evidence.remember(request)
            stage.memory.sent.add(request, prepared.live)
            timeout = min(self._timeout, transfer.max_time or self._timeout)
            response = target.send(
                request, timeout, stream=stream, meanwhile=self.meanwhile, as_is=is_redirect
            )
            self.requests += 1
            self.exercised.add((request.method, request.target.partition("?")[0]))
            self._evidence.remember(response)
            return response

        def is_same(named: Origin, other: Origin) -> bool:
            return self._hosts.configured(other) == prepared.services[named]

        performed = perform(prepared.invocation, exchange, stage.files, is_same)
        piped = stage.deliver(prepared.streams, performed.stdout, performed.stderr)
        answer = Answer(prepared.invocation, performed, performed.stdout, piped)
        if performed.exit_code not in (0, HTTP_ERROR):
            answer.error = f"curl fails with ({performed.exit_code}) {performed.error}"
        elif prepared.filters:
            try:
                answer.printed, answer.piped = stage.filtered(prepared.filters, piped)
            except FilterFailed as error:
                answer.error, answer.piped = f"the filter fails on the response: {error}", b""
        return answer

    def _service(self, prepared: Prepared, origin: Origin, request: Request) -> str:
        service = prepared.services.get(origin, self._hosts.configured(origin))
        if service is None:
            message = f"the answer redirects to {origin.authority}, which is not a target"
            raise RedirectedAway(
                message, "drop -L and claim the redirect, or add the host to `hosts`"
            )
        self._preparer.refuse_denied(request)
        return service

    def _target(self, service: str) -> Target:
        if service not in self._targets:
            fix = "give --app MODULE:ATTR, --serve COMMAND or --url URL, or run `truegreen init`"
            raise Refusal("no-target", "the docs have recipes, but nothing to run them on", fix=fix)
        return self._targets[service]
