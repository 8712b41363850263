"""reStructuredText to blocks.

Directives, lists and quotes only indent their content, so one pass over the lines finds code at
any depth, in directives that only a site's own extensions define too.
"""

import re

from truegreen.core.patterns import lazy_pattern
from truegreen.markup.blocks import Block, CodeBlock, InlineClaim, Marker, Prose
from truegreen.markup.comments import LOOK_BACK, find_comments
from truegreen.markup.indents import dedented, indent_of
from truegreen.markup.outline import METHODS

_TAB = 8
_BULLETS = lazy_pattern(r"(?>(?:[-*+•]|\(?(?:\d+|#|[a-z])[.)])[ \t]+)*+")
_DIRECTIVE = lazy_pattern(r"\.\.[ \t]+([\w.+-]+(?::[\w.+-]+)*) ?::(?:\s+(.*)|$)")
_OPTION = lazy_pattern(r"\s*:([\w -]+):(?:\s+(.*)|$)")
_ADORNMENT = lazy_pattern(r"([!-/:-@\[-`{-~])\1*\s*$")
_LITERAL = lazy_pattern(r"``.+?``|(?<!`)`[^`]+`", re.DOTALL)

_CODE = frozenset({"code", "code-block", "sourcecode", "code-tab", "parsed-literal", "prompt"})
# What these hold is not reST, or is not shown.
_HIDDEN = frozenset({"raw", "index", "meta", "highlight", "testsetup", "testcleanup", "role"})
# Readers see these, but their content is elsewhere.
_INCLUDED = frozenset({"literalinclude", "include", "image", "toctree", "math"})
# What follows their `::` is the start of their text.
_ADMONITIONS = frozenset(
    {"note", "tip", "hint", "warning", "important", "caution", "attention", "danger", "seealso"}
)


def read_rst(text: str) -> list[Block | InlineClaim]:
    return _Reader(text).read()


