"""Rating differences in a body again, by what other steps show of the target's state and login.

`responses/severity.py` has already rated each difference by itself.
"""

from itertools import pairwise

from truegreen.docs.model import StepResult
from truegreen.docs.responses import error_text
from truegreen.docs.verdicts.alternatives import alternatives, fields_shown
from truegreen.docs.verdicts.run_evidence import RunEvidence


def rate_body(step: StepResult, evidence: RunEvidence) -> None:
    """Make unmeasured the differences that missing data or a missing login would explain."""
    _rate_shown_error(step, evidence)
    _rate_answer_for_nobody(step, evidence)


def rate_alternatives(page: list[StepResult]) -> None:
    """Make unmeasured what differs only because the page shows several states of one thing."""
    for step, other in alternatives(page):
        others = fields_shown(other)
        for each in step.discrepancies if step.is_auto else ():
            is_state = each.awaits_write and each.live.lower() == str(others.get(each.key)).lower()
            is_optional = each.sort == "missing" and each.key not in others
            if each.is_red and each.place == f"$.{each.key}" and (is_state or is_optional):
                each.unmeasure("needs-data", "the page shows this request in several states")
                each.awaits_write, step.edits = False, []


def rate_other_formats(page: list[StepResult]) -> None:
    """Make unmeasured a shown JSON response that may belong to the command before its own.

    A page may list a request, then its variant for another format, and one response below both.
    """
    for earlier, step in pairwise(page):
        is_open = earlier.state == "pass" and earlier.facts.is_json and not earlier.expected.shown
        is_same = (earlier.method, earlier.request_path) == (step.method, step.request_path)
        if not (step.is_auto and is_open and is_same and earlier.source != step.source):
            continue
        for each in (x for x in step.discrepancies if (x.place, x.sort) == ("body", "type")):
            each.unmeasure(
                "response-not-compared", f"it may be the response to line {earlier.line}"
            )
            step.edits = []


def _rate_shown_error(step: StepResult, evidence: RunEvidence) -> None:
    """Make differences unmeasured if a shown or live error depends on data or on a login."""
    shown, error = step.expected.shown, step.facts.error
    values = shown.values if shown else None
    if error and error_text.names_missing_data(error):
        code, cause = "needs-data", error
        affected = [x for x in step.discrepancies if x.sort == "value" and not x.is_in_header]
    elif values and error_text.has_error(values[0]) and (step.observed_status or 0) < 300:
        is_login = error_text.says_unauthorised(str(values[0]))
        if is_login and evidence.has_login(step):
            return
        code = "needs-login" if is_login else "needs-data"
        cause = "the page shows an error that the target's state does not bring about"
        lacks_error = any(
            error_text.is_error_key(x.key) for x in step.discrepancies if x.sort == "missing"
        )
        affected = step.discrepancies if lacks_error else []
    else:
        return
    for each in affected:
        each.unmeasure(code, cause)


def _rate_answer_for_nobody(step: StepResult, evidence: RunEvidence) -> None:
    """Make missing keys unmeasured if the step's credential is a sample, and none is renamed."""
    reds = [each for each in step.discrepancies if each.is_red]
    if evidence.has_sample_credential(step) and not any(each.sort == "extra" for each in reds):
        for each in (each for each in reds if each.sort == "missing"):
            each.unmeasure("needs-login", "the target refuses the docs' sample credentials")
