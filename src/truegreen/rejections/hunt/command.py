"""`rejections hunt`: runs a search on each head, and reports and stores what was confirmed."""

import math
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from random import Random

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Progress, Report
from truegreen.core.wording import counted, some_of
from truegreen.rejections.backends import Limits
from truegreen.rejections.catalogue.entries import kept_claims, triggered_claims
from truegreen.rejections.catalogue.regenerate import Inventory
from truegreen.rejections.classify import is_open, keep_trigger, set_trigger
from truegreen.rejections.hunt import seeds
from truegreen.rejections.hunt.findings import (
    describe,
    never_rejects,
    unconfirmed,
    wrong_acceptances,
)
from truegreen.rejections.hunt.generator import InputGenerator
from truegreen.rejections.hunt.leads import Lead, Leads
from truegreen.rejections.hunt.mutator import Mutator
from truegreen.rejections.hunt.search import Search
from truegreen.rejections.hunt.tokens import TokenKinds
from truegreen.rejections.parity import same_code
from truegreen.rejections.report_text import census, with_source_lines
from truegreen.rejections.scan_report import suggested_helpers
from truegreen.rejections.settings import RejectionSettings
from truegreen.rejections.triggers.trial import AnswerPair, BackendDown, Trial
from truegreen.rejections.update import edit_catalogue

# Shrinking gets a tenth of the search's time on top, and at least this much.
_SHRINK_SECONDS = 3
# Unless a timeout is set, a hang is confirmed with so many times the search's own limit.
_TIMES_THE_SEARCH_LIMIT = 5
_PROGRESS_SECONDS = 0.1
_INTERRUPTED = 130


class HuntOptions(Struct, frozen=True):
    seconds: float
    seed: int
    most_inputs: int | None
    corpus: Sequence[str | os.PathLike[str]]
    write: bool
    # Whether the user chose the timeout. The default is half of a whole hunt.
    has_timeout: bool


def hunt(
    config: Config, settings: RejectionSettings, options: HuntOptions, progress: Progress
) -> Report:
    names = [name for name, head in settings.heads.items() if head.subject and head.reference]
    if not names:
        fix = "give a head both a `subject` and a `reference`"
        raise config.refusal("rejections.heads", "there are no two sides to compare", fix)
    corpus = seeds.read_corpus(options.corpus, config.root)
    inventory = Inventory(config, settings, progress)
    if inventory.gaps:
        return Report("rejections", "unmeasured", inventory.gaps, summary="nothing was tried")
    with ExitStack() as stack:
        # All heads are opened first, so that a refusal comes before anything is sent.
        heads = [_HeadHunt(config, inventory, name, options, progress, stack) for name in names]
        share = 1 / sum(len(head.trial.endpoints) for head in heads)
        for head in heads:
            head.run(corpus, share)
            if head.was_interrupted:
                break
    report = _report(config, inventory, heads, options)
    if others := [name for name in settings.heads if name not in names]:
        report.summary += f"; {some_of(others)} not hunted, for lack of a subject or a reference"
    if options.write:
        _write(config, settings, heads, report)
    return report


