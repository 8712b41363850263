"""The verify gate, with the other gates as its further steps."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from truegreen.api.refusals import reports_refusals
from truegreen.core.config import Config, load_config
from truegreen.core.durations import Duration
from truegreen.core.findings import Progress, Refusal, Report, no_progress
from truegreen.verify.base import pinned
from truegreen.verify.freshness import status_of, status_of_all, why_stale, with_staleness
from truegreen.verify.record import RecordStore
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
    timeout: str | None = None,
    if_stale: bool = False,
    allow_dirty: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Build, vet, test and format the project, run its other gates, and record the verdict."""
    settings, budget = read_settings(config), _budget(timeout)
    worktree = worktree_at(config.root)
    store = RecordStore(worktree.folder)
    with store.locked(progress):
        now = take_snapshot(worktree.top)
        record = store.record() if if_stale else None
        is_same_base = not base or pinned(worktree.top, base) == store.chosen_base(now.branch)
        if record and is_same_base and not why_stale(record, config, worktree, now):
            fresh = _allowing(with_staleness(record, None), allow_dirty)
            if fresh.exit_code == 0:
                return fresh
        from truegreen.verify.run import VerifyRun

        record = VerifyRun(config, settings, worktree, now).perform(
            base, budget, _gates(config), progress
        )
    return _allowing(record.report(), allow_dirty)


@reports_refusals("verify")
def verify_status(
    config: Config, *, every_worktree: bool = False, allow_dirty: bool = False
) -> Report:
    """The last record and whether it is stale, without running anything."""
    return _allowing(status_of_all(config) if every_worktree else status_of(config), allow_dirty)


def find_toolchains(config: Config) -> dict[str, list[str]]:
    """The folders of each toolchain's modules, as in `{"go": [".", "tools"]}`. Runs no tool."""
    from truegreen.core.git import project_files
    from truegreen.verify.toolchains import find_modules, own_files

    settings = read_settings(config)
    found: dict[str, list[str]] = {}
    files = own_files(project_files(config.root), settings)
    for module in find_modules(config.root, files, settings):
        found.setdefault(module.toolchain, []).append(module.folder)
    return found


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


def _allowing(report: Report, allow_dirty: bool) -> Report:
    if allow_dirty and report.verdict == "green-dirty" and report.exit_override is None:
        report.exit_override = 0
    return report
