"""A whole run: withdraw the old record, run the steps, compare with the base, write the new one."""

import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from posixpath import normpath

from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.durations import Duration
from truegreen.core.findings import Finding, Progress, judge
from truegreen.core.globs import path_matcher
from truegreen.core.wording import counted
from truegreen.verify.base import (
    Base,
    changed_between,
    changed_by,
    fetch_command,
    has_other_history,
)
from truegreen.verify.build_cache import emptied, trusted_cache
from truegreen.verify.checkout import remove_abandoned_checkouts
from truegreen.verify.comparison.base_config import config_on_base
from truegreen.verify.comparison.change import Change
from truegreen.verify.comparison.edits import find_edits
from truegreen.verify.comparison.prove import prove
from truegreen.verify.comparison.revised_steps import revised_steps
from truegreen.verify.comparison.revised_tests import revised_tests
from truegreen.verify.comparison.trials import Trials, results_of
from truegreen.verify.format_drift import Ownership
from truegreen.verify.freshness import fingerprint, on_tree
from truegreen.verify.ignored_sources import ignored_sources
from truegreen.verify.other_gates import Gate
from truegreen.verify.record import FORMAT_VERSION, REVISED, Record, RecordStore
from truegreen.verify.runner import StepRunner
from truegreen.verify.settings import read_settings
from truegreen.verify.snapshot import Snapshot, contents_id, file_contents
from truegreen.verify.tree import RunResources, SourceTree
from truegreen.verify.tree_changes import TreeWatcher
from truegreen.verify.unclaimed import checks_not_run, left_out_modules, unclaimed_tests
from truegreen.verify.worktrees import Worktree


class VerifyOptions(Struct, frozen=True):
    """What the caller asks of a run."""

    timeout: Duration | None
    prove: bool
    # The other gates that a config has, as further steps.
    gates: Callable[[Config], list[Gate]]
    progress: Progress


