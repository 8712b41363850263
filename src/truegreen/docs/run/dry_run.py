"""Going through a page with nothing sent: for `--list`, and to see which ports a page uses."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from truegreen.core.messages import Origin, Request, Response
from truegreen.core.step_errors import StepError
from truegreen.docs.model import Entry, Recipe, Sleep, Step, StepResult
from truegreen.docs.pages import Page
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.hosts import Routing
from truegreen.docs.run.loop import run_page
from truegreen.docs.run.prepare import UNKNOWN, PreparedStep
from truegreen.docs.session.shell import PageShell


def dry_run_pages(
    context: RunContext,
    setup: Sequence[tuple[Page, list[Recipe]]],
    others: Sequence[tuple[Page, list[Recipe]]],
    routing_of: Callable[[Page, list[Recipe]], Routing],
) -> Iterator[tuple[Page, list[Entry]]]:
    """Go through the setup pages and then the others, and yield what each page gives."""
    performer, context.after_setup = DryRun(context), None
    for index, (page, recipes) in enumerate([*setup, *others]):
        routing, is_setup = routing_of(page, recipes), index < len(setup)
        yield page, run_page(context, page.path, recipes, performer, routing, is_setup=is_setup)


class DryRun:
    """Pretends that every step succeeds, so that later steps have their variables and files."""

    def __init__(self, context: RunContext) -> None:
        self._masking = context.masking

    def perform(
        self,
        step: Step,
        recipe: Recipe,
        prepared: PreparedStep,
        shell: PageShell,
        result: StepResult,
    ) -> None:
        for _, request in prepared.call.requests:
            self._masking.remember(request)
        with suppress(StepError):
            prepared.call.run(_NoNetwork(), shell.files)
        for streams in [prepared.streams, *(streams for _, streams in prepared.filters)]:
            shell.deliver(streams, b"")
        self.abandon(step, shell)

    def abandon(self, step: Step, shell: PageShell) -> None:
        shell.succeeded = True
        if step.capture:
            shell.capture(step.capture, UNKNOWN.encode(), step.line)

    def sleep(self, action: Sleep, shell: PageShell) -> None:
        pass


class _NoNetwork:
    def send(self, origin: Origin, request: Request, **options: object) -> Response:
        return Response(200)

    def is_same_server(self, named: Origin, redirected_to: Origin) -> bool:
        return False
