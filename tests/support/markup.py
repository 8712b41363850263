from msgspec.structs import replace

from truegreen.markup.formats import read_blocks


def bare_blocks(text, path):
    """A page's blocks without their path, to compare with blocks written out in a test."""
    blocks = read_blocks(text, path)
    assert all(block.path == path for block in blocks)
    return [replace(block, path="") for block in blocks]
