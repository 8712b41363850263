"""Running one step for real: send it, judge the answer, retry if asked, and record the result."""

import time
from contextlib import suppress

from truegreen.core.findings import Detail, Finding
from truegreen.core.step_errors import StepError, Unsupported
from truegreen.docs.model import Recipe, RecipeOptions, Sleep, Step, StepResult
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.failure_report import explain
from truegreen.docs.run.judge import Judge, Judgement
from truegreen.docs.run.prepare import PreparedStep
from truegreen.docs.run.sender import Sender, StepOutput
from truegreen.docs.run.unsent import withhold_outputs
from truegreen.docs.session.filters.sandbox import Unmatched
from truegreen.docs.session.shell import PageShell
from truegreen.docs.update.edits import edits_for
from truegreen.http.transport import NoAnswer, Unavailable

_LONGEST_PAUSE = 0.25
_SECONDS_IN = {"s": 1, "m": 60, "h": 3600}
_NOTHING = (b"", b"null")


class LiveSteps:
    """With `transcript`, each result keeps its exchange. With `update`, it gets its edits."""

    def __init__(
        self, context: RunContext, *, transcript: bool = False, update: bool = False
    ) -> None:
        self.sender = Sender(context)
        self._context = context
        self._masking = context.masking
        self._judge = Judge(context.settings.fail_if, context.sandbox, context.hosts.is_alias)
        self._keeps_transcript = transcript
        self._plans_edits = update
        # A target that is gone is reported once, not for every step that is left.
        self._reported: set[Unavailable] = set()

    def perform(
        self,
        step: Step,
        recipe: Recipe,
        prepared: PreparedStep,
        shell: PageShell,
        result: StepResult,
    ) -> None:
        try:
            output, judgement = self.attempt(step, recipe.options, prepared, shell)
            self._update_shell(step, output, judgement, shell)
            self._record(step, output, judgement, shell, result)
        except RecursionError:
            raise Unsupported(
                "the response is nested deeper than Python's recursion limit"
            ) from None
        except NoAnswer as error:
            result.finding = self._no_answer(error, result)
            self.abandon(step, shell)

    def abandon(self, step: Step, shell: PageShell) -> None:
        withhold_outputs(step, shell, f"the command on line {step.line} got no answer")

    def sleep(self, action: Sleep, shell: PageShell) -> None:
        with suppress(StepError, ValueError):
            written = shell.expander().text(action.duration)
            seconds = float(written.rstrip("smh")) * _SECONDS_IN.get(written[-1:], 1)
            time.sleep(min(seconds, self._context.settings.timeout))

    def attempt(
        self, step: Step, options: RecipeOptions, prepared: PreparedStep, shell: PageShell
    ) -> tuple[StepOutput, Judgement]:
        """Send the step and judge it: once, or with `retry` until it holds or the time is up."""
        deadline = time.monotonic() + options.retry if options.retry else 0
        bound, pause = len(shell.ids.bound), 0.01
        while True:
            try:
                output = self.sender.send(prepared, shell, options.stream)
                judgement = self._judge.judge(step, output, options, shell.ids)
                is_empty = step.capture and output.piped.strip() in _NOTHING
                if not (judgement.code or is_empty) or time.monotonic() >= deadline:
                    return output, judgement
            except NoAnswer as error:
                if isinstance(error, Unavailable) or time.monotonic() >= deadline:
                    raise
            shell.ids.forget_since(bound)
            time.sleep(max(min(pause, deadline - time.monotonic()), 0))
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _update_shell(
        self, step: Step, output: StepOutput, judgement: Judgement, shell: PageShell
    ) -> None:
        """Set the exit status, and the captured variable unless the answer is an error."""
        has_failed = type(output.printed) is Unmatched if step.filters else output.client.exit_code
        shell.succeeded = not (output.error or has_failed)
        if not step.capture:
            return
        status, line = judgement.response.status, step.line
        if status >= 300 and judgement.code in ("status-mismatch", "unexpected-status"):
            shell.lose(step.capture, f"the request on line {line} was answered with {status}")
        elif output.error or judgement.code == "error-in-body":
            shell.lose(step.capture, f"on line {line} {output.error or 'the answer is an error'}")
        else:
            shell.capture(step.capture, output.piped, line)

    def _record(
        self,
        step: Step,
        output: StepOutput,
        judgement: Judgement,
        shell: PageShell,
        result: StepResult,
    ) -> None:
        response = judgement.response
        result.state = "fail" if judgement.code else "pass"
        result.observed_status = response.status
        result.is_body_compared = judgement.is_body_compared
        result.answer = response if result.planned else None
        if self._keeps_transcript:
            result.request = self._masking.request(judgement.request)
            result.response = self._masking.response(response, with_headers=True)
        if judgement.code:
            target = self.sender.last_target
            log = target.recent_output() if target and response.status >= 500 else ""
            result.finding = explain(judgement, step, result.path, self._masking, log)
            if self._plans_edits:
                result.edits = edits_for(judgement, step, self._masking, shell.ids)
        elif (step.capture or step.filters) and not step.expected.shown:
            printed = output.printed.strip()
            if output.error or printed in _NOTHING:
                message = output.error or f"the pipeline gives {printed.decode() or 'nothing'}"
                result.finding = Finding("empty-output", "note", message, result.path, step.line)

    def _no_answer(self, error: NoAnswer, result: StepResult) -> Finding | None:
        if error in self._reported:
            return None
        if isinstance(error, Unavailable):
            self._reported.add(error)
        request = Detail("request", self._masking.shown(f"{result.method} {result.target}"))
        return self._masking.finding(
            error.finding(result.path, result.line), result.source, [request]
        )
