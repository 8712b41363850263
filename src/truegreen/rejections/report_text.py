"""Text that the subcommands' reports share: triggers, counts by class, and source lines."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from truegreen.core.findings import Finding, Tally
from truegreen.core.wording import clipped
from truegreen.rejections.catalogue.entries import CLASSES, Claim, class_of, written_fields
from truegreen.rejections.catalogue.regenerate import SiteRow

_LONGEST_LINE = 120


def shown(claim: Claim) -> str:
    values = "" if claim.guard_values is None else f" with {json.dumps(claim.guard_values)}"
    return clipped(json.dumps(claim.trigger, ensure_ascii=False) + values, _LONGEST_LINE)


def census(rows: Sequence[SiteRow]) -> Tally:
    """The catalogue by class, and each site with what is claimed of it."""
    found = Counter(class_of(row.entry) for row in rows)
    classes = {name: found[name] for name in (*CLASSES, "unclassified")}
    counts = {"sites": len(rows), **classes, "baseline": sum(row.is_excused for row in rows)}
    return Tally(counts=counts, extra={"classes": classes, "sites": [_listed(row) for row in rows]})


def census_line(counts: dict[str, int]) -> str:
    classes = [f"{counts[name]:,} {name}" for name in (*CLASSES, "unclassified") if counts[name]]
    excused = f" ({counts['baseline']:,} in the baseline)" if counts["baseline"] else ""
    noun = "site" if counts["sites"] == 1 else "sites"
    return f"{counts['sites']:,} {noun}{': ' if classes else ''}{', '.join(classes)}{excused}"


def with_source_lines(root: Path, findings: Iterable[Finding]) -> list[Finding]:
    @cache
    def lines(path: str) -> list[bytes]:
        try:
            return (root / path).read_bytes().splitlines()
        except OSError:
            return []

    def quoted(finding: Finding) -> Finding:
        if not (finding.line and finding.path and finding.path.endswith((".py", ".go"))):
            return finding
        line = b"".join(lines(finding.path)[finding.line - 1 : finding.line])
        return replace(finding, source=clipped(line.decode(errors="replace"), _LONGEST_LINE))

    return [quoted(finding) for finding in findings]


def _listed(row: SiteRow) -> dict[str, Any]:
    site = row.site
    place = {"head": row.head, "site": site.key, "path": site.path, "line": site.line}
    own = {"message": site.message, "class": class_of(row.entry), "baseline": row.is_excused}
    return written_fields(row.entry) | place | own
