"""Recognising calls of the functions that a project builds its errors with."""

from collections.abc import Sequence

from truegreen.source.model import last_name


class Helpers:
    def __init__(self, names: Sequence[str]) -> None:
        self._endings = tuple(f".{name}" for name in names)
        self.last_names = {last_name(name) for name in names}

    def include(self, *spellings: str) -> bool:
        """`fail` stands for `fail` and `x.fail`; `Parser.fail` also for it on a `Parser`."""
        return any(f".{each.replace(':', '.')}".endswith(self._endings) for each in spellings)
