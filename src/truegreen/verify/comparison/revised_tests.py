"""The base's tests, run on the new code. If one fails there, they are run on the base too."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from truegreen.core.findings import Finding
from truegreen.core.wording import counted, some_of
from truegreen.verify.comparison.bodies import find_bodies
from truegreen.verify.comparison.change import FIX, Change
from truegreen.verify.comparison.edits import CheckEdit
from truegreen.verify.comparison.trials import Cases, TrialResults, Trials, TrialScope
from truegreen.verify.toolchains import TOOLCHAINS, is_source

MAX_TESTS_SHOWN = 50


def revised_tests(change: Change, trials: Trials, now: TrialResults) -> Iterator[Finding]:
    """`now` is from the change's own run."""
    steps = {*change.base_settings.test_steps}
    if any(TOOLCHAINS[each.toolchain](each).lints_in_tests() for each in trials.tree.modules):
        steps.add("vet")
    causes = [edit for edit in change.edits if _can_change_old_tests(edit, steps)]
    is_reconfigured = bool(change.reconfigured & steps)
    if not causes and not is_reconfigured:
        return
    config, scope = change.base_config, TrialScope() if is_reconfigured else trials.scope_of(causes)
    with trials.on_new_code(change.edits) as checkout:
        scope, old_form = trials.run_reaching(checkout, config, scope, [e.before for e in causes])
    on_base = TrialResults()
    is_skipping = old_form.named("skipped", "xfailed").keys() - now.cases.keys()
    if old_form.failures or is_skipping or any(e.loses_tests or e.after is None for e in causes):
        with trials.on_base([]) as checkout:
            on_base = trials.run_tests(checkout, config, scope)
    successors = _Successors(change.edits, now, old_form, is_whole=scope.files is None)
    broken, failed_before = _split_failures(old_form, on_base)
    lost = successors.missing(_not_run(old_form, on_base), needs_same_body=True)
    failed_before = successors.altered(failed_before)
    if failed_before and _is_checkout_at_fault(trials, failed_before):
        lost, failed_before = lost | failed_before, {}
    is_only_config = all(edit.steps for edit in causes)
    yield from _revised(change, broken, lost, is_only_config)
    gone = successors.missing(old_form.named("passed"), needs_same_body=False)
    yield from _note("these tests no longer run, though they pass in their base form", gone)
    yield from _note("these edited or removed tests failed on the base already", failed_before)
    if old_form.low_coverage and (change.config_edits or is_reconfigured):
        # The base's tests do not cover new code, so its threshold is for the new tests to meet.
        with trials.on_new_code(change.config_edits) as checkout:
            covered = trials.run_tests(checkout, config, replace(scope, files=None))
        for label, output in covered.low_coverage.items():
            yield change.gate_revised("test", label, "fails", output)


def _revised(change: Change, broken: Cases, lost: Cases, is_only_config: bool) -> list[Finding]:
    findings = [
        change.gate_revised("test", label, "fails", case.output)
        if name == "step-failed" and is_only_config
        else change.test_revised(case, "fails in its base form")
        for (label, name), case in [*broken.items()][:MAX_TESTS_SHOWN]
    ]
    shown = [*lost.values()][: MAX_TESTS_SHOWN - len(findings)]
    findings += [change.test_revised(case, "cannot be run in its base form") for case in shown]
    if rest := len(broken) + len(lost) - len(findings):
        message = f"and {counted(rest, 'more test')}"
        findings.append(Finding("test-revised", "unmeasured", message, fix=FIX))
    return findings


class _Successors:
    """Tells what became of the base's tests in the change's own run."""

    def __init__(
        self, edits: Sequence[CheckEdit], now: TrialResults, old_form: TrialResults, is_whole: bool
    ) -> None:
        self._before = [edit.before for edit in edits]
        self._after = [edit.after for edit in edits]
        self._now = now
        self._passed = now.named("passed")
        # If only some files ran in their base form, the tests of the other files are not new.
        text = "\n".join(filter(None, self._after))
        self._new_titles = Counter(
            case.title
            for key, case in self._passed.items()
            if key not in old_form.cases and (is_whole or case.title in text)
        )

    def altered(self, cases: Cases) -> Cases:
        """Those that no longer pass with the text that they had."""
        return {
            key: case
            for key, case in cases.items()
            if key not in self._passed
            or find_bodies(case.title, self._before) != find_bodies(case.title, self._after)
        }

    def missing(self, cases: Cases, needs_same_body: bool) -> Cases:
        """Those that neither pass, nor have become a new test by a move or a rename."""
        absent = {key: case for key, case in cases.items() if key not in self._passed}
        if not absent:
            return {}
        unclaimed, left = self._new_titles.copy(), {}
        titles = {body: title for title in unclaimed for body in find_bodies(title, self._after)}
        for key, case in absent.items():
            bodies = find_bodies(case.title, self._before)
            candidates = [titles[body] for body in bodies if body in titles]
            # Without a body to compare, its file was not edited, or the runner made up the title.
            candidates += [case.title] if not (needs_same_body and bodies) else []
            successor = next((title for title in candidates if unclaimed[title]), None)
            if successor is None or key in self._now.cases:
                left[key] = case
            else:
                unclaimed[successor] -= 1
        return left


def _can_change_old_tests(edit: CheckEdit, test_steps: set[str]) -> bool:
    """A new file of tests or of data cannot. New code beside the tests may be loaded by itself."""
    if edit.kind == "tests":
        return edit.before is not None
    if edit.kind == "support":
        return edit.before is not None or is_source(edit.path)
    return edit.loses_tests or bool(edit.steps & test_steps)


def _split_failures(old_form: TrialResults, on_base: TrialResults) -> tuple[Cases, Cases]:
    """The failures that the change brought about, and those that the base has too."""
    passed, failures = on_base.named("passed"), on_base.failures
    broken_modules = {label for label, _ in on_base.errors}

    def is_new(key: tuple[str, str]) -> bool:
        if key in on_base.cases or key in failures:
            return key in passed
        # The base has no such result. That is an excuse only if its run may not have reached it.
        return key in old_form.errors or key[0] not in broken_modules

    new = {key: case for key, case in old_form.failures.items() if is_new(key)}
    return new, {key: case for key, case in old_form.failures.items() if key not in new}


def _not_run(old_form: TrialResults, on_base: TrialResults) -> Cases:
    """Tests that passed on the base, and that even in their base form no longer run."""
    ran = old_form.named("passed", "failed")
    # A file that does not load is one finding already, not one for each of its tests.
    broken_modules = {label for label, _ in old_form.errors}
    passed = on_base.named("passed").items()
    return {key: case for key, case in passed if key not in ran and key[0] not in broken_modules}


def _is_checkout_at_fault(trials: Trials, failing: Cases) -> bool:
    """Whether the change's own tests fail in a checkout too, so failing there shows nothing."""
    with trials.on_new_code([]) as checkout:
        own = trials.run_tests(checkout, trials.tree.config, TrialScope())
    modules = {label for label, _ in failing}
    return any(key in failing for key in own.failures) or any(m in modules for m, _ in own.errors)


def _note(message: str, cases: Cases) -> Iterator[Finding]:
    # A case that passed without a title is a doctest, whose name changes when it is moved to run.
    if names := [case.name for case in cases.values() if case.title or case.result == "failed"]:
        yield Finding("tests-gone", "note", f"{message}: {some_of(names, 10)}")
