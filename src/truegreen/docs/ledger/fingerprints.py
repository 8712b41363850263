"""Naming a finding so that moving it changes nothing, and editing it does."""

import re
from collections.abc import Iterable, Iterator
from hashlib import sha256

from msgspec.structs import replace

from truegreen.core.findings import Finding
from truegreen.docs.replay.results import Result

# These say that the run itself is not to be trusted.
_INEXCUSABLE = ("target-unavailable", "before-page-failed")


def excusable(
    findings: Iterable[Finding], results: Iterable[Result]
) -> Iterator[tuple[Finding, str]]:
    """Each finding that a row could excuse, with its fingerprint."""
    steps = {id(result.finding): result for result in results}
    for finding in findings:
        is_objection = finding.outcome in ("fail", "unmeasured")
        if not (is_objection and finding.path) or finding.code in _INEXCUSABLE:
            continue
        if step := steps.get(id(finding)):
            yield finding, of_step(step)
        else:
            # Numbers in a message are lines, or live values.
            yield finding, _digest(f"{finding.source} {re.sub(r'[0-9]+', '', finding.message)}")


def of_step(result: Result) -> str:
    """With the status that it got, so that an excused 404 does not cover a later 500."""
    claims = f"{result.printed_status} {result.shown and result.shown.written}"
    digest = _digest(f"{result.source} {claims}")
    return f"{digest}-{result.observed_status}" if result.observed_status else digest


def names_of(result: Result) -> list[str]:
    """Rows from 0.1.0 leave out the last line of a step if another command follows on it."""
    earlier, _, last = result.source.rpartition("\n")
    sources = [result.source, earlier] if re.search(r"[&;]|\|\|", last) else [result.source]
    return [of_step(replace(result, source=source)) for source in sources]


def _digest(text: str) -> str:
    # With a letter first, YAML never takes it for a number.
    return "f" + sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:12]
