"""Finding the includes in a page's text: MDX, MkDocs, Hugo, reST, MyST and a site's own.

This is a plain search, which also finds an include that is commented out or only quoted. The
page's parser sorts those out afterwards.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from truegreen.core.patterns import lazy_pattern
from truegreen.markup.fences import RST_FENCES

# Options that choose a part of the file, under the names that reST gives them.
Options = dict[str, str]


class IncludeRule(Struct, frozen=True):
    """A site's own syntax. The first group of `pattern` is a key in `file`, or else a path."""

    pattern: str
    file: str | None = None


class Include(Struct, frozen=True):
    # The offsets of the text that stands for it in the page.
    start: int
    end: int
    target: str
    # "page" is read as more of the page and "code" as a code block. Otherwise the suffix decides.
    kind: Literal["page", "code", "by-suffix"] = "by-suffix"
    # Whether `target` starts at the including file's folder, and not at the root of the site.
    is_relative: bool = True
    options: Options = {}
    # The file of samples in which `target` is a key.
    samples: str | None = None
    # Whether the site replaces it before it reads the page, and so inside a fence too.
    works_in_fences: bool = False
    # Why it cannot be followed, if its text alone shows that.
    problem: str = ""


_IMPORT = lazy_pattern(
    r"""(?m)^import\s+(\w+)\s*(?:,\s*\{[^{}]*+\}\s*)?from\s+["'](!*raw-loader!)?([^"'\n?]++)(\?raw)?"""
)
_ATTRIBUTES = r"""(?:\s(?:[^<>"'{]|"[^"]*+"|'[^']*+'|\{[^{}]*+\})*?)?"""
_EMPTY_ELEMENT = lazy_pattern(rf"<([A-Za-z]\w*+)({_ATTRIBUTES})(?:/>|>\s*+(\{{\w++\}})?\s*+</\1>)")
_ATTRIBUTE = lazy_pattern(r"""(\w++)=(?:"([^"]*+)"|'([^']*+)'|([^\s"'>%]++))""")
_SNIPPET = lazy_pattern(r"""(?m)^[ \t>]*+(-+8<-+[ \t]++(["'])(.+)\2)[ \t]*$""")
_SNIPPET_LIST = lazy_pattern(r"(?m)^[ \t]*+-+8<-+[ \t]*\n((?:.*\n){0,200}?)[ \t]*+-+8<-+[ \t]*$")
_READFILE = lazy_pattern(r"\{\{[<%]\s*+(?:readfile|readFile|read-file)\s([^{}]*?)/?[>%]\}\}")
_MYST = lazy_pattern(
    r"(?m)^[ \t]*+((`{3,}+|:{3,}+)\{(include|literalinclude)\} ++(\S++)[ \t]*\n"
    r"((?>[ \t]*+(?::\w.*)?\n)*+)[ \t]*+\2)"
)
_RST = lazy_pattern(
    r"(?m)^([ \t]*+)(?:[-*] )?(\.\. ++(include|literalinclude|http:example) ?::[ \t]*+(.*)"
    r"((?>\n\1[ \t]++:.*)*+))"
)
_RST_FENCE = lazy_pattern(
    rf"(`{{3,}}+)(?:{'|'.join(map(re.escape, RST_FENCES))})[ \t]*\n((?>(?![ \t]*+\1).*\n)*+)"
)
_OPTION = lazy_pattern(r":([\w-]++):[ \t]*+(.*)")


def markdown_includes(text: str) -> Iterator[Include]:
    if "import" in text or "<Snippet" in text:
        yield from _components(text)
    if "8<-" in text:
        yield from _snippets(text)
    for found in _READFILE.finditer(text):
        options = _attributes(found[1])
        target = options.get("file") or options.get("path") or found[1].strip().strip("\"'`")
        is_code = options.get("code") == "true" or "highlight" in options
        options = {"language": options.get("lang") or options.get("highlight", "")}
        yield Include(
            *found.span(),
            target,
            "code" if is_code else "by-suffix",
            options=options,
            works_in_fences=True,
        )
    for found in _MYST.finditer(text) if "include}" in text else ():
        yield _directive(found.span(1), found[3], found[4], found[5])
    for found in _RST_FENCE.finditer(text) if "eval" in text else ():
        yield from rst_includes(text, *found.span(2))


def rst_includes(text: str, start: int = 0, end: int | None = None) -> Iterator[Include]:
    for found in _RST.finditer(text, start, len(text) if end is None else end):
        if found[3] == "http:example":
            yield from _http_example(found)
        # `<isonum.txt>` and its like come with docutils, and only define symbols.
        elif not found[4].startswith("<"):
            yield _directive(found.span(2), found[3], found[4].strip(), found[5])