class _Reader:
    """Each method that takes a line's `index` reads from there, and returns the next index."""

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._bytes = text.encode()
        self._blocks: list[Block | InlineClaim] = []
        # The comments still to be placed, the next one last.
        self._comments = find_comments(self._bytes)[::-1]
        self._title = ""
        self._last_prose = ""

    def read(self) -> list[Block | InlineClaim]:
        index = 0
        while index < len(self._lines):
            index = self._block(index) if self._lines[index].strip() else index + 1
            self._place_comments(index)
        return self._blocks

    def _block(self, index: int) -> int:
        line = self._lines[index]
        content = line.lstrip()
        content = _BULLETS.sub("", content, count=1)
        column = len(line[: len(line) - len(content)].expandtabs(_TAB))
        if directive := _DIRECTIVE.match(content):
            return self._directive(index, column, directive[1].lower(), directive[2] or "")
        if content.startswith((".. ", "..\t")) and not content.startswith(".. ["):
            return self._comment(index, column)
        if content.rstrip() == "..":
            is_empty = not "".join(self._lines[index + 1 : index + 2]).strip()
            return index + 1 if is_empty else self._comment(index, column)
        return self._paragraph(index, column)

    def _comment(self, index: int, column: int) -> int:
        end = self._end_of_indented(index + 1, column)
        if not self._comments or self._comments[-1].line != index + 1:
            return end
        comment = self._comments.pop()
        # The name may stand on the line below the dots.
        after = index + 1 + self._bytes.count(b"\n", comment.start, comment.end)
        more = [line.strip() for line in self._lines[after:end]]
        if all(more):
            comment.options = " ".join([comment.options, *more]).strip()
        else:
            # The comment has swallowed whatever was indented below it.
            comment.closed = False
        self._blocks += comment.blocks(self._last_prose)
        return end

    def _directive(self, index: int, column: int, name: str, argument: str) -> int:
        if name in _ADMONITIONS and argument:
            return self._paragraph(index, column + 1)
        # A figure's caption is read like the content of any other directive.
        if name in _INCLUDED or name == "figure":
            self._prose(index, index + 1)
        if name in _HIDDEN or name in _INCLUDED:
            return self._end_of_indented(index + 1, column)
        options, body = self._options(index + 1, column)
        if name == "http:example":
            return self._http_example(body, self._end_of_indented(body, column))
        if name.startswith("http:") and name[5:].upper() in METHODS:
            self._signature(index, name, argument)
        if name not in _CODE:
            is_titled = "tab" in name or name in ("admonition", "dropdown", "collapse", "topic")
            self._title = argument.strip() if is_titled else ""
            return body
        language, _, title = argument.strip().partition(" ")
        self._title = f"{self._title} {options.get('caption', title)}".strip()
        self._place_comments(body)
        return self._code(body, self._end_of_indented(body, column), language.lower())

    def _signature(self, index: int, name: str, path: str) -> None:
        """An endpoint of sphinxcontrib-httpdomain, as a request line."""
        path = re.sub(r"\((?:\w+:)?([^()]+)\)", r"{\1}", path.strip())
        # A marker above the directive is for the example inside it.
        is_marked = bool(self._blocks) and isinstance(self._blocks[-1], Marker)
        block = CodeBlock(index + 1, f"{name[5:].upper()} {path}\n", "http", name)
        self._blocks.insert(len(self._blocks) - is_marked, block)

    def _http_example(self, start: int, end: int) -> int:
        """The request, and any response, in a directive of sphinxcontrib-httpexample."""
        lines = range(start, end)
        response = next((i for i in lines if self._lines[i].lstrip().startswith("HTTP/")), end)
        for first, after in ((start, response), (response, end)):
            if filled := [i for i in range(first, after) if self._lines[i].strip()]:
                self._code(first, filled[-1] + 1, "http")
        return end

    def _options(self, index: int, column: int) -> tuple[dict[str, str], int]:
        options = {}
        option_column = None
        while index < len(self._lines) and (line := self._lines[index]).strip():
            indent = indent_of(line, _TAB)
            if indent > column and (option := _OPTION.match(line)):
                options[option[1]], option_column = (option[2] or "").strip(), indent
            elif option_column is None or indent <= option_column:
                break
            index += 1
        return options, index

    def _paragraph(self, index: int, column: int) -> int:
        lines, end = self._lines, index + 1
        while end < len(lines) and _goes_on(lines[end - 1], lines[end], column):
            column = indent_of(lines[end], _TAB)
            end += 1
            if _underlines(lines[end - 2], lines[end - 1]):
                self._prose(index, end, is_heading=True)
                return end
        last = lines[end - 1].strip()
        code_end = self._end_of_literal(end, column) if last.endswith("::") else end
        # A literal block cannot be parted from the paragraph that opens it, so a marker goes first.
        is_marked = bool(self._blocks) and isinstance(self._blocks[-1], Marker)
        if code_end == end or not (is_marked or (last == "::" and end == index + 1)):
            self._prose(index, end)
        self._place_comments(end)
        return self._code(end, code_end, "") if code_end > end else end

    def _end_of_literal(self, index: int, column: int) -> int:
        """A literal block is indented, or else each of its lines starts with the same symbol."""
        end = self._end_of_indented(index, column)
        if end > index:
            return end
        end = index + 1
        while end < len(self._lines) and self._lines[end].lstrip().startswith(("$", ">", "%")):
            end += 1
        return end if end > index + 1 else index

    def _end_of_indented(self, index: int, column: int) -> int:
        """Just after the last line of the run from `index` that is indented beyond `column`."""
        end = index
        for position in range(index, len(self._lines)):
            if self._lines[position].strip():
                if indent_of(self._lines[position], _TAB) <= column:
                    break
                end = position + 1
        return end

    def _code(self, start: int, end: int, language: str) -> int:
        while start < end and not self._lines[start].strip():
            start += 1
        lines = self._lines[start:end]
        margin = min((indent_of(line, _TAB) for line in lines if line.strip()), default=0)
        text = "".join(dedented(line, margin, _TAB) + "\n" for line in lines)
        self._blocks.append(CodeBlock(start + 1, text, language, self._title))
        self._title = ""
        while self._comments and self._comments[-1].line <= end:
            self._comments.pop()
        return end

    def _prose(self, start: int, end: int, is_heading: bool = False) -> None:
        self._last_prose = "\n".join(line.strip() for line in self._lines[start:end])
        self._blocks.append(Prose(start + 1, self._last_prose, is_heading))
        self._title = ""

    def _place_comments(self, last_line: int) -> None:
        """Comments that stand in text, where reST does not take them for comments."""
        while self._comments and self._comments[-1].line <= last_line:
            comment = self._comments.pop()
            nearby = self._bytes[max(comment.start - LOOK_BACK, 0) : comment.start]
            before = nearby.decode(errors="ignore").rpartition("\n\n")[2]
            if "`" not in _LITERAL.sub("", before):
                self._blocks += comment.blocks(before)


def _goes_on(last: str, line: str, column: int) -> bool:
    """Whether `line` is more of the paragraph whose `last` line has its text at `column`."""
    content = line.strip()
    if (
        not content
        or last.rstrip().endswith("::")
        or content.startswith((".. ", "- ", "* ", "#. "))
    ):
        return False
    # Text may start with `1990. ` too, but only a list's next item stands further left.
    return indent_of(line, _TAB) >= column or _BULLETS.sub("", content, count=1) == content


def _underlines(title: str, line: str) -> bool:
    return bool(_ADORNMENT.match(line)) and len(line.rstrip()) >= min(len(title.strip()), 3)
