"""The catalogue as `update` would write it from today's source."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Progress, no_progress
from truegreen.rejections.catalogue import shards
from truegreen.rejections.catalogue.entries import (
    Entry,
    edit_kept_claims,
    in_order,
    is_divergence,
    is_unclassified,
    kept_claims,
)
from truegreen.rejections.catalogue.match_moved import follow, stored_evidence
from truegreen.rejections.catalogue.shards import Catalogue, Stored
from truegreen.rejections.catalogue.takeover import is_foreign
from truegreen.rejections.misspelt_names import refuse_misspelt_names
from truegreen.rejections.scan_report import scan_gaps
from truegreen.rejections.settings import RejectionSettings
from truegreen.rejections.sites import (
    UNKNOWN_MESSAGE,
    Scan,
    ScanSettings,
    Site,
    citations,
    scan,
    widened,
)


class SiteRow(msgspec.Struct, eq=False):
    """A site with its regenerated entry."""

    head: str
    site: Site
    entry: Entry
    stored: Stored | None
    # The facts for which an `internal` entry was demoted just now.
    widening: list[str] = []
    in_baseline: bool = False

    @property
    def is_excused(self) -> bool:
        is_demoted = "previous_rationale" in self.entry
        return self.in_baseline and is_unclassified(self.entry) and not is_demoted


class Inventory:
    """Today's sites, each with the entry that it takes over from the catalogue on disk."""

    def __init__(
        self, config: Config, settings: RejectionSettings, progress: Progress = no_progress
    ) -> None:
        root = config.root
        self.settings = settings
        self.catalogue = Catalogue(root, settings.catalogue)
        self.scans: dict[str, Scan] = {}
        for name, head in settings.heads.items():
            progress(f"scanning {name}")
            self.scans[name] = scan(root, head)
        sites = [(name, site) for name, found in self.scans.items() for site in found.sites]
        entries = follow(self.catalogue.entries, sites)
        self.rows = [self._row(*each, entries.get(at)) for at, each in enumerate(sites)]
        kept = set(entries.values())
        self.dropped = [each for each in self.catalogue.entries if each not in kept]
        # Where the `more_triggers` of dropped entries went.
        self.heirs: dict[Stored, Site] = {}
        for each in self.dropped:
            self._hand_on_kept_triggers(each)
        self.has_baseline = self.catalogue.baseline is not None
        # The other format keeps its ceiling outside the folder.
        self.needs_first_ceiling = shards.CEILING not in self.catalogue.files and any(
            is_divergence(each.entry) and is_foreign(each) for each in self.catalogue.entries
        )
        self.gaps_by_head = {
            name: list(scan_gaps(name, found))
            or [*self._filter_gaps(root, name), *self._takeover_gaps(name)]
            for name, found in self.scans.items()
        }
        for name, head in settings.heads.items():
            if not self.gaps_by_head[name]:
                loses_entries = any(each.head == name for each in self.dropped)
                refuse_misspelt_names(config, name, head, self.scans[name], loses_entries)

    @property
    def gaps(self) -> list[Finding]:
        """Why the sites may not be all that there are. Nothing is written while there is one."""
        return [gap for gaps in self.gaps_by_head.values() for gap in gaps]

    def files(self) -> dict[str, bytes]:
        """The shards and the baseline, by name."""
        files = shards.render_shards(self.placed_entries())
        if self.has_baseline:
            files[shards.BASELINE] = shards.render_baseline(self.excused_keys())
        return files

    def placed_entries(self) -> list[tuple[str, Entry]]:
        return [(shards.shard_name(row.site.path), in_order(row.entry)) for row in self.rows]

    def excused_keys(self) -> set[str]:
        return {row.site.key for row in self.rows if row.is_excused}

    def cite(self, row: SiteRow, remembered: tuple[str, ...]) -> None:
        """Set the entry's evidence: the site's own, and the functions that its prose names."""
        prose = row.entry.get("rationale") or row.entry.get("previous_rationale")
        cited = citations(self.scans[row.head], prose, remembered) if isinstance(prose, str) else ()
        row.entry["evidence"] = msgspec.to_builtins(replace(row.site.evidence, cited=cited))

    def _hand_on_kept_triggers(self, gone: Stored) -> None:
        """Fixing a wrong rejection often removes its site. Its inputs move to the nearest entry."""
        head = self.settings.heads.get(gone.head)
        if not (kept := kept_claims(gone.entry, head) if head else []):
            return
        # A divergence would excuse them, should the bug come back.
        heirs = [x for x in self.rows if x.head == gone.head and not is_divergence(x.entry)]
        if heirs:
            starts = [(f"{x.site.path}:{x.site.function}#", f"{x.site.path}:") for x in heirs]
            nearness = [sum(map(gone.key.startswith, each)) for each in starts]
            heir = heirs[nearness.index(max(nearness))]
            self.heirs[gone] = heir.site
            for claim in kept:
                edit_kept_claims(heir.entry, add=claim)

    def _filter_gaps(self, root: Path, name: str) -> Iterator[Finding]:
        """A slip in `errors` or `prefix` must not pass for the removal of every site."""
        head, found = self.settings.heads[name], self.scans[name]
        if found.sites:
            return
        hidden = scan(root, ScanSettings(head.sources, helpers=head.helpers)).sites
        if any(each.head == name for each in self.dropped):
            # Those that never had an entry were filtered out before, and on purpose.
            hidden = [hidden[at] for at in follow(self.dropped, [(name, x) for x in hidden])]
        places = {(site.path, site.line) for site in hidden}
        if first := next((x for x in found.left_out if (x.path, x.line) in places), None):
            message = f"every error site of {name} is filtered out, this one because {first.reason}"
            fix = "check the head's `errors` and `prefix`"
            yield Finding("no-sites", "unmeasured", message, first.path, first.line, fix)

    def _takeover_gaps(self, name: str) -> Iterator[Finding]:
        """A config that finds fewer sites than the other tool did must not cost their entries."""
        for each in self.dropped:
            if each.head == name and is_foreign(each):
                message = f"{each.key} cannot be taken over, because no such site was found"
                fix = (
                    "check the head's `helpers` and `prefix`; if the site is gone, delete the entry"
                )
                yield each.finding("no-sites", "unmeasured", message, fix)

    def _row(self, head: str, site: Site, stored: Stored | None) -> SiteRow:
        entry = dict(stored.entry if stored else {})
        # Where the text is not known, a stored entry may name the callee, which stays true.
        is_kept = site.message == UNKNOWN_MESSAGE and entry.get("message") == site.error
        entry.update(head=head, site=site.key, message=site.error if is_kept else site.message)
        row = SiteRow(head, site, entry, stored)
        row.in_baseline = stored is not None and stored.key in (self.catalogue.baseline or ())
        before = stored_evidence(stored) if stored else None
        if stored and is_foreign(stored):
            before = site.evidence
        if entry.get("class") == "internal":
            missing = ["the entry has no evidence that can be read"]
            row.widening = widened(before, site.evidence, self.scans[head]) if before else missing
            _settle_rationale(entry, is_demoted=bool(row.widening))
        if is_unclassified(entry):
            entry["class"] = ""
        self.cite(row, before.cited if before else ())
        return row


def _settle_rationale(entry: Entry, *, is_demoted: bool) -> None:
    if is_demoted:
        entry["class"] = ""
        prose = entry.pop("rationale", None) or entry.get("previous_rationale", "")
        entry["previous_rationale"] = prose
    elif entry.get("rationale"):
        entry.pop("previous_rationale", None)
