"""Code in HTML's `<pre>`."""

import re
from collections.abc import Iterator
from html import unescape

from truegreen.core.patterns import lazy_pattern
from truegreen.markup.blocks import CodeBlock
from truegreen.markup.commonmark import AS_TEXT
from truegreen.markup.wrappers import title_of

_PRE = lazy_pattern(
    rf"(<pre\b(?! {AS_TEXT})[^<>]*+>(?:\s*+<code\b[^<>]*+>)?\n?)(.*?)(</pre>|\Z)", re.DOTALL
)
# Other angle brackets, such as those of `<token>`, were meant to be seen.
_FORMATTING = lazy_pattern(r"</?(?:code|span|b|i|u|a|em|strong|var|kbd|samp|mark)(?:\s[^<>]*+)?>")
_ENTITY = lazy_pattern(r"&#?\w+;")
_LANGUAGE = lazy_pattern(r"\blang(?:uage)?(?:-|=[\"']?)([\w+-]+)")


def read_pre(line: int, html: str) -> Iterator[CodeBlock]:
    """The code blocks in `html`, which starts on `line`."""
    counted_to = 0
    for found in _PRE.finditer(html):
        line += html.count("\n", counted_to, found.start(2))
        counted_to = found.start(2)
        text = _FORMATTING.sub(lambda tag: "\n" * tag[0].count("\n"), found[2])
        # A browser leaves the `&copy=1` of a URL alone only in an attribute, but authors mean it.
        text = _ENTITY.sub(lambda entity: unescape(entity[0]), text)
        language = _LANGUAGE.search(found[1])
        title = unescape(title_of(found[1]) or "")
        yield CodeBlock(line, text, language[1].lower() if language else "", title, bool(found[3]))
