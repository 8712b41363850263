"""Which earlier write could explain a failure: one that failed, or one on another page."""

import re
from itertools import chain

from truegreen.core.messages import SAFE_METHODS
from truegreen.docs.model import Discrepancy, StepResult
from truegreen.docs.responses.error_text import names_unreachable_host, says_taken
from truegreen.docs.run.unsent import KnownForeign
from truegreen.docs.verdicts.answer_facts import IN_BODY
from truegreen.docs.verdicts.creating_steps import long_words_in, record_named
from truegreen.docs.verdicts.run_evidence import LOGIN_REFUSED, route_of

_MOST_PENDING = 50
# A key with a word for its value, in JSON, in a form or in HTTPie's items.
_ASSIGNED = r"""\b(\w+)"?\s*(?::=|[:=])\s*"?([A-Za-z][\w-]*)"""


class OtherPagesWrites:
    """What the writes of the pages so far have set, since the target keeps it for later pages."""

    def __init__(self) -> None:
        self._steps: dict[tuple[str, str, str], StepResult] = {}
        self._unsettled: dict[str, StepResult] = {}

    def add(self, step: StepResult) -> None:
        if step.is_unsettled:
            self._unsettled[step.service] = step
        if step.method not in SAFE_METHODS and (step.observed_status or 0) // 100 == 2:
            for key, value in re.findall(_ASSIGNED, step.source):
                self._steps[step.service, key, value] = step

    def setting(self, step: StepResult, found: Discrepancy) -> StepResult | None:
        """A write on another page that sent the very value which this step did not expect."""
        write = self._steps.get((step.service, found.key, found.live))
        return write if write and write.page != step.page and step.method in SAFE_METHODS else None

    def unsettled(self, step: StepResult, found: Discrepancy) -> StepResult | None:
        """A write that the target may still be working on, while this step reads a state."""
        is_read = step.method in SAFE_METHODS and found.sort == "value"
        return self._unsettled.get(step.service) if is_read else None


def failed_login(step: StepResult, pending: list[StepResult]) -> StepResult | None:
    """A refused login earlier on the page, if this step sends what that would have issued.

    The step then has only the page's sample token or cookie, and may get the answer for nobody.
    """
    logins = (x for x in pending[::-1][:_MOST_PENDING] if IN_BODY in x.facts.credentials)
    refused = (x for x in logins if x.observed_status in LOGIN_REFUSED)
    return next(refused, None) if step.facts.credentials - {IN_BODY} else None


def is_pending_write(step: StepResult) -> bool:
    """Whether it is a write that was not sent, failed, or was only accepted for later."""
    if not step.method or step.method in SAFE_METHODS or isinstance(step.problem, KnownForeign):
        return False
    status = step.observed_status
    # A refusal that the page shows is meant, even if its details differ.
    is_unexpected = any(each.is_about_outcome for each in step.discrepancies)
    has_failed = is_unexpected and ((status or 0) >= 400 or step.facts.error)
    return bool(not status or has_failed or step.is_unsettled)


def blocking_write(
    step: StepResult, found: Discrepancy, pending: list[StepResult]
) -> StepResult | None:
    """The latest earlier write that could explain a discrepancy, preferring one on its resource."""
    status, latest = step.observed_status or 0, pending[::-1][:_MOST_PENDING]
    if found.is_red and status == 202:
        # A 202 only acknowledges this write, so earlier writes cannot have changed its body.
        return None
    if not found.is_red and names_unreachable_host(step.facts.error):
        return None
    if not (found.awaits_write or found.code == "needs-data"):
        # The structure is wrong whatever was written, unless the write would have changed the keys.
        return next(
            (x for x in latest if found.is_red and _would_change_keys(x, step, found)), None
        )
    record = record_named(step)
    causes = [each for each in latest if _may_be_cause(each, step, record)]
    related = (each for each in causes if _are_related(each, step))
    if found.is_red and status >= 400:
        # A write that was never sent may be the one that loads or sets up everything.
        unsent = (x for x in latest if not (x.observed_status or x.state == "skipped"))
        return next(chain(related, unsent if status != 404 else ()), None)
    # With none on this resource, any write may matter, unless it only lacked data or a login.
    others = (each for each in causes if each.state == "fail" or not each.facts.error)
    return next(chain(related, others), None)


def _may_be_cause(write: StepResult, step: StepResult, record: set[str]) -> bool:
    """Whether a write names the `record` that the step misses, and did not just fail alike."""
    is_same_route = route_of(write) == route_of(step)
    has_same_cause = write.facts.error and (is_same_route or write.facts.error == step.facts.error)
    # A record is not taken because a write failed, unless that write would have deleted it.
    if says_taken(step.facts.error) and write.method != "DELETE":
        return False
    # A request like this one would have missed the record too.
    if has_same_cause or (record and is_same_route):
        return False
    return record <= long_words_in(f"{write.target} {write.source}")


def _would_change_keys(write: StepResult, step: StepResult, found: Discrepancy) -> bool:
    """Whether a write sends the missing key, or deletes a listed record, leaving a tombstone."""
    if write.method == "DELETE":
        is_listed = write.request_path.rpartition("/")[0] == step.request_path.rstrip("/")
        return is_listed and "[*]" in found.place and found.sort in ("missing", "extra")
    is_missing = found.sort == "missing" and write.request_path == step.request_path
    return is_missing and f'"{found.key}"' in write.source


def _are_related(one: StepResult, other: StepResult) -> bool:
    """Whether one path lies under the other, or both under one record, as `/books/1/...` do."""
    first, second = (_resource(each) for each in (one, other))
    shared = next((n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), None)
    return shared is None or shared >= 2


def _resource(step: StepResult) -> list[str]:
    segments = step.request_path.strip("/").split("/")
    return [each for each in segments if not re.fullmatch(r"api|v\d[\w.]*", each)]
