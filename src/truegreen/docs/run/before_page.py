"""The config's command that puts the targets in a known state."""

from contextlib import closing, suppress

from truegreen.core.findings import Detail, Finding
from truegreen.core.interpreter import project_environment
from truegreen.core.process import Child, Log, describe_exit
from truegreen.docs.run.context import RunContext
from truegreen.http.transport import Unavailable


def run_before_page(context: RunContext, path: str) -> Finding | None:
    for target in context.targets.values():
        # The page's first step reports a target that did not start.
        with suppress(Unavailable):
            target.wait()
        # A server with one thread could not answer the command while it holds our connection.
        target.hang_up()
    config, settings = context.config, context.settings
    environment = project_environment(config) | {"BASE": context.base_url, "TRUEGREEN_PAGE": path}
    command = ["/bin/sh", "-c", settings.before_page or ""]
    with (
        closing(Log()) as log,
        Child(command, cwd=config.root, env=environment, stdout=log.file) as child,
    ):
        code = child.wait(settings.timeout)
        output = log.last_lines()
    if code == 0:
        return None
    reason = f"did not finish within {settings.timeout:g}s" if code is None else describe_exit(code)
    message = f"the page was not replayed: `before_page` {reason}"
    details = (Detail("output", output),) if output else ()
    return Finding("before-page-failed", "unmeasured", message, path, details=details)
