"""One hunt on one endpoint of a head: search, shrink, and confirm."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from truegreen.core.findings import Finding
from truegreen.rejections.backends import Limits
from truegreen.rejections.catalogue.entries import Claim
from truegreen.rejections.hunt.generator import InputGenerator
from truegreen.rejections.hunt.leads import Lead, Leads
from truegreen.rejections.hunt.mutator import reductions
from truegreen.rejections.parity import control_failure
from truegreen.rejections.triggers.trial import AnswerPair, BackendDown, Trial

# Sizes are fixed, not timed, so that a seed gives the same inputs on any machine. The first
# batches are small, so that a slow backend's answers guide the search early.
_FIRST_BATCH, _LARGEST_BATCH = 8, 256
_SHRINK_BATCH = 16
# While searching, an answer may take this long, or so many times as long as the control's.
_SEARCH_SECONDS, _TIMES_THE_CONTROL = 1.0, 20


class Search:
    def __init__(
        self,
        trial: Trial,
        limits: Limits,
        endpoint: str | None,
        leads: Leads,
        on_input: Callable[[], None],
    ) -> None:
        self._trial = trial
        self._limits = limits
        self._endpoint = endpoint
        self._leads = leads
        self._on_input = on_input
        # Without one in the config, the first input that both sides accept becomes the control.
        self._control = trial.control(endpoint)
        # How many inputs of the latest batch were tried before it ended.
        self._answered = 0

    def explore(self, generator: InputGenerator, seconds: float, most_inputs: float) -> None:
        """Try the generator's inputs until the time or the count is used up."""
        self._require_control("before the hunt")
        began = time.monotonic()
        self._require_control("before the hunt")
        usual = max(_SEARCH_SECONDS, _TIMES_THE_CONTROL * (time.monotonic() - began))
        self._limits.seconds = min(self._limits.seconds, usual)
        deadline = time.monotonic() + seconds
        size = _FIRST_BATCH
        untried: list[str] = []
        batch = generator.batch(int(min(size, most_inputs)))
        while most_inputs > 0 and time.monotonic() < deadline:
            size = min(size + _FIRST_BATCH, _LARGEST_BATCH)
            answers = self._send(batch, deadline)
            # The next batch is made while the backends work on this one.
            following = generator.batch(
                int(max(min(size - len(untried), most_inputs - len(batch)), 0))
            )
            for pair in answers:
                generator.learn(pair, self._leads.add(pair))
                self._on_input()
            most_inputs -= self._answered
            untried = batch[self._answered :]
            batch = [x for x in untried + following if not generator.may_hang(x)]

    def shrink(self, leads: Sequence[Lead], seconds: float) -> None:
        """Look for shorter inputs. The leads take turns, so that none uses up all the time."""
        deadline = time.monotonic() + seconds
        turns = deque(self._shrink_steps(lead, deadline) for lead in leads)
        while turns and time.monotonic() < deadline:
            steps = turns.popleft()
            if next(steps, False):
                turns.append(steps)

    def confirm(self, leads: Sequence[Lead], timeout: float) -> Iterator[tuple[Lead, AnswerPair]]:
        """Run each lead's inputs again, alone and in new processes, and yield those that hold."""
        self._limits.seconds = timeout
        self._trial.restart()
        if self._control is None:
            message = "no input was accepted by both sides, so one of them may not be working"
            fix = "set `control` to an input that both sides accept"
            raise BackendDown(Finding("control-failed", "unmeasured", message, fix=fix))
        for lead in leads:
            for earlier in self._leads.inputs[lead]:
                self._require_control("after the hunt")
                pair = self._trial.compare(earlier.claim)
                # A crash counts in any form: with more time, a hang may run out of memory.
                same = [
                    x for x in self._leads.of(pair) if (x.kind, x.site) == (lead.kind, lead.site)
                ]
                if pair.subject.is_costly:
                    self._trial.restart()
                if same:
                    yield same[0], pair
                if lead in same:
                    break
        self._require_control("after the hunt")

    def _shrink_steps(self, lead: Lead, deadline: float) -> Iterator[bool]:
        """Send one batch of reductions at each step, until none of them has the lead."""
        tried: set[str] = set()
        best = None
        while best is not self._leads.inputs[lead][0]:
            best = self._leads.inputs[lead][0]
            shorter = filter(self._trial.allows, reductions(best.trigger))
            untried = (text for text in shorter if text not in tried)
            size = _SHRINK_BATCH if not best.subject.is_costly else 1
            while best is self._leads.inputs[lead][0] and (batch := list(islice(untried, size))):
                tried.update(batch)
                for pair in self._send(list(dict.fromkeys(batch)), deadline):
                    self._leads.add(pair)
                yield True

    def _send(self, batch: list[str], deadline: float) -> Iterator[AnswerPair]:
        """Start a batch, with the control after it. The answers come once all of them are in."""
        controls = [] if self._control is None else [self._control]
        answers = self._trial.compare_each(batch + controls, self._endpoint) if batch else iter(())
        return self._checked(answers, len(batch), deadline)

    def _checked(
        self, answers: Iterator[AnswerPair], size: int, deadline: float
    ) -> Iterator[AnswerPair]:
        pairs = []
        try:
            for pair in answers:
                pairs.append(pair)
                self._require_running(pair)
                # After a hang, the rest of the batch is first screened for more of the same.
                if len(pairs) < size and (pair.is_costly or time.monotonic() > deadline):
                    self._trial.abandon_batch()
                    break
        except KeyboardInterrupt:
            # With a slow backend, the batch may hold most of what was found.
            self._trial.abandon_batch()
            for pair in pairs[:size]:
                self._leads.add(pair)
            raise
        self._answered = min(len(pairs), size)
        if pairs[size:] and not _both_accept(pairs[size]):
            # Some input left a side refusing everything, so its rejections here prove nothing.
            self._require_control("during the hunt")
            pairs = [pair for pair in pairs[:size] if pair.subject.failure or _both_accept(pair)]
        if self._control is None:
            self._control = next((x.trigger for x in pairs if _both_accept(x)), None)
        yield from pairs[:size]

    def _require_running(self, pair: AnswerPair) -> None:
        if pair.subject.is_lasting or pair.reference.is_lasting:
            side = "subject" if pair.subject.is_lasting else "reference"
            message, details = f"the {side} gives no answers", self._trial.details(pair)
            raise BackendDown(Finding("hard-error", "unmeasured", message, details=details))

    def _require_control(self, when: str) -> None:
        """Raises `BackendDown` unless both sides accept the control, if need be after a restart."""
        if self._control is None:
            return
        claim, sides = Claim("rejection", self._control, self._endpoint), self._trial.sides
        if control_failure(claim, sides, when):
            self._trial.restart()
            if failure := control_failure(claim, sides, when):
                raise BackendDown(failure)


def _both_accept(pair: AnswerPair) -> bool:
    return pair.subject.verdict == pair.reference.verdict == "accepts"
