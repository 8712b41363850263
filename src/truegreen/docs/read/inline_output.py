"""Finding a command's output in its own block: in the lines below it, or in comments."""

import re
from itertools import islice, takewhile

from msgspec import Struct

from truegreen.docs.claim_patterns import ARROW
from truegreen.docs.model import Step
from truegreen.docs.read.prose_hints import is_about_answer
from truegreen.docs.responses.parse import (
    Shown,
    is_connection_log,
    is_json_scalar,
    looks_like_json,
    read_shown,
    starts_with_head,
)

# Comments such as `# [optional]` start as JSON would, and each try reads to the last comment.
_MOST_FALSE_STARTS = 50
_COMMENT = r"[ \t]*#+>? ?"
_WORDS = r"(?:[\w ]{0,20} )?(?:response|output|returns|result)s?\s*"
_LABEL = rf"(?:{ARROW}(?:\d{{3}}\b[\w ]*?)?|{_WORDS}:?)\s*"


class BareText(Struct):
    """Output that is neither JSON nor HTTP, where text is not compared by default."""

    line: int
    lines: list[str]


def output_after(lines: list[str], line: int, allows_text: bool) -> list[Shown] | BareText | None:
    """The responses in the lines below a command, of which the first is line `line` of the page."""
    lines = _out_of_block_comment(lines)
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
        # After a comment that does not announce output, the text is the next command.
        above = lines[start - 1].strip() if start else ""
        is_command = above.startswith("#") and not is_about_answer(above)
        is_other = is_command or is_connection_log("\n".join(output))
        text = None if is_other else BareText(line + start, output)
        return output_in_comments(lines[:start], line) or text
    # Prometheus metrics start with comments of their own.
    start = 0 if re.match(r"# (?:HELP|TYPE) ", lines[0]) else start
    return read_shown(lines[start : plain[-1] + 1], line + start)


def _out_of_block_comment(lines: list[str]) -> list[str]:
    """Blank the first and last line of `<<END ... END`, which shell scripts use as a comment."""
    opening = re.fullmatch(r"""\s*(?:: +)?<<-? ?['"]?(\w+)['"]?\s*""", lines[0]) if lines else None
    ends = [n for n, each in enumerate(lines) if each.strip() == opening[1]] if opening else []
    return ["", *lines[1 : ends[0]]] if ends else lines


def output_in_comments(lines: list[str], line: int) -> list[Shown] | None:
    """JSON or an HTTP response that is commented out, with or without a label such as `=>`."""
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


def value_in_comments(
    lines: list[str], line: int, step: Step, allows_text: bool
) -> Shown | BareText | None:
    """A short output such as `# => "Ann"` or `# Output: pong`, in the comment next to a command."""
    found = re.match(rf"{_COMMENT}\s*({ARROW}|{_WORDS}:\s*)?", lines[0], re.IGNORECASE)
    if not found:
        return None
    label, value = found[1], lines[0][found.end() :]
    if label and not value and (below := re.match(_COMMENT, "".join(lines[1:2]))):
        value, line = lines[1][below.end() :], line + 1
    # After an arrow, a number is a status claim unless a filter may have printed it.
    if re.match(r"(?:HTTP )?[1-5]\d\d\b" if step.filters else r"(?:HTTP )?\d", value):
        return None
    if is_json_scalar(value) and (label or (step.filters and value[0] == '"')):
        return read_shown([value], line)[0]
    if not (label and value.strip()):
        return None
    return read_shown([value], line)[0] if allows_text else BareText(line, [value])
