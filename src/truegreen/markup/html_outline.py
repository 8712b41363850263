"""The outline of HTML, and of Markdown by way of HTML.

Rendering is ten times as quick as walking the parser's events, but loses positions. So whatever
looks like a destination is first stamped with its line, and those that are real keep the stamp.
"""

import re
from html import unescape
from urllib.parse import quote

from truegreen.core.patterns import lazy_pattern
from truegreen.markup.commonmark import AS_TEXT, PARSER
from truegreen.markup.dialects import to_commonmark
from truegreen.markup.outline import FOOTNOTE, METHODS, Outline, Placed

_METHOD = "|".join(METHODS)
_STAMP = lazy_pattern(r"Zq(\d{1,9})qZ")
# A stamp goes after each of these. Apart they are found sooner, as each starts with a literal.
_STAMPED = (
    lazy_pattern(r"\][(:][ \t]*+<?+(?!https?:|[\s)*])(\{[{%][^\n}]{0,500}\}\}?[^\s)]{0,500})?"),
    lazy_pattern(r"=(?:(?<=\shref=)|(?<=\ssrc=))[\"'](?!https?:)()"),
    lazy_pattern(rf"` ?(?=(?:{_METHOD})[\s|/,])()"),
    lazy_pattern(rf"<code>(?={_METHOD})()"),
)
_ELEMENT = lazy_pattern(
    r"<(?:a href=\"https?:[^\"]*+\">|pre><code[^<]*+|sup class=\"footnote-reference\"><a "
    r"|!--.*?(?:-->|\Z)|(?:script|style)\b.*?(?:</s(?:cript|tyle)>|\Z)"
    rf"|code>((?:Zq\d++qZ)?(?:{_METHOD})\b[^<]*+)</code>"
    r"|h[1-6](\s[^<>]*+)?>(?=((?>[^<]++|<(?!/?h[1-6]))*+)</h)"
    r"|\??([A-Za-z][\w.-]*+\s(?>[^<>\"']++|\"[^\"]{0,9999}+\"|'[^']{0,9999}+')*+)>)",
    re.DOTALL,
)
_ATTRIBUTE = lazy_pattern(r"\s([^\s=]++)\s*+=\s*+(?:\"([^\"]*+)\"|'([^']*+)'|([^\s\"'{]++))")
_TAG = lazy_pattern(r"<(?:!--.*?--|[^<>]*+)>")
_CODE = r"<code[ >][^<]*+"
# As Python-Markdown, kramdown, Pandoc, Docusaurus, Nextra and MyST write an id.
WRITTEN_ID = r"\{(?::|/\*|/<em>)? *+(?>\.[\w-]++ ++)*+#([^\s{}<]++)[^{}\n]*+\}|\[#([\w-]++)\]"
_LABEL = r"(?m)(?:^|<p>)\(([\w.-]++)\)="
_INCLUDES = (
    r"--8&lt;--|\{!|\{%-? ?include|\{\{(?:#|(?:%|&lt;|<) ?)(?:include|readfile)|<!-- ?@include"
    r"|language-\{(?:include|eval-rst)\}|<\?::: +\w+\.\w|<!-- import [^\n]*\.mdx?['\"]"
)
# A page of plain CommonMark with none of these has no written id, label or include.
_SIGNS = ("{", "[#", ")=", "--8<--", "@include")


def markdown_outline(text: str, is_mdx: bool) -> Outline:
    page = to_commonmark(text, is_mdx, keep_html=True)
    for place in _STAMPED:
        page = _stamped(page, place)
    # A tag over several lines has had each of them wrapped.
    html = PARSER.html(page).replace("?>\n<?", "\n")
    outline = html_outline(
        re.sub(r"(?m)^(?:<p>|<\?)?\{/(?:\*|<em>).*/\}", "", html) if is_mdx else html
    )
    if "[^" in text:
        outline.footnotes = re.findall(r'<div class="footnote-definition" id="([^"]*)">', html)
        outline.ids = [each for each in outline.ids if each not in outline.footnotes]
    if page is not text or any(map(text.__contains__, _SIGNS)):
        shown = re.sub(_CODE, "", html)
        outline.ids += [one or other for one, other in re.findall(WRITTEN_ID, shown)]
        outline.ids += re.findall(_LABEL, shown) if ")=" in shown else []
        outline.has_includes = re.search(_INCLUDES, shown) is not None
    return outline


def html_outline(html: str) -> Outline:
    outline = Outline()
    for request, heading_attributes, heading, tag in _ELEMENT.findall(html):
        if tag or heading_attributes:
            _read_tag(tag or heading_attributes, outline)
        if heading:
            outline.headings.append(_text_of(heading))
        elif request:
            outline.requests.append(_placed(request))
    return outline


def _stamped(page: str, place: re.Pattern[str]) -> str:
    line, counted_to = 1, 0

    def stamp(found: re.Match[str]) -> str:
        nonlocal line, counted_to
        line += page.count("\n", counted_to, found.start())
        counted_to = found.start()
        if found[1]:
            # A template's spaces would keep the parser from seeing a link.
            return f"{found[0].removesuffix(found[1])}Zq{line}qZ{quote(found[1])}"
        return f"{found[0]}Zq{line}qZ"

    return place.sub(stamp, page)


def _read_tag(tag: str, outline: Outline) -> None:
    for name, *values in _ATTRIBUTE.findall(tag):
        name, value = name.lower(), "".join(values)
        if name in ("href", "src"):
            if not value.startswith(("http:", "https:")):
                outline.links.append(_placed(value))
        elif name == "id" or (name == "name" and tag[0] in "aA" and tag[1].isspace()):
            outline.ids.append(_unescaped(value))


def _placed(html: str) -> Placed:
    stamp = _STAMP.match(html)
    return int(stamp[1]) if stamp else 0, _unescaped(html)


def _text_of(html: str) -> str:
    html = html.replace('<sup class="footnote-reference">', FOOTNOTE)
    return _unescaped(_TAG.sub("", html) if "<" in html else html).replace(AS_TEXT, "")


def _unescaped(html: str) -> str:
    return unescape(_STAMP.sub("", html) if "Zq" in html else html)
