"""The page formats: which suffix names which, and how a page of each is read."""

import posixpath
from collections.abc import Callable, Iterable
from copy import copy
from functools import lru_cache, partial

from msgspec import Struct

from truegreen.markup.blocks import Block, InlineClaim
from truegreen.markup.context import add_context
from truegreen.markup.html_outline import html_outline, markdown_outline
from truegreen.markup.include_syntax import Include, markdown_includes, rst_includes
from truegreen.markup.markdown import read_markdown
from truegreen.markup.outline import Outline
from truegreen.markup.rst import read_rst
from truegreen.markup.rst_outline import rst_outline


class Format(Struct, frozen=True):
    """The readers of a format. Each takes text whose lines end with `\\n`."""

    blocks: Callable[[str], list[Block | InlineClaim]]
    outline: Callable[[str], Outline]
    includes: Callable[[str], Iterable[Include]]
    # A code block on one line, with `%s` as its text or its language. It stands in for an include.
    placeholder: str
    # A comment, with `%s` as its text.
    comment: str


MARKDOWN, MDX = (
    Format(
        partial(read_markdown, is_mdx=is_mdx),
        partial(markdown_outline, is_mdx=is_mdx),
        markdown_includes,
        "<pre>%s</pre>",
        "{/* %s */}" if is_mdx else "<!-- %s -->",
    )
    for is_mdx in (False, True)
)
RST = Format(read_rst, rst_outline, rst_includes, ".. code:: %s", ".. %s")

FORMATS = {".md": MARKDOWN, ".markdown": MARKDOWN, ".mdx": MDX, ".rst": RST}
SUFFIXES = tuple(FORMATS)
# These are not pages, but a link may point at an id in one.
HTML_SUFFIXES = (".html", ".htm")


def format_of(path: str) -> Format:
    """A file with an unknown suffix, which the user named on purpose, is read as Markdown."""
    return FORMATS.get(posixpath.splitext(path)[1].lower(), MARKDOWN)


def read_blocks(text: str, path: str) -> list[Block]:
    """The page's code blocks, markers and prose, in order. Includes are not followed."""
    blocks = parse_blocks(with_newlines(text), path, format_of(path))
    add_context(blocks)
    return blocks


def parse_blocks(text: str, path: str, format: Format) -> list[Block]:
    """The blocks as the parser gives them, before any is told what stands around it."""
    return [copy(each) for each in _parse(text, path, format) if not isinstance(each, InlineClaim)]


def read_inline_claims(text: str, path: str) -> list[InlineClaim]:
    found = _parse(with_newlines(text), path, format_of(path))
    return [each for each in found if isinstance(each, InlineClaim)]


def read_outline(text: str, path: str) -> Outline:
    read = html_outline if path.lower().endswith(HTML_SUFFIXES) else format_of(path).outline
    return read(with_newlines(text))


def with_newlines(text: str) -> str:
    """`text` with `\\n` line ends. Among other line ends, a lone `\\r` is only a character."""
    if "\r" not in text:
        return text
    return text.replace("\r\n" if "\n" in text else "\r", "\n")


# A snippet is read for each page that includes it, and a page for each kind of claim.
@lru_cache(maxsize=1024)
def _parse(text: str, path: str, format: Format) -> list[Block | InlineClaim]:
    blocks = format.blocks(text)
    for block in blocks:
        block.path = path
    return blocks
