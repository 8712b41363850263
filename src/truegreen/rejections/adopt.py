"""`rejections update --adopt`: excuses today's state once, so that only new faults are red."""

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Progress, Refusal
from truegreen.rejections.catalogue.entries import KEPT, class_of, is_divergence
from truegreen.rejections.catalogue.regenerate import Inventory
from truegreen.rejections.catalogue.shards import BASELINE, CEILING
from truegreen.rejections.classify import file_divergence
from truegreen.rejections.parity import wrong_rejections
from truegreen.rejections.report_text import shown


def adopt(
    config: Config, issue: int | str | None, progress: Progress, inventory: Inventory
) -> list[Finding]:
    """Put unclassified sites in the baseline, and file wrong rejections under `issue`."""
    catalogue = inventory.catalogue
    if issue is None and inventory.has_baseline:
        message, fix = "there is a baseline already, and it only shrinks", "classify the new sites"
        raise Refusal("already-adopted", message, path=catalogue.path_of(BASELINE), fix=fix)
    if issue is not None and CEILING in catalogue.files:
        message = "there is a ceiling on divergences already, and no command raises it"
        fix = "file each with `classify --as divergence`, and raise the ceiling by hand"
        raise Refusal("already-adopted", message, path=catalogue.path_of(CEILING), fix=fix)
    if not inventory.has_baseline:
        inventory.has_baseline = True
        for row in inventory.rows:
            row.in_baseline = True
    return [] if issue is None else _file_all(config, inventory, issue, progress)


def _file_all(
    config: Config, inventory: Inventory, issue: int | str, progress: Progress
) -> list[Finding]:
    cases, notes = wrong_rejections(config, inventory, progress)
    rows = {row.stored: row for row in inventory.rows}
    for case in cases:
        row, claim = rows.get(case.stored), case.claim
        # A divergence can have no `guard_values`, and an `internal` entry no trigger at all.
        if row is None or claim.guard_values is not None or class_of(row.entry) == "internal":
            continue
        # One divergence covers the rest of its site's `more_triggers`.
        if not (claim.kind == KEPT and is_divergence(row.entry)):
            file_divergence(row, claim, issue)
            inventory.needs_first_ceiling = True
            message = f"{shown(claim)} is now tracked under {issue} ({row.site.key})"
            notes.append(Finding("divergence-filed", "note", message, *case.place))
    return notes
