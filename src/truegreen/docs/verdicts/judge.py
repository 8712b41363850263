"""Whether what a step claims holds for what came back."""

import re
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from truegreen.core.content import readable_body
from truegreen.core.messages import Request, Response, to_text
from truegreen.docs.message_parts import without_query
from truegreen.docs.model import Recipe, Step
from truegreen.docs.responses.compare import Comparison, Mismatch
from truegreen.docs.responses.error_text import error_text, fills_empty_error, is_only_an_error
from truegreen.docs.responses.id_bindings import IdBindings
from truegreen.docs.responses.parse import Shown, ShownHeader, is_json_scalar
from truegreen.docs.responses.policy import Policy
from truegreen.docs.run.sender import StepOutput
from truegreen.docs.session.filters.jq_command import evaluate, is_truthy
from truegreen.docs.session.filters.sandbox import FilterFailed, Sandbox

Code = Literal[
    "status-mismatch",
    "unexpected-status",
    "unreadable-response",
    "broken-command",
    "body-mismatch",
    "header-mismatch",
    "error-in-body",
]
_HEADS = rb"(?:HTTP/[\d.]+ \d{3}[^\n]*\n(?>[^\r\n][^\n]*\n)*+(?:\r?\n|\Z))+"


class Judgement(Struct, gc=False):
    """The result of holding an answer to its step's claims. With no `code`, they all hold."""

    request: Request
    response: Response
    code: Code | None = None
    message: str = ""
    # The status that the page claims, if another came.
    claimed: int | None = None
    mismatch: Mismatch | None = None
    wrong_headers: list[tuple[ShownHeader, str | None]] = []
    is_body_compared: bool = False
    # Whether a success holds nothing but an error.
    is_only_error: bool = False

    def failed(self, code: Code, message: str = "") -> "Judgement":
        self.code, self.message = code, message
        return self


class Judge:
    """Holds a step's answer to what the page claims: first the status, then body and headers."""

    def __init__(
        self, fail_if: str | None, sandbox: Sandbox, is_alias: Callable[[str, str], bool]
    ) -> None:
        self._fail_if = fail_if
        self._sandbox = sandbox
        self._is_alias = is_alias

    def judge(self, step: Step, answer: StepOutput, recipe: Recipe, ids: IdBindings) -> Judgement:
        *earlier, (request, response) = answer.client.finals
        for exchange in earlier:
            # A command's earlier URLs have to give 2xx, or the status that is claimed for the last.
            if (
                exchange[1].status // 100 != 2
                and exchange[1].status != step.expected.printed_status
            ):
                return _unexpected(Judgement(*exchange))
        judgement, shown = Judgement(request, response), step.expected.shown
        # A bare `GET /path` leaves out its required parameters, so a 400 or a 422 is no failure.
        is_excused = step.expected.is_signature and response.status in (400, 422)
        if shown and not shown.problem:
            policy = Policy(recipe.options, ids, request.target, self._is_alias)
            allows_parts = not recipe.is_marked and recipe.options.match in ("auto", "shape")
            comparison = Comparison(policy, request, allows_parts=allows_parts)
            self._compare(step, shown, answer, comparison, judgement)
            is_error = 300 <= response.status < 500
            is_excused = is_error and not judgement.mismatch and comparison.matched_a_literal
        if self._status(step, answer, judgement, is_excused):
            return judgement
        if not recipe.is_marked and (what := _unshown_error(judgement, shown)):
            error, judgement.is_only_error = error_text(readable_body(response)), True
            return judgement.failed(
                "error-in-body", f"the body of the {response.status} {what}: {error}"
            )
        return self._other_claims(step, answer, judgement)

    def _status(
        self, step: Step, answer: StepOutput, judgement: Judgement, is_excused: bool
    ) -> Judgement | None:
        """Check the claimed statuses. Returns the failed judgement, or `None` if they hold.

        With no claim the status has to be 2xx, unless `is_excused`.
        """
        status = judgement.response.status
        heads = step.expected.shown.heads if step.expected.shown else []
        claims = [(step.expected.status, status)] if step.expected.status is not None else []
        if heads:
            hops = [response.status for _, response in answer.client.exchanges]
            claims += zip(
                [head.status for head in heads[::-1]],
                [*hops[::-1], *[status] * len(heads)],
                strict=False,
            )
        for claimed, observed in claims:
            if claimed != observed:
                judgement.claimed = claimed
                return judgement.failed(
                    "status-mismatch", f"claimed {claimed:03}, observed {observed}"
                )
        return None if claims or status // 100 == 2 or is_excused else _unexpected(judgement)

    def _other_claims(self, step: Step, answer: StepOutput, judgement: Judgement) -> Judgement:
        """Check all but the status: `fail_if`, the pipeline's errors, the body and the headers."""
        if step.expected.shown and step.expected.shown.problem:
            message = why_unreadable(step.expected.shown.problem)
            return judgement.failed("unreadable-response", message)
        if (
            self._fail_if
            and judgement.response.status < 400
            and self._breaks_fail_if(step, judgement)
        ):
            return judgement.failed(
                "error-in-body", f"the response matches fail_if: {self._fail_if}"
            )
        if answer.error and (step.capture is None or judgement.is_body_compared):
            return judgement.failed(
                "body-mismatch" if step.expected.shown else "broken-command", answer.error
            )
        if step.expected.is_json and not judgement.is_body_compared and _is_not_json(judgement):
            message = "the page says that it returns JSON, but the response is not JSON"
            return judgement.failed("body-mismatch", message)
        if judgement.mismatch:
            return judgement.failed("body-mismatch")
        return judgement.failed("header-mismatch") if judgement.wrong_headers else judgement

    def _compare(
        self,
        step: Step,
        shown: Shown,
        answer: StepOutput,
        comparison: Comparison,
        judgement: Judgement,
    ) -> None:
        """Compare the shown body and headers with the answer, and record that in `judgement`."""
        if shown.body:
            judgement.is_body_compared = True
            key = _filtered_key(step) if step.filters else ""
            first, *others = _outputs(step, answer, judgement.response)
            judgement.mismatch = comparison.body(shown, first, key)
            for other in others if judgement.mismatch else ():
                mismatch = comparison.body(shown, other)
                if mismatch is None or not judgement.mismatch or not judgement.mismatch.differences:
                    judgement.mismatch = mismatch
        if shown.heads:
            responses = [response for _, response in answer.client.exchanges]
            for head, response in zip(shown.heads[::-1], responses[::-1], strict=False):
                judgement.wrong_headers += comparison.headers(head, response)

    def _breaks_fail_if(self, step: Step, judgement: Judgement) -> bool:
        """Whether the answer matches `fail_if`, and is not an error that the page itself shows."""
        if not self._matches_fail_if(to_text(readable_body(judgement.response))):
            return False
        is_shown = (
            step.expected.shown
            and not judgement.mismatch
            and self._matches_fail_if(step.expected.shown.body)
        )
        return not is_shown

    def _matches_fail_if(self, text: str) -> bool:
        try:
            results = evaluate(self._fail_if or "", text, self._sandbox)
        except FilterFailed:
            # Text, or an array where the filter looks for a key, holds no such error.
            return False
        return any(map(is_truthy, results))


