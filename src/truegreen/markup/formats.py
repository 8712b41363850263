"""The page formats: which suffix names which, and how a page of each is read."""

import posixpath
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from truegreen.markup.blocks import Block, InlineClaim
from truegreen.markup.html_outline import html_outline, markdown_outline
from truegreen.markup.markdown import read_markdown
from truegreen.markup.outline import Outline
from truegreen.markup.rst import read_rst
from truegreen.markup.rst_outline import rst_outline


class Format(Struct, frozen=True):
    """The two readers of a format. Each takes text whose lines end with `\\n`."""

    blocks: Callable[[str], list[Block | InlineClaim]]
    outline: Callable[[str], Outline]


MARKDOWN = Format(partial(read_markdown, is_mdx=False), partial(markdown_outline, is_mdx=False))
MDX = Format(partial(read_markdown, is_mdx=True), partial(markdown_outline, is_mdx=True))
RST = Format(read_rst, rst_outline)

FORMATS = {".md": MARKDOWN, ".markdown": MARKDOWN, ".mdx": MDX, ".rst": RST}
SUFFIXES = tuple(FORMATS)
# These are not pages, but a link may point at an id in one.
HTML_SUFFIXES = (".html", ".htm")


def format_of(path: str) -> Format:
    """A file with an unknown suffix, which the user named on purpose, is read as Markdown."""
    return FORMATS.get(posixpath.splitext(path)[1].lower(), MARKDOWN)


def read_blocks(text: str, path: str) -> list[Block]:
    """The page's code blocks, markers and prose, in order."""
    return [each for each in _read(text, path) if not isinstance(each, InlineClaim)]


def read_inline_claims(text: str, path: str) -> list[InlineClaim]:
    return [each for each in _read(text, path) if isinstance(each, InlineClaim)]


def read_outline(text: str, path: str) -> Outline:
    read = html_outline if path.lower().endswith(HTML_SUFFIXES) else format_of(path).outline
    return read(with_newlines(text))


def with_newlines(text: str) -> str:
    """`text` with `\\n` line ends. Among other line ends, a lone `\\r` is only a character."""
    if "\r" not in text:
        return text
    return text.replace("\r\n" if "\n" in text else "\r", "\n")


def _read(text: str, path: str) -> list[Block | InlineClaim]:
    blocks = format_of(path).blocks(with_newlines(text))
    for block in blocks:
        block.path = path
    return blocks
