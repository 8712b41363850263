"""`rejections update`: writes the catalogue, and reports what that changed."""

import json
from collections.abc import Callable, Iterator

from truegreen.core.config import Config
from truegreen.core.files import write_atomic
from truegreen.core.findings import Detail, Finding, Progress, Report, no_progress
from truegreen.core.wording import counted
from truegreen.rejections.catalogue import shards
from truegreen.rejections.catalogue.entries import written_fields
from truegreen.rejections.catalogue.regenerate import Inventory
from truegreen.rejections.catalogue.writer import exclusively, write
from truegreen.rejections.divergences import ceiling_of, count_divergences
from truegreen.rejections.report_text import census, census_line
from truegreen.rejections.settings import RejectionSettings
from truegreen.rejections.sites import Site

# Changes the inventory's entries and returns notes. A `Refusal`, or a finding that is
# unmeasured, leaves every file as it was.
Edit = Callable[[Inventory], list[Finding]]


def edit_catalogue(
    config: Config, settings: RejectionSettings, edit: Edit, progress: Progress = no_progress
) -> Report:
    """Regenerate the catalogue, apply `edit`, and write the result."""
    return _rewrite(config, settings, edit, progress, lowers_ceiling=False)


def update(
    config: Config, settings: RejectionSettings, edit: Edit | None, progress: Progress
) -> Report:
    return _rewrite(config, settings, edit or (lambda _: []), progress, lowers_ceiling=True)


def nothing_written(gaps: list[Finding]) -> Report:
    return Report("rejections", "unmeasured", gaps, summary="nothing was written")


def _rewrite(
    config: Config,
    settings: RejectionSettings,
    edit: Edit,
    progress: Progress,
    *,
    lowers_ceiling: bool,
) -> Report:
    with exclusively(config.root):
        inventory = Inventory(config, settings, progress)
        if inventory.gaps:
            return nothing_written(inventory.gaps)
        notes = edit(inventory)
        if unmeasured := [each for each in notes if each.outcome == "unmeasured"]:
            return nothing_written(unmeasured)
        written = write(inventory) + (lowers_ceiling and _write_ceiling(inventory))
    tally = census(inventory.rows)
    added = sum(row.stored is None for row in inventory.rows)
    tally.counts.update(added=added, dropped=len(inventory.dropped), written=written)
    # In full and all of them: this may be the only copy of text that was never committed.
    lost = [each for each in inventory.dropped if written_fields(each.entry)]
    listing = [f"dropped {each.key}: {_as_text(each)}" for each in lost]
    return Report(
        "rejections",
        "done",
        [*(_dropped(x, inventory.heirs.get(x)) for x in lost), *_changes(inventory), *notes],
        tally.counts,
        f"{census_line(tally.counts)}; {counted(written, 'file')} changed",
        listing,
        tally.extra,
    )


def _write_ceiling(inventory: Inventory) -> bool:
    """Lower the ceiling to the count, or write the first one if adoption asks for it."""
    ceiling, count = ceiling_of(inventory.catalogue), count_divergences(inventory)
    limit = count if inventory.needs_first_ceiling else ceiling.lowered(count)
    is_new = inventory.needs_first_ceiling or limit < ceiling.limit
    if is_new:
        write_atomic(inventory.catalogue.folder / shards.CEILING, shards.render_ceiling(limit))
    return is_new


def _as_text(stored: shards.Stored) -> str:
    return json.dumps(written_fields(stored.entry), ensure_ascii=False)


def _dropped(stored: shards.Stored, heir: Site | None) -> Finding:
    message, details = f"{stored.key} is gone", (Detail("its entry", _as_text(stored)),)
    if heir:
        message += f", and its `more_triggers` moved to {heir.key}"
    return Finding("entry-dropped", "note", message, stored.shard.path, details=details)


def _changes(inventory: Inventory) -> Iterator[Finding]:
    for row in inventory.rows:
        site = row.site
        if row.widening and "previous_rationale" in row.entry:
            message = f"{site.key} is unclassified again: {'; '.join(row.widening)}"
            yield Finding("entry-demoted", "note", message, site.path, site.line)
        if row.stored and row.stored.key != site.key and written_fields(row.entry):
            message = f"{row.stored.key} is now {site.key}"
            yield Finding("entry-followed", "note", message, site.path, site.line)
