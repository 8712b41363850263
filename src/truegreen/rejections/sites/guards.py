"""Finds the conditions that a guard has lost, allowing for renamed locals and functions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from truegreen.rejections.sites.model import FunctionIndex, SiteCaller, SiteEvidence
from truegreen.source.model import CALLED, ELSE_OF, LATER_ARM, THEN

# Strings are single tokens, so that a word in one is never taken for a name.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|\w+|\S""")
_THEN = _TOKEN.findall(THEN)


class Renames:
    """Which changes of name are no more than that."""

    def __init__(self, functions: FunctionIndex | None) -> None:
        self._functions = functions

    def is_gone(self, function: str) -> bool:
        return self._functions is not None and not self._functions.exists(function)

    def allow(
        self, old: str, new: str, before: Mapping[str, str], after: Mapping[str, str]
    ) -> bool:
        if old == new:
            return True
        if old not in before or new not in after:
            return False
        was, now = set(before[old].split(", ")), set(after[new].split(", "))
        is_function = CALLED in was and CALLED in now
        if is_function and self._functions is not None and not self._functions.uses(old):
            return True
        # The function that gave a local its value may have been renamed along with it.
        return any(
            first == second != CALLED or self._are_same_call(first, second, before, after)
            for first in was
            for second in now
        )

    def _are_same_call(
        self, old: str, new: str, before: Mapping[str, str], after: Mapping[str, str]
    ) -> bool:
        (old, _, old_rank), (new, _, new_rank) = old.partition("()"), new.partition("()")
        are_functions = before.get(old) == after.get(new) == CALLED
        return are_functions and old_rank == new_rank and self.allow(old, new, before, after)


def lost_conditions(
    old: SiteEvidence | SiteCaller, new: SiteEvidence | SiteCaller, renames: Renames
) -> list[str]:
    """The conditions of the old guard that the new one does not uphold."""
    needed = Counter(each for each in old.guard if not each.startswith(LATER_ARM))
    offered = Counter(each for condition in new.guard for each in _upheld_by(condition))
    if not needed - offered:
        return []
    names = {*old.names, *new.names}
    candidates = defaultdict(list)
    for text in offered.elements():
        candidates[_skeleton(_TOKEN.findall(text), names)].append(text)

    def find(tokens: list[str]) -> str | None:
        for text in candidates[_skeleton(tokens, names)]:
            pairs = zip(tokens, _TOKEN.findall(text), strict=True)
            if all(renames.allow(was, now, old.names, new.names) for was, now in pairs):
                return text
        return None

    lost = []
    for condition in needed.elements():
        tokens = _TOKEN.findall(condition)
        if upholding := find(tokens):
            candidates[_skeleton(tokens, names)].remove(upholding)
        elif not any(map(find, _outer_exits(tokens))):
            lost.append(condition)
    return lost


def _upheld_by(condition: str) -> Iterator[str]:
    """An arm is the same arm when it has moved below the site's own, or into an `else`."""
    yield (
        condition.replace(LATER_ARM, "unless", 1) if condition.startswith(LATER_ARM) else condition
    )
    if condition.startswith(f"unless {ELSE_OF}") and THEN in condition:
        yield f"unless {condition.partition(THEN)[2]}"


def _skeleton(tokens: list[str], names: set[str]) -> tuple[str, ...]:
    return tuple("" if token in names else token for token in tokens)


def _outer_exits(tokens: list[str]) -> list[list[str]]:
    """An arm that now always leaves upholds every exit that was nested in it."""
    return [tokens[:end] for end in range(len(tokens)) if tokens[end : end + len(_THEN)] == _THEN]
