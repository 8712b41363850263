"""The worker's end of its socket: one call in, one answer out."""

from __future__ import annotations

import marshal
import os
import signal
from importlib import import_module

from . import background
from .loading import explain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Future
    from typing import Any, Callable

    Call = tuple[str, tuple[object, ...]]

# Called inside an ASGI app's loop, where it gives a future. All else is called outside it.
_IN_THE_LOOP = "app.handle"


class Abandoned(KeyboardInterrupt):
    """Unwinds a call that takes too long. Frameworks and asyncio let this kind through."""


class Calls:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._functions: dict[str, Callable[..., Any]] = {}
        # The call that is owed an answer, or the future that will give it.
        self._owed: object = None

    def serve(self) -> None:
        # No app has a use of its own for this signal.
        signal.signal(signal.SIGVTALRM, self._abandon)
        background.on_answer = self._settle
        while True:
            try:
                self._run(self._await_in(background.loop) if background.loop else self._read())
            except (Abandoned, SystemExit) as error:
                self._answer(False, explain(error))

    def _await_in(self, loop: AbstractEventLoop) -> Call:
        """The app's background tasks run between requests, as they do under a server."""
        outside = []

        def take_call() -> None:
            call = self._read()
            if call[0] == _IN_THE_LOOP:
                self._run(call)
            else:
                outside.append(call)
                loop.stop()

        loop.add_reader(self._descriptor, take_call)
        try:
            while not outside:
                loop.run_forever()
        finally:
            loop.remove_reader(self._descriptor)
        return outside[0]

    def _read(self) -> Call:
        data = bytearray()
        while len(data) < 8 or len(data) < 8 + int.from_bytes(data[:8], "big"):
            received = os.read(self._descriptor, 65536)
            if not received:
                os._exit(0)
            data += received
        call: Call = marshal.loads(data[8:])
        return call

    def _run(self, call: Call) -> None:
        name, arguments = self._owed = call
        try:
            if name not in self._functions:
                module, _, function = name.rpartition(".")
                self._functions[name] = getattr(import_module(f".{module}", __package__), function)
            result = self._functions[name](*arguments)
            if name == _IN_THE_LOOP and background.loop:
                self._owed = result
            else:
                self._answer(True, result)
        except BaseException as error:
            self._answer(False, explain(error))

    def _settle(self, future: Future[object]) -> None:
        if self._owed is future:
            self._answer(True, future.result())

    def _answer(self, succeeded: bool, value: Any) -> None:
        if self._owed is None:
            return
        answer = marshal.dumps((succeeded, value), 4)
        self._owed = None
        unsent = memoryview(len(answer).to_bytes(8, "big") + answer)
        while unsent:
            unsent = unsent[os.write(self._descriptor, unsent) :]

    def _abandon(self, number: int, frame: object) -> None:
        if self._owed is not None:
            raise Abandoned
