"""Reading, preparing and queueing what comes next, while a target is answering what came before."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from truegreen.curl.errors import CurlProblem
from truegreen.docs.pages import Page
from truegreen.docs.recipes.model import Action, Recipe, Step
from truegreen.docs.recipes.site import recipes_of
from truegreen.docs.replay.preparing import Prepared
from truegreen.docs.replay.queueing import is_one_exchange, open_ids
from truegreen.docs.replay.setting import Setting
from truegreen.docs.replay.stage import Stage
from truegreen.http.target import Target

# The same work costs far less the second time in a row, when its code is in the CPU's cache.
_AT_ONCE = 2


class Lookahead:
    def __init__(
        self, setting: Setting, pages: Sequence[Page], targets: Mapping[str, Target]
    ) -> None:
        self._setting = setting
        self._targets = targets
        self._depth = max((target.queue_depth for target in targets.values()), default=0)
        site = recipes_of(setting.config.root, pages, setting.settings, self.is_early)
        self._unread = ((page, recipe) for page, recipes in site for recipe in recipes)
        self._recipes: deque[tuple[Page, Recipe]] = deque()
        # What is still to run, and is not in a target's queue.
        self._coming: deque[tuple[Page, Recipe, Action]] = deque()
        self._current: tuple[Page, Stage] | None = None
        # Each with the version of its page's shell for which it holds.
        self._ready: dict[Step, tuple[int, Prepared]] = {}
        self._queued: deque[tuple[Prepared, list[str] | None]] = deque()

    def __iter__(self) -> Iterator[tuple[Page, Recipe]]:
        while self._recipes or self.read(1):
            yield self._recipes.popleft()

    def is_early(self) -> bool:
        """Whether some target is still starting."""
        return any(target.is_starting() for target in self._targets.values())

    def read(self, count: int) -> bool:
        """Whether there were any recipes left."""
        before = len(self._recipes)
        for page, recipe in islice(self._unread, count):
            self._recipes.append((page, recipe))
            for action in recipe.actions:
                self._coming.append((page, recipe, action))
        return len(self._recipes) > before

    def prepare(self, page: Page, recipe: Recipe, step: Step, stage: Stage) -> Prepared:
        """For the step whose turn it is. Raises `CurlProblem`."""
        self._current = page, stage
        if not self._queued:
            while self._coming[0][2] is not step:
                self._coming.popleft()
        # A queue is filled again before it runs dry, so that the target does not wait.
        if self._depth and len(self._queued) <= 1 + self._depth // 4:
            self._fill_queue(page, stage)
        if self._queued:
            return self._queued.popleft()[0]
        self._coming.popleft()
        try:
            return self._prepared(page, recipe, step, stage)
        finally:
            self._ready.pop(step, None)

    def work(self) -> None:
        if self._queued:
            # The next page is read while the target works through the end of this one.
            if len(self._coming) < self._depth:
                self.read(self._depth)
        elif self._ready or not self._coming or not self._current:
            if len(self._coming) < 2 * _AT_ONCE:
                self.read(_AT_ONCE)
        else:
            current, stage = self._current
            with suppress(CurlProblem):
                for page, recipe, action in islice(self._coming, _AT_ONCE):
                    if page is not current or not isinstance(action, Step) or recipe.options.skip:
                        break
                    self._prepared(page, recipe, action, stage)

    def _fill_queue(self, page: Page, stage: Stage) -> None:
        """One target has a queue at a time: each keeps only its own requests in order."""
        queued = self._queued
        service = next(iter(queued[0][0].services.values())) if queued else None
        ids = [each for _, its_ids in queued for each in its_ids or ()]
        while len(queued) < self._depth and not (queued and queued[-1][1] is None):
            if not (candidate := self._next_exchange(page, stage)):
                break
            step, recipe, prepared = candidate
            transfer = prepared.invocation.transfers[0]
            if service not in (None, its_service := prepared.services[transfer.origin]):
                break
            target = self._targets.get(its_service)
            if (
                not target
                or any(each in prepared.text for each in ids)
                or not target.queue(transfer.request)
            ):
                break
            service = its_service
            queued.append((prepared, open_ids(step, recipe.options, prepared)))
            ids += queued[-1][1] or ()
            self._coming.popleft()
            del self._ready[step]

    def _next_exchange(self, current: Page, stage: Stage) -> tuple[Step, Recipe, Prepared] | None:
        if not self._coming:
            return None
        page, recipe, action = self._coming[0]
        if page is not current or not isinstance(action, Step) or recipe.options.skip:
            return None
        try:
            prepared = self._prepared(page, recipe, action, stage)
        except CurlProblem:
            return None
        return (
            (action, recipe, prepared)
            if is_one_exchange(action, recipe.options, prepared)
            else None
        )

    def _prepared(self, page: Page, recipe: Recipe, step: Step, stage: Stage) -> Prepared:
        version, ready = stage.version, self._ready.get(step)
        if ready is None or ready[0] != version:
            setting = self._setting
            prepared = setting.preparer.prepare(
                step, recipe.is_marked, stage, lambda: setting.usual_port(page)
            )
            ready = self._ready[step] = version, prepared
        return ready[1]
