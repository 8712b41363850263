"""Running one step for real: send it, judge the answer, retry if asked, and record the result."""

import time
from contextlib import suppress

from msgspec.structs import replace

from truegreen.core.content import readable_body
from truegreen.core.findings import Detail, Finding
from truegreen.core.messages import SAFE_METHODS
from truegreen.core.step_errors import StepError, Unsupported
from truegreen.docs.model import Discrepancy, Recipe, Sleep, Step, StepResult
from truegreen.docs.responses.echoed_values import EchoedValues
from truegreen.docs.responses.error_text import error_text, exception_in, names_missing_data
from truegreen.docs.responses.json_diff import Difference
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.lost_ids import lose_ids, lose_ids_after
from truegreen.docs.run.prepare import PreparedStep
from truegreen.docs.run.sender import Sender, StepOutput
from truegreen.docs.run.settle import Settler, tries
from truegreen.docs.run.stopped_target import StoppedTargets
from truegreen.docs.run.unsent import withhold_outputs
from truegreen.docs.session.filters.sandbox import Unmatched
from truegreen.docs.session.shell import PageShell
from truegreen.docs.update.edits import edits_for
from truegreen.docs.verdicts.answer_facts import facts_of
from truegreen.docs.verdicts.failure_report import explain
from truegreen.docs.verdicts.judge import Judge, Judgement
from truegreen.docs.verdicts.list_discrepancies import Discrepancies
from truegreen.http.transport import NoAnswer, TimedOut, Unavailable

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600}
_NOTHING = (b"", b"null")


