"""A WSGI or ASGI app, called in a worker with no server in between."""

from collections.abc import Callable
from contextlib import suppress

from truegreen.core.content import MAX_RESPONSE_BYTES, TOO_LARGE
from truegreen.core.findings import Refusal
from truegreen.core.messages import Request, Response
from truegreen.core.worker import Caller, Interrupted, WorkerError
from truegreen.http.target import Target
from truegreen.http.transport import NoAnswer, TimedOut, Unavailable, wire_headers

# The app is told that it listens here. No docs name a port in the dynamic range.
_FIRST_PORT = 49152
_SHUTDOWN_SECONDS = 5


class WorkerTransport:
    def __init__(self, worker: Caller, authority: str) -> None:
        self._worker = worker
        self._authority = authority

    def send(self, request: Request, timeout: float, stream: int | None) -> Response:
        headers = wire_headers(request, self._authority)
        arguments = request.method, request.target, headers, request.body or b"", stream
        try:
            self._worker.begin("app.handle", *arguments)
            problem, *fields = self._worker.result(timeout, interrupt=True)
        except Interrupted:
            raise TimedOut(timeout) from None
        except WorkerError as error:
            raise Unavailable(f"the app stopped: {error}", error.output) from None
        response = Response(*fields)
        if problem:
            message = TOO_LARGE if problem == "too-large" else "the response was cut off"
            raise NoAnswer(message, response.crash or "")
        return response


class AppTarget(Target):
    worker: Caller
    transport: WorkerTransport

    def __init__(
        self, reference: str, start_worker: Callable[[], Caller], patience: float, slot: int = 0
    ) -> None:
        self._port = _FIRST_PORT + slot
        super().__init__("http", f"127.0.0.1:{self._port}")
        self._reference = reference
        self._start_worker = start_worker
        self._patience = patience
        self._start()

    def _start(self) -> None:
        self.worker = self._start_worker()
        self.transport = WorkerTransport(self.worker, self.authority)
        with suppress(WorkerError):
            self.worker.begin("app.load", self._reference, self._port, MAX_RESPONSE_BYTES)

    def _await_start(self) -> None:
        under = f"under {self.worker.python}"
        fix = "if its dependencies are in another environment, name that with the `python` key"
        try:
            mistake = self.worker.result(self._patience)
        except WorkerError as error:
            message = f"the app {self._reference} did not start {under}: {error}"
            is_missing = str(error).startswith("ModuleNotFoundError")
            raise Unavailable(message, error.output, fix if is_missing else None) from None
        if mistake:
            fix = "write module:attribute or module:factory(); the root and src/ are importable"
            raise Refusal("bad-app", f"cannot load {self._reference} {under}: {mistake}", fix=fix)

    def recent_output(self) -> str:
        return self.worker.recent_output()

    def close(self) -> None:
        try:
            if self._is_ready:
                with suppress(WorkerError):
                    self.worker.call("app.exit", timeout=_SHUTDOWN_SECONDS)
        finally:
            self.worker.close()
