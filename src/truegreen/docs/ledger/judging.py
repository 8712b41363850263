"""Letting each row excuse its one finding, and holding the rows to account."""

import re
from collections import defaultdict

from msgspec.structs import replace

from truegreen.core.findings import Finding
from truegreen.docs.ledger.fingerprints import excusable, names_of
from truegreen.docs.ledger.rows import Ledger, Row
from truegreen.docs.replay.results import Result

_KINDS = {
    "broken-anchor": "anchors",
    "unknown-route": "routes",
    "default-mismatch": "defaults",
    "count-mismatch": "counts",
}
# With these, nothing tells whether the step still drifts.
_UNANSWERED = ("target-unavailable", "no-answer", "blocked")


def kind_of(row: Row) -> str:
    return _KINDS.get(row.code, "recipes")


def apply_rows(
    ledger: Ledger, rows: list[Row], findings: list[Finding], results: list[Result]
) -> list[Finding]:
    """The findings with the excused ones as xfails, and what is wrong with the rows."""
    accounts = _Accounts(ledger.path, findings, results)
    objections = [objection for row in rows if (objection := accounts.settle(row))]
    return [accounts.excused.get(id(finding), finding) for finding in findings] + objections


class _Accounts:
    def __init__(self, path: str, findings: list[Finding], results: list[Result]) -> None:
        self._path = path
        self.excused: dict[int, Finding] = {}
        self._results = {id(result.finding): result for result in results}
        self._steps: dict[str, list[Result]] = defaultdict(list)
        self._unanswered = set()
        for result in results:
            self._steps[result.path].append(result)
            if result.state == "unmeasured" and (
                not result.finding or result.finding.code in _UNANSWERED
            ):
                self._unanswered |= {(result.path, each) for each in names_of(result)}
        self._unreplayed = {each.path for each in findings if each.code == "before-page-failed"}
        self._open: dict[tuple[str | None, str, str], list[Finding]] = defaultdict(list)
        for finding, fingerprint in excusable(findings, results):
            step = self._results.get(id(finding))
            for each in names_of(step) if step else [fingerprint]:
                self._open[finding.path, finding.code, each].append(finding)
        self._lacks_routes = any(each.code == "routes-unknown" for each in findings)
        self._taken: set[int] = set()

    def settle(self, row: Row) -> Finding | None:
        if row.board.lower() != "pending":
            message = f"{row.id} is `{row.board}`, not `pending`, so it excuses nothing"
            return self._objection(
                "ledger-closed", row, message, "fix the drift and delete the row"
            )
        if row.doc in self._unreplayed:
            return None
        return self._settle_by_fingerprint(row) if row.code else self._settle_by_status(row)

    def _settle_by_fingerprint(self, row: Row) -> Finding | None:
        waiting = self._open[row.doc, row.code, row.command]
        while waiting:
            if id(finding := waiting.pop(0)) not in self.excused:
                self._excuse(finding, row)
                return None
        if (row.doc, row.command.partition("-")[0]) in self._unanswered:
            return None
        if self._lacks_routes and kind_of(row) == "routes":
            return None
        message = f"{row.id} excuses a `{row.code}` in {row.doc} that is gone or has changed"
        return self._objection("ledger-stale", row, message, "delete the row")

    def _settle_by_status(self, row: Row) -> Finding | None:
        steps = [
            step
            for step in self._steps[row.doc]
            if id(step) not in self._taken and _is_named(step, row)
        ]
        if not steps:
            message = f"no unexcused step in {row.doc} requests {row.probe} and prints {row.expect}"
            fix = "`expect` is the status that the page prints, never the live one"
            return self._objection("ledger-mismatch", row, message, fix)
        drifted = [
            each for each in steps if each.finding and each.finding.code == "status-mismatch"
        ]
        unanswered = [each for each in steps if each.observed_status is None]
        step = (drifted or unanswered or steps)[0]
        self._taken.add(id(step))
        step.edits = []
        if step.finding and drifted:
            self._excuse(step.finding, row)
            return None
        message = f"{row.probe} now answers {row.expect}, as {row.doc} says, so {row.id} is settled"
        return (
            None if unanswered else self._objection("ledger-stale", row, message, "delete the row")
        )

    def _excuse(self, finding: Finding, row: Row) -> None:
        excused = replace(
            finding, outcome="xfail", message=f"{finding.message} ({row.id})", fix=None
        )
        self.excused[id(finding)] = excused
        if result := self._results.get(id(finding)):
            result.state, result.edits = "xfail", []

    def _objection(self, code: str, row: Row, message: str, fix: str) -> Finding:
        return Finding(code, "fail", message, self._path, row.line, fix)


def _is_named(step: Result, row: Row) -> bool:
    if str(step.printed_status) != row.expect or (
        row.method and step.method and row.method.upper() != step.method.upper()
    ):
        return False
    if row.probe in (step.target, step.target.partition("?")[0]):
        return True
    # A path with a variable or a pasted id in it is named as the page writes it.
    written = (
        rf"""(?:\$\{{?\w+\}}?"?|://[^/\s]+|localhost[:\d]*){re.escape(row.probe)}(?![^\s'"?])"""
    )
    return re.search(written, step.source) is not None
