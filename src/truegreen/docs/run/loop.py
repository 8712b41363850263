"""The one loop over a page's actions. Replaying, listing and skipping all go through it."""

from collections.abc import Iterator
from typing import Protocol

from msgspec.structs import replace

from truegreen.core.step_errors import Blocked, Broken, StepError
from truegreen.core.wording import counted
from truegreen.docs.model import (
    Action,
    Assign,
    Entry,
    LocalPipeline,
    Recipe,
    Sleep,
    Step,
    StepResult,
    UnknownWrite,
)
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.prepare import PreparedStep, origins_of
from truegreen.docs.run.unsent import Skipped, finding_for, withhold_outputs
from truegreen.docs.session.shell import PageShell


class Performer(Protocol):
    """The part of a run that has effects: `LiveSteps` sends requests, and `DryRun` sends none."""

    def perform(
        self,
        step: Step,
        recipe: Recipe,
        prepared: PreparedStep,
        shell: PageShell,
        result: StepResult,
    ) -> None:
        """Run a step and fill in its `result`. Raises `StepError` if it cannot be finished."""

    def abandon(self, step: Step, shell: PageShell) -> None:
        """Decide what later steps see of the variable and files that an unsent step would set."""

    def sleep(self, action: Sleep, shell: PageShell) -> None: ...


class PageLoop:
    """Runs one page in `shell`. `usual_port` is the local port that means the main target."""

    def __init__(
        self, context: RunContext, shell: PageShell, performer: Performer, usual_port: int | None
    ) -> None:
        self._context = context
        self._shell = shell
        self._performer = performer
        self._usual_port = usual_port

    def run(self, recipes: list[Recipe]) -> Iterator[Entry]:
        for recipe in recipes:
            yield from recipe.findings
            for action in recipe.actions:
                run = self._skip if recipe.options.skip else self._run
                if result := run(action, recipe):
                    result.page, result.is_marked = self._shell.files.page, recipe.is_marked
                    yield result

    def _run(self, action: Action, recipe: Recipe) -> StepResult | None:
        shell = self._shell
        if isinstance(action, Step):
            return self._run_step(action, recipe)
        if isinstance(action, Sleep):
            self._performer.sleep(action, shell)
        elif isinstance(action, Assign | LocalPipeline) and not shell.may_run(action):
            shell.withhold(action, f"the command before `&&` on line {action.line} failed")
        else:
            shell.run(action)
        return None

    def _run_step(self, step: Step, recipe: Recipe) -> StepResult | None:
        """Returns `None` for a command that sends nothing, such as `curl --version`."""
        shell = self._shell
        result = StepResult(recipe.path, step.line, step.source, step.form, step.expected)
        result.is_auto = recipe.is_auto
        may_run, shell.succeeded = shell.may_run(step), False
        try:
            prepared = self._context.preparer.prepare(
                step, recipe.is_marked, shell, self._usual_port
            )
            if not (requests := prepared.call.requests):
                if step.expected.status is not None:
                    raise Broken("a status is claimed, but the command sends no request")
                shell.succeeded = True
                return None
            result.origins = [origin for origin, _ in requests]
            result.method, result.target = requests[-1][1].method, requests[-1][1].target
            result.planned = requests[-1][1] if self._context.settings.openapi else None
            if not may_run:
                raise Blocked("not sent: the command before `&&` did not succeed")
            self._performer.perform(step, recipe, prepared, shell, result)
        except StepError as problem:
            finding = finding_for(problem, recipe.is_marked, recipe.path, step.line)
            result.finding = self._context.masking.finding(finding, step.source)
            result.state = "skipped" if finding.outcome == "note" else finding.outcome
            result.problem = problem.with_traceback(None)
            result.origins = result.origins or origins_of(step, shell)
            self._performer.abandon(step, shell)
        return result

    def _skip(self, action: Action, recipe: Recipe) -> StepResult | None:
        """Count a skipped step, and see that nothing which a skipped action would set is used."""
        reason = f"the block that sets it on line {action.line} is skipped"
        if isinstance(action, Assign | LocalPipeline):
            self._shell.withhold(action, reason)
        elif isinstance(action, UnknownWrite):
            self._shell.run(action)
        if not isinstance(action, Step):
            return None
        withhold_outputs(action, self._shell, reason)
        problem, steps = Skipped(recipe.options.skip or ""), recipe.steps
        result = StepResult(recipe.path, action.line, action.source, action.form, state="skipped")
        result.problem = problem
        if action is steps[0]:
            note = finding_for(problem, recipe.is_marked, recipe.path, action.line)
            message = f"{counted(len(steps), 'step')} skipped: {problem}"
            result.finding = replace(note, message=message)
        return result
