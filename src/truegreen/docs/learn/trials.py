"""Replaying the docs under a config that has not been written yet."""

from collections.abc import Callable, Sequence
from contextlib import closing

from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Progress
from truegreen.docs.learn.lessons import Lesson, with_lessons
from truegreen.docs.model import StepResult
from truegreen.docs.pages import select_pages
from truegreen.docs.recipe_stage import UNTRUSTED, RecipeStage, RunOptions, can_restart
from truegreen.docs.run.stopped_target import STOPS_TARGET
from truegreen.docs.run.targets import Targets
from truegreen.docs.settings import DocsSettings


class Run(Struct):
    """The outcome of one trial replay."""

    steps: list[StepResult]
    # The findings which say that the run cannot be trusted, such as a target that did not start.
    failures: list[Finding]


class TrialRuns:
    """Replays the docs with lessons added to the config, and caches the runs by their settings.

    Each run starts its own targets. `settings_of` adds the command line's overrides to a config. A
    target at a `url` keeps its state, so the docs are then replayed only once, and that run stands
    for every other.
    """

    def __init__(
        self, config: Config, settings_of: Callable[[Config], DocsSettings], progress: Progress
    ) -> None:
        self._config = config
        self._settings_of = settings_of
        self._progress = progress
        self._runs: dict[str, list[Run]] = {}
        settings = settings_of(config)
        self.pages = select_pages(config.root, settings).pages
        self.can_repeat = can_restart(settings)
        self.count = 0

    def settings(self, lessons: Sequence[Lesson]) -> DocsSettings:
        return self._settings_of(self._config_with(lessons))

    def sets(self, key: str) -> bool:
        """Whether the user's config has this key already."""
        return key in self._config.table.get("docs", {})

    def dry_run(self, lessons: Sequence[Lesson]) -> Run:
        return self._replay(lessons, self.settings(lessons), dry=True)

    def runs(self, lessons: Sequence[Lesson], count: int = 2) -> list[Run]:
        """At least `count` runs with these lessons, if the targets can be restarted."""
        settings = self.settings(lessons)
        runs = self._runs.setdefault(repr(settings) if self.can_repeat else "", [])
        while len(runs) < (count if self.can_repeat else 1):
            self.count += 1
            runs.append(self._replay(lessons, settings, dry=False))
        return runs

    def _config_with(self, lessons: Sequence[Lesson]) -> Config:
        table = self._config.table
        docs = with_lessons(table.get("docs", {}), lessons)
        return replace(self._config, table=table | {"docs": docs})

    def _replay(self, lessons: Sequence[Lesson], settings: DocsSettings, *, dry: bool) -> Run:
        config, label = self._config_with(lessons), "" if dry else f"run {self.count}: "
        with (
            closing(Targets(config, _without_targets(settings) if dry else settings)) as targets,
            closing(RecipeStage(config, settings, targets, RunOptions())) as stage,
        ):
            replay = stage.dry_run if dry else stage.run
            results = replay(self.pages, lambda activity: self._progress(label + activity))
            failures = [stage.masking.mask_finding(x) for x in results.findings if _is_failure(x)]
            return Run(results.steps, failures)


def _without_targets(settings: DocsSettings) -> DocsSettings:
    return replace(settings, app=None, serve=None, url=None, services={}, fresh=False)


def _is_failure(finding: Finding) -> bool:
    return finding.code in UNTRUSTED and finding.cause != STOPS_TARGET
