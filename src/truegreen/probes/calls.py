"""The worker's end of its socket: reads one call at a time, runs it and sends back the result."""

from __future__ import annotations

import marshal
import os
import signal
from importlib import import_module

from . import event_loop
from .polling import Poller, is_readable
from .project_code import end_if_forked, explain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Future
    from typing import Any, Callable, NoReturn

    Call = tuple[str, tuple[object, ...]]

# For an ASGI app this call returns a future. The app's loop is stopped for any other call.
_IN_THE_LOOP = "app.handle"


class Abandoned(KeyboardInterrupt):
    """Unwinds a call that takes too long. Frameworks and asyncio let this kind through."""


class Calls:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._functions: dict[str, Callable[..., Any]] = {}
        # A call that was read in the app's loop, and runs once the loop has stopped.
        self._deferred: Call | None = None
        # The call that is owed a result, or the future that will give it.
        self._owed: object = None
        self._pid = os.getpid()
        self._poller = Poller()

    def serve(self) -> NoReturn:
        global current
        current = self
        os.register_at_fork(after_in_child=self._disconnect)
        # No app has a use of its own for this signal.
        signal.signal(signal.SIGVTALRM, self._abandon)
        event_loop.on_response = self._reply_with
        while True:
            try:
                if event_loop.loop:
                    self._serve_in(event_loop.loop)
                else:
                    self._poller.poll(self.descriptor)
                call, self._deferred = self._deferred or self._receive(), None
                self._run(call)
            except (Abandoned, SystemExit) as error:
                end_if_forked(self._pid, error)
                self._reply(False, explain(error))

    def _serve_in(self, loop: AbstractEventLoop) -> None:
        """Run the app's loop, as a server would, until a call needs it stopped."""
        # The poll that follows each reply may already have taken what the loop saw coming.
        loop.add_reader(self.descriptor, self._take_call, loop, is_readable)
        try:
            # The app may stop the loop too.
            while self._deferred is None:
                loop.run_forever()
        finally:
            loop.remove_reader(self.descriptor)

    def _take_call(self, loop: AbstractEventLoop, has_come: Callable[[int], bool]) -> None:
        """If a call has come, run it in the app's loop, or stop the loop for it."""
        if self._deferred or not has_come(self.descriptor):
            return
        call = self._receive()
        if call[0] == _IN_THE_LOOP:
            self._run(call)
        else:
            self._deferred = call
            loop.stop()

    def _receive(self) -> Call:
        data = bytearray()
        while len(data) < 8 + int.from_bytes(data[:8], "big"):
            received = os.read(self.descriptor, 65536)
            if not received:
                os._exit(0)
            data += received
        call: Call = marshal.loads(memoryview(data)[8:])
        return call

    def _run(self, call: Call) -> None:
        name, arguments = self._owed = call
        try:
            if name not in self._functions:
                module, _, function = name.rpartition(".")
                self._functions[name] = getattr(import_module(f".{module}", __package__), function)
            result = self._functions[name](*arguments)
            if name == _IN_THE_LOOP and event_loop.loop:
                self._owed = result
            else:
                self._reply(True, result)
        except BaseException as error:
            end_if_forked(self._pid, error)
            self._reply(False, explain(error))

    def _reply_with(self, future: Future[object]) -> None:
        if self._owed is future:
            self._reply(True, future.result())
            loop = future.get_loop()
            loop.call_soon(self._take_call, loop, self._poller.poll)

    def _reply(self, succeeded: bool, value: Any) -> None:
        end_if_forked(self._pid)
        if self._owed is None:
            return
        message = marshal.dumps((succeeded, value), 2)
        self._owed = None
        sent = os.writev(self.descriptor, [len(message).to_bytes(8, "big"), message]) - 8
        while sent < len(message):
            sent += os.write(self.descriptor, memoryview(message)[sent:])

    def _disconnect(self) -> None:
        """A process that the project forks must not take our calls, or keep our socket open."""
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, self.descriptor, inheritable=False)
        os.close(nothing)

    def _abandon(self, number: int, frame: object) -> None:
        if self._owed is not None:
            raise Abandoned


current: Calls
