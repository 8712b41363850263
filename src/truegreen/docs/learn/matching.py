"""Lessons about how responses are compared: `ignore`, `carry` and `match = "shape"`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from truegreen.core.wording import counted, some_of
from truegreen.docs.learn.lessons import Lesson, where
from truegreen.docs.learn.step_entries import step_lessons
from truegreen.docs.learn.trials import Run
from truegreen.docs.model import StepResult
from truegreen.docs.settings import DocsSettings
from truegreen.docs.step_names import StepId, step_id
from truegreen.docs.varying_keys import KeyRecord, key_records


def varying_keys(runs: Sequence[Run], settings: DocsSettings) -> Iterator[Lesson]:
    """`carry` or `ignore` for each key whose value differs between the runs."""
    later = _later_steps(runs[0].steps)
    for record in _records(runs, settings):
        key, steps = record.key, list(record.differs.values())
        pasted = [step for step in steps if _is_pasted(key, step, later, bool(record.varies))]
        varying = [step for name, step in record.differs.items() if name in record.varies]
        if pasted:
            reason = f"later commands paste its value {where(pasted)}"
            yield _unless_red(Lesson("carry", [key], reason, _touched(record)), record)
        elif varying and (record.varies_everywhere or record.is_red):
            reason = f"differs between two runs {where(varying)}"
            yield _unless_red(Lesson("ignore", [key], reason, _touched(record)), record)
        elif varying:
            reason = f"`{key}` differs between two runs here, and holds elsewhere"
            options = {"ignore": [key]}
            yield from step_lessons(varying, runs[0].steps, options, reason)


def common_keys(runs: Sequence[Run], settings: DocsSettings) -> Iterator[Lesson]:
    """`ignore` for each key that differs from the page in many steps, as a version does."""
    for record in _records(runs, settings):
        if record.varies_everywhere and not (record.varies or record.is_red):
            reason = f"differs from the page {where(list(record.differs.values()))}"
            yield Lesson("ignore", [record.key], reason, _touched(record))


def sample_data(runs: Sequence[Run], settings: DocsSettings) -> Iterator[Lesson]:
    """`match = "shape"` for a page whose every response is sample data, or else for each step.

    A step has to have had its data in every run: under `shape`, missing data is red.
    """
    samples: dict[StepId, StepResult] = {}
    unfit: set[StepId] = set()
    for step in (step for run in runs for step in run.steps):
        if _shows_sample(step, settings):
            samples.setdefault(step_id(step), step)
        elif step.state != "pass":
            unfit.add(step_id(step))
    by_page: dict[str, list[StepResult]] = defaultdict(list)
    for step in runs[0].steps:
        by_page[step.page].append(step)
    for page, steps in by_page.items():
        names = [name for name in map(step_id, steps) if name in samples and name not in unfit]
        wanted = [samples[name] for name in names]
        others = [step for step in steps if step_id(step) not in names]
        if len(wanted) > 1 and all(map(_is_unaffected, others)):
            reason = f"all {counted(len(wanted), 'response')} on the page show sample data"
            yield Lesson("pages", [{"glob": page, "match": "shape"}], reason, steps)
        else:
            yield from step_lessons(wanted, steps, {"match": "shape"}, _reason, _is_unaffected)


def _records(runs: Sequence[Run], settings: DocsSettings) -> Iterator[KeyRecord]:
    """`ignore` also passes over all that lies under a key, so a red there counts against it."""
    reds = (x.place for run in runs for step in run.steps for x in step.discrepancies if x.is_red)
    above_a_red = {key for place in reds for key in re.findall(r"[^.\[\]']+", place)}
    for record in key_records([run.steps for run in runs]):
        # With one of these characters, `ignore` would read the key as a path.
        is_plain = re.fullmatch(r"[^.\[\s,$]+", record.key)
        if is_plain and record.key not in (*settings.ignore, *settings.carry):
            record.is_red |= record.key in above_a_red
            yield record


def _touched(record: KeyRecord) -> list[StepResult]:
    return [*record.differs.values(), *record.holds]


def _unless_red(lesson: Lesson, record: KeyRecord) -> Lesson:
    return lesson.undecided("that would settle a red finding") if record.is_red else lesson


def _later_steps(steps: Sequence[StepResult]) -> dict[StepId, Sequence[StepResult]]:
    """For each step that differs, the steps after it on its page."""
    by_page: dict[str, list[StepResult]] = defaultdict(list)
    for step in steps:
        by_page[step.page].append(step)
    return {
        step_id(step): page[index + 1 :]
        for page in by_page.values()
        for index, step in enumerate(page)
        if step.discrepancies
    }


def _is_pasted(
    key: str, step: StepResult, later: dict[StepId, Sequence[StepResult]], varies: bool
) -> bool:
    """Whether a later command has the shown value. A word may be there by chance."""
    token = r"\S{4,}" if varies else r"(?=.*\d)(?=.*[A-Za-z])[\w-]{6,}"
    shown = {x.shown for x in step.discrepancies if x.key == key and re.fullmatch(token, x.shown)}
    return any(
        re.search(rf"(?<![\w.:-]){re.escape(value)}(?![\w-])", other.source)
        for value in shown
        for other in later.get(step_id(step), ())
    )


def _shows_sample(step: StepResult, settings: DocsSettings) -> bool:
    """Keys that were learned after a run which cannot be repeated are still in its results."""
    found = [x for x in step.discrepancies if x.key not in (*settings.ignore, *settings.carry)]
    return bool(found) and all(each.code == "sample-differs" for each in step.discrepancies)


def _is_unaffected(step: StepResult) -> bool:
    """Whether `shape` would change nothing: the step is left out, or passes and shows nothing."""
    return step.state == "skipped" or (step.state == "pass" and not step.expected.shown)


def _reason(step: StepResult) -> str:
    places = list(dict.fromkeys(each.place for each in step.discrepancies))
    return f"shows sample data at {some_of(places, 2)}"
