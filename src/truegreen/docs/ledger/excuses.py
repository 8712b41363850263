"""Applying the ledger's rows: what a row excuses becomes an xfail, and a wrong row is reported."""

import re
from collections import defaultdict

from msgspec.structs import replace

from truegreen.core.findings import Finding, Outcome
from truegreen.core.wording import some_of
from truegreen.docs.ledger.discrepancy_names import (
    RED,
    UNANSWERED,
    Mask,
    after_unsettled_write,
    differences_of,
    is_listed,
)
from truegreen.docs.ledger.file_format import LedgerFile, Row
from truegreen.docs.ledger.fingerprints import finding_fingerprint, is_excusable, named_steps
from truegreen.docs.ledger.old_rows import OldRows, holds_as_recorded
from truegreen.docs.model import Discrepancy, Results, StepResult
from truegreen.docs.step_names import step_id
from truegreen.docs.verdicts.failure_report import finding_with_only

_KINDS = {
    "broken-anchor": "anchors",
    "unknown-route": "routes",
    "default-mismatch": "defaults",
    "count-mismatch": "counts",
    "description-disagrees": "schemas",
}
_DATA_CODES = ("sample-differs", "needs-data", "blocked")
# A page with one of these was not replayed, so its rows cannot be judged.
_UNREPLAYED = ("before-page-failed", "job-died")


def kind_of(row: Row) -> str:
    """The kind of claim that a row is about, as `only` names it."""
    return "recipes" if row.step else _KINDS.get(row.code, "recipes")


def apply_rows(ledger: LedgerFile, in_scope: list[Row], results: Results, mask: Mask) -> list[Row]:
    """Turn the findings that rows excuse into xfails, and add a finding for each wrong row.

    Returns the rows that were judged: those `in_scope`, and any other whose finding this run has,
    as one in a file that a page includes.
    """
    excuses, judged = _Excuses(ledger, results, mask), set(in_scope)
    rows = [row for row in ledger.rows if row in judged or excuses.has_finding_for(row)]
    objections = [objection for row in rows if (objection := excuses.apply(row))]
    for step in results.steps:
        excuses.excuse_chance(step)
    results.entries += objections
    return rows


