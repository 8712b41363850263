"""The base's tests and config, run on the new code."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from posixpath import basename

from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.files import relative
from truegreen.core.findings import Detail, Finding
from truegreen.core.wording import counted, some_of
from truegreen.verify.comparison.bodies import diff_of, find_bodies
from truegreen.verify.comparison.edits import CheckEdit
from truegreen.verify.comparison.trials import TrialResults, Trials, TrialScope
from truegreen.verify.other_gates import Gate
from truegreen.verify.results.model import Case
from truegreen.verify.settings import GATE_STEPS, read_settings
from truegreen.verify.toolchains import TOOLCHAINS, is_source
from truegreen.verify.toolchains.toolchain import INLINE_TESTS, TEST_LAYOUT

MAX_TESTS_SHOWN = 50
_FIX = "if that is meant, say why, and accept it with --allow-revised; if not, restore the check"

Key = tuple[str, str]


class Revisions:
    """Finds what a change that passes its own checks would not have got past the base's."""

    def __init__(self, trials: Trials, edits: Sequence[CheckEdit], base_config: Config) -> None:
        self._trials = trials
        self._edits = edits
        self._config = base_config
        self._settings = read_settings(base_config)
        self._reconfigured = self._find_reconfigured_steps()
        # With a config from before the change, a file of tests is linted as it is now.
        self._config_edits = [edit for edit in edits if edit.parts - {INLINE_TESTS, TEST_LAYOUT}]

    def findings(self, now: TrialResults, gates: Callable[[Config], list[Gate]]) -> list[Finding]:
        """`now` is from the change's own run."""
        return [*self._test_findings(now), *self._step_findings(gates)]

    def _find_reconfigured_steps(self) -> set[str]:
        """The base's steps that `[verify]` or a dropped table now has run in another way."""
        old, new = self._settings, self._trials.tree.settings
        # To exclude less, or to look for more toolchains, only adds checks.
        is_narrower = not {*new.exclude} <= {*old.exclude} or not (
            {*(old.toolchains or TOOLCHAINS)} <= {*(new.toolchains or TOOLCHAINS)}
        )
        steps = {
            n for n, step in old.all_steps.items() if is_narrower or step != new.all_steps.get(n)
        }
        tables = self._config.table.keys() - self._trials.tree.config.table.keys()
        return steps | tables.intersection(GATE_STEPS)

    def _step_findings(self, gates: Callable[[Config], list[Gate]]) -> Iterator[Finding]:
        touched = {part for edit in self._config_edits for part in edit.parts}
        # Any linter's settings may be those of a step of the project's own.
        own = self._settings.steps.keys() if touched & {"vet", "format"} else ()
        wanted = {*touched, *own, *self._reconfigured} - {*self._settings.test_steps}
        if not wanted:
            return
        trials = self._trials
        scope = TrialScope() if self._reconfigured else trials.scope_of(self._config_edits)
        with trials.on_new_code(self._config_edits) as checkout:
            runner = trials.runner(checkout, self._config, scope)
            for name in filter(wanted.__contains__, self._settings.all_steps):
                runner.run(name)
            for gate in gates(runner.project.config):
                if gate.name in wanted:
                    runner.run_gate(gate)
        for step in (outcome.step for outcome in runner.outcomes):
            problems = [each for each in step.findings if each.outcome in ("fail", "unmeasured")]
            if problems:
                lines = [f"{each.place} {each.message}".strip() for each in problems]
                lines += [detail.text for detail in problems[0].details]
                how = "fails" if step.status == "fail" else "cannot be run"
                yield self._gate_revised(step.label, how, "\n".join(lines), step.name)

    def _gate_revised(self, label: str, how: str, output: str, step: str) -> Finding:
        edits = [edit for edit in self._config_edits if step in edit.parts] or self._config_edits
        if step in self._reconfigured:
            edits = [self._settings_edit()]
        details = (Detail("output", output.strip("\n")), Detail("diff", diff_of(edits)))
        message = f"{label} {how} under the base's config"
        path = self._shown(edits[0]) if edits else None
        return Finding("gate-revised", "unmeasured", message, path, fix=_FIX, details=details)

    def _settings_edit(self) -> CheckEdit:
        old, new = self._config, self._trials.tree.config
        path = self._trials.tree.prefix + (new.file or old.file or "")
        return CheckEdit(path, "config", old.text, new.text)

    def _test_findings(self, now: TrialResults) -> Iterator[Finding]:
        trials, steps = self._trials, {*self._settings.test_steps}
        causes = [edit for edit in self._edits if _can_change_old_tests(edit, steps)]
        is_reconfigured = bool(self._reconfigured & steps)
        if not causes and not is_reconfigured:
            return
        scope = TrialScope() if is_reconfigured else trials.scope_of(causes)
        with trials.on_new_code(self._edits) as checkout:
            old_form = trials.run_tests(checkout, self._config, scope)
        on_base = TrialResults()
        is_skipping = old_form.named("skipped", "xfailed").keys() - now.cases.keys()
        if old_form.failures or is_skipping or any(map(_can_hide_tests, causes)):
            with trials.on_base([]) as checkout:
                on_base = trials.run_tests(checkout, self._config, scope)
        partners = _Partners(self._edits, now, old_form, is_whole=scope.files is None)
        broken, excused = _split_failures(old_form, on_base)
        # A file that does not load is one finding, not one for each of its tests.
        unloaded = {label for label, _ in old_form.errors}
        lost = {
            key: case
            for key, case in on_base.named("passed").items()
            if key not in old_form.named("passed", "failed") and key[0] not in unloaded
        }
        lost = partners.unmatched(lost, needs_same_body=True)
        doubtful = {key: case for key, case in excused.items() if not self._is_kept(key, case, now)}
        if doubtful and self._is_scratch_at_fault(doubtful):
            lost, doubtful = lost | doubtful, {}
        revised = [self._test_revised(case, "fails in its base form") for case in broken.values()]
        revised += [self._test_revised(c, "cannot be run in its base form") for c in lost.values()]
        yield from revised[:MAX_TESTS_SHOWN]
        if rest := len(revised[MAX_TESTS_SHOWN:]):
            yield Finding(
                "test-revised", "unmeasured", f"and {counted(rest, 'more test')}", fix=_FIX
            )
        gone = partners.unmatched(old_form.named("passed"), needs_same_body=False)
        yield from _gone_note(gone, "no longer run, though they pass in their base form")
        doubtful = {key: c for key, c in doubtful.items() if key not in now.named("passed")}
        yield from _gone_note(doubtful, "no longer run, and failed on the base already")
        if old_form.low_coverage and (self._config_edits or is_reconfigured):
            yield from self._coverage_findings(scope)

    def _coverage_findings(self, scope: TrialScope) -> Iterator[Finding]:
        """The base's tests do not cover new code, so its threshold is for the new tests to meet."""
        with self._trials.on_new_code(self._config_edits) as checkout:
            found = self._trials.run_tests(checkout, self._config, replace(scope, files=None))
        for label, output in found.low_coverage.items():
            yield self._gate_revised(label, "fails", output, "test")

    def _is_kept(self, key: Key, case: Case, now: TrialResults) -> bool:
        """Whether the test still passes, with the text that it had."""
        before, after = [e.before for e in self._edits], [e.after for e in self._edits]
        is_same = find_bodies(case.title, before) == find_bodies(case.title, after)
        return is_same and key in now.named("passed")

    def _is_scratch_at_fault(self, doubtful: dict[Key, Case]) -> bool:
        """Whether the change's own tests fail in a checkout too, which then shows nothing."""
        trials = self._trials
        labels = {label for label, _ in doubtful}
        with trials.on_new_code([]) as checkout:
            same = trials.run_tests(checkout, trials.tree.config, TrialScope())
        return any(key in doubtful for key in same.failures) or any(
            label in labels for label, _ in same.errors
        )

    def _test_revised(self, case: Case, how: str) -> Finding:
        edits = [edit for edit in self._edits if edit.before is not None or edit.kind == "config"]
        own = [edit for edit in edits if find_bodies(case.title, [edit.before])]
        own = own or [edit for edit in edits if self._shown(edit) == case.path]
        diff = diff_of(own or edits, case.title) or diff_of(self._edits)
        if not own and self._reconfigured:
            diff = f"{diff_of([self._settings_edit()])}\n{diff}"
        details = (Detail("output", case.output.strip("\n")), Detail("diff", diff.strip("\n")))
        path = case.path or (self._shown(own[0]) if own else None)
        message = f"{case.name} {how}"
        shown = tuple(detail for detail in details if detail.text)
        return Finding("test-revised", "unmeasured", message, path, fix=_FIX, details=shown)

    def _shown(self, edit: CheckEdit) -> str:
        return relative(self._trials.tree.top / edit.path, self._trials.tree.config.root)


