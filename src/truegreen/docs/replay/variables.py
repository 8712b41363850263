"""A page's shell variables."""

import re
from collections.abc import Mapping

from truegreen.curl.errors import CurlProblem
from truegreen.docs.replay.evidence import Evidence
from truegreen.docs.replay.holdings import Holdings

BASE = "BASE"


class Variables:
    def __init__(self, given: Mapping[str, str], base_url: str, evidence: Evidence) -> None:
        self._evidence = evidence
        self._given = {name: value for name, value in given.items() if name != BASE}
        self._base_url = base_url
        self._values = Holdings[str]()
        self._values.set(BASE, base_url)
        self._live_parts: dict[str, frozenset[str]] = {}
        # The captured values in all that was looked up since `take_live` was called.
        self._live: frozenset[str] = frozenset()
        self.changes = 0
        if BASE in given:
            self.set(BASE, given[BASE])

    def inherit(self, other: "Variables") -> None:
        self._values.update(other._values)
        self._live_parts |= other._live_parts

    def lookup(self, name: str) -> str | None:
        if name in self._given:
            return self._given[name]
        value = self._values.get(name)
        if name in self._live_parts:
            self._live |= self._live_parts[name]
        return value

    def assigned(self) -> list[str]:
        return [value for name, value in self._values.items() if name != BASE]

    def take_live(self) -> frozenset[str]:
        live, self._live = self._live, frozenset()
        return live

    def set(self, name: str, value: str | CurlProblem, live: frozenset[str] = frozenset()) -> None:
        self._values.set(name, self._rebased(value) if name == BASE else value)
        self._live_parts[name] = live
        self.changes += 1
        if isinstance(value, str):
            self._evidence.remember_variable(name, value)

    def hide(self, name: str) -> None:
        self._values.remove(name)

    def _rebased(self, value: str | CurlProblem) -> str:
        """`$BASE` is the target whatever the page says, but the reader's would have this path."""
        path = "" if isinstance(value, CurlProblem) else re.sub(r"^(?:\w+://)?[^/]*", "", value)
        return re.sub(r"(?<=[^/])/(?!/).*", "", self._base_url) + path if path else self._base_url
