"""`match = "auto"`: deciding whether a step's failure proves the page wrong, or has another cause.

It runs after the replay and sends nothing, because the evidence lies in other steps: the writes
before it, the steps that have a credential, and the target's answer for an unknown path.
"""

from collections.abc import Container
from itertools import groupby

from truegreen.core.findings import Finding
from truegreen.core.wording import clipped
from truegreen.docs.model import Discrepancy, Results, StepResult
from truegreen.docs.responses import error_text
from truegreen.docs.verdicts.alternatives import alternatives, fields_shown
from truegreen.docs.verdicts.creating_steps import CreatingSteps
from truegreen.docs.verdicts.earlier_writes import (
    OtherPagesWrites,
    blocking_write,
    failed_login,
    is_about_outcome,
    is_pending_write,
)
from truegreen.docs.verdicts.failure_report import finding_with_only
from truegreen.docs.verdicts.run_evidence import LOGIN_REFUSED, RouteExists, RunEvidence

# A record is missing, taken or locked; or the server, or what it depends on, is not available.
_DEPENDS_ON_STATE = (404, 409, 410, 412, 423, 429, 502, 503, 504)
_MALFORMED = (400, 422)


def triage(
    results: Results, route_exists: RouteExists, setup: Container[str], *, is_fresh: bool
) -> None:
    """Rate the failures of unmarked steps again, in place.

    `setup` are the setup pages. With `is_fresh`, only their writes reach another page.
    """
    steps = results.steps
    if not any(step.is_auto and (step.discrepancies or step.facts.signatures) for step in steps):
        return
    evidence, providers = RunEvidence(results, route_exists), CreatingSteps(steps, setup)
    elsewhere = OtherPagesWrites()
    for _, its_steps in groupby(steps, lambda step: step.page):
        page, pending = list(its_steps), list[StepResult]()
        if any(step.discrepancies for step in page):
            _rate_alternatives(page)
        for step in page:
            if (
                step.is_auto
                and step.observed_status
                and (step.discrepancies or step.state == "pass")
            ):
                _rate_step(step, evidence, pending, providers, elsewhere)
            if not is_fresh or step.page in setup:
                elsewhere.add(step)
            if is_pending_write(step):
                pending.append(step)


def _rate_alternatives(page: list[StepResult]) -> None:
    """Make unmeasured what differs only because the page shows several states of one thing."""
    for step, other in alternatives(page):
        others = fields_shown(other)
        for each in step.discrepancies if step.is_auto else ():
            is_state = each.awaits_write and each.live.lower() == str(others.get(each.key)).lower()
            is_optional = each.sort == "missing" and each.key not in others
            if each.is_red and each.place == f"$.{each.key}" and (is_state or is_optional):
                _unmeasure(each, "needs-data", "the page shows this request in several states")
                each.awaits_write, step.edits = False, []


def _rate_step(
    step: StepResult,
    evidence: RunEvidence,
    pending: list[StepResult],
    providers: CreatingSteps,
    elsewhere: OtherPagesWrites,
) -> None:
    """Decide which of a step's discrepancies stay red, and word its finding again.

    `pending` are the earlier writes on its page that may not have taken effect.
    """
    if not step.discrepancies and evidence.is_fallback_page(step):
        message = "the answer is the HTML page that the target gives for any unknown path"
        step.discrepancies = [Discrepancy("body", "route", True, message, "body-mismatch")]
        step.finding = Finding("", "fail", "", step.path, step.line)
    if not step.discrepancies:
        return
    first, reds = step.discrepancies[0], sum(each.is_red for each in step.discrepancies)
    if is_about_outcome(first):
        _rate_status(step, first, evidence)
    else:
        _rate_shown_error(step, evidence)
        _rate_answer_for_nobody(step, evidence)
    login = None if is_about_outcome(first) else failed_login(step, pending)
    for each in step.discrepancies:
        if write := (each.is_red and login) or blocking_write(step, each, pending):
            _block(each, write)
        elif each.awaits_write and (write := elsewhere.setting(step, each)):
            _unmeasure(
                each, "sample-differs", f"{write.path}:{write.line} has changed `{each.key}`"
            )
            each.fix = "set fresh = true, so that no page sees what another has written"
        elif each.awaits_write and (write := elsewhere.unsettled(step, each)):
            _block(each, write)
        elif each.code == "needs-data" and (provider := providers.of(step)):
            step.provider = provider.page, provider.line
            each.fix = f"{provider.path}:{provider.line} would create it: add its page to `setup`"
    if sum(each.is_red for each in step.discrepancies) < reds:
        step.edits = []
    step.finding = finding_with_only(step, step.discrepancies)
    step.state = "fail" if step.finding.outcome == "fail" else "unmeasured"


