"""The code inside a paragraph. With the code blocks, that is all the code on a page."""

import re
from html import unescape

from truegreen.core.patterns import lazy_pattern
from truegreen.markup.blocks import CodeBlock, Prose

# Backticks, which reST's literals and roles have too, or an HTML element.
CODE_SPAN = lazy_pattern(
    r"(?<![`\\])(`++)(.{1,8000}?)(?<!`)\1(?!`)"
    r"|<(code|kbd|tt|pre)\b[^<>]*+>((?>[^<]++|<(?!/?\3\b))*+)</\3>",
    re.DOTALL,
)


def inline_code(prose: Prose) -> list[CodeBlock]:
    """Each stretch of code in a paragraph, heading or table, as a block with no language."""
    blocks = []
    line, counted_to = prose.line, 0
    for span in CODE_SPAN.finditer(prose.text):
        line += prose.text.count("\n", counted_to, span.start())
        counted_to = span.start()
        text = span[2] or unescape(re.sub(r"</?code\b[^<>]*+>", "", span[4]))
        blocks.append(CodeBlock(line, text.strip(" "), path=prose.path))
    return blocks
