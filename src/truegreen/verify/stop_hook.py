"""The answer to a coding agent that asks whether it may stop.

Claude Code and Codex read the same three fields. Codex refuses any that it does not know.
"""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from truegreen.core.findings import Finding, Refusal, Report
from truegreen.core.git import find_git_root
from truegreen.core.wording import clipped, last_lines
from truegreen.report.printable import one_line, printable
from truegreen.verify.record import REVISED, RecordStore, digest
from truegreen.verify.worktrees import worktree_at

MAX_BLOCKS = 3
_FINDINGS_SHOWN = 5
_SESSIONS_KEPT = 50
_STATUS = "`truegreen verify --status --allow-dirty` shows everything in full."


class StopRequest(Struct):
    session_id: str | None = None
    cwd: str | None = None
    # The agent is only still going because a stop hook sent it back.
    stop_hook_active: bool | None = None


class _Session(Struct):
    # Where the agent was when it first asked.
    start: str = ""
    # How many times in a row it has been sent back to fix something.
    blocks: int = 0
    # The revised checks that it has already been asked about.
    asked: list[str] = []


def folders_to_verify(request: StopRequest, project_folder: str | None) -> list[Path]:
    """The folder where the agent was started, and its like in a worktree that it has moved to."""
    here = Path(request.cwd or ".").resolve()
    known = _load_sessions(here).get(request.session_id or "") if request.session_id else None
    start = Path(project_folder or (known and known.start) or here).resolve()
    top, other = find_git_root(start), find_git_root(here)
    if top is None:
        return [here]
    with suppress(Refusal):
        if (
            other
            and other != top
            and worktree_at(top).common_folder == worktree_at(other).common_folder
        ):
            return [start, other / start.relative_to(top)]
    return [start]


def answer(
    request: StopRequest, report: Report, folder: Path, is_own_fault: bool = False
) -> dict[str, str]:
    """`is_own_fault` says that the agent's change is why nothing could be measured."""
    sessions = _load_sessions(folder)
    session = sessions.pop(request.session_id or "", _Session(str(folder)))
    must_fix = report.verdict == "red" or is_own_fault
    # An agent that was let go, and has since been given a new turn, is held to it again.
    if not must_fix or (session.blocks > MAX_BLOCKS and not request.stop_hook_active):
        session.blocks = 0
    session.blocks += must_fix
    revised = [each for each in report.findings if each.code in REVISED and each.outcome != "note"]
    revised = revised if report.verdict == "green-revised" else []
    unasked = {digest([each.code, each.message]) for each in revised} - {*session.asked}
    session.asked += sorted(unasked)
    # With nowhere to count, one block is all that is sure to end.
    is_saved = _save_sessions(folder, sessions | {request.session_id or "": session})
    may_block = is_saved or not request.stop_hook_active
    if must_fix and may_block and session.blocks <= MAX_BLOCKS:
        return {"decision": "block", "reason": _fix_request(report)}
    if unasked and may_block:
        return {"decision": "block", "reason": _revision_request(revised)}
    return _message_for_user(report, revised)


def not_verified(why: str) -> dict[str, str]:
    return {"systemMessage": f"truegreen could not verify this work: {why}"}


def _message_for_user(report: Report, revised: list[Finding]) -> dict[str, str]:
    ignored = [each for each in report.findings if each.code == "ignored-source"]
    if report.verdict == "red":
        return {"systemMessage": f"truegreen verify is still red ({report.summary})."}
    if revised:
        lines = ["truegreen verify passes only with revised checks. Review these:", *_list(revised)]
        return {"systemMessage": "\n".join(lines)}
    if report.exit_code == 0:
        return {"systemMessage": f"truegreen: {_headline(ignored[0])}"} if ignored else {}
    return not_verified("; ".join(map(_headline, _problems(report)[:_FINDINGS_SHOWN])))


def _load_sessions(folder: Path) -> dict[str, _Session]:
    with suppress(Refusal):
        return _session_store(folder).load("sessions.json", dict[str, _Session]) or {}
    return {}


def _save_sessions(folder: Path, sessions: dict[str, _Session]) -> bool:
    with suppress(Refusal):
        _session_store(folder).save("sessions.json", dict([*sessions.items()][-_SESSIONS_KEPT:]))
        return True
    return False


def _session_store(folder: Path) -> RecordStore:
    return RecordStore(worktree_at(folder).common_folder / "truegreen")


def _problems(report: Report) -> list[Finding]:
    outcomes = ("fail",) if report.verdict == "red" else ("fail", "unmeasured")
    problems = [finding for finding in report.findings if finding.outcome in outcomes]
    return problems or [each for each in report.findings if each.code == "ignored-source"]


def _fix_request(report: Report) -> str:
    problems = _problems(report)
    state = "is red" if report.verdict == "red" else "cannot certify your change"
    lines = [f"truegreen verify {state} ({report.summary}).", *_list(problems)]
    for detail in problems[0].details[:1] if problems else ():
        lines += ["Output of the first:", printable(last_lines(detail.text, 12))[-600:]]
    return "\n".join([*lines, f"Fix the cause, without skipping or deleting tests. {_STATUS}"])


def _revision_request(revised: list[Finding]) -> str:
    lines = [
        "truegreen verify passes only because your change revised these checks:",
        *_list(revised),
    ]
    ask = "Restore the checks and fix the code, or tell the user why each had to change."
    return "\n".join([*lines, f"{ask} {_STATUS}"])


def _list(findings: list[Finding]) -> list[str]:
    lines = [f"- {_headline(finding)}" for finding in findings[:_FINDINGS_SHOWN]]
    rest = len(findings) - _FINDINGS_SHOWN
    return lines + ([f"- and {rest:,} more"] if rest > 0 else [])


def _headline(finding: Finding) -> str:
    # The way to accept a revised check is for the user, not for the agent.
    fix = finding.fix and finding.code not in REVISED and f"({finding.fix})"
    parts = [finding.place and f"{finding.place}:", f"[{finding.code}]", finding.message, fix]
    return clipped(one_line(" ".join(part for part in parts if part)), 250)
