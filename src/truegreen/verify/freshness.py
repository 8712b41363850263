"""Whether a record still describes its worktree."""

from pathlib import Path

from msgspec.structs import replace

from truegreen import __version__
from truegreen.core.config import Config, load_config
from truegreen.core.files import relative
from truegreen.core.findings import Finding, Refusal, Report, Verdict
from truegreen.core.wording import counted, some_of
from truegreen.verify.base import find_base
from truegreen.verify.record import FORMAT_VERSION, Record, RecordStore, digest
from truegreen.verify.settings import read_settings
from truegreen.verify.snapshot import Snapshot, take_snapshot
from truegreen.verify.worktrees import Worktree, list_worktrees, worktree_at


def fingerprint(
    config: Config, root: str, head: str | None, changes: dict[str, str], base: str | None
) -> str:
    # TOML allows dates and NaN, which JSON does not: `ascii` spells out whatever is there.
    return digest([__version__, FORMAT_VERSION, ascii(config.table), root, head, changes, base])


def why_stale(record: Record, config: Config, worktree: Worktree, now: Snapshot) -> str | None:
    if now.head != record.head:
        return f"HEAD has moved from {short(record.head)} to {short(now.head)}"
    edited = [
        path
        for path in sorted({*now.changes, *record.changes})
        if now.changes.get(path) != record.changes.get(path)
        and (path, now.changes.get(path)) not in record.created.items()
    ]
    if edited:
        return f"{some_of(edited)} changed since the run"
    base = find_base(worktree.top, RecordStore(worktree.folder).chosen_base(now.branch)).commit
    if base != record.base:
        return f"the base has moved from {short(record.base)} to {short(base)}"
    root = relative(config.root, worktree.top)
    if root != record.root:
        return f"the run covered the project in `{record.root}`, not the one in `{root}`"
    if fingerprint(config, root, now.head, record.changes, base) != record.fingerprint:
        return "the config or the version of truegreen has changed since the run"
    return None


def short(commit: str | None) -> str:
    return commit[:10] if commit else "no commit"


def status_of(config: Config) -> Report:
    read_settings(config)
    worktree = worktree_at(config.root)
    store = RecordStore(worktree.folder)
    record = store.record()
    if record is not None:
        return with_staleness(
            record, why_stale(record, config, worktree, take_snapshot(worktree.top))
        )
    reason = "there is no record: no run has finished here, or one is under way"
    if store.record_path.exists():
        reason = "the record is damaged, or from another version of truegreen"
    extra = {"worktree": str(worktree.top), "stale": True, "reason": reason}
    finding = Finding("no-record", "unmeasured", reason, fix="run `truegreen verify`")
    return Report("verify", "unmeasured", [finding], summary="nothing is certified", extra=extra)


def with_staleness(record: Record, reason: str | None) -> Report:
    report = record.report()
    report.extra |= {"stale": reason is not None, "reason": reason}
    report.listing.insert(0, f"from the record of {record.time}:")
    if reason:
        report.findings.append(Finding("stale", "unmeasured", reason, fix="run `truegreen verify`"))
        report.summary = f"it was {record.verdict}: {record.summary}"
        report.exit_override = 3
    return report


def status_of_all(config: Config) -> Report:
    report = Report("verify", "green", extra={"streams": []})
    here = worktree_at(config.root).top
    known = list_worktrees(here)
    # git still lists a worktree that was moved by hand at its old path.
    known.setdefault(here, None)
    width = max(len(branch or "") for branch in known.values())
    path_width = max(len(str(top)) for top in known)
    verdicts: set[Verdict] = set()
    for top, branch in known.items():
        each = _status_at(top)
        is_stale = each.extra.get("stale", True)
        verdicts.add("unmeasured" if is_stale else each.verdict)
        word = "stale" if is_stale and "head" in each.extra else each.verdict
        said = each.extra.get("reason") or each.summary
        report.listing.append(f"{branch or '-':<{width}}  {word:<12}{top!s:<{path_width}}  {said}")
        row = {"stream": branch or str(top), "verdict": each.verdict, "summary": each.summary}
        report.extra["streams"].append(each.extra | row)
        if is_stale or each.verdict in ("red", "unmeasured"):
            is_red = word == "red"
            message = f"{row['stream']} is {word}: {said}"
            finding = Finding("stream-not-green", "fail" if is_red else "unmeasured", message)
            report.findings.append(finding)
    worst_first: list[Verdict] = ["red", "unmeasured", "green-dirty", "green"]
    verdict = next(each for each in worst_first if each in verdicts)
    counts = {"streams": len(known)}
    return replace(report, verdict=verdict, counts=counts, summary=counted(len(known), "worktree"))


def _status_at(top: Path) -> Report:
    """One worktree's bad config must not hide the others."""
    try:
        record = RecordStore(worktree_at(top).folder).record()
        return status_of(load_config(top / record.root if record else top))
    except Refusal as refusal:
        extra = {"worktree": str(top), "stale": True, "reason": str(refusal)}
        return Report("verify", "unmeasured", extra=extra)
