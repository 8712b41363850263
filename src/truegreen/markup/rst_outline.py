"""The outline of reStructuredText."""

import re

from truegreen.core.patterns import lazy_pattern
from truegreen.markup.blocks import CodeBlock, Prose
from truegreen.markup.outline import METHODS, Outline
from truegreen.markup.rst import read_rst
from truegreen.markup.slugs import docutils_id

_INLINE = lazy_pattern(
    r"``(?P<literal>[^`]++(?>`[^`]++)*+)``"
    r"|(?P<role>:(?:doc|ref|download):)?`[^`<]*+(?:<(?P<link>[^`<>]++)>)?[^`]*+`(?P<is_link>_)?"
)
_TARGET = lazy_pattern(
    r"\s*+\.\. (?:_`?(?P<name>[^:`]++)`?:|(?:\|[^|]++\| )?(?:image|figure)::)\s*+(?P<link>\S*+)"
)
_INCLUDES = r"(?m)^[ \t]*+\.\. (?:include::|auto\w++::|\w++:[\w:]+:)"


def rst_outline(text: str) -> Outline:
    outline = Outline(has_includes=re.search(_INCLUDES, text) is not None)
    lines = text.split("\n")
    for block in read_rst(text):
        if isinstance(block, Prose):
            _read_prose(block, outline)
        elif isinstance(block, CodeBlock):
            count = block.text.count("\n")
            lines[block.line - 1 : block.line - 1 + count] = [""] * count
    for number, line in enumerate(lines, 1):
        if target := _TARGET.match(line):
            _add_link(number, target["link"], outline)
            if target["name"]:
                outline.ids.append(docutils_id(target["name"]))
    return outline


def _read_prose(prose: Prose, outline: Outline) -> None:
    if prose.is_heading:
        title = re.sub(r":\w++:(?=`)|[`*]", "", prose.text.split("\n")[-2])
        outline.headings.append(title)
        outline.ids.append(docutils_id(title))
    line, counted_to = prose.line, 0
    for found in _INLINE.finditer(prose.text):
        line += prose.text.count("\n", counted_to, found.start())
        counted_to = found.start()
        if (found["literal"] or "").startswith(METHODS):
            outline.requests.append((line, found["literal"]))
        elif found["role"]:
            outline.links.append((line, " ".join(found[0].split())))
        elif found["link"] and found["is_link"]:
            _add_link(line, "".join(found["link"].split()), outline)


def _add_link(line: int, link: str, outline: Outline) -> None:
    # One that ends in `_` names another target.
    if link and not link.startswith(("http:", "https:", "`")) and not link.endswith("_"):
        outline.links.append((line, link))
