"""Reading and preparing what comes next, while a target is answering what came before."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

from truegreen.curl.errors import CurlProblem
from truegreen.docs.pages import Page
from truegreen.docs.recipes.model import Recipe, Step
from truegreen.docs.recipes.reading import read_recipes
from truegreen.docs.replay.preparing import Prepared
from truegreen.docs.replay.setting import Setting
from truegreen.docs.replay.stage import Stage


class Lookahead:
    def __init__(self, setting: Setting, pages: Sequence[Page]) -> None:
        self._setting = setting
        self._unread = (
            (page, recipe) for page in pages for recipe in read_recipes(page, setting.settings)
        )
        self._recipes: deque[tuple[Page, Recipe]] = deque()
        self._steps: deque[tuple[Page, Recipe, Step]] = deque()
        self._current: tuple[Page, Stage] | None = None
        self._ready: tuple[Step, Stage, int, Prepared] | None = None

    def __iter__(self) -> Iterator[tuple[Page, Recipe]]:
        while self._recipes or self.read_one():
            yield self._recipes.popleft()

    def read_one(self) -> bool:
        for page, recipe in self._unread:
            self._recipes.append((page, recipe))
            self._steps += (
                [] if recipe.options.skip else [(page, recipe, step) for step in recipe.steps]
            )
            return True
        return False

    def prepare(self, page: Page, recipe: Recipe, step: Step, stage: Stage) -> Prepared:
        """Raises `CurlProblem`."""
        while self._steps and self._steps.popleft()[2] is not step:
            pass
        self._current = page, stage
        ready, self._ready = self._ready, None
        if ready and ready[:3] == (step, stage, stage.version):
            return ready[3]
        return self._prepared(page, recipe, step, stage)

    def work(self) -> None:
        if not self._steps:
            self.read_one()
        if self._steps and self._current and not self._ready:
            page, stage = self._current
            if self._steps[0][0] is page:
                step = self._steps[0][2]
                with suppress(CurlProblem):
                    self._ready = step, stage, stage.version, self._prepared(*self._steps[0], stage)

    def _prepared(self, page: Page, recipe: Recipe, step: Step, stage: Stage) -> Prepared:
        setting = self._setting
        return setting.preparer.prepare(
            step, recipe.is_marked, stage, lambda: setting.usual_port(page)
        )
