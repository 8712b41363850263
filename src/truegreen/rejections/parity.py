"""`rejections parity`: sends every trigger to the subject and to the reference."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.findings import Detail, Finding, Outcome, Progress, Report, Tally, judge
from truegreen.core.wording import counted
from truegreen.rejections.backends import BackendAnswer
from truegreen.rejections.backends.side import Side
from truegreen.rejections.catalogue.entries import (
    KEPT,
    Claim,
    is_divergence,
    kept_claims,
    problems,
    triggered_claims,
)
from truegreen.rejections.catalogue.regenerate import Inventory
from truegreen.rejections.catalogue.shards import Stored
from truegreen.rejections.divergences import judge_divergences
from truegreen.rejections.report_text import census, shown, with_source_lines
from truegreen.rejections.settings import HeadSettings
from truegreen.rejections.sites import Site

_EMPTY = re.compile(r"\A(?:status \d+)?\s*\Z|\[\s*\]|\{\s*\}")
_NOT_ASKED = BackendAnswer("none")
# For each verdict but `parity`: the outcome, what happened, and what to do.
_MEANINGS: dict[str, tuple[Outcome, str, str | None]] = {
    "wrong_rejection": (
        "fail",
        "is rejected, but the reference accepts it",
        "accept it too, or track it with `classify SITE --as divergence --issue ID`",
    ),
    "stale_catalogue": (
        "fail",
        "is no longer rejected by the subject",
        "find input that still reaches the site, or run `update` if the site is gone",
    ),
    "wrong_acceptance": ("fail", "is accepted, but the reference rejects it", "reject it too"),
    "divergence_confirmed": (
        "xfail",
        "is rejected, and the reference accepts it, as tracked",
        None,
    ),
    "divergence_resolved": ("fail", "is accepted now", "delete the divergence from the catalogue"),
    "divergence_closed": ("fail", "is rejected by both now", "classify it as a rejection"),
    "hard_error": ("unmeasured", "got no answer from the {silent}", None),
}


class ParityCase(Struct):
    """A trigger from the catalogue on disk. Its site is `None` if a fix has removed it."""

    stored: Stored
    site: Site | None
    claim: Claim
    endpoint: str | None
    subject: BackendAnswer = _NOT_ASKED
    reference: BackendAnswer = _NOT_ASKED

    @property
    def key(self) -> str:
        return self.site.key if self.site else self.stored.key

    @property
    def place(self) -> tuple[str, int | None]:
        if self.site:
            return self.site.path, self.site.line
        return self.stored.shard.path, self.stored.line

    @property
    def verdict(self) -> str:
        if self.claim.kind == KEPT:
            return self._verdict_of_kept()
        is_tracked = self.claim.kind == "divergence"
        if self.subject.verdict == "accepts":
            return "divergence_resolved" if is_tracked else "stale_catalogue"
        if "none" in (self.subject.verdict, self.reference.verdict):
            return "hard_error"
        if self.reference.verdict == "accepts":
            return "divergence_confirmed" if is_tracked else "wrong_rejection"
        return "divergence_closed" if is_tracked else "parity"

    def _verdict_of_kept(self) -> str:
        """An item of `more_triggers` holds whenever the sides agree, so it outlives the fix."""
        if "none" in (self.subject.verdict, self.reference.verdict):
            return "hard_error"
        if self.subject.verdict == self.reference.verdict:
            return "parity"
        if self.subject.verdict == "accepts":
            return "wrong_acceptance"
        return "divergence_confirmed" if is_divergence(self.stored.entry) else "wrong_rejection"


def parity(config: Config, inventory: Inventory, progress: Progress) -> Report:
    tally = census(inventory.rows)
    tally.findings += inventory.gaps
    listed: list[dict[str, Any]] = []
    entries = _entries_by_head(inventory)
    for name, head in inventory.settings.heads.items():
        cases = _cases(entries.pop(name, []), head, tally.findings)
        if cases:
            tally.findings += _run(config, inventory, name, cases, progress)
        elif head.reference:
            tally.findings.append(_no_cases(f"the catalogue holds no trigger for {name}"))
        listed += [_listed(name, case) for case in cases]
    for name, orphans in entries.items():
        message = f"there is no head `{name}`, so its entries cannot be run"
        tally.findings.append(orphans[0][0].finding("bad-entry", "fail", message))
    verdicts = Counter(case["verdict"] for case in listed)
    if not verdicts["parity"] and all(each.outcome == "xfail" for each in tally.findings):
        tally.findings.append(_no_cases("no trigger is claimed to be rejected by both sides"))
    counts = {"cases": len(listed)} | {name: verdicts[name] for name in ("parity", *_MEANINGS)}
    tally.add(Tally(held=verdicts["parity"], counts=counts, extra={"cases": listed}))
    tally.add(judge_divergences(config, inventory.catalogue))
    summary = [
        counted(len(listed), "case"),
        *(f"{n:,} {name}" for name, n in counts.items() if n and name != "cases"),
    ]
    if unclassified := tally.counts["unclassified"]:
        summary[-1] += f"; {counted(unclassified, 'site')} unclassified"
    return Report(
        "rejections",
        judge(tally.findings, tally.held),
        with_source_lines(config.root, tally.findings),
        tally.counts,
        ", ".join(summary),
        extra=tally.extra,
    )


def _entries_by_head(inventory: Inventory) -> dict[str, list[tuple[Stored, Site | None]]]:
    entries: dict[str, list[tuple[Stored, Site | None]]] = {}
    for row in inventory.rows:
        if row.stored:
            entries.setdefault(row.head, []).append((row.stored, row.site))
    for stored in inventory.dropped:
        entries.setdefault(stored.head, []).append((stored, None))
    return entries


def _cases(
    entries: Sequence[tuple[Stored, Site | None]], head: HeadSettings, findings: list[Finding]
) -> list[ParityCase]:
    """An entry that yields no case because it is malformed adds to `findings`."""
    cases = []
    for stored, site in entries:
        for problem in problems(stored.entry, head):
            findings.append(stored.finding("bad-entry", "fail", f"{stored.key}: {problem}"))
        for claim in triggered_claims(stored.entry, head) + kept_claims(stored.entry, head):
            cases.append(ParityCase(stored, site, claim, claim.endpoint or head.default_endpoint))
    return cases


def _no_cases(message: str) -> Finding:
    return Finding(
        "no-cases",
        "unmeasured",
        message,
        fix="add one with `hunt --write`, `harvest` or `classify`",
    )


def _run(
    config: Config, inventory: Inventory, name: str, cases: Sequence[ParityCase], progress: Progress
) -> Iterator[Finding]:
    head, sites = inventory.settings.heads[name], inventory.scans[name].sites
    with (
        closing(Side(config, inventory.settings, name, "subject")) as subject,
        closing(Side(config, inventory.settings, name, "reference", sites)) as reference,
    ):
        sides = subject, reference
        for endpoint in dict.fromkeys(case.endpoint for case in cases):
            own = [case for case in cases if case.endpoint == endpoint]
            control = Claim("rejection", head.control_for(endpoint), endpoint)
            yield from _run_endpoint(name, control, own, sides, progress)
    rejected = [case for case in cases if case.reference.verdict == "rejects"]
    if rejected and all(case.key in (case.reference.sites or ()) for case in rejected):
        yield same_code(name)


def same_code(head: str) -> Finding:
    """For a reference that only ever rejects at the subject's own sites, and so has to agree."""
    message = f"the reference of {head} runs the subject's own code, so agreement proves nothing"
    fix = (
        "point `reference` at the original; if the project's package hides an installed one "
        "of the same name, run that as a `command`"
    )
    return Finding("same-code", "unmeasured", message, fix=fix)


