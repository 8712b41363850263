"""Following control flow, to know which conditions lead to each place in a file."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from msgspec import Struct

from truegreen.source.model import (
    ELSE_OF,
    LATER_ARM,
    THEN,
    Condition,
    Place,
    SourceModule,
    TooComplex,
)
from truegreen.source.scope import Scope, merge

T = TypeVar("T")
# "leave", "break", "continue", or "continue" and a label. The shorter the way, the sooner it sorts.
How = str

# Each check in a function is part of the guard of all that follows it, so this grows as a square.
MAX_GUARD_WORK = 2_000_000


class Test(Struct, frozen=True, gc=False):
    text: str
    names: str = ""
    # Set where the test compares one subject with constants, as an arm of a switch does.
    subject: str = ""
    values: frozenset[str] = frozenset()

    def excludes(self, other: "Test") -> bool:
        same_subject = bool(self.subject) and self.subject == other.subject
        return same_subject and self.values.isdisjoint(other.values)


class Exit(Struct, frozen=True, gc=False):
    """A way out of a statement other than its end. With no `path` it is always taken."""

    how: How
    path: tuple[Test, ...] = ()


Exits = Sequence[Exit]
LEAVE = (Exit("leave"),)


class Arm(Struct, gc=False):
    test: Test
    body: Callable[[], Exits]
    # Walks the test itself, which runs before it is known to hold.
    header: Callable[[], object] | None = None
    # The single values of an arm that lists several.
    choices: Sequence[Test] = ()


class _Outcome(Struct, gc=False):
    scope: Scope
    exits: Exits = ()
    # Not empty if the branch never runs to its end.
    ways_out: Sequence[How] = ()


class Flow:
    """The position of a walk: its function, the conditions that hold, and the visible locals."""

    def __init__(self, module: SourceModule, function: str) -> None:
        self.module = module
        self.function = function
        self.guard: tuple[int, ...] = ()
        self.scope: Scope = {}
        # For each of the module's conditions, the test that it rules out.
        self._ruled_out: list[Test | None] = []
        self._place = Place("", ())
        self._work = 0

    def place(self) -> int:
        if self._place.guard is not self.guard or self._place.function is not self.function:
            self._place = Place(self.function, self.guard)
            self.module.places.append(self._place)
        return len(self.module.places) - 1

    def use(self, table: dict[str, list[int]], reference: str) -> None:
        if reference in table:
            table[reference].append(self.place())
        else:
            table[reference] = [self.place()]

    def block(self, statements: Iterable[T], visit: Callable[[T], Exits]) -> Exits:
        """Walk statements. The guard that this leaves behind is not to be relied on."""
        found: list[Exit] = []
        exits: Exits = ()
        for statement in statements:
            if exits:
                self.rule_out(exits)
            exits = visit(statement)
            found += exits
        return found

    def rule_out(self, exits: Exits) -> None:
        """What follows runs only if none of these exits was taken."""
        if len(exits) == 1 and exits[0].path:
            self._add("unless", [_nested(exits[0].path)])
            return
        paths = {tuple([test.text for test in each.path]): each.path for each in exits}
        if () in paths:
            self._add("never", [Test("reached")])
            return
        # How an arm leaves is of no concern once it always does.
        outermost = [
            _nested(paths[texts])
            for texts in sorted(paths)
            if not any(texts[:end] in paths for end in range(1, len(texts)))
        ]
        self._add("unless", outermost)

    def assume(self, test: Test, word: str = "if") -> None:
        self._forget_excluded(test)
        self._add(word, [test])

    def choose(self, arms: Sequence[Arm], default: Callable[[], Exits] | None = None) -> Exits:
        """Walk the arms of an `if` chain or of a switch."""
        guard, scope = self.guard, self.scope
        is_switch = len(arms) < 2 or _are_disjoint(arms)
        outcomes = []
        for index, arm in enumerate(arms):
            if not is_switch:
                self._add("unless", _rivals(arm, arms[:index]))
                self._add(LATER_ARM, _rivals(arm, arms[index + 1 :]))
            if arm.header:
                arm.header()
            self.assume(arm.test)
            outcomes.append(self._branch(arm.choices or [arm.test], arm.body))
            self.guard = guard
        if default:
            siblings = _tests(arms)
            self._add("unless", siblings)
            outcomes.append(self._branch([_else_of(test) for test in siblings], default))
            self.guard = guard
        going_on = [each.scope for each in outcomes if not each.ways_out]
        if going_on:
            merge(scope, going_on, is_exhaustive=default is not None)
        found = [each for outcome in outcomes for each in outcome.exits]
        if default and not going_on:
            found.append(Exit(min(how for each in outcomes for how in each.ways_out)))
        return found

    def repeat(
        self, test: Test, body: Callable[[], Exits], otherwise: Callable[[], Exits] | None = None
    ) -> Exits:
        """Walk a loop. `otherwise` runs when it ends without a `break`."""
        guard = self.guard
        self.assume(test, "inside")
        rounds = self._branch([test], body)
        self.guard = guard
        merge(self.scope, [rounds.scope], is_exhaustive=False)
        found = [each for each in rounds.exits if each.how not in ("break", "continue")]
        if otherwise:
            self.rule_out([each for each in rounds.exits if each.how != "continue"])
            end = self._branch([_else_of(test)], otherwise)
            self.guard = guard
            merge(self.scope, [end.scope], is_exhaustive=False)
            found += end.exits
        return found

    def _branch(self, tests: Sequence[Test], body: Callable[[], Exits]) -> _Outcome:
        outer, self.scope = self.scope, self.scope.copy()
        exits = body()
        inner, self.scope = self.scope, outer
        if not exits:
            return _Outcome(inner)
        self._spend(len(tests) * len(exits))
        return _Outcome(inner, under(tests, exits), [x.how for x in exits if not x.path])

    def _forget_excluded(self, test: Test) -> None:
        """Inside `op == "b"`, an earlier exit on `op == "a"` keeps nothing out."""
        if test.subject:
            self.guard = tuple(
                index
                for index in self.guard
                if not ((other := self._ruled_out[index]) and test.excludes(other))
            )

    def _add(self, word: str, tests: Sequence[Test]) -> None:
        conditions, added = self.module.conditions, []
        for test in tests:
            added.append(len(conditions))
            conditions.append(Condition(f"{word} {test.text}", test.names))
            self._ruled_out.append(test if word == "unless" else None)
        self.guard = (*self.guard, *added)
        self._spend(len(self.guard))

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > 2 * MAX_GUARD_WORK:
            raise TooComplex(f"its guards hold more than {MAX_GUARD_WORK:,} conditions in all")


def always(exits: Exits) -> bool:
    return any(not each.path for each in exits)


def under(tests: Sequence[Test], exits: Exits) -> list[Exit]:
    return [Exit(each.how, (test, *each.path)) for each in exits for test in tests]


def may_leave(helper: str) -> Exits:
    """A helper that is called for its effect may raise, or may only record the error."""
    return [Exit("leave", (Test(f"{helper}() stops"),))]


def _else_of(test: Test) -> Test:
    return Test(ELSE_OF + test.text, test.names)


def _nested(path: tuple[Test, ...]) -> Test:
    if len(path) == 1:
        return path[0]
    names = "".join([test.names for test in path])
    return Test(THEN.join(test.text for test in path), names, path[0].subject, path[0].values)


def _tests(arms: Sequence[Arm]) -> list[Test]:
    tests = (test for arm in arms for test in arm.choices or [arm.test])
    return sorted(tests, key=lambda test: test.text)


def _rivals(arm: Arm, others: Sequence[Arm]) -> list[Test]:
    return [test for test in _tests(others) if not arm.test.excludes(test)]


def _are_disjoint(arms: Sequence[Arm]) -> bool:
    subjects = {arm.test.subject for arm in arms}
    values = [value for arm in arms for value in arm.test.values]
    return len(subjects) == 1 and "" not in subjects and len(values) == len(set(values))
