"""A whole run: refuse, lock, withdraw the old record, run the steps, write the new one."""

import os
import shutil
import stat
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from truegreen import __version__
from truegreen.core.config import Config
from truegreen.core.durations import Duration
from truegreen.core.files import relative
from truegreen.core.findings import Finding, Progress, Refusal, Verdict, judge
from truegreen.core.globs import path_matcher
from truegreen.core.interpreter import project_python
from truegreen.core.wording import counted, some_of
from truegreen.verify.base import Base, committed_since, fetch_command, find_base, pinned
from truegreen.verify.build_cache import emptied, file_states, trusted_cache
from truegreen.verify.format_drift import Ownership
from truegreen.verify.freshness import fingerprint, short
from truegreen.verify.other_gates import Gate
from truegreen.verify.project import Module, Project
from truegreen.verify.record import FORMAT_VERSION, Record, RecordStore
from truegreen.verify.runner import StepRunner
from truegreen.verify.settings import VerifySettings
from truegreen.verify.snapshot import Snapshot
from truegreen.verify.toolchains import (
    MANIFESTS,
    find_modules,
    own_files,
    toolchain_class,
    unclaimed_tests,
)
from truegreen.verify.tree_changes import TreeWatcher
from truegreen.verify.worktrees import Worktree


class VerifyRun:
    """Making one changes nothing, and raises every refusal there is."""

    def __init__(
        self, config: Config, settings: VerifySettings, worktree: Worktree, before: Snapshot
    ) -> None:
        self._config = config
        self._settings = settings
        self._worktree = worktree
        self._store = RecordStore(worktree.folder)
        self._before = before
        self._root = relative(config.root, worktree.top)
        self._prefix = "" if self._root == "." else f"{self._root}/"
        self._paths = before.paths()
        self._states = file_states(worktree.top, self._paths)
        regular = [path for path, state in self._states.items() if stat.S_ISREG(state.st_mode)]
        self._files = {
            name: self._states[self._prefix + name].st_mtime_ns
            for name in own_files(self._in_project(regular), settings)
        }
        self._modules = find_modules(config.root, self._files, settings)
        _refuse_if_unable(config, settings, self._modules)

    def perform(
        self, base_ref: str | None, timeout: Duration | None, gates: Sequence[Gate], tell: Progress
    ) -> Record:
        """The caller holds the stream's lock."""
        store, before, top = self._store, self._before, self._worktree.top
        previous = store.record()
        for path in (store.record_path, *store.folder.glob("*.log"), *store.folder.glob(".*.tmp")):
            path.unlink(missing_ok=True)
        if base_ref:
            store.choose_base(before.branch, pinned(top, base_ref))
        chosen = store.chosen_base(before.branch)
        project, base = self._project(timeout, tell), find_base(top, chosen)
        steps = StepRunner(project, self._modules, self._ownership(base), store)
        steps.findings += self._notes(chosen, base)
        watch = TreeWatcher(top, self._config.root, before, self._paths)
        try:
            steps.run("build")
            has_built = any(record.commands for record in steps.records)
            watch.sources_are_final(None if has_built else self._states)
            steps.vet()
            steps.run("test")
            steps.run("format")
            for gate in gates:
                steps.run_gate(gate)
        finally:
            shutil.rmtree(project.scratch, ignore_errors=True)
        junit = self._settings.test.junit
        is_report = path_matcher([relative(self._config.root / junit, top)] if junit else [])
        leftovers = previous.created if previous else {}
        steps.findings += watch.findings(lambda path: path in leftovers or is_report(path))
        record = self._record(steps, base, watch.created, project.tools)
        store.save(store.record_path.name, record)
        return record

    def _notes(self, chosen: str | None, base: Base) -> Iterator[Finding]:
        if chosen and not base.commit:
            message = f"--base {chosen} names no commit that shares known history with HEAD"
            yield Finding("base-unknown", "note", message)
        unclaimed = unclaimed_tests(self._files, self._modules, self._settings)
        if unclaimed and not self._settings.test.command:
            message = f"in no module, and so not run: {some_of(unclaimed)}"
            fix = "add a go.mod, pytest.ini or package.json above them, or `exclude` them"
            yield Finding("unclaimed-tests", "note", message, fix=fix)

    def _in_project(self, paths: Sequence[str]) -> list[str]:
        return [path[len(self._prefix) :] for path in paths if path.startswith(self._prefix)]

    def _project(self, timeout: Duration | None, progress: Progress) -> Project:
        return Project(
            config=self._config,
            settings=self._settings,
            timeout=timeout,
            top=self._worktree.top,
            files=self._files,
            untracked=set(self._in_project([*self._before.untracked])),
            cache=trusted_cache(
                self._worktree, (self._states[self._prefix + n] for n in self._files)
            ),
            scratch=emptied(self._store.folder / "scratch"),
            progress=progress,
            tools={"truegreen": __version__},
        )

    def _ownership(self, base: Base) -> Ownership:
        top, changed = self._worktree.top, set(self._before.changes)
        if base.commit and base.commit != self._before.head:
            changed |= committed_since(top, base.commit)
        fetch = None if base.commit else fetch_command(top, base)
        return Ownership(set(self._in_project([*changed])), fetch)

    def _record(
        self, steps: StepRunner, base: Base, created: dict[str, str], tools: dict[str, str]
    ) -> Record:
        before, top = self._before, self._worktree.top
        is_dirty = bool(before.changes) or before.head is None
        verdict: Verdict = judge(steps.findings, steps.counts["passed"])
        findings = steps.findings
        if is_dirty:
            verdict = "green-dirty" if verdict == "green" else verdict
            findings = [*findings, _dirty_note(before, top, self._config.root)]
        record = Record(
            verdict=verdict,
            summary=_summary(steps, before.head, is_dirty),
            counts=steps.counts,
            findings=findings,
            format_version=FORMAT_VERSION,
            stream=before.branch or str(top),
            worktree=str(top),
            root=self._root,
            head=before.head,
            tree="dirty" if is_dirty else "clean",
            fingerprint=fingerprint(
                self._config, self._root, before.head, before.changes, base.commit
            ),
            base=base.commit,
            base_ref=base.ref,
            changes=before.changes,
            created=created,
            tests_executed=steps.counts["tests_executed"],
            steps=steps.records,
            tools=tools,
            time=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        )
        return record.sealed()


