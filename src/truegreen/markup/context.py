"""What the text above a code block says about it: its heading, its introduction, its file name."""

import re
from collections.abc import Iterable

from truegreen.core.patterns import lazy_pattern
from truegreen.markup.blocks import Block, CodeBlock, Prose

# Enough of a paragraph to hold its last sentence.
_LONGEST_SENTENCE = 400
_SENTENCE_GAP = lazy_pattern(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+(?=[A-Z])|(?<=。)(?=\S)")
_HEADING_MARKS = lazy_pattern(r"(?m)^#+ +| +#+$|^([^\w\s])\1*\s*$")

_FILE = (
    r"(?<![\w/.:@-])((?:\./)?(?>[\w.-]++/)*+[\w-][\w.-]{0,80}\.[A-Za-z][A-Za-z\d]{0,6})(?![\w/])"
)
_QUOTES = r"[`*\"']*+"
# These are compiled on first use, since most pages never need them.
_TITLES = (
    rf"\b(?:title|file(?:_?name)?|name|caption)=\{{?[\"']?{_FILE}",
    # Docusaurus and Mintlify take the name alone, and VitePress in brackets.
    rf"(?:^|\s)[\[`*\"']*+{_FILE}[\]`*\"':]*+(?:$|\s+[\w-]+=|\s+\{{)",
)
_INTRODUCTIONS = (
    # "Save this as a.json", "Put the following in a file named a.json".
    r"\b(?:save|put|write|copy|paste|store|place)\b.{0,30}\b(?:this|these|following|below)\b"
    rf".{{0,60}}?\b(?:as|to|in|into)\b.{{0,30}}?{_FILE}",
    # "Create a file named a.json".
    rf"\b(?:create|make)\b(?: an?| the| new| \w+ file| file| named| called|,)* {_QUOTES}{_FILE}",
    # "where a.json contains:", "The contents of a.json:", or the name alone.
    rf"{_FILE}{_QUOTES}(?: file)?,? (?:contains|containing|with (?:this|these|the following))\b",
    rf"(?:^|\bcontents? of (?:the )?(?:file )?){_QUOTES}{_FILE}{_QUOTES}(?: is| are)?[:*]*$",
)


def add_context(blocks: Iterable[Block]) -> None:
    """Fill in the `heading`, `intro` and `file_name` of each code block."""
    heading = paragraph = ""
    for block in blocks:
        if isinstance(block, Prose):
            heading, paragraph = (block.text, "") if block.is_heading else (heading, block.text)
        elif isinstance(block, CodeBlock):
            block.heading = heading and _HEADING_MARKS.sub("", heading).strip()
            block.intro = paragraph and _last_sentence(paragraph)
            block.file_name = _file_name(block)
            heading = paragraph = ""


def _last_sentence(paragraph: str) -> str:
    return _SENTENCE_GAP.split(" ".join(paragraph[-_LONGEST_SENTENCE:].split()))[-1]


def _file_name(block: CodeBlock) -> str:
    for patterns, text in ((_TITLES, block.title), (_INTRODUCTIONS, block.intro)):
        for pattern in patterns if "." in text[:-1] else ():
            if found := re.search(pattern, text[:_LONGEST_SENTENCE], re.IGNORECASE):
                return found[1]
    return ""
