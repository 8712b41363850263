"""Where shown JSON and live JSON differ."""

from enum import Enum
from itertools import pairwise
from typing import Any

from msgspec import Struct

from truegreen.core.step_errors import Unsupported
from truegreen.docs.responses.echoed_values import EchoedValues
from truegreen.docs.responses.json_paths import JsonPath
from truegreen.docs.responses.policy import Policy
from truegreen.docs.responses.unordered import assign

TYPE_NAMES = {
    dict: "an object",
    list: "an array",
    str: "a string",
    int: "a number",
    float: "a number",
    bool: "a boolean",
    type(None): "null",
}
MAX_TRIALS = 500_000
_LEFT_OUT = (..., "...", "..", "…")


class Absent(Enum):
    """Stands for the side of a difference that lacks the key or the item."""

    ABSENT = 0


ABSENT = Absent.ABSENT


class Difference(Struct, gc=False):
    """One place where shown and live JSON differ. Either side may be `ABSENT`.

    Positions in `path` are those of the shown arrays.
    """

    path: JsonPath
    shown: Any
    live: Any


class Matcher:
    """Walks shown and live JSON together, and collects their `differences`."""

    def __init__(self, policy: Policy, sent: EchoedValues) -> None:
        self._sent = sent
        self._whole: list[Any] = []
        self.differences: list[Difference] = []
        # Shown values that say more than a type, and were found.
        self.literals: list[tuple[Any, JsonPath]] = []
        self._ids = policy.ids
        self._policy = policy
        self._trials: dict[tuple[JsonPath, int], bool] = {}

    def compare(self, shown: list[Any], live: list[Any]) -> None:
        """Compare two responses. Each is a list, since a response may hold several JSON values."""
        moves, self._whole = self._ids.moves, shown
        self._in_order(shown, live, ())
        if self.differences and self._ids.moves != moves:
            # A link may come before the id that it holds.
            self.differences, self.literals, self._trials = [], [], {}
            self._in_order(shown, live, ())

    def match(self, shown: Any, live: Any, path: JsonPath) -> None:
        kind = type(shown)
        if kind is not type(live) or kind is str:
            if shown in _LEFT_OUT:
                return
            if TYPE_NAMES[kind] != TYPE_NAMES[type(live)]:
                self.differences.append(Difference(path, shown, live))
                return
        if self._policy.is_ignored(path):
            self._policy.carry_ignored(shown, live, path)
            return
        if kind is dict:
            self._object(shown, live, path)
        elif kind is list:
            self._array(shown, live, path)
        elif self._policy.agree(shown, live, path):
            self.literals.append((shown, path))
        elif not self._policy.is_shape_only or self._is_determined(shown, live, path):
            self.differences.append(Difference(path, shown, live))
        else:
            self._policy.carry_token(shown, live, path)

    def _is_determined(self, shown: Any, live: Any, path: JsonPath) -> bool:
        """Whether the request fixes this value, so that even `shape` compares it."""
        is_field = len(path) > 1 and all(isinstance(step, str) for step in path[1:])
        return is_field and self._sent.determines(str(path[-1]), shown, live, self._whole)

    def _object(self, shown: dict[Any, Any], live: dict[str, Any], path: JsonPath) -> None:
        missing = 0
        for key, value in shown.items():
            if key in live:
                self.match(value, live[key], (*path, key))
            elif key is not ...:
                missing += 1
                self.differences.append(Difference((*path, key), value, ABSENT))
        is_open = ... in shown
        # Beside a key that is missing, one that is not shown may be its new name.
        if (missing and missing == len(shown) - 1) if is_open else missing or self._policy.is_exact:
            extra = [key for key in live if key not in shown]
            self.differences += [Difference((*path, key), ABSENT, live[key]) for key in extra]

    def _array(self, shown: list[Any], live: list[Any], path: JsonPath) -> None:
        if self._policy.is_shape_only and live and (items := _items(shown)):
            for item in live:
                # If no other fits, the last is the one to compare it with anyway.
                fitting = (n for n in items[:-1] if self._fits(shown[n], item, (*path, n)))
                index = next(fitting, items[-1])
                self.match(shown[index], item, (*path, index))
        elif self._policy.is_unordered(path):
            self._in_any_order(shown, _items(shown), live, path)
        else:
            self._in_order(shown, live, path)

    def _in_order(self, shown: list[Any], live: list[Any], path: JsonPath) -> None:
        if any(map(shown.__contains__, _LEFT_OUT)):
            self._around_gaps(shown, live, path)
        elif len(shown) == len(live):
            for index, item in enumerate(shown):
                self.match(item, live[index], (*path, index))
        else:
            self._run(shown, range(len(shown)), live, range(len(live)), path)
            self._extra(live[len(shown) :], len(shown), path)

    def _around_gaps(self, shown: list[Any], live: list[Any], path: JsonPath) -> None:
        gaps = [index for index, item in enumerate(shown) if item in _LEFT_OUT]
        position = min(gaps[0], len(live))
        tail = range(gaps[-1] + 1, len(shown))
        end = max(len(live) - len(tail), position)
        self._run(shown, range(gaps[0]), live, range(position), path)
        for before, after in pairwise(gaps):
            run = range(before + 1, after)
            starts = range(position, end - len(run) + 1)
            fitting = (n for n in starts if self._run_fits(shown, run, live, n, path))
            position = next(fitting, position)
            self._run(shown, run, live, range(position, end), path)
            position = min(position + len(run), end)
        self._run(shown, tail, live, range(end, len(live)), path)

    def _run(
        self, shown: list[Any], run: range, live: list[Any], room: range, path: JsonPath
    ) -> None:
        for index, position in zip(run, room, strict=False):
            self.match(shown[index], live[position], (*path, index))
        for index in run[len(room) :]:
            self.differences.append(Difference((*path, index), shown[index], ABSENT))

    def _run_fits(
        self, shown: list[Any], run: range, live: list[Any], start: int, path: JsonPath
    ) -> bool:
        pairs = enumerate(run, start)
        return all(self._fits(shown[n], live[at], (*path, n)) for at, n in pairs)

    def _in_any_order(
        self, shown: list[Any], items: list[int], live: list[Any], path: JsonPath
    ) -> None:
        partners = assign(
            items, len(live), lambda n, at: self._fits(shown[n], live[at], (*path, n))
        )
        spare = sorted(set(range(len(live))) - set(partners.values()), reverse=True)
        for index in items:
            if index in partners or spare:
                position = partners[index] if index in partners else spare.pop()
                self.match(shown[index], live[position], (*path, index))
            else:
                self.differences.append(Difference((*path, index), shown[index], ABSENT))
        if len(items) == len(shown):
            self._extra([live[position] for position in reversed(spare)], len(shown), path)

    def _extra(self, items: list[Any], start: int, path: JsonPath) -> None:
        for index, item in enumerate(items, start):
            self.differences.append(Difference((*path, index), ABSENT, item))

    def _fits(self, shown: Any, live: Any, path: JsonPath) -> bool:
        """Whether two values would match, recording no difference and binding no id.

        Results are cached, since repeating a try would double the work at each depth.
        """
        if (path, id(live)) not in self._trials:
            if len(self._trials) >= MAX_TRIALS:
                raise Unsupported(
                    f"pairing the arrays' items takes over the limit of {MAX_TRIALS:,} tries"
                )
            self._trials[path, id(live)] = self._trial(shown, live, path)
        return self._trials[path, id(live)]

    def _trial(self, shown: Any, live: Any, path: JsonPath) -> bool:
        differences, literals = len(self.differences), len(self.literals)
        bound = len(self._ids.bound)
        self.match(shown, live, path)
        fits = len(self.differences) == differences
        del self.differences[differences:], self.literals[literals:]
        self._ids.forget_since(bound)
        return fits


def _items(shown: list[Any]) -> list[int]:
    return [index for index, item in enumerate(shown) if item not in _LEFT_OUT]
