"""A step that did not hold, as a finding that a person can act on."""

from difflib import unified_diff

from msgspec.structs import replace

from truegreen.core.findings import Detail, Finding
from truegreen.core.messages import to_text
from truegreen.docs.model import Discrepancy, StepResult
from truegreen.docs.responses.compare import Mismatch
from truegreen.docs.responses.parse import Shown
from truegreen.docs.responses.rewrite_json import rewritten
from truegreen.docs.run.masking import Masking
from truegreen.docs.verdicts.judge import Judgement

_NAMED_DIFFERENCES = 3
_DRAWN_DIFFERENCES = 50
_DIFF_LINES = 400
# What Django and Starlette answer to a host that they do not allow.
_REFUSED_HOST = (b"DisallowedHost", b"<h1>Bad Request (400)</h1>", b"Invalid host header")
UPDATE = "if the app is right, `truegreen docs --update` rewrites the page"
_CORRECT = "fix the app, or if it is right, correct the page"
# Among codes that are not red, the first that a step has is the one reported.
_UNMEASURED_FIXES = {
    "blocked": "fix the earlier write first",
    "undefined-variable": "give it a value under [docs.vars]",
    "needs-login": "give the run a credential, with `headers` or `vars` under [docs]",
    "needs-data": "create the data first, with a `setup` page or a `before_page` command",
    "error-in-body": "fix the set-up or the command, or show the error on the page",
    "response-not-compared": "show each response right below its own command",
    "sample-differs": 'add the keys to `ignore`, or set match = "shape"; --learn does both',
}
_FIXES = _UNMEASURED_FIXES | {
    "status-mismatch": "fix the app or the command; if the app is right, correct the page",
    "unexpected-status": "fix the app or the command, or claim this status with `# -> NNN`",
    "unreadable-response": "correct it (`...` stands for anything), or set response=none",
    "body-mismatch": _CORRECT,
    "header-mismatch": _CORRECT,
}
_IF_IT_VARIES = (
    "if the value always varies, set ignore=KEY, or carry=KEY if later commands paste it"
)


def explain(judgement: Judgement, result: StepResult, masking: Masking, output: str) -> Finding:
    """Build the finding for a failed step, with its request and a diff or the response.

    `output` is what the target printed during the step.
    """
    response, shown = judgement.response, result.expected.shown
    details = [Detail("request", masking.request(judgement.request))]
    if shown and judgement.mismatch and not judgement.message:
        details += _diff(shown, judgement.mismatch, masking)
    if len(details) == 1:
        with_headers = judgement.code == "header-mismatch"
        details.append(Detail("response", masking.response(response, with_headers)))
    if response.status >= 500 and (trace := response.crash or output):
        details.append(Detail("target's output", masking.mask(trace)[-4000:]))
    if response.status == 400 and any(sign in response.body for sign in _REFUSED_HOST):
        fix = "the app may be refusing its host name, 127.0.0.1: add that to its allowed hosts"
        result.discrepancies[0].fix = fix
    evidence = masking.finding(
        Finding("", "fail", "", result.path, result.line), result.source, details
    )
    if shown and shown.path not in ("", result.path) and result.discrepancies[0].place != "status":
        # The command is included from another file, and what is wrong is the page's own text.
        command = Detail(f"command at {evidence.place}", evidence.source or "")
        evidence = Finding("", "fail", "", shown.path, shown.line, details=(command, *details))
    return _worded(evidence, result, result.discrepancies)


def finding_with_only(result: StepResult, discrepancies: list[Discrepancy]) -> Finding:
    """Word a step's finding again, as if it had only these discrepancies."""
    assert result.finding, "a step with discrepancies has a finding"
    return _worded(result.finding, result, discrepancies)


def _worded(evidence: Finding, result: StepResult, discrepancies: list[Discrepancy]) -> Finding:
    """Give `evidence` the code, message and fix of the worst discrepancy. Red ones come first."""
    order = list(_UNMEASURED_FIXES)
    ranked = sorted(discrepancies, key=lambda each: -1 if each.is_red else order.index(each.code))
    first = ranked[0]
    named = [first] if first.place == "status" else ranked[:_NAMED_DIFFERENCES]
    message = "; ".join(each.message for each in named)
    if more := sum(each.count for each in ranked) - len(named):
        message += f"; and {more:,} more"
    message += f" ({first.cause})" if first.code == "blocked" else ""
    fix = first.fix or _FIXES.get(first.code)
    if first.is_red and result.edits:
        fix = UPDATE
    if first.is_red and first.sort == "value" and not result.is_auto:
        fix = f"{fix}\n{_IF_IT_VARIES}"
    cause = first.cause or (None if first.is_red else _common_cause(first))
    outcome = "fail" if first.is_red else "unmeasured"
    return replace(
        evidence, code=first.code, outcome=outcome, message=message, fix=fix, cause=cause
    )


def _common_cause(discrepancy: Discrepancy) -> str:
    if discrepancy.code == "needs-data":
        return "the server lacks the data that the page shows"
    return f"{discrepancy.key or discrepancy.place} differs from the sample"


def _diff(shown: Shown, mismatch: Mismatch, masking: Masking) -> list[Detail]:
    if mismatch.differences:
        drawn = mismatch.differences[:_DRAWN_DIFFERENCES]
        live = rewritten(shown.body, drawn, masking.for_diff)
    elif shown.values is None:
        live = to_text(mismatch.printed)
    else:
        return []
    before, after = (masking.mask(text).splitlines()[:_DIFF_LINES] for text in (shown.body, live))
    lines = list(unified_diff(before, after, lineterm="", n=2))[3:]
    drawing = "\n".join("…" if line.startswith("@@") else line for line in lines)
    return [Detail("diff", masking.shown(drawing, 3000))] if lines else []
