"""The commas, blanks and comments in a shown object or list, and which member each belongs to."""

import re
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from truegreen.docs.responses.json_paths import JsonPath
from truegreen.docs.responses.loose_json import JsonNode, read_values

_COMMENT = r"(?://|#)[^\n]*|/\*(?s:.*?)\*/"


class Slot(Struct, frozen=True):
    """A member's text, with the comments on the lines above it and on the rest of its line."""

    text: str
    # `None` for a new member, which is set like its neighbours.
    before: str | None = None
    after: str = ""
    # Authors leave out the comma next to `...`.
    has_comma: bool = True
    is_first: bool = False

    @property
    def has_comment(self) -> bool:
        return bool(self.after.strip() or (self.before or "").strip())

    def holding(self, text: str) -> "Slot":
        return replace(self, text=text)


class Layout:
    """Splits the text of an object or a list into its members, and joins edited ones again.

    The node that `is_root` holds a response's values, with neither brackets nor commas. A shown
    fragment such as `"hits": []` has commas but no brackets.
    """

    def __init__(self, text: str, node: JsonNode, *, is_root: bool) -> None:
        has_brackets = not is_root and text[node.start] in "{["
        edge, members = int(has_brackets), node.members
        starts = [node.start + edge, *(member.node.end for member in members)]
        ends = [*(member.start for member in members), node.end - edge]
        gaps = [_split(text[start:end]) for start, end in zip(starts, ends, strict=True)]
        self._has_brackets, self._is_root = has_brackets, is_root
        self._opening = text[node.start : node.start + edge] + gaps[0][0]
        self._closing = gaps[-1][1] + text[node.end - edge : node.end]
        self._has_last_comma = gaps[-1][2]
        self.slots = [
            Slot(
                text[member.start : member.node.end], before, after, has_comma, member is members[0]
            )
            for member, (_, before, _), (after, _, has_comma) in zip(
                members, gaps[:-1], gaps[1:], strict=True
            )
        ]
        self.slots[-1] = replace(self.slots[-1], has_comma=not is_root or self._has_last_comma)
        self.is_inline = has_brackets and "\n" not in gaps[0][1]
        self._first_blank = re.split(_COMMENT, gaps[0][1])[-1] if self.is_inline else ""

    @property
    def has_comments(self) -> bool:
        """Whether a member has a comment beside it or inside it."""
        outside_strings = (re.sub(r'"(?>[^"\\]|\\.)*+"', "", slot.text) for slot in self.slots)
        is_inside = any(re.search(_COMMENT, each) for each in outside_strings)
        return is_inside or any(slot.has_comment for slot in self.slots)

    def joined(self, slots: list[Slot], margin: str) -> str:
        """The node's text with these members. `margin` is the indent of their lines."""
        if not slots:
            return self._opening[:1] + self._closing[-1:]
        text, after = self._opening, self._opening[1:]
        for index, slot in enumerate(slots):
            text += self._before(slot, index, margin, _ends_in_line_comment(after)) + slot.text
            is_last = index == len(slots) - 1
            has_comma = slot.has_comma and not (self._is_root and slot.before is None)
            after = slot.after
            text += "," * (self._has_last_comma if is_last else has_comma) + after
        is_swallowed = _ends_in_line_comment(after) and self._closing[:1] not in ("\n", "")
        return text + f"\n{margin}" * is_swallowed + self._closing

    def _before(self, slot: Slot, index: int, margin: str, needs_new_line: bool) -> str:
        """The blanks and comments to put before a member, adjusted if it is newly first or not."""
        before = slot.before
        if before is None or not (before.strip() or slot.is_first == (index == 0)):
            is_on_own_line = not self.is_inline and (self._has_brackets or index)
            before = f"\n{margin}" if is_on_own_line else " " if index else self._first_blank
        return f"\n{margin}{before.lstrip()}" if needs_new_line and before[:1] != "\n" else before


def is_enumeration(body: str, path: JsonPath) -> bool:
    """Whether the shown list at `path` names a fixed set of words, such as roles.

    Such a list is told from sample data by the comments that explain its items.
    """
    if not re.search(_COMMENT, body):
        return False
    node = read_values(body)[0]
    for step in path:
        node = next(member.node for member in reversed(node.members) if member.key == step)
    are_words = isinstance(node.value, list) and {type(each) for each in node.value} == {str}
    return are_words and Layout(body, node, is_root=not path).has_comments


@lru_cache(maxsize=256)
def _split(gap: str) -> tuple[str, str, bool]:
    """The parts of a gap that belong to the members before and after it, and if it has a comma."""
    code = re.sub(_COMMENT, lambda found: "c" * len(found[0]), gap)
    comma, line_end = code.find(","), code.find("\n")
    cut = line_end if line_end >= 0 else comma if comma >= 0 else len(code.rstrip())
    after, before = (
        gap[start:end] if not start <= comma < end else gap[start:comma] + gap[comma + 1 : end]
        for start, end in ((0, cut), (cut, len(gap)))
    )
    return after, before, comma >= 0


def _ends_in_line_comment(text: str) -> bool:
    return any(not found[0].startswith("/*") for found in re.finditer(_COMMENT, text))
