"""Reading and preparing what comes next, while a target is answering what came before."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from truegreen.curl.errors import CurlProblem
from truegreen.docs.pages import Page
from truegreen.docs.recipes.model import Recipe, Step
from truegreen.docs.recipes.reading import read_recipes
from truegreen.docs.replay.preparing import Prepared
from truegreen.docs.replay.setting import Setting
from truegreen.docs.replay.stage import Stage

# The same work twice in a row costs far less the second time, when its code is in the CPU's cache.
_AT_ONCE = 2


class Lookahead:
    def __init__(self, setting: Setting, pages: Sequence[Page]) -> None:
        self._setting = setting
        self._unread = (
            (page, recipe) for page in pages for recipe in read_recipes(page, setting.settings)
        )
        self._recipes: deque[tuple[Page, Recipe]] = deque()
        self._steps: deque[tuple[Page, Recipe, Step]] = deque()
        self._current: tuple[Page, Stage] | None = None
        # Each with the version of its page's shell for which it holds.
        self._ready: dict[Step, tuple[int, Prepared]] = {}

    def __iter__(self) -> Iterator[tuple[Page, Recipe]]:
        while self._recipes or self.read(1):
            yield self._recipes.popleft()

    def read(self, count: int) -> bool:
        """Whether there were any recipes left."""
        before = len(self._recipes)
        for page, recipe in islice(self._unread, count):
            self._recipes.append((page, recipe))
            for action in () if recipe.options.skip else recipe.actions:
                if isinstance(action, Step):
                    self._steps.append((page, recipe, action))
        return len(self._recipes) > before

    def prepare(self, page: Page, recipe: Recipe, step: Step, stage: Stage) -> Prepared:
        """Raises `CurlProblem`."""
        while self._steps and self._steps.popleft()[2] is not step:
            pass
        self._current = page, stage
        ready = self._ready.pop(step, None)
        if ready and ready[0] == stage.version:
            return ready[1]
        return self._prepared(page, recipe, step, stage)

    def work(self) -> None:
        if self._ready or not self._steps or not self._current:
            if len(self._steps) < 2 * _AT_ONCE:
                self.read(_AT_ONCE)
            return
        current, stage = self._current
        with suppress(CurlProblem):
            for page, recipe, step in islice(self._steps, _AT_ONCE):
                if page is current:
                    self._ready[step] = stage.version, self._prepared(page, recipe, step, stage)

    def _prepared(self, page: Page, recipe: Recipe, step: Step, stage: Stage) -> Prepared:
        setting = self._setting
        return setting.preparer.prepare(
            step, recipe.is_marked, stage, lambda: setting.usual_port(page)
        )
