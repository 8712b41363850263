"""A long docs report as text: each red cause in full, and then a summary that fits one screen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from truegreen.core.findings import Detail, Finding
from truegreen.core.wording import counted, last_lines, some_of
from truegreen.report import Style
from truegreen.report.causes import RUN_FAILURES, Cause
from truegreen.report.lines import (
    DIM,
    colour_of,
    detail_lines,
    fix_line,
    headline,
    in_full,
    paint,
)
from truegreen.report.printable import one_line

SCREEN_LINES = 24
_LONGEST_MESSAGE = 120
_LINES_OF_OUTPUT = 8


def red_entry(cause: Cause, style: Style) -> Iterator[str]:
    """The first finding in full. No red is left out: the others each have at least their place."""
    first, *others = cause.findings
    yield from in_full(first, style)
    if alike := [each.place for each in others if each.message == first.message]:
        yield f"  {len(alike) + 1:,} in all, also at {one_line(', '.join(alike))}"
    for each in others:
        if each.message != first.message:
            yield f"  also {headline(each, style)}"
    yield ""


def summary(causes: Sequence[Cause], asides: Sequence[Finding], style: Style) -> list[str]:
    """The lines above the verdict. With it, they fill at most one screen.

    The largest unmeasured causes get an entry. The reds, which are printed above, and the causes
    for which there is no room are counted by code.
    """
    unmeasured = [each for each in causes if each.outcome != "fail"]
    by_size = sorted(unmeasured, key=lambda x: (x.code not in RUN_FAILURES, -len(x.findings)))
    footer = [*_aside_counts(asides, style), paint("-v lists every finding in full", DIM, style)]
    room = SCREEN_LINES - len(footer) - 1
    for count in range(min(len(by_size), room), -1, -1):
        lines = list(_layout(causes, {id(each) for each in by_size[:count]}, style))
        if len(lines) <= room:
            return lines + footer
    return [*lines[: room - 1], f"and {counted(len(lines) - room + 1, 'more code')}", *footer]


def _layout(causes: Sequence[Cause], with_entry: set[int], style: Style) -> Iterator[str]:
    by_code: dict[tuple[str, str], list[Cause]] = {}
    for cause in causes:
        by_code.setdefault((cause.outcome, cause.code), []).append(cause)
    for alike in by_code.values():
        rest = [each for each in alike if id(each) not in with_entry]
        for cause in alike:
            if id(cause) in with_entry:
                yield from _entry(cause, style)
        if rest:
            yield _count_line(rest, len(rest) < len(alike), style)


def _entry(cause: Cause, style: Style) -> Iterator[str]:
    first, count = cause.findings[0], len(cause.findings)
    yield headline(replace(first, message=_brief(cause.summary)), style)
    if cause.code in RUN_FAILURES and first.details:
        output = first.details[-1]
        ending = last_lines(output.text, _LINES_OF_OUTPUT)
        yield from detail_lines(Detail(output.title, ending), style)
    if count > 1:
        places = some_of([each for each in cause.places if each != first.place], 2)
        yield f"  {count:,} in all" + (f", also at {one_line(places)}" if places else "")
    if cause.fix:
        yield fix_line(cause.fix.partition("\n")[0], style)


def _count_line(causes: Sequence[Cause], are_more: bool, style: Style) -> str:
    first = causes[0]
    label = paint(f"{first.outcome}[{first.code}]", colour_of(first.outcome), style)
    total = sum(len(each.findings) for each in causes)
    count = f"{total:,} more" if are_more else counted(total, "finding")
    if len(causes) > 1:
        count += f" with {counted(len(causes), 'cause')}"
    places = some_of([place for each in causes for place in each.places], 1)
    return f"{label}: {count}" + (f", at {one_line(places)}" if places else "")


def _aside_counts(asides: Sequence[Finding], style: Style) -> Iterator[str]:
    """One line for all the xfails, and one for all the notes."""
    ordered = sorted(asides, key=lambda each: each.outcome, reverse=True)
    for outcome, alike in groupby(ordered, lambda each: each.outcome):
        codes = Counter(each.code for each in alike).most_common()
        counts = some_of([f"{count:,} {code}" for code, count in codes], 5)
        yield f"{paint(outcome, colour_of(outcome), style)}: {counts}"


def _brief(message: str) -> str:
    return message if len(message) <= _LONGEST_MESSAGE else f"{message[:_LONGEST_MESSAGE]}…"
