"""The output that stands in a recipe's own block, and giving each command its own."""

import re
from itertools import islice, takewhile

from truegreen.docs.model import Step
from truegreen.docs.responses.parse import (
    Shown,
    looks_like_json,
    read_shown,
    split_values,
    starts_with_head,
)

# Comments such as `# [optional]` start as JSON would.
_MOST_FALSE_STARTS = 50
_COMMENT = r"[ \t]*#+>? ?"
_LABEL = (
    r"(?:(?:[-=]+>|→)\s*(?:\d{3}\b[\w ]*?)?"
    r"|(?:[\w ]{0,20} )?(?:response|output|returns|result)s?\s*:?)\s*"
)


def output_after(lines: list[str], line: int, allows_text: bool) -> list[Shown] | int | None:
    """What the lines after a command show; or the line of output that is not to be compared."""
    plain = [
        n for n, each in enumerate(lines) if each.strip() and not each.lstrip().startswith("#")
    ]
    if not plain:
        return output_in_comments(lines, line)
    start = plain[0]
    if len(plain) > 1 and re.fullmatch(_LABEL, lines[start].strip(), re.IGNORECASE):
        start = plain[1]
    output = lines[start : plain[-1] + 1]
    if looks_like_json("\n".join(output)) or starts_with_head(output):
        return read_shown(output, line + start)
    if not allows_text:
        return output_in_comments(lines[:start], line) or line + start
    # Metrics start with comments of their own.
    start = 0 if re.match(r"# (?:HELP|TYPE) ", lines[0]) else start
    return read_shown(lines[start : plain[-1] + 1], line + start)


def output_in_comments(lines: list[str], line: int) -> list[Shown] | None:
    bare = [each[found.end() :] if (found := re.match(_COMMENT, each)) else None for each in lines]
    opening = rf"(?:\s*{_LABEL})?(?=\s*(?:[{{\[]|HTTP/))"
    starts = (
        (start, text[found.end() :])
        for start, text in enumerate(bare)
        if text and (found := re.match(opening, text, re.IGNORECASE))
    )
    for start, first in islice(starts, _MOST_FALSE_STARTS):
        output = [
            first,
            *(each or "" for each in takewhile(lambda each: each is not None, bare[start + 1 :])),
        ]
        if looks_like_json("\n".join(output)) or starts_with_head(output):
            return read_shown(output, line + start)
        # As with `# []`, and then a comment about the next command.
        if looks_like_json(first):
            return read_shown([first], line + start)
    return None


def pair(steps: list[Step], responses: list[Shown]) -> list[Shown]:
    """N responses go to N commands in order, and any other number to the last. Gives those left."""
    if len(steps) == len(responses) == 1:
        steps[0].expected.shown = responses[0]
        return []
    printing = [step for step in steps if step.capture is None]
    parts = responses
    if len(steps) > 1 and len(responses) == 1 and _are_several(responses[0]):
        parts = split_values(responses[0])
    for takers in (printing, steps):
        if len(takers) == len(parts) > 1:
            for step, part in zip(takers, parts, strict=True):
                step.expected.shown = part
            return []
    steps[-1].expected.shown = responses[-1]
    return responses[:-1]


def _are_several(shown: Shown) -> bool:
    values = shown.values or ()
    return len(values) > 1 and ... not in values and not (shown.heads or shown.problem)
