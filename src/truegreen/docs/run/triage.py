"""`match = "auto"`: deciding whether a step's failure proves the page wrong, or has another cause.

It runs after the replay and sends nothing, because the evidence lies in other steps: the writes
before it, the steps that have a credential, and the target's answer for an unknown path.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import groupby

from truegreen.core.findings import Finding
from truegreen.core.messages import SAFE_METHODS
from truegreen.core.wording import clipped
from truegreen.docs.model import Discrepancy, Results, StepResult
from truegreen.docs.responses import error_text
from truegreen.docs.run.answer_facts import IN_BODY
from truegreen.docs.run.failure_report import finding_for_rest
from truegreen.docs.run.providers import Providers, record_named, words_in
from truegreen.docs.run.unsent import KnownForeign

# Whether the router or the OpenAPI description has a step's route. `None` if unknown.
RouteExists = Callable[[StepResult], bool | None]

# A record is missing, taken or locked; or the server, or what it depends on, is not available.
_DEPENDS_ON_STATE = (404, 409, 410, 412, 423, 429, 502, 503, 504)
_NO_LOGIN = (401, 403)
_MALFORMED = (400, 422)
_MOST_PENDING = 50
# Docs in which so many steps lack the credential leave it out on purpose.
_HABIT = 5


def triage(results: Results, route_exists: RouteExists) -> None:
    """Change the findings of unmarked steps in place."""
    steps = results.steps
    if not any(step.is_auto and (step.discrepancies or step.facts.signatures) for step in steps):
        return
    evidence, providers = _Evidence(results, route_exists), Providers(steps)
    for _, page in groupby(steps, lambda step: step.page):
        pending: list[StepResult] = []
        for step in page:
            if (
                step.is_auto
                and step.observed_status
                and (step.discrepancies or step.state == "pass")
            ):
                _rate_step(step, evidence, pending, providers)
            if _is_pending_write(step):
                pending.append(step)


def _rate_step(
    step: StepResult, evidence: "_Evidence", pending: list[StepResult], providers: Providers
) -> None:
    """`pending` are the earlier writes on its page that may not have taken effect."""
    if not step.discrepancies and evidence.is_fallback_page(step):
        message = "the answer is the HTML page that the target gives for any unknown path"
        step.discrepancies = [Discrepancy("body", "route", True, message, "body-mismatch")]
        step.finding = Finding("", "fail", "", step.path, step.line)
    if not step.discrepancies:
        return
    first, reds = step.discrepancies[0], sum(each.is_red for each in step.discrepancies)
    if first.place == "status" or first.code == "error-in-body":
        _rate_status(step, first, evidence)
    else:
        _rate_shown_error(step, evidence)
    for each in step.discrepancies:
        if write := _blocking_write(step, each, pending):
            _block(each, write)
        elif each.code == "needs-data" and (provider := providers.of(step)):
            step.provider = provider.page, provider.line
            each.fix = f"{provider.path}:{provider.line} would create it: add its page to `setup`"
    if sum(each.is_red for each in step.discrepancies) < reds:
        step.edits = []
    step.finding = finding_for_rest(step, step.discrepancies)
    step.state = "fail" if step.finding.outcome == "fail" else "unmeasured"


def _rate_status(step: StepResult, found: Discrepancy, evidence: "_Evidence") -> None:
    status, error = step.observed_status or 0, step.facts.error
    claimed = step.expected.printed_status
    found.message += f": {clipped(error, 120)}" if error and found.place == "status" else ""
    if step.facts.has_crashed or status in (405, 415):
        return
    if status == 404 and evidence.lacks_route(step):
        found.message = f"there is no route for {step.method} {_path(step)}; {found.message}"
    elif status in _NO_LOGIN or (status < 300 and error_text.says_unauthorised(error)):
        _rate_login(step, found, evidence)
    elif claimed in _NO_LOGIN and not evidence.has_login(step):
        _unmeasure(found, "needs-login", "the target asks for no login")
        found.fix = "start the target with its login switched on, or skip the step"
    elif status in _DEPENDS_ON_STATE or error_text.names_missing_data(error):
        _unmeasure(found, "needs-data", error or f"{status} for {_path(step)}")
    elif found.sort == "only-error" and not error_text.blames_request(error):
        _unmeasure(found, "error-in-body", error)
    else:
        # A PUT answers 201 or 200 by whether the record is there. Other successes do not vary so.
        is_other_success = (claimed or 0) // 100 == status // 100 == 2 and step.method != "PUT"
        is_malformed = status in _MALFORMED and error_text.says_malformed(error)
        found.awaits_write = not (is_other_success or is_malformed)


def _rate_login(step: StepResult, found: Discrepancy, evidence: "_Evidence") -> None:
    # Some servers answer 403 for what the state of a record forbids.
    is_about_login = step.observed_status != 403 or error_text.may_be_about_login(step.facts.error)
    if is_about_login and (lacking := evidence.credential_lacking(step)):
        found.message += f"; other steps succeed with `{lacking}`, which this one does not send"
        found.fix = "add the credential to the command, or claim the status with `# -> NNN`"
    else:
        _unmeasure(found, "needs-login", f"the target answers {step.observed_status}")


def _unmeasure(found: Discrepancy, code: str, cause: str) -> None:
    found.is_red, found.code, found.cause = False, code, cause


def _is_pending_write(step: StepResult) -> bool:
    """Whether it is a write that was not sent, failed, or was only accepted for later."""
    if not step.method or step.method in SAFE_METHODS or isinstance(step.problem, KnownForeign):
        return False
    status = step.observed_status
    has_failed = step.state != "pass" and ((status or 0) >= 400 or step.facts.error)
    return bool(not status or has_failed or (status == 202 and not step.facts.is_settled))


def _blocking_write(
    step: StepResult, found: Discrepancy, pending: list[StepResult]
) -> StepResult | None:
    """The latest earlier write that could explain a discrepancy, preferring one on its resource."""
    status = step.observed_status or 0
    if found.is_red and status == 202:
        # What a write's own receipt says does not depend on earlier writes.
        return None
    if not (found.awaits_write or found.code == "needs-data"):
        # The structure is wrong whatever was written, unless the write would have added this key.
        adding = (x for x in pending[::-1][:_MOST_PENDING] if _path(x) == _path(step))
        is_missing = found.is_red and found.sort == "missing"
        return next((x for x in adding if is_missing and f'"{found.key}"' in x.source), None)
    record = record_named(step)
    writes = [
        each
        for each in pending[-_MOST_PENDING:]
        if record <= words_in(f"{each.target} {each.source}")
        # The same request again, or the same complaint, has the same cause and is no cause itself.
        and not (
            each.facts.error
            and (each.facts.error == step.facts.error or _route(each) == _route(step))
        )
    ]
    related = [each for each in writes if _are_related(each, step)]
    if not related and not (found.is_red and status >= 400):
        # Any write may matter, but for one that only lacked data or a login of its own.
        related = [each for each in writes if each.state == "fail" or not each.facts.error]
    return related[-1] if related else None


def _block(found: Discrepancy, write: StepResult) -> None:
    place, status = f"{write.path}:{write.line}", write.observed_status
    if status == 202:
        _unmeasure(found, "blocked", "an earlier write was answered 202, and may not be done")
        found.fix = 'wait for such writes: under [docs], settle = { get = "/PATH", until = "JQ" }'
    else:
        what = "failed" if status else "was not sent"
        _unmeasure(found, "blocked", f"the write at {place} {what}")
        found.fix = f"settle the step at {place} first"


def _rate_shown_error(step: StepResult, evidence: "_Evidence") -> None:
    """A page may show an error that only some data, or a login, brings about."""
    shown, error = step.expected.shown, step.facts.error
    values = shown.values if shown else None
    if error and error_text.names_missing_data(error):
        code, cause = "needs-data", error
        affected = [each for each in step.discrepancies if each.sort == "value"]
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


def _path(step: StepResult) -> str:
    return step.target.partition("?")[0]


def _are_related(one: StepResult, other: StepResult) -> bool:
    """Whether one path lies under the other, or both under one record, as `/books/1/...` do."""
    first, second = (_resource(each) for each in (one, other))
    shared = next((n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), None)
    return shared is None or shared >= 2


def _resource(step: StepResult) -> list[str]:
    segments = _path(step).strip("/").split("/")
    return [each for each in segments if not re.fullmatch(r"api|v\d[\w.]*", each)]


def _route(step: StepResult) -> tuple[str, str, str]:
    """The same for two requests that differ only in segments with a digit in them: their ids."""
    return step.service, step.method, re.sub(r"/(?!v\d)[^/]*\d[^/]*", "/*", _path(step))


class _Evidence:
    """What the whole run shows of each target."""

    def __init__(self, results: Results, route_exists: RouteExists) -> None:
        self._route_exists = route_exists
        self._unknown_path = results.unknown_path
        self._working_routes = set()
        self._accepted: dict[str, Counter[str]] = defaultdict(Counter)
        self._refused_without_any: Counter[str] = Counter()
        self._refused: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._with_login = set()
        for step in results.steps:
            facts, status = step.facts, step.observed_status or 0
            if status // 100 == 2 and not facts.error:
                self._working_routes.add(_route(step))
                self._accepted[step.service].update(facts.credentials)
            elif status in _NO_LOGIN:
                self._with_login.add(step.service)
                self._refused_without_any[step.service] += (
                    step.state != "pass" and not facts.credentials
                )
                self._refused[step.service, facts.error] |= facts.credentials

    def lacks_route(self, step: StepResult) -> bool:
        if _route(step) in self._working_routes:
            return False
        exists = self._route_exists(step)
        is_generic = self._is_as_for_unknown_path(step)
        names_record = error_text.names_a_record(step.facts.error)
        # A description may leave a route out, and an error that names a record comes from one.
        return not names_record and (is_generic if exists is None else not exists)

    def is_fallback_page(self, step: StepResult) -> bool:
        """Whether a 2xx is only the front end that is served for every path."""
        is_page = step.method == "GET" and not re.search(r"/api\b|/v\d", _path(step))
        is_success = (step.observed_status or 0) // 100 == 2
        return is_success and not is_page and self._is_as_for_unknown_path(step)

    def has_login(self, step: StepResult) -> bool:
        return step.service in self._with_login

    def credential_lacking(self, step: StepResult) -> str | None:
        """A credential that other steps succeed with, unless it earns this very refusal too."""
        facts, accepted = step.facts, self._accepted[step.service]
        lacking = self._refused_without_any[step.service]
        is_habit = lacking >= _HABIT and 4 * lacking > accepted.total()
        if is_habit or IN_BODY in facts.credentials or not facts.credentials.isdisjoint(accepted):
            return None
        useless = self._refused[step.service, facts.error] | {IN_BODY}
        return next((name for name, _ in accepted.most_common() if name not in useless), None)

    def _is_as_for_unknown_path(self, step: StepResult) -> bool:
        return not step.facts.signatures.isdisjoint(self._unknown_path.get(step.service, ()))
