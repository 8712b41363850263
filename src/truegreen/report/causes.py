"""Grouping the docs gate's findings by cause, with the likeliest bugs first."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from truegreen.core.findings import Finding, Outcome, Report

# With one of these, the run itself went wrong, which explains much of what follows.
RUN_FAILURES = ("target-unavailable", "before-page-failed", "control-failed", "routes-unknown")
# A mistake that shows in the page's own text is nearly always a bug. A status or a value that
# differs is less often one, and the ledger's complaints follow from the others.
_ORDER = (
    *RUN_FAILURES,
    *("broken-command", "unreadable-response", "unterminated-fence", "unknown-route"),
    *("description-disagrees", "body-mismatch", "error-in-body", "status-mismatch"),
    *("unexpected-status", "header-mismatch", "default-mismatch", "count-mismatch"),
    *("ambiguous-host", "no-answer"),
    # Any code that is not listed.
    "",
    *("broken-anchor", "needs-login", "needs-data", "sample-differs", "blocked"),
    *("ledger-stale", "debt-expired", "debt-closed"),
)
_RANKS = {code: rank for rank, code in enumerate(_ORDER)}


class Cause(Struct):
    """Findings that one fix would clear, in the order of the pages."""

    code: str
    outcome: Outcome
    findings: list[Finding]

    @property
    def summary(self) -> str:
        return self.findings[0].message.partition("\n")[0]

    @property
    def fix(self) -> str | None:
        return next((each.fix for each in self.findings if each.fix), None)

    @property
    def places(self) -> list[str]:
        return list(dict.fromkeys(each.place for each in self.findings if each.place))

    def as_object(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "outcome": self.outcome,
            "summary": self.summary,
            "fix": self.fix,
            "count": len(self.findings),
            "places": self.places,
        }


def is_grouped(report: Report) -> bool:
    """Whether a report is drawn by cause. Other gates' findings each have a cause of their own."""
    return report.gate == "docs"


def causes_of(findings: Iterable[Finding]) -> list[Cause]:
    """The causes of all that keeps a run from green: red first, and then by likelihood and size."""
    causes: dict[tuple[str | None, ...], Cause] = {}
    for finding in findings:
        if finding.blocks_green:
            new = Cause(finding.code, finding.outcome, [])
            causes.setdefault(_key(finding), new).findings.append(finding)
    return sorted(causes.values(), key=_rank)


def _key(finding: Finding) -> tuple[str | None, ...]:
    if finding.cause is not None:
        return finding.outcome, finding.code, finding.cause
    # "Observed 400" reads the same for two unrelated bugs, so reds must share their source too.
    source = " ".join((finding.source or "").split()) if finding.outcome == "fail" else ""
    return finding.outcome, finding.code, finding.message, source


def _rank(cause: Cause) -> tuple[bool, int, int]:
    return cause.outcome != "fail", _RANKS.get(cause.code, _RANKS[""]), -len(cause.findings)
