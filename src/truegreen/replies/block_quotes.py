"""Markdown block quotes in a reply, whose `>` markers are not part of the JSON in them."""

import re
from bisect import bisect_right

_QUOTED_LINES = re.compile(r"(?>^[ \t]*+>.*+\n?)++", re.MULTILINE)
_MARKERS = re.compile(r"^(?>[ \t]*+>)++ ?", re.MULTILINE)


class BlockQuotes:
    def __init__(self, reply: str) -> None:
        spans = [each.span() for each in _QUOTED_LINES.finditer(reply)] if ">" in reply else []
        self._edges = [edge for span in spans for edge in span]
        # The reply with spaces for the markers, so that every position stays the same.
        self.blanked = _MARKERS.sub(lambda found: " " * len(found[0]), reply) if spans else reply

    def hold(self, position: int) -> bool:
        return bisect_right(self._edges, position) % 2 == 1


def unquoted(text: str) -> str:
    return _MARKERS.sub("", text)
