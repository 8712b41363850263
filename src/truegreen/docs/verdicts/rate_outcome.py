"""Rating a request that failed, or got another status than its page claims."""

import re

from truegreen.core.wording import clipped
from truegreen.docs.model import Discrepancy, StepResult
from truegreen.docs.responses import error_text
from truegreen.docs.verdicts.run_evidence import LOGIN_REFUSED, RunEvidence

# A record is missing, taken or locked; a plan lacks the feature;
# or the server, or what it depends on, is not available.
_DEPENDS_ON_STATE = (402, 404, 409, 410, 412, 423, 429, 502, 503, 504)
_MALFORMED = (400, 422)
# A conditional request whose date or ETag is written out, and not captured from an answer.
_SAMPLE_CONDITION = r"(?im)if-(?:none-match|modified-since):[^$*\n]+$"


def rate_outcome(step: StepResult, found: Discrepancy, evidence: RunEvidence) -> None:
    """Keep a wrong status red, unless missing data or a missing login would explain it."""
    status, error = step.observed_status or 0, step.facts.error
    claimed = step.expected.printed_status
    found.message += f": {clipped(error, 120)}" if error and found.place == "status" else ""
    may_blame_other_host = status >= 500 or status in _MALFORMED or found.sort == "only-error"
    if step.facts.has_crashed and error_text.names_missing_set_up(error):
        found.unmeasure("needs-data", error)
        found.fix = "prepare the app's database first, with `before_start` or [docs.needs]"
    elif may_blame_other_host and error_text.names_unreachable_host(error):
        found.unmeasure("needs-data", error)
        found.fix = (
            "start what the app calls, with [docs.needs]; or set `fresh`, if a page broke it"
        )
        return
    if found.is_red and (name := step.facts.stand_in) and _may_be_about_a_value(step, evidence):
        found.message += f"; `{name}` seems to stand for a value"
        found.unmeasure("undefined-variable", f"`{name}` has no value")
        return
    if step.facts.has_crashed or (status in (405, 415) and not error_text.says_switched_off(error)):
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
        found.unmeasure("needs-login", "the target asks for no login")
        found.fix = "switch the target's login on; if it is on already, it lets anyone in"
    elif status in _DEPENDS_ON_STATE or error_text.names_missing_data(error):
        found.unmeasure("needs-data", error or f"{status} for {step.request_path}")
    elif {status, claimed} == {200, 304} and re.search(_SAMPLE_CONDITION, step.source):
        found.unmeasure("needs-data", "the record does not have the page's date or ETag")
    elif found.sort == "only-error" and not error_text.blames_request(error):
        found.unmeasure("error-in-body", error)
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
        found.unmeasure("needs-login", f"the target answers {step.observed_status}")
    else:
        found.unmeasure("needs-data", step.facts.error)
