"""Running steps in a scratch checkout that mixes the base's files with the change's."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from posixpath import basename, dirname

from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.git import project_files
from truegreen.verify.checkout import Checkout, scratch_checkout
from truegreen.verify.comparison.edits import CheckEdit
from truegreen.verify.format_drift import Ownership
from truegreen.verify.project import Module, is_inside
from truegreen.verify.results.model import Case
from truegreen.verify.runner import FinishedStep, StepRunner
from truegreen.verify.settings import read_settings
from truegreen.verify.snapshot import Snapshot
from truegreen.verify.toolchains import TOOLCHAINS
from truegreen.verify.toolchains.manifests import read_if_there
from truegreen.verify.tree import RunResources, SourceTree
from truegreen.verify.worktrees import Worktree

# A runner's complaint about coverage, which says nothing when only some tests have run.
_LOW_COVERAGE = re.compile(r"coverage.*(?:threshold|not reached|failure|fail.under)", re.IGNORECASE)
# Findings of a test step that say only that nothing was selected, or that name a failed test.
_NOT_BREAKAGE = ("no-tests-ran", "no-test-files", "test-failed")


# By the label of the step that ran them, and their name.
Cases = dict[tuple[str, str], Case]


class TrialScope(Struct, frozen=True):
    """What a trial has to run. Paths are relative to the project root, and `None` means all."""

    # Modules that contain one of these folders, or are inside one, each with its toolchain or none.
    places: frozenset[tuple[str | None, str]] | None = None
    files: frozenset[str] | None = None

    def includes(self, module: Module) -> bool:
        return self.places is None or any(
            toolchain in (None, module.toolchain)
            and (is_inside(folder, module.folder) or is_inside(module.folder, folder))
            for toolchain, folder in self.places
        )


class TrialResults(Struct):
    """What became of each test in one run."""

    cases: Cases = {}
    # Failures that belong to no one test: a file that does not import, a run that broke off.
    errors: Cases = {}
    # The output of steps that failed only for their coverage, by the step's label.
    low_coverage: dict[str, str] = {}

    def named(self, *results: str) -> Cases:
        return {key: case for key, case in self.cases.items() if case.result in results}

    @property
    def failures(self) -> Cases:
        return self.errors | self.named("failed")


def results_of(outcomes: Iterable[FinishedStep]) -> TrialResults:
    found = TrialResults()
    for outcome in outcomes:
        step, results = outcome.step, outcome.results
        if results is None:
            continue
        label = step.label
        found.cases |= {(label, name): case for name, case in results.cases.items()}
        found.errors |= {(label, case.name): case for case in results.errors}
        for finding in step.findings:
            output = "\n".join(detail.text for detail in finding.details)
            if finding.outcome == "note" or finding.code in _NOT_BREAKAGE:
                continue
            if finding.code == "step-failed" and _LOW_COVERAGE.search(output):
                found.low_coverage[label] = output
            elif not (step.project.only and re.search("No test.* found", output)):
                text = f"{finding.message}\n{output}"
                found.errors[label, finding.code] = Case(label, "failed", output=text)
        # Such tests ran some other code than the checkout's, so their results say nothing.
        if results.foreign:
            found.cases = {key: case for key, case in found.cases.items() if key[0] != label}
    return found


class Trials(Struct, frozen=True):
    """Makes the scratch checkouts of one run. Each is new, so none sees another's leftovers."""

    worktree: Worktree
    tree: SourceTree
    snapshot: Snapshot
    base: str
    resources: RunResources
    ownership: Ownership
    origin: Config

    @contextmanager
    def on_new_code(self, reverted: Sequence[CheckEdit]) -> Iterator[Checkout]:
        """The change, with the checks in these files as the base has them."""
        with self._checkout(self.snapshot.head or self.base) as checkout:
            checkout.copy(self.snapshot.changes)
            whole = _graft(checkout, reverted, lambda edit: (edit.after, edit.before))
            checkout.remove([edit.path for edit in whole])
            checkout.restore(self.base, [edit.path for edit in whole if edit.before is not None])
            checkout.borrow_ignored(only_packages=False)
            yield checkout

    @contextmanager
    def on_base(self, applied: Sequence[CheckEdit]) -> Iterator[Checkout]:
        """The base, with the checks in these files as the change has them."""
        with self._checkout(self.base) as checkout:
            whole = _graft(checkout, applied, lambda edit: (edit.before, edit.after))
            checkout.copy([edit.path for edit in whole])
            checkout.borrow_ignored(only_packages=False)
            yield checkout

    def runner(self, checkout: Checkout, config: Config, scope: TrialScope) -> StepRunner:
        config = replace(config, root=checkout.top / self.tree.root)
        tree = SourceTree(config, read_settings(config), checkout.top, project_files(checkout.top))
        progress = self.resources.progress
        resources = replace(
            self.resources, progress=lambda what: progress(f"against the base: {what}")
        )
        project = tree.project(resources, self.snapshot.untracked, self.origin)
        project.only = scope.files
        return StepRunner(project, [*filter(scope.includes, tree.modules)], self.ownership, None)

    def run_tests(self, checkout: Checkout, config: Config, scope: TrialScope) -> TrialResults:
        runner = self.runner(checkout, config, scope)
        settings = runner.project.settings
        needs_build = any(TOOLCHAINS[module.toolchain].needs_build for module in runner.modules)
        for name in ["build"] * bool(needs_build or settings.build.command) + settings.test_steps:
            runner.run(name)
        return results_of(runner.outcomes)

    def run_reaching(
        self, checkout: Checkout, config: Config, scope: TrialScope, texts: Sequence[str | None]
    ) -> tuple[TrialScope, TrialResults]:
        """Run the tests in `texts`, and return the scope that it took.

        Selecting files by name misses tests that run from compiled copies, so then all are run.
        """
        found = self.run_tests(checkout, config, scope)
        ran = {case.title for case in found.cases.values()}
        declared = [
            {t for each in TOOLCHAINS.values() for t in each.titles_in(x or "")} for x in texts
        ]
        if scope.files is None or found.errors or all(each & ran for each in declared if each):
            return scope, found
        scope = replace(scope, files=None)
        return scope, self.run_tests(checkout, config, scope)

    def scope_of(self, edits: Sequence[CheckEdit]) -> TrialScope:
        """The modules that the edits reach. If all are to test files, only those files."""
        prefix = self.tree.prefix
        if not all(edit.path.startswith(prefix) for edit in edits):
            return TrialScope()
        places = {
            (edit.toolchain, f"{edit.folder}/"[len(prefix) :].rstrip("/") or ".") for edit in edits
        }
        if any(edit.kind != "tests" for edit in edits):
            return TrialScope(frozenset(places))
        files = self._with_importers([edit.path[len(prefix) :] for edit in edits])
        folders = {(edit.toolchain, dirname(name) or ".") for edit in edits for name in files}
        return TrialScope(frozenset(folders), frozenset(files))

    def _with_importers(self, files: Collection[str]) -> set[str]:
        """A test file can hold helpers and base classes, so those that import it run too."""
        root, found, waiting = self.tree.config.root, set(files), list(files)
        likely = [name for name in self.tree.files if "test" in name or "spec" in name]
        texts = {n: read_if_there(root / n) for n in likely if n.endswith((".py", "s", "sx"))}
        imports = {
            name: set(
                re.findall(
                    r"[\w-]+", " ".join(re.findall(r".*\b(?:import|from|require)\b.*", text))
                )
            )
            for name, text in texts.items()
        }
        while waiting:
            words = set(basename(waiting.pop()).split(".")[:-1])
            importers = {name for name in imports if words <= imports[name]} - found
            found |= importers
            waiting += importers
        return found

    def _checkout(self, commit: str) -> AbstractContextManager[Checkout]:
        return scratch_checkout(self.worktree, self.tree.top, commit)


def _graft(
    checkout: Checkout,
    edits: Sequence[CheckEdit],
    texts: Callable[[CheckEdit], tuple[str | None, str | None]],
) -> list[CheckEdit]:
    """Give each mixed file the other side's checks. Returns the edits that need the whole file."""
    whole = []
    for edit in edits:
        own, donor = texts(edit)
        if edit.kind != "mixed" or edit.toolchain is None:
            whole.append(edit)
            continue
        toolchain, name = TOOLCHAINS[edit.toolchain], basename(edit.path)
        if own is not None and (edit.steps or edit.has_inline_tests):
            checkout.write(edit.path, toolchain.graft(name, own, donor or ""))
        # A source file that one side lacks is code. A file of settings is not.
        elif own is None and edit.steps:
            whole.append(edit)
    return whole
