"""`rejections draft`: a model proposes triggers, and the two sides decide which are kept."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.findings import Detail, Finding, Outcome, Progress, Refusal, Report
from truegreen.core.wording import clipped, counted
from truegreen.rejections import draft_prompt
from truegreen.rejections.catalogue.entries import Claim
from truegreen.rejections.catalogue.regenerate import Inventory, SiteRow
from truegreen.rejections.classify import find_row, is_open, set_trigger
from truegreen.rejections.parity import wrong_rejection
from truegreen.rejections.report_text import census, shown, with_source_lines
from truegreen.rejections.settings import RejectionSettings
from truegreen.rejections.sites import Site
from truegreen.rejections.triggers.attribution import Reach
from truegreen.rejections.triggers.trial import LONGEST_TRIGGER, BackendDown, Trial
from truegreen.rejections.update import edit_catalogue, nothing_written
from truegreen.replies import ExtractError, Refused, ReplyError
from truegreen.replies.errors import OutOfReplies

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


def draft(
    config: Config,
    settings: RejectionSettings,
    names: Sequence[str],
    drafter: Drafter,
    progress: Progress,
) -> Report:
    if drafter.rounds < 1:
        raise Refusal("bad-usage", "the number of rounds must be at least 1")
    inventory = Inventory(config, settings, progress)
    if inventory.gaps:
        return nothing_written(inventory.gaps)
    report = Report("rejections", "done", counts={"asked": 0, "drafted": 0})
    rows = _select(inventory, names, report.findings)
    with ExitStack() as stack:
        try:
            # All are started first, so that a refusal comes before anything is sent.
            heads = dict.fromkeys(row.head for row in rows)
            trials = {name: stack.enter_context(Trial(config, inventory, name)) for name in heads}
            for trial in trials.values():
                trial.check_reference(None)
            if rows and drafter.destination:
                files = counted(len({row.site.path for row in rows}), "file")
                drafter.announce(f"sending source code from {files} to {drafter.destination}")
            for number, row in enumerate(rows, 1):
                progress(f"drafting {number} of {len(rows)}: {row.site.key}")
                report.counts["asked"] = number
                rounds = _SiteRounds(trials[row.head], row.site, report.findings)
                if claim := rounds.run(drafter, draft_prompt.describe(config.root, inventory, row)):
                    _keep(config, settings, row, claim, report)
        except BackendDown as down:
            report.findings.append(down.finding)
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


class _SiteRounds:
    """The rounds spent on one site."""

    def __init__(self, trial: Trial, site: Site, findings: list[Finding]) -> None:
        self._trial = trial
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
            raise BackendDown(
                self._finding("not-drafted", "note", f"has no trigger: {error}")
            ) from None
        except ReplyError as error:
            raise BackendDown(self._unanswered(error)) from None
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
            if len(trigger) > LONGEST_TRIGGER:
                self._misses.append(f"an input may have at most {LONGEST_TRIGGER:,} characters")
            elif self._trial.allows(trigger):
                self._try(trigger)
            else:
                self._misses.append(f"{shown(Claim('', trigger))} is not allowed")

    def _try(self, trigger: str) -> None:
        trial = self._trial
        claim = trial.aim_at(self._site, trigger)
        if isinstance(claim, Reach):
            details = claim.answer.details("subject", trial.subject.side.masker)
            said = clipped("".join(f": {each.text}" for each in details[:1]), _LONGEST_FEEDBACK)
            self._misses.append(f"{shown(Claim('', trigger))} {claim.reason}{said}")
            return
        answer = trial.ask_reference(claim)
        if answer.verdict == "none":
            self._misses.append(f"{shown(claim)} reaches the error, but could not be confirmed")
            return
        if answer.verdict == "rejects":
            self._confirmed.append(claim)
        else:
            details = answer.details("reference", trial.reference.masker)
            self._findings.append(wrong_rejection(self._site, claim, details))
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
                set_trigger(each, claim)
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
