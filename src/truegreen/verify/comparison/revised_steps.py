"""The steps that run no tests, under the base's config. They see the change's tests as they are."""

from collections.abc import Callable, Iterator

from truegreen.core.config import Config
from truegreen.core.findings import Finding
from truegreen.verify.comparison.change import Change
from truegreen.verify.comparison.trials import Trials, TrialScope
from truegreen.verify.other_gates import Gate


def revised_steps(
    change: Change, trials: Trials, gates: Callable[[Config], list[Gate]]
) -> Iterator[Finding]:
    settings = change.base_settings
    touched = {step for edit in change.config_edits for step in edit.steps}
    # Any linter's settings may be those of a step of the project's own.
    own = settings.steps.keys() if touched & {"vet", "format"} else ()
    wanted = {*touched, *own, *change.reconfigured} - {*settings.test_steps}
    if not wanted:
        return
    scope = TrialScope() if change.reconfigured else trials.scope_of(change.config_edits)
    with trials.on_new_code(change.config_edits) as checkout:
        runner = trials.runner(checkout, change.base_config, scope)
        for name in settings.all_steps:
            if name in wanted:
                runner.run(name)
        for gate in gates(runner.project.config):
            if gate.name in wanted:
                runner.run_gate(gate)
    for step in (outcome.step for outcome in runner.outcomes):
        if problems := [finding for finding in step.findings if finding.blocks_green]:
            lines = [f"{each.place} {each.message}".strip() for each in problems]
            lines += [detail.text for detail in problems[0].details]
            how = "fails" if step.status == "fail" else "cannot be run"
            yield change.gate_revised(step.name, step.label, how, "\n".join(lines))
