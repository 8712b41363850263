"""Lessons about output that is not compared: whether it is its step's response, found by trying."""

from collections.abc import Iterator, Sequence

from truegreen.docs.learn.lessons import Lesson
from truegreen.docs.learn.step_entries import step_lessons
from truegreen.docs.learn.trials import TrialRuns
from truegreen.docs.model import StepResult
from truegreen.docs.step_names import step_id
from truegreen.docs.verdicts.alternatives import fields_shown


def uncompared_outputs(trials: TrialRuns, known: Sequence[Lesson]) -> Iterator[Lesson]:
    """`response = "compare"` for output that fits its step's answer, and `"none"` if it cannot."""
    steps = trials.runs(known, 1)[0].steps
    # Setting `response` on a red step could hide why it is red.
    wanted = [x for x in steps if x.expected.uncompared and x.observed_status and x.state != "fail"]
    tries = list(step_lessons(wanted, steps, {"response": "compare"}, "may be shown below it"))
    if not (tries and trials.can_repeat):
        yield from (each.undecided("a target at a `url` cannot be tried again") for each in tries)
        return
    compared = {step_id(step): step for step in trials.runs([*known, *tries], 1)[0].steps}
    for step in wanted:
        response, reason, doubt = _choice(step, compared.get(step_id(step), step))
        for lesson in step_lessons([step], steps, {"response": response}, reason):
            yield lesson.undecided(doubt) if doubt and lesson.is_decided else lesson


def _choice(step: StepResult, compared: StepResult) -> tuple[str, str, str]:
    """The value for `response`, its reason, and any doubt, from the step as it ran with both."""
    output = step.expected.uncompared
    assert output, "only such steps are tried"
    is_text = output.shown.values is None and bool(output.shown.body)
    if compared.state == "pass" and compared.expected.shown:
        return "compare", "the output below it is its response", ""
    if is_text and step.facts.is_json and not (step.is_filtered or output.is_announced):
        return "none", "the answer is JSON, and the text below it is about something else", ""
    if is_text:
        return "none", "the text below it is not what comes back", "it may be a sample, or wrong"
    if compared.state != "fail":
        return "compare", "the output below it is its response, with other data", ""
    if _has_no_key_in_common(compared):
        return "none", "the JSON below it has no key in common with the answer", ""
    return "compare", "the output below it looks like its response", "the step is red with it"


def _has_no_key_in_common(step: StepResult) -> bool:
    keys = {key for key in fields_shown(step) if isinstance(key, str)}
    missing = {x.key for x in step.discrepancies if x.sort == "missing" and x.place.count(".") < 2}
    return len(keys) > 1 and keys <= missing
