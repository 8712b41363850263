"""A WSGI or ASGI app, called in a worker with no server in between."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol

from truegreen.core.content import TOO_LARGE
from truegreen.core.findings import Refusal
from truegreen.core.messages import Request, Response
from truegreen.core.worker import Caller, Interrupted, WorkerError
from truegreen.http.target import Target
from truegreen.http.transport import NoAnswer, TimedOut, Unavailable, wire_headers

if TYPE_CHECKING:
    from truegreen.http.launcher import Launcher

# The app is told that it listens here. No docs name a port in the dynamic range.
FIRST_PORT = 49152
_SHUTDOWN_SECONDS = 5


class Workers(Protocol):
    """Where an app's workers come from, one at a time."""

    @property
    def current(self) -> Caller | None: ...

    def start(self) -> None:
        """Make a new worker the `current` one, and have it begin to load the app."""

    def await_app(self) -> str | None:
        """Returns the mistake, if the reference names no app. Raises `WorkerError`."""

    def stop(self, is_outdated: bool) -> None:
        """End the current worker. If the code `is_outdated`, the next imports it again."""


class WorkerTransport:
    def __init__(self, worker: Caller, authority: str) -> None:
        self._worker = worker
        self._authority = authority

    def send(self, request: Request, timeout: float, stream: int | None) -> Response:
        headers = wire_headers(request, self._authority)
        arguments = request.method, request.target, headers, request.body or b"", stream
        try:
            problem, *fields = self._worker.call(
                "app.handle", *arguments, timeout=timeout, interrupt=True
            )
        except Interrupted:
            raise TimedOut(timeout) from None
        except WorkerError as error:
            raise _stopped(error) from None
        response = Response(*fields)
        if problem:
            message = TOO_LARGE if problem == "too-large" else "the response was cut off"
            raise NoAnswer(message, response.crash or "")
        return response


class AppTarget(Target):
    def __init__(
        self,
        reference: str,
        workers: Workers,
        port: int,
        launcher: "Launcher | None" = None,
        needs: Sequence[Target] = (),
    ) -> None:
        super().__init__("http", f"127.0.0.1:{port}", needs=needs)
        self.launcher = launcher
        self._reference = reference
        self._workers = workers
        self.start()

    def stop(self, *, is_outdated: bool = False) -> None:
        try:
            if self.worker and self._is_ready:
                with suppress(WorkerError):
                    self.worker.call("app.exit", timeout=_SHUTDOWN_SECONDS)
        finally:
            self.worker = None
            self._workers.stop(is_outdated)

    def recent_output(self) -> str:
        return self.worker.recent_output() if self.worker else ""

    def _start(self) -> None:
        self._workers.start()
        self.worker = self._workers.current

    def _await_start(self) -> None:
        assert self.worker
        under = f"under {self.worker.python}"
        try:
            mistake = self._workers.await_app()
        except WorkerError as error:
            message = f"the app {self._reference} did not start {under}: {error}"
            fix = "if its dependencies are in another environment, name that with the `python` key"
            is_missing = str(error).startswith("ModuleNotFoundError")
            raise Unavailable(message, error.output, fix if is_missing else None) from None
        finally:
            self.worker = self._workers.current
        if mistake:
            fix = "write module:attribute or module:factory(); the root and src/ are importable"
            raise Refusal("bad-app", f"cannot load {self._reference} {under}: {mistake}", fix=fix)
        assert self.worker
        self.transport = WorkerTransport(self.worker, self.authority)

    def _confirm_serving(self) -> None:
        try:
            if self.worker:
                self.worker.confirm_alive()
        except WorkerError as error:
            raise _stopped(error) from None


def _stopped(error: WorkerError) -> Unavailable:
    return Unavailable(f"the app stopped: {error}", error.output)
