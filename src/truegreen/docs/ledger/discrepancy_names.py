"""How a row names the ways in which a step fails, such as `$.total: value` or `status: 404`."""

import re
from collections.abc import Callable, Collection, Sequence

from truegreen.docs.model import Discrepancy, StepResult

# Ends the name of a difference that is red. A row that lacks it excuses only an unmeasured one.
RED = " (red)"
# With one of these, a step says nothing about the drift that its row excuses.
UNANSWERED = ("target-unavailable", "no-answer", "blocked")

Mask = Callable[[str], str]


def differences_of(step: StepResult, mask: Mask) -> dict[str, list[Discrepancy]]:
    """Group a failed step's discrepancies by the names that a ledger row lists.

    A step that fails without any, as one that is not sent, gets its finding's code as the name.
    """
    finding = step.finding
    if finding is None or not finding.blocks_green:
        return {}
    named: dict[str, list[Discrepancy]] = {}
    for each in step.discrepancies:
        named.setdefault(_name(each, mask), []).append(each)
    if not named or (finding.outcome == "fail" and not any(x.endswith(RED) for x in named)):
        named[finding.code] = []
    return named


def after_unsettled_write(steps: Sequence[StepResult]) -> Sequence[StepResult]:
    """The steps that follow a 202 which no `settle` waited for, and so race with its work."""
    return next((steps[index + 1 :] for index, step in enumerate(steps) if step.is_unsettled), ())


def is_listed(name: str, listed: Collection[str]) -> bool:
    return name in listed or name + RED in listed


def _name(discrepancy: Discrepancy, mask: Mask) -> str:
    place = discrepancy.place
    if discrepancy.sort == "extra" and not discrepancy.is_red:
        # The key is data from the server, such as an id, so the next run may have another.
        place = re.sub(r"""(\.\w+|\[(['"]).*\2\])$""", ".*", place)
    return f"{mask(place)}: {discrepancy.sort}" + RED * discrepancy.is_red