class _Excuses:
    """Matches rows to a run's steps and findings. Each of those can be excused by only one row."""

    def __init__(self, ledger: LedgerFile, results: Results, mask: Mask) -> None:
        self._ledger = ledger
        self._entries = results.entries
        self._mask = mask
        steps, findings = results.steps, results.findings
        # A row takes what it excuses out of these, so that no other row can have it.
        self._named = named_steps(steps)
        self._old_rows = OldRows(steps)
        self._by_path: dict[str, list[StepResult]] = defaultdict(list)
        for step in steps:
            self._by_path[step.path].append(step)
        # Where each finding of no step is in the entries. An included one is there for each page.
        self._positions: dict[tuple[str | None, str], dict[Finding, list[int]]] = defaultdict(dict)
        for index, entry in enumerate(results.entries):
            if isinstance(entry, Finding) and is_excusable(entry):
                self._positions[entry.path, finding_fingerprint(entry)].setdefault(
                    entry, []
                ).append(index)
        self._racing = set(map(step_id, after_unsettled_write(steps) if ledger.races else ()))
        self._unreplayed = {each.path for each in findings if each.code in _UNREPLAYED}
        self._lacks_routes = any(each.code == "routes-unknown" for each in findings)

    def has_finding_for(self, row: Row) -> bool:
        has_step = any(step.state != "pass" for step in self._old_rows.named_by(row))
        return has_step or bool(self._positions[row.doc, row.command])

    def apply(self, row: Row) -> Finding | None:
        """Excuse what the row names. Returns a finding if the row itself is wrong or stale."""
        if row.board.lower() != "pending":
            message = f"{row.id} is `{row.board}`, not `pending`, so it excuses nothing"
            fix = "fix the drift and delete the row"
            return Finding("ledger-closed", "fail", message, self._ledger.path, row.line, fix)
        if row.doc in self._unreplayed:
            return None
        if row.step:
            return self._apply_to_step(row)
        return self._apply_by_fingerprint(row) if row.command else self._apply_to_status(row)

    def excuse_chance(self, step: StepResult) -> None:
        """Excuse a step that the ledger's `varies` or `races` explains, though it has no row.

        It may have passed by luck when the baseline was written.
        """
        is_open = step.finding and step.finding.outcome == "unmeasured"
        if is_open and step.discrepancies and all(map(self._varies, step.discrepancies)):
            _excuse_step(step, f"`varies` in {self._ledger.path}")
        elif is_open and step.discrepancies and self._is_race(step, step.discrepancies):
            _excuse_step(step, f"`races` in {self._ledger.path}")

    def _apply_to_step(self, row: Row) -> Finding | None:
        what = f"`{row.request or row.code}` in {row.doc}"
        step = self._named.pop((row.doc, row.step), None)
        if step is None or step.state == "skipped":
            return self._stale(row, f"{row.id} excuses {what}, which is gone or has changed")
        found, is_unanswered = differences_of(step, self._mask), _is_unanswered(step)
        firm = row.differences or (() if row.may_differ else (row.code,))
        self._excuse_listed(step, found, {*firm, *row.may_differ}, row)
        plain = {name.removesuffix(RED) for name in found}
        gone = [name for name in firm if name.removesuffix(RED) not in plain]
        if gone and not is_unanswered:
            message = f"{row.id} excuses {some_of(gone)} for {what}, which no longer happens"
            is_whole = len(gone) == len(firm) and step.state != "xfail"
            return self._stale(row, message, fix=None if is_whole else "delete that from the row")
        if step.state == "pass":
            fix = "delete the row, unless the answer varies"
            return self._stale(row, f"{row.id} excuses {what}, which held this time", "note", fix)
        return None

    def _excuse_listed(
        self, step: StepResult, found: dict[str, list[Discrepancy]], listed: set[str], row: Row
    ) -> None:
        """Excuse the step, or give it the finding that its other differences would have alone."""
        # `--update` must not rewrite drift that is being tracked.
        step.edits = []
        # A race may have kept the record from the baseline, which then never saw its values.
        was_missing = row.code in _DATA_CODES and all(x.startswith("status: ") for x in listed)
        has_appeared = was_missing and step_id(step) in self._racing
        others = {
            name: alike
            for name, alike in found.items()
            if not is_listed(name, listed)
            and not (alike and has_appeared and alike[0].sort == "value")
            # A server's order may change at any start, and have matched by luck in the baseline.
            and not (alike and alike[0].sort == "order")
            and not (alike and (all(map(self._varies, alike)) or self._is_race(step, alike)))
        }
        if not others:
            _excuse_step(step, row.id)
        elif len(others) < len(found) and all(others.values()):
            step.discrepancies = [each for alike in others.values() for each in alike]
            step.finding = finding_with_only(step, step.discrepancies)
            step.state = "fail" if step.finding.outcome == "fail" else "unmeasured"

    def _varies(self, each: Discrepancy) -> bool:
        return each.sort == "value" and not each.is_red and each.key in self._ledger.varies

    def _is_race(self, step: StepResult, discrepancies: list[Discrepancy]) -> bool:
        """Whether unfinished work explains them: missing or other data, or a state like `done`."""
        return step_id(step) in self._racing and all(
            each.code in _DATA_CODES or (each.awaits_write and each.sort == "value")
            for each in discrepancies
        )

    def _apply_by_fingerprint(self, row: Row) -> Finding | None:
        if positions := self._positions[row.doc, row.command]:
            finding = next(iter(positions))
            for index in positions.pop(finding):
                self._entries[index] = _as_xfail(finding, row.id)
            return None
        steps, named = self._old_rows.take(row), self._old_rows.named_by(row)
        for step in steps:
            _excuse_step(step, row.id)
        if steps or any(map(_is_unanswered, named)):
            return None
        if any(holds_as_recorded(step, row) for step in named):
            message = f"{row.id} excuses a `{row.code}` in {row.doc}, which holds now"
            return self._stale(row, message, "note", "`truegreen docs --update` deletes the row")
        if self._lacks_routes and kind_of(row) in ("routes", "schemas"):
            return None
        message = f"{row.id} excuses a `{row.code}` in {row.doc} that is gone or has changed"
        return self._stale(row, message)

    def _apply_to_status(self, row: Row) -> Finding | None:
        steps = [step for step in self._by_path[row.doc] if _is_named(step, row)]
        if not steps:
            message = f"no unexcused step in {row.doc} requests {row.probe} and prints {row.expect}"
            fix = "`expect` is the status that the page prints, never the live one"
            return Finding("ledger-mismatch", "fail", message, self._ledger.path, row.line, fix)
        drifted = [step for step in steps if _has_wrong_status(step)]
        unanswered = [step for step in steps if step.observed_status is None]
        taken = (drifted or unanswered or steps)[0]
        self._by_path[row.doc].remove(taken)
        taken.edits = []
        if drifted:
            _excuse_step(taken, row.id)
        if drifted or unanswered:
            return None
        message = f"{row.probe} now answers {row.expect}, as {row.doc} says, so {row.id} is fixed"
        return self._stale(row, message)

    def _stale(
        self, row: Row, message: str, outcome: Outcome = "fail", fix: str | None = None
    ) -> Finding:
        path = self._ledger.path
        return Finding("ledger-stale", outcome, message, path, row.line, fix or "delete the row")


def _excuse_step(step: StepResult, reason: str) -> None:
    if step.finding and is_excusable(step.finding):
        step.finding, step.state, step.edits = _as_xfail(step.finding, reason), "xfail", []


def _as_xfail(finding: Finding, reason: str) -> Finding:
    return replace(finding, outcome="xfail", message=f"{finding.message} ({reason})", fix=None)


def _is_unanswered(step: StepResult) -> bool:
    """Whether a step got no answer. After a target dies, only the first such step has a finding."""
    return step.finding.code in UNANSWERED if step.finding else step.state == "unmeasured"


def _has_wrong_status(step: StepResult) -> bool:
    if not (step.finding and step.finding.blocks_green):
        return False
    is_mismatch = step.finding.code == "status-mismatch"
    return is_mismatch or step.observed_status not in (None, step.expected.printed_status)


def _is_named(step: StepResult, row: Row) -> bool:
    """Whether a row's `probe`, `expect` and `method` fit the step."""
    if str(step.expected.printed_status) != row.expect or (
        row.method and step.method and row.method.upper() != step.method.upper()
    ):
        return False
    if row.probe in (step.target, step.request_path):
        return True
    # A path with a variable or a pasted id in it is named as the page writes it.
    written = (
        rf"""(?:\$\{{?\w+\}}?"?|://[^/\s]+|localhost[:\d]*){re.escape(row.probe)}(?![^\s'"?])"""
    )
    return re.search(written, step.source) is not None
