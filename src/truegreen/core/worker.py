"""A child interpreter that runs the project's code for us, one call at a time."""

import marshal
import os
import signal
import socket
import time
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any, Protocol, Self

from truegreen.core.findings import Refusal
from truegreen.core.git import clean_environment
from truegreen.core.process import Child, Group, Log, describe_exit
from truegreen.probes.polling import Poller, is_readable

PROBES = Path(__file__).parent.parent / "probes"


class WorkerError(Exception):
    """A call gave no result. `output` is the traceback, or the last that the worker printed."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class WorkerLost(WorkerError):
    """The worker died, or was ended for taking too long. It takes no more calls."""


class Interrupted(WorkerError):
    """A call took too long and was abandoned. The worker takes further calls."""


class Caller(Protocol):
    """What runs the probes: a `Worker`, or a stand-in for one in this process."""

    python: str

    def call(
        self, function: str, *arguments: object, timeout: float, interrupt: bool = False
    ) -> Any: ...
    def confirm_alive(self) -> None: ...
    def recent_output(self) -> str: ...


class Worker:
    """Calls functions of `truegreen.probes`, named `module.function`, with plain values."""

    _child: "Child | _Fork"

    def __init__(self, python: str, root: Path, added_env: dict[str, str] | None = None) -> None:
        self.python = python
        self.lost: WorkerLost | None = None
        self._log = Log()
        self._socket, theirs = socket.socketpair()
        self._buffer = bytearray()
        self._poller = Poller()
        with theirs:
            try:
                self._child = Child(
                    [python, "-u", str(PROBES / "worker.py"), str(theirs.fileno())],
                    cwd=root,
                    env=clean_environment() | (added_env or {}),
                    stdout=self._log.file,
                    pass_fds=[theirs.fileno()],
                )
            except OSError as error:
                self._socket.close()
                self._log.close()
                raise Refusal("missing-tool", f"cannot start {python}: {error.strerror}") from None

    def call(
        self, function: str, *arguments: object, timeout: float, interrupt: bool = False
    ) -> Any:
        self.begin(function, *arguments)
        return self.result(timeout, interrupt=interrupt)

    def begin(self, function: str, *arguments: Any) -> None:
        """Start a call, and leave the caller free until it asks for the `result`."""
        if self.lost:
            raise self.lost
        # Version 2 of the format is the same in every Python, and looks for no repeats.
        message = marshal.dumps((function, arguments), 2)
        # If the worker is gone, `result` says how it ended.
        with suppress(OSError):
            self._socket.sendall(len(message).to_bytes(8) + message)

    def result(self, timeout: float, *, interrupt: bool = False) -> Any:
        """Past the timeout the worker is ended, or with `interrupt` first asked to give up."""
        if self.lost:
            raise self.lost
        try:
            succeeded, value = self._receive(timeout)
        except TimeoutError:
            if interrupt and self._abandon_call():
                raise Interrupted(f"no answer within {timeout:g}s") from None
            raise self._lose(f"gave no answer within {timeout:g}s") from None
        except (OSError, EOFError):
            raise self._lose(None) from None
        if not succeeded:
            raise WorkerError(*value)
        return value

    def fork(self, timeout: float) -> "Worker":
        """A worker that starts as a copy of this one, and writes to the same log."""
        group, forked = Group(), copy(self)
        try:
            self.begin("forks.fork", group.id)
            self._socket.settimeout(timeout)
            [descriptor] = socket.recv_fds(self._socket, 1, 1)[1]
            forked._socket = socket.socket(fileno=descriptor)
            forked._socket.set_inheritable(False)
            forked._child = _Fork(self, self.result(timeout), group)
        except BaseException as error:
            group.end()
            if isinstance(error, OSError | ValueError):
                raise self._lose(None) from None
            raise
        forked._buffer = bytearray()
        return forked

    def confirm_alive(self) -> None:
        """Raises `WorkerLost` if it has ended, which is all that it can say between calls."""
        if self.lost or is_readable(self._socket.fileno()):
            raise self.lost or self._lose(None)

    def recent_output(self) -> str:
        return self._log.news()

    def _abandon_call(self) -> bool:
        self._child.send_signal(signal.SIGVTALRM)
        try:
            self._receive(1)
        except (OSError, EOFError):
            return False
        return True

    def _receive(self, timeout: float) -> Any:
        deadline = time.monotonic() + timeout
        buffer = self._buffer
        self._poller.poll(self._socket.fileno())
        while len(buffer) < 8 + int.from_bytes(buffer[:8]):
            if timeout != self._socket.gettimeout():
                self._socket.settimeout(timeout)
            received = self._socket.recv(65536)
            if not received:
                raise EOFError
            buffer += received
            timeout = max(deadline - time.monotonic(), 0.001)
        self._buffer = bytearray()
        return marshal.loads(memoryview(buffer)[8:])

    def _lose(self, reason: str | None) -> WorkerLost:
        if reason is None:
            code = self._child.wait(1)
            reason = "stopped answering" if code is None else describe_exit(code)
        self._child.end()
        self.lost = WorkerLost(f"the worker process {reason}", self._log.last_lines())
        return self.lost

    def close(self) -> None:
        self._child.end()
        self._socket.close()
        if isinstance(self._child, Child):
            self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class _Fork:
    """The process of a forked worker. Only its parent, the `template`, can wait for it."""

    def __init__(self, template: Worker, pid: int, group: Group) -> None:
        self._template = template
        self._pid = pid
        self._group = group
        self._code: int | None = None

    def send_signal(self, number: int) -> None:
        # Once it has been waited for, its id may be another process's.
        if self._code is None and not self._template.lost:
            with suppress(ProcessLookupError):
                os.kill(self._pid, number)

    def wait(self, seconds: float) -> int | None:
        if self._code is None:
            with suppress(WorkerError):
                self._code = self._template.call(
                    "forks.wait", self._pid, seconds, timeout=seconds + 5
                )
        return self._code

    def end(self) -> None:
        if not self._group.has_ended:
            self._group.end()
            # It may have left the group.
            self.send_signal(signal.SIGKILL)
            self.wait(5)
