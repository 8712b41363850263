"""Whether a record still describes its worktree. A verdict belongs to the contents, not to HEAD."""

import re
from pathlib import Path

from msgspec.structs import replace

from truegreen import __version__
from truegreen.core.config import Config, load_config
from truegreen.core.files import relative
from truegreen.core.findings import Finding, Refusal, Report, Verdict
from truegreen.core.wording import counted, some_of
from truegreen.verify.base import Base, find_base
from truegreen.verify.record import REVISED, Record, RecordStore, digest
from truegreen.verify.settings import read_settings
from truegreen.verify.snapshot import Snapshot, contents_id, file_contents, take_snapshot
from truegreen.verify.worktrees import Worktree, list_worktrees, worktree_at

_WORST_FIRST: list[Verdict] = ["red", "unmeasured", "green-revised", "green-dirty", "green"]


def fingerprint(config: Config, root: str) -> str:
    # TOML allows dates and NaN, which JSON does not: `ascii` spells out whatever is there.
    return digest([__version__, ascii(config.table), root])


def on_tree(record: Record, head: str | None, changes: dict[str, str]) -> Record:
    """The record for the same contents at this commit, with these uncommitted changes."""
    findings = [f for f in record.findings if f.code not in ("dirty-tree", "ignored-source")]

    def shown(paths: dict[str, str]) -> str:
        return some_of([relative(Path(path), Path(record.root)) for path in paths], 5)

    if changes or head is None:
        message = f"not as committed: {shown(changes)}" if head else "there is no commit yet"
        fix = "commit it, or accept a dirty tree with --allow-dirty"
        findings.append(Finding("dirty-tree", "note", message, fix=fix))
    if record.ignored:
        message = (
            f"the tests load source that git ignores, so no commit has it: {shown(record.ignored)}"
        )
        fix = "commit it with `git add --force`, or have the build step make it"
        findings.append(Finding("ignored-source", "note", message, fix=fix))
    is_dirty = bool(changes or record.ignored) or head is None
    verdict = record.verdict
    if verdict in ("green", "green-dirty"):
        verdict = "green-dirty" if is_dirty else "green"
    where = "a dirty tree" if is_dirty else short(head)
    summary = re.sub(r"^([\d,]+ tests?)[^;]*", rf"\1 on {where}", record.summary)
    record = replace(record, verdict=verdict, summary=summary, findings=findings, head=head)
    return replace(record, tree="dirty" if is_dirty else "clean", changes=changes).sealed()


def refreshed(
    record: Record, config: Config, worktree: Worktree, now: Snapshot
) -> tuple[Record, str | None]:
    """The record as it applies to the worktree now, and why it is stale, if it is."""
    top = worktree.top
    if fingerprint(config, record.root) != record.fingerprint:
        return record, "the config or the version of truegreen has changed since the run"
    # What the steps themselves left behind is no change, as long as it stays as it was.
    changes = {
        path: contents
        for path, contents in now.changes.items()
        if record.created.get(path) != contents or path in record.changes
    }
    changes |= {p: record.changes[p] for p in changes if record.created.get(p) == changes[p]}
    edited = [
        p for p in sorted({*changes, *record.changes}) if changes.get(p) != record.changes.get(p)
    ]
    is_moved = bool(edited) or now.head != record.head
    if is_moved and not _has_same_contents(record, top, now):
        if now.head != record.head:
            return record, f"HEAD has moved from {short(record.head)} to {short(now.head)}"
        return record, f"{some_of(edited)} changed since the run"
    if edited := [path for path, was in record.ignored.items() if file_contents(top / path) != was]:
        return record, f"{some_of(edited)} changed since the run"
    if is_moved and not record.ignored.keys().isdisjoint(now.paths()):
        return record, f"{some_of([*record.ignored])} is no longer ignored"
    chosen = RecordStore(worktree.folder).chosen_base(now.branch)
    if reason := why_base_differs(record, find_base(top, chosen, now.head, now.branch)):
        return record, reason
    return on_tree(record, now.head, changes) if is_moved else record, None


def why_base_differs(record: Record, base: Base) -> str | None:
    """A new base matters unless there is now no change, and the run found nothing to tell apart."""
    depends_on_base = any(
        f.code in (*REVISED, "inherited-drift", "base-unknown") for f in record.findings
    )
    if base.commit == record.base or (base.is_level and not depends_on_base):
        return None
    return f"the base has moved from {short(record.base)} to {short(base.commit)}"


