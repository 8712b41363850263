"""The loop of `--learn`: propose lessons, try them, and keep those that hide nothing red."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from truegreen.docs.learn import addresses, leftovers, matching
from truegreen.docs.learn.lessons import Lesson
from truegreen.docs.learn.outputs import uncompared_outputs
from truegreen.docs.learn.setup_and_fresh import state_lessons
from truegreen.docs.learn.trials import Run, TrialRuns
from truegreen.docs.model import StepResult
from truegreen.docs.settings import DocsSettings
from truegreen.docs.step_names import StepId, step_id

# A target whose answers are random could otherwise teach something new for ever.
_MOST_ROUNDS = 12


class Learner:
    """Proposes config, tries it on the docs, and keeps what helps.

    It goes on until no stage has more to add, so that a second `--learn` changes nothing.
    """

    def __init__(self, trials: TrialRuns, project: str) -> None:
        self._trials = trials
        self._project = project
        self._decided: list[Lesson] = []
        # Skips for reads that wait on purpose. They only speed up the trials, and are not written.
        self._left_out: list[Lesson] = []
        # Those that were tried and did harm, by name.
        self._rejected: dict[str, Lesson] = {}
        self._undecided: dict[str, Lesson] = {}

    def learn(self) -> list[Lesson]:
        """Find all lessons: about addresses first, then the target's state, and then matching."""
        self._exhaust(self._addresses, self._skips)
        if self.last_run.failures:
            return []
        self._left_out = list(leftovers.slow_reads(self.last_run))
        # A timing that matches by luck would look like an effect of `fresh` or `setup`.
        self._exhaust(self._varying_keys)
        self._adopt(self._state())
        if self._settings.fresh and not self._trials.sets("fresh"):
            # A step may have timed out only because another page had broken the target.
            self._decided = [each for each in self._decided if not leftovers.is_for_time_out(each)]
        comparing = (
            self._varying_keys,
            self._common_keys,
            self._unordered_lists,
            self._sample_data,
            self._sample_keys,
        )
        self._exhaust(self._skips, self._outputs, *comparing)
        self._left_out = [x for x in self._left_out if not any(map(_may_teach, x.steps))]
        self._exhaust(self._skips, self._outputs, *comparing)
        decided = {each.name for each in self._decided}
        undecided = [x for x in self._undecided.values() if x.name not in decided]
        lessons = [*self._decided, *self._rejected.values(), *undecided]
        return [*lessons, *leftovers.suggestions(self.last_run, self._settings, lessons)]

    @property
    def last_run(self) -> Run:
        """A run with all that has been learned."""
        return self._trials.runs(self._known, 1)[0]

    @property
    def _known(self) -> list[Lesson]:
        return [*self._decided, *self._left_out]

    @property
    def _settings(self) -> DocsSettings:
        return self._trials.settings(self._known)

    def _exhaust(self, *stages: Callable[[], Iterable[Lesson]]) -> None:
        """Run the stages until none has a new lesson, starting over whenever one has."""
        for _ in range(_MOST_ROUNDS):
            if not any(self._adopt(stage()) for stage in stages):
                return

    def _addresses(self) -> Iterator[Lesson]:
        settings, steps = self._settings, self._trials.dry_run(self._known).steps
        yield from addresses.host_placeholders(steps, settings, self._project)
        yield from addresses.port_placeholders(steps, settings)
        yield from addresses.output_placeholders(steps)
        yield from addresses.foreign_hosts(steps)

    def _skips(self) -> Iterable[Lesson]:
        return leftovers.skips(self.last_run, self._settings)

    def _outputs(self) -> Iterable[Lesson]:
        return uncompared_outputs(self._trials, self._known)

    def _varying_keys(self) -> Iterable[Lesson]:
        return matching.varying_keys(self._trials.runs(self._known), self._settings)

    def _state(self) -> Iterable[Lesson]:
        return state_lessons(self._trials, self._known)

    def _common_keys(self) -> Iterable[Lesson]:
        return matching.common_keys(self._trials.runs(self._known), self._settings)

    def _unordered_lists(self) -> Iterable[Lesson]:
        return matching.unordered_lists(self._trials.runs(self._known), self._settings)

    def _sample_data(self) -> Iterable[Lesson]:
        return matching.sample_data(self._trials.runs(self._known), self._settings)

    def _sample_keys(self) -> Iterable[Lesson]:
        return matching.sample_keys(self._trials.runs(self._known), self._rejected.values())

    def _adopt(self, proposed: Iterable[Lesson]) -> bool:
        """Keep the proposed lessons that do no harm. Returns whether any was new."""
        tried = {each.name for each in self._decided} | self._rejected.keys()
        new = list({each.name: each for each in proposed if each.name not in tried}.values())
        self._undecided |= {each.name: each for each in new if not each.is_decided}
        new = [each for each in new if each.is_decided]
        harmful = dict(self._objections(new))
        for lesson in new:
            if lesson.name in harmful:
                self._rejected[lesson.name] = lesson.undecided(harmful[lesson.name])
            else:
                self._decided.append(lesson)
        return bool(new)

    def _objections(self, lessons: Sequence[Lesson]) -> Iterator[tuple[str, str]]:
        """Replay with the lessons about matching, and name each that does harm."""
        lessons = [each for each in lessons if each.options & {"carry", "ignore", "match"}]
        if not (lessons and self._trials.can_repeat):
            return
        before = self._trials.runs(self._known)
        after = self._trials.runs([*self._known, *lessons])
        lost = _always(before, "fail") - _ever(after, "fail")
        new = _ever(after, "fail") - _ever(before, "fail")
        no_longer_held = _always(before, "pass") - _ever(after, "pass")
        spoilt = {step.page for step in before[0].steps if step_id(step) in no_longer_held}
        for lesson in lessons:
            own = set(map(step_id, lesson.steps))
            if own & lost:
                yield lesson.name, "that would hide a red finding"
            # `ignore` only takes differences away, so a new red is not its doing.
            elif own & new and "ignore" not in lesson.options:
                yield lesson.name, "a step is red with it"
            # A carried value goes into the later commands of its page.
            elif "carry" in lesson.options and spoilt & {step.page for step in lesson.steps}:
                yield lesson.name, "a step that holds does not with it"


def _may_teach(step: StepResult) -> bool:
    """Whether a lesson about comparing could settle the step."""
    is_sample = any(each.code == "sample-differs" for each in step.discrepancies)
    return is_sample or step.expected.uncompared is not None


def _ever(runs: Sequence[Run], state: str) -> set[StepId]:
    return {step_id(step) for run in runs for step in run.steps if step.state == state}


def _always(runs: Sequence[Run], state: str) -> set[StepId]:
    return set.intersection(*(_ever([run], state) for run in runs))
