"""Which local port the docs usually give the main target. Another one may be another service."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache

from msgspec.structs import replace

from truegreen.docs.model import Recipe, StepResult
from truegreen.docs.pages import Page
from truegreen.docs.read.recipe_cache import recipes_of
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.dry_run import dry_run_pages
from truegreen.docs.run.hosts import Routing
from truegreen.docs.run.targets import MAIN
from truegreen.http.addresses import is_loopback

# A colon and a port, or the start of a variable for one. The colon makes this quick to search for.
_PORT = rb""":["']?(\d+|[$<{A-Z])"""
# What has to stand before such a port: a local host, a placeholder, or nothing, as in HTTPie's
# `:3000`. The pattern ends with the port's first character.
_LOCAL_HOST = (
    rb"""(?:(?:localhost|127\.[\d.]++|0\.0\.0\.0|::1\]|\$\w++|[}>])["']?:["']?."""
    rb"|(?:[A-Z]{3}| ):\d)\Z"
)
_LONGEST_HOST = 80


class MainPort:
    """Finds the port that most steps are addressed to, by counting them in a dry run.

    `site` gives all the pages of the docs, and is called only if an unmarked step could need it.
    Ports in URLs that the server returns are ignored.
    """

    def __init__(
        self, context: RunContext, setup: Sequence[Page], site: Callable[[], Sequence[Page]]
    ) -> None:
        self._context = context
        self._setup = setup
        self._site = site
        self._given = " ".join(context.given.values()).encode(errors="replace")
        self._of_site: list[int | None] = []
        self._scan = cache(_local_ports)

    def routing(self, page: Page, recipes: list[Recipe]) -> Routing:
        """Find a page's service and usual ports: its own for marked blocks, else the site's."""
        routing = Routing(self._context.service_of(page.path))
        kinds = {recipe.is_marked or routing.service != MAIN for recipe in recipes if recipe.steps}
        if True in kinds:
            routing = replace(routing, page_port=self._usual([page]))
        if False in kinds and self._ports_in([page]):
            if not self._of_site:
                site = {each.path: each for each in [*self._site(), page]}.values()
                mains = (each for each in site if self._context.service_of(each.path) == MAIN)
                self._of_site = [self._usual([each for each in mains if self._ports_in([each])])]
            routing = replace(routing, site_port=self._of_site[0])
        return routing

    def _ports_in(self, pages: Sequence[Page]) -> set[bytes]:
        """Scan the pages, the setup pages and the config's values for what may be a local port."""
        texts = [self._given, *(x for page in [*self._setup, *pages] for x in page.files.values())]
        return set().union(*map(self._scan, texts))

    def _usual(self, pages: Sequence[Page]) -> int | None:
        """The port that `hosts` lists, or else the commonest. `None` if the pages use only one."""
        written = self._ports_in(pages)
        if len(written) < 2 and all(map(bytes.isdigit, written)):
            return None
        ports: Counter[int] = Counter()
        for step in self._dry_run(pages):
            for origin in step.origins:
                if origin.port and is_loopback(origin.host):
                    service = self._context.hosts.configured(origin)
                    if service == MAIN:
                        return origin.port
                    ports[origin.port] += service is None
        return next((port for port, count in ports.most_common(1) if count), None)

    def _dry_run(self, pages: Sequence[Page]) -> list[StepResult]:
        """The steps of `pages`, from a dry run with no targets, so that `$BASE` adds no port."""
        config, settings = self._context.config, self._context.settings
        paths = {page.path for page in pages}
        setup = recipes_of(config.root, self._setup, settings)
        others = recipes_of(config.root, [x for x in pages if x not in self._setup], settings)
        with closing(RunContext(config, settings, {})) as context:
            results = dry_run_pages(context, setup, others, lambda page, recipes: Routing())
            entries = [entry for page, its in results if page.path in paths for entry in its]
        return [entry for entry in entries if isinstance(entry, StepResult)]


def _local_ports(text: bytes) -> set[bytes]:
    ports = set()
    for found in re.finditer(_PORT, text):
        start = found.start(1)
        before = text[max(start - _LONGEST_HOST, 0) : start + 1]
        if found[1] not in ports and re.search(_LOCAL_HOST, before):
            ports.add(found[1])
    return ports
