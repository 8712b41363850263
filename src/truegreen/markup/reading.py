"""A page's text to its blocks, whatever the format."""

from truegreen.markup.blocks import Block, InlineClaim


def read_blocks(text: str, path: str) -> list[Block]:
    """The page's blocks in order. The suffix of `path` names the format."""
    return [each for each in _read(text, path) if not isinstance(each, InlineClaim)]


def read_inline_claims(text: str, path: str) -> list[InlineClaim]:
    return [each for each in _read(text, path) if isinstance(each, InlineClaim)]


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

        return read_rst(with_newlines(text))
    from truegreen.markup.markdown import read_markdown

    return read_markdown(with_newlines(text), is_mdx(path))
