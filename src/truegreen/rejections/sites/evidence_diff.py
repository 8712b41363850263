"""Compares a site's old and new evidence, to tell whether more input can now reach it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from truegreen.core.wording import counted
from truegreen.rejections.sites.guards import Renames, lost_conditions
from truegreen.rejections.sites.model import Scan, SiteCaller, SiteEvidence

T = TypeVar("T")


def widened(old: SiteEvidence, new: SiteEvidence, found: Scan | None = None) -> list[str]:
    """Each fact by which `new` lets more input reach the site; none after a harmless edit.

    Only the scan that `new` is from can show that a function was renamed.
    """
    renames = Renames(found.functions if found else None)
    lost = lost_conditions(old, new, renames)
    facts = [f"the guard `{each}` was removed or changed" for each in lost]
    return facts if old.callers == new.callers else [*facts, *_of_callers(old, new, renames)]


def _of_callers(old: SiteEvidence, new: SiteEvidence, renames: Renames) -> Iterator[str]:
    before, after = _by_function(old), _by_function(new)
    gone = [name for name in before if renames.is_gone(name)]
    arrived = [name for name in after if name not in before]
    yield from (
        f"`{name}` is a new caller"
        for name in _unmatched(
            arrived, gone, lambda now, was: not _of_calls(before[was], after[now], renames)
        )
    )
    for name in after:
        if name in before:
            yield from (
                f"`{name}` {each}" for each in _of_calls(before[name], after[name], renames)
            )


def _of_calls(old: list[SiteCaller], new: list[SiteCaller], renames: Renames) -> list[str]:
    """Every call has to be at least as well guarded as an old call of its own."""

    def lost(now: SiteCaller, was: SiteCaller) -> list[str]:
        return lost_conditions(was, now, renames)

    def fits(now: SiteCaller, was: SiteCaller) -> bool:
        return (was.as_value or not now.as_value) and not lost(now, was)

    if len(new) > len(old):
        return [f"has {counted(len(new) - len(old), 'new call')}"]
    old, new = _without_shared(old, new), _without_shared(new, old)
    facts = []
    for call in _unmatched(new, old, fits):
        missing = min((lost(call, was) for was in old), key=len)
        facts += [f"no longer checks `{each}` before the call" for each in missing]
        if not missing:
            facts.append("now passes it as a value" if call.as_value else "has a new call")
    return list(dict.fromkeys(facts))


def _by_function(evidence: SiteEvidence) -> dict[str, list[SiteCaller]]:
    found = defaultdict(list)
    for caller in evidence.callers:
        found[caller.function].append(caller)
    return dict(found)


def _without_shared(calls: list[SiteCaller], others: list[SiteCaller]) -> list[SiteCaller]:
    shared = Counter((each.guard, each.as_value) for each in others)
    kept = []
    for call in calls:
        shared[call.guard, call.as_value] -= 1
        if shared[call.guard, call.as_value] < 0:
            kept.append(call)
    return kept


def _unmatched(new: Sequence[T], old: Sequence[T], fits: Callable[[T, T], bool]) -> list[T]:
    """What is left of `new` when as many as possible are each given one of `old` that fits."""
    holders: dict[int, T] = {}

    def place(item: T, tried: set[int]) -> bool:
        for index in sorted(range(len(old)), key=holders.__contains__):
            if index not in tried and fits(item, old[index]):
                tried.add(index)
                if index not in holders or place(holders[index], tried):
                    holders[index] = item
                    return True
        return False

    return [item for item in new if len(holders) == len(old) or not place(item, set())]
