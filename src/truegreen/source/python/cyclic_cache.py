"""Remembering answers that may depend on themselves, as imports and aliases can."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")


class CyclicCache:
    """What a question gives never depends on which others were asked before it.

    Inside a circle an answer depends on where the circle was entered, so it is kept only for
    the outermost question that led there.
    """

    def __init__(self) -> None:
        self.settled: dict[Hashable, Any] = {}
        self._when_outermost: dict[Hashable, Any] = {}
        self._for_now: dict[Hashable, Any] = {}
        self._current: Hashable = None
        self._circles = 0

    def work_out(self, question: Hashable, work: Callable[[], T], meanwhile: T) -> T:
        """For a question that is not settled. `work` gets `meanwhile` if it asks it again."""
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
