"""JSON as docs show it: with comments, trailing commas and `...`, one value or several."""

import json
import re
from typing import Any

from msgspec import Struct

MAX_DEPTH = 100

_DOTS = r"(?:\.{2,}|…+)"
# Blanks and comments, except a comment that starts with dots: that stands for what is left out.
_GAP = rf"(?>\s+|(?://|#)(?![ \t]*{_DOTS}).*|/\*(?!\s*{_DOTS})(?s:.*?)\*/)*+"
_LEFT_OUT = (
    rf"(?://|#)[ \t]*{_DOTS}.*|/\*\s*{_DOTS}(?s:.*?)\*/|[<(]{_DOTS}[>)]"
    rf"|<+[A-Za-z][^<>\"\n]{{0,80}}>+"
    rf"|{_DOTS}(?: ?[A-Za-z(][\w ()]*{_DOTS}?)?"
)
_KEY = r'"(?>[^"\\\n]|\\.)*+"[ \t]*:'
_SCALAR = (
    r'"(?>[^"\\]|\\.)*+"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?(?!\w)|(?:true|false|null)\b'
)


class NotJson(ValueError):
    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


class JsonNode(Struct):
    """A JSON value and its offsets in the text.

    In `value`, Python's `...` stands for what the page leaves out: a value, some items, or as a
    key some more members.
    """

    value: Any
    start: int
    end: int
    members: "list[Member]" = []


class Member(Struct):
    # A name in an object, or a position in an array.
    key: Any
    start: int
    node: JsonNode


def read_values(text: str) -> tuple[JsonNode, NotJson | None]:
    """The JSON values in `text` as one array, and the error that ended them early, if any."""
    reader = _Reader(text)
    root = JsonNode([], 0, len(text))
    try:
        while (start := reader.skip_gap()) < len(text):
            node = reader.bare_members() if reader.is_at_key() else reader.value(0)
            root.members.append(Member(len(root.value), start, node))
            root.value.append(node.value)
            reader.skip_gap()
            # zsh marks output that lacks a last newline with `%`.
            _ = reader.take(",") or reader.take("%")
    except NotJson as error:
        return root, error
    return root, None


class _Reader:
    """A recursive descent parser that keeps each value's offsets."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self._gap, self._left_out, self._scalar = map(re.compile, (_GAP, _LEFT_OUT, _SCALAR))

    def skip_gap(self) -> int:
        self._match(self._gap)
        return self._position

    def take(self, expected: str) -> bool:
        is_there = self._text.startswith(expected, self._position)
        self._position += len(expected) * is_there
        return is_there

    def is_at_key(self) -> bool:
        return re.compile(_KEY).match(self._text, self._position) is not None

    def bare_members(self) -> JsonNode:
        """Members with no braces around them, as in `"hits": []`: part of a larger object."""
        node = JsonNode({}, self._position, 0)
        while self.is_at_key() or self._left_out.match(self._text, self._position):
            member = self._member(self._position, 0)
            node.members.append(member)
            node.value[member.key], node.end = member.node.value, member.node.end
            self.skip_gap()
            self.take(",")
            self.skip_gap()
        node.value[...] = ...
        return node

    def value(self, depth: int) -> JsonNode:
        start = self.skip_gap()
        if depth > MAX_DEPTH:
            raise NotJson(f"it is nested deeper than the limit of {MAX_DEPTH}", start)
        if self.take("{"):
            return self._container(JsonNode({}, start, 0), "}", depth)
        if self.take("["):
            return self._container(JsonNode([], start, 0), "]", depth)
        if self._match(self._left_out):
            return JsonNode(..., start, self._position)
        written = self._match(self._scalar)
        try:
            value = json.loads(written, strict=False)
        except ValueError:
            raise self._unexpected("a value", start) from None
        # A number that is cut short, as in 0.1234...
        if isinstance(value, float) and self._match(self._left_out):
            value = ...
        return JsonNode(value, start, self._position)

    def _container(self, node: JsonNode, closer: str, depth: int) -> JsonNode:
        needs_comma = False
        while True:
            start = self.skip_gap()
            if self.take(closer):
                node.end = self._position
                return node
            if needs_comma and not self._left_out.match(self._text, start):
                raise self._unexpected(f"`,` or `{closer}`", start)
            if closer == "]":
                member = Member(len(node.value), start, self.value(depth + 1))
                node.value.append(member.node.value)
            else:
                member = self._member(start, depth)
                node.value[member.key] = member.node.value
            node.members.append(member)
            self.skip_gap()
            needs_comma = not self.take(",") and ... not in (member.key, member.node.value)

    def _member(self, start: int, depth: int) -> Member:
        name = self.value(depth + 1)
        self.skip_gap()
        has_value = self.take(":")
        if name.value in (..., [...], "...", "..", "…"):
            return Member(..., start, self.value(depth + 1) if has_value else name)
        if not (has_value and isinstance(name.value, str)):
            raise self._unexpected("a key and a `:`", start)
        return Member(name.value, start, self.value(depth + 1))

    def _match(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self._text, self._position)
        self._position = found.end() if found else self._position
        return found[0] if found else ""

    def _unexpected(self, wanted: str, offset: int) -> NotJson:
        found = self._text[offset : offset + 200].partition("\n")[0].split(maxsplit=1)[:1]
        instead = f"not `{found[0]}`" if found and len(found[0]) < 40 else "and it is not there"
        return NotJson(f"JSON needs {wanted} here, {instead}", offset)
