"""The answer to a coding agent that asks whether it may stop.

Claude Code and Codex read the same three fields. Codex refuses any that it does not know.
"""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from truegreen.core.findings import Finding, Refusal, Report
from truegreen.core.wording import clipped, last_lines
from truegreen.report.printable import one_line, printable
from truegreen.verify.record import RecordStore
from truegreen.verify.worktrees import worktree_at

MAX_BLOCKS = 3
_FINDINGS_SHOWN = 5
_SESSIONS_KEPT = 50


class StopRequest(Struct):
    session_id: str | None = None
    cwd: str | None = None
    # The agent is only still going because a stop hook sent it back.
    stop_hook_active: bool | None = None


def answer(question: StopRequest, report: Report, folder: Path) -> dict[str, str]:
    reds = _count_reds(question, report.verdict == "red", folder)
    if report.exit_code == 0:
        return {}
    if report.verdict != "red":
        causes = [each for each in report.findings if each.outcome in ("fail", "unmeasured")]
        return not_verified("; ".join(map(_headline, causes[:_FINDINGS_SHOWN])))
    if reds > MAX_BLOCKS:
        return {"systemMessage": f"truegreen verify is still red ({report.summary})."}
    return {"decision": "block", "reason": _reason(report)}


def not_verified(why: str) -> dict[str, str]:
    return {"systemMessage": f"truegreen could not verify this work: {why}"}


def _count_reds(question: StopRequest, is_red: bool, folder: Path) -> int:
    """How many times in a row this session has now been red."""
    session = question.session_id or ""
    with suppress(Refusal):
        store = RecordStore(worktree_at(folder).folder)
        counts = store.load("blocks.json", dict[str, int]) or {}
        earlier = counts.pop(session, 0)
        # An agent that was let go, and has since been given a new turn, is held to it again.
        if earlier > MAX_BLOCKS and not question.stop_hook_active:
            earlier = 0
        if is_red:
            counts[session] = earlier + 1
        if is_red or earlier:
            store.save("blocks.json", dict([*counts.items()][-_SESSIONS_KEPT:]))
        return earlier + 1
    # With nowhere to count, one block is all that is sure to end.
    return MAX_BLOCKS + 1 if question.stop_hook_active else 1


def _reason(report: Report) -> str:
    failures = [finding for finding in report.findings if finding.outcome == "fail"]
    lines = [f"truegreen verify is red ({report.summary})."]
    lines += [f"- {_headline(finding)}" for finding in failures[:_FINDINGS_SHOWN]]
    if len(failures) > _FINDINGS_SHOWN:
        lines.append(f"- and {len(failures) - _FINDINGS_SHOWN:,} more")
    for detail in failures[0].details[:1]:
        lines += ["Output of the first:", printable(last_lines(detail.text, 12))[-600:]]
    lines.append(
        "Fix the cause, without skipping or deleting tests. "
        "`truegreen verify --status --allow-dirty` shows every failure in full."
    )
    return "\n".join(lines)


def _headline(finding: Finding) -> str:
    fix = finding.fix and f"({finding.fix})"
    parts = [finding.place and f"{finding.place}:", f"[{finding.code}]", finding.message, fix]
    return clipped(one_line(" ".join(filter(None, parts))), 250)
