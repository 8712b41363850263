"""A model proposes triggers; the subject and the reference decide which are kept."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import Any, Self

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.findings import Detail, Finding, Outcome, Progress, Refusal, Report
from truegreen.core.wording import clipped, counted
from truegreen.rejections import draft_prompt
from truegreen.rejections.backends import BackendAnswer
from truegreen.rejections.backends.side import Side
from truegreen.rejections.catalogue.entries import Claim
from truegreen.rejections.catalogue.regenerate import Inventory, SiteRow
from truegreen.rejections.classify import add_trigger, find_row, is_open
from truegreen.rejections.parity import control_failure, wrong_rejection
from truegreen.rejections.report_text import census, shown, with_source_lines
from truegreen.rejections.settings import RejectionSettings
from truegreen.rejections.sites import Site
from truegreen.rejections.triggers.attribution import Subject
from truegreen.rejections.update import edit_catalogue, nothing_written
from truegreen.replies import ExtractError, Refused, ReplyError
from truegreen.replies.errors import OutOfReplies

_LONGEST_TRIGGER = 10_000
_LONGEST_FEEDBACK = 300


class Proposal(Struct):
    """All that is read of a reply, so a model can write no other field of an entry."""

    # One item that is not a string does not spoil the others.
    triggers: list[Any]


class Drafter(Struct, frozen=True):
    propose: Callable[[str], Proposal]
    rounds: int
    # Who gets the prompts, for `announce` to say before the first is sent.
    destination: str | None
    announce: Callable[[str], None]


class _Halt(Exception):
    """The model or a backend is down, so the other sites would fare no better."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


def draft(
    config: Config,
    settings: RejectionSettings,
    names: Sequence[str],
    drafter: Drafter,
    progress: Progress,
) -> Report:
    if drafter.rounds < 1:
        raise Refusal("bad-usage", "the number of rounds must be at least 1")
    inventory = Inventory(config.root, settings, progress)
    if inventory.gaps:
        return nothing_written(inventory.gaps)
    report = Report("rejections", "done", counts={"asked": 0, "drafted": 0})
    rows = _select(inventory, names, report.findings)
    with ExitStack() as stack:
        try:
            # All are started first, so that a refusal comes before anything is sent.
            heads = dict.fromkeys(row.head for row in rows)
            benches = {name: stack.enter_context(_Bench(config, inventory, name)) for name in heads}
            for bench in benches.values():
                bench.check_control(None)
            if rows and drafter.destination:
                files = counted(len({row.site.path for row in rows}), "file")
                drafter.announce(f"sending source code from {files} to {drafter.destination}")
            for number, row in enumerate(rows, 1):
                progress(f"drafting {number} of {len(rows)}: {row.site.key}")
                report.counts["asked"] = number
                attempt = _Attempt(benches[row.head], row.site, report.findings)
                if claim := attempt.run(
                    drafter, draft_prompt.describe(config.root, inventory, row)
                ):
                    _keep(config, settings, row, claim, report)
        except _Halt as halt:
            report.findings.append(halt.finding)
    return _concluded(config, inventory, report, len(rows))


def _select(inventory: Inventory, names: Sequence[str], findings: list[Finding]) -> list[SiteRow]:
    named = dict.fromkeys(find_row(inventory.rows, name, None) for name in names)
    for row in named:
        if not is_open(row):
            findings.append(_at(row.site, "not-drafted", "note", "is classified already"))
    rows = [row for row in named or inventory.rows if is_open(row)]
    for name in dict.fromkeys(row.head for row in rows):
        head = inventory.settings.heads[name]
        if not (head.subject and head.reference):
            message = f"{name} needs a subject and a reference before triggers can be tried on it"
            findings.append(Finding("hard-error", "unmeasured", message))
            rows = [row for row in rows if row.head != name]
    return rows


