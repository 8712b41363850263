"""Lessons about how responses are compared: `ignore`, `carry` and `match = "shape"`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from truegreen.core.wording import counted, some_of
from truegreen.docs.learn.lessons import Lesson, where
from truegreen.docs.learn.step_entries import step_lessons
from truegreen.docs.learn.trials import Run
from truegreen.docs.model import StepResult
from truegreen.docs.settings import DocsSettings
from truegreen.docs.step_names import StepId, step_id
from truegreen.docs.varying_keys import MANY_STEPS, KeyRecord, key_records


def varying_keys(runs: Sequence[Run], settings: DocsSettings) -> Iterator[Lesson]:
    """`carry` or `ignore` for each key whose value differs between the runs."""
    commands = _Commands(runs[0].steps)
    for record in _records(runs, settings):
        key, steps = record.key, list(record.differs.values())
        pasted = [x for x in steps if commands.paste(key, x, step_id(x) in record.varies)]
        varying = [step for step in steps if step_id(step) in record.varies]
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
    """`ignore` for each key that differs from the page in many steps, as a version does.

    Steps that lack their data do not count: a total of 0 may be right once the data is there.
    """
    for record in _records(runs, settings):
        steps = [step for step in record.differs.values() if not _lacks_data(step)]
        is_common = record.varies_everywhere and len(steps) >= MANY_STEPS
        if is_common and not (record.varies or record.is_red):
            reason = f"differs from the page {where(steps)}"
            yield Lesson("ignore", [record.key], reason, _touched(record))


def unordered_lists(runs: Sequence[Run], settings: DocsSettings) -> Iterator[Lesson]:
    """`unordered` for each list that has the page's items in another order."""
    for step in (step for run in runs for step in run.steps):
        keys = [each.key for each in step.discrepancies if each.sort == "order"]
        if keys and all(map(str.isidentifier, keys)) and settings.unordered is not True:
            reason = "has the page's items in another order"
            yield from step_lessons([step], runs[0].steps, {"unordered": keys}, reason)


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
        own = {x: samples[x] for x in map(step_id, steps) if x in samples and x not in unfit}
        texts = [own.pop(name) for name, step in list(own.items()) if _differs_as_text(step)]
        for lesson in step_lessons(texts, steps, {"match": "shape"}, "shows other text"):
            yield lesson.undecided("`shape` would pass any text at all")
        wanted = list(own.values())
        others = [step for step in steps if step_id(step) not in own]
        if len(wanted) > 1 and all(map(_is_unaffected, others)):
            reason = f"all {counted(len(wanted), 'response')} on the page show sample data"
            yield Lesson("pages", [{"glob": page, "match": "shape"}], reason, steps)
        else:
            yield from step_lessons(wanted, steps, {"match": "shape"}, _reason, _is_unaffected)


def sample_keys(runs: Sequence[Run], rejected: Iterable[Lesson]) -> Iterator[Lesson]:
    """`ignore` in each step that `shape` did not suit, as when a list is empty on the page only.

    It is for plain values and lists of them. The keys of records are to stay under watch.
    """
    unsuited = {step_id(x) for each in rejected if "match" in each.options for x in each.steps}
    for step in runs[0].steps:
        found = step.discrepancies if step_id(step) in unsuited else []
        keys = [re.fullmatch(r"\$\.([\w.]+)(?:\[\*\])?", each.place) for each in found]
        is_sample = all(x.code == "sample-differs" and x.sort != "type" for x in found)
        if found and is_sample and all(keys):
            options = {"ignore": list(dict.fromkeys(key[1] for key in keys if key))}
            yield from step_lessons([step], runs[0].steps, options, "these hold other data here")


def _records(runs: Sequence[Run], settings: DocsSettings) -> Iterator[KeyRecord]:
    """The records of the keys that `ignore` or `carry` could still name.

    `ignore` also covers all that lies under a key, so a red there counts as the key's own.
    """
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
    return lesson.undecided("that would hide a red finding") if record.is_red else lesson


class _Commands:
    """The text of each page's commands, in order."""

    def __init__(self, steps: Sequence[StepResult]) -> None:
        sources: dict[str, list[str]] = defaultdict(list)
        length: Counter[str] = Counter()
        self._ends: dict[StepId, int] = {}
        for step in steps:
            sources[step.page].append(step.source)
            length[step.page] += len(step.source) + 1
            self._ends[step_id(step)] = length[step.page]
        self._texts = {page: "\n".join(each) for page, each in sources.items()}

    def paste(self, key: str, step: StepResult, varies: bool) -> bool:
        """Whether a later command has the value that `step` shows for `key`, and not by chance."""
        token = r"\S{4,}" if varies else r"(?=.*\d)(?=.*[A-Za-z])[\w-]{6,}"
        values = (x.shown for x in step.discrepancies if x.key == key)
        text = self._texts.get(step.page, "")
        later = text[self._ends.get(step_id(step), len(text)) :]
        return any(
            re.search(rf"(?<![\w.:-]){re.escape(value)}(?![\w-])", later)
            for value in values
            if re.fullmatch(token, value) and value in later
        )


def _shows_sample(step: StepResult, settings: DocsSettings) -> bool:
    """Whether a step differs only in sample data, in some key that is not learned already."""
    found = [x for x in step.discrepancies if x.key not in (*settings.ignore, *settings.carry)]
    return bool(found) and all(each.code == "sample-differs" for each in step.discrepancies)


def _lacks_data(step: StepResult) -> bool:
    return any(each.code in ("needs-data", "blocked") for each in step.discrepancies)


def _differs_as_text(step: StepResult) -> bool:
    return any(each.place == "body" for each in step.discrepancies)


def _is_unaffected(step: StepResult) -> bool:
    """Whether `shape` would change nothing: the step is left out, or passes and shows nothing."""
    return step.state == "skipped" or (step.state == "pass" and not step.expected.shown)


def _reason(step: StepResult) -> str:
    places = list(dict.fromkeys(each.place for each in step.discrepancies))
    return f"shows sample data at {some_of(places, 2)}"
