"""A page's shell variables."""

import re
from collections.abc import Callable, Mapping

from truegreen.core.secrets import is_sample
from truegreen.core.step_errors import StepError
from truegreen.docs.session.store import NamedValues

BASE = "BASE"


class Variables:
    """A page's variables, and which parts of their values were captured from responses.

    `given` are the config's values, which win over the page's own assignments. `on_set` is told
    each name and value, so that secrets among them can be masked.
    """

    def __init__(
        self, given: Mapping[str, str], base_url: str, on_set: Callable[[str, str], None]
    ) -> None:
        self._on_set = on_set
        self._given = {name: value for name, value in given.items() if name != BASE}
        self._base_url = base_url
        self._values = NamedValues[str]()
        self._values.set(BASE, base_url)
        # For each variable, the parts of its value that were captured from responses.
        self._captured_in: dict[str, frozenset[str]] = {}
        # The captured values in all that was looked up since `take_captured` was called.
        self._captured: frozenset[str] = frozenset()
        if BASE in given:
            self.set(BASE, given[BASE])

    def inherit(self, other: "Variables") -> None:
        self._values.update(other._values)
        self._captured_in |= other._captured_in

    def lookup(self, name: str) -> str | None:
        if name in self._given:
            return self._given[name]
        value = self._values.get(name)
        if name in self._captured_in:
            self._captured |= self._captured_in[name]
        return value

    def assigned(self) -> list[str]:
        return [value for name, value in self._values.items() if name != BASE]

    def take_captured(self) -> frozenset[str]:
        """The captured values that were looked up since the last call."""
        captured, self._captured = self._captured, frozenset()
        return captured

    def set(
        self, name: str, value: str | StepError, captured: frozenset[str] = frozenset()
    ) -> None:
        self._values.set(name, self._rebased(value) if name == BASE else value)
        self._captured_in[name] = captured
        if isinstance(value, str) and (captured or not is_sample(value)):
            self._on_set(name, value)

    def _rebased(self, value: str | StepError) -> str:
        """The target's URL, with the path of the value that the page gives to `BASE`."""
        path = "" if isinstance(value, StepError) else re.sub(r"^(?:\w+://)?[^/]*", "", value)
        return re.sub(r"(?<=[^/])/(?!/).*", "", self._base_url) + path if path else self._base_url
