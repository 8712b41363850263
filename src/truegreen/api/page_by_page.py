"""The docs gate one page at a time, for a test runner."""

from contextlib import ExitStack

from msgspec.structs import replace

from truegreen.api.docs import docs_settings, open_docs
from truegreen.api.refusals import reports_refusals
from truegreen.core.config import Config
from truegreen.core.findings import Report, no_progress
from truegreen.docs.claims.reading import read_claims
from truegreen.docs.gate import DocsGate, nothing_replayed
from truegreen.docs.listing import list_steps
from truegreen.docs.pages import read_setup, select_pages
from truegreen.docs.settings import KINDS


class PageByPage:
    """Targets start with the first page, and stay up until `close`. Raises `Refusal`."""

    def __init__(self, config: Config) -> None:
        self.root = config.root
        self._config = config
        self._settings = docs_settings(config, {})
        self._kinds = self._settings.only or KINDS
        self._pages = {page.path: page for page in select_pages(config.root, self._settings).pages}
        self._with_recipes = self._pages_with_recipes()
        self.lacks_recipes = "recipes" in self._kinds and not self._with_recipes
        claiming = self._with_recipes | self._pages_with_other_claims()
        # Those that claim anything, in order.
        self.pages = [path for path in self._pages if path in claiming]
        self.lacks_recipes |= not self.pages
        self._stack = ExitStack()
        self._gate: DocsGate | None = None

    @reports_refusals("docs")
    def check(self, path: str | None, app: object = None) -> Report:
        """`app` is a WSGI or ASGI app, or a server's URL. No `path` stands for the lack of any."""
        if path is None:
            finding = nothing_replayed(self._settings, list(self._pages.values()))
            return Report("docs", "unmeasured", [finding])
        self._gate = self._gate or self._open(app)
        is_recipes = path in self._with_recipes
        return self._gate.check([self._pages[path]], path.__eq__, needs_recipes=is_recipes)

    def close(self) -> None:
        self._gate = None
        self._stack.close()

    def _open(self, app: object) -> DocsGate:
        settings, main = self._settings, None
        if isinstance(app, str):
            settings = replace(settings, app=None, serve=None, url=app)
        elif app is not None:
            from truegreen.http.in_process import in_process

            main = self._stack.enter_context(
                in_process(app, settings.timeout, len(settings.services))
            )
        return self._stack.enter_context(open_docs(self._config, settings, main))

    def _pages_with_recipes(self) -> set[str]:
        if "recipes" not in self._kinds:
            return set()
        setup = read_setup(self.root, self._settings)
        pages = [page for page in self._pages.values() if page not in setup]
        listing = list_steps(self._config, self._settings, setup, pages, no_progress)
        paths = {step["path"] for step in listing.extra["steps"] if not step["left_out"]}
        paths |= {each.path for each in listing.findings if each.outcome == "fail"}
        return paths - {page.path for page in setup}

    def _pages_with_other_claims(self) -> set[str]:
        from truegreen.docs.claims.anchors import check_anchors

        settings, kinds, pages = self._settings, self._kinds, list(self._pages.values())
        claims = read_claims(self.root, pages, settings.slugs or "github")
        knows_routes = "routes" in kinds and settings.openapi
        found = set()
        for page in pages:
            its = claims[page.path]
            links = (
                check_anchors(self.root, settings, [page], claims)
                if its.links and "anchors" in kinds
                else None
            )
            has_values = its.values and ("defaults" in kinds or "counts" in kinds)
            if (
                has_values
                or (its.requests and knows_routes)
                or (
                    links and (links.held or any(each.outcome == "fail" for each in links.findings))
                )
            ):
                found.add(page.path)
        return found
