"""Rewriting MDX, MkDocs, Hugo and their like as CommonMark, line for line.

A wrapper becomes a processing instruction, `<?...?>`: a block that ends on its own line and so
swallows nothing. An admonition becomes a list item, whose content is indented the same way. What
a component merely indents is moved left, or it would be read as indented code.
"""

import re
from bisect import bisect_right
from html import escape
from itertools import accumulate

from truegreen.core.patterns import lazy_pattern
from truegreen.markup import wrappers
from truegreen.markup.commonmark import AS_TEXT, commented_out
from truegreen.markup.embedded_code import embedded_code
from truegreen.markup.indents import dedented, indent_of

_BULLET = lazy_pattern(r"(?:[-*+]|\d{1,9}[.)])(?: {1,4}(?! )|\t)")
_FENCE = lazy_pattern(r"(`{3,}+(?!.*`)|~{3,}+)\s*(.*)")
# Fences that hold more of the page, in Docusaurus and MyST.
_PAGE_FENCE = lazy_pattern(
    r"mdx-code-block|\{(?:tabs?|tab-set|tab-item|group-tab|note|tip|hint|warning|important"
    r"|admonition|dropdown|card)\}"
)
_RAW = lazy_pattern(r"<!--|\{/\*|<(pre|script|style|textarea)(?![\w-])")
_RAW_ENDS = {"<!--": "-->", "{/*": "*/"}
# The longest tag that is taken for a wrapper, in characters.
_LONGEST_WRAPPER = 4000
# Deeper quotes are left to the parser, since each level reads its content again.
_DEEPEST_QUOTE = 8
_FRONT_MATTER = (
    r"(?m)(?:---[ \t]*\n(?=\s*(?>#.*\n\s*)*+[\w\"'][^\n:]*:)(?:.*\n)*?(?:---|\.\.\.)"
    r"|\+\+\+[ \t]*\n(?:.*\n)*?\+\+\+)[ \t]*$"
)
# How the lines start that CommonMark and the site generators read differently.
_DIALECT = (
    r"\n[ \t>]*+(?=[-*+\d<{:!?=/`])(?>(?:[-*+]|\d++[.)]) ++)?+"
    r"(?:</?[%s]|\{[{%%/:]|:::|:   |!!!|\?\?\?|===[+!]*+ ++\S|///|```++(?:\{|mdx-code-block))"
)
# Fences that CommonMark may misread: an indented one, one on a single line, or one whose first
# line is already the command.
_ODD_FENCE = r"\n(?:(?>[ \t]|[-*+] |\d++[.)] )++```|[> ]*+```++(?:[^`\n].*```|curl ))"
_COMMAND_AS_INFO = lazy_pattern(r"curl +(?:-|[\"']?(?:https?:|localhost|\$))")


def to_commonmark(text: str, is_mdx: bool, *, keep_html: bool = False) -> str:
    """The page without its dialect, each line still on its own line number.

    With `keep_html`, plain HTML is no sign of a dialect, and hides from us what it does on GitHub.
    """
    # The parser would end a line there.
    text = text.replace("\r", " ")
    if text.startswith(("---", "+++")) and (matter := re.match(_FRONT_MATTER, text)):
        text = commented_out(matter[0]) + text[matter.end() :]
    signs = _DIALECT % "A-Z" if keep_html else f"{_DIALECT % 'A-Za-z'}|{_ODD_FENCE}"
    if is_mdx or re.search(signs, "\n" + text):
        return _Unwrapper(text, is_mdx, keep_html).run()
    return text


