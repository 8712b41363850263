"""`--baseline`: recording today's failures as the rows of a new ledger."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.files import read_text, write_atomic
from truegreen.core.findings import Finding, Refusal
from truegreen.core.wording import clipped
from truegreen.debts.rule import today
from truegreen.docs.ledger.discrepancy_names import (
    RED,
    UNANSWERED,
    Mask,
    after_unsettled_write,
    differences_of,
)
from truegreen.docs.ledger.file_format import VERSION, LedgerFile, Row, field_lines, list_lines
from truegreen.docs.ledger.fingerprints import finding_fingerprint, is_excusable, named_steps
from truegreen.docs.model import Results, StepResult
from truegreen.docs.step_names import written_path
from truegreen.docs.varying_keys import key_records

# Replays the pages on restarted targets. It gives `None` if they cannot be restarted.
Rerun = Callable[[], Results | None]

_HEADER = "# Known drift in the docs. A row turns red when its drift is gone; delete it then.\n"
_RACES = (
    "races: true  # Answers race with writes. Set `settle` under [docs], and this has no effect."
)
_MOST_RUNS = 10
# A race may end the same way several times, so this many runs in a row must show nothing new.
_QUIET_RUNS = 3
_LONGEST_DESCRIPTION = 120


class Observations:
    """Records how each step fails over several runs, to tell steady drift from flaky drift.

    Making one replays the docs, with `rerun`, until nothing new turns up.
    """

    def __init__(self, first: Results, rerun: Rerun, mask: Mask) -> None:
        self._mask = mask
        self._runs: list[Results] = []
        self._steps: dict[tuple[str, str], list[StepResult]] = defaultdict(list)
        self._seen: set[tuple[tuple[str, str], frozenset[str]]] = set()
        self._may_race = bool(after_unsettled_write(first.steps))
        # Whether two runs disagreed, and a write that was not waited for may be why.
        self.races = False
        self._add(first)
        quiet_runs = 0
        while len(self._runs) < _MOST_RUNS and quiet_runs < (_QUIET_RUNS if self._may_race else 1):
            if (run := rerun()) is None:
                break
            is_new = self._add(run)
            self.races |= is_new and self._may_race
            quiet_runs = 0 if is_new else quiet_runs + 1

    @property
    def top_lines(self) -> list[str]:
        """What the runs show of all steps, as the ledger's keys `varies` and `races`."""
        records = key_records([run.steps for run in self._runs])
        keys = sorted(each.key for each in records if each.varies_everywhere and not each.is_red)
        return list_lines("varies", tuple(keys)) + [_RACES] * self.races

    def rows(self) -> Iterator[tuple[StepResult, Row]]:
        """A row, with no `id` or date, for each step that was not green in some run."""
        for (page, name), results in self._steps.items():
            failed = [each for each in results if each.finding and is_excusable(each.finding)]
            if not (failed and (finding := failed[0].finding)):
                continue
            seen = dict.fromkeys(x for each in failed for x in differences_of(each, self._mask))
            firm = tuple(each for each in seen if self._is_firm(each, results))
            row = Row(0, "", page, "pending", code=finding.code, step=name)
            yield (
                results[0],
                replace(
                    row,
                    request=_request_of(failed[0], self._mask),
                    # A step that is not sent has only its code, which the row gives already.
                    differences=() if tuple(seen) == firm == (finding.code,) else firm,
                    may_differ=tuple(each for each in seen if each not in firm),
                ),
            )

    def _add(self, run: Results) -> bool:
        """Record a run. Returns whether a step failed in a new way, or first passed."""
        self._runs.append(run)
        known = len(self._seen)
        for name, step in named_steps(run.steps).items():
            self._steps[name].append(step)
            self._seen.add((name, frozenset(differences_of(step, self._mask))))
        return len(self._seen) > known

    def _is_firm(self, name: str, results: list[StepResult]) -> bool:
        """Whether a difference can only go away because someone has mended the page or the app."""
        found = [differences_of(each, self._mask).get(name) for each in results]
        values = {tuple(each.live for each in alike) for alike in found if alike is not None}
        if None in found or len(values) > 1 or name in UNANSWERED:
            return False
        if self.races and any(each.awaits_write for each in found[0] or ()):
            return False
        is_status = name.startswith("status: ")
        return name.endswith(RED) or not found[0] or (is_status and not self._may_race)


def refuse_second_baseline(ledger: LedgerFile, item: str) -> None:
    if not item.strip() or not item.isprintable():
        raise Refusal("bad-usage", "--baseline takes the id of the item that tracks the drift")
    if ledger.rows or ledger.ceiling is not None:
        message = "the ledger is in use, and a second baseline would excuse what is new"
        raise Refusal(
            "bad-ledger",
            message,
            path=ledger.path,
            fix="fix new failures, or add their rows by hand",
        )


def write_baseline(
    config: Config, path: str, item: str, results: Results, observed: Observations, mask: Mask
) -> None:
    """Write a ledger with a row for each failure. The file's comments are kept, at its top."""
    rows = [(step.line, row) for step, row in observed.rows()]
    findings = dict.fromkeys(each for each in results.entries if isinstance(each, Finding))
    rows += [(each.line or 0, _row_for(each, mask)) for each in findings if is_excusable(each)]
    lines = [f"version: {VERSION}", f"ceiling: {len(rows)}"]
    lines += [*observed.top_lines, "claims:" if rows else "claims: []"]
    for line, row in rows:
        first, *others = field_lines(replace(row, id=item.strip(), since=str(today())))
        lines.append(f"  # at line {line} when it was recorded" if line else "  # the whole page")
        lines += [f"  - {first}", *(f"    {each}" for each in others)]
    file = config.root / path
    before = read_text(file, path).splitlines() if file.exists() else []
    header = "".join(f"{line}\n" for line in before if line.startswith("#")) or _HEADER
    write_atomic(file, (header + "\n".join(lines) + "\n").encode())


def _row_for(finding: Finding, mask: Mask) -> Row:
    claim = _brief(finding.source or finding.message, mask)
    row = Row(0, "", finding.path or "", "pending", claim=claim, code=finding.code)
    return replace(row, command=finding_fingerprint(finding))


def _request_of(step: StepResult, mask: Mask) -> str:
    """Describe a step for its row: its request with `*` for live values, or else its command."""
    path = "/".join("*" if each is None else each for each in written_path(step))
    target = step.target if step.target in step.source else path
    return _brief(f"{step.method} {target}" if step.method else step.source, mask)


def _brief(text: str, mask: Mask) -> str:
    return clipped(" ".join(mask(text).replace("\\\n", "").split()), _LONGEST_DESCRIPTION)
