"""The report as a compiler would print it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import get_args

from truegreen.core.findings import Detail, Finding, Outcome, Report
from truegreen.core.wording import counted
from truegreen.report import Style
from truegreen.report.printable import one_line, printable

_RED, _GREEN, _YELLOW, _BLUE, _BOLD, _DIM = "31", "32", "33", "34", "1", "2"
_COLOURS = {
    "fail": _RED,
    "red": _RED,
    "refused": _RED,
    "green": _GREEN,
    "unmeasured": _YELLOW,
    "green-dirty": _YELLOW,
    "stale": _YELLOW,
}
_NOTES_OF_A_KIND = 5
_PLAIN = Style()


def render(report: Report, style: Style) -> str:
    lines = [one_line(line) for line in report.listing] if style.verbosity >= 0 else []
    if lines:
        lines.append("")
    if style.verbosity >= 0:
        lines += _asides(report.findings, style)
    for finding in report.findings:
        if finding.outcome in ("fail", "unmeasured"):
            lines += _in_full(finding, style)
    lines.append(closing_line(report, style))
    return in_log("\n".join(lines)) + "\n"


def finding_text(finding: Finding) -> str:
    return "\n".join(_in_full(finding, _PLAIN)).rstrip()


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: get_args(Outcome).index(each.outcome))


def in_log(text: str) -> str:
    """CI runners obey a line that starts with `::`, and `##[` or `##vso[` anywhere in one."""
    if "::" in text:
        text = re.sub(r"(\n[^\S\n]*:):", r"\1\\x3a", f"\n{text}")[1:]
    return text.replace("##[", "##\\x5b").replace("##vso[", "##vso\\x5b")


def _asides(findings: list[Finding], style: Style) -> Iterator[str]:
    """Notes and xfails come first and briefly, so that failures end up beside the verdict."""
    seen: Counter[str] = Counter()
    for finding in findings:
        if finding.outcome not in ("note", "xfail"):
            continue
        if style.verbosity > 0:
            yield from _in_full(finding, style)
            continue
        seen[finding.code] += 1
        if seen[finding.code] <= _NOTES_OF_A_KIND:
            yield _headline(finding, style)
    for code, count in seen.items():
        if count > _NOTES_OF_A_KIND:
            yield _paint(
                f"and {count - _NOTES_OF_A_KIND:,} more [{code}]; -v shows all", _DIM, style
            )
    if seen:
        yield ""


def _headline(finding: Finding, style: Style) -> str:
    place = _paint(f"{one_line(finding.place)}: ", _BOLD, style) if finding.place else ""
    label = _paint(
        f"{finding.outcome}[{finding.code}]", _COLOURS.get(finding.outcome, _BLUE), style
    )
    message = printable(finding.message).replace("\n", "\n    | ")
    return f"{place}{label}: {message}"


def _in_full(finding: Finding, style: Style) -> Iterator[str]:
    yield _headline(finding, style)
    for offset, line in enumerate(printable(finding.source or "").splitlines()):
        number = finding.line + offset if finding.line else ""
        yield _paint(f"{number:>5} | ", _DIM, style) + line
    for detail in finding.details:
        yield from _detail(detail, style)
    if finding.fix:
        yield f"  {_paint('fix:', _BOLD, style)} " + printable(finding.fix).replace(
            "\n", "\n    | "
        )
    yield ""


def _detail(detail: Detail, style: Style) -> Iterator[str]:
    yield _paint(f"  {one_line(detail.title)}:", _BOLD, style)
    for line in printable(detail.text).splitlines():
        colour = {"-": _RED, "+": _GREEN}.get(line[:1]) if detail.title == "diff" else None
        # The bar keeps a line of someone else's text from being read as a CI runner's command.
        yield (_paint("    | ", _DIM, style) + _paint(line, colour, style)).rstrip()


def closing_line(report: Report, style: Style = _PLAIN) -> str:
    outcomes = Counter(finding.outcome for finding in report.findings)
    tallies = []
    if outcomes["fail"] and report.verdict != "refused":
        tallies.append(counted(outcomes["fail"], "failure"))
    tallies += [f"{outcomes[each]:,} {each}" for each in ("unmeasured", "xfail") if outcomes[each]]
    rest = "; ".join(filter(None, [", ".join(tallies), one_line(report.summary)]))
    # The verdict of a stale record is about another tree, and must not read as this one's.
    word = "stale" if report.extra.get("stale") and "head" in report.extra else report.verdict
    verdict = _paint(word, f"{_BOLD};{_COLOURS.get(word, _BLUE)}", style)
    return f"{report.gate}: {verdict}" + (f" ({rest})" if rest else "")


def _paint(text: str, colour: str | None, style: Style) -> str:
    return f"\x1b[{colour}m{text}\x1b[0m" if colour and style.colour else text