def custom_includes(text: str, rule: IncludeRule) -> Iterator[Include]:
    for found in re.finditer(rule.pattern, text, re.MULTILINE):
        if target := next(filter(None, found.groups()), None):
            yield Include(*found.span(), target, samples=rule.file, works_in_fences=True)


def near_misses(text: str, rule: IncludeRule) -> Iterator[Include]:
    """Whatever starts as the rule's pattern does, such as `<Sample id='a'/>` with other quotes.

    Those that no rule matches would otherwise hide their examples in silence.
    """
    start = re.match(r"(?:\\\W|[<{%@!:=~ -])+[A-Za-z][\w-]{2,}+(?![?*+{])", rule.pattern)
    problem = "no `pattern` of [[docs.includes]] matches it"
    for found in re.finditer(rf"{start[0]}(?![\w-])[^\n>`]*+>?", text) if start else ():
        yield Include(*found.span(), found[0].strip(), "page", problem=problem)


def _components(text: str) -> Iterator[Include]:
    """Uses of what the page imports: a page as `<Name />`, or a file's text as `{name}`."""
    imports = _IMPORT.findall(text)
    pages = {name: path for name, _, path, _ in imports if path.endswith((".md", ".mdx"))}
    texts = {f"{{{name}}}": path for name, loader, path, raw in imports if loader or raw}
    for found in _EMPTY_ELEMENT.finditer(text):
        attributes = _attributes(found[2])
        if shown := [texts[each] for each in (found[3], *attributes.values()) if each in texts]:
            language = attributes.get("language") or attributes.get("lang", "")
            options = {"language": language, "caption": attributes.get("title", "")}
            yield Include(*found.span(), shown[0], "code", options=options)
        elif found[1] in pages:
            yield Include(*found.span(), pages[found[1]], "page")
        elif found[1] == "Snippet" and "file" in attributes:
            # Mintlify's.
            target = posixpath.join("/snippets", attributes["file"].removeprefix("/snippets/"))
            yield Include(*found.span(), target, "page")


def _snippets(text: str) -> Iterator[Include]:
    """The `--8<--` of pymdownx.snippets, with one file on its line, or a list between two."""
    for found in _SNIPPET.finditer(text):
        if not found[3].startswith("; "):
            yield _snippet(found.span(1), found[3])
    for found in _SNIPPET_LIST.finditer(text):
        names = list(re.compile(r"(?m)^[ \t]*+(?!;)(\S.*)").finditer(text, *found.span(1)))
        for name in names:
            # The first and the last take the two scissors with them.
            start = text.index("-", found.start()) if name is names[0] else name.start(1)
            yield _snippet((start, found.end() if name is names[-1] else name.end()), name[1])


def _snippet(span: tuple[int, int], written: str) -> Include:
    """After the name may come lines, `a.md:4:6,9:9`, or a section, `a.md:setup`."""
    part = re.search(r":(?:([-\d:,]++)|([A-Za-z][\w-]*+))$", written.strip()[-200:])
    options = {}
    if part and part[2]:
        options["section"] = part[2]
    elif part:
        options["snippet-lines"] = part[1]
    target = written.strip().removesuffix(part[0] if part else "")
    return Include(*span, target, is_relative=False, options=options, works_in_fences=True)


def _directive(span: tuple[int, int], name: str, target: str, written_options: str) -> Include:
    options = {key: value.strip() for key, value in _OPTION.findall(written_options)}
    is_code = name == "literalinclude" or "literal" in options or "code" in options
    options.setdefault("language", options.get("code", ""))
    return Include(*span, target, "code" if is_code else "page", options=options)


def _http_example(directive: re.Match[str]) -> Iterator[Include]:
    """sphinxcontrib-httpexample can take its request and its response from files."""
    files = {key: value.strip() for key, value in _OPTION.findall(directive[5])}
    start, end = directive.span(2)
    # The request stands for the directive's own line, and the response for its options.
    spans = {
        "request": (start, directive.start(5)),
        "response": (directive.start(5) + 1 + len(directive[1]), end),
    }
    for key, span in spans.items():
        if "request" in files and key in files:
            yield Include(*span, files[key], "code", options={"language": "http"})


def _attributes(written: str) -> dict[str, str]:
    return {name: "".join(values) for name, *values in _ATTRIBUTE.findall(written)}
