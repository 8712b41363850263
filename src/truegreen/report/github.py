"""The report for GitHub Actions: workflow commands for the log, and a job summary."""

import os
import posixpath
from collections.abc import Iterator

from truegreen.core.findings import Finding, Report
from truegreen.core.wording import clipped, counted
from truegreen.report import Style
from truegreen.report.elements import element
from truegreen.report.printable import one_line
from truegreen.report.terminal import closing_line, finding_text, in_log, worst_first

_LEVELS = {"fail": "error", "unmeasured": "warning", "xfail": "notice", "note": "notice"}
# GitHub drops a step's whole summary if it is over 1 MiB.
_SUMMARY_BYTES = 1_000_000
_LONGEST_FINDING = 10_000
_LONGEST_LISTING = 50_000


def render(report: Report, style: Style) -> str:
    lines = [in_log(one_line(line)) for line in report.listing] if style.verbosity >= 0 else []
    # A step shows only ten annotations of each level, so notes must not crowd out debts.
    shown = ("fail", "unmeasured", "xfail", "note")[: 3 + style.verbosity]
    findings = [each for each in worst_first(report.findings) if each.outcome in shown]
    lines += [_annotation(each, report.gate, style.project_folder) for each in findings]
    closing = closing_line(report)
    if report.exit_code and not any(each.outcome in shown[:2] for each in findings):
        level = "error" if report.exit_code == 1 else "warning"
        lines.append(_command(level, closing, title=f"truegreen {report.gate}"))
    return "\n".join([*lines, in_log(closing)]) + "\n"


def add_job_summary(report: Report) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "ab") as file:
            file.write("".join(_summary(report, _SUMMARY_BYTES - file.tell())).encode())


def _annotation(finding: Finding, gate: str, folder: str) -> str:
    return _command(
        _LEVELS[finding.outcome],
        finding_text(finding),
        file=finding.path and posixpath.normpath(posixpath.join(folder, finding.path)),
        line=finding.path and finding.line,
        title=f"truegreen {gate}: {finding.code}",
    )


def _command(level: str, message: str, **properties: object) -> str:
    written = ",".join(
        f"{name}={_escaped(one_line(str(value))).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    return f"::{level} {written}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\n", "%0A")


def _summary(report: Report, room: int) -> Iterator[str]:
    """Others' text goes in `<pre>`, where Markdown, mentions and links mean nothing."""
    lines = [clipped("\n".join(report.listing), _LONGEST_LISTING), closing_line(report)]
    heading = f"\n### truegreen {report.gate}: {report.verdict}\n\n"
    top = heading + _verbatim("\n\n".join(filter(None, lines)))
    room -= len(top.encode())
    yield top
    for index, finding in enumerate(worst_first(report.findings)):
        block = _verbatim(clipped(finding_text(finding), _LONGEST_FINDING))
        room -= len(block.encode())
        if room < 0:
            left = counted(len(report.findings) - index, "more finding")
            yield f"There is no room here for {left}.\n"
            return
        yield block


def _verbatim(text: str) -> str:
    return element("pre", text) + "\n\n"
