"""The CommonMark parser, and two ways to keep it from reading a line as markup."""

import pyromark

PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
)
# Put before a line that starts with a tag, it makes a paragraph of what would be an HTML block.
AS_TEXT = "\N{WORD JOINER}"


def commented_out(text: str) -> str:
    return f"<!-- {text.replace('-->', '-- >')} -->"
