"""A Python function as a backend."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from truegreen.core.worker import Worker, WorkerError, WorkerLost
from truegreen.rejections.backends import BackendAnswer

# Importing may take longer than any one answer.
START_SECONDS = 60


class FunctionWorker:
    """Calls the project's functions in one worker, and in a new one after a hang or a crash."""

    def __init__(self, start_worker: Callable[[], Worker], timeout: float) -> None:
        self._start_worker = start_worker
        self._timeout = timeout
        self._worker: Worker | None = None
        self._loading: str | None = None
        self._loaded: set[str] = set()
        self._failures: dict[str, BackendAnswer] = {}

    def preload(self, name: str) -> None:
        """Start importing, so that several workers do so at once."""
        # A worker that is lost says so again when it is asked for the result.
        with suppress(WorkerLost):
            self._running().begin("triggers.load", name)
        self._loading = name

    def call(
        self, name: str, arguments: Sequence[object], rejects: Sequence[str], style: str = "call"
    ) -> BackendAnswer:
        """`style` is the function of `probes.triggers` that makes the call."""
        for each in filter(None, (self._loading, name)):
            self._load(each)
        if name in self._failures:
            return self._failures[name]
        try:
            fields = self._running().call(
                f"triggers.{style}", name, list(arguments), list(rejects), timeout=self._timeout
            )
        except WorkerError as error:
            return self._no_answer(error, f"{name} crashed")
        return BackendAnswer(*fields)

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker, self._loading = None, None
        self._loaded.clear()

    def _running(self) -> Worker:
        self._worker = self._worker or self._start_worker()
        return self._worker

    def _load(self, name: str) -> None:
        if name in self._loaded or name in self._failures:
            return
        worker = self._running()
        try:
            if self._loading != name:
                self.preload(name)
            self._loading = None
            worker.result(max(START_SECONDS, self._timeout))
            self._loaded.add(name)
        except WorkerError as error:
            what = f"cannot load {name} under {worker.python}"
            self._failures[name] = self._no_answer(error, what, is_lasting=True)

    def _no_answer(
        self, error: WorkerError, what: str, *, is_lasting: bool = False
    ) -> BackendAnswer:
        if isinstance(error, WorkerLost):
            self.close()
        return BackendAnswer("none", f"{what}: {error}", error.output, is_lasting=is_lasting)


class CallBackend:
    def __init__(self, functions: FunctionWorker, name: str, rejects: Sequence[str]) -> None:
        self._functions = functions
        self._name = name
        self._rejects = rejects
        functions.preload(name)

    def ask(self, trigger: str, endpoint: str | None) -> BackendAnswer:
        return self._functions.call(self._name, [trigger], self._rejects)

    def close(self) -> None:
        self._functions.close()