class _Partners:
    """Pairs tests that are gone with the change's new tests, which they may have become."""

    def __init__(
        self, edits: Sequence[CheckEdit], now: TrialResults, old_form: TrialResults, is_whole: bool
    ) -> None:
        self._before = [edit.before for edit in edits]
        self._after = [edit.after for edit in edits]
        self._now = now
        self._passed = now.named("passed")
        # If only some files ran in their base form, the tests of the other files are not new.
        text = "\n".join(filter(None, self._after))
        self._new = Counter(
            case.title
            for key, case in self._passed.items()
            if key not in old_form.cases and (is_whole or case.title in text)
        )

    def unmatched(self, cases: dict[Key, Case], needs_same_body: bool) -> dict[Key, Case]:
        """Those that neither pass in the change's own run, nor were moved or renamed."""
        missing = {key: case for key, case in cases.items() if key not in self._passed}
        new, left = self._new.copy(), {}
        titles = {body: t for t in (new if missing else ()) for body in find_bodies(t, self._after)}
        for key, case in missing.items():
            bodies = find_bodies(case.title, self._before)
            candidates = [titles[body] for body in bodies if body in titles]
            # Without a body to compare, its file was not edited, or the runner made up the title.
            candidates += [case.title] if not (needs_same_body and bodies) else []
            partner = next((title for title in candidates if new[title]), None)
            if partner is None or key in self._now.cases:
                left[key] = case
            else:
                new[partner] -= 1
        return left