def _run_endpoint(
    head: str,
    control: Claim,
    cases: Sequence[ParityCase],
    sides: Sequence[Side],
    progress: Progress,
) -> Iterator[Finding]:
    where = f"{head} ({control.endpoint})" if control.endpoint else head
    lost = f"so nothing is proved by {counted(len(cases), 'case')} of {where}"
    if control.trigger is None:
        fix = "set `control` to an input that both sides accept"
        yield Finding("control-failed", "unmeasured", f"there is no control, {lost}", fix=fix)
        return
    subject, reference = sides
    if failure := control_failure(control, [subject], f"before the run, {lost}"):
        yield failure
        return
    if failure := control_failure(control, [reference], f"before the run, {lost}"):
        yield failure
        yield from _without_the_reference(cases, sides)
        return
    asked: list[ParityCase] = []
    for case in cases:
        progress(f"{head}: case {len(asked) + 1} of {len(cases)}")
        _ask_subject(case, subject)
        case.reference = reference.ask(case.claim)
        asked.append(case)
        # A trigger can leave a backend rejecting everything, and that is no agreement. And in an
        # outage, each further case would wait out its timeout.
        is_in_doubt = case is cases[-1] or case.verdict == "hard_error"
        if is_in_doubt and (failure := control_failure(control, sides, f"after the run, {lost}")):
            yield failure
            asked = _without_rejections(asked)
            break
    yield from (_finding(case, sides) for case in asked if case.verdict != "parity")


