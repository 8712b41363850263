"""Reads for which a page shows more than one answer, such as a leader's and a follower's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from truegreen.core.messages import SAFE_METHODS
from truegreen.docs.model import StepResult
from truegreen.docs.responses.severity import rate_value

# The answers to one request that each is compared with. A generated page may have thousands.
_MOST_COMPARED = 8


def alternatives(page: Iterable[StepResult]) -> Iterator[tuple[StepResult, StepResult]]:
    """Pair each read with a repeat of it whose shown answer tells of another state.

    With no write between them, one server cannot give both. Which keys it gives may depend on its
    state too.
    """
    earlier: dict[str, list[StepResult]] = defaultdict(list)
    for step in page:
        if step.method not in SAFE_METHODS:
            earlier.clear()
        elif step.expected.shown:
            repeats = earlier[" ".join(step.source.split())]
            for other in repeats[-_MOST_COMPARED:]:
                if _contradict(fields_shown(step), fields_shown(other)):
                    yield from ((step, other), (other, step))
            repeats.append(step)


def fields_shown(step: StepResult) -> dict[Any, Any]:
    """The JSON object that a step's page shows. Empty if it shows something else."""
    values = step.expected.shown and step.expected.shown.values
    return values[0] if values and isinstance(values[0], dict) else {}


def _contradict(one: dict[Any, Any], other: dict[Any, Any]) -> bool:
    """Whether a boolean or a word differs between two objects, and each has keys of its own."""
    return bool(one.keys() - other.keys() and other.keys() - one.keys()) and any(
        type(value) is type(other[key])
        and value != other[key]
        and rate_value(str(key), value, other[key], is_echoed=False) == "state"
        for key, value in one.items()
        if key in other
    )
