"""The loop of `--learn`: propose lessons, try them, and keep those that hide nothing red."""

from collections.abc import Iterable, Iterator, Sequence

from truegreen.core.findings import Finding
from truegreen.docs.learn import addresses, leftovers, matching
from truegreen.docs.learn.lessons import Lesson
from truegreen.docs.learn.state import state_lessons
from truegreen.docs.learn.trials import Run, Trials
from truegreen.docs.step_names import StepId, step_id

# Each round ends with the first stage that teaches something. A real site takes about six.
_MOST_ROUNDS = 25


class Learner:
    """It goes on until no stage has more to add, so that a second `--learn` changes nothing."""

    def __init__(self, trials: Trials, project: str) -> None:
        self._trials = trials
        self._project = project
        self._decided: list[Lesson] = []
        # Those that were tried and did harm, by name.
        self._rejected: dict[str, Lesson] = {}
        self._undecided: list[Lesson] = []
        # Why the docs could not be replayed, if they could not.
        self.failures: list[Finding] = []

    def learn(self) -> list[Lesson]:
        for _ in range(_MOST_ROUNDS):
            self._undecided = []
            if not any(self._adopt(stage) for stage in self._stages()):
                break
        if self.failures:
            return []
        lessons = [*self._decided, *self._rejected.values(), *self._undecided]
        settings = self._trials.settings(self._decided)
        return [*lessons, *leftovers.suggestions(self.last_run, settings, lessons)]

    @property
    def last_run(self) -> Run:
        """A run with all that has been learned."""
        return self._trials.runs(self._decided, 1)[0]

    def _stages(self) -> Iterator[Iterable[Lesson]]:
        """What is sent comes first, then the target's state, and last the widest excuses."""
        trials, known = self._trials, self._decided
        settings, steps = trials.settings(known), trials.dry_run(known).steps
        yield addresses.host_placeholders(steps, settings, self._project)
        yield addresses.port_placeholders(steps, settings)
        yield addresses.foreign_hosts(steps)
        yield leftovers.skips(self.last_run, settings)
        self.failures = self.last_run.failures
        if self.failures:
            return
        runs = trials.runs(known)
        yield matching.varying_keys(runs, settings)
        yield state_lessons(trials, known)
        yield matching.common_keys(runs, settings)
        yield matching.sample_data(runs, settings)

    def _adopt(self, proposed: Iterable[Lesson]) -> bool:
        """Returns whether any lesson was new."""
        tried = {each.name for each in self._decided} | self._rejected.keys()
        new = list({each.name: each for each in proposed if each.name not in tried}.values())
        self._undecided += [each for each in new if not each.is_decided]
        new = [each for each in new if each.is_decided]
        harmful = dict(self._objections(new))
        for lesson in new:
            if lesson.name in harmful:
                self._rejected[lesson.name] = lesson.undecided(harmful[lesson.name])
            else:
                self._decided.append(lesson)
        return bool(new)

    def _objections(self, lessons: Sequence[Lesson]) -> Iterator[tuple[str, str]]:
        """Replay with the lessons about matching, and name each that changes what is red."""
        lessons = [each for each in lessons if _is_about_matching(each)]
        if not (lessons and self._trials.can_repeat):
            return
        before = [_reds(run) for run in self._trials.runs(self._decided)]
        after = [_reds(run) for run in self._trials.runs([*self._decided, *lessons])]
        lost = set.intersection(*before) - set.union(*after)
        new = set.union(*after) - set.union(*before)
        for lesson in lessons:
            own = set(map(step_id, lesson.steps))
            if own & lost:
                yield lesson.name, "that would settle a red finding"
            elif own & new:
                yield lesson.name, "a step is red with it"


def _is_about_matching(lesson: Lesson) -> bool:
    is_entry = lesson.key in ("pages", "steps")
    keys = set(lesson.value[0]) if is_entry else {lesson.key}
    return lesson.key == "carry" or not keys.isdisjoint(("ignore", "match"))


def _reds(run: Run) -> set[StepId]:
    return {step_id(step) for step in run.steps if step.state == "fail"}
