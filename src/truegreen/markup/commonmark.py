"""A Markdown page as CommonMark, which is all that the parser reads."""

import re

import pyromark

PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
)
# Put before a line that starts with a tag, it makes a paragraph of what would be an HTML block.
AS_TEXT = "\N{WORD JOINER}"

_FRONT_MATTER = re.compile(
    r"(?:---[ \t]*\n(?=\s*(?:#.*\n\s*)*+[\w\"'][^\n:]*:)(?:.*\n)*?(?:---|\.\.\.)"
    r"|\+\+\+[ \t]*\n(?:.*\n)*?\+\+\+)[ \t]*$",
    re.MULTILINE,
)
# How the lines start that CommonMark and the site generators read differently.
_DIALECT = re.compile(
    r"\n[ \t]*+(?:(?:[-*+]|\d+[.)]) ++)?+"
    r"(?:</?[A-Za-z]|\{[{%/:]|:::|!!!|\?\?\?|===[+!]* +\S|///|```+(?:\{|mdx-code-block))"
)


def to_commonmark(text: str, is_mdx: bool) -> str:
    """The page without its dialect, each line still on its own line number."""
    if matter := _FRONT_MATTER.match(text):
        text = commented_out(matter[0]) + text[matter.end() :]
    if is_mdx or _DIALECT.search("\n" + text):
        from truegreen.markup.dialects import unwrap

        return unwrap(text, is_mdx)
    return text


def commented_out(text: str) -> str:
    return f"<!-- {text.replace('-->', '-- >')} -->"