def _refuse_if_unable(config: Config, settings: VerifySettings, modules: list[Module]) -> None:
    commands = [step.command for step in settings.steps.values()]
    if not modules and not any(commands):
        names = [MANIFESTS[name][0] for name in settings.toolchains or MANIFESTS]
        raise Refusal(
            "no-toolchain",
            f"there is no {', '.join(names)} or the like in {config.root}",
            fix="for Python, an empty pytest.ini will do; "
            "for another toolchain, set `command` and `junit` under [verify.test]",
        )
    paths = [os.environ.get("PATH", os.defpath)]
    paths += [step.env["PATH"] for step in settings.steps.values() if "PATH" in step.env]
    for module in modules if not all(commands) else ():
        program = toolchain_class(module.toolchain).program or project_python(config, module.path)
        if not (os.path.isabs(program) or shutil.which(program, path=os.pathsep.join(paths))):
            raise Refusal(
                "missing-tool",
                f"`{program}` is not on PATH, and the {module.label} module needs it",
                fix="install it, or leave it out with `toolchains` or `exclude` under [verify]",
            )


def _dirty_note(before: Snapshot, top: Path, root: Path) -> Finding:
    names = some_of([relative(top / path, root) for path in before.changes], 5)
    message = f"not as committed: {names}" if before.head else "there is no commit yet"
    fix = "commit, and run it again; or accept a dirty tree with --allow-dirty"
    return Finding("dirty-tree", "note", message, fix=fix)


def _summary(steps: StepRunner, head: str | None, is_dirty: bool) -> str:
    where = f"{'a dirty tree' if is_dirty else short(head)}"
    parts = [f"{counted(steps.counts['tests_executed'], 'test')} on {where}"]
    unscored = ("pass", "not-configured", *(["no-test-files"] if steps.counts["passed"] else []))
    parts += [
        f"{step.name} failed"
        if step.status == "fail"
        else f"{step.name} did not finish: {step.status}"
        for step in steps.records
        if step.status not in unscored
    ]
    return "; ".join(dict.fromkeys(parts))
