"""A child interpreter that runs the project's code for us, one call at a time."""

import marshal
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, Self

from truegreen.core.findings import Refusal
from truegreen.core.process import Child, Log, describe_exit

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
    lost: WorkerLost | None

    def call(self, function: str, *arguments: object, timeout: float) -> Any: ...
    def begin(self, function: str, *arguments: Any) -> None: ...
    def result(self, timeout: float, *, interrupt: bool = False) -> Any: ...
    def recent_output(self) -> str: ...
    def close(self) -> None: ...


class Worker:
    """Calls functions of `truegreen.probes`, named `module.function`, with plain values."""

    def __init__(self, python: str, root: Path) -> None:
        self.python = python
        self.lost: WorkerLost | None = None
        self._log = Log()
        self._socket, theirs = socket.socketpair()
        self._buffer = bytearray()
        with theirs:
            try:
                self._child = Child(
                    [python, "-u", str(PROBES / "worker.py"), str(theirs.fileno())],
                    cwd=root,
                    stdout=self._log.file,
                    pass_fds=[theirs.fileno()],
                )
            except OSError as error:
                self._socket.close()
                self._log.close()
                raise Refusal("missing-tool", f"cannot start {python}: {error.strerror}") from None

    def call(self, function: str, *arguments: object, timeout: float) -> Any:
        self.begin(function, *arguments)
        return self.result(timeout)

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

    def recent_output(self) -> str:
        return self._log.news()

    def _abandon_call(self) -> bool:
        self._child.process.send_signal(signal.SIGVTALRM)
        try:
            self._receive(1)
        except (OSError, EOFError):
            return False
        return True

    def _receive(self, timeout: float) -> Any:
        deadline = time.monotonic() + timeout
        buffer = self._buffer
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
        self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
