"""The negative control: proof that this run could have gone red."""

from collections.abc import Mapping

from truegreen.core.findings import Finding
from truegreen.docs.model import Recipe, RecipeOptions
from truegreen.docs.read.shell_block import BlockReader
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.live_step import LiveSteps
from truegreen.docs.run.prepare import Preparer
from truegreen.docs.settings import DocsSettings
from truegreen.http.target import CONTROL_PATH, Target
from truegreen.http.transport import NoAnswer
from truegreen.markup.blocks import CodeBlock


def check_control(
    context: RunContext, used: Mapping[str, Target], do_counts_agree: bool
) -> list[Finding]:
    """`used` has the targets that the run sent requests to, by service."""
    reasons = [_control_failure(context, name) for name in used if not used[name].has_failed]
    if not do_counts_agree:
        reasons.insert(0, "the targets answered a different number of requests than were judged")
    message = "this run's passes cannot be trusted: "
    return [Finding("control-failed", "unmeasured", message + each) for each in reasons if each]


def _control_failure(context: RunContext, service: str) -> str | None:
    """Replay a step that claims a status which no server gives. Say why, if it is not red."""
    target, recipe = context.targets[service], Recipe("", True, RecipeOptions())
    url = f"{target.scheme}://{target.authority}{CONTROL_PATH}"
    BlockReader(recipe, CodeBlock(1, f"curl -g '{url}' # -> 000\n"))
    [step], shell = recipe.steps, context.new_shell("")
    # A preparer of its own, because `deny` must not hold back this request.
    preparer = Preparer(DocsSettings(headers=context.settings.headers), context.hosts)
    prepared = preparer.prepare(step, True, shell, None)
    prepared.services = dict.fromkeys(prepared.services, service)
    answered = target.answered
    try:
        _, judgement = LiveSteps(context).attempt(step, recipe.options, prepared, shell)
        target.confirm_alive()
    except NoAnswer as error:
        return f"GET {CONTROL_PATH} got no answer: {error}"
    if judgement.code != "status-mismatch" or target.answered != answered + 1:
        return f"GET {CONTROL_PATH} with an impossible status was not reported as a mismatch"
    return None
