"""One pass over a reply, to find each thing in it that is or was meant to be JSON.

A Markdown parser does not fit: replies open fences in mid-line, and put fences and reasoning tags
inside JSON strings. So values are read as they are met, and markup counts only between them.
"""

import re
from enum import IntEnum
from typing import Any

from msgspec import Struct

from truegreen.replies import extents
from truegreen.replies.block_quotes import BlockQuotes, unquoted
from truegreen.replies.errors import Malformed
from truegreen.replies.extents import CLOSING_TAG, FENCE, OPENING_TAG
from truegreen.replies.value_reader import Flaw, ValueReader

MAX_CANDIDATES = 100_000

# A bracket that JSON, or an attempt at it, follows: not `{name}` or `[a link]`.
_OPENER = (
    r"""\{(?=\s*+(?:["'“‘}]|/|\#[ \t]|\.\.\.|…|[^\s{}:]{1,64}+\s*+:|\w*+\Z))"""
    r"""|\[(?=\s*+(?:["'“‘{\[\]\d-]|/[/*]|\#[ \t]|\.\.\.|…|/?\Z"""
    r"""|(?:[tT]rue|[fF]alse|null|None|NaN|Infinity)\s*+[,\]/]|[tTfFnN][a-z]{0,4}\s*+\Z))"""
)
_VALUE_START = re.compile(rf"\s*+(?:{_OPENER})")
_EVENT = re.compile(
    # The lookahead lets the engine pass ordinary text without trying each branch.
    r"""(?=[`~<{\["'])(?:"""
    rf"""(?P<mention>`(?:{OPENING_TAG}|{CLOSING_TAG})`(?!`)|(?:"[{{\[]"|'[{{\[]')(?=[ ,.]))"""
    rf"|(?P<fence>{FENCE}|(?<=\n)``?\Z)|(?P<opening>{OPENING_TAG})|(?P<closing>{CLOSING_TAG})"
    rf"|(?P<value>{_OPENER}))"
)
_THOUGHT_EVENT = re.compile(rf"(?=[<{{\[])(?:(?P<closing>{CLOSING_TAG})|{_OPENER})")
# A fence's language, and attributes such as `title="plan.json"` where they end the line.
_INFO = re.compile(
    r"""[ \t]*+(?P<tag>(?:[A-Za-z][\w+#./-]*+)?)"""
    r"""(?P<eol>(?::[\w./-]*+)?(?>[ \t]++\w++=(?:"[^"\n]*+"|[\w.-]++))*+[ \t]*+(?:[\r\n]|\Z))?"""
)
_JSON_TAGS = ("json", "jsonc", "json5")
_FENCE_END = re.compile(rf"\s*+(?:{FENCE}|[`~]*+\s*+\Z)")
_SCALAR_START = re.compile(r"""\s*+["'\dtTfFnN-]""")
_BLANK = re.compile(r"\s*+\Z")
# What follows a value that is only a part of a larger, broken one.
_MORE_IN_PROSE = re.compile(r"""\s*+(?:[}\]]|,\s*+(?:"[^"\n]*+"|'[^'\n]*+')\s*+:)""")
_MORE_IN_FENCE = frozenset("}],:\"'")
_FOOTNOTE_OR_CHECKBOX = re.compile(r"\[(?: |[0-9]{1,3})\]")
_LINE_END = re.compile(r"[ \t]*+(?:[\r\n<]|\Z)")


class Enclosure(IntEnum):
    """Where a candidate stands, most trusted first."""

    JSON_FENCE = 0
    BARE_FENCE = 1
    PROSE = 2


class Candidate(Struct, frozen=True, gc=False):
    enclosure: Enclosure
    start: int
    end: int
    value: Any = None
    # Empty for a whole value.
    problem: str = ""
    flawed_at: int = 0
    cut_off: bool = False


