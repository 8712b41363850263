"""`rejections check`: every site has a class, and each class still holds for the subject."""

import shlex
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.findings import Detail, Finding, Progress, Report, Tally, judge
from truegreen.core.wording import counted
from truegreen.rejections.catalogue.entries import is_unclassified, problems, triggered_claims
from truegreen.rejections.catalogue.regenerate import Inventory, SiteRow
from truegreen.rejections.catalogue.shards import BASELINE
from truegreen.rejections.divergences import judge_divergences
from truegreen.rejections.report_text import census, census_line, with_source_lines
from truegreen.rejections.scan_report import idle_helpers
from truegreen.rejections.sites import broken_citation
from truegreen.rejections.staleness import stale_files
from truegreen.rejections.triggers.attribution import Subject


def check(config: Config, inventory: Inventory, progress: Progress) -> Report:
    tally = census(inventory.rows)
    tally.counts.update(triggers=0, reached=0)
    for head in inventory.scans:
        tally.add(_check_head(config, inventory, head, progress))
    if not inventory.gaps:
        stale = list(stale_files(inventory))
        # That the catalogue covers the source is itself a claim.
        tally.add(Tally(stale, held=int(not stale)))
    tally.add(judge_divergences(config, inventory.catalogue))
    counts = tally.counts
    if counts["baseline"]:
        message = f"the baseline excuses {counted(counts['baseline'], 'site')} with no class"
        path = inventory.catalogue.path_of(BASELINE)
        tally.findings.append(Finding("baselined", "note", message, path))
    reached = f"{counts['reached']:,} of {counted(counts['triggers'], 'trigger')} reached"
    return Report(
        "rejections",
        judge(tally.findings, tally.held),
        with_source_lines(config.root, tally.findings),
        counts,
        f"{census_line(counts)}; {reached}",
        extra=tally.extra,
    )


def entry_findings(inventory: Inventory, row: SiteRow) -> Iterator[Finding]:
    """What is wrong with the entry's own fields."""
    if row.stored:
        for problem in problems(row.entry, inventory.settings.heads[row.head]):
            yield row.stored.finding("bad-entry", "fail", f"{row.site.key}: {problem}")


def citation_findings(inventory: Inventory, row: SiteRow) -> Iterator[Finding]:
    found = inventory.scans[row.head]
    for name in row.entry["evidence"].get("cited", ()):
        # The config is a caller too.
        if inventory.settings.heads[row.head].calls(name) and found.functions.uses(name):
            continue
        if reason := broken_citation(found, name):
            fix = "check that the claim still holds, and say why in a new rationale"
            yield _failure(row, "citation-broken", f"relies on `{name}`, but {reason}", fix)


def _check_head(config: Config, inventory: Inventory, head: str, progress: Progress) -> Tally:
    gaps = inventory.gaps_by_head[head]
    # A file that cannot be read may hold the constants and callers that the others depend on.
    rows = [row for row in inventory.rows if row.head == head and (row.stored or not gaps)]
    findings = list(gaps)
    for name in idle_helpers(inventory.settings.heads[head], inventory.scans[head]):
        message = f"no call of the helper `{name}` was found"
        findings.append(Finding("idle-helper", "note", message, fix="check `helpers`"))
    if not rows and not gaps:
        message, fix = f"no error site was found in {head}", "check `sources` and `helpers`"
        findings.append(Finding("no-sites", "unmeasured", message, fix=fix))
    for row in rows:
        findings += entry_findings(inventory, row)
        findings += _class_findings(row)
        if row.entry["class"] == "internal" and not gaps:
            findings += citation_findings(inventory, row)
    tally = Tally(findings)
    tally.add(_run_triggers(config, inventory, head, rows, progress))
    return tally


def _class_findings(row: SiteRow) -> Iterator[Finding]:
    before = row.entry.get("previous_rationale")
    details = (Detail("previous rationale", str(before)),) if before else ()
    command = f"truegreen rejections classify {shlex.quote(row.site.key)}"
    fix = f"{command} --as rejection --trigger INPUT, or --as internal --rationale TEXT"
    if row.widening:
        message = f"is `internal`, but its evidence has widened: {'; '.join(row.widening)}"
        yield replace(_failure(row, "evidence-moved", message, fix), details=details)
    elif is_unclassified(row.entry) and not row.is_excused:
        state = "was demoted and is" if before is not None else "is"
        yield replace(
            _failure(row, "unclassified", f"{state} not classified", fix), details=details
        )


def _failure(row: SiteRow, code: str, message: str, fix: str) -> Finding:
    return Finding(code, "fail", f"{row.site.key} {message}", row.site.path, row.site.line, fix)


def _run_triggers(
    config: Config, inventory: Inventory, head: str, rows: Sequence[SiteRow], progress: Progress
) -> Tally:
    settings = inventory.settings.heads[head]
    cases = [(row.site, claim) for row in rows for claim in triggered_claims(row.entry, settings)]
    tally = Tally()
    if not cases:
        return tally
    with Subject(config, inventory, head) as subject:
        for number, (site, claim) in enumerate(cases, 1):
            progress(f"{head}: trigger {number} of {len(cases)}")
            reach = subject.reach(site, claim)
            if reach.result == "reached":
                tally.held += 1
                continue
            finding = subject.finding(site, claim, reach)
            if reach.answer.is_lasting:
                left = counted(len(cases) - number + 1, "trigger")
                tally.findings.append(
                    replace(finding, message=f"{left} of {head} could not be run")
                )
                break
            tally.findings.append(finding)
    tally.counts.update(triggers=len(cases), reached=tally.held)
    return tally
