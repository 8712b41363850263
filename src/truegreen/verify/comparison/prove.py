"""`--prove`: the change's tests, run on the base's source, where at least one has to fail."""

from collections.abc import Iterator, Sequence

from truegreen.core.findings import Finding
from truegreen.core.wording import some_of
from truegreen.verify.comparison.edits import CheckEdit
from truegreen.verify.comparison.trials import TrialResults, Trials
from truegreen.verify.toolchains import TOOLCHAINS, is_source


def prove(trials: Trials, edits: Sequence[CheckEdit], changed: set[str]) -> Iterator[Finding]:
    """`changed` has every path that differs from the base."""
    checks = {edit.path for edit in edits if not _changes_code(edit)}
    sources = sorted(trials.tree.in_project({p for p in changed - checks if is_source(p)}))
    if not sources:
        return
    tests = [edit for edit in edits if edit.after is not None and _holds_tests(edit)]
    why = "no test was added or changed"
    if tests:
        # Tests inside a new source file cannot be on the base at all.
        if any(edit.kind == "mixed" and edit.before is None for edit in tests):
            return
        scope, config = trials.scope_of(tests), trials.tree.config
        with trials.on_base(edits) as checkout:
            scope, before = trials.run_reaching(checkout, config, scope, [e.after for e in tests])
        failing = _real_failures(before)
        if failing:
            # A test that fails in any scratch checkout proves nothing.
            with trials.on_new_code([]) as checkout:
                if failing - trials.run_tests(checkout, config, scope).failures.keys():
                    return
        why = "its tests fail in any scratch checkout, so they show nothing about the base"
        if not failing:
            why = "every new and changed test passes on the base's source too"
    message = f"{some_of(sources)} changed, but {why}"
    fix = "add a test that fails without the change; a pure refactoring needs no --prove"
    yield Finding("unproven", "unmeasured", message, fix=fix)


def _real_failures(found: TrialResults) -> set[tuple[str, str]]:
    """A hang counts, as a test of an endless loop hangs. A runner that could not start does not."""
    mishaps = ("unrunnable", "missing-tool", "killed", "foreign-import")
    return {key for key in found.failures if key[1] not in mishaps}


def _holds_tests(edit: CheckEdit) -> bool:
    return edit.kind in ("tests", "support") or edit.has_inline_tests


def _changes_code(edit: CheckEdit) -> bool:
    """Whether a source file with tests inside it differs in more than those tests."""
    if edit.kind != "mixed" or edit.toolchain is None or not is_source(edit.path):
        return False
    if not edit.has_inline_tests:
        return True
    graft = TOOLCHAINS[edit.toolchain].graft
    old, new = (graft(edit.path, text or "", "").split() for text in (edit.before, edit.after))
    return old != new