class _Unwrapper:
    """Each method that takes a line's `index` rewrites from there, and returns the next index."""

    def __init__(self, text: str, is_mdx: bool, keep_html: bool, depth: int = 0) -> None:
        self._keep_html = keep_html
        self._depth = depth
        self._text = text
        self._is_mdx = is_mdx
        self._lines = text.split("\n")
        # Where the line after each one starts.
        self._ends = list(accumulate([len(line) + 1 for line in self._lines]))
        # The column of the content of each open list item or admonition, and if it is the latter.
        self._containers = [(0, False)]
        self._open_names: list[str] = []
        self._last_closer: dict[str, int] = {}
        for found in wrappers.NAMES.finditer(text):
            if found[1]:
                self._last_closer[found[2]] = found.start()
        self._page_fences: list[str] = []
        self._never_found: set[str] = set()

    def run(self) -> str:
        index, lines = 0, self._lines
        while index < len(lines):
            line = lines[index]
            if not line:
                index += 1
            elif line[0].isalpha() and not self._is_mdx and "</" not in line:
                del self._containers[1:]
                index += 1
            else:
                index = self._line(index)
        return "\n".join(lines)

    def _line(self, index: int) -> int:
        line = self._lines[index]
        content = line.lstrip(" \t")
        if not content:
            return index + 1
        column = indent_of(line)
        while column < self._containers[-1][0]:
            self._containers.pop()
        margin = self._containers[-1][0]
        if column - margin >= 4 and not self._is_only_indented(content):
            return index + 1
        if content[0] in "-*+0123456789" and (bullet := _BULLET.match(content)):
            # Content lines up with the bullet where it was written, so that stays in place.
            lead = line[: len(line) - len(content) + bullet.end()]
            content = content[bullet.end() :]
            if column - margin >= 4:
                lead = " " * margin + bullet[0]
            column += len(bullet[0])
            self._containers.append((len(lead.expandtabs(4)), False))
        else:
            lead = " " * (margin if self._is_loose() else column)
        return self._content(index, lead, column, content)

    def _is_loose(self) -> bool:
        """Whether something is open here whose content may be indented at will."""
        return self._is_mdx or bool(self._open_names) or self._containers[-1][1]

    def _is_only_indented(self, content: str) -> bool:
        """Components have no indented code. Elsewhere it does not start like markup."""
        if self._is_mdx or (self._open_names and self._open_names[-1][0].isupper()):
            return True
        return self._is_loose() and content.startswith(("```", "~~~", "<", "{{", "{%", "{/*"))

    def _content(self, index: int, lead: str, column: int, content: str) -> int:
        self._lines[index] = lead + content
        first = content[:1]
        if first in "`<{" and (after := self._embedded_code(index, lead, column, content)):
            return after
        if first in "`~" and (fence := _FENCE.match(content)):
            return self._fence(index, lead, column, fence)
        if first in "!?=" and wrappers.ADMONITION.match(content):
            self._lines[index] = f"{lead}-   <?{content}?>"
            self._containers.append((len(lead.expandtabs(4)) + 4, True))
            return index + 1
        if content.startswith(":   "):
            # A definition's content is indented like an admonition's.
            self._lines[index] = f"{lead}-{content[1:]}"
            self._containers.append((len(lead.expandtabs(4)) + 4, True))
            return index + 1
        if first == ">":
            return self._quote(index, lead, column, content)
        if first in "<{:/" and content:
            return self._markup(index, lead, column, content)
        if first in "ie" and self._is_mdx and not column and wrappers.MODULE_LINE.match(content):
            return self._hide(index, self._find(index, r"\n[ \t]*$") or len(self._lines), lead)
        if self._open_names:
            self._follow_names(index, content)
        return index + 1

    def _embedded_code(self, index: int, lead: str, column: int, content: str) -> int:
        """Zero if no such code starts here."""
        code = embedded_code(self._text, self._ends[index] - 1 - len(content))
        if code is None or (self._keep_html and "<code" in code.written):
            return 0
        self._follow_names(index, code.written)
        return self._replace(index, lead, column, code.as_pre)

    def _replace(self, index: int, lead: str, column: int, text: str) -> int:
        """Put `text` in place of as many lines, within the container that the first is in."""
        first, *rest = text.split("\n")
        after = index + 1 + len(rest)
        margin = " " * len(lead.expandtabs(4))
        self._lines[index:after] = [lead + first, *(margin + dedented(x, column) for x in rest)]
        return after

    def _quote(self, index: int, lead: str, column: int, content: str) -> int:
        """A quote holds a page of its own."""
        lines, end = self._lines, index + 1
        while end < len(lines) and lines[end].startswith(" " * column + ">"):
            end += 1
        quoted = [content, *(line[column:] for line in lines[index + 1 : end])]
        inner = "\n".join(line[1:].removeprefix(" ") for line in quoted)
        if self._depth < _DEEPEST_QUOTE:
            inner = _Unwrapper(inner, self._is_mdx, self._keep_html, self._depth + 1).run()
        margin = " " * len(lead.expandtabs(4))
        for offset, line in enumerate(inner.split("\n")):
            lines[index + offset] = f"{margin if offset else lead}> {line}"
        return end

    def _markup(self, index: int, lead: str, column: int, content: str) -> int:
        if raw := _RAW.match(content):
            return self._raw(index, lead, raw)
        if (code := wrappers.CODE_SHORTCODE.match(content)) and (
            after := self._code_shortcode(index, lead, column, code)
        ):
            return after
        start = self._ends[index] - 1 - len(content)
        wrapper = wrappers.WRAPPER.match(self._text, start, start + _LONGEST_WRAPPER)
        if wrapper is None or "<pre" in wrapper[0] or wrapper.end() < start + len(content):
            return self._html_line(index, lead, content)
        self._follow_names(index, wrapper[0])
        for offset, part in enumerate(wrapper[0].split("\n")):
            self._lines[index + offset] = f"{self._margin() if offset else lead}<?{part}?>"
        return index + offset + 1

    def _html_line(self, index: int, lead: str, content: str) -> int:
        """Text among tags. As an HTML block it would swallow a fence on the next line."""
        if "<pre" in content and (end := self._find(index, "</pre>")) is not None:
            # Only a block that starts with `<pre` runs on over blank lines.
            self._lines[index] = f"{lead}<pre {AS_TEXT}>{content}"
            return end + 1
        if content[0] == "<":
            self._lines[index] = lead + AS_TEXT + content
        self._follow_names(index, content)
        return index + 1

    def _raw(self, index: int, lead: str, opener: re.Match[str]) -> int:
        end = self._find(index, re.escape(_RAW_ENDS.get(opener[0]) or f"</{opener[1]}>"))
        if end is None:
            return index + 1
        if opener[0] == "{/*" and end > index:
            return self._hide(index, end + 1, lead)
        return end + 1

    def _hide(self, index: int, after: int, lead: str) -> int:
        hidden = "\n".join(self._lines[index:after])[len(lead) :]
        text = lead + commented_out(hidden).replace("\n", "\n" + self._margin())
        self._lines[index:after] = text.split("\n")
        return after

    def _fence(self, index: int, lead: str, column: int, fence: re.Match[str]) -> int:
        closes_page_fence = not fence[2] and self._page_fences[-1:] == [fence[1]]
        if closes_page_fence or _PAGE_FENCE.match(fence[2]):
            if closes_page_fence:
                self._page_fences.pop()
            else:
                self._page_fences.append(fence[1])
            self._lines[index] = f"{lead}<?:::{fence[2]}?>"
            return index + 1
        indent = "" if self._is_mdx else max(column, len(self._margin())) + 3
        closer = rf"\n[ \t]{{0,{indent}}}{fence[1]}{fence[1][0]}*+[ \t]*$"
        end = self._find(index, closer)
        if end is None:
            return len(self._lines)
        if _COMMAND_AS_INFO.match(fence[2]):
            code = escape("\n".join([fence[2], *self._lines[index + 1 : end]]), quote=False)
            return self._replace(index, lead, column, f"<pre>{code}\n</pre>")
        # Code that is indented less than its fences would end the list item around them.
        if self._is_loose() or (self._margin() and self._is_one_fence(index, end, column)):
            self._move_code(index, end, lead, column)
            self._lines[end] = self._margin() + fence[1]
        return end + 1

    def _is_one_fence(self, opener: int, closer: int, column: int) -> bool:
        """Whether the closer is under the opener, with no other fence between the two."""
        is_under = indent_of(self._lines[closer]) == column
        return is_under and not any(
            _FENCE.match(x.strip()) for x in self._lines[opener + 1 : closer]
        )

    def _code_shortcode(self, index: int, lead: str, column: int, code: re.Match[str]) -> int:
        """Zero if the shortcode is only a wrapper after all."""
        end = self._find(index, rf"\n[ \t]*\{{(?:\{{[<%]\s*/|%-?\s*end)\s*{code['name']}\b")
        if end is None:
            return 0
        body = "\n".join(self._lines[index + 1 : end])
        is_capture = code["name"] == "capture"
        if body.lstrip().startswith(("```", "~~~", "<!--")):
            return 0
        if is_capture and (wrappers.PROSE_START.match(body) or "```" in body):
            return 0
        fence = "~~~" + max(re.findall("~+", body), key=len, default="")
        language = "" if is_capture else wrappers.language_of(code["arguments"] or "")
        self._lines[index] = f"{lead}{fence}{language} {wrappers.title_of(code[0]) or ''}"
        self._move_code(index, end, lead, column)
        self._lines[end] = self._margin() + fence
        return end + 1

    def _move_code(self, opener: int, closer: int, lead: str, column: int) -> None:
        if column:
            margin = " " * len(lead.expandtabs(4))
            code = self._lines[opener + 1 : closer]
            self._lines[opener + 1 : closer] = [margin + dedented(line, column) for line in code]

    def _follow_names(self, index: int, markup: str) -> None:
        """Keep track of open elements. One that is never closed, such as `<br>`, holds nothing."""
        names = self._open_names
        for closes, name in wrappers.NAMES.findall(markup):
            if closes and name in names[-20:]:
                while names.pop() != name:
                    pass
            elif not closes and self._last_closer.get(name, -1) > self._start(index):
                names.append(name)

    def _margin(self) -> str:
        return " " * self._containers[-1][0]

    def _start(self, index: int) -> int:
        return self._ends[index - 1] if index else 0

    def _find(self, index: int, pattern: str) -> int | None:
        """The line on which the next match ends. A failure is remembered, to stay linear."""
        if pattern not in self._never_found:
            if found := re.compile(pattern, re.MULTILINE).search(self._text, self._start(index)):
                return bisect_right(self._ends, found.end())
            self._never_found.add(pattern)
        return None
