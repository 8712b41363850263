"""The docs gate one page at a time, for a test runner."""

from contextlib import ExitStack, closing

from msgspec.structs import replace

from truegreen.api.docs import docs_settings, open_docs
from truegreen.api.refusals import reports_refusals
from truegreen.core.config import Config
from truegreen.core.findings import Report, judge, no_progress
from truegreen.docs.claims.links.check import check_links
from truegreen.docs.claims.page_claims import PageClaims, read_claims
from truegreen.docs.gate import DocsGate, nothing_replayed
from truegreen.docs.pages import Page, read_setup, select_pages
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.replay_pages import Replay


class PageByPage:
    """Targets start with the first page, and stay up until `close`. Raises `Refusal`."""

    def __init__(self, config: Config) -> None:
        self.root = config.root
        self._config = config
        self._settings = docs_settings(config, {})
        self._kinds = self._settings.checked_kinds
        self._selection = select_pages(config.root, self._settings)
        self._pages = {page.path: page for page in self._selection.pages}
        self._with_recipes = self._pages_with_recipes()
        self.lacks_recipes = "recipes" in self._kinds and not self._with_recipes
        pages = list(self._pages.values())
        claims = read_claims(self.root, pages, self._settings.slugs or "github")
        claiming = self._with_recipes | {x.path for x in pages if self._has_claim(x, claims)}
        naming = {
            path for path, each in claims.items() if each.requests and "routes" in self._kinds
        }
        # Whether their claims can be checked shows only once the app is there to ask.
        self.only_naming_routes = naming - claiming
        # Those that claim anything, in order.
        self.pages = [path for path in self._pages if path in claiming or path in naming]
        self.silent_pages = [path for path in self._pages if path not in self.pages]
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

        def covers(doc: str) -> bool:
            """The first page answers for the ledger's rows about pages that are no test."""
            is_stray = path == self.pages[0] and doc not in self.pages
            return doc == path or (is_stray and self._selection.covers(doc))

        return self._gate.check([self._pages[path]], covers, needs_recipes=is_recipes)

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
        gate = self._stack.enter_context(open_docs(self._config, settings, main))
        gate.recipes.read_ahead([self._pages[x] for x in self.pages if x in self._with_recipes])
        return gate

    def _pages_with_recipes(self) -> set[str]:
        if "recipes" not in self._kinds:
            return set()
        setup = read_setup(self.root, self._settings)
        pages = list(self._pages.values())
        with closing(
            Replay(RunContext(self._config, self._settings, {}), setup, lambda: pages)
        ) as replay:
            results = replay.dry_run([page for page in pages if page not in setup], no_progress)
        files = {finding.path for finding in results.findings if finding.blocks_green}
        paths = {step.page for step in results.steps if step.state != "skipped"}
        paths |= {page.path for page in pages if not files.isdisjoint(page.files)}
        return paths - {page.path for page in setup}

    def _has_claim(self, page: Page, claims: dict[str, PageClaims]) -> bool:
        kinds, its = self._kinds, claims[page.path]
        if its.values and ("defaults" in kinds or "counts" in kinds):
            return True
        if not (its.links and "anchors" in kinds):
            return False
        # Links that only a site generator can resolve make no test.
        links = check_links(self.root, self._settings, [page], claims)
        return judge(links.findings, links.held) != "unmeasured"
