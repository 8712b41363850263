"""Matches stored entries to today's sites, across moves, renames and reworded messages."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

import msgspec
from msgspec.structs import replace

from truegreen.rejections.catalogue.shards import Stored
from truegreen.rejections.sites import Site, SiteEvidence, widened

# Past this many look-alikes, comparing each with each would not be linear.
_MOST_PAIRS = 2500


class _Mark(msgspec.Struct, eq=False):
    """What an entry and a site can be compared by."""

    index: int
    head: str
    path: str
    function: str
    digest: str
    repeat: str
    evidence: SiteEvidence | None


Feature = Callable[[_Mark], Hashable]


def stored_evidence(stored: Stored) -> SiteEvidence | None:
    try:
        return msgspec.convert(stored.entry.get("evidence"), SiteEvidence)
    except msgspec.ValidationError:
        return None


def follow(entries: Sequence[Stored], sites: Sequence[tuple[str, Site]]) -> dict[int, Stored]:
    """The entry of each `(head, site)`, by its index, wherever only one fits."""
    matcher = _Matcher(
        [_mark(at, each.head, each.key, stored_evidence(each)) for at, each in enumerate(entries)],
        [_mark(at, head, site.key, site.evidence) for at, (head, site) in enumerate(sites)],
    )
    # The number in `-2` is only a position: it decides after the conditions have had their say.
    for place in (_same_place_and_head, _same_place):
        matcher.by_conditions(place)
        matcher.by(place, lambda mark: mark.repeat)
        matcher.by(place)
    matcher.by_conditions(_moved)
    matcher.by(_moved)
    for alike in (_renamed, _moved_and_renamed, _reworded):
        matcher.by_conditions(alike)
    return {site: entries[entry] for site, entry in matcher.pairs.items()}


def _same_place_and_head(mark: _Mark) -> Hashable:
    return mark.head, mark.path, mark.function, mark.digest


def _same_place(mark: _Mark) -> Hashable:
    return mark.path, mark.function, mark.digest


def _moved(mark: _Mark) -> Hashable:
    return mark.head, mark.function, mark.digest


def _renamed(mark: _Mark) -> Hashable:
    return mark.head, mark.path, mark.digest


def _moved_and_renamed(mark: _Mark) -> Hashable:
    return mark.head, mark.digest


def _reworded(mark: _Mark) -> Hashable:
    return mark.head, mark.path, mark.function


def _mark(index: int, head: str, key: str, evidence: SiteEvidence | None) -> _Mark:
    place, _, tail = key.rpartition("#")
    path, _, function = place.rpartition(":")
    digest, _, repeat = tail.partition("-")
    return _Mark(index, head, path, function, digest, repeat, evidence)


class _Matcher:
    def __init__(self, old: list[_Mark], new: list[_Mark]) -> None:
        self._old = old
        self._new = new
        self.pairs: dict[int, int] = {}

    def by(self, *features: Feature) -> None:
        """Pair an entry and a site that alone have these features."""
        groups = self._groups(lambda mark: tuple(feature(mark) for feature in features))
        self._accept([(old[0], new[0]) for old, new in groups if len(old) == len(new) == 1])

    def by_conditions(self, alike: Feature) -> None:
        def guard(mark: _Mark) -> Hashable:
            return mark.evidence.guard if mark.evidence else mark

        def innermost(mark: _Mark) -> Hashable:
            return mark.evidence.guard[-1:] if mark.evidence else mark

        self.by(alike, guard)
        self.by(alike, innermost)
        for old, new in self._groups(alike):
            if len(old) * len(new) > _MOST_PAIRS:
                continue
            fits = [(was, now) for was in old for now in new if _is_no_wider(was, now)]
            uses = Counter(mark for pair in fits for mark in pair)
            self._accept([(was, now) for was, now in fits if uses[was] == uses[now] == 1])

    def _groups(self, feature: Feature) -> list[tuple[list[_Mark], list[_Mark]]]:
        paired = set(self.pairs.values())
        self._old = [mark for mark in self._old if mark.index not in paired]
        self._new = [mark for mark in self._new if mark.index not in self.pairs]
        groups: dict[Hashable, tuple[list[_Mark], list[_Mark]]] = defaultdict(lambda: ([], []))
        for side, marks in enumerate((self._old, self._new)):
            for mark in marks:
                groups[feature(mark)][side].append(mark)
        return list(groups.values())

    def _accept(self, pairs: list[tuple[_Mark, _Mark]]) -> None:
        self.pairs.update((now.index, was.index) for was, now in pairs)


def _is_no_wider(was: _Mark, now: _Mark) -> bool:
    if was.evidence is None or now.evidence is None or not was.evidence.guard:
        return False
    return not widened(replace(was.evidence, callers=()), replace(now.evidence, callers=()))
