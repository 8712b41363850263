"""Finding every comment that says `doccheck`, or nearly does.

The search knows nothing of blocks, so a marker that a parser swallows is still found.
"""

import re
from functools import cache

from msgspec import Struct

from truegreen.core.patterns import lazy_pattern
from truegreen.markup.blocks import Block, InlineClaim, Marker, Prose

NAME = "doccheck"
# Enough of the text before a claim to hold its value.
LOOK_BACK = 2000

_DASH = rb"(?:-|\xe2\x80[\x93\x94])"
_COMMENT = lazy_pattern(
    # Any format's comment is looked for in every format: the wrong one is a near miss.
    rb"(?:<(?>! ?)?+" + _DASH + rb"++|<!|\{\{?+ ?/\*++|\{# |\]: ?(?:#|<>) [(\"']|\.\.(?<!\S..) ?)"
    rb"(?>\s|\xc2\xa0)*+(?P<name>[/@#!:]?+(?i:docs?[ \t.]++c|d|oc)[\w-]{3,40}+)"
    # The commonest ending, which saves a second search.
    rb"(?P<bare> -->)?"
)
_CLOSERS = {b"<": rb"--+>", b"{": rb"\*/ ?\}\}?|#\}", b"]": rb"[)\"'](?=[ \t]*$)"}
_CLAIM_OPTION = lazy_pattern(r"(?:default|count)\s*=", re.IGNORECASE)


class Comment(Struct, gc=False):
    """`start` and `end` count bytes."""

    start: int
    end: int
    line: int
    name: str
    options: str
    closed: bool
    # The start of the rest of its paragraph.
    after: str = ""

    @property
    def is_claim(self) -> bool:
        return self.closed and self.name.lower() == NAME and bool(_CLAIM_OPTION.match(self.options))

    def blocks(self, before: str) -> list[Block | InlineClaim]:
        if self.options and self.is_claim:
            return [InlineClaim(self.line, self.options, before[-LOOK_BACK:], after=self.after)]
        marker = Marker(self.line, self.name, self.options)
        # An unclosed comment must not pass for a marker that opens the next block.
        return [marker] if self.closed else [marker, Prose(self.line, self.name)]


def find_comments(page: bytes) -> list[Comment]:
    comments = []
    line, counted_to = 1, 0
    for found in _COMMENT.finditer(page):
        name = found["name"].decode().rstrip("-")
        if name != NAME and not _is_near(name):
            continue
        start = found.start()
        line += page.count(b"\n", counted_to, start)
        counted_to = start
        if found["bare"]:
            comments.append(Comment(start, found.end(), line, name, "", True))
            continue
        rest = _rest(page[start : start + 1]).match(page, found.start("name") + len(name))
        assert rest is not None
        options = (rest["options"] or rest["unclosed"] or b"").decode(errors="ignore")
        options = " ".join(map(str.strip, options.split("\n"))).strip()
        after = page[rest.end() : rest.end() + 40].decode(errors="ignore").partition("\n\n")[0]
        is_closed = rest["unclosed"] is None
        comments.append(Comment(start, rest.end(), line, name, options, is_closed, after))
    return comments


@cache
def _rest(opener: bytes) -> re.Pattern[bytes]:
    """What follows the name. A comment that runs into a fence or another comment is unclosed."""
    closer = _CLOSERS.get(opener, rb"$")
    options = rb"(?P<options>(?:(?!<!--|\{/\*|\n[ \t>]*(?:```|~~~))[\s\S]){0,2000}?)"
    return re.compile(rb"%b(?:%b)|(?P<unclosed>[^\n<{]{0,200})" % (options, closer), re.MULTILINE)


def _is_near(name: str) -> bool:
    """Whether it starts with the name, or is a slip or two of the fingers away from it."""
    word = re.sub(r"[\W_]", "", name.lower())
    return word.startswith(NAME) or not _shortened_names().isdisjoint(_shortened(word))


def _shortened(word: str) -> set[str]:
    return {word[:index] + word[index + 1 :] for index in range(len(word) + 1)}


@cache
def _shortened_names() -> frozenset[str]:
    return frozenset(twice for once in _shortened(NAME) for twice in _shortened(once))
