"""A Markdown page as CommonMark, which is all that the parser reads."""

import re

import pyromark

PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
)
# Put before a line that starts with a tag, it makes a paragraph of what would be an HTML block.
AS_TEXT = "\N{WORD JOINER}"

_FRONT_MATTER = (
    r"(?m)(?:---[ \t]*\n(?=\s*(?:#.*\n\s*)*+[\w\"'][^\n:]*:)(?:.*\n)*?(?:---|\.\.\.)"
    r"|\+\+\+[ \t]*\n(?:.*\n)*?\+\+\+)[ \t]*$"
)
# How the lines start that CommonMark and the site generators read differently.
_DIALECT = (
    r"\n[ \t>]*+(?=[-*+\d<{:!?=/`])(?:(?:[-*+]|\d++[.)]) ++)?+"
    r"(?:</?[%s]|\{[{%%/:]|:::|:   |!!!|\?\?\?|===[+!]*+ ++\S|///|```++(?:\{|mdx-code-block))"
)


def to_commonmark(text: str, is_mdx: bool, *, keep_html: bool = False) -> str:
    """The page without its dialect, each line still on its own line number.

    With `keep_html`, plain HTML is no sign of a dialect, and hides from us what it does on GitHub.
    """
    # The parser would end a line there.
    text = text.replace("\r", " ")
    if text.startswith(("---", "+++")) and (matter := re.match(_FRONT_MATTER, text)):
        text = commented_out(matter[0]) + text[matter.end() :]
    if is_mdx or re.search(_DIALECT % ("A-Z" if keep_html else "A-Za-z"), "\n" + text):
        from truegreen.markup.dialects import unwrap

        return unwrap(text, is_mdx)
    return text


def commented_out(text: str) -> str:
    return f"<!-- {text.replace('-->', '-- >')} -->"
