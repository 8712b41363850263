"""The one loop over a page's actions. Replaying, listing and skipping all go through it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Protocol

from msgspec.structs import replace

from truegreen.core.findings import Finding
from truegreen.core.step_errors import Blocked, Broken, Skipped, StepError
from truegreen.core.wording import counted
from truegreen.docs.model import (
    Action,
    Assign,
    Entry,
    LocalPipeline,
    Recipe,
    ScriptStop,
    Sleep,
    Step,
    StepResult,
    UnknownWrite,
)
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.hosts import Routing
from truegreen.docs.run.lost_ids import lose_ids
from truegreen.docs.run.prepare import PreparedStep, origins_of, request_as_written
from truegreen.docs.run.step_rules import covers_step, with_rule
from truegreen.docs.run.unsent import KnownForeign, finding_for, withhold_outputs
from truegreen.docs.session.shell import PageShell
from truegreen.docs.verdicts.static_checks import check_request, most_telling, unreadable_response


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


def run_page(
    context: RunContext,
    path: str,
    recipes: list[Recipe],
    performer: Performer,
    routing: Routing,
    *,
    is_setup: bool = False,
) -> list[Entry]:
    """Run a page's recipes in a new shell. Later pages start from that of a setup page."""
    if not recipes:
        return []
    shell = context.new_shell(path)
    entries = list(PageLoop(context, shell, performer, routing).run(recipes))
    if is_setup:
        context.after_setup = shell
    return entries


