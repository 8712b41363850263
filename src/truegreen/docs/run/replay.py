"""Replaying pages in order: the setup pages first, and each other page in a shell of its own."""

from collections.abc import Sequence
from functools import partial

from truegreen.core.findings import Progress
from truegreen.core.step_errors import StepError
from truegreen.docs.model import Entry, Recipe, Results
from truegreen.docs.pages import Page
from truegreen.docs.read.recipe_cache import recipes_of
from truegreen.docs.run.before_page import run_before_page
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.dry_run import usual_port
from truegreen.docs.run.live_step import LiveSteps
from truegreen.docs.run.loop import PageLoop
from truegreen.docs.run.negative_control import check_control
from truegreen.docs.session.filters.jq_command import check_program


class Replay:
    """`run` may be called more than once. The setup pages are replayed only the first time."""

    def __init__(self, context: RunContext, setup: Sequence[Page], *, transcript: bool) -> None:
        self.context = context
        self._settings = context.settings
        self._setup = recipes_of(context.config.root, setup, context.settings)
        self._new_steps = partial(LiveSteps, context, transcript=transcript)
        self.has_run_setup = False
        self._has_run_page = False
        self._check_fail_if()

    def run(self, pages: Sequence[Page], progress: Progress) -> Results:
        context, steps, results = self.context, self._new_steps(), Results()
        answered = self._answered()
        read = recipes_of(context.config.root, pages, self._settings)
        counted = read if self.has_run_setup else self._setup + read
        results.markers = sum(each.is_marked for _, recipes in counted for each in recipes)
        if not self.has_run_setup:
            results.entries += self._run_setup(steps)
        for page, recipes in read:
            if any(recipe.actions for recipe in recipes):
                progress(f"replaying {page.path}")
                self._restart_if_fresh(steps, results)
                if self._settings.before_page and (failure := run_before_page(context, page.path)):
                    results.entries += [failure, *(x for each in recipes for x in each.findings)]
                    continue
            results.entries += self._run_page(page, recipes, steps)
        sender = steps.sender
        results.requests, results.exercised = sender.requests, sender.exercised
        do_counts_agree = sender.requests == self._answered() - answered
        check_control(context, sender.used, do_counts_agree, results)
        return results

    def close(self) -> None:
        self.context.close()

    def _run_page(
        self, page: Page, recipes: list[Recipe], steps: LiveSteps, *, is_setup: bool = False
    ) -> list[Entry]:
        if not recipes:
            return []
        context = self.context
        shell = context.new_shell(page.path)
        entries = list(
            PageLoop(context, shell, steps, usual_port(context, page, recipes)).run(recipes)
        )
        if is_setup:
            context.after_setup = shell
        return entries

    def _run_setup(self, steps: LiveSteps) -> list[Entry]:
        self.context.after_setup, self.has_run_setup = None, True
        return [
            entry
            for page, recipes in self._setup
            for entry in self._run_page(page, recipes, steps, is_setup=True)
        ]

    def _restart_if_fresh(self, steps: LiveSteps, results: Results) -> None:
        if self._settings.fresh and self._has_run_page:
            for target in self.context.targets.values():
                target.restart()
            if entries := self._run_setup(steps):
                results.add_unseen(entries)
        self._has_run_page = True

    def _check_fail_if(self) -> None:
        """Refuse a filter that cannot run, as it would never find an error."""
        try:
            if self._settings.fail_if:
                check_program(self._settings.fail_if, self.context.sandbox)
        except StepError as problem:
            self.close()
            raise self.context.config.refusal("docs.fail_if", f"fail_if: {problem}") from None

    def _answered(self) -> int:
        return sum(target.answered for target in self.context.targets.values())
