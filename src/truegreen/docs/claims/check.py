"""Running each kind of claim check on a set of pages."""

from collections.abc import Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.files import decode
from truegreen.core.findings import Finding, Progress, Tally
from truegreen.docs.claims.links.check import check_links
from truegreen.docs.claims.page_claims import PageClaims, read_claims
from truegreen.docs.claims.prefilter import worth_parsing
from truegreen.docs.claims.routes.check import check_routes
from truegreen.docs.claims.routes.sources import KnownRoutes, known_routes
from truegreen.docs.claims.values.check import check_values, misspelt_claims
from truegreen.docs.model import Results
from truegreen.docs.pages import Page
from truegreen.docs.settings import KINDS, DocsSettings
from truegreen.http.target import Target
from truegreen.markup.formats import with_newlines

# A longer line is not quoted. Cutting it short could leave half a secret, which masking would miss.
_LONGEST_LINE = 400


class WrittenClaims(Struct):
    """What the pages claim outside their recipes, and the findings on their links."""

    pages: list[Page]
    by_page: dict[str, PageClaims]
    links: Tally


def read_written_claims(
    config: Config, settings: DocsSettings, pages: list[Page], progress: Progress
) -> WrittenClaims:
    """Read the pages' claims and check their links. This needs no target."""
    pages, kinds = [page for page in pages if page.description is None], settings.checked_kinds
    progress("reading links and claims")
    claims = read_claims(config.root, worth_parsing(pages, kinds), settings.slugs or "github")
    has_links = "anchors" in kinds and claims
    return WrittenClaims(
        pages, claims, check_links(config.root, settings, pages, claims) if has_links else Tally()
    )


def check_claims(
    config: Config,
    settings: DocsSettings,
    written: WrittenClaims,
    targets: Sequence[Target],
    results: Results,
    progress: Progress,
) -> Tally:
    """Check the routes, schemas and cited values, and give the findings with those on links.

    `targets` are already open, the main one first. `results` are those of the recipes.
    """
    pages, claims, kinds = written.pages, written.by_page, settings.checked_kinds
    tally = Tally(counts={kind: 0 for kind in KINDS if kind != "recipes"})
    tally.add(written.links)
    needs_routes = "routes" in kinds or ("schemas" in kinds and settings.openapi)
    known = known_routes(config, settings, targets) if needs_routes else KnownRoutes()
    if "routes" in kinds:
        progress("checking routes")
        mentions = {path: each.requests for path, each in claims.items()}
        has_replayed = "recipes" in kinds and (targets or results.exercised)
        sent = results.exercised if has_replayed else None
        tally.add(check_routes(known, settings, mentions, sent))
    if "schemas" in kinds:
        # A run with routes has already reported a description that the target did not serve.
        tally.findings += [] if "routes" in kinds else known.failures
    if "schemas" in kinds and known.description:
        from truegreen.docs.claims.schemas.check import check_schemas

        progress("checking examples against the description")
        prefix = targets[0].prefix if targets else ""
        tally.add(check_schemas(known.description, settings, results.steps, prefix))
    if "defaults" in kinds or "counts" in kinds:
        progress("checking defaults and counts")
        values = [claim for each in claims.values() for claim in each.values]
        tally.add(check_values(config, settings, values, kinds, targets))
        # A run with recipes has already reported these as bad markers.
        tally.findings += [] if "recipes" in kinds else misspelt_claims(pages)
    tally.findings = _with_sources(tally.findings, pages)
    return tally


def _with_sources(findings: list[Finding], pages: list[Page]) -> list[Finding]:
    """The findings, each with the text of the line that it is about."""
    by_path = {path: content for page in pages for path, content in page.files.items()}

    @cache
    def lines_of(path: str) -> list[str]:
        return with_newlines(decode(by_path[path], path)).split("\n")

    def quoted(finding: Finding) -> Finding:
        if finding.path not in by_path or not finding.line or finding.outcome == "note":
            return finding
        source = "".join(lines_of(finding.path)[finding.line - 1 : finding.line])
        return replace(finding, source=source) if len(source) <= _LONGEST_LINE else finding

    return list(map(quoted, findings))
