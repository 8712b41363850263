"""Code that stands as a block to a reader, though not to CommonMark.

That is a fence on one line, a `<code>` element on its own, and a template string in MDX.
"""

import re
from html import escape, unescape

from msgspec import Struct

from truegreen.core.patterns import lazy_pattern
from truegreen.markup.wrappers import TAG, title_of

# The longest such code, in characters.
_LONGEST = 50_000
_TEMPLATE = r"\{\s*+(?:String\.raw)?`(?P<template>(?>[^`\\]++|\\[\s\S])*+)`(?:\.trim\(\))?\s*+\}"
_CLOSERS = r"(?:\s*</[\w.]++>)*"
_FORMS = [
    lazy_pattern(rf"(?:{form})[ \t]*+$", re.MULTILINE)
    for form in (
        r"(?P<fence>`{3,}+)(?P<line>[^`\n](?>[^`\n]|`(?!``))*+)(?P=fence)",
        r"(?:<p>)?<code\b[^<>]*+>(?P<html>(?>(?!</?code)[\s\S])++)</code>(?:</p>)?",
        rf"(?:(?!</){TAG}\s*+){{0,4}}?{_TEMPLATE}{_CLOSERS}",
        rf"(?={TAG})<[A-Z][^`<>]*?\s(?:code|command|snippet|source|example|curl|children)="
        rf"{_TEMPLATE}[^`<>]*+>{_CLOSERS}",
    )
]
_LANGUAGE = lazy_pattern(r"\blang(?:uage)?(?:-|=\{?[\"']?)([\w+-]+)")
# A one-line fence may start with its language, as a proper one does.
_LEADING_LANGUAGE = lazy_pattern(r"(?:bash|sh|shell|console|zsh|json|text) +(?=[^-\s])")


class EmbeddedCode(Struct, frozen=True):
    # The markup and its code, from the start of a line's content to the end of a line.
    written: str
    # The same as a `<pre>` element of as many lines, with the code on the lines where it was.
    as_pre: str


def embedded_code(page: str, start: int) -> EmbeddedCode | None:
    """The code whose markup starts at the offset `start`, if there is any."""
    matches = (form.match(page, start, start + _LONGEST) for form in _FORMS)
    found = next(filter(None, matches), None)
    if found is None:
        return None
    kind = found.lastgroup or ""
    code, before, after = (
        found[kind],
        page[start : found.start(kind)],
        page[found.end(kind) : found.end()],
    )
    language = "".join(_LANGUAGE.findall(before + after)[:1])
    if kind == "template":
        code = code if "String.raw" in before else re.sub(r"\\([\\`$\"'])", r"\1", code)
    elif kind == "html":
        # On one line of a paragraph or a table, it is inline code.
        is_alone = (
            not page[max(start - 2, 0) : start].strip() and not page[found.end() :][:2].strip()
        )
        if "\n" not in code and not (is_alone and " " in code):
            return None
        code = unescape(re.sub(r"<br ?/?>(?=\n)", "", code))
    elif leading := _LEADING_LANGUAGE.match(code := code.strip()):
        language, code = leading[0].strip(), code[leading.end() :]
    title = escape(title_of(" ".join((before + after).split())) or "")
    opener = "\n" * before.count("\n") + f'<pre lang="{language}" title="{title}">'
    closer = "</pre>" + "\n" * after.count("\n")
    return EmbeddedCode(found[0], opener + escape(code, quote=False) + closer)
