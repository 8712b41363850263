"""Naming a finding so that moving it changes nothing, and editing it does."""

import re
from collections.abc import Iterable, Iterator
from hashlib import sha256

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
        if (
            finding.path
            and finding.outcome in ("fail", "unmeasured")
            and finding.code not in _INEXCUSABLE
        ):
            step = steps.get(id(finding))
            yield (
                finding,
                of_step(step)
                if step
                else _digest(f"{finding.source} {re.sub(r'[0-9]+', '', finding.message)}"),
            )


def of_step(result: Result) -> str:
    return _digest(
        f"{result.source} {result.printed_status} {result.shown and result.shown.written}"
    )


def _digest(text: str) -> str:
    # With a letter first, YAML never takes it for a number.
    return "f" + sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:12]
