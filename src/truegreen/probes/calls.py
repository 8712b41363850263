"""The worker's end of its socket: calls in, and their answers out in order."""

from __future__ import annotations

import marshal
import os
import signal
from collections import deque
from importlib import import_module

from . import background
from .loading import explain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Future
    from typing import Any, Callable

    Call = tuple[str, tuple[object, ...]]

# To an ASGI app this call gives a future. The app's loop is stopped for any other.
_IN_THE_LOOP = "app.handle"


class Abandoned(KeyboardInterrupt):
    """Unwinds a call that takes too long. Frameworks and asyncio let this kind through."""


class Calls:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._functions: dict[str, Callable[..., Any]] = {}
        self._received = bytearray()
        self._calls: deque[Call] = deque()
        # The call that is owed an answer, or the future that will give it.
        self._owed: object = None
        # The app may close or replace its stdout.
        self._log = os.dup(1)

    def serve(self) -> None:
        # No app has a use of its own for this signal.
        signal.signal(signal.SIGVTALRM, self._abandon)
        background.on_answer = self._settle
        while True:
            try:
                if background.loop:
                    self._serve_in(background.loop)
                while not self._calls:
                    self._receive()
                self._run(self._calls.popleft())
            except (Abandoned, SystemExit) as error:
                self._answer(False, explain(error))

    def _serve_in(self, loop: AbstractEventLoop) -> None:
        """Until a call needs the loop stopped. Background tasks run on, as under a server."""

        def on_readable() -> None:
            self._receive()
            self._go_on()

        loop.add_reader(self._descriptor, on_readable)
        try:
            while self._owed is not None or not self._calls:
                loop.call_soon(self._go_on)
                loop.run_forever()
        finally:
            loop.remove_reader(self._descriptor)

    def _go_on(self) -> None:
        while self._owed is None and self._calls and background.loop:
            if self._calls[0][0] != _IN_THE_LOOP:
                background.loop.stop()
                return
            self._run(self._calls.popleft())

    def _receive(self) -> None:
        data = self._received
        received = os.read(self._descriptor, 65536)
        if not received:
            os._exit(0)
        data += received
        while len(data) >= 8 and len(data) >= (end := 8 + int.from_bytes(data[:8], "big")):
            self._calls.append(marshal.loads(data[8:end]))
            del data[:end]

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
            self._go_on()

    def _answer(self, succeeded: bool, value: Any) -> None:
        if self._owed is None:
            return
        answer = marshal.dumps((succeeded, value, os.lseek(self._log, 0, os.SEEK_CUR)), 2)
        self._owed = None
        unsent = memoryview(len(answer).to_bytes(8, "big") + answer)
        while unsent:
            unsent = unsent[os.write(self._descriptor, unsent) :]

    def _abandon(self, number: int, frame: object) -> None:
        if self._owed is not None:
            raise Abandoned
