"""Finds the end of a code block or of broken JSON, inside which nothing is an answer."""

import re

FENCE = r"```++|~~~++"
OPENING_TAG = r"<(?i:think(?:ing)?)(?:\s[^<>]{0,80}+)?>"
CLOSING_TAG = r"</(?i:think(?:ing)?)\s?>"

_CLOSING_TAG = re.compile(CLOSING_TAG)
_IN_CODE = re.compile(
    rf"(?=[`~<])(?:{FENCE}|(?P<opening>{OPENING_TAG})|(?P<closing>{CLOSING_TAG}))"
)
# Strings end with their line here, so that one missing quote cannot hide the rest of the reply.
_IN_BROKEN = re.compile(
    r""""(?>[^"\\\n]++|\\.)*+"|(?<!\w)'(?>[^'\\\n]++|\\.)*+'|\\["']"""
    rf"|(?P<open>[{{\[]++)|(?P<close>[}}\]])|(?P<fence>{FENCE})|(?P<tag>{CLOSING_TAG})"
    r"""|(?P<paragraph>(?<=[^\s,\[{])[ \t\r]*+\n\s*\n(?=[^\s"'}\]]))"""
)
_LINE_END = re.compile(r"[ \t]*+(?:[\r\n]|\Z)")
_LANGUAGE = re.compile(r"[A-Za-z][\w+#./-]*+[ \t]*+[\r\n]|[ \t]?(?i:json)")
_INLINE_CODE = {mark: re.compile(rf"[^{mark}\n]++{mark * 3}++") for mark in "`~"}
_INDENT = 40


def starts_line(text: str, position: int) -> bool:
    """Whether only indentation or a list's marker comes before this on its line."""
    before = text[max(position - _INDENT, 0) : position].rpartition("\n")[2]
    return len(before) < _INDENT and not before.strip(" \t>-*+.0123456789")


def has_closing_tag(text: str, start: int, end: int) -> bool:
    return _CLOSING_TAG.search(text, start, end) is not None


def end_of_inline_code(text: str, body: int, marker: str, ends_line: bool) -> int | None:
    found = None if ends_line else _INLINE_CODE[marker[0]].match(text, body)
    return found.end() if found else None


def end_of_code(text: str, body: int, marker: str, *, tagged: bool) -> int:
    """Past the fence's closer. Only a fence with a language can hold the opener of another."""
    shows_tags = False
    for found in _IN_CODE.finditer(text, body):
        start, end = found.span()
        at_edge = _LINE_END.match(text, end) or starts_line(text, start)
        if found["opening"]:
            shows_tags = True
        elif found["closing"]:
            # Reasoning may end in the middle of a fence.
            if not shows_tags and (at_edge or not tagged):
                return start
        elif start == body and not tagged:
            # Straight after a value, a word that sticks to the closer is not a language.
            return start if text[end : end + 4].lower() == "json" else end
        elif at_edge and found[0].startswith(marker):
            if not _opens_fence(text, found):
                return end
            if not tagged:
                return start
    return len(text)


def end_of_broken(
    text: str, start: int, flawed_at: int, marker: str = "", depth: int = 0
) -> tuple[int, bool]:
    """Where broken JSON ends, and whether it ends with brackets still open.

    In a fence, whose `marker` is given, that is the fence's end; in prose, the matching bracket.
    """
    for found in _IN_BROKEN.finditer(text, start):
        kind, is_past_flaw = found.lastgroup, found.start() >= flawed_at
        if kind == "open":
            depth += len(found[0])
        elif kind == "close":
            depth -= 1
            if depth <= 0 and is_past_flaw and not marker:
                return found.end(), False
        elif kind == "fence" and marker and not _opens_fence(text, found):
            if found[0].startswith(marker):
                return found.end(), depth > 0
        elif kind == "paragraph" and marker:
            continue
        elif (kind and is_past_flaw) or (kind == "tag" and starts_line(text, found.start())):
            return found.start(), depth > 0
    return len(text), depth > 0


def _opens_fence(text: str, fence: re.Match[str]) -> bool:
    return _LANGUAGE.match(text, fence.end()) is not None
