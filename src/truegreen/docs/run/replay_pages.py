"""Replaying pages in order: the setup pages first, and each other page in a shell of its own."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from truegreen.core.findings import Progress, Refusal
from truegreen.core.step_errors import StepError
from truegreen.docs.model import Entry, Recipe, Results, Step
from truegreen.docs.pages import Page
from truegreen.docs.read.recipe_cache import recipes_of
from truegreen.docs.read.unread_pages import unread_pages
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.dry_run import dry_run_pages
from truegreen.docs.run.live_step import LiveSteps
from truegreen.docs.run.loop import Performer, run_page
from truegreen.docs.run.main_port import MainPort
from truegreen.docs.run.negative_control import check_control
from truegreen.docs.run.targets import Targets
from truegreen.docs.run.user_commands import run_before_page
from truegreen.docs.session.filters.jq_command import check_program
from truegreen.docs.settings import SettleSettings


class Replay:
    """Runs a list of pages against the targets, and ends each run with the negative control.

    It can be used for several runs. The setup pages are replayed before the first, and again after
    any restart of a target. `site` gives all the pages of the docs, also if only some are replayed.
    """

    def __init__(
        self, context: RunContext, setup: Sequence[Page], site: Callable[[], Sequence[Page]]
    ) -> None:
        self.context = context
        self._settings = context.settings
        self._setup = recipes_of(context.config.root, setup, context.settings)
        self._ports = MainPort(context, setup, site)
        # The value of `Targets.restarts` when the setup pages last ran.
        self._set_up_at: int | None = None
        self._has_run_page = False
        self._read_ahead: dict[str, tuple[Page, list[Recipe]]] = {}
        self._check_filters()

    @property
    def has_run_setup(self) -> bool:
        return self._set_up_at is not None

    def read_ahead(self, pages: Sequence[Page]) -> None:
        """Read pages that will be run one at a time. Together they may come from the cache."""
        self._read_ahead = {page.path: (page, recipes) for page, recipes in self._read(pages)}

    def run(
        self,
        targets: Targets,
        pages: Sequence[Page],
        progress: Progress,
        *,
        transcript: bool = False,
        until_line: int | None = None,
    ) -> Results:
        """Replay `pages` in order. With `until_line`, each ends after the step on that line."""
        context, steps = self.context, LiveSteps(self.context, transcript=transcript)
        answered, results = self._answered(), Results()
        read = self._read(pages)
        self._plan_early(read)
        if not self.has_run_setup:
            targets.expect_pages(sum(any(x.actions for x in recipes) for _, recipes in read))
            results.count(recipes for _, recipes in self._setup)
            results.entries += unread_pages(context.config.root, self._settings)
            self._set_up(targets, steps, results)
        results.count(recipes for _, recipes in read)
        for page, recipes in read:
            if until_line:
                recipes = _up_to(until_line, page, recipes)
            if any(recipe.actions for recipe in recipes):
                progress(f"replaying {page.path}")
                self._isolate(targets, steps, results)
                if self._settings.before_page and (failure := run_before_page(context, page.path)):
                    results.entries += [failure, *(x for each in recipes for x in each.findings)]
                    continue
            results.entries += self._run_page(page, recipes, steps)
        self._restart_stopped(targets, steps)
        sender = steps.sender
        results.entries += steps.findings
        results.requests, results.exercised = sender.requests, sender.exercised
        results.rules_used = context.rules.used
        do_counts_agree = sender.requests + steps.settler.requests == self._answered() - answered
        check_control(context, sender.used, do_counts_agree, results)
        return results

    def dry_run(self, pages: Sequence[Page], progress: Progress) -> Results:
        """Go through the setup pages and `pages`, and send nothing."""
        context, results = self.context, Results()
        read = recipes_of(context.config.root, pages, self._settings)
        for page, entries in dry_run_pages(context, self._setup, read, self._ports.routing):
            progress(f"reading {page.path}")
            results.entries += entries
        results.count(recipes for _, recipes in self._setup + read)
        results.entries += unread_pages(context.config.root, self._settings)
        results.rules_used = context.rules.used
        return results

    def close(self) -> None:
        self.context.close()

    def _read(self, pages: Sequence[Page]) -> list[tuple[Page, list[Recipe]]]:
        ready = [self._read_ahead.pop(x.path) for x in pages if x.path in self._read_ahead]
        if [page for page, _ in ready] == list(pages):
            return ready
        return recipes_of(self.context.config.root, pages, self._settings)

    def _plan_early(self, read: list[tuple[Page, list[Recipe]]]) -> None:
        """Nothing waits for a target before its first request, so it may still be starting."""
        plans = self.context.preparer.early_plans
        plans.clear()
        for page, recipes in read:
            if recipes:
                plans.add(recipes, self.context.new_shell(page.path))

    def _run_page(
        self, page: Page, recipes: list[Recipe], performer: Performer, *, is_setup: bool = False
    ) -> list[Entry]:
        routing = self._ports.routing(page, recipes)
        return run_page(self.context, page.path, recipes, performer, routing, is_setup=is_setup)

    def _isolate(self, targets: Targets, steps: LiveSteps, results: Results) -> None:
        """Before a page: restart what needs it, and then replay the setup pages again."""
        self._restart_stopped(targets, steps)
        if self._settings.fresh and self._has_run_page:
            targets.restart()
        self._has_run_page = True
        if targets.restarts != self._set_up_at:
            self._set_up(targets, steps, results)

    def _restart_stopped(self, targets: Targets, steps: LiveSteps) -> None:
        for service in steps.sender.used:
            steps.stopped.check(service)
        if targets.restart_stopped():
            self.context.refresh_addresses()

    def _set_up(self, targets: Targets, steps: LiveSteps, results: Results) -> None:
        self.context.refresh_addresses()
        self.context.after_setup, self._set_up_at = None, targets.restarts
        entries = [
            entry
            for page, recipes in self._setup
            for entry in self._run_page(page, recipes, steps, is_setup=True)
        ]
        if entries:
            results.add_unseen(entries)

    def _check_filters(self) -> None:
        """Refuse a jq filter in the config that cannot run."""
        settings = self._settings
        filters = [("fail_if", settings.fail_if)]
        for table in (settings, *settings.services.values()):
            filters += (
                [("settle", table.settle.until)] if isinstance(table.settle, SettleSettings) else []
            )
        for key, program in filters:
            try:
                if program:
                    check_program(program, self.context.sandbox)
            except StepError as problem:
                self.close()
                raise self.context.config.refusal(f"docs.{key}", f"{key}: {problem}") from None

    def _answered(self) -> int:
        return sum(target.answered for target in self.context.targets.values())


def _up_to(line: int, page: Page, recipes: list[Recipe]) -> list[Recipe]:
    """The recipes up to the last step that starts on or before `line`, or else the first step."""
    own = [
        (index, position, action.line)
        for index, recipe in enumerate(recipes)
        for position, action in enumerate(recipe.actions)
        if isinstance(action, Step) and recipe.path == page.path
    ]
    if not own or line > page.content.count(b"\n") + 1:
        raise Refusal("bad-usage", "there is no step on this line", path=page.path, line=line)
    index, position, _ = ([each for each in own if each[2] <= line] or own[:1])[-1]
    return [
        *recipes[:index],
        replace(recipes[index], actions=recipes[index].actions[: position + 1]),
    ]
