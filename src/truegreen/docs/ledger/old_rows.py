"""Rows in ledger format 1 that name a step: finding their steps, and rewriting them in format 2."""

import re
from collections import defaultdict
from collections.abc import Sequence

from truegreen.core.config import Config
from truegreen.core.files import read_bytes, write_atomic
from truegreen.docs.ledger.baseline import Observations
from truegreen.docs.ledger.file_format import VERSION, LedgerFile, Row, field_lines
from truegreen.docs.ledger.fingerprints import fingerprints_of, is_excusable
from truegreen.docs.model import StepResult

_NEW_KEYS = ("doc", "request", "code", "differences", "may_differ", "step")


class OldRows:
    """Finds the steps that rows in format 1 name.

    Such a row's `command` is a step's fingerprint, a `-`, and the status that it got.
    """

    def __init__(self, steps: Sequence[StepResult]) -> None:
        self._steps: dict[tuple[str, str], list[StepResult]] = defaultdict(list)
        self._taken: set[tuple[str, int, str]] = set()
        for step in steps:
            for digest in fingerprints_of(step):
                self._steps[step.path, digest].append(step)

    def named_by(self, row: Row) -> list[StepResult]:
        return self._steps[row.doc, row.command.partition("-")[0]]

    def take(self, row: Row) -> list[StepResult]:
        """The failed step that the row excuses, whatever its code is now, and no other row has.

        A step that several pages include has a result for each.
        """
        failed = [each for each in self.named_by(row) if _fails_as_recorded(each, row)]
        place = next((x for x in map(_place, failed) if x not in self._taken), None)
        if place:
            self._taken.add(place)
        return [each for each in failed if _place(each) == place]


def rewrite_old_rows(
    config: Config,
    ledger: LedgerFile,
    rows: Sequence[Row],
    steps: Sequence[StepResult],
    observed: Observations,
) -> int:
    """Give each of `rows` its step's differences, and delete those whose step passes.

    Ids, dates and comments stay. Returns how many rows changed.
    """
    old, new = OldRows(steps), {id(step): row for step, row in observed.rows()}
    file = config.root / ledger.path
    lines = [each.decode() for each in read_bytes(file, ledger.path).splitlines(keepends=True)]
    newline = "\r\n" if lines[0].endswith("\r\n") else "\n"
    lines[-1] = lines[-1].rstrip("\r\n") + newline
    changed = 0
    for row in rows:
        taken, named = old.take(row), old.named_by(row)
        now = [new.pop(id(step)) for step in taken or named if id(step) in new]
        is_fixed = not now and any(step.state == "pass" for step in named)
        is_same_drift = len(taken) == 1 or all(step.state == "pass" for step in named)
        if (span := _span(lines, row)) and (is_fixed or (now and is_same_drift)):
            text = "".join(lines[span])
            rewritten = _with_fields(text, now[0], newline) if now else ""
            # One string takes the place of the row's lines, so that later rows keep their numbers.
            lines[span] = [rewritten, *[""] * (span.stop - span.start - 1)]
            is_dated = re.match(r" *# at line \d+ when it was recorded", lines[span.start - 1])
            if is_dated and not now:
                lines[span.start - 1] = ""
            changed += 1
    if changed and ledger.version < VERSION:
        added = () if ledger.varies or ledger.races else observed.top_lines
        top = newline.join([f"version: {VERSION}", *added, ""])
        text = re.sub(r"(?m)^version *:.*\n", "", "".join(lines))
        lines = [
            re.sub(r"(?m)^\ufeff?(?=(?:ceiling|claims) *:)", lambda x: x[0] + top, text, count=1)
        ]
    if changed:
        write_atomic(file, "".join(lines).encode())
    return changed


def holds_as_recorded(step: StepResult, row: Row) -> bool:
    """Whether a step passes with the status that it had.

    Its answer may not have changed at all: release 0.1.0 took fewer values for volatile.
    """
    return step.state == "pass" and row.command.endswith(f"-{step.observed_status}")


def _place(step: StepResult) -> tuple[str, int, str]:
    return step.path, step.line, step.source


def _fails_as_recorded(step: StepResult, row: Row) -> bool:
    """Whether a step still fails with the row's status, or is now held back from being sent."""
    is_same = row.command.partition("-")[2] == str(step.observed_status or "")
    return bool(step.finding and is_excusable(step.finding) and (is_same or step.problem))


def _span(lines: list[str], row: Row) -> slice | None:
    """The lines of a row that has one key on each, as `--baseline` writes them."""
    start = end = row.line - 1
    if not (opening := re.match(r" *- +(?=\w+:)", lines[start])):
        return None
    for index in range(start + 1, len(lines)):
        if re.match(rf" {{{len(opening[0])}}} *[^#\s]", lines[index]):
            end = index
        elif lines[index].strip()[:1] not in ("", "#"):
            break
    return slice(start, end + 1)


def _with_fields(text: str, row: Row, newline: str) -> str:
    """Replace the lines `doc`, `code` and `command`. Comments after them are kept."""
    keys = {"doc": _NEW_KEYS[:1], "code": _NEW_KEYS[1:5], "command": _NEW_KEYS[5:]}

    def replacement(found: re.Match[str]) -> str:
        first, *others = field_lines(row, keys[found["key"]])
        indented = (" " * len(found["start"]) + each for each in others)
        return newline.join([found["start"] + first + (found["comment"] or ""), *indented])

    line = r"""(?m)^(?P<start>[ -]+)(?P<key>doc|code|command): *(?:".*?"|'.*?'|.*?)"""
    return re.sub(line + r"(?P<comment> +#[^\r\n]*)? *(?=\r?$)", replacement, text)
