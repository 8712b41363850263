"""The links, route mentions, cited values and anchors in one page.

They depend only on the page's content, so they are cached.
"""

import posixpath
import re
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from truegreen.core.cache import Analyses
from truegreen.core.files import decode
from truegreen.docs.claims.prefilter import may_cite_value, may_have_signature
from truegreen.docs.message_parts import without_query
from truegreen.docs.pages import Page, are_worth_caching
from truegreen.markup.blocks import CodeBlock, InlineClaim
from truegreen.markup.formats import read_blocks, read_inline_claims, read_outline
from truegreen.markup.outline import METHODS, Placed
from truegreen.markup.slugs import Style, anchors

# How a link to another site starts: `mailto:`, `ftp:` or `//host`.
_ELSEWHERE = r"[A-Za-z][A-Za-z0-9+.-]*:|//"


class Link(Struct, array_like=True, gc=False):
    line: int
    # As the page has it, but percent-decoded and without the query and the fragment.
    path: str
    fragment: str
    # Where `path` leads from the page's folder, relative to the project root.
    target: str

    def __str__(self) -> str:
        return f"{self.path}#{self.fragment}" if self.fragment else self.path


class PageClaims(Struct, array_like=True, gc=False):
    links: list[Link]
    # Inline code that starts with an HTTP method, and the lines of blocks that hold nothing else.
    requests: list[Placed]
    values: list[InlineClaim]
    # Joined with newlines: one string loads faster from the cache, and most are never used.
    anchors: str
    has_includes: bool


def read_claims(root: Path, pages: list[Page], style: Style) -> dict[str, PageClaims]:
    def read(path: str, content: bytes) -> PageClaims:
        return claims_of(path, content, style)

    if not are_worth_caching(pages):
        return {page.path: read(page.path, page.content) for page in pages}
    contents = [(page.path, page.content) for page in pages]
    return Analyses(root, f"claims {style}", contents, read, PageClaims).results


def claims_of(path: str, content: bytes, style: Style) -> PageClaims:
    text = decode(content, path)
    outline = read_outline(text, path)
    is_elsewhere = re.compile(_ELSEWHERE).match
    return PageClaims(
        [_link(path, *each) for each in outline.links if not is_elsewhere(each[1])],
        outline.requests + (_signatures(text, path) if may_have_signature(content) else []),
        read_inline_claims(text, path) if may_cite_value(content) else [],
        "\n".join(anchors(outline, style)),
        outline.has_includes,
    )


def _signatures(text: str, path: str) -> list[Placed]:
    """The lines of each code block that has only request lines, unless an error is shown next."""
    blocks = [each for each in read_blocks(text, path) if isinstance(each, CodeBlock)]
    found: list[Placed] = []
    for block, following in pairwise([*blocks, CodeBlock(0, "")]):
        numbered = enumerate(block.text.split("\n"), block.line)
        lines = [(number, line.strip()) for number, line in numbered if line.strip()]
        shows_error = re.match(r"\s*HTTP\S* +[45]", following.text)
        if not shows_error and all(line.startswith(METHODS) for _, line in lines):
            found += lines
    return found


def _link(page: str, line: int, destination: str) -> Link:
    path, _, fragment = destination.strip().partition("#")
    path = without_query(path)
    if "%" in destination:
        path, fragment = unquote(path), unquote(fragment)
    target = posixpath.normpath(posixpath.join(posixpath.dirname(page), path)) if path else page
    # What follows `:~:` tells the browser which text to highlight, and is not part of the id.
    return Link(line, path, fragment.partition(":~:")[0], target)
