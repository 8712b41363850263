"""Tells at which site the subject rejected a trigger."""

from collections.abc import Sequence
from typing import Literal, Self

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Outcome
from truegreen.core.wording import some_of
from truegreen.rejections.backends import BackendAnswer, Limits
from truegreen.rejections.backends.side import Side
from truegreen.rejections.catalogue.entries import Claim
from truegreen.rejections.catalogue.regenerate import Inventory
from truegreen.rejections.report_text import shown
from truegreen.rejections.sites import Site
from truegreen.rejections.triggers import message_match
from truegreen.source.model import last_name

Result = Literal[
    "reached", "trigger-missed", "trigger-malformed", "trigger-ambiguous", "hard-error"
]

_FIXES: dict[Result, str] = {
    "trigger-missed": "find input that reaches this site, or classify the site again",
    "trigger-malformed": "use well-formed input; if none reaches the site, it is `internal`",
    "trigger-ambiguous": "give the site a message of its own; a mere wrapper is `internal`",
}
_ECHO = "holds the site's own message, so the answer may only be quoting it"
_CAUGHT = "is rejected, but the site's error was caught, and nothing shows that it was the cause"
_FIXES_BY_REASON = {
    _ECHO: "use input without those words",
    _CAUGHT: "put the error's message in the response, or set the status in the `except` clause",
}


class Reach(Struct, frozen=True):
    result: Result
    # What the trigger does instead, as the rest of a sentence.
    reason: str
    answer: BackendAnswer


class Subject:
    """A head's subject, started with its sites instrumented."""

    def __init__(
        self,
        config: Config,
        inventory: Inventory,
        head: str,
        limits: Limits | None = None,
        with_coverage: bool = False,
    ) -> None:
        settings = inventory.settings
        self._sites = sites = inventory.scans[head].sites
        self._by_key = {site.key: site for site in sites}
        self._helpers = {last_name(each.strip()) for each in settings.heads[head].helpers}
        self._checks_parsing = bool(settings.heads[head].parses)
        self.side = Side(config, settings, head, "subject", sites, limits, with_coverage)

    def is_well_formed(self, claim: Claim) -> bool:
        return not self._checks_parsing or self.side.ask_parser(claim).verdict == "accepts"

    def locate(self, trigger: str, answer: BackendAnswer) -> list[Site]:
        """The sites behind a rejection. The first is the one that decided to reject."""
        if answer.sites:
            # A helper's own `raise` serves all its callers, and a wrapper only passes an error on.
            sites = [self._by_key[key] for key in answer.sites]
            return sorted(
                sites,
                key=lambda site: (
                    last_name(site.function) in self._helpers,
                    site.key in answer.wrappers,
                    not site.fragments,
                    0 if site.fragments else -sites.index(site),
                ),
            )
        claim = Claim("rejection", trigger)
        text = message_match.as_spelled(self._sites, answer.text)
        fitting = message_match.fitting(self._sites, text)
        sites = [x for x in fitting if self._attribute(x, claim, answer)[0] == "reached"]
        # A wrapper puts its words before those of the error that it wraps.
        return sorted(sites, key=lambda x: ("%w" in x.message, -text.find(x.fragments[0].strip())))

    def reach(self, site: Site, claim: Claim) -> Reach:
        if self._checks_parsing and (parsed := self.side.ask_parser(claim)).verdict != "accepts":
            if parsed.verdict == "none":
                return Reach("hard-error", "got no answer from `parses`", parsed)
            return Reach("trigger-malformed", "is not well-formed according to `parses`", parsed)
        answer = self.side.ask(claim)
        if claim.guard_values is not None and answer.verdict == "rejects":
            return Reach("trigger-missed", "is rejected before its guard_values are tried", answer)
        if claim.guard_values is not None and answer.verdict == "accepts":
            answer = self.side.ask_guard(claim)
        if answer.verdict == "none":
            return Reach("hard-error", "got no answer from the subject", answer)
        if answer.verdict == "accepts":
            return Reach("trigger-missed", "is accepted", answer)
        return Reach(*self._attribute(site, claim, answer), answer)

    def finding(self, site: Site, claim: Claim, reach: Reach) -> Finding:
        """For a trigger that did not reach its site."""
        is_false = reach.result in ("trigger-missed", "trigger-malformed")
        outcome: Outcome = "fail" if is_false else "unmeasured"
        message = f"the trigger {shown(claim)} of {site.key} {reach.reason}"
        fix = _FIXES_BY_REASON.get(reach.reason) or _FIXES.get(reach.result)
        if claim.kind == "divergence" and reach.answer.verdict == "accepts":
            fix = "the divergence is resolved: delete it from the catalogue"
        details = reach.answer.details("subject", self.side.masker)
        return Finding(reach.result, outcome, message, site.path, site.line, fix, details=details)

    def _attribute(self, site: Site, claim: Claim, answer: BackendAnswer) -> tuple[Result, str]:
        if answer.sites is not None and site.language == "python":
            if site.key in answer.sites:
                return "reached", ""
            if site.key in answer.doubtful:
                return "trigger-ambiguous", _CAUGHT
            if site.key not in answer.unwatched:
                return "trigger-missed", _elsewhere(answer.sites)
        return self._by_message(site, claim.trigger or "", answer.text)

    def _by_message(self, site: Site, trigger: str, output: str) -> tuple[Result, str]:
        if not message_match.has_words(site):
            return (
                "trigger-ambiguous",
                "is rejected, but the site's message has no words to recognise",
            )
        output = message_match.as_spelled(self._sites, output)
        text = message_match.without_echo(site, output, trigger)
        others = [each.key for each in message_match.fitting(self._sites, text) if each is not site]
        if not message_match.fits(site, text):
            if message_match.fits(site, output) and not others:
                return "trigger-ambiguous", _ECHO
            return "trigger-missed", _elsewhere(others)
        # Another error may quote a part of the trigger, which cannot be taken out as the whole is.
        if others and message_match.fits(site, trigger):
            return "trigger-ambiguous", _ECHO
        if rivals := message_match.rivals(site, self._sites, text):
            named = some_of([each.key for each in rivals])
            return "trigger-ambiguous", f"is rejected in words that also fit {named}"
        return "reached", ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.side.close()


def _elsewhere(keys: Sequence[str]) -> str:
    return (
        f"is rejected at {some_of(keys)} instead" if keys else "is rejected, but at no known site"
    )
