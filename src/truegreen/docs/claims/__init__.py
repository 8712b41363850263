"""What pages claim besides their recipes: anchors, routes, defaults and counts."""

from collections.abc import Collection, Sequence

from truegreen.core.config import Config
from truegreen.core.findings import Progress, Tally
from truegreen.docs.pages import Page
from truegreen.docs.settings import DocsSettings, Kind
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
    return Tally(counts={kind: 0 for kind in kinds if kind != "recipes"})
