"""Going through a page with nothing sent: for `--list`, and to see which ports a page uses."""

import re
from collections import Counter
from contextlib import suppress

from truegreen.core.messages import Origin, Request, Response
from truegreen.core.step_errors import StepError
from truegreen.docs.model import Recipe, Sleep, Step, StepResult
from truegreen.docs.pages import Page
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.loop import PageLoop
from truegreen.docs.run.prepare import PreparedStep
from truegreen.docs.run.targets import MAIN
from truegreen.docs.session.shell import PageShell
from truegreen.http.addresses import is_loopback

# Stands for whatever a capture would give. It is valid wherever a URL can have a variable.
CAPTURED = "captured.invalid"
_LOCAL_PORT = r"""(?i)(?:localhost|127\.[\d.]+|0\.0\.0\.0|::1\]|\$\w+|\})["']?:["']?([\d$]+)"""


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
            shell.capture(step.capture, CAPTURED.encode(), step.line)

    def sleep(self, action: Sleep, shell: PageShell) -> None:
        pass


class _NoNetwork:
    def send(self, origin: Origin, request: Request, **options: object) -> Response:
        return Response(200)

    def is_same_server(self, named: Origin, redirected_to: Origin) -> bool:
        return False


def usual_port(context: RunContext, page: Page, recipes: list[Recipe]) -> int | None:
    """The local port that stands for the main target on a page that names more than one.

    That is a port listed in `hosts`, or else the commonest. Ports in URLs that the server returns
    are ignored.
    """
    shell = context.new_shell(page.path)
    # A port may also reach the page through a placeholder, or from a setup page.
    texts = [shell.placeholders.fill(page.text), *context.given.values()]
    written = set(re.findall(_LOCAL_PORT, " ".join([*texts, *shell.variables.assigned()])))
    if len(written) < 2 and "$" not in "".join(written):
        return None
    ports: Counter[int] = Counter()
    for entry in PageLoop(context, shell, DryRun(context), None).run(recipes):
        for origin in entry.origins if isinstance(entry, StepResult) else ():
            if origin.port and is_loopback(origin.host) and not context.hosts.is_real(origin):
                service = context.hosts.configured(origin)
                if service == MAIN:
                    return origin.port
                ports[origin.port] += service is None
    return next((port for port, count in ports.most_common(1) if count), None)
