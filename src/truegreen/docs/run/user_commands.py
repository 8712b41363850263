"""Running the shell commands that the config gives for `before_page` and `settle`."""

from contextlib import suppress

from truegreen.core.findings import Detail, Finding
from truegreen.core.interpreter import project_environment
from truegreen.core.process import run_in_shell
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.targets import MAIN
from truegreen.http.transport import Unavailable


def run_user_command(context: RunContext, command: str, page: str) -> tuple[str | None, str]:
    """Run a command from the config. Returns how it failed, if it did, and its last output.

    The command gets the main target's `target_env`, so that it finds the same database.
    """
    for target in context.targets.values():
        # The page's first step reports a target that did not start.
        with suppress(Unavailable):
            target.wait()
        # A server with one thread could not answer the command while it holds our connection.
        target.hang_up()
    config, settings, main = context.config, context.settings, context.targets.get(MAIN)
    environment = project_environment(config)
    if main and main.launcher:
        command, environment = main.launcher.command(command), main.launcher.environment()
    environment |= {"BASE": context.base_url(), "TRUEGREEN_PAGE": page}
    return run_in_shell(command, config.root, environment, settings.timeout)


def run_before_page(context: RunContext, path: str) -> Finding | None:
    failure, output = run_user_command(context, context.settings.before_page or "", path)
    if failure is None:
        return None
    message = f"the page was not replayed: `before_page` {failure}"
    details = (Detail("output", output),) if output else ()
    return Finding("before-page-failed", "unmeasured", message, path, details=details)
