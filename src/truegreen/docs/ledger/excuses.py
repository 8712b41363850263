"""Letting each row excuse its one finding, and holding the rows to account."""

import re
from collections import defaultdict

from msgspec.structs import replace

from truegreen.core.findings import Finding
from truegreen.docs.ledger.file_format import Row
from truegreen.docs.ledger.fingerprints import fingerprint, is_excusable
from truegreen.docs.model import Results, StepResult, finding_of

_KINDS = {
    "broken-anchor": "anchors",
    "unknown-route": "routes",
    "default-mismatch": "defaults",
    "count-mismatch": "counts",
}
# With these, nothing tells whether the step still drifts.
_UNANSWERED = ("target-unavailable", "no-answer", "blocked")
_UNREPLAYED = ("before-page-failed", "job-died")


def kind_of(row: Row) -> str:
    return _KINDS.get(row.code, "recipes")


def apply_rows(path: str, rows: list[Row], results: Results) -> None:
    """Turn the findings that `rows` excuse into xfails, and add a finding for each wrong row."""
    excuses = _Excuses(path, results)
    results.entries += [objection for row in rows if (objection := excuses.settle(row))]


class _Excuses:
    def __init__(self, path: str, results: Results) -> None:
        self._path = path
        self._entries = results.entries
        # These two hold positions in `_entries`: the steps by page, and what a row could excuse.
        self._steps: dict[str, dict[int, StepResult]] = defaultdict(dict)
        self._excusable: dict[tuple[str | None, str, str], list[int]] = defaultdict(list)
        self._unanswered: set[tuple[str, str]] = set()
        for index, entry in enumerate(results.entries):
            finding = finding_of(entry)
            if finding and is_excusable(finding):
                self._excusable[finding.path, finding.code, fingerprint(entry)].append(index)
            if isinstance(entry, StepResult):
                self._steps[entry.path][index] = entry
                if entry.state == "unmeasured" and (not finding or finding.code in _UNANSWERED):
                    self._unanswered.add((entry.path, fingerprint(entry)))
        findings = results.findings
        self._unreplayed = {each.path for each in findings if each.code in _UNREPLAYED}
        self._lacks_routes = any(each.code == "routes-unknown" for each in findings)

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
        waiting = self._excusable[row.doc, row.code, row.command]
        while waiting:
            if self._excuse(waiting.pop(0), row):
                return None
        if (row.doc, row.command.partition("-")[0]) in self._unanswered:
            return None
        if self._lacks_routes and kind_of(row) == "routes":
            return None
        message = f"{row.id} excuses a `{row.code}` in {row.doc} that is gone or has changed"
        return self._objection("ledger-stale", row, message, "delete the row")

    def _settle_by_status(self, row: Row) -> Finding | None:
        steps = {n: step for n, step in self._steps[row.doc].items() if _is_named(step, row)}
        if not steps:
            message = f"no unexcused step in {row.doc} requests {row.probe} and prints {row.expect}"
            fix = "`expect` is the status that the page prints, never the live one"
            return self._objection("ledger-mismatch", row, message, fix)
        drifted = [n for n, x in steps.items() if x.finding and x.finding.code == "status-mismatch"]
        unanswered = [n for n, step in steps.items() if step.observed_status is None]
        index = (drifted or unanswered or list(steps))[0]
        self._steps[row.doc].pop(index).edits = []
        if drifted:
            self._excuse(index, row)
            return None
        message = f"{row.probe} now answers {row.expect}, as {row.doc} says, so {row.id} is settled"
        return (
            None if unanswered else self._objection("ledger-stale", row, message, "delete the row")
        )

    def _excuse(self, index: int, row: Row) -> bool:
        """Returns false if another row has excused that entry already."""
        entry = self._entries[index]
        finding = finding_of(entry)
        if finding is None or finding.outcome == "xfail":
            return False
        excused = replace(
            finding, outcome="xfail", message=f"{finding.message} ({row.id})", fix=None
        )
        if isinstance(entry, StepResult):
            entry.finding, entry.state, entry.edits = excused, "xfail", []
        else:
            self._entries[index] = excused
        return True

    def _objection(self, code: str, row: Row, message: str, fix: str) -> Finding:
        return Finding(code, "fail", message, self._path, row.line, fix)


def _is_named(step: StepResult, row: Row) -> bool:
    if str(step.expected.printed_status) != row.expect or (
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
