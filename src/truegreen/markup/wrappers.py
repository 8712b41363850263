"""Recognising what site generators put around content: tags, shortcodes and container lines."""

import re

from truegreen.core.patterns import lazy_pattern

# Attributes may hold `>` inside quotes, and inside the braces of JSX.
_BRACES = r"\{(?>[^{}]++|\{(?>[^{}]++|\{(?>[^{}]++|\{[^{}]*+\})*+\})*+\})*+\}"
TAG = rf"</?[A-Za-z][\w.-]*+(?:\s(?>[^<>\"'{{`]++|\"[^\"]*+\"|'[^']*+'|{_BRACES})*+)?/?>"
_SHORTCODE = r"\{\{[<%](?:[^{}]|\{[^{}]*+\})*?[>%]\}\}|\{%(?:[^{}]|\{[^{}]*+\})*?%\}"

# One or more lines that hold nothing for a reader but, at most, a title.
WRAPPER = lazy_pattern(
    rf"(?>(?><summary\b[^>]*+>.*?</summary>|{TAG}|{_SHORTCODE}|\{{:[^}}\n]*+\}})[ \t]*+)++$"
    r"|(?::::|///(?=/*+(?: |$))).*",
    re.MULTILINE,
)
# MkDocs tabs and admonitions, whose content is indented by four spaces.
ADMONITION = lazy_pattern(r"(?:!!!|\?\?\?\+?) ?[\w\"]|===[+!]* +[\"']")
MODULE_LINE = lazy_pattern(
    r"import\s.*[\"'];?\s*$|import \{[^}]*$|export (?:const|default|function) "
)
# A name, and whether it is being closed.
NAMES = lazy_pattern(r"(?:<|\{\{[<%]\s*|\{%-?\s*)(/|end)?\s*([A-Za-z][\w.-]*)")
# Shortcodes and Liquid tags whose content is code, with no fence of its own.
CODE_SHORTCODE = lazy_pattern(
    r"\{(?:\{[<%]|%-?)\s*(?P<name>highlight|code(?:-?block)?|text|terminal|command|prism|capture"
    r"|tab(?=.*\b(?:code)?lang=))(?P<arguments>\s[^{}]*?)?-?(?:[>%]\}|%)\}\s*$"
)
# Liquid's `capture` may hold code or Markdown. This is how Markdown starts.
PROSE_START = lazy_pattern(r"\s*+(?:[A-Z][a-z']*+[ ,]|[-#*>|<!]|\d++\. |\[\w|\{[%{])")

_TITLE = lazy_pattern(
    r"\b(?:title|label|name|header|heading|caption|tabName|summary)=\{?([\"'])(?P<a>.*?)\1"
    r"|<summary\b[^>]*+>(?P<b>.*?)</summary>"
    r"|^<(?P<c>Request|Response)Example\b"
    r"|^(?:!!!|\?\?\?|===|\{\{[<%]|\{%)[^\"'=]*+([\"'])(?P<d>.*?)\5"
    r"|^(?::::|///)[:/]*+ *+\{?[\w-]++\}?+[ |\[]*+(?P<e>[^\]\n]+)"
)


def title_of(wrapper: str) -> str | None:
    """The title that a wrapper gives to its content: empty if it closes, `None` if it has none."""
    if found := _TITLE.search(wrapper):
        return re.sub(r"<[^<>]*>", "", found[found.lastgroup or 0]).strip()
    name = NAMES.match(wrapper)
    return "" if (name and name[1]) or not wrapper.strip(":/ ") else None


def language_of(arguments: str) -> str:
    """The language among a code shortcode's arguments."""
    found = re.search(r"(?:(?:lang(?:uage)?|syntax)=|^\s*+)[\"']?([\w+-]++)(?!=)", arguments)
    return found[1] if found else "text"
