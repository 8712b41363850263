"""Finding the JSON keys and headers whose values no page could show correctly, such as timings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from truegreen.docs.model import StepResult
from truegreen.docs.step_names import StepId, step_id

MANY_STEPS = 3


class KeyRecord(Struct):
    """How the value of one key compared with the pages, over all steps of one or more runs."""

    key: str
    # The steps in which it differs from the page, and those in which it differs between runs.
    differs: dict[StepId, StepResult] = {}
    varies: set[StepId] = set()
    # The steps that show it, and found that value in every run.
    holds: list[StepResult] = []
    is_red: bool = False
    is_in_a_list: bool = False

    @property
    def varies_everywhere(self) -> bool:
        """Whether the key is unstable wherever it appears, so that `ignore` should name it.

        Values in a list do not count unless they differ between runs: they are usually sample data.
        """
        is_common = len(self.differs) >= MANY_STEPS and not self.is_in_a_list
        is_vouched_for = any(step.is_marked for step in self.holds)
        is_mostly_wrong = len(self.differs) >= len(self.holds) and not is_vouched_for
        return bool(self.varies or is_common) and is_mostly_wrong


def key_records(runs: Sequence[Sequence[StepResult]]) -> list[KeyRecord]:
    """A record for each key whose value differed from a page."""
    records: dict[str, KeyRecord] = {}
    first_seen: dict[tuple[StepId, str], list[str]] = {}
    shown_in: dict[str, dict[StepId, StepResult]] = defaultdict(dict)
    for step in (step for run in runs for step in run):
        for key in _compared_keys(step):
            shown_in[key][step_id(step)] = step
        values: dict[str, list[str]] = defaultdict(list)
        for each in step.discrepancies:
            if each.key and each.sort == "value":
                record = records.setdefault(each.key, KeyRecord(each.key))
                record.differs[step_id(step)] = step
                record.is_red |= each.is_red
                record.is_in_a_list |= "[*]" in each.place
                values[each.key].append(each.live)
        for key, live in values.items():
            if first_seen.setdefault((step_id(step), key), live) != live:
                records[key].varies.add(step_id(step))
    _add_lucky_matches(records, runs)
    for key, record in records.items():
        record.holds = [step for name, step in shown_in[key].items() if name not in record.differs]
    return list(records.values())


def _add_lucky_matches(records: dict[str, KeyRecord], runs: Sequence[Sequence[StepResult]]) -> None:
    """Count a key as varying in a step where it differed in one run and matched in another."""
    passed = {step_id(step) for run in runs for step in run if step.state == "pass"}
    for record in records.values():
        record.varies |= passed & record.differs.keys()


def _compared_keys(step: StepResult) -> set[str]:
    shown = step.expected.shown
    is_compared = step.is_body_compared and not any(x.place == "status" for x in step.discrepancies)
    if shown is None or not is_compared:
        return set()
    headers = {header.name.lower() for head in shown.heads for header in head.headers}
    return headers | set(_keys_in(shown.values))


def _keys_in(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        if isinstance(value := pending.pop(), dict):
            yield from value
            pending += value.values()
        elif isinstance(value, list):
            pending += value