class VerifyRun:
    """One run on the tree at `top`, which is `worktree` itself or a scratch checkout made for it.

    Making one changes nothing, and raises every refusal there is.
    """

    def __init__(
        self,
        config: Config,
        worktree: Worktree,
        top: Path,
        before: Snapshot,
        origin: Config | None = None,
    ) -> None:
        self._worktree = worktree
        self._before = before
        self._origin = origin
        self._tree = SourceTree(config, read_settings(config), top, before.paths())
        self._tree.refuse_if_unable(origin)

    def perform(
        self,
        store: RecordStore,
        base: Base,
        options: VerifyOptions,
        setup: StepRunner | None = None,
    ) -> Record:
        """The caller holds the worktree's lock, and saves the record."""
        tree, before = self._tree, self._before
        previous = store.withdraw()
        remove_abandoned_checkouts(self._worktree)
        contents = contents_id(tree.top, before)
        changed = set(before.changes)
        if base.commit and before.head and base.commit != before.head:
            changed |= changed_between(tree.top, base.commit, before.head)
        resources = RunResources(
            self._cache(), emptied(store.folder / "scratch"), options.timeout, options.progress
        )
        began = resources.scratch.stat().st_mtime_ns
        ownership = self._ownership(base, changed)
        project = tree.project(resources, before.untracked, self._origin)
        runner = StepRunner(project, tree.modules, ownership, store.folder)
        runner.keep(setup.outcomes if setup else [])
        watcher = TreeWatcher(tree.top, tree.config.root, before, tree.paths)
        # With no base, the uncommitted changes can still be judged.
        start = base.commit or before.head
        base_config = config_on_base(tree, start, changed) if start else tree.config
        is_allowed = bool(base.commit) and read_settings(base_config).allow_revised
        try:
            self._run_steps(runner, watcher, options)
            runner.report(watcher.findings(self._output_matcher(previous)))
            runner.report(self._without_base(base, options))
            if start and judge(runner.findings, runner.counts["passed"]) == "green":
                resources = replace(resources, cache=self._worktree.checkout_cache)
                origin = self._origin or tree.config
                trials = Trials(self._worktree, tree, before, start, resources, ownership, origin)
                runner.report(_compare(trials, runner, base_config, changed, options))
        finally:
            shutil.rmtree(resources.scratch, ignore_errors=True)
        ignored = self._ignored_sources(runner, store, began)
        record = self._record(runner, base, watcher.created, contents)
        record = replace(record, allow_revised=is_allowed, proved=options.prove, ignored=ignored)
        return on_tree(record, before.head, before.changes)

    def _run_steps(self, runner: StepRunner, watcher: TreeWatcher, options: VerifyOptions) -> None:
        project, modules = runner.project, self._tree.modules
        runner.run("build")
        has_built = any(record.commands for record in runner.records)
        watcher.sources_are_final(None if has_built else self._tree.states)
        runner.run_all_but_build()
        for gate in options.gates(project.config):
            runner.run_gate(gate)
        runner.report(unclaimed_tests(project, modules))
        for outcome in runner.outcomes:
            is_command = (outcome.step.name, outcome.step.module.toolchain) == ("test", "custom")
            if is_command and outcome.results and outcome.results.cases:
                runner.report(left_out_modules(project, modules, outcome.results))
        runner.report(checks_not_run(project, modules))

    def _cache(self) -> Path:
        tree = self._tree
        if tree.top != self._worktree.top:
            return self._worktree.checkout_cache
        return trusted_cache(self._worktree, (tree.states[tree.prefix + n] for n in tree.files))

    def _ownership(self, base: Base, changed: set[str]) -> Ownership:
        """On the default branch itself there is no change, so its last commit answers for drift."""
        tree, head = self._tree, self._before.head
        fetch = None if base.commit else fetch_command(tree.top, base)
        if base.is_level and head:
            last = changed_by(tree.top, head)
            changed, fetch = (
                changed | (last or set()),
                "git fetch --deepen=1" if last is None else None,
            )
        return Ownership(set(tree.in_project(changed)), fetch)

    def _without_base(self, base: Base, options: VerifyOptions) -> Iterator[Finding]:
        top = self._tree.top
        if base.commit or not self._before.head:
            return
        why = "there is no main branch to compare with"
        if base.ref:
            why = f"{base.ref} names no commit that shares known history with this one"
        message = f"{why}, so changes to tests and config were not judged"
        is_needed = options.prove or base.is_chosen or has_other_history(top)
        fix = f"run `{fetch_command(top, base)}`, or name the base with --base"
        yield Finding("base-unknown", "unmeasured" if is_needed else "note", message, fix=fix)

    def _output_matcher(self, previous: Record | None) -> Callable[[str], bool]:
        """Knows the untracked files that the steps are expected to write again."""
        steps = self._tree.settings.all_steps.values()
        reports = (f"{self._tree.root}/{step.folder}/{step.junit}" for step in steps if step.junit)
        is_report, leftovers = (
            path_matcher(map(normpath, reports)),
            previous.created if previous else {},
        )
        return lambda path: path in leftovers or is_report(path)

    def _ignored_sources(
        self, runner: StepRunner, store: RecordStore, began: int
    ) -> dict[str, str]:
        """An incremental build may not write a file again, so what builds made is remembered."""
        top, known = self._tree.top, set(self._tree.paths)
        if top != self._worktree.top:
            return {}
        loaded = {path for each in runner.outcomes if each.results for path in each.results.loaded}
        built = store.load("built.json", dict[str, str]) or {}
        hand_written, made = ignored_sources(top, loaded, known, built, began)
        if made != built:
            store.save("built.json", made)
        return {path: file_contents(top / path) for path in hand_written}

    def _record(
        self, runner: StepRunner, base: Base, created: dict[str, str], contents: str
    ) -> Record:
        """As for a clean tree. `on_tree` then says which tree it was."""
        tree, findings = self._tree, runner.findings
        revised = [finding for finding in findings if finding.code in REVISED]
        verdict = judge((f for f in findings if f.code not in REVISED), runner.counts["passed"])
        return Record(
            verdict="green-revised" if verdict == "green" and revised else verdict,
            summary=_summary(runner, revised),
            counts=runner.counts,
            findings=findings,
            format_version=FORMAT_VERSION,
            stream=self._before.branch or str(self._worktree.top),
            worktree=str(self._worktree.top),
            root=tree.root,
            head=None,
            tree="clean",
            fingerprint=fingerprint(tree.config, tree.root),
            contents=contents,
            base=base.commit,
            base_ref=base.ref,
            changes={},
            created=created,
            tests_executed=runner.counts["tests_executed"],
            steps=runner.records,
            tools=runner.project.tools,
            time=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        )


def _compare(
    trials: Trials,
    runner: StepRunner,
    base_config: Config,
    changed: set[str],
    options: VerifyOptions,
) -> Iterator[Finding]:
    tree, settings = trials.tree, read_settings(base_config)
    edits = find_edits(tree, trials.base, changed, settings, runner.project.tested)
    if edits or base_config.table != tree.config.table:
        change = Change(tree, edits, base_config)
        yield from revised_tests(change, trials, results_of(runner.outcomes))
        yield from revised_steps(change, trials, options.gates)
    if options.prove:
        yield from prove(trials, edits, changed)


def _summary(runner: StepRunner, revised: list[Finding]) -> str:
    parts = [counted(runner.counts["tests_executed"], "test")]
    unscored = ("pass", "not-configured", *(["no-test-files"] if runner.counts["passed"] else []))
    parts += [
        f"{step.name} failed"
        if step.status == "fail"
        else f"{step.name} did not finish: {step.status}"
        for step in runner.records
        if step.status not in unscored
    ]
    if revised:
        parts.append(f"{counted(len(revised), 'check')} of the base revised")
    return "; ".join(dict.fromkeys(parts))