def why_unreadable(problem: tuple[str, int]) -> str:
    reason, line = problem
    return f"the shown response cannot be read at line {line}: {reason}"


def _unshown_error(judgement: Judgement, shown: Shown | None) -> str:
    """Say how a 2xx reports an error that the page does not show. "" if it does not."""
    if judgement.response.status // 100 != 2:
        return ""
    body = readable_body(judgement.response)
    if shown and shown.values and fills_empty_error(shown.values[0], body):
        return "has an error where the page shows none"
    if not is_only_an_error(body):
        return ""
    text = f"{without_query(judgement.request.target)} {shown and shown.body}"
    return "" if re.search(r'(?i)error|"(?:ok|success)": *false', text) else "is only an error"


def _is_not_json(judgement: Judgement) -> bool:
    """Whether the body is clearly not JSON. An event stream or an empty or cut body may be."""
    text = to_text(readable_body(judgement.response)).lstrip("\ufeff \t\r\n")
    return bool(text) and not (
        text.startswith(("{", "[", "data:", "event:")) or is_json_scalar(text)
    )


def _unexpected(judgement: Judgement) -> Judgement:
    message = f"no status is claimed, so it has to be 2xx, observed {judgement.response.status}"
    return judgement.failed("unexpected-status", message)


def _outputs(step: Step, answer: StepOutput, response: Response) -> list[bytes]:
    """The texts that a shown body may stand for: what the pipeline prints, or else the body.

    The body counts too since a page often shows it where the command captures or saves it.
    """
    printed = answer.printed
    if printed.startswith(b"HTTP/") and answer.client.prints_head and step.expected.shown:
        is_head_shown = step.expected.shown.heads or step.expected.shown.values is not None
        printed = re.sub(b"^" + _HEADS, b"", printed) if is_head_shown else printed
    if (step.filters and step.capture is None) or printed == response.body:
        return [printed]
    body = readable_body(response)
    is_json = bool(step.expected.shown and step.expected.shown.values is not None)
    return [printed, body] if printed and (is_json or not step.filters) else [printed or body]


def _filtered_key(step: Step) -> str:
    """The key that the last filter prints, such as `id` for `jq -r .id`. Its rules then apply."""
    program = step.filters[-1].words[-1]
    found = re.search(r"\.(\w+)$", program) if isinstance(program, str) else None
    return found[1] if found else ""
