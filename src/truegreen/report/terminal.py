"""The report as text, for a terminal or a log."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import get_args

from truegreen.core.findings import Finding, Outcome, Report
from truegreen.core.wording import counted
from truegreen.report import Style, by_cause
from truegreen.report.causes import causes_of, is_grouped
from truegreen.report.lines import BOLD, DIM, colour_of, headline, in_full, paint
from truegreen.report.printable import one_line

_NOTES_OF_A_KIND = 5
_PLAIN = Style()


def render(report: Report, style: Style) -> str:
    lines = [one_line(line) for line in report.listing] if style.verbosity >= 0 else []
    if lines:
        lines.append("")
    lines += _findings(report, style)
    lines.append(closing_line(report, style))
    return in_log("\n".join(lines)) + "\n"


def finding_text(finding: Finding) -> str:
    return "\n".join(in_full(finding, _PLAIN)).rstrip()


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: get_args(Outcome).index(each.outcome))


def in_log(text: str) -> str:
    """CI runners obey a line that starts with `::`, and `##[` or `##vso[` anywhere in one."""
    if "::" in text:
        text = re.sub(r"(\n[^\S\n]*:):", r"\1\\x3a", f"\n{text}")[1:]
    return text.replace("##[", "##\\x5b").replace("##vso[", "##vso\\x5b")


def _findings(report: Report, style: Style) -> list[str]:
    """Every finding in full, unless it is a docs report that would not fit one screen."""
    asides = [each for each in report.findings if not each.blocks_green and style.verbosity >= 0]
    blocking = [each for each in report.findings if each.blocks_green]
    causes = causes_of(blocking) if is_grouped(report) else []
    if causes:
        blocking = [each for cause in causes for each in cause.findings]
    lines = list(_asides(asides, style))
    lines += [line for each in blocking for line in (*in_full(each, style), "")]
    fits = "\n".join(lines).count("\n") + 2 <= by_cause.SCREEN_LINES
    if fits or style.verbosity > 0 or not is_grouped(report):
        return lines
    reds = [each for each in causes if each.outcome == "fail"]
    lines = [line for cause in reds for line in by_cause.red_entry(cause, style)]
    is_all_said = len(report.findings) == 1 and reds
    return lines if is_all_said else lines + by_cause.summary(causes, asides, style)


def _asides(findings: list[Finding], style: Style) -> Iterator[str]:
    """Notes and xfails come first and briefly, so that failures end up beside the verdict."""
    seen: Counter[str] = Counter()
    for finding in findings:
        if style.verbosity > 0:
            yield from (*in_full(finding, style), "")
            continue
        seen[finding.code] += 1
        if seen[finding.code] <= _NOTES_OF_A_KIND:
            yield headline(finding, style)
    for code, count in seen.items():
        if count > _NOTES_OF_A_KIND:
            yield paint(f"and {count - _NOTES_OF_A_KIND:,} more [{code}]; -v shows all", DIM, style)
    if seen:
        yield ""


def closing_line(report: Report, style: Style = _PLAIN) -> str:
    outcomes = Counter(finding.outcome for finding in report.findings)
    tallies = []
    if outcomes["fail"] and report.verdict != "refused":
        tallies.append(counted(outcomes["fail"], "failure"))
    tallies += [f"{outcomes[each]:,} {each}" for each in ("unmeasured", "xfail") if outcomes[each]]
    rest = "; ".join(filter(None, [", ".join(tallies), one_line(report.summary)]))
    # The verdict of a stale record is about another tree, and must not read as this one's.
    word = "stale" if report.extra.get("stale") and "head" in report.extra else report.verdict
    verdict = paint(word, f"{BOLD};{colour_of(word)}", style)
    return f"{report.gate}: {verdict}" + (f" ({rest})" if rest else "")
