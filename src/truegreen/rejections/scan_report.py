"""`rejections scan`: chooses what to scan, and lists the sites."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.files import relative
from truegreen.core.findings import Finding, Report
from truegreen.core.globs import path_matcher
from truegreen.core.wording import counted
from truegreen.rejections.sites import Scan, ScanSettings, Site, scan
from truegreen.source.model import last_name

_MOST_CALLERS = 3
_FEWEST_HELPER_CALLS = 3


def select(
    config: Config,
    paths: Sequence[str | os.PathLike[str]],
    errors: tuple[str, ...],
    prefix: str,
    helpers: tuple[str, ...],
) -> dict[str | None, Scan]:
    """A path inside a head is scanned as that head, so that its keys are the catalogue's."""
    sources = tuple(relative(config.root / path, config.root) for path in paths)
    scans: dict[str | None, Scan] = {}
    if config.table.get("rejections"):
        from truegreen.rejections.settings import RejectionSettings

        for name, head in config.section("rejections", RejectionSettings).heads.items():
            asked = errors or head.errors, prefix or head.prefix, (*head.helpers, *helpers)
            found = scan(config.root, ScanSettings(head.sources, *asked))
            if (found := _within(found, sources) if sources else found).files or not sources:
                scans[name] = found
    covered = [path for found in scans.values() for path in found.files]
    others = tuple(each for each in sources if not any(map(path_matcher([each]), covered)))
    if others or not scans:
        scans[None] = scan(config.root, ScanSettings(others or (".",), errors, prefix, helpers))
    return scans


def _within(found: Scan, sources: Sequence[str]) -> Scan:
    is_wanted = path_matcher(sources)
    return replace(
        found,
        sites=[each for each in found.sites if is_wanted(each.path)],
        left_out=[each for each in found.left_out if is_wanted(each.path)],
        files=[each for each in found.files if is_wanted(each)],
        findings=[each for each in found.findings if is_wanted(each.path or "")],
    )


def scan_gaps(head: str | None, found: Scan) -> Iterator[Finding]:
    """Why the sites may not be all that there are."""
    yield from found.findings
    if not found.files:
        message = f"no Python or Go source file was found{f' for {head}' if head else ''}"
        yield Finding(
            "no-sources", "unmeasured", message, fix="check the paths; tests are left out"
        )


def idle_helpers(settings: ScanSettings, found: Scan) -> list[str]:
    """The listed helpers that nothing in the sources calls."""
    used = {last_name(site.error) for site in found.sites if site.kind == "helper"}
    return [name for name in settings.helpers if last_name(name.strip()) not in used]


def suggested_helpers(found: Scan) -> Iterator[Finding]:
    """Functions that seem to raise whatever message they are given, and so hide many sites."""
    listed = {last_name(site.error) for site in found.sites if site.kind == "helper"}
    sites_in = Counter((site.path, site.function) for site in found.sites)
    for site in found.sites:
        name, calls = last_name(site.function), len(site.evidence.callers)
        if name in listed or calls < _FEWEST_HELPER_CALLS or sites_in[site.path, site.function] > 2:
            continue
        takes_text = not site.fragments or "".join(site.fragments) != site.message
        # An error that is raised on catching another gets its text from that one.
        takes_text &= not any(each.startswith("if in except") for each in site.evidence.guard)
        with_message = found.functions.calls_with_a_message(site.path, site.function)
        if takes_text and with_message >= max(_FEWEST_HELPER_CALLS, calls / 2):
            listed.add(name)
            message = (
                f"`{name}` is given its message by {counted(with_message, 'call')}, which count as"
                f' one site; to tell them apart, set helpers = ["{name}"] or pass --helper {name}'
            )
            yield Finding("suggested-helper", "note", message, site.path, site.line)


def list_sites(scans: Mapping[str | None, Scan], with_data: bool) -> Report:
    gaps = [gap for head, found in scans.items() for gap in scan_gaps(head, found)]
    sites = [(head, site) for head, found in scans.items() for site in found.sites]
    left_out = [each for found in scans.values() for each in found.left_out]
    files = {path for found in scans.values() for path in found.files}
    counts = {"sites": len(sites), "files": len(files), "left_out": len(left_out)}
    summary = f"{counted(len(sites), 'site')} in {counted(len(files), 'file')}"
    notes = [Finding("no-site", "note", each.reason, each.path, each.line) for each in left_out]
    notes += [each for found in scans.values() for each in suggested_helpers(found)]
    return Report(
        "rejections",
        "unmeasured" if gaps else "done",
        gaps + notes,
        counts,
        summary,
        [line for _, site in sites for line in _lines(site)],
        {"sites": [_listed(*each) for each in sites]} if with_data else {},
    )


def _listed(head: str | None, site: Site) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(site)
    return {"head": head, "site": fields.pop("key"), **fields}


def _lines(site: Site) -> Iterator[str]:
    yield f"{site.path}:{site.line}: {site.key}"
    yield f"    message  {site.message}"
    for condition in site.evidence.guard:
        yield f"    guard    {condition}"
    if callers := list(dict.fromkeys(each.function for each in site.evidence.callers)):
        more = f" and {len(callers) - _MOST_CALLERS:,} more" if callers[_MOST_CALLERS:] else ""
        yield f"    callers  {', '.join(callers[:_MOST_CALLERS])}{more}"
