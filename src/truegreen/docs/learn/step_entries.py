"""Writing entries of `[[docs.steps]]` that cover some steps of a page, and no others."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from posixpath import normpath
from typing import Any
from urllib.parse import unquote

from truegreen.core.messages import Request
from truegreen.docs.learn.lessons import Lesson
from truegreen.docs.model import StepResult
from truegreen.docs.run.step_rules import covers_step
from truegreen.docs.settings import StepSettings
from truegreen.docs.step_names import step_id, written_path

_LONGEST_PHRASE = 4


def step_lessons(
    wanted: Sequence[StepResult],
    steps: Sequence[StepResult],
    options: dict[str, Any],
    reason: str | Callable[[StepResult], str],
    may_cover: Callable[[StepResult], bool] = lambda step: False,
) -> Iterator[Lesson]:
    """Entries that give `options` to the `wanted` steps, and to no other of `steps`.

    `may_cover` tells the others for which the options would make no difference.
    """
    names = set(map(step_id, wanted))
    # The steps not to cover, by page, and also by method and path.
    spared: dict[str, list[StepResult]] = defaultdict(list)
    by_request: dict[tuple[str, str], list[StepResult]] = defaultdict(list)
    for step in steps:
        if step_id(step) not in names and not may_cover(step):
            spared[step.page].append(step)
            by_request[step.page, _plain_request(step)].append(step)
    entries: dict[tuple[str, str, str], list[StepResult]] = defaultdict(list)
    too_wide = set()
    for step in wanted:
        request = _request_pattern(step)
        near = spared[step.page] if "*" in request else by_request[step.page, _plain_request(step)]
        alike = [other for other in near if _has_request(other, request)]
        phrase = _own_phrase(step, alike) if alike else ""
        entries[step.page, request, phrase or ""].append(step)
        if phrase is None:
            too_wide.add((step.page, request, ""))
    for key, its in entries.items():
        chosen = dict(zip(("page", "request", "contains"), key, strict=True))
        entry = {name: value for name, value in chosen.items() if value} | options
        lesson = Lesson(
            "steps", [entry], reason if isinstance(reason, str) else reason(its[0]), its
        )
        yield lesson.undecided("it would cover another step too") if key in too_wide else lesson


def _request_pattern(step: StepResult) -> str:
    segments = ("*" if x is None else re.sub(r"[*?[]", r"[\g<0>]", x) for x in written_path(step))
    return f"{step.method} {'/'.join(segments)}"


def _plain_request(step: StepResult) -> str:
    return f"{step.method} {normpath(unquote(step.request_path))}"


def _has_request(step: StepResult, pattern: str) -> bool:
    return covers_step(StepSettings(request=pattern), [Request(step.method, step.target)], "")


def _own_phrase(step: StepResult, others: Sequence[StepResult]) -> str | None:
    """A short piece of the step's text that none of `others` has, if there is one."""
    text, theirs = " ".join(step.source.split()), [" ".join(x.source.split()) for x in others]
    words = [found.span() for found in re.finditer(r"[\w.=-]{2,}", text)]
    phrases = (
        text[first[0] : last[1]]
        for length in range(_LONGEST_PHRASE)
        for first, last in zip(words, words[length:], strict=False)
    )
    is_own = (each for each in (*phrases, text) if not any(each in other for other in theirs))
    return next(is_own, None)
