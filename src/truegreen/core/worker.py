"""A child interpreter that runs the project's code for us, one call at a time."""

import marshal
import select
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, Self

from truegreen.core.findings import Refusal
from truegreen.core.process import Child, Log, describe_exit

PROBES = Path(__file__).parent.parent / "probes"
_FEW_CALLS = 8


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

    @property
    def is_idle(self) -> bool: ...
    def call(self, function: str, *arguments: object, timeout: float) -> Any: ...
    def begin(self, function: str, *arguments: Any) -> None: ...
    def queue(self, function: str, *arguments: Any) -> None: ...
    def flush(self) -> None: ...
    def has_result(self) -> bool: ...
    def result(self, timeout: float, *, interrupt: bool = False) -> Any: ...
    def recent_output(self) -> str: ...
    def close(self) -> None: ...


class Worker:
    """Calls functions of `truegreen.probes`, named `module.function`, with plain values."""

    def __init__(self, python: str, root: Path) -> None:
        self.python = python
        self.lost: WorkerLost | None = None
        self._owed = 0
        self._unsent = bytearray()
        self._log = Log()
        # How much it had printed when it gave the latest result.
        self._printed = 0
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
        self.queue(function, *arguments)
        self.flush()

    def queue(self, function: str, *arguments: Any) -> None:
        """Add a call to those that `flush` starts. They run, and give their results, in order."""
        # Version 2 of the format is the same in every Python, and looks for no repeats.
        message = marshal.dumps((function, arguments), 2)
        self._unsent += len(message).to_bytes(8) + message
        self._owed += 1

    def flush(self) -> None:
        if self.lost:
            raise self.lost
        if self._unsent:
            # A worker that is gone may have left results for earlier calls.
            with suppress(OSError):
                self._socket.sendall(self._unsent)
            self._unsent.clear()

    @property
    def is_idle(self) -> bool:
        return not self._owed

    def has_result(self) -> bool:
        return bool(select.select([self._socket], [], [], 0)[0])

    def result(self, timeout: float, *, interrupt: bool = False) -> Any:
        """Past the timeout the worker is ended, or with `interrupt` first asked to give up."""
        if self.lost:
            raise self.lost
        try:
            succeeded, value, self._printed = marshal.loads(self._message(timeout))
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
        return self._log.news(self._printed)

    def _abandon_call(self) -> bool:
        self._child.process.send_signal(signal.SIGVTALRM)
        try:
            self._message(1)
        except (OSError, EOFError):
            return False
        return True

    def _message(self, timeout: float) -> bytearray:
        deadline = time.monotonic() + timeout
        buffer = self._buffer
        while len(buffer) < (end := 8 + int.from_bytes(buffer[:8])):
            if self._owed > _FEW_CALLS and not (buffer or self.has_result()):
                # Waking us for each of its results would cost the worker a tenth of its time.
                time.sleep(0.0005)
            if timeout != self._socket.gettimeout():
                self._socket.settimeout(timeout)
            received = self._socket.recv(65536)
            if not received:
                raise EOFError
            buffer += received
            timeout = max(deadline - time.monotonic(), 0.001)
        message = buffer[8:end]
        del buffer[:end]
        self._owed -= 1
        return message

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
