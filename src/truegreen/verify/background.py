"""Waiting for two things at once. `concurrent.futures` takes longer to import than this saves."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


def meanwhile(question: Callable[[], T]) -> Callable[[], T]:
    """Starts asking now, and gives a function that waits for the answer."""
    answers: list[T] = []

    def ask() -> None:
        with suppress(Exception):
            answers.append(question())

    def answer() -> T:
        thread.join()
        # Asked again, it raises where that can be handled.
        return answers[0] if answers else question()

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    return answer
