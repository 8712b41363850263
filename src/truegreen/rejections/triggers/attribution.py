"""Whether a trigger reaches its own site."""

from collections.abc import Sequence
from typing import Literal, Self

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Outcome
from truegreen.rejections.backends import BackendAnswer
from truegreen.rejections.backends.side import Side
from truegreen.rejections.catalogue.entries import Claim
from truegreen.rejections.catalogue.regenerate import Inventory
from truegreen.rejections.report_text import shown
from truegreen.rejections.sites import Site
from truegreen.rejections.triggers import message_match

Result = Literal[
    "reached", "trigger-missed", "trigger-malformed", "trigger-ambiguous", "hard-error"
]

_FIXES: dict[Result, str] = {
    "trigger-missed": "find input that reaches this site, or classify the site again",
    "trigger-malformed": "use well-formed input; if none reaches the site, it is `internal`",
    "trigger-ambiguous": "give the site a message of its own; one that only wraps is `internal`",
}
_ECHO = "holds the site's own message, so the answer may only be quoting it"
_MOST_NAMED = 3


class Reach(Struct, frozen=True):
    result: Result
    # What the trigger does instead, as the rest of a sentence.
    reason: str
    answer: BackendAnswer


class Subject:
    """A head's subject, started with its sites under watch."""

    def __init__(self, config: Config, inventory: Inventory, head: str) -> None:
        self._sites = inventory.scans[head].sites
        self._checks_parsing = bool(inventory.settings.heads[head].parses)
        self._side = Side(config, inventory.settings, head, "subject", self._sites)

    def reach(self, site: Site, claim: Claim) -> Reach:
        if self._checks_parsing and (parsed := self._side.ask_parser(claim)).verdict != "accepts":
            if parsed.verdict == "none":
                return Reach("hard-error", "got no answer from `parses`", parsed)
            return Reach("trigger-malformed", "is not well-formed, says `parses`", parsed)
        answer = self._side.ask(claim)
        if claim.guard_values is not None and answer.verdict == "rejects":
            return Reach("trigger-missed", "is rejected before its guard_values are tried", answer)
        if claim.guard_values is not None and answer.verdict == "accepts":
            answer = self._side.ask_guard(claim)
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
        fix = "use input without those words" if reach.reason == _ECHO else _FIXES.get(reach.result)
        if claim.kind == "divergence" and reach.answer.verdict == "accepts":
            fix = "the divergence is resolved: delete it from the catalogue"
        details = reach.answer.details("subject", self._side.masker)
        return Finding(reach.result, outcome, message, site.path, site.line, fix, details=details)

    def _attribute(self, site: Site, claim: Claim, answer: BackendAnswer) -> tuple[Result, str]:
        if answer.sites is not None and site.language == "python":
            if site.key in answer.sites:
                return "reached", ""
            if site.key not in answer.unwatched:
                return "trigger-missed", _elsewhere(answer.sites)
        return self._by_message(site, claim.trigger or "", answer.text)

    def _by_message(self, site: Site, trigger: str, output: str) -> tuple[Result, str]:
        if not message_match.has_words(site):
            return "trigger-ambiguous", "is rejected, but the site has no words to know it by"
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
            named = _some([each.key for each in rivals])
            return "trigger-ambiguous", f"is rejected in words that also fit {named}"
        return "reached", ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._side.close()


def _elsewhere(keys: Sequence[str]) -> str:
    return f"is rejected at {_some(keys)} instead" if keys else "is rejected, but at no known site"


def _some(keys: Sequence[str]) -> str:
    more = f" and {len(keys) - _MOST_NAMED:,} more" if len(keys) > _MOST_NAMED else ""
    return ", ".join(keys[:_MOST_NAMED]) + more
