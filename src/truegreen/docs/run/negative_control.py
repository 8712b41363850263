"""The negative control: proof that this run could have gone red."""

from collections.abc import Iterable

from truegreen.core.findings import Finding
from truegreen.docs.model import Recipe, RecipeOptions, Results
from truegreen.docs.read.shell_block import BlockReader
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.hosts import Routing
from truegreen.docs.run.live_step import LiveSteps
from truegreen.docs.run.prepare import Preparer
from truegreen.docs.settings import DocsSettings
from truegreen.docs.verdicts.answer_facts import signatures_of
from truegreen.http.target import CONTROL_PATH
from truegreen.http.transport import NoAnswer
from truegreen.markup.blocks import CodeBlock


def check_control(
    context: RunContext, used: Iterable[str], do_counts_agree: bool, results: Results
) -> None:
    """Run the control on each service that was `used`, and add what it finds to `results`."""
    alive = [name for name in used if not context.targets[name].has_failed]
    reasons = [_control_failure(context, name, results) for name in alive]
    if not do_counts_agree:
        reasons.insert(0, "the targets answered a different number of requests than were judged")
    message = "this run's passes cannot be trusted: "
    results.entries += [Finding("control-failed", "unmeasured", message + x) for x in reasons if x]


def _control_failure(context: RunContext, service: str, results: Results) -> str | None:
    """Replay a step that claims a status which no server gives. Say why, if it is not red."""
    target, recipe = context.targets[service], Recipe("", True, RecipeOptions())
    url = f"{target.scheme}://{target.authority}{CONTROL_PATH}"
    BlockReader(recipe).read(CodeBlock(1, f"curl -g '{url}' # -> 000\n"))
    [step], shell = recipe.steps, context.new_shell("")
    # A preparer of its own, because `deny` must not hold back this request.
    preparer = Preparer(DocsSettings(headers=context.settings.headers), context.hosts)
    prepared = preparer.prepare(step, True, shell, Routing())
    prepared.services = dict.fromkeys(prepared.services, service)
    answered = target.answered
    try:
        _, judgement = LiveSteps(context).attempt(step, recipe, prepared, shell)
        target.confirm_alive()
    except NoAnswer as error:
        return f"GET {CONTROL_PATH} got no answer: {error}"
    results.unknown_path[service] = signatures_of(judgement.request, judgement.response)
    if judgement.code != "status-mismatch" or target.answered != answered + 1:
        return f"GET {CONTROL_PATH} with an impossible status was not reported as a mismatch"
    return None
