"""The negative control: proof that this run could have gone red."""

from collections.abc import Mapping

from truegreen.core.findings import Finding
from truegreen.docs.recipes.block import BlockReader
from truegreen.docs.recipes.model import Recipe
from truegreen.docs.recipes.options import Options
from truegreen.docs.replay.preparing import Preparer
from truegreen.docs.replay.sending import Sender
from truegreen.docs.replay.setting import Setting
from truegreen.docs.replay.steps import StepRunner
from truegreen.docs.settings import DocsSettings
from truegreen.http.target import CONTROL_PATH, Target
from truegreen.http.transport import NoAnswer
from truegreen.markup.blocks import CodeBlock


def check_control(
    setting: Setting, used: Mapping[str, Target], do_counts_agree: bool
) -> list[Finding]:
    reasons = (
        []
        if do_counts_agree
        else ["the targets answered a different number of requests than were judged"]
    )
    for service, target in used.items():
        if not target.has_failed and (reason := _objection(setting, service, target)):
            reasons.append(reason)
    message = "this run's passes cannot be trusted: "
    return [Finding("control-failed", "unmeasured", message + reason) for reason in reasons]


def _objection(setting: Setting, service: str, target: Target) -> str | None:
    """A recipe with a status that no server gives goes the way of all the others."""
    recipe = Recipe("", True, Options())
    BlockReader(
        recipe,
        CodeBlock(1, f"curl -g '{target.scheme}://{target.authority}{CONTROL_PATH}' # -> 000\n"),
    )
    [step] = recipe.steps
    stage = setting.stage("")
    # `deny` is for the pages' own requests.
    preparer = Preparer(DocsSettings(headers=setting.settings.headers), setting.hosts)
    prepared = preparer.prepare(step, True, stage, lambda: None)
    prepared.services = dict.fromkeys(prepared.services, service)
    sender = Sender(
        {service: target}, setting.hosts, preparer, setting.evidence, setting.settings.timeout
    )
    answered = target.answered
    try:
        _, judgement = StepRunner(setting, sender).attempts(step, recipe, stage, prepared)
        target.confirm_alive()
    except NoAnswer as error:
        return f"GET {CONTROL_PATH} got no answer: {error}"
    if judgement.code != "status-mismatch" or target.answered != answered + 1:
        return f"GET {CONTROL_PATH} with an impossible status was not reported as a mismatch"
    return None
