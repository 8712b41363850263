"""`rejections classify`, and the other changes that commands make to a site's entry."""

import json
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Refusal
from truegreen.core.wording import nearest
from truegreen.debts.rule import today
from truegreen.rejections.catalogue.entries import (
    CLAIM_FIELDS,
    Claim,
    Entry,
    edit_kept_claims,
    is_divergence,
    is_same_input,
    is_unclassified,
    kept_claims,
    parts,
    problems,
)
from truegreen.rejections.catalogue.regenerate import Inventory, SiteRow
from truegreen.rejections.check import citation_findings
from truegreen.rejections.divergences import ceiling_of, count_divergences
from truegreen.rejections.triggers.attribution import Subject

_MOST_LISTED = 10


def set_trigger(row: SiteRow, claim: Claim) -> None:
    """Claim that both sides reject a trigger, at a site that has no class yet."""
    _state(row.entry, claim)


def keep_trigger(row: SiteRow, claim: Claim) -> bool:
    """Put a wrongly rejected input under `more_triggers`, unless the entry covers it already."""
    own = [Claim("", x.get("trigger_query"), x.get("endpoint")) for x in parts(row.entry)]
    if is_divergence(row.entry) or any(is_same_input(each, claim) for each in own):
        return False
    return edit_kept_claims(row.entry, add=claim)


def file_divergence(row: SiteRow, claim: Claim, issue: int | str) -> None:
    """Track a trigger of the entry as a divergence, without running it."""
    part = _part_for(row.entry, claim, also=True)
    _state(part, _completed(replace(claim, kind="divergence", tracking_issue=issue), part))
    edit_kept_claims(row.entry, remove=claim)


def is_open(row: SiteRow) -> bool:
    """Whether the entry has no claim at all, so that a command may give it one."""
    return not any(map(row.entry.get, CLAIM_FIELDS))


def classify(
    config: Config, inventory: Inventory, row: SiteRow, claim: Claim, *, also: bool
) -> list[Finding]:
    """Refuses a claim that is malformed, or that is false on the subject."""
    kept = kept_claims(row.entry, inventory.settings.heads[row.head])
    if (
        claim.kind == "divergence"
        and claim.trigger is None
        and kept
        and not is_divergence(row.entry)
    ):
        # The input to track is the one that disagrees, not the entry's own.
        claim, also = replace(claim, trigger=kept[0].trigger, endpoint=kept[0].endpoint), True
    part = _part_for(row.entry, claim, also)
    before = {name: part[name] for name in CLAIM_FIELDS if part.get(name)}
    claim = _completed(claim, part)
    _state(part, claim)
    row.entry.pop("previous_rationale", None)
    edit_kept_claims(row.entry, remove=claim)
    inventory.cite(row, tuple(row.entry["evidence"].get("cited", ())))
    for problem in problems(row.entry, inventory.settings.heads[row.head]):
        fix = "see `truegreen rejections classify --help`"
        raise Refusal("bad-entry", f"{row.site.key}: {problem}", fix=fix)
    notes = list(_doubts(config, inventory, row, claim))
    if before and before != claim.as_fields():
        message = f"{row.site.key} was {json.dumps(before, ensure_ascii=False)}"
        notes.append(Finding("entry-replaced", "note", message, row.site.path, row.site.line))
    return notes


def find_row(rows: Sequence[SiteRow], name: str, head: str | None) -> SiteRow:
    """By its key, by `path:function`, or by `path:line`."""
    name = name.strip().removeprefix("./")
    rows = [row for row in rows if head in (None, row.head)]
    path, _, line = name.rpartition(":")
    found = [row for row in rows if name in (row.site.key, row.site.key.rpartition("#")[0])] or [
        row
        for row in rows
        if row.site.path == path and line.isdecimal() and len(line) < 10
        if row.site.line <= int(line) <= row.site.end_line
    ]
    if len(found) == 1:
        return found[0]
    if found:
        listed = [f"{row.site.key} (line {row.site.line}, --head {row.head})" for row in found]
        fix = "name one of these:\n" + "\n".join(listed[:_MOST_LISTED])
        raise Refusal("unknown-site", f"{name} fits {len(found):,} sites", fix=fix)
    closest = nearest(name, [row.site.key for row in rows if row.site.path == path])
    fix = f"the nearest is {closest}" if closest else "`truegreen rejections scan` lists them"
    raise Refusal("unknown-site", f"there is no site {name}", fix=fix)


def _part_for(entry: Entry, claim: Claim, also: bool) -> Entry:
    """The part that has this trigger already, else a new one or the entry itself."""
    wanted = (claim.trigger, claim.guard_values)
    for part in parts(entry):
        has_trigger = (part.get("trigger_query"), part.get("guard_values")) == wanted
        if has_trigger and claim.endpoint in (None, part.get("endpoint")):
            return part
    further = entry.get("also") or []
    if not also or is_unclassified(entry) or not isinstance(further, list):
        return entry
    entry["also"] = [*further, {}]
    return parts(entry)[-1]


def _completed(claim: Claim, part: Entry) -> Claim:
    """A trigger that is only being reclassified need not be typed again, and keeps its date."""
    if claim.kind != "internal" and claim.trigger in (None, part.get("trigger_query")):
        values = part.get("guard_values") if claim.guard_values is None else claim.guard_values
        endpoint = claim.endpoint or part.get("endpoint")
        trigger = part.get("trigger_query")
        claim = replace(claim, trigger=trigger, endpoint=endpoint, guard_values=values)
    if claim.kind == "divergence":
        return replace(claim, since=part.get("since") or today().isoformat())
    return claim


def _state(part: Entry, claim: Claim) -> None:
    for name in CLAIM_FIELDS:
        part.pop(name, None)
    part.update(claim.as_fields())


def _doubts(config: Config, inventory: Inventory, row: SiteRow, claim: Claim) -> Iterator[Finding]:
    """Raises a `Refusal` if the claim is false. One that cannot be measured is only a note."""
    has_subject = inventory.settings.heads[row.head].subject is not None
    for finding in _measured(config, inventory, row, claim):
        if finding.outcome == "fail":
            refusal = Refusal(finding.code, finding.message)
            refusal.finding = finding
            raise refusal
        is_unanswered = has_subject and finding.code == "hard-error"
        yield finding if is_unanswered else replace(finding, outcome="note")
    ceiling, count = ceiling_of(inventory.catalogue), count_divergences(inventory)
    if claim.kind == "divergence" and count > ceiling.limit:
        message = f'`check` is red until you write {{"max_entries": {count}}} here by hand'
        yield Finding("ceiling-exceeded", "note", message, ceiling.path)


def _measured(config: Config, inventory: Inventory, row: SiteRow, claim: Claim) -> list[Finding]:
    if claim.kind == "internal":
        return list(citation_findings(inventory, row))
    with Subject(config, inventory, row.head) as subject:
        reach = subject.reach(row.site, claim)
        return [] if reach.result == "reached" else [subject.finding(row.site, claim, reach)]
