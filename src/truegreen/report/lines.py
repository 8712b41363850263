"""One finding as lines of text, the way a compiler would print it."""

from collections.abc import Iterator

from truegreen.core.findings import Detail, Finding
from truegreen.report import Style
from truegreen.report.printable import one_line, printable

_RED, _GREEN, _YELLOW, _BLUE, BOLD, DIM = "31", "32", "33", "34", "1", "2"
_COLOURS = {
    "fail": _RED,
    "red": _RED,
    "refused": _RED,
    "green": _GREEN,
    "unmeasured": _YELLOW,
    "green-dirty": _YELLOW,
    "green-revised": _YELLOW,
    "stale": _YELLOW,
}


def headline(finding: Finding, style: Style) -> str:
    place = paint(f"{one_line(finding.place)}: ", BOLD, style) if finding.place else ""
    label = paint(f"{finding.outcome}[{finding.code}]", colour_of(finding.outcome), style)
    return f"{place}{label}: {_continued(finding.message)}"


def in_full(finding: Finding, style: Style) -> Iterator[str]:
    yield headline(finding, style)
    for offset, line in enumerate(printable(finding.source or "").splitlines()):
        number = finding.line + offset if finding.line else ""
        yield paint(f"{number:>5} | ", DIM, style) + line
    for detail in finding.details:
        yield from detail_lines(detail, style)
    if finding.fix:
        yield fix_line(finding.fix, style)


def detail_lines(detail: Detail, style: Style) -> Iterator[str]:
    yield paint(f"  {one_line(detail.title)}:", BOLD, style)
    for line in printable(detail.text).splitlines():
        colour = {"-": _RED, "+": _GREEN}.get(line[:1]) if detail.title == "diff" else None
        yield (paint("    | ", DIM, style) + paint(line, colour, style)).rstrip()


def fix_line(fix: str, style: Style) -> str:
    return f"  {paint('fix:', BOLD, style)} {_continued(fix)}"


def colour_of(word: str) -> str:
    """The colour of an outcome or a verdict."""
    return _COLOURS.get(word, _BLUE)


def paint(text: str, colour: str | None, style: Style) -> str:
    return f"\x1b[{colour}m{text}\x1b[0m" if colour and style.colour else text


def _continued(text: str) -> str:
    """A bar starts each further line, so that a CI runner cannot take one for a command."""
    return printable(text).replace("\n", "\n    | ")
