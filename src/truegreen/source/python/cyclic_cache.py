"""A cache for lookups that may depend on themselves, as circular imports and aliases do."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")


class CyclicCache:
    """Memoises lookups so that no result depends on the order in which they are made.

    Inside a cycle a result depends on where the cycle was entered, so it is kept only for the
    outermost lookup that led there.
    """

    def __init__(self) -> None:
        self.settled: dict[Hashable, Any] = {}
        self._when_outermost: dict[Hashable, Any] = {}
        self._for_now: dict[Hashable, Any] = {}
        self._current: Hashable = None
        self._circles = 0

    def work_out(self, question: Hashable, work: Callable[[], T], meanwhile: T) -> T:
        """Compute a result not in `settled`. If `work` asks for it again, it gets `meanwhile`."""
        outer, circles = self._current, self._circles
        known = self._when_outermost if outer is None else self._for_now
        if question in known:
            self._circles += question != outer
            return cast(T, known[question])
        self._for_now[question], self._current = meanwhile, question
        try:
            answer = work()
        finally:
            self._current = outer
            if outer is None:
                self._for_now.clear()
        (self.settled if self._circles == circles else known)[question] = answer
        return answer