def _can_change_old_tests(edit: CheckEdit, test_steps: set[str]) -> bool:
    """A new file of tests or of data cannot. New code beside the tests may be loaded by itself."""
    if edit.kind == "tests":
        return edit.before is not None
    if edit.kind == "support":
        return edit.before is not None or is_source(edit.path)
    if edit.parts & test_steps or (edit.after is None and TEST_LAYOUT in edit.parts):
        return True
    toolchain, name = TOOLCHAINS.get(edit.toolchain or ""), basename(edit.path)
    if toolchain is None or edit.before is None:
        return False
    old, new = (toolchain.checks_in(name, text or "") for text in (edit.before, edit.after))
    return any(
        not _only_grew(old[part], new[part]) for part in edit.parts & {INLINE_TESTS, TEST_LAYOUT}
    )


def _only_grew(old: object, new: object) -> bool:
    return isinstance(old, set) and isinstance(new, set) and old <= new


def _can_hide_tests(edit: CheckEdit) -> bool:
    """Whether the base's tests may be missing even from a run in their base form."""
    return edit.after is None or bool(edit.parts & {TEST_LAYOUT, INLINE_TESTS})


def _split_failures(
    old_form: TrialResults, on_base: TrialResults
) -> tuple[dict[Key, Case], dict[Key, Case]]:
    """The failures that the change brought about, and those that the base has too."""
    broken: dict[Key, Case] = {}
    excused: dict[Key, Case] = {}
    passed, failures = on_base.named("passed"), on_base.failures
    unloaded = {label for label, _ in on_base.errors}
    for key, case in old_form.failures.items():
        is_unknown = key not in on_base.cases and key not in failures
        is_new = key in passed or (
            is_unknown and (key in old_form.errors or key[0] not in unloaded)
        )
        (broken if is_new else excused)[key] = case
    return broken, excused


def _gone_note(cases: dict[Key, Case], what: str) -> Iterator[Finding]:
    # A case without a title is a doctest, whose name changes when it is moved to be run.
    if names := [case.name for case in cases.values() if case.title or case.result == "failed"]:
        yield Finding("tests-gone", "note", f"these tests {what}: {some_of(names, 10)}")
