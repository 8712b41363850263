"""Telling which step stopped a target, so that the report can name it."""

import re

from msgspec.structs import replace

from truegreen.core.findings import Detail, Finding
from truegreen.core.messages import SAFE_METHODS
from truegreen.docs.model import StepResult
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.settle import tries
from truegreen.http.transport import Refused, Unavailable

STOPS_TARGET = "a step stops the target"
_SHUTDOWN_PATH = (
    r"(?i)(?:/(?:v\d+|\D[^/\d]*)){0,3}/_?(?:quit\w*|shut-?down|exit|halt|stop|die|kill)/?"
)
# A server answers a request to shut down, and only then begins to.
_SHUTDOWN_SECONDS = 2


class StoppedTargets:
    """Reports a target that has stopped, once, on the step that most likely stopped it."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._last: dict[str, StepResult] = {}
        self._last_write: dict[str, StepResult] = {}
        self._reported: set[Unavailable] = set()

    def answered(self, service: str, result: StepResult) -> None:
        """Record an answered step. If it looks like a shutdown, wait to see if the target stops."""
        self._last[service] = result
        if (result.observed_status or 0) >= 500 and result.state != "pass":
            self.check_ready(service, result)
        elif result.method not in SAFE_METHODS and (result.observed_status or 0) < 300:
            self._last_write[service] = result
        target = self._context.targets[service]
        is_shutdown = re.fullmatch(_SHUTDOWN_PATH, result.request_path)
        may_stop = is_shutdown and target.launcher and (result.observed_status or 0) < 300
        if may_stop and any(target.has_stopped() for _ in tries(_SHUTDOWN_SECONDS)):
            self.check(service)

    def check(self, service: str) -> None:
        """If the target has stopped unnoticed, blame the last step that it answered."""
        target = self._context.targets[service]
        if service in self._last and target.has_stopped():
            try:
                target.wait()
            except Unavailable as error:
                self._report(error, self._last.pop(service), has_stopped=True)

    def check_ready(self, service: str, result: StepResult) -> None:
        """After a 5xx or a time-out, blame the last write if the target has broken down.

        A write may leave a server running but unable to work, as when it loses its quorum.
        """
        if (write := self._last_write.get(service)) is None:
            return
        try:
            self._context.targets[service].confirm_ready(self._context.settings.timeout)
        except Unavailable as error:
            del self._last_write[service]
            result.state, result.finding = "unmeasured", None
            result.discrepancies, result.edits = [], []
            self._report(error, write, has_stopped=True)
            if write.page != result.page:
                cause = f"the target broke down after the write at {write.path}:{write.line}"
                message = f"the rest of the page was not sent: {cause}"
                result.finding = Finding(
                    "blocked", "unmeasured", message, result.path, result.line, cause=cause
                )

    def unanswered(self, service: str, result: StepResult, error: Unavailable) -> None:
        """Blame this step, or the write before it if this one found nothing listening."""
        last = self._last.pop(service, None)
        if last and last.method not in SAFE_METHODS and isinstance(error.__context__, Refused):
            result = last
        self._report(error, result, has_stopped=self._context.targets[service].has_stopped())

    def _report(self, error: Unavailable, result: StepResult, *, has_stopped: bool) -> None:
        if error in self._reported:
            return
        self._reported.add(error)
        masking, finding = self._context.masking, error.finding(result.path, result.line)
        if has_stopped:
            message = (
                f"the target stopped at this step, so the rest of the page was not sent: {error}"
            )
            fix = 'if the step is meant to stop it, skip it: [[docs.steps]] with skip = "reason"'
            finding = replace(finding, message=message, fix=fix, cause=STOPS_TARGET)
        request = Detail("request", masking.shown(f"{result.method} {result.target}"))
        result.finding = masking.finding(finding, result.source, [request])
        result.state, result.discrepancies, result.edits = "unmeasured", [], []
