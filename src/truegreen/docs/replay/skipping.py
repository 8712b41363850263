"""What is not sent leaves nothing for later steps to use. A skipped block is still counted."""

from truegreen.core.findings import Finding
from truegreen.core.wording import counted
from truegreen.curl.arguments import split
from truegreen.docs.recipes.model import Assign, Forget, Local, Recipe, Step
from truegreen.docs.replay.preparing import leniently
from truegreen.docs.replay.problems import Blocked
from truegreen.docs.replay.results import Result
from truegreen.docs.replay.stage import Stage


def skip(recipe: Recipe, stage: Stage) -> tuple[list[Result], Finding | None]:
    for action in recipe.actions:
        reason = f"the block that sets it on line {action.line} is skipped"
        if isinstance(action, Assign | Local):
            stage.withhold(action, reason)
        elif isinstance(action, Forget):
            stage.run(action)
        elif isinstance(action, Step):
            withhold_results(action, stage, reason)
    results = [Result(recipe.path, step.line, step.source, "skipped") for step in recipe.steps]
    if not results:
        return [], None
    message = f"{counted(len(results), 'step')} skipped: {recipe.options.skip}"
    return results, Finding("skipped", "note", message, recipe.path, results[0].line)


def withhold_results(step: Step, stage: Stage, reason: str) -> None:
    if step.capture:
        stage.lose(step.capture, reason)
    if step.curl is None:
        return
    options = split([leniently(word, stage) for word in step.curl.words])
    names = [str(value) for name, value in options if name in ("output", "dump-header")]
    for command in (step.curl, *step.filters):
        names += [leniently(word, stage) for word in command.outputs]
    for name in names:
        stage.files.outdate(name, Blocked(f"not sent: `{name}` is not written, as {reason}"))
