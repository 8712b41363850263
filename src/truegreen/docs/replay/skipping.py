"""A block that is skipped is counted and shown, and leaves nothing for later steps to use."""

from truegreen.core.findings import Finding
from truegreen.core.wording import counted
from truegreen.docs.recipes.model import Assign, Forget, Local, Recipe, Step
from truegreen.docs.replay.results import Result
from truegreen.docs.replay.stage import Stage


def skip(recipe: Recipe, stage: Stage) -> tuple[list[Result], Finding | None]:
    for action in recipe.actions:
        reason = f"the block that sets it on line {action.line} is skipped"
        if isinstance(action, Assign | Local):
            stage.withhold(action, reason)
        elif isinstance(action, Forget):
            stage.run(action)
        elif isinstance(action, Step) and action.capture:
            stage.lose(action.capture, reason)
    results = [Result(recipe.path, step.line, step.source, "skipped") for step in recipe.steps]
    if not results:
        return [], None
    message = f"{counted(len(results), 'step')} skipped: {recipe.options.skip}"
    return results, Finding("skipped", "note", message, recipe.path, results[0].line)
