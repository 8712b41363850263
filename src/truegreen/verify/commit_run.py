"""`--commit`: a run on a commit alone, in a clean scratch checkout."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from msgspec.structs import replace

from truegreen.core.config import Config, load_config
from truegreen.core.findings import Refusal, Report
from truegreen.core.git import git_output
from truegreen.verify.checkout import scratch_checkout
from truegreen.verify.commit_records import Commit
from truegreen.verify.format_drift import Ownership
from truegreen.verify.freshness import short
from truegreen.verify.record import Record
from truegreen.verify.run import VerifyOptions, VerifyRun
from truegreen.verify.runner import StepRunner
from truegreen.verify.settings import read_settings
from truegreen.verify.snapshot import Snapshot, take_snapshot
from truegreen.verify.tree import RunResources, SourceTree

MAX_COMMIT_RECORDS = 200


def run_on_commit(commit: Commit, origin: Config, options: VerifyOptions) -> Record | Report:
    """Gives the record, or a report if `setup` failed. The caller holds the worktree's lock."""
    worktree, store = commit.worktree, commit.store
    with (
        store.locked(options.progress),
        scratch_checkout(worktree, worktree.top, commit.id) as checkout,
    ):
        store.withdraw()
        top = checkout.top
        config = _config_in(top / commit.root, commit)
        setup = None
        if read_settings(config).setup:
            setup = _run_setup(config, top, options)
            if setup.findings:
                summary = f"setup did not finish for {short(commit.id)}"
                return Report("verify", "unmeasured", setup.findings, summary=summary)
        else:
            checkout.borrow_ignored(only_packages=True)
        before = replace(_snapshot_without_environment(top), branch=commit.branch)
        run = VerifyRun(config, worktree, top, before, None if setup else origin)
        record = run.perform(store, commit.base(), options, setup)
        store.save(store.record_path.name, record)
    _prune(store.folder)
    return record


def _snapshot_without_environment(top: Path) -> Snapshot:
    """What `setup` or the links added is no change to the commit, so git is told to ignore it."""
    rules = top / ".git/environment"
    git_output(top, "config", "core.excludesFile", str(rules))
    snapshot = take_snapshot(top)
    if not snapshot.untracked:
        return snapshot
    patterns = (re.sub(r"([\\*?\[ ])", r"\\\1", path) for path in snapshot.untracked)
    rules.write_bytes(os.fsencode("".join(f"/{pattern}\n" for pattern in patterns)))
    return take_snapshot(top)


def _config_in(root: Path, commit: Commit) -> Config:
    if not root.is_dir():
        raise Refusal("no-toolchain", f"{short(commit.id)} has no folder `{commit.root}`")
    return load_config(root)


def _run_setup(config: Config, top: Path, options: VerifyOptions) -> StepRunner:
    with tempfile.TemporaryDirectory(dir=top / ".git") as scratch:
        resources = RunResources(Path(scratch), Path(scratch), options.timeout, options.progress)
        project = SourceTree(config, read_settings(config), top, []).project(
            resources, frozenset(), None
        )
        # uv would otherwise point the user's own environment at a checkout that is about to go.
        if os.path.isabs(os.environ.get("UV_PROJECT_ENVIRONMENT", "")):
            project.env = {"UV_PROJECT_ENVIRONMENT": ".venv"}
        runner = StepRunner(project, [], Ownership(set(), None), None)
        runner.run_setup()
    return runner


def _prune(newest: Path) -> None:
    commits = next(each for each in newest.parents if each.name == "commits")
    folders = sorted(commits.iterdir(), key=lambda folder: folder.stat().st_mtime)
    for folder in folders[:-MAX_COMMIT_RECORDS]:
        shutil.rmtree(folder, ignore_errors=True)
