"""`--list`: what would become of each step, with nothing sent."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress

from msgspec import Struct
from msgspec.structs import asdict, replace

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Progress, Report
from truegreen.core.messages import Request, Response
from truegreen.core.wording import counted
from truegreen.curl.errors import CurlProblem
from truegreen.curl.performing import perform
from truegreen.curl.urls import Origin
from truegreen.docs.pages import Page
from truegreen.docs.recipes.model import Recipe, Sleep, Step
from truegreen.docs.recipes.site import recipes_of
from truegreen.docs.replay.preparing import Prepared, origins_of
from truegreen.docs.replay.problems import finding_for, state_of
from truegreen.docs.replay.setting import Setting
from truegreen.docs.replay.skipping import skip
from truegreen.docs.replay.stage import Stage
from truegreen.docs.settings import DocsSettings
from truegreen.shell.placeholders import Undefined

STATES = ("ready", "needs-value", "foreign", "unsupported", "broken", "skipped")
# Stands for whatever a capture will give.
_CAPTURED = b"captured.invalid"


class _Entry(Struct):
    path: str
    line: int
    state: str
    # The request, or what is in the way of one.
    detail: str
    # As the page names it; `None` for `$BASE`.
    host: str | None = None
    # The variable or placeholder that lacks a value.
    needs: str | None = None
    # On purpose: skipped, denied, a download, or for a host in `foreign_hosts`.
    left_out: bool = False


def list_steps(
    config: Config,
    settings: DocsSettings,
    setup: Sequence[Page],
    pages: Sequence[Page],
    progress: Progress,
) -> Report:
    setting = Setting(config, settings, {})
    listing = _Listing(setting)
    with closing(setting.sandbox):
        for index, (page, recipes) in enumerate(
            recipes_of(config.root, [*setup, *pages], settings)
        ):
            progress(f"reading {page.path}")
            stage = listing.read(page, recipes)
            setting.after_setup = stage if index < len(setup) else setting.after_setup
    return listing.report()


class _Listing:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._steps: list[_Entry] = []
        self._findings: list[Finding] = []
        self._markers = 0

    def read(self, page: Page, recipes: Iterable[Recipe]) -> Stage:
        stage = self._setting.stage(page.path)
        for recipe in recipes:
            self._markers += recipe.is_marked
            self._findings += recipe.findings
            if recipe.options.skip:
                self._steps += [
                    _Entry(page.path, result.line, "skipped", recipe.options.skip, left_out=True)
                    for result in skip(recipe, stage)[0]
                ]
                continue
            for action in recipe.actions:
                if isinstance(action, Step):
                    self._read_step(page, recipe, action, stage)
                elif not isinstance(action, Sleep):
                    stage.run(action)
        return stage

    def report(self) -> Report:
        mask = self._setting.evidence
        findings = [mask.mask_finding(finding) for finding in self._findings]
        for step in self._steps:
            step.detail = mask.shown(step.detail, 160)
        states = Counter(step.state for step in self._steps)
        summary = ", ".join(
            [
                counted(len(self._steps), "step"),
                *(f"{states[each]:,} {each}" for each in STATES if states[each]),
            ]
        )
        return Report(
            "docs",
            "red" if any(finding.outcome == "fail" for finding in findings) else "done",
            findings,
            {"markers": self._markers, "steps": len(self._steps), "requests": 0}
            | {each: states[each] for each in STATES},
            f"{summary}; nothing was sent",
            [f"{each.path}:{each.line}: {each.state}: {each.detail}" for each in self._steps],
            {"steps": list(map(asdict, self._steps))},
        )

    def _read_step(self, page: Page, recipe: Recipe, step: Step, stage: Stage) -> None:
        setting = self._setting
        try:
            prepared = setting.preparer.prepare(
                step, recipe.is_marked, stage, lambda: setting.usual_port(page)
            )
        except CurlProblem as problem:
            self._add_problem(problem, recipe, step, stage)
        else:
            for transfer in prepared.invocation.transfers:
                setting.evidence.remember(transfer.request)
            for transfer in prepared.invocation.transfers[-1:]:
                detail = _described(transfer.request)
                self._steps.append(
                    _Entry(page.path, step.line, "ready", detail, _host(transfer.origin))
                )
            _pretend(prepared, stage)
        if step.capture:
            stage.capture(step.capture, _CAPTURED, step.line)

    def _add_problem(self, problem: CurlProblem, recipe: Recipe, step: Step, stage: Stage) -> None:
        state = state_of(problem)
        finding = finding_for(problem, recipe.is_marked, recipe.path, step.line)
        host = next(map(_host, origins_of(step, stage)), None)
        needs = problem.name if isinstance(problem, Undefined) else None
        is_left_out = finding.outcome == "note"
        self._steps.append(
            _Entry(recipe.path, step.line, state, str(problem), host, needs, is_left_out)
        )
        if state in ("unsupported", "broken", "ready"):
            finding = replace(finding, outcome="note" if state == "ready" else "fail")
            self._findings.append(self._setting.evidence.finding(finding, step.source))


def _host(origin: Origin) -> str | None:
    return None if origin.host.endswith(".invalid") else origin.authority


def _described(request: Request) -> str:
    return f"{request.method} {request.target}".replace(_CAPTURED.decode(), "…")


def _pretend(prepared: Prepared, stage: Stage) -> None:
    """The files that the step would write are there for later steps."""
    with suppress(CurlProblem):
        perform(prepared.invocation, lambda *_: Response(200), stage.files)
    for streams in [prepared.streams, *(streams for _, streams in prepared.filters)]:
        stage.deliver(streams, b"")