class _Bench:
    """A head's two backends."""

    def __init__(self, config: Config, inventory: Inventory, name: str) -> None:
        self._head = head = inventory.settings.heads[name]
        others = [each for each in head.endpoint_names if each != head.default_endpoint]
        self.endpoints = [None, *others]
        with ExitStack() as stack:
            self.subject = stack.enter_context(Subject(config, inventory, name))
            reference = Side(config, inventory.settings, name, "reference")
            self.reference = stack.enter_context(closing(reference))
            self._opened = stack.pop_all()

    def check_control(self, endpoint: str | None) -> None:
        control = self._head.control_for(endpoint or self._head.default_endpoint)
        if control is None:
            return
        claim = Claim("rejection", control, endpoint)
        if failure := control_failure(claim, [self.reference], "and so can confirm no trigger"):
            raise _Halt(failure)

    def details(self, answer: BackendAnswer) -> tuple[Detail, ...]:
        return answer.details("reference", self.reference.masker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._opened.close()


class _Attempt:
    """The rounds spent on one site."""

    def __init__(self, bench: _Bench, site: Site, findings: list[Finding]) -> None:
        self._bench = bench
        self._site = site
        self._findings = findings
        self._tried: set[str] = set()
        self._misses: list[str] = []
        self._confirmed: list[Claim] = []
        self._is_settled = False

    def run(self, drafter: Drafter, description: str) -> Claim | None:
        failures: list[ReplyError] = []
        try:
            for _ in range(drafter.rounds):
                try:
                    triggers = drafter.propose(
                        draft_prompt.prompt(description, self._misses)
                    ).triggers
                except (ExtractError, Refused) as error:
                    failures.append(error)
                    self._misses.append(f"a reply could not be used: {error}")
                    continue
                self._try_all(triggers)
                if self._is_settled or not triggers:
                    break
        except OutOfReplies as error:
            raise _Halt(self._finding("not-drafted", "note", f"has no trigger: {error}")) from None
        except ReplyError as error:
            raise _Halt(self._unanswered(error)) from None
        if len(failures) == drafter.rounds:
            self._findings.append(self._unanswered(failures[-1]))
        elif not self._is_settled:
            message = f"was reached and confirmed by none of {counted(len(self._tried), 'trigger')}"
            self._findings.append(self._finding("not-drafted", "note", message))
        return min(self._confirmed, key=lambda claim: len(claim.trigger or ""), default=None)

    def _try_all(self, triggers: list[object]) -> None:
        """Also after one is confirmed: the next may be a wrong rejection."""
        for trigger in triggers[: draft_prompt.MOST_TRIGGERS]:
            if not isinstance(trigger, str):
                self._misses.append("each input has to be written as a JSON string")
                continue
            if trigger in self._tried:
                continue
            self._tried.add(trigger)
            if len(trigger) > _LONGEST_TRIGGER:
                self._misses.append(f"an input may have at most {_LONGEST_TRIGGER:,} characters")
            elif claim := self._reaching(trigger):
                self._ask_reference(claim)

    def _reaching(self, trigger: str) -> Claim | None:
        subject, misses = self._bench.subject, []
        for endpoint in self._bench.endpoints:
            claim = Claim("rejection", trigger, endpoint)
            reach = subject.reach(self._site, claim)
            if reach.result == "reached":
                return claim
            finding = subject.finding(self._site, claim, reach)
            if reach.answer.is_lasting:
                raise _Halt(finding)
            # The finding's text has had its secrets masked.
            said = "".join(f": {each.text}" for each in finding.details[:1])
            misses.append(f"{shown(claim)} {reach.reason}{clipped(said, _LONGEST_FEEDBACK)}")
        self._misses.append(misses[0])
        return None

    def _ask_reference(self, claim: Claim) -> None:
        answer = self._bench.reference.ask(claim)
        if answer.verdict == "rejects":
            self._bench.check_control(claim.endpoint)
            self._confirmed.append(claim)
        elif answer.verdict == "accepts":
            self._findings.append(wrong_rejection(self._site, claim, self._bench.details(answer)))
        elif answer.is_lasting:
            message = "cannot be drafted: the reference gives no answer"
            details = self._bench.details(answer)
            raise _Halt(_at(self._site, "hard-error", "unmeasured", message, details))
        else:
            # In an outage, each further question to the model would be paid for in vain.
            self._bench.check_control(claim.endpoint)
            self._misses.append(f"{shown(claim)} reaches the error, but could not be confirmed")
            return
        self._is_settled = True

    def _unanswered(self, error: ReplyError) -> Finding:
        return self._finding(error.code, "unmeasured", f"got no usable reply: {error}")

    def _finding(self, code: str, outcome: Outcome, message: str) -> Finding:
        misses = "\n".join(dict.fromkeys(self._misses))
        dropped = (Detail("dropped", misses),) if misses else ()
        return _at(self._site, code, outcome, message, dropped)


def _keep(
    config: Config, settings: RejectionSettings, row: SiteRow, claim: Claim, report: Report
) -> None:
    """Written at once, so that an interrupted run keeps what it paid for."""

    def fill_in(fresh: Inventory) -> list[Finding]:
        # The catalogue may have been edited while the model thought.
        for each in fresh.rows:
            if (each.head, each.site.key) == (row.head, row.site.key) and is_open(each):
                add_trigger(each, claim.trigger or "", claim.endpoint)
                row.entry = each.entry
                report.counts["drafted"] += 1
                return [_at(each.site, "drafted", "note", f"is reached by {shown(claim)}")]
        return [_at(row.site, "not-drafted", "note", "was changed while the model was asked")]

    written = edit_catalogue(config, settings, fill_in)
    report.findings += written.findings
    report.listing += written.listing


def _concluded(config: Config, inventory: Inventory, report: Report, wanted: int) -> Report:
    outcomes = [finding.outcome for finding in report.findings]
    if "fail" in outcomes or "unmeasured" in outcomes:
        report.verdict = "red" if "fail" in outcomes else "unmeasured"
    tally = census(inventory.rows)
    report.findings = with_source_lines(config.root, report.findings)
    report.summary = f"{report.counts['drafted']:,} of {counted(wanted, 'site')} drafted"
    report.counts |= tally.counts
    report.extra = tally.extra
    return report


def _at(
    site: Site, code: str, outcome: Outcome, message: str, details: tuple[Detail, ...] = ()
) -> Finding:
    return Finding(code, outcome, f"{site.key} {message}", site.path, site.line, details=details)
