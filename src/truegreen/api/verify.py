"""The verify gate, with the other gates as its further steps."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from truegreen.api.refusals import reports_refusals
from truegreen.core.config import Config, load_config
from truegreen.core.durations import Duration
from truegreen.core.files import relative
from truegreen.core.findings import Progress, Refusal, Report, no_progress
from truegreen.verify.base import find_base, pinned
from truegreen.verify.commit_records import (
    attach_note,
    find_commit,
    measured_record,
    status_of_commit,
)
from truegreen.verify.freshness import allowing, refreshed, status_of, status_of_all, with_staleness
from truegreen.verify.record import Record, RecordStore
from truegreen.verify.settings import read_settings
from truegreen.verify.snapshot import take_snapshot
from truegreen.verify.worktrees import folder_named, worktree_at

if TYPE_CHECKING:
    from truegreen.verify.other_gates import Gate


def load_stream(name: str | os.PathLike[str]) -> Config:
    """The config of the worktree with this branch or path. Raises `Refusal` if there is none."""
    return load_config(folder_named(os.fspath(name), Path.cwd()))


@reports_refusals("verify")
def verify_worktree(
    config: Config,
    *,
    base: str | None = None,
    remember_base: bool = True,
    timeout: str | None = None,
    if_stale: bool = False,
    allow_dirty: bool = False,
    allow_revised: bool = False,
    prove: bool = False,
    note: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Build, vet, test and format the project, judge it against its base, and keep a record."""
    read_settings(config)
    budget, worktree = _budget(timeout), worktree_at(config.root)
    top, own = worktree.top, RecordStore(worktree.folder)
    root = relative(config.root, top)
    with own.locked(progress):
        now, store = take_snapshot(top), own.for_project(root)
        if note and (now.changes or not now.head):
            message = "--note describes a commit, and the worktree differs from its commit"
            raise Refusal("bad-usage", message, fix="commit first, or add --commit HEAD")
        chosen = pinned(top, base) if base else own.chosen_base(now.branch)
        record = store.record(root) if if_stale and chosen == own.chosen_base(now.branch) else None
        record, reason = refreshed(record, config, worktree, now) if record else (None, None)
        report = _reused(record, reason, prove, allow_dirty, allow_revised)
        if report is None or record is None:
            # Most of verify, which a fresh record spares loading.
            from truegreen.verify.run import VerifyOptions, VerifyRun

            run = VerifyRun(config, worktree, top, now)
            if base and chosen and remember_base:
                own.choose_base(now.branch, chosen)
            options = VerifyOptions(budget, prove, _gates, progress)
            record = run.perform(store, find_base(top, chosen, now.head, now.branch), options)
            store.save(store.record_path.name, record)
            report = allowing(record.report(), allow_dirty, allow_revised)
        if note and record.tree == "clean":
            attach_note(top, record)
    return report


@reports_refusals("verify")
def verify_commit(
    config: Config,
    ref: str,
    *,
    base: str | None = None,
    timeout: str | None = None,
    if_stale: bool = False,
    allow_revised: bool = False,
    prove: bool = False,
    note: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Verify a commit in a clean scratch checkout, whatever the worktree holds."""
    budget, commit = _budget(timeout), find_commit(config, ref)
    top, own = commit.worktree.top, RecordStore(commit.worktree.folder)
    with own.locked(progress):
        if base:
            own.choose_base(commit.base_key, pinned(top, base))
        record, reason = measured_record(commit, config) if if_stale else (None, None)
        report = _reused(record, reason, prove, False, allow_revised)
        if report is None or record is None:
            from truegreen.verify.commit_run import run_on_commit
            from truegreen.verify.run import VerifyOptions

            options = VerifyOptions(budget, prove, _gates, progress)
            result = run_on_commit(commit, config, options)
            if isinstance(result, Report):
                return result
            record, report = result, allowing(result.report(), False, allow_revised)
        if note and record.tree == "clean":
            attach_note(top, record)
    return report


@reports_refusals("verify")
def verify_status(
    config: Config,
    *,
    every_worktree: bool = False,
    commit: str | None = None,
    allow_dirty: bool = False,
    allow_revised: bool = False,
    trust_notes: bool = False,
) -> Report:
    """The last record and whether it is stale, without running anything."""
    if every_worktree:
        return status_of_all(config, allow_dirty, allow_revised)
    report = status_of(config) if commit is None else status_of_commit(config, commit, trust_notes)
    return allowing(report, allow_dirty, allow_revised)


def find_toolchains(config: Config) -> dict[str, list[str]]:
    """The folders of each toolchain's modules, as in `{"go": [".", "tools"]}`. Runs no tool."""
    from truegreen.core.git import project_files
    from truegreen.verify.modules import find_modules, own_files

    settings = read_settings(config)
    found: dict[str, list[str]] = {}
    files = own_files(project_files(config.root), settings)
    for module in find_modules(config.root, files, settings):
        found.setdefault(module.toolchain, []).append(module.folder)
    return found


def _reused(
    record: Record | None, reason: str | None, prove: bool, allow_dirty: bool, allow_revised: bool
) -> Report | None:
    """The report of a fresh green that answers all that is asked. Anything else is run again."""
    if record is None or reason or (prove and not record.proved):
        return None
    report = allowing(with_staleness(record, None), allow_dirty, allow_revised)
    return report if report.exit_code == 0 or record.verdict == "green-revised" else None


def _gates(config: Config) -> "list[Gate]":
    from truegreen.verify.other_gates import Gate

    gates = []
    if "docs" in config.table:
        from truegreen.api.docs import check_docs

        gates.append(Gate("docs", [lambda progress: check_docs(config, progress=progress)]))
    if "rejections" in config.table:
        from truegreen.api.rejections import check_parity, check_rejections

        checks = [lambda progress: check_rejections(config, progress=progress)]
        if _has_reference(config):
            checks.append(lambda progress: check_parity(config, progress=progress))
        gates.append(Gate("rejections", checks))
    return gates


def _has_reference(config: Config) -> bool:
    """Without one, parity has nothing to measure. A wrong table is for `check` to refuse."""
    heads = config.table["rejections"].get("heads")
    return isinstance(heads, dict) and any(
        isinstance(head, dict) and "reference" in head for head in heads.values()
    )


def _budget(timeout: str | None) -> Duration | None:
    try:
        return None if timeout is None else Duration.parse(timeout)
    except ValueError as error:
        raise Refusal("bad-usage", f"--timeout: {error}") from None