def _has_same_contents(record: Record, top: Path, now: Snapshot) -> bool:
    leftovers = {path for path, was in record.created.items() if file_contents(top / path) == was}
    return contents_id(top, now, without=leftovers - record.changes.keys()) == record.contents


def short(commit: str | None) -> str:
    return commit[:10] if commit else "no commit"


def status_of(config: Config) -> Report:
    read_settings(config)
    worktree = worktree_at(config.root)
    root = relative(config.root, worktree.top)
    store = RecordStore(worktree.folder).for_project(root)
    if record := store.record(root):
        return with_staleness(*refreshed(record, config, worktree, take_snapshot(worktree.top)))
    reason = "there is no record: no run has finished here, or one is under way"
    if store.record_path.exists() and not store.record():
        reason = "the record is damaged, or from a later version of truegreen"
    return no_record(reason, "truegreen verify", {"worktree": str(worktree.top)})


def no_record(reason: str, command: str, extra: dict[str, str]) -> Report:
    finding = Finding("no-record", "unmeasured", reason, fix=f"run `{command}`")
    facts = {**extra, "stale": True, "reason": reason}
    return Report("verify", "unmeasured", [finding], summary="nothing is certified", extra=facts)


def with_staleness(record: Record, reason: str | None) -> Report:
    report = record.report()
    report.extra |= {"stale": reason is not None, "reason": reason}
    report.listing.insert(0, f"from the record of {record.time}:")
    if reason:
        report.findings.append(Finding("stale", "unmeasured", reason, fix="run `truegreen verify`"))
        report.summary = f"it was {record.verdict}: {record.summary}"
        report.exit_override = 3
    return report


def allowing(report: Report, allow_dirty: bool, allow_revised: bool) -> Report:
    """Let a qualified green exit with 0, if every qualification is allowed."""
    if report.verdict not in ("green-dirty", "green-revised") or report.exit_override is not None:
        return report
    if allow_revised or report.extra.get("allow_revised"):
        report.findings = [
            replace(each, outcome="note", fix=None) if each.code in REVISED else each
            for each in report.findings
        ]
    elif report.verdict == "green-revised":
        return report
    if allow_dirty or report.extra.get("tree") == "clean":
        report.exit_override = 0
    return report


def status_of_all(config: Config, allow_dirty: bool, allow_revised: bool) -> Report:
    """A row for each project that has a record in each worktree."""
    report = Report("verify", "green", extra={"streams": []})
    here = worktree_at(config.root).top
    known = list_worktrees(here)
    # git still lists a worktree that was moved by hand at its old path.
    known.setdefault(here, None)
    rows = [(branch, top, *row) for top, branch in known.items() for row in _statuses_at(top)]
    width = max(len(branch or "") for branch in known.values())
    path_width = max(len(str(folder)) for _, _, folder, _ in rows)
    verdicts: set[Verdict] = set()
    for branch, top, folder, each in rows:
        allowing(each, allow_dirty, allow_revised)
        is_stale = each.extra.get("stale", True)
        verdicts.add("unmeasured" if is_stale else each.verdict)
        word = "stale" if is_stale and "head" in each.extra else each.verdict
        said = each.extra.get("reason") or each.summary
        report.listing.append(
            f"{branch or '-':<{width}}  {word:<15}{folder!s:<{path_width}}  {said}"
        )
        row = {"stream": branch or str(top), "verdict": each.verdict, "summary": each.summary}
        report.extra["streams"].append(each.extra | row)
        if each.exit_code and word != "green-dirty":
            message = f"{row['stream']} is {word}: {said}"
            finding = Finding(
                "stream-not-green", "fail" if word == "red" else "unmeasured", message
            )
            report.findings.append(finding)
    report.verdict = next(each for each in _WORST_FIRST if each in verdicts)
    report.exit_override = None if any(each.exit_code for *_, each in rows) else 0
    return replace(report, counts={"streams": len(known)}, summary=counted(len(known), "worktree"))


def _statuses_at(top: Path) -> list[tuple[Path, Report]]:
    try:
        roots = RecordStore(worktree_at(top).folder).recorded_roots()
    except Refusal:
        roots = []
    return [(top / root, _status_at(top, root)) for root in roots or ["."]]


def _status_at(top: Path, root: str) -> Report:
    """One worktree's bad config must not hide the others."""
    try:
        return status_of(load_config(top / root))
    except Refusal as refusal:
        extra = {"worktree": str(top), "stale": True, "reason": str(refusal)}
        return Report("verify", "unmeasured", extra=extra)
