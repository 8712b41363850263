"""A page's text to its blocks, whatever the format."""

from truegreen.markup.blocks import Block, InlineClaim
from truegreen.markup.plain import read_plain


def read_blocks(text: str, path: str) -> list[Block]:
    """The page's blocks in order. The suffix of `path` names the format."""
    text = with_newlines(text)
    blocks, rest = ([], text) if is_rst(path) or is_mdx(path) else read_plain(text)
    if rest:
        blocks += [each for each in _read(rest, path) if not isinstance(each, InlineClaim)]
    return blocks


def read_inline_claims(text: str, path: str) -> list[InlineClaim]:
    return [each for each in _read(with_newlines(text), path) if isinstance(each, InlineClaim)]


def is_rst(path: str) -> bool:
    return path.lower().endswith(".rst")


def is_mdx(path: str) -> bool:
    return path.lower().endswith(".mdx")


def with_newlines(text: str) -> str:
    """`text` with `\\n` line ends. Among other line ends, a lone `\\r` is only a character."""
    if "\r" not in text:
        return text
    return text.replace("\r\n" if "\n" in text else "\r", "\n")


def _read(text: str, path: str) -> list[Block | InlineClaim]:
    if is_rst(path):
        from truegreen.markup.rst import read_rst

        return read_rst(text)
    from truegreen.markup.markdown import read_markdown

    return read_markdown(text, is_mdx(path))