class _HeadHunt:
    def __init__(
        self,
        config: Config,
        inventory: Inventory,
        name: str,
        options: HuntOptions,
        progress: Progress,
        stack: ExitStack,
    ) -> None:
        self.name = name
        self.rows = {row.site.key: row for row in inventory.rows if row.head == name}
        self.confirmed: dict[Lead, AnswerPair] = {}
        self.problems: list[Finding] = []
        self.reached: set[str] = set()
        self.counts: Counter[str] = Counter()
        self.was_interrupted = False
        self._config = config
        self._inventory = inventory
        self._options = options
        self._progress = progress
        self._shown_at = 0.0
        self._reference_error: AnswerPair | None = None
        settings = inventory.settings
        self._limits = Limits(settings.timeout, settings.heads[name].hunt.max_memory_mb)
        trial = Trial(config, inventory, name, self._limits, with_coverage=True)
        self.trial = stack.enter_context(trial)

    def run(self, corpus: Sequence[str], share: float) -> None:
        """Hunt on each endpoint, which gets this `share` of the time and of the inputs."""
        self._progress(f"{self.name}: reading the tests")
        scan = self._inventory.scans[self.name]
        words = seeds.words_of_sources(self._config.root, scan)
        kinds = TokenKinds(words)
        literals = seeds.literals_of_tests(self._config.root, scan.files, kinds)
        for endpoint in self.trial.endpoints:
            leads = Leads(self._config.root, self._inventory, self.name, self.trial.subject)
            generator = self._generator(words, kinds)
            generator.start_from([*self._known_inputs(endpoint), *corpus], literals)
            try:
                self._search(endpoint, leads, generator, share)
            except BackendDown as down:
                self.problems.append(down.finding)
            self.reached |= leads.reached
            self._reference_error = self._reference_error or leads.reference_error
            self.counts.update(leads.counts, skipped=generator.skipped)
            if self.was_interrupted:
                return

    def findings(self) -> Iterator[Finding]:
        accepted = []
        for lead, pair in self.confirmed.items():
            if lead.kind == "wrong-acceptance":
                accepted.append(pair)
            elif lead.kind != "agreement":
                yield describe(lead, pair, self.rows.get(lead.site or ""), self.trial.details(pair))
        if accepted:
            accepted.sort(key=lambda pair: len(pair.trigger))
            yield wrong_acceptances(self.name, self.counts["wrong-acceptance"], accepted)
        rejected = self.counts["reference-rejected"]
        if rejected and rejected == self.counts["same-code"]:
            yield same_code(self.name)
        if not rejected and (error := self._reference_error):
            yield never_rejects(self.name, error, self.trial.details(error))

    def _search(
        self, endpoint: str | None, leads: Leads, generator: InputGenerator, share: float
    ) -> None:
        options, timeout = self._options, self._inventory.settings.timeout
        seconds = options.seconds * share
        most_inputs = math.ceil(options.most_inputs * share) if options.most_inputs else math.inf
        self._limits.seconds = timeout
        search = Search(self.trial, self._limits, endpoint, leads, lambda: self._show(leads))
        try:
            search.explore(generator, seconds, most_inputs)
            self._progress(f"{self.name}: shrinking")
            search.shrink(self._wanted(leads), max(seconds / 10, _SHRINK_SECONDS))
        except KeyboardInterrupt:
            self.was_interrupted = True
        except BackendDown as down:
            if not leads.inputs:
                raise
            # What was found before a side went down may still be confirmed on a new start.
            self.problems.append(down.finding)
        self._progress(f"{self.name}: confirming")
        if not options.has_timeout:
            timeout = min(timeout, _TIMES_THE_SEARCH_LIMIT * self._limits.seconds)  # type: ignore[assignment]
        wanted, held = self._wanted(leads), set()
        for lead, pair in search.confirm(wanted, timeout):
            held.add((lead.kind, lead.site))
            if lead not in self.confirmed or len(pair.trigger) < len(self.confirmed[lead].trigger):
                self.confirmed[lead] = pair
        self.problems += [
            unconfirmed(leads.inputs[lead][0], self.rows.get(lead.site or ""))
            for lead in wanted
            if (lead.kind, lead.site) not in held and lead.kind != "agreement"
        ]

    def _wanted(self, leads: Leads) -> list[Lead]:
        """The leads that are worth shrinking and confirming, with the slow ones last."""
        wanted = [
            lead
            for lead in leads.inputs
            if lead.kind != "agreement"
            or (self._options.write and is_open(self.rows[lead.site or ""]))
        ]
        return sorted(wanted, key=lambda lead: (lead.cause == "timeout", lead.kind == "agreement"))

    def _generator(self, words: list[str], kinds: TokenKinds) -> InputGenerator:
        root, scan = self._config.root, self._inventory.scans[self.name]
        chance = Random(self._options.seed)
        separator = self.trial.head.harvest.separator or "\n"
        mutator = Mutator(chance, kinds, words, separator)
        site_words = seeds.words_by_site(root, scan.sites)
        return InputGenerator(chance, mutator, kinds, scan.sites, site_words, self.trial.allows)

    def _known_inputs(self, endpoint: str | None) -> Iterator[str]:
        if (control := self.trial.control(endpoint)) is not None:
            yield control
        for row in self.rows.values():
            for claims in (triggered_claims, kept_claims):
                yield from (claim.trigger or "" for claim in claims(row.entry, self.trial.head))

    def _show(self, leads: Leads) -> None:
        if (now := time.monotonic()) > self._shown_at + _PROGRESS_SECONDS:
            self._shown_at = now
            inputs = counted(self.counts["inputs"] + leads.counts["inputs"], "input")
            reached = f"{len(self.reached | leads.reached):,} of {counted(len(self.rows), 'site')}"
            found = sum(lead.kind not in ("agreement", "wrong-acceptance") for lead in leads.inputs)
            self._progress(f"{self.name}: {inputs}, {reached} reached, {found:,} found")