class LiveSteps:
    """The `Performer` that sends each step, judges its answer and updates the page's shell.

    With `transcript`, each result keeps its request and response as text.
    """

    def __init__(self, context: RunContext, *, transcript: bool = False) -> None:
        self.sender = Sender(context)
        self._context = context
        self._masking = context.masking
        self._judge = Judge(context.settings.fail_if, context.sandbox, context.hosts.is_alias)
        self._keeps_transcript = transcript
        # Findings about the run and not about one step's claims, such as a `settle` that failed.
        self.findings: list[Finding] = []
        self.settler = Settler(context)
        self.stopped = StoppedTargets(context)

    def perform(
        self,
        step: Step,
        recipe: Recipe,
        prepared: PreparedStep,
        shell: PageShell,
        result: StepResult,
    ) -> None:
        try:
            output, judgement = self.attempt(step, recipe, prepared, shell)
            result.seconds = self._context.targets[self.sender.last_service].last_seconds
            self._update_shell(step, output, judgement, shell)
            self._record(step, output, judgement, shell, result)
        except RecursionError:
            raise Unsupported(
                "the response is nested deeper than Python's recursion limit"
            ) from None
        except NoAnswer as error:
            self._record_no_answer(error, result)
            self.abandon(step, shell)
        else:
            if judgement.request.method not in SAFE_METHODS and judgement.response.status < 300:
                shell.writes.append(EchoedValues(judgement.request))
            self._settle(result)
            self.stopped.answered(self.sender.last_service, result)

    def abandon(self, step: Step, shell: PageShell) -> None:
        withhold_outputs(step, shell, f"the command on line {step.line} got no answer")
        lose_ids(step, shell.ids, f"the command on line {step.line} got no answer")

    def sleep(self, action: Sleep, shell: PageShell) -> None:
        with suppress(StepError, ValueError):
            written = shell.expander().text(action.duration)
            seconds = float(written.rstrip("smh")) * _SECONDS_IN.get(written[-1:], 1)
            time.sleep(min(seconds, self._context.settings.timeout))

    def attempt(
        self, step: Step, recipe: Recipe, prepared: PreparedStep, shell: PageShell
    ) -> tuple[StepOutput, Judgement]:
        """Send the step and judge it: once, or with `retry` until it holds or the time is up."""
        bound = len(shell.ids.bound)
        for is_last in tries(recipe.options.retry or 0):
            shell.ids.forget_since(bound)
            try:
                output = self.sender.send(prepared, shell, recipe.options.stream)
            except NoAnswer as error:
                if is_last or isinstance(error, Unavailable):
                    raise
                continue
            shell.ids.created.add(output.client.exchanges, recipe.options.carry)
            judgement = self._judge.judge(step, output, recipe, shell.ids)
            is_empty = step.capture and output.piped.strip() in _NOTHING
            if not (judgement.code or is_empty) or _is_hopeless(judgement):
                break
        return output, judgement

    def _update_shell(
        self, step: Step, output: StepOutput, judgement: Judgement, shell: PageShell
    ) -> None:
        """Set the exit status and the captured variable.

        An error that the page does not expect is kept from later steps. They would send it on in
        place of an id or a backup.
        """
        has_failed = type(output.printed) is Unmatched if step.filters else output.client.exit_code
        shell.succeeded = not (output.error or has_failed)
        status, line = judgement.response.status, step.line
        if status >= 300 and judgement.code in ("status-mismatch", "unexpected-status"):
            reason = f"the request on line {line} was answered with {status}"
            withhold_outputs(step, shell, reason, output.client.saved_as)
        elif output.error or judgement.code == "error-in-body":
            reason = f"on line {line} {output.error or 'the answer is an error'}"
            withhold_outputs(step, shell, reason, output.client.saved_as)
        elif step.capture:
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
        result.is_redirected = len(output.client.exchanges) > len(output.client.finals)
        if self._keeps_transcript:
            result.request = self._masking.request(judgement.request)
            result.response = self._masking.response(response, with_headers=True)
        result.facts = facts_of(judgement, self._masking)
        if judgement.code:
            self._record_failure(step, judgement, shell, result)
        elif (step.capture or step.filters) and not step.expected.shown:
            printed = output.printed.strip()
            if output.error or printed in _NOTHING:
                message = output.error or f"the pipeline gives {printed.decode() or 'nothing'}"
                result.finding = Finding("empty-output", "note", message, result.path, step.line)

    def _record_failure(
        self, step: Step, judgement: Judgement, shell: PageShell, result: StepResult
    ) -> None:
        record = result.request_path.rstrip("/").rpartition("/")[2]
        found = Discrepancies(
            judgement,
            step.expected.shown,
            self._masking,
            shell.writes,
            is_auto=result.is_auto,
            is_other_record=result.method in SAFE_METHODS and shell.ids.is_stand_in(record),
        )
        result.discrepancies = found.find()
        lose_ids_after(judgement, step, shell.ids)
        # If the wrong status comes from `[[docs.steps]]`, editing the page would not fix it.
        is_on_page = (
            step.expected.status_line
            or judgement.claimed != step.expected.status
            or not judgement.claimed
        )
        if is_on_page and (
            red := _only_red(judgement, found.red_differences, result.discrepancies)
        ):
            result.edits = edits_for(red, step, self._masking, shell.ids)
        target = self._context.targets[self.sender.last_service]
        log = target.recent_output() if judgement.response.status >= 500 else ""
        response = judgement.response
        if response.status == 500 and (exception := exception_in(response.crash or log)):
            result.facts.error, result.facts.has_crashed = self._masking.shown(exception, 300), True
        result.finding = explain(judgement, result, self._masking, log)

    def _record_no_answer(self, error: NoAnswer, result: StepResult) -> None:
        if isinstance(error, Unavailable):
            self.stopped.unanswered(self.sender.last_service, result, error)
            return
        finding = error.finding(result.path, result.line)
        if isinstance(error, TimedOut):
            finding = replace(finding, cause="timeout")
        request = Detail("request", self._masking.shown(f"{result.method} {result.target}"))
        result.finding = self._masking.finding(finding, result.source, [request])
        if isinstance(error, TimedOut):
            self.stopped.check_ready(self.sender.last_service, result)

    def _settle(self, result: StepResult) -> None:
        service = self.sender.last_service
        if result.observed_status == 202 and self.settler.can_settle(service):
            failure = self.settler.settle(service, result.page)
            result.facts.is_settled = failure is None
            if failure:
                message = f"`settle` failed after this step, and was not tried again: {failure}"
                fix = "correct `settle`, or raise `timeout` if the work is only slow"
                self.findings.append(
                    Finding("settle-failed", "unmeasured", message, result.path, result.line, fix)
                )


def _is_hopeless(judgement: Judgement) -> bool:
    """Whether waiting cannot change the verdict: the request or the page itself is at fault."""
    response = judgement.response
    if judgement.code not in ("status-mismatch", "unexpected-status"):
        return judgement.code == "unreadable-response"
    if response.status in (400, 422):
        return not names_missing_data(error_text(readable_body(response)))
    return response.status in (405, 413, 414, 415, 501)


def _only_red(
    judgement: Judgement, differences: list[Difference], discrepancies: list[Discrepancy]
) -> Judgement | None:
    """Reduce a judgement to its red differences, so that `--update` keeps a page's sample data.

    `None` if there is nothing that it is safe to rewrite.
    """
    red = {each.place for each in discrepancies if each.is_red}
    # If sample data differs too, the answer is probably another record. A word such as its type
    # or status must then not be written into the page's example.
    has_word = any(x.awaits_write and x.live not in ("true", "false") for x in discrepancies)
    is_mixed = not all(each.is_red for each in discrepancies)
    if not red or (is_mixed and has_word):
        return None
    mismatch = judgement.mismatch
    if mismatch and (differences or "body" not in red):
        mismatch = replace(mismatch, differences=differences) if differences else None
    headers = [each for each in judgement.wrong_headers if each[0].name.lower() in red]
    return replace(judgement, mismatch=mismatch, wrong_headers=headers)
