"""A short cut through Markdown that holds only headings, paragraphs, markers and fences.

At the left margin these mean the same in every dialect, and need no parser. The short cut ends at
the first block that is anything else, or that might hold a comment.
"""

import re

from truegreen.markup.blocks import Block, CodeBlock, Marker, Prose
from truegreen.markup.fences import read_info

# The rest of a line on which no format's comment opens.
_TEXT = r"[^\n<{.\]]*+(?:(?:\.(?!\.)|\](?!:)|[<{](?=\w))[^\n<{.\]]*+)*+\n"
_BLOCK = re.compile(
    r"(\n*+)(?:"
    r"(<!-- doccheck (?:((?!default|count)[a-z][\w=,\" ]*+)(?<= ))?-->\n)?"
    r"```(?!mdx)([\w =\"-]*+)(\n[^`]*+(?:`(?!``)[^`]*+)*+)(?<=\n)```\n"
    rf"|(#{{1,6}} {_TEXT})"
    rf"|((?:(?=[A-Za-z]|\*\*\w|`[^`]){_TEXT})++)(?=\n|```\w*\n|\Z)"
    r"|(.*))",
    re.DOTALL,
)


def read_plain(text: str) -> tuple[list[Block], str]:
    """The blocks that the page starts with, and the page with blank lines in their place."""
    blocks: list[Block] = []
    line = 1
    for gap, marker, options, info, code, heading, paragraph, rest in _BLOCK.findall(text):
        line += len(gap)
        if code:
            if marker:
                blocks.append(Marker(line, "doccheck", options.rstrip()))
                line += 1
            language, title = read_info(info)
            blocks.append(CodeBlock(line + 1, code[1:], language, title))
            line += code.count("\n") + 1
        elif heading:
            blocks.append(Prose(line, heading.rstrip(), True))
            line += 1
        elif paragraph:
            blocks.append(Prose(line, paragraph.rstrip()))
            line += paragraph.count("\n")
        elif rest:
            return blocks, "\n" * (line - 1) + rest
    return blocks, ""