def _report(
    config: Config, inventory: Inventory, heads: Sequence[_HeadHunt], options: HuntOptions
) -> Report:
    found = [finding for head in heads for finding in head.findings()]
    found.sort(key=lambda finding: (finding.path or "", finding.line or 0))
    findings = found + list(dict.fromkeys(x for head in heads for x in head.problems))
    for head in heads:
        findings += suggested_helpers(inventory.scans[head.name])
    totals = sum((head.counts for head in heads), Counter())
    counts = {name: totals[name] for name in ("inputs", "unanswered", "skipped")}
    counts["sites"] = sum(len(head.rows) for head in heads)
    counts["reached"] = sum(len(head.reached) for head in heads)
    counts["wrong_acceptances"] = totals["wrong-acceptance"]
    summary = f"{counted(counts['inputs'], 'input')} tried"
    summary += "".join(f", {counts[x]:,} {x}" for x in ("unanswered", "skipped") if counts[x])
    summary += f"; {counts['reached']:,} of {counted(counts['sites'], 'site')} reached"
    was_interrupted = any(head.was_interrupted for head in heads)
    if counts["inputs"] == counts["unanswered"] and not findings and not was_interrupted:
        message, fix = "no input was answered by both sides", "check `skip`, or give more `--time`"
        findings.append(Finding("no-cases", "unmeasured", message, fix=fix))
    outcomes = {finding.outcome for finding in findings}
    report = Report("rejections", "done", with_source_lines(config.root, findings), counts, summary)
    if outcomes & {"fail", "unmeasured"}:
        report.verdict = "red" if "fail" in outcomes else "unmeasured"
    if was_interrupted:
        report.summary += "; interrupted"
        report.exit_override = _INTERRUPTED if report.verdict == "done" else None
    reached = {(head.name, key) for head in heads for key in head.reached}
    sites = census([row for head in heads for row in head.rows.values()]).extra["sites"]
    listed = [each | {"reached": (each["head"], each["site"]) in reached} for each in sites]
    report.extra = {"seed": options.seed, "sites": listed}
    return report


def _write(
    config: Config, settings: RejectionSettings, heads: Sequence[_HeadHunt], report: Report
) -> None:
    confirmed = {head.name: head.confirmed for head in heads}
    stored: Counter[str] = Counter()

    # The catalogue is read again, since it may have been edited during the hunt.
    def fill_in(fresh: Inventory) -> list[Finding]:
        for row in fresh.rows:
            found = confirmed.get(row.head, {})
            if (pair := found.get(Lead("agreement", row.site.key))) and is_open(row):
                set_trigger(row, pair.claim)
                stored["classified"] += 1
            if pair := found.get(Lead("wrong-rejection", row.site.key)):
                stored["kept"] += keep_trigger(row, pair.claim)
        return []

    written = edit_catalogue(config, settings, fill_in)
    report.findings += written.findings
    report.listing += written.listing
    if written.verdict != "done" and report.verdict == "done":
        report.verdict = written.verdict
    report.counts.update(classified=stored["classified"], kept=stored["kept"])
    classified, kept = (
        counted(stored["classified"], "site"),
        counted(stored["kept"], "disagreement"),
    )
    report.summary += f"; {classified} classified, {kept} kept"
    # The catalogue holds input by site, so `parity` will not be red for these.
    if unkept := sum(
        lead.site is None and lead.kind in ("subject-crashed", "wrong-rejection")
        for found in confirmed.values()
        for lead in found
    ):
        report.summary += f", {counted(unkept, 'failure')} with no site not kept"