def _without_the_reference(cases: Sequence[ParityCase], sides: Sequence[Side]) -> Iterator[Finding]:
    """A trigger that the subject accepts is red whatever the reference would have said."""
    for case in cases:
        _ask_subject(case, sides[0])
        if case.subject.verdict == "accepts" and case.claim.kind != KEPT:
            yield _finding(case, sides)


def _ask_subject(case: ParityCase, subject: Side) -> None:
    case.subject = subject.ask(case.claim)
    if case.claim.guard_values is not None and case.subject.verdict == "accepts":
        case.subject = subject.ask_guard(case.claim)


def _without_rejections(cases: Sequence[ParityCase]) -> list[ParityCase]:
    """After a failed control, discard the agreements, and return the cases that still count."""
    kept = [case for case in cases if case.verdict not in ("parity", "divergence_closed")]
    for case in cases:
        if case.reference.verdict == "rejects" or case.verdict == "parity":
            case.reference = _NOT_ASKED
    return kept


def control_failure(control: Claim, sides: Sequence[Side], ending: str) -> Finding | None:
    """A side that rejects everything would agree with any trigger. `ending` says what is lost."""
    for side in sides:
        answer = side.ask(control)
        if answer.verdict != "accepts":
            did = "rejects" if answer.verdict == "rejects" else "gives no answer to"
            message = f"the {side.role} {did} the control {shown(control)} {ending}"
            details = answer.details(side.role, side.masker)
            return Finding("control-failed", "unmeasured", message, details=details)
    return None


def wrong_rejection(site: Site, claim: Claim, details: tuple[Detail, ...]) -> Finding:
    outcome, meaning, fix = _MEANINGS["wrong_rejection"]
    message = f"{shown(claim)} {meaning} ({site.key})"
    return Finding("wrong-rejection", outcome, message, site.path, site.line, fix, details=details)


def _finding(case: ParityCase, sides: Sequence[Side]) -> Finding:
    outcome, meaning, fix = _MEANINGS[case.verdict]
    if case.verdict == "wrong_rejection" and _EMPTY.search(case.reference.text):
        fix = f"{fix}\n(an empty answer may only mean that the reference holds no data for it)"
    details: tuple[Detail, ...] = ()
    for side, answer in zip(sides, (case.subject, case.reference), strict=True):
        details += answer.details(side.role, side.masker)
    silent = "subject" if case.subject.verdict == "none" else "reference"
    message = f"{shown(case.claim)} {meaning.format(silent=silent)} ({case.key})"
    code = case.verdict.replace("_", "-")
    return Finding(code, outcome, message, *case.place, fix, details=details)


def wrong_rejections(
    config: Config, inventory: Inventory, progress: Progress
) -> tuple[list[ParityCase], list[Finding]]:
    """The cases that `parity` would report as wrongly rejected, and what it could not measure."""
    cases: list[ParityCase] = []
    findings: list[Finding] = []
    for name, entries in _entries_by_head(inventory).items():
        if head := inventory.settings.heads.get(name):
            own = _cases(entries, head, [])
            findings += (
                _run(config, inventory, name, own, progress) if own and head.reference else ()
            )
            cases += [case for case in own if case.verdict == "wrong_rejection"]
    return cases, [each for each in findings if each.outcome == "unmeasured"]


def _listed(head: str, case: ParityCase) -> dict[str, Any]:
    path, line = case.place
    return {
        "head": head,
        "site": case.key,
        "verdict": case.verdict,
        **case.claim.as_fields(),
        "endpoint": case.endpoint,
        "subject": case.subject.verdict,
        "reference": case.reference.verdict,
        "path": path,
        "line": line,
    }
