"""Lessons about the target's state: `fresh` and `setup`. Each is found by trying it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from truegreen.core.messages import SAFE_METHODS
from truegreen.core.wording import counted
from truegreen.docs.learn.lessons import Lesson, where
from truegreen.docs.learn.trials import Run, TrialRuns
from truegreen.docs.model import StepResult
from truegreen.docs.step_names import StepId, step_id

_PAGES_TRIED = 3
_MOST_SETUP_PAGES = 4
_LACKS_DATA, _RED, _SAMPLE, _PASS = range(4)


def state_lessons(trials: TrialRuns, known: Sequence[Lesson]) -> Iterator[Lesson]:
    """Try `setup` pages and then `fresh`, and yield those that make more steps hold."""
    before, settings = trials.runs(known), trials.settings(known)
    if not trials.can_repeat:
        for page, steps in _setup_candidates(before[0], settings.setup, guess=False)[:1]:
            lesson = Lesson("setup", [page], f"may make the data that is missing {where(steps)}")
            yield lesson.undecided("a target at a `url` cannot be restarted to try it")
        return
    setup = _with_setup_pages(trials, known, [])
    yield from setup
    known, fresh = [*known, *setup], Lesson("fresh", True, "")
    if settings.fresh or trials.sets("fresh") or not _differs_after_another_page(before[0]):
        return
    if gained := _Change(trials, known, [fresh]).gained:
        fresh = replace(fresh, reason=f"what holds alone fails after other pages {where(gained)}")
        plan = _with_setup_pages(trials, known, [fresh])
        if _Change(trials, known, plan).worth > 0:
            yield from plan
        else:
            yield fresh.undecided("other steps fail with it")


class _Change:
    """Replays the docs with `more` lessons, and scores the steps that get better or worse.

    A step counts only if all the runs on each side agree.
    """

    def __init__(self, trials: TrialRuns, known: Sequence[Lesson], more: Sequence[Lesson]) -> None:
        earlier = trials.runs(known)
        before, racing = _ranks(earlier), _racing(earlier)
        setup = {page for each in more if each.key == "setup" for page in each.value}
        # These get their data at last, so a red there is a bug that was hidden, and is a gain.
        supplied = {step_id(x) for x in earlier[0].steps if x.provider and x.provider[0] in setup}
        # One run is enough to see that there is no gain.
        for count in (1, 2):
            runs = trials.runs([*known, *more], count)
            after, steps = _ranks(runs), {step_id(step): step for step in runs[0].steps}
            both = [(x, before[x], after[x]) for x in steps if x in before and x not in racing]
            exposed = {name for name in supplied if name in steps and _has_a_bug(steps[name])}
            self.gained = [
                steps[name]
                for name, old, new in both
                if min(new) > max(old) and (min(new) > _RED or name in exposed)
            ]
            if not self.gained:
                break
        lost = sum(max(new) < min(old) for _, old, new in both)
        makes_a_red = any(
            new == {_RED} and _RED not in old and name not in exposed for name, old, new in both
        )
        hides_a_red = any(old == {_RED} and new == {_LACKS_DATA} for _, old, new in both)
        is_sound = not (hides_a_red or makes_a_red or any(run.failures for run in runs))
        self.worth = len(self.gained) - lost if is_sound else 0


def _with_setup_pages(
    trials: TrialRuns, known: Sequence[Lesson], plan: list[Lesson]
) -> list[Lesson]:
    """Add to `plan`, one by one, each page that helps when it runs first."""
    while len(setup := trials.settings([*known, *plan]).setup) < _MOST_SETUP_PAGES:
        so_far = [*known, *plan]
        for page, lacking in _setup_candidates(trials.runs(so_far)[0], setup, guess=True):
            change = _Change(trials, so_far, [Lesson("setup", [page], "")])
            names = set(map(step_id, lacking))
            helped = [step for step in change.gained if step_id(step) in names]
            if change.worth > 0 and helped:
                pages = counted(len({step.page for step in helped}), "other page")
                plan = [*plan, Lesson("setup", [page], f"makes data that {pages} would miss")]
                break
        else:
            break
    return plan


def _setup_candidates(
    run: Run, setup: Sequence[str], *, guess: bool
) -> list[tuple[str, list[StepResult]]]:
    """List pages that may create the missing data. With `guess`, also those that write most."""
    lacking = [x for x in run.steps if any(each.code == "needs-data" for each in x.discrepancies)]
    named = Counter(step.provider[0] for step in lacking if step.provider)
    writing = Counter(step.page for step in run.steps if guess and lacking and _creates(step))
    pages = dict.fromkeys(page for each in (named, writing) for page, _ in each.most_common())
    candidates = (
        (page, [step for step in lacking if step.page != page])
        for page in pages
        if page not in setup
    )
    return [(page, steps) for page, steps in candidates if steps][:_PAGES_TRIED]


def _has_a_bug(step: StepResult) -> bool:
    """Whether it is red for more than a state, which the setup page may have changed."""
    return any(each.is_red and not each.awaits_write for each in step.discrepancies)


def _creates(step: StepResult) -> bool:
    return step.method in ("POST", "PUT") and (step.observed_status or 0) // 100 == 2


def _differs_after_another_page(run: Run) -> bool:
    """Whether an answer differs from its page after another page has written something."""
    writers: set[str] = set()
    for step in run.steps:
        if step.discrepancies and len(writers) > (step.page in writers):
            return True
        if step.observed_status and step.method not in SAFE_METHODS:
            writers.add(step.page)
    return False


def _racing(runs: Sequence[Run]) -> set[StepId]:
    """The steps that may have failed only because a write was not done yet."""
    racing = set()
    for run in runs:
        busy: set[str] = set()
        for step in run.steps:
            if step.page in busy and step.finding and step.finding.code == "blocked":
                racing.add(step_id(step))
            if step.is_unsettled:
                busy.add(step.page)
    return racing


def _ranks(runs: Sequence[Run]) -> dict[StepId, set[int]]:
    ranks: dict[StepId, set[int]] = {}
    for step in (step for run in runs for step in run.steps):
        is_sample = step.finding and step.finding.code == "sample-differs"
        other = _SAMPLE if is_sample else _LACKS_DATA
        ranks.setdefault(step_id(step), set()).add(
            {"pass": _PASS, "fail": _RED}.get(step.state, other)
        )
    return ranks
