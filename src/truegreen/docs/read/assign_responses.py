"""Deciding which of a block's commands each shown response belongs to."""

from truegreen.docs.model import Step
from truegreen.docs.responses.parse import (
    Shown,
    split_values,
)


def assign_responses(steps: list[Step], responses: list[Shown]) -> list[Shown]:
    """Give N responses to N commands in order, or else the last response to the last command.

    Returns the responses that are left over.
    """
    if len(steps) == len(responses) == 1:
        steps[0].expected.shown = responses[0]
        return []
    printing = [step for step in steps if step.capture is None]
    parts = responses
    if len(steps) > 1 and len(responses) == 1 and _has_several_values(responses[0]):
        parts = split_values(responses[0])
    for takers in (printing, steps):
        if len(takers) == len(parts) > 1:
            for step, part in zip(takers, parts, strict=True):
                step.expected.shown = part
            return []
    steps[-1].expected.shown = responses[-1]
    return responses[:-1]


def _has_several_values(shown: Shown) -> bool:
    values = shown.values or ()
    return len(values) > 1 and ... not in values and not (shown.heads or shown.problem)
