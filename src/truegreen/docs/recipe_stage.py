"""The gate's first stage: replay the pages as the settings ask, and rate the failures."""

from collections.abc import Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Progress
from truegreen.core.wording import counted
from truegreen.docs.claims.routes.check import route_exists
from truegreen.docs.claims.routes.sources import KnownRoutes, known_routes
from truegreen.docs.model import Results
from truegreen.docs.pages import Page, Selection, read_setup, select_pages, site_pages
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.jobs import replay_in_parallel
from truegreen.docs.run.replay_pages import Replay
from truegreen.docs.run.step_rules import idle_rules
from truegreen.docs.run.targets import MAIN, Targets
from truegreen.docs.settings import DocsSettings
from truegreen.docs.verdicts.run_evidence import RouteExists
from truegreen.docs.verdicts.triage import triage

# After one of these, the run is not to be trusted, so it writes no file.
UNTRUSTED = frozenset(
    {
        "no-target",
        "settle-failed",
        "nothing-checked",
        "control-failed",
        "target-unavailable",
        "job-died",
    }
)


class RunOptions(Struct, frozen=True):
    """What is asked of a run besides its verdict."""

    transcript: bool = False
    update: bool = False
    # With `update`: only show what it would write.
    dry_run: bool = False
    baseline: str | None = None
    # Stop after the step on this line.
    until_line: int | None = None


class RecipeStage:
    """Replays the recipes of a set of pages, and rates their failures.

    The ledger is not yet applied to its results, and their findings are not yet masked.
    """

    def __init__(
        self, config: Config, settings: DocsSettings, targets: Targets, options: RunOptions
    ) -> None:
        self._config = config
        self._settings = settings
        self._targets = targets
        self._options = options
        self._kinds = settings.checked_kinds
        setup = read_setup(config.root, settings) if "recipes" in self._kinds else []
        self.setup = {page.path: page for page in setup}
        self._selected: list[Page] | None = None
        self._replay = self._new_replay(targets)
        self.masking = self._replay.context.masking

    @property
    def has_run_setup(self) -> bool:
        return self._replay.has_run_setup

    def select_pages(self) -> Selection:
        """Load the pages that the settings choose, and keep them for `is_whole_site`."""
        selection = select_pages(self._config.root, self._settings)
        self._selected = selection.pages
        return selection

    def read_ahead(self, pages: Sequence[Page]) -> None:
        self._replay.read_ahead(pages)

    def run(self, pages: Sequence[Page], progress: Progress) -> Results:
        results = self._run_pages([x for x in pages if x.path not in self.setup], progress)
        triage(results, self._router(), self.setup, is_fresh=self._settings.fresh)
        rules = self._settings.steps
        # Only a run of all pages can tell that an entry of `[[docs.steps]]` covers nothing.
        if len(results.rules_used) < len(rules) and results.steps and self.is_whole_site(pages):
            results.entries += idle_rules(rules, results.rules_used)
        return results

    def rerun(self, pages: Sequence[Page], progress: Progress) -> Results | None:
        """Replay on restarted targets, to see what varies. `None` if that cannot be done."""
        if not can_restart(self._settings):
            return None
        self._targets.restart()
        results = self.run(pages, progress)
        return results if results.blocking_codes.isdisjoint(UNTRUSTED) else None

    def dry_run(self, pages: Sequence[Page], progress: Progress) -> Results:
        return self._replay.dry_run([x for x in pages if x.path not in self.setup], progress)

    def is_whole_site(self, pages: Sequence[Page]) -> bool:
        """Whether a run of `pages` goes through every step of the docs."""
        paths, site = {page.path for page in pages}, self._site_pages()
        return not self._options.until_line and all(page.path in paths for page in site)

    def close(self) -> None:
        self._replay.close()

    def _run_pages(self, pages: Sequence[Page], progress: Progress) -> Results:
        if "recipes" not in self._kinds:
            # Nothing is sent, but the `schemas` check needs each step's request to validate it.
            # A dry run gives those. Its findings are about recipes, so they are dropped.
            is_needed = "schemas" in self._kinds and self._settings.openapi
            steps = self.dry_run(pages, progress).steps if is_needed else []
            return Results([replace(step, finding=None) for step in steps])
        targets, options = self._targets, self._options
        if self._settings.all and not targets.by_service:
            return _without_target(self.dry_run(pages, progress))
        if min(self._settings.jobs, len(pages)) > 1:
            own = self._replay, targets
            return replay_in_parallel(pages, own, self._new_replay, progress, options.transcript)
        return self._replay.run(
            targets, pages, progress, transcript=options.transcript, until_line=options.until_line
        )

    def _new_replay(self, targets: Targets) -> Replay:
        context = RunContext(self._config, self._settings, targets.by_service)
        return Replay(context, list(self.setup.values()), self._site_pages)

    def _site_pages(self) -> Sequence[Page]:
        return site_pages(self._config, self._settings, self._selected)

    def _router(self) -> RouteExists:
        """Build the test for whether a step's route exists. Routes are listed on first use."""

        @cache
        def routes_of(service: str) -> KnownRoutes:
            # The description is the main target's.
            settings = self._settings if service == MAIN else replace(self._settings, openapi=None)
            return known_routes(self._config, settings, [self._targets.by_service[service]])

        return lambda step: route_exists(routes_of(step.service), step.method, step.target)


def can_restart(settings: DocsSettings) -> bool:
    """Whether the run starts every target itself, so that it can replay from the same state."""
    targets = [each for each in (settings, *settings.services.values()) if each.kinds]
    return bool(targets) and not any(each.url for each in targets)


def _without_target(results: Results) -> Results:
    """Add the finding for the steps of a dry run that only lacked a target."""
    if ready := [step for step in results.steps if not step.problem]:
        message = f"{counted(len(ready), 'step')} could be sent, but there is no target"
        fix = "give --app MODULE:ATTR, --serve COMMAND or --url URL, or set one under [docs]"
        results.entries.append(Finding("no-target", "unmeasured", message, fix=fix))
    return results
