"""Replaying pages in order, each in a shell of its own."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Progress
from truegreen.curl.errors import CurlProblem
from truegreen.docs.pages import Page
from truegreen.docs.recipes.model import Assign, Local, Recipe, Sleep, Step
from truegreen.docs.replay.control import check_control
from truegreen.docs.replay.lookahead import Lookahead
from truegreen.docs.replay.results import Replayed, Result
from truegreen.docs.replay.sending import Sender
from truegreen.docs.replay.setting import Setting
from truegreen.docs.replay.skipping import skip
from truegreen.docs.replay.stage import Stage
from truegreen.docs.replay.steps import StepRunner
from truegreen.docs.settings import DocsSettings
from truegreen.http.target import Target

_UNITS = {"s": 1, "m": 60, "h": 3600}


class Replay:
    """It may be run more than once; the setup pages are then replayed only the first time."""

    def __init__(
        self,
        config: Config,
        settings: DocsSettings,
        targets: dict[str, Target],
        setup: Sequence[Page],
        *,
        transcript: bool = False,
        update: bool = False,
    ) -> None:
        self._settings = settings
        self._targets = targets
        self._setup = setup
        self.setting = setting = Setting(config, settings, targets)
        self._sender = Sender(
            targets, setting.hosts, setting.preparer, setting.evidence, settings.timeout
        )
        self._steps = StepRunner(setting, self._sender, transcript=transcript, update=update)
        self._is_used = False
        if settings.fail_if:
            self._check_fail_if(config, settings.fail_if)

    def run(self, pages: Sequence[Page], progress: Progress) -> Replayed:
        replayed = Replayed()
        sender = self._sender
        self._steps.lost.clear()
        sent, answered = sender.requests, self._answered()
        if self.setting.after_setup is None:
            self._run_pages(self._setup, replayed, progress, is_setup=True)
        self._run_pages(pages, replayed, progress, is_setup=False)
        replayed.count("requests", sender.requests - sent)
        replayed.exercised |= sender.exercised
        sender.meanwhile = None
        is_agreed = sender.requests - sent == self._answered() - answered
        replayed.findings += check_control(self.setting, sender.used, is_agreed)
        return replayed

    def close(self) -> None:
        self.setting.sandbox.close()

    def _check_fail_if(self, config: Config, program: str) -> None:
        """A filter that cannot run would never find an error."""
        from truegreen.docs.filters.jq_command import check_program

        try:
            check_program(program, self.setting.sandbox)
        except CurlProblem as problem:
            self.close()
            raise config.refusal("docs.fail_if", f"fail_if: {problem}") from None

    def _answered(self) -> int:
        return sum(target.answered for target in self._targets.values())

    def _run_pages(
        self, pages: Sequence[Page], replayed: Replayed, progress: Progress, *, is_setup: bool
    ) -> None:
        ahead = Lookahead(self.setting, pages, self._targets)
        while ahead.is_early() and ahead.read(10):
            pass
        current: Page | None = None
        stage: Stage | None = None
        markers = 0
        for page, recipe in ahead:
            markers += recipe.is_marked
            if recipe.actions and page is not current:
                current = page
                progress(f"replaying {page.path}")
                is_ready = is_setup or self._isolate(page, replayed, progress)
                stage = self.setting.stage(page.path) if is_ready else None
                self._sender.meanwhile = ahead.work
                if is_setup:
                    self.setting.after_setup = stage
            replayed.findings += recipe.findings
            if stage:
                self._run_recipe(page, recipe, stage, ahead, replayed)
        replayed.count("markers", markers)

    def _isolate(self, page: Page, replayed: Replayed, progress: Progress) -> bool:
        if self._settings.fresh and self._is_used:
            for target in self._targets.values():
                target.restart()
            again = Replayed()
            self.setting.after_setup = None
            self._run_pages(self._setup, again, progress, is_setup=True)
            replayed.findings += replayed.not_yet_found(again.findings)
        self._is_used = True
        if not self._settings.before_page:
            return True
        from truegreen.docs.replay.before_page import run_before_page

        failure = run_before_page(self.setting, self._targets.values(), page.path)
        replayed.findings += [failure] if failure else []
        return failure is None

    def _run_recipe(
        self, page: Page, recipe: Recipe, stage: Stage, ahead: Lookahead, replayed: Replayed
    ) -> None:
        if recipe.options.skip:
            _add(replayed, *skip(recipe, stage))
            return
        for action in recipe.actions:
            if isinstance(action, Step):
                prepare = partial(ahead.prepare, page, recipe, action, stage)
                if result := self._steps.run(action, recipe, stage, prepare):
                    _add(replayed, [result], result.finding)
            elif isinstance(action, Sleep):
                self._sleep(action, stage)
            elif (
                isinstance(action, Assign | Local)
                and action.is_conditional
                and not self._steps.succeeded
            ):
                stage.withhold(action, f"the command before `&&` on line {action.line} failed")
            else:
                stage.run(action)

    def _sleep(self, action: Sleep, stage: Stage) -> None:
        with suppress(CurlProblem, ValueError):
            written = stage.expander().text(action.duration)
            seconds = float(written.rstrip("smh")) * _UNITS.get(written[-1:], 1)
            time.sleep(min(seconds, self._settings.timeout))


def _add(replayed: Replayed, results: list[Result], finding: Finding | None) -> None:
    replayed.results += results
    if finding:
        replayed.findings.append(finding)
