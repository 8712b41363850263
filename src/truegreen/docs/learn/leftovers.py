"""Lessons for steps that get no answer, and suggestions for what only the user can supply."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from truegreen.core.messages import SAFE_METHODS
from truegreen.core.word_shapes import looks_random
from truegreen.docs.learn.lessons import Lesson, where
from truegreen.docs.learn.step_entries import step_lessons
from truegreen.docs.learn.trials import Run
from truegreen.docs.model import StepResult
from truegreen.docs.run.stopped_target import STOPS_TARGET
from truegreen.docs.run.unsent import AmbiguousHost
from truegreen.docs.settings import DocsSettings
from truegreen.docs.verdicts.run_evidence import LOGIN_REFUSED
from truegreen.shell.placeholders import Undefined

_MOST_VARIABLES = 8
_SLOW_SECONDS = 2
_NEARLY = 0.95
_TIMES_OUT = "times out"
# A credential that a page writes out. With its scheme or its user, `vars` takes it as literal text.
_SAMPLE_LOGIN = (
    r"""(?i)authorization: *((?:bearer|token|apikey) [\w.-]+)|//([\w.-]+:[\w.-]+)@"""
    r"""|\s(?:-u|--user|-a|--auth)[ =]['"]?([\w.@-]+:[\w.-]+)"""
)


def skips(run: Run, settings: DocsSettings) -> Iterator[Lesson]:
    """`skip` for each step that times out or stops the server.

    One that only just comes in time, as a profile of 30 seconds does, would time out now and then.
    """
    limit = settings.timeout
    close = [x for x in run.steps if x.seconds > _NEARLY * limit and x.state != "fail"]
    kinds = (
        (_with_cause(run, "timeout"), _TIMES_OUT, f"no answer within {limit:g}s"),
        (close, _TIMES_OUT, f"its answer takes nearly all of {limit:g}s"),
        (_with_cause(run, STOPS_TARGET), "stops the server", "the server was gone after this step"),
    )
    for steps, skip, reason in kinds:
        yield from step_lessons(steps, run.steps, {"skip": skip}, reason, _is_skipped)


def is_for_time_out(lesson: Lesson) -> bool:
    return lesson.is_entry and lesson.value[0].get("skip") == _TIMES_OUT


def slow_reads(run: Run) -> Iterator[Lesson]:
    """`skip` for each read that takes long. It is for trials only, and is never written."""
    reads = (step for step in run.steps if step.method in SAFE_METHODS)
    slow = [x for x in reads if x.seconds > _SLOW_SECONDS or _has_cause(x, "timeout")]
    return step_lessons(
        slow, run.steps, {"skip": "slow"}, "is slow", lambda x: not x.observed_status
    )


def suggestions(run: Run, settings: DocsSettings, known: Sequence[Lesson]) -> Iterator[Lesson]:
    """Suggest what no run can find out: a token, a second service, or how to wait for a write."""
    offered = {name for each in known if each.key == "vars" for name in each.value}
    undefined: dict[str, list[StepResult]] = defaultdict(list)
    for step in run.steps:
        name = step.problem.name if isinstance(step.problem, Undefined) else step.facts.stand_in
        is_open = isinstance(step.problem, Undefined) or _has_code(step, "undefined-variable")
        if is_open and name not in offered:
            undefined[name].append(step)
    for name in sorted(undefined, key=lambda each: -len(undefined[each]))[:_MOST_VARIABLES]:
        yield _suggestion("vars", {name: ""}, f"has no value {where(undefined[name])}")
    if steps := [x for x in run.steps if isinstance(x.problem, AmbiguousHost) and x.origins]:
        hosts = sorted({step.origins[-1].authority for step in steps})
        reason = f"named {where(steps)}; list it here only if it means this target"
        yield _suggestion("hosts", hosts, reason)
    yield from _logins(run, settings)
    if not settings.settle and (steps := [x for x in run.steps if x.observed_status == 202]):
        reason = f"a write is answered 202 {where(steps)}; say how to wait until it is done"
        yield _suggestion("settle", {"get": "/PATH", "until": "JQ FILTER"}, reason)


def _logins(run: Run, settings: DocsSettings) -> Iterator[Lesson]:
    """`headers` for steps that send no credential, and `vars` for each sample that is refused."""
    by_sample: dict[str, list[StepResult]] = defaultdict(list)
    for step in run.steps:
        if step.observed_status in LOGIN_REFUSED and _has_code(step, "needs-login"):
            found = re.search(_SAMPLE_LOGIN, step.source)
            by_sample[found[found.lastindex or 0] if found else ""].append(step)
    if (steps := by_sample.pop("", [])) and not settings.headers:
        reason = f"the target asks for a login {where(steps)}"
        yield _suggestion("headers", ["Authorization: Bearer TOKEN"], reason)
    for sample in sorted(by_sample, key=lambda each: -len(by_sample[each]))[:_MOST_VARIABLES]:
        if sample not in settings.vars and not looks_random(re.split("[ :]", sample)[-1]):
            reason = f"this sample is refused {where(by_sample[sample])}; give all that replaces it"
            yield _suggestion("vars", {sample: ""}, reason)


def _is_skipped(step: StepResult) -> bool:
    return step.state == "skipped"


def _with_cause(run: Run, cause: str) -> list[StepResult]:
    return [step for step in run.steps if _has_cause(step, cause)]


def _has_cause(step: StepResult, cause: str) -> bool:
    return bool(step.finding and step.finding.cause == cause)


def _has_code(step: StepResult, code: str) -> bool:
    return bool(step.finding and step.finding.code == code)


def _suggestion(key: str, value: object, reason: str) -> Lesson:
    return Lesson(key, value, reason, is_decided=False)
