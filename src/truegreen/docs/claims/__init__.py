"""What pages claim besides their recipes: anchors, routes, defaults and counts.

Every run passes through here, so a kind's code is loaded only once a page seems to need it.
"""

from collections.abc import Collection, Sequence

from truegreen.core.config import Config
from truegreen.core.findings import Progress, Tally
from truegreen.docs.claims.hints import may_claim
from truegreen.docs.pages import Page
from truegreen.docs.settings import KINDS, DocsSettings, Kind
from truegreen.http.target import Target


def check_claims(
    config: Config,
    settings: DocsSettings,
    pages: list[Page],
    kinds: Collection[Kind],
    targets: Sequence[Target],
    exercised: Collection[tuple[str, str]],
    progress: Progress,
) -> Tally:
    """`targets` are open, the main one first. `exercised` has each request's method and path."""
    tally = Tally(counts={kind: 0 for kind in KINDS if kind != "recipes"})
    claims = {}
    likely = _worth_reading(pages, kinds)
    if likely:
        from truegreen.docs.claims.reading import read_claims

        progress("reading links and claims")
        claims = read_claims(config.root, likely, settings.slugs or "github")
    if "anchors" in kinds and claims:
        from truegreen.docs.claims.anchors import check_anchors

        tally.add(check_anchors(config.root, settings, pages, claims))
    if "routes" in kinds and (
        settings.openapi
        or any(target.worker for target in targets)
        or any(each.requests for each in claims.values())
    ):
        from truegreen.docs.claims.routes import check_routes

        progress("checking routes")
        mentions = {path: each.requests for path, each in claims.items()}
        sent = exercised if "recipes" in kinds else None
        tally.add(check_routes(config, settings, mentions, targets, sent))
    if ("defaults" in kinds or "counts" in kinds) and (
        "recipes" not in kinds or any(each.values for each in claims.values())
    ):
        from truegreen.docs.claims.values import check_values, misspelt_claims

        progress("checking defaults and counts")
        values = {path: each.values for path, each in claims.items()}
        tally.add(check_values(config, settings, values, kinds, targets))
        # A replay reports these among its own markers.
        tally.findings += [] if "recipes" in kinds else misspelt_claims(pages)
    if tally.findings:
        from truegreen.docs.claims.quoting import with_sources

        tally.findings = with_sources(tally.findings, pages)
    return tally


def _worth_reading(pages: list[Page], kinds: Collection[Kind]) -> list[Page]:
    likely = []
    for page in pages:
        if may_claim(page, kinds):
            likely.append(page)
        if 2 * len(likely) > len(pages):
            # Links will lead to many of the others, whose anchors are then cached too.
            return pages
    return likely
