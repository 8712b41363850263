"""Trying candidate triggers on both sides of a head, for `hunt`, `harvest` and `draft`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from typing import Self

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.findings import Detail, Finding
from truegreen.rejections.backends import BackendAnswer, Limits
from truegreen.rejections.backends.side import Side
from truegreen.rejections.catalogue.entries import Claim
from truegreen.rejections.catalogue.regenerate import Inventory
from truegreen.rejections.parity import control_failure
from truegreen.rejections.sites import Site
from truegreen.rejections.triggers.attribution import Reach, Subject

LONGEST_TRIGGER = 10_000


class BackendDown(Exception):
    """A backend cannot be used, so no further candidate would fare better."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


class AnswerPair(Struct, frozen=True):
    """What the two sides said to one input."""

    claim: Claim
    subject: BackendAnswer
    reference: BackendAnswer

    @property
    def trigger(self) -> str:
        return self.claim.trigger or ""

    @property
    def is_costly(self) -> bool:
        return self.subject.is_costly or self.reference.is_costly


class Trial:
    """A head's subject and reference, started together."""

    def __init__(
        self,
        config: Config,
        inventory: Inventory,
        name: str,
        limits: Limits | None = None,
        with_coverage: bool = False,
        needs_reference: bool = True,
    ) -> None:
        """Unless it `needs_reference`, a reference that the config refuses counts as down."""
        self.head = head = inventory.settings.heads[name]
        # A claim leaves the default endpoint unnamed.
        self.endpoints = [None, *(x for x in head.endpoint_names if x != head.default_endpoint)]
        self._skipped = [re.compile(pattern) for pattern in head.hunt.skip]
        with ExitStack() as stack:
            subject = Subject(config, inventory, name, limits, with_coverage)
            self.subject = stack.enter_context(subject)
            reference = Side(
                config,
                inventory.settings,
                name,
                "reference",
                # To notice a reference that runs the subject's code.
                inventory.scans[name].sites,
                limits=limits,
                may_refuse=needs_reference,
            )
            self.reference = stack.enter_context(closing(reference))
            self.sides = subject.side, reference
            self._opened = stack.pop_all()

    def allows(self, trigger: str) -> bool:
        """Whether the input may be sent: it is not too long, and no `skip` pattern is in it."""
        return len(trigger) <= LONGEST_TRIGGER and not any(x.search(trigger) for x in self._skipped)

    def control(self, endpoint: str | None) -> str | None:
        return self.head.control_for(endpoint or self.head.default_endpoint)

    def check_reference(self, endpoint: str | None) -> None:
        """Raises `BackendDown` if the head has a control and the reference does not accept it."""
        if (control := self.control(endpoint)) is not None:
            claim = Claim("rejection", control, endpoint)
            if failure := control_failure(claim, [self.reference], "and so can confirm no trigger"):
                raise BackendDown(failure)

    def aim_at(self, site: Site, trigger: str) -> Claim | Reach:
        """The claim under which `trigger` reaches `site`, or else why it does not."""
        misses = []
        for endpoint in self.endpoints:
            claim = Claim("rejection", trigger, endpoint)
            reach = self.subject.reach(site, claim)
            if reach.result == "reached":
                return claim
            if reach.answer.is_lasting:
                raise BackendDown(self.subject.finding(site, claim, reach))
            misses.append(reach)
        return misses[0]

    def ask_reference(self, claim: Claim) -> BackendAnswer:
        """Anything but an acceptance could be an outage, so the control is checked after it."""
        answer = self.reference.ask(claim)
        if answer.is_lasting:
            details = answer.details("reference", self.reference.masker)
            message = f"the reference gives no answer: {self.reference.masker.mask(answer.text)}"
            raise BackendDown(Finding("hard-error", "unmeasured", message, details=details))
        if answer.verdict != "accepts":
            self.check_reference(claim.endpoint)
        return answer

    def compare(self, claim: Claim) -> AnswerPair:
        return AnswerPair(claim, self.subject.side.ask(claim), self.reference.ask(claim))

    def compare_each(self, triggers: Sequence[str], endpoint: str | None) -> Iterator[AnswerPair]:
        """Start both sides on many triggers. To stop early, call `abandon_batch`."""
        answers = [side.ask_each(triggers, endpoint) for side in self.sides]
        claims = (Claim("rejection", trigger, endpoint) for trigger in triggers)
        return map(AnswerPair, claims, *answers)

    def details(self, pair: AnswerPair) -> tuple[Detail, ...]:
        subject, reference = (side.masker for side in self.sides)
        return pair.subject.details("subject", subject) + pair.reference.details(
            "reference", reference
        )

    def abandon_batch(self) -> None:
        for side in self.sides:
            side.abandon_batch()

    def restart(self) -> None:
        for side in self.sides:
            side.restart()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._opened.close()
