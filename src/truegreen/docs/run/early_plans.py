"""Planning the steps' calls while the target starts, when there is nothing else to do."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from truegreen.core.step_errors import StepError
from truegreen.docs.clients import CLIENTS
from truegreen.docs.clients.base import Call, Surroundings
from truegreen.docs.model import Recipe
from truegreen.docs.session.shell import PageShell


class EarlyPlans:
    """Calls that were planned before the replay, each filed under all that its plan depends on.

    A step is still expanded and checked in its turn, and gets an early plan only if its arguments
    then are the same. So a variable, an id or a file that an earlier step changes is never stale.
    """

    def __init__(self, headers: Sequence[str]) -> None:
        self._headers = headers
        self._calls: dict[tuple[object, ...], Call] = {}

    def clear(self) -> None:
        self._calls.clear()

    def add(self, recipes: list[Recipe], shell: PageShell) -> None:
        """Plan the steps that need no input, and no variable that a new `shell` lacks."""
        for step in (step for each in recipes if not each.options.skip for step in each.steps):
            if step.command and not (step.problem or step.feeders or step.command.redirects):
                is_terminal = not (step.filters or step.capture)
                around = Surroundings(None, _NoFiles(), self._headers, is_terminal)
                with suppress(StepError, _UsesFile):
                    arguments = shell.expander().arguments(step.command.words)
                    call = CLIENTS[step.form].plan(arguments, around)
                    # A glob can stand for too many requests to keep.
                    if len(call.requests) == 1:
                        self._calls[_key(step.form, arguments, around)] = call

    def plan(self, form: str, arguments: list[str], around: Surroundings) -> Call:
        """The early plan for these arguments, or else a new one. Raises `StepError`."""
        early = self._calls.get(_key(form, arguments, around))
        return early or CLIENTS[form].plan(arguments, around)


def _key(form: str, arguments: list[str], around: Surroundings) -> tuple[object, ...]:
    return form, around.stdin, around.prints_to_terminal, *arguments


class _UsesFile(Exception):
    """Not a `StepError`, since a client may take one of those for a missing file and go on."""


class _NoFiles:
    def read(self, name: str) -> NoReturn:
        raise _UsesFile

    def write(self, name: str, data: bytes) -> NoReturn:
        raise _UsesFile
