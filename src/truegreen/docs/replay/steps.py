"""One step, from its words to its result."""

import time
from collections.abc import Callable

from truegreen.core.findings import Detail, Finding
from truegreen.curl.errors import Broken, CurlProblem, Unsupported
from truegreen.docs.filters.engine import Unmatched
from truegreen.docs.recipes.model import Recipe, Step
from truegreen.docs.replay.judging import Answer, Judge, Judgement
from truegreen.docs.replay.preparing import Prepared
from truegreen.docs.replay.problems import Blocked, finding_for
from truegreen.docs.replay.results import Result
from truegreen.docs.replay.sending import Sender
from truegreen.docs.replay.setting import Setting
from truegreen.docs.replay.skipping import withhold_results
from truegreen.docs.replay.stage import Stage
from truegreen.http.transport import NoAnswer, Unavailable

_LONGEST_PAUSE = 0.25


class StepRunner:
    def __init__(
        self, setting: Setting, sender: Sender, *, transcript: bool = False, update: bool = False
    ) -> None:
        self._setting = setting
        self._sender = sender
        self._evidence = setting.evidence
        self._judge = Judge(setting.settings.fail_if, setting.sandbox, setting.hosts.is_alias)
        self._keeps_transcript = transcript
        self._plans_edits = update
        # The failures of targets that have been reported.
        self.lost: set[NoAnswer] = set()
        # Whether the shell would go on after `&&`.
        self.succeeded = True

    def run(
        self, step: Step, recipe: Recipe, stage: Stage, prepare: Callable[[], Prepared]
    ) -> Result | None:
        """`None` for a command that sends nothing, such as `curl --version`."""
        result = Result(recipe.path, step.line, step.source, printed_status=step.printed_status)
        result.shown = step.shown
        result.verdicts = (step.status is not None) + (step.shown is not None)
        may_run, self.succeeded = self.succeeded or not step.is_conditional, False
        try:
            prepared = prepare()
            if not prepared.invocation.transfers:
                if step.status is not None:
                    raise Broken("a status is claimed, but the command sends no request")
                self.succeeded = True
                return None
            request = prepared.invocation.transfers[-1].request
            result.method, result.target = request.method, request.target
            if not may_run:
                raise Blocked("not sent: the command before `&&` did not succeed")
            self._record(*self.attempts(step, recipe, stage, prepared), step, stage, result)
        except CurlProblem as problem:
            self._unsent(
                finding_for(problem, recipe.is_marked, recipe.path, step.line), step, stage, result
            )
        except RecursionError:
            too_deep = Unsupported("the response is nested deeper than Python's recursion limit")
            self._unsent(finding_for(too_deep, True, recipe.path, step.line), step, stage, result)
        except NoAnswer as error:
            self._unsent(self._no_answer(error, result), step, stage, result)
        return result

    def attempts(
        self, step: Step, recipe: Recipe, stage: Stage, prepared: Prepared
    ) -> tuple[Answer, Judgement]:
        options, memory = recipe.options, stage.memory
        deadline = time.monotonic() + options.retry if options.retry else 0
        bound, pause = len(memory.bound), 0.01
        while True:
            try:
                answer = self._sender.send(prepared, stage, options.stream)
                judgement = self._judge.judge(step, answer, options, memory)
                is_empty = step.capture and answer.piped.strip() in (b"", b"null")
                if not (judgement.code or is_empty) or time.monotonic() >= deadline:
                    return answer, judgement
            except NoAnswer as error:
                if isinstance(error, Unavailable) or time.monotonic() >= deadline:
                    raise
            memory.forget_since(bound)
            time.sleep(max(min(pause, deadline - time.monotonic()), 0))
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _record(
        self, answer: Answer, judgement: Judgement, step: Step, stage: Stage, result: Result
    ) -> None:
        response = judgement.response
        has_failed = (
            type(answer.printed) is Unmatched if step.filters else answer.performed.exit_code
        )
        self.succeeded = not (answer.error or has_failed)
        result.state = "fail" if judgement.code else "pass"
        result.observed_status, result.is_body_compared = (
            response.status,
            judgement.is_body_compared,
        )
        if step.capture:
            self._capture(step.capture, answer, judgement, stage, step.line)
        if self._keeps_transcript:
            result.request = self._evidence.request(judgement.request)
            result.response = self._evidence.response(response, with_headers=True)
        if judgement.code:
            from truegreen.docs.replay.explaining import explain

            target = self._sender.last_target
            output = target.recent_output() if target and response.status >= 500 else ""
            result.finding = explain(judgement, step, result.path, self._evidence, output)
        elif (
            (step.capture or step.filters)
            and not step.shown
            and (answer.error or answer.printed.strip() in (b"", b"null"))
        ):
            message = (
                answer.error or f"the pipeline gives {answer.printed.strip().decode() or 'nothing'}"
            )
            result.finding = Finding("empty-output", "note", message, result.path, step.line)
        if judgement.code and self._plans_edits:
            from truegreen.docs.update.edits import edits_for

            result.edits = edits_for(judgement, step, self._evidence, stage.memory)

    def _capture(
        self, name: str, answer: Answer, judgement: Judgement, stage: Stage, line: int
    ) -> None:
        status = judgement.response.status
        if status >= 300 and judgement.code in ("status-mismatch", "unexpected-status"):
            stage.lose(name, f"the request on line {line} was answered with {status}")
        elif answer.error or judgement.code == "error-in-body":
            stage.lose(name, f"on line {line} {answer.error or 'the answer is an error'}")
        else:
            stage.capture(name, answer.piped, line)

    def _no_answer(self, error: NoAnswer, result: Result) -> Finding | None:
        """A target that is gone is reported once, not for every step that is left."""
        if error in self.lost:
            return None
        if isinstance(error, Unavailable):
            self.lost.add(error)
        finding = error.finding(result.path, result.line)
        request = Detail("request", self._evidence.shown(f"{result.method} {result.target}"))
        return self._evidence.finding(finding, result.source, [request])

    def _unsent(self, finding: Finding | None, step: Step, stage: Stage, result: Result) -> None:
        if finding:
            result.finding = (
                finding if finding.source else self._evidence.finding(finding, step.source)
            )
            result.state = "skipped" if finding.outcome == "note" else finding.outcome
        withhold_results(step, stage, f"the command on line {step.line} got no answer")
