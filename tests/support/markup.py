from msgspec.structs import replace

from truegreen.markup.formats import format_of, parse_blocks, with_newlines


def bare_blocks(text, path):
    """A page's blocks without their path and context, to compare with literal ones."""
    blocks = parse_blocks(with_newlines(text), path, format_of(path))
    assert all(block.path == path for block in blocks)
    return [replace(block, path="") for block in blocks]