def _rate_status(step: StepResult, found: Discrepancy, evidence: RunEvidence) -> None:
    """Keep a wrong status red, unless missing data or a missing login would explain it."""
    status, error = step.observed_status or 0, step.facts.error
    claimed = step.expected.printed_status
    found.message += f": {clipped(error, 120)}" if error and found.place == "status" else ""
    if step.facts.has_crashed and error_text.names_missing_set_up(error):
        _unmeasure(found, "needs-data", error)
        found.fix = "prepare the app's database first, with `before_start` or [docs.needs]"
    elif (status >= 500 or found.sort == "only-error") and error_text.names_unreachable_host(error):
        _unmeasure(found, "needs-data", error)
        found.fix = (
            "start what the app calls, with [docs.needs]; or set `fresh`, if a page broke it"
        )
        return
    if found.is_red and (name := step.facts.stand_in) and _may_be_about_a_value(step, evidence):
        found.message += f"; `{name}` seems to stand for a value"
        _unmeasure(found, "undefined-variable", f"`{name}` has no value")
        return
    if step.facts.has_crashed or status in (405, 415):
        return
    if status == 404 and evidence.lacks_route(step):
        found.message = f"there is no route for {step.method} {step.request_path}; {found.message}"
        found.fix = (
            "correct the path; or if the route needs a setting or another app, see to the target"
        )
        # Some apps answer for a missing record just as for an unknown path.
        found.awaits_write = evidence.route_exists(step) is None
    elif status in LOGIN_REFUSED or (status < 300 and error_text.says_unauthorised(error)):
        _rate_login(step, found, evidence)
    elif claimed in LOGIN_REFUSED and status < 400 and not evidence.has_login(step):
        _unmeasure(found, "needs-login", "the target asks for no login")
        found.fix = "switch the target's login on; if it is on already, it lets anyone in"
    elif status in _DEPENDS_ON_STATE or error_text.names_missing_data(error):
        _unmeasure(found, "needs-data", error or f"{status} for {step.request_path}")
    elif found.sort == "only-error" and not error_text.blames_request(error):
        _unmeasure(found, "error-in-body", error)
    else:
        # A PUT answers 201 or 200 by whether the record is there. Other successes do not vary so.
        is_other_success = (claimed or 0) // 100 == status // 100 == 2 and step.method != "PUT"
        is_malformed = status in _MALFORMED and error_text.says_malformed(error)
        found.awaits_write = not (is_other_success or is_malformed)


def _may_be_about_a_value(step: StepResult, evidence: RunEvidence) -> bool:
    """Whether another value could have spared the step its error. A router may ask for a number."""
    if step.observed_status == 404:
        return evidence.route_exists(step) is None and evidence.lacks_route(step)
    is_refused = step.observed_status in (*_MALFORMED, 500)
    return is_refused and not error_text.names_missing_data(step.facts.error)


def _rate_login(step: StepResult, found: Discrepancy, evidence: RunEvidence) -> None:
    # Some servers answer 403 for what the state of a record forbids.
    is_about_login = step.observed_status != 403 or error_text.may_be_about_login(step.facts.error)
    if is_about_login and (lacking := evidence.credential_lacking(step)):
        found.message += f"; other steps succeed with `{lacking}`, which this one does not send"
        found.fix = "add the credential to the command, or claim the status with `# -> NNN`"
    elif is_about_login or evidence.has_answered_401(step):
        _unmeasure(found, "needs-login", f"the target answers {step.observed_status}")
    else:
        _unmeasure(found, "needs-data", step.facts.error)


def _unmeasure(found: Discrepancy, code: str, cause: str) -> None:
    found.is_red, found.code, found.cause = False, code, cause


def _block(found: Discrepancy, write: StepResult) -> None:
    place, status = f"{write.path}:{write.line}", write.observed_status
    if status == 202:
        _unmeasure(found, "blocked", "an earlier write was answered 202, and may not be done")
        found.fix = 'wait for such writes: under [docs], settle = { get = "/PATH", until = "JQ" }'
    else:
        what = "failed" if status else "was not sent"
        _unmeasure(found, "blocked", f"the write at {place} {what}")
        found.fix = f"fix the step at {place} first"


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
        _unmeasure(each, code, cause)


def _rate_answer_for_nobody(step: StepResult, evidence: RunEvidence) -> None:
    """Make missing keys unmeasured if the step's credential is a sample, and none is renamed."""
    reds = [each for each in step.discrepancies if each.is_red]
    if evidence.has_sample_credential(step) and not any(each.sort == "extra" for each in reds):
        for each in (each for each in reds if each.sort == "missing"):
            _unmeasure(each, "needs-login", "the target refuses the docs' sample credentials")
