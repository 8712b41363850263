"""An app object that lives in this process, such as one from a test's fixture."""

import asyncio
import sys
from importlib import import_module
from typing import Any

from truegreen.core.worker import Interrupted, WorkerError, WorkerLost
from truegreen.http.app_target import AppTarget
from truegreen.http.target import Target
from truegreen.probes.project_code import explain


def in_process(app: object, patience: float, slot: int) -> Target:
    return AppTarget(type(app).__name__, lambda: _SameProcess(app), patience, slot)


class _SameProcess:
    """Calls the probes on this thread, so that the app shares the test's connections and mocks."""

    python = sys.executable
    lost: WorkerLost | None = None

    def __init__(self, app: object) -> None:
        self._app = app
        self._call: tuple[str, tuple[Any, ...]] = ("", ())

    def call(self, function: str, *arguments: object, timeout: float) -> Any:
        self.begin(function, *arguments)
        return self.result(timeout)

    def begin(self, function: str, *arguments: Any) -> None:
        own = {
            "app.load": ("app.host", (self._app, *arguments[1:])),
            "app.exit": ("app.shut_down", ()),
        }
        self._call = own.get(function, (function, arguments))

    def result(self, timeout: float, *, interrupt: bool = False) -> Any:
        function, arguments = self._call
        module, _, name = function.rpartition(".")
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

    def close(self) -> None:
        pass
