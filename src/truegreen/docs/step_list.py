"""`--list`: what would become of each step, with nothing sent."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Progress, Report
from truegreen.core.wording import counted
from truegreen.docs.model import Entry, Results, StepResult
from truegreen.docs.pages import Page, site_pages
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.masking import Masking
from truegreen.docs.run.prepare import UNKNOWN
from truegreen.docs.run.replay_pages import Replay
from truegreen.docs.run.unsent import state_of
from truegreen.docs.settings import DocsSettings
from truegreen.docs.summary import examples_by_form, examples_line
from truegreen.shell.placeholders import Undefined

STATES = ("ready", "needs-value", "foreign", "unread", "unsupported", "broken", "skipped")


def list_steps(
    config: Config,
    settings: DocsSettings,
    setup: Sequence[Page],
    pages: Sequence[Page],
    progress: Progress,
) -> Report:
    context = RunContext(config, settings, {})
    with closing(
        Replay(context, setup, lambda: site_pages(config, settings, [*setup, *pages]))
    ) as replay:
        return _report(replay.dry_run(pages, progress), context.masking)


def _report(results: Results, masking: Masking) -> Report:
    findings = [masking.mask_finding(x) for entry in results.entries if (x := _finding(entry))]
    rows = [_row(step, masking) for step in results.steps]
    states = Counter(row["state"] for row in rows)
    parts = [counted(len(rows), "step"), *(f"{states[x]:,} {x}" for x in STATES if states[x])]
    counts: dict[str, Any] = {"markers": results.markers, "steps": len(rows), "requests": 0}
    counts |= {"examples": examples_by_form(results)} | {each: states[each] for each in STATES}
    examples = f"; {examples_line(counts)}" if counts["examples"] else ""
    return Report(
        "docs",
        "red" if any(finding.outcome == "fail" for finding in findings) else "done",
        findings,
        counts,
        f"{', '.join(parts)}{examples}; nothing was sent",
        [f"{row['path']}:{row['line']}: {row['state']}: {row['detail']}" for row in rows],
        {"steps": rows},
    )


def _finding(entry: Entry) -> Finding | None:
    """The finding to list for an entry: red if the step can never run, none if it lacks config."""
    if isinstance(entry, Finding):
        return entry
    state = entry.problem and state_of(entry.problem)
    if entry.finding and state in ("unsupported", "broken", "ready"):
        return replace(entry.finding, outcome="note" if state == "ready" else "fail")
    return None


def _row(step: StepResult, masking: Masking) -> dict[str, Any]:
    problem = step.problem
    detail = str(problem) if problem else f"{step.method} {step.target}".replace(UNKNOWN, "…")
    origins = step.origins[:1] if problem else step.origins[-1:]
    return {
        "path": step.path,
        "line": step.line,
        "form": step.form,
        "state": state_of(problem) if problem else "ready",
        "detail": masking.shown(detail, 160),
        # As the page names it. `None` stands for `$BASE`.
        "host": next(
            (masking.mask(x.authority) for x in origins if not x.host.endswith(".invalid")), None
        ),
        "needs": problem.name if isinstance(problem, Undefined) else None,
        # On purpose: skipped, denied, a download, or for a host in `foreign_hosts`.
        "left_out": step.state == "skipped",
    }
