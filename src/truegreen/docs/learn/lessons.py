"""A lesson is one addition to the `[docs]` table, with its reason."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.wording import counted
from truegreen.docs.model import StepResult


class Lesson(Struct, frozen=True):
    """One setting to add. A list or a table is merged into `key`, and any other value sets it."""

    key: str
    value: Any
    reason: str
    # The steps whose verdict it is meant to change, or might.
    steps: Sequence[StepResult] = ()
    # If not, it is written as a comment, for the user to decide.
    is_decided: bool = True

    @property
    def name(self) -> str:
        """The key and the value, which identify a lesson whatever its reason."""
        return f"{self.key} {self.value}"

    @property
    def is_entry(self) -> bool:
        """Whether it adds a table to `[[docs.pages]]` or `[[docs.steps]]`."""
        return self.key in ("pages", "steps")

    @property
    def options(self) -> set[str]:
        """The keys that it sets, for all steps or in its entry."""
        return set(self.value[0]) if self.is_entry else {self.key}

    def undecided(self, why: str) -> "Lesson":
        return replace(self, reason=f"{self.reason}, but {why}", is_decided=False)


def with_lessons(docs: dict[str, Any], lessons: Iterable[Lesson]) -> dict[str, Any]:
    """A copy of the `[docs]` table with the decided lessons in it."""
    docs = deepcopy(docs)
    for lesson in lessons:
        if not lesson.is_decided:
            continue
        if isinstance(lesson.value, list):
            docs.setdefault(lesson.key, []).extend(lesson.value)
        elif isinstance(lesson.value, dict):
            docs.setdefault(lesson.key, {}).update(lesson.value)
        else:
            docs[lesson.key] = lesson.value
    return docs


def where(steps: Sequence[StepResult]) -> str:
    """For a reason: "in 3 steps, as on docs/a.md". It has no line, which would soon be wrong."""
    page = steps[0].page
    return f"on {page}" if len(steps) == 1 else f"in {counted(len(steps), 'step')}, as on {page}"
