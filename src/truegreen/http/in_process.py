"""An app object that lives in this process, such as one from a test's fixture."""

import asyncio
import sys
from importlib import import_module
from typing import Any

from truegreen.core.content import MAX_RESPONSE_BYTES
from truegreen.core.worker import Caller, Interrupted, WorkerError
from truegreen.http.app_target import FIRST_PORT, AppTarget
from truegreen.http.target import Target
from truegreen.probes.project_code import explain


def in_process(app: object, patience: float, slot: int) -> Target:
    port = FIRST_PORT + slot
    return AppTarget(type(app).__name__, _SameProcess(app, port, patience), port)


class _SameProcess:
    """Calls the probes on this thread, so that the app shares the test's connections and mocks."""

    python = sys.executable

    def __init__(self, app: object, port: int, patience: float) -> None:
        self.current: Caller | None = self
        self._app = app
        self._port = port
        self._patience = patience

    def await_app(self) -> str | None:
        arguments = self._app, self._port, MAX_RESPONSE_BYTES
        mistake: str | None = self.call("app.host", *arguments, timeout=self._patience)
        return mistake

    def call(
        self, function: str, *arguments: object, timeout: float, interrupt: bool = False
    ) -> Any:
        # The exit handlers of this process are not the app's to run.
        module, _, name = ("app.shut_down" if function == "app.exit" else function).rpartition(".")
        try:
            result = getattr(import_module(f"truegreen.probes.{module}"), name)(*arguments)
        except Exception as error:
            raise WorkerError(*explain(error)) from None
        if not isinstance(result, asyncio.Future):
            return result
        result.get_loop().run_until_complete(asyncio.wait([result], timeout=timeout))
        if not result.done():
            raise Interrupted(f"no answer within {timeout:g}s")
        return result.result()

    def recent_output(self) -> str:
        return ""

    def start(self) -> None:
        """There is no process to start, to look at or to end."""

    def confirm_alive(self) -> None:
        pass

    def stop(self, is_outdated: bool) -> None:
        pass