class PageLoop:
    """Runs one page's actions in order in `shell`, and yields each result and finding."""

    def __init__(
        self, context: RunContext, shell: PageShell, performer: Performer, routing: Routing
    ) -> None:
        self._context = context
        self._shell = shell
        self._performer = performer
        self._routing = routing
        self._last: StepResult | None = None

    def run(self, recipes: list[Recipe]) -> Iterator[Entry]:
        for recipe in recipes:
            # Hold back notes that a response is not compared. They only matter if a step is sent.
            uncompared = [x for x in recipe.findings if x.code == "response-not-compared"]
            yield from (each for each in recipe.findings if each not in uncompared)
            is_any_sent = False
            for action in recipe.actions:
                run = self._skip if recipe.options.skip else self._run
                if result := run(action, recipe):
                    self._last, is_any_sent = result, is_any_sent or not result.problem
                    yield result
                    yield from unreadable_response(result)
                    if uncompared and (moot := _moot_note(action, result)):
                        uncompared = [each for each in uncompared if each != moot]
            yield from uncompared if is_any_sent else ()
            self._shell.end_block()

    def _run(self, action: Action, recipe: Recipe) -> StepResult | None:
        shell = self._shell
        if isinstance(action, Step):
            step, recipe = self._with_rules(action, recipe)
            return (self._skip if recipe.options.skip else self._run_step)(step, recipe)
        if isinstance(action, Sleep):
            self._performer.sleep(action, shell)
        elif isinstance(action, ScriptStop):
            if self._is_reached(action):
                shell.stop(action)
        elif isinstance(action, Assign | LocalPipeline) and (reason := shell.why_not_run(action)):
            shell.withhold(action, reason)
        else:
            shell.run(action)
        return None

    def _is_reached(self, stop: ScriptStop) -> bool:
        """Whether the reader's shell would stop here. In doubt it does, so that nothing is sent."""
        last, succeeded = self._last, self._shell.succeeded
        if last is None or isinstance(last.problem, KnownForeign):
            return False
        if stop.when == "success":
            return succeeded and last.observed_status is not None
        is_error = (last.observed_status or 0) >= 400 and last.state != "pass"
        return not succeeded or (stop.when == "any-error" and is_error)

    def _run_step(self, step: Step, recipe: Recipe) -> StepResult | None:
        """Prepare, check and perform a step. `None` if it sends nothing, as `curl --version`."""
        shell = self._shell
        result = self._new_result(step, recipe)
        result.expected, result.is_filtered = step.expected, bool(step.filters)
        held_back, shell.succeeded = shell.why_not_run(step), False
        try:
            prepared = self._prepare(step, recipe)
            if not (requests := prepared.call.requests):
                if step.expected.status is not None:
                    raise Broken("a status is claimed, but the command sends no request")
                shell.succeeded = True
                return None
            result.origins = [origin for origin, _ in requests]
            result.method, result.target = requests[-1][1].method, requests[-1][1].target
            result.planned = requests[-1][1] if self._context.settings.openapi else None
            result.service = prepared.services.get(requests[-1][0], result.service)
            for _, request in requests:
                check_request(step, request, recipe.is_marked)
            if held_back:
                raise Blocked(f"not sent: {held_back}")
            self._performer.perform(step, recipe, prepared, shell, result)
        except StepError as problem:
            finding = finding_for(problem, recipe.is_marked, recipe.path, step.line)
            result.finding = self._context.masking.finding(finding, step.source)
            result.state = "skipped" if finding.outcome == "note" else finding.outcome
            result.problem = problem.with_traceback(None)
            result.origins = result.origins or origins_of(step, shell)
            self._note_request(step, result)
            self._performer.abandon(step, shell)
        return result

    def _prepare(self, step: Step, recipe: Recipe) -> PreparedStep:
        shell = self._shell
        try:
            return self._context.preparer.prepare(step, recipe.is_marked, shell, self._routing)
        except StepError as problem:
            raise most_telling(problem, step, shell, recipe.is_marked) from None

    def _skip(self, action: Action, recipe: Recipe) -> StepResult | None:
        """Count a skipped step, and block later use of anything that the action would set."""
        reason = f"the block that sets it on line {action.line} is skipped"
        if isinstance(action, Assign | LocalPipeline):
            self._shell.withhold(action, reason)
        elif isinstance(action, UnknownWrite):
            self._shell.run(action)
        if not isinstance(action, Step):
            return None
        withhold_outputs(action, self._shell, reason)
        lose_ids(action, self._shell.ids, f"the command on line {action.line} is skipped")
        problem, steps = Skipped(recipe.options.skip or ""), recipe.steps
        result = self._new_result(action, recipe)
        result.state, result.problem = "skipped", problem
        self._note_request(action, result)
        if action is steps[0]:
            note = finding_for(problem, recipe.is_marked, recipe.path, action.line)
            message = f"{counted(len(steps), 'step')} skipped: {problem}"
            result.finding = replace(note, message=message)
        return result

    def _new_result(self, step: Step, recipe: Recipe) -> StepResult:
        result = StepResult(recipe.path, step.line, step.source, step.form)
        result.page = self._shell.files.page
        result.is_marked, result.is_auto = recipe.is_marked, recipe.is_auto
        return result

    def _note_request(self, step: Step, result: StepResult) -> None:
        """Record what an unsent step would have asked, since later steps may miss its write."""
        if not result.method and (request := request_as_written(step, self._shell)):
            result.method, result.target = request.method, request.target
            result.planned = request if self._context.settings.openapi and request.target else None
            origins = result.origins or origins_of(step, self._shell)
            named = map(self._context.hosts.configured, origins)
            result.service = next(filter(None, named), self._routing.service)

    def _with_rules(self, step: Step, recipe: Recipe) -> tuple[Step, Recipe]:
        """Apply the entries of `[[docs.steps]]` that cover a step."""
        context, shell = self._context, self._shell
        rules = context.rules.on_page(shell.files.page, recipe.path)
        if not rules:
            return step, recipe
        requests = list(filter(None, [request_as_written(step, shell)]))
        with suppress(StepError):
            prepared = context.preparer.prepare(step, recipe.is_marked, shell, self._routing)
            requests += [request for _, request in prepared.call.requests]
        for index, rule in rules:
            if covers_step(rule, requests, step.source):
                context.rules.used.add(index)
                step, recipe = with_rule(rule, step, recipe)
        return step, recipe


def _moot_note(action: Action, result: StepResult) -> Finding | None:
    """The note that a step's output is not compared, if it was not sent or a rule has decided."""
    output = action.expected.uncompared if isinstance(action, Step) else None
    is_open = result.expected.uncompared and not result.problem
    return output.finding if output and not is_open else None
