"""Markdown and MDX to blocks."""

import re
from bisect import bisect_left

from truegreen.markup.blocks import Block, CodeBlock, InlineClaim, Prose
from truegreen.markup.comments import LOOK_BACK, Comment, find_comments
from truegreen.markup.commonmark import AS_TEXT
from truegreen.markup.dialects import to_commonmark
from truegreen.markup.fences import RST_FENCES, read_info
from truegreen.markup.leaves import Span, leaves
from truegreen.markup.preformatted import read_pre
from truegreen.markup.rst import read_rst
from truegreen.markup.wrappers import title_of


def read_markdown(text: str, is_mdx: bool) -> list[Block | InlineClaim]:
    page = to_commonmark(text, is_mdx)
    may_differ = page is not text or "\t" in text
    return _Reader(page, text.split("\n") if may_differ else []).read()


class _Reader:
    def __init__(self, page: str, written_lines: list[str]) -> None:
        self._page = page
        self._written_lines = written_lines
        self._bytes = page.encode()
        self._blocks: list[Block | InlineClaim] = []
        # The comments still to be placed, the next one last.
        self._comments = find_comments(self._bytes)[::-1]
        self._code_spans: list[Span] = []
        # What the wrappers since the last block have titled the next one.
        self._title = ""

    def read(self) -> list[Block | InlineClaim]:
        page, comments = self._bytes, self._comments
        line, counted_to = 1, 0
        for kind, start, end, text, info in leaves(self._page, self._code_spans):
            line += page.count(b"\n", counted_to, start)
            counted_to = start
            while comments and comments[-1].start < start:
                self._place(comments.pop())
            if kind == "fence":
                self._fence(line, start, end, text, info)
            elif kind == "indented":
                self._code(CodeBlock(line, text), end)
            elif kind == "html":
                self._html(line, start, end, text)
            else:
                self._text(line, start, end, kind == "heading")
        while comments:
            self._place(comments.pop())
        return self._blocks

    def _fence(self, line: int, start: int, end: int, text: str, info: str) -> None:
        page, comments = self._bytes, self._comments
        # A closed fence has a line more than its opener and its text, and that line is a fence.
        closed = page.count(b"\n", start, end) > text.count("\n") and text[-1:] in "\n"
        closed = closed and page[end - 1] != ord("\n")
        while comments and comments[-1].line == line:
            self._place(comments.pop())
        if closed and info.strip() in RST_FENCES:
            self._rst(line, text, end)
            return
        language, title = read_info(info)
        self._code(CodeBlock(line + 1, text, language, title, closed), end)

    def _rst(self, line: int, text: str, end: int) -> None:
        """A fence that holds reST, which starts below `line`."""
        for block in read_rst(text):
            block.line += line
            self._blocks.append(block)
        self._pass_comments(end)

    def _code(self, block: CodeBlock, end: int) -> None:
        if self._written_lines:
            block.text = _as_written(block.text, block.line, self._written_lines)
        self._add_code(block)
        self._pass_comments(end)

    def _pass_comments(self, end: int) -> None:
        while self._comments and self._comments[-1].start < end:
            self._comments.pop()

    def _add_code(self, block: CodeBlock) -> None:
        if self._title:
            block.title, self._title = f"{self._title} {block.title}".strip(), ""
        self._blocks.append(block)

    def _html(self, line: int, start: int, end: int, text: str) -> None:
        comments = self._comments
        if comments and comments[-1].start == start and comments[-1].end >= end - 1:
            self._place(comments.pop())
        elif text.startswith("<?"):
            title = title_of(text.rstrip()[2:-2])
            self._title = self._title if title is None else title
        elif text.startswith("<pre"):
            for block in read_pre(line, text):
                while comments and comments[-1].start < end and comments[-1].line <= block.line:
                    self._place(comments.pop())
                self._add_code(block)
        else:
            self._text(line, start, end, False)

    def _text(self, line: int, start: int, end: int, is_heading: bool) -> None:
        """Prose, split around the markers that stand in it."""
        comments = self._comments
        while comments and comments[-1].start < end:
            comment = comments.pop()
            if self._is_in_code_span(comment):
                continue
            if comment.is_claim:
                self._place(comment)
                continue
            self._prose(line, start, comment.start, is_heading)
            self._place(comment)
            start = comment.end
            line = comment.line + self._bytes.count(b"\n", comment.start, start)
        self._prose(line, start, end, is_heading)

    def _prose(self, line: int, start: int, end: int, is_heading: bool) -> None:
        text = self._bytes[start:end].decode(errors="ignore").replace(AS_TEXT, "")
        shown = text.strip()
        if shown and not (shown[0] in "<{-" and _is_invisible(shown)):
            line += text.count("\n", 0, text.find(shown[0]))
            self._blocks.append(Prose(line, shown, is_heading))
            self._title = ""

    def _place(self, comment: Comment) -> None:
        start = max(comment.start - LOOK_BACK, 0) if comment.options else comment.start
        self._blocks += comment.blocks(self._bytes[start : comment.start].decode(errors="ignore"))

    def _is_in_code_span(self, comment: Comment) -> bool:
        index = bisect_left(self._code_spans, (comment.start, 0))
        return index > 0 and self._code_spans[index - 1][1] > comment.start


def _is_invisible(text: str) -> bool:
    """Whether it is all comments. A marker inside one leaves pieces of it on either side."""
    comment = r"(?>-->|<!--.*?(?:-->|\Z)|\{/\*.*?\*/\}|<(script|style)\b.*?</\1>)\s*"
    return re.fullmatch(f"(?>{comment})++", text, re.DOTALL) is not None


def _as_written(code: str, line: int, lines: list[str]) -> str:
    """`code` with each line a suffix of the page's, which one with a split tab is not."""
    ours = code.split("\n")
    theirs = lines[line - 1 : line - 1 + len(ours)]
    if all(map(str.endswith, theirs, ours)):
        return code
    return "\n".join(map(_line_as_written, theirs, ours))


def _line_as_written(written: str, parsed: str) -> str:
    # A `>` that starts the code is a redirect or a prompt, and no quote.
    for code in (parsed, parsed.lstrip(" \t")):
        if written.endswith(code):
            return code
    return written.lstrip(" \t>")
