"""The part of a file that an include asks for."""

from truegreen.core.patterns import lazy_pattern
from truegreen.markup.include_syntax import Options

# A line of a file, with its number.
_Line = tuple[int, str]
_SECTION_MARK = lazy_pattern(r"(?<!;)-+8<-+[ \t]+\[[ \t]*(start|end)[ \t]*:[ \t]*([\w-]+)[ \t]*\]")


class NoSuchPart(Exception):
    """The file lacks the part, or the options do not say which it is."""


def excerpt(text: str, options: Options) -> tuple[int, str]:
    """The first line of the part, and its text.

    Lines that are left out in the middle become empty, so that the others keep their numbers.
    """
    lines = list(enumerate(text.removesuffix("\n").split("\n"), 1))
    try:
        lines = (
            _by_snippet_lines(lines, options["snippet-lines"])
            if "snippet-lines" in options
            else lines
        )
        lines = lines[int(options.get("start-line", 0)) : int(options.get("end-line", len(lines)))]
        lines = _between_texts(lines, options)
        # Sphinx counts `:lines:` from where the other options start.
        lines = _by_ranges(lines, options["lines"]) if "lines" in options else lines
    except ValueError:
        raise NoSuchPart("its line numbers cannot be read") from None
    if "section" in options:
        lines = _section(lines, options["section"])
    kept = {number: line for number, line in lines if not _SECTION_MARK.search(line)}
    if not kept:
        raise NoSuchPart("the file has no such lines")
    texts: list[str] = []
    for number in range(min(kept), max(kept) + 1):
        # An empty line would end a command that goes on over the gap.
        texts.append(kept.get(number, "\\" if texts and texts[-1].endswith("\\") else ""))
    return min(kept), "\n".join(texts) + "\n"


def _by_snippet_lines(lines: list[_Line], written: str) -> list[_Line]:
    """`4:6,9` is lines 4 to 6, and from 9 on. A negative number counts from the end."""
    chosen = []
    for each in written.split(","):
        first, _, last = each.partition(":")
        start = int(first or 0)
        chosen += lines[start - (start > 0) : int(last) if last else None]
    return chosen


def _by_ranges(lines: list[_Line], written: str) -> list[_Line]:
    """`1,3-5,9-` is line 1, lines 3 to 5, and from 9 on."""
    chosen = []
    for each in written.replace(" ", "").split(","):
        first, dash, last = each.partition("-")
        chosen += lines[int(first or 1) - 1 : int(last or len(lines)) if dash else int(first)]
    return chosen


def _between_texts(lines: list[_Line], options: Options) -> list[_Line]:
    for option in ("start-after", "start-at", "end-before", "end-at"):
        if wanted := options.get(option):
            # MyST's options are YAML, in which a value may have quotes.
            found = (i for i, (_, line) in enumerate(lines) if wanted.strip("\"'") in line)
            if (index := next(found, None)) is None:
                raise NoSuchPart(f"the file has no `{wanted}`")
            index += option in ("start-after", "end-at")
            lines = lines[index:] if option.startswith("start") else lines[:index]
    return lines


def _section(lines: list[_Line], name: str) -> list[_Line]:
    """The lines between `--8<-- [start:name]` and `--8<-- [end:name]`."""
    marks: dict[str, int] = {}
    for index, (_, line) in enumerate(lines):
        if (mark := _SECTION_MARK.search(line)) and mark[2] == name:
            marks.setdefault(mark[1], index)
    if "start" not in marks:
        raise NoSuchPart(f"the file has no section `{name}`")
    return lines[marks["start"] : marks.get("end")]