class CandidateSearch:
    """The candidates of a reply, in order, and what was passed over."""

    def __init__(self, reply: str, strict: bool) -> None:
        self.candidates: list[Candidate] = []
        self.passed_over: set[str] = set()
        self._text = reply
        self._strict = strict
        self._reply = reply
        self._quotes = BlockQuotes(reply)
        self._reader = ValueReader(reply)
        self._readers = self._reader, ValueReader(self._quotes.blanked)
        # Reads that may come to nothing are not tried again before here, so time stays linear.
        self._tried_to = 0
        # Apart, so that a quote left open in the reasoning does not hide a fence after it.
        self._fences_tried_to = 0
        self._last_line = reply.rstrip().rfind("\n") + 1
        position = self._lone_scalar(0)
        while event := _EVENT.search(self._quotes.blanked, position):
            position = self._handle(event)

    def _handle(self, event: re.Match[str]) -> int:
        """Each handler gives the position at which the scan goes on."""
        # Only what starts in a block quote loses its markers: elsewhere they may be in a string.
        is_quoted = self._quotes.hold(event.start())
        self._text = self._quotes.blanked if is_quoted else self._reply
        self._reader = self._readers[is_quoted]
        match event.lastgroup:
            case "value":
                return self._prose_value(event.start())
            case "fence":
                return self._fence(event.start(), event[0])
            case "opening":
                return self._reasoning(event)
            case "closing":
                self._drop_as_reasoning()
                return self._lone_scalar(event.end())
        return event.end()

    def _drop_as_reasoning(self) -> None:
        self.candidates.clear()
        self.passed_over.add("reasoning")

    def _reasoning(self, tag: re.Match[str]) -> int:
        self.passed_over.add("reasoning")
        position = tag.end()
        while event := _THOUGHT_EVENT.search(self._text, position):
            position = event.end()
            if event["closing"]:
                return self._lone_scalar(position)
            if event.start() >= self._tried_to:
                try:
                    self._reader.read(event.start())
                    position = self._reader.position
                except Flaw as flaw:
                    self._tried_to = flaw.position
        return self._cut_off(Enclosure.PROSE, tag.start(), "the reasoning never ends")

    def _lone_scalar(self, start: int) -> int:
        """Outside a fence, a string or a number is JSON only if it is the whole answer."""
        first = _SCALAR_START.match(self._text, start)
        if first is None or first.end() <= max(self._tried_to, self._last_line):
            return start
        try:
            value = self._reader.read(start)
        except Flaw as flaw:
            self._tried_to = flaw.position
            if flaw.position == len(self._text) and first[0].endswith('"'):
                return self._cut_off(Enclosure.PROSE, first.end() - 1, flaw.problem)
            return start
        self._tried_to = self._reader.position
        if _BLANK.match(self._text, self._reader.position):
            return self._whole(Enclosure.PROSE, start, value)
        return start

    def _prose_value(self, start: int) -> int:
        try:
            value = self._reader.read(start)
        except Flaw as flaw:
            # A half-open interval, as in [0, 1).
            if self._text[start] == "[" and self._text.startswith(")", flaw.position):
                return flaw.position
            return self._broken(Enclosure.PROSE, start, flaw)
        end = self._reader.position
        if self._is_punctuation(start, end):
            return end
        if _MORE_IN_PROSE.match(self._text, end):
            flaw_after = self._fragment()
            end, _ = extents.end_of_broken(self._text, end, end, depth=1)
            return self._add_flawed(Enclosure.PROSE, start, end, flaw_after)
        return self._whole(Enclosure.PROSE, start, value)

    def _is_punctuation(self, start: int, end: int) -> bool:
        """Whether an array is rather a subscript, a footnote or a checkbox."""
        before = self._text[max(start - 8, 0) : start]
        if self._text[start] != "[":
            return False
        if before[-1:].isascii() and before[-1:].isalnum():
            return self._text[start + 1] != "{"
        if not _FOOTNOTE_OR_CHECKBOX.match(self._text, start):
            return False
        last = before.rstrip(" \t")[-1:]
        return last != ":" and not (last in "\r\n>" and _LINE_END.match(self._text, end))

    def _fence(self, start: int, marker: str) -> int:
        info = _INFO.match(self._text, start + len(marker))
        assert info, "every part of the pattern is optional"
        tag, body = info["tag"].lower(), info.end()
        if "json".startswith(tag) and _BLANK.match(self._text, body):
            return self._empty_at_the_end(start, tag)
        ends_line, starts_line = info["eol"] is not None, extents.starts_line(self._text, start)
        if tag in _JSON_TAGS and (ends_line or starts_line or self._holds_json(body)):
            return self._fenced_values(Enclosure.JSON_FENCE, body, marker)
        if not tag and self._holds_json(body):
            return self._fenced_values(Enclosure.BARE_FENCE, body, marker)
        if end := extents.end_of_inline_code(self._text, body, marker, ends_line):
            return end
        if not (starts_line or (tag and ends_line)):
            return start + len(marker)
        self.passed_over.add("fenced code")
        return extents.end_of_code(self._text, body, marker, tagged=bool(tag))

    def _empty_at_the_end(self, start: int, tag: str) -> int:
        """A reply that went on from a prompt's open fence closes a fence that it never opened."""
        last = self.candidates[-1] if self.candidates else None
        if not tag and last and not self._text[last.end : start].strip():
            return len(self._text)
        return self._cut_off(Enclosure.JSON_FENCE, start, "a fence opens, and nothing follows")

    def _holds_json(self, body: int) -> bool:
        if _VALUE_START.match(self._text, body):
            return True
        if body < self._fences_tried_to:
            return False
        # A scalar, or a value after a comment, counts only if it fills the fence.
        try:
            self._reader.read(body)
        except Flaw as flaw:
            self._fences_tried_to = flaw.position
            return flaw.position == len(self._text)
        self._fences_tried_to = self._reader.position
        return _FENCE_END.match(self._text, self._reader.position) is not None

    def _fenced_values(self, enclosure: Enclosure, start: int, marker: str) -> int:
        while True:
            try:
                value = self._reader.read(start)
                following = self._after_fenced_value(value)
            except Flaw as flaw:
                return self._broken(enclosure, start, flaw, marker)
            start = self._whole(enclosure, start, value)
            if following not in ("{", "["):
                return extents.end_of_code(self._text, start, marker, tagged=False)

    def _after_fenced_value(self, value: Any) -> str:
        end = self._reader.position
        following = self._reader.skip_gap()
        is_last = _FENCE_END.match(self._text, self._reader.position)
        if type(value) in (int, float) and end == len(self._text):
            raise Flaw(end, "the number may have more digits")
        if not is_last and (not isinstance(value, dict | list) or following in _MORE_IN_FENCE):
            raise self._fragment()
        return following

    def _fragment(self) -> Flaw:
        return Flaw(self._reader.position, "more follows the value, so it is only a fragment")

    def _whole(self, enclosure: Enclosure, start: int, value: Any) -> int:
        if self._strict and self._reader.slip:
            return self._add_flawed(enclosure, start, self._reader.position, self._reader.slip)
        end = self._reader.position
        if self._text is not self._reply and self._reader.slip:
            # A string that runs over several lines has been read with blanks for the markers.
            value = ValueReader(unquoted(self._reply[start:end]) + "\n").read(0)
        return self._add(Candidate(enclosure, start, end, value))

    def _broken(self, enclosure: Enclosure, start: int, flaw: Flaw, marker: str = "") -> int:
        if flaw.position == len(self._text):
            end, cut_off = flaw.position, True
        else:
            end, cut_off = extents.end_of_broken(self._text, start, flaw.position, marker)
        # Broken quotes may hide the real end of reasoning, and what came before would be drafts.
        if extents.has_closing_tag(self._text, start, end):
            self._drop_as_reasoning()
        return self._add_flawed(enclosure, start, end, flaw, cut_off)

    def _cut_off(self, enclosure: Enclosure, start: int, problem: str) -> int:
        return self._add_flawed(enclosure, start, len(self._text), Flaw(start, problem), True)

    def _add_flawed(
        self, enclosure: Enclosure, start: int, end: int, flaw: Flaw, cut_off: bool = False
    ) -> int:
        return self._add(
            Candidate(enclosure, start, end, None, flaw.problem, flaw.position, cut_off)
        )

    def _add(self, candidate: Candidate) -> int:
        if len(self.candidates) == MAX_CANDIDATES:
            problem = f"the reply is past the limit of {MAX_CANDIDATES:,} pieces of JSON"
            raise Malformed.at(self._text, candidate.start, problem)
        self.candidates.append(candidate)
        return candidate.end
