"""A Python function as a backend."""

import marshal
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import IO

from msgspec.structs import replace

from truegreen.core.worker import Worker, WorkerError, WorkerLost
from truegreen.rejections.backends import BackendAnswer, Limits

# Importing may take longer than any one answer.
START_SECONDS = 60
# A worker hands back a batch's answers after this long, so that a hang is noticed in time.
_SLICE_SECONDS = 0.25


class FunctionWorker:
    """Calls the project's functions in one worker, and in a new one after a hang or a crash."""

    def __init__(self, start_worker: Callable[[], Worker], limits: Limits) -> None:
        self._start_worker = start_worker
        self._limits = limits
        self._worker: Worker | None = None
        self._loading: str | None = None
        self._loaded: set[str] = set()
        self._failures: dict[str, BackendAnswer] = {}
        self._journal: IO[bytes] | None = None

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
        if failure := self._load_failure(name):
            return failure
        timeout = self._limits.seconds
        try:
            fields = self._running().call(
                f"triggers.{style}", name, list(arguments), list(rejects), timeout=timeout
            )
        except WorkerError as error:
            return self._crash(name, error)
        return BackendAnswer(**fields)

    def call_each(
        self, name: str, triggers: Sequence[str], rejects: Sequence[str], reset: str | None
    ) -> Iterator[BackendAnswer]:
        """Start calling `name` on each trigger, and return an iterator over the answers.

        The worker writes each answer to a file as it goes. If it dies, the file shows which
        trigger killed it, and a new worker takes the rest.
        """

        def begin(rest: Sequence[str]) -> BackendAnswer | None:
            if failure := self._load_failure(name) or (reset and self._load_failure(reset)):
                return failure
            self._journal = self._journal or tempfile.NamedTemporaryFile(prefix="truegreen-")  # noqa: SIM115
            self._journal.truncate(0)
            arguments = name, list(rest), list(rejects), reset, self._journal.name, _SLICE_SECONDS
            with suppress(WorkerLost):
                self._running().begin("triggers.call_each", *arguments)
            return None

        def answers(rest: Sequence[str], failure: BackendAnswer | None) -> Iterator[BackendAnswer]:
            while not failure:
                finished = self._collect(name)[: len(rest)]
                rest = rest[len(finished) :]
                failure = begin(rest) if rest else None
                yield from finished
                if not rest:
                    return
            yield from [failure] * len(rest)

        return answers(triggers, begin(triggers))

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        if self._journal:
            self._journal.close()
        self._worker, self._loading, self._journal = None, None, None
        self._loaded.clear()

    def _collect(self, name: str) -> list[BackendAnswer]:
        """The answers of the running batch, and last that of any trigger that broke it off."""
        try:
            self._running().result(self._limits.seconds + _SLICE_SECONDS)
        except WorkerError as error:
            answers = list(self._read_journal())
            crash = self._crash(name, error)
            # After a MemoryError the worker may still hold what it took.
            self.close()
            return [*answers, replace(crash, failure=crash.failure if crash.is_costly else "death")]
        return list(self._read_journal())

    def _read_journal(self) -> Iterator[BackendAnswer]:
        assert self._journal
        with open(self._journal.name, "rb") as file:
            while size := int.from_bytes(file.read(4)):
                if len(record := file.read(size)) == size:
                    yield BackendAnswer(**marshal.loads(record))

    def _running(self) -> Worker:
        self._worker = self._worker or self._start_worker()
        return self._worker

    def _load_failure(self, name: str) -> BackendAnswer | None:
        """Import the function if that is not done yet. An import that failed is not tried again."""
        for each in filter(None, (self._loading, name)):
            if each not in self._loaded and each not in self._failures:
                self._load(each)
        return self._failures.get(name)

    def _load(self, name: str) -> None:
        worker = self._running()
        try:
            if self._loading != name:
                self.preload(name)
            self._loading = None
            worker.result(max(START_SECONDS, self._limits.seconds))
            self._loaded.add(name)
        except WorkerError as error:
            if isinstance(error, WorkerLost):
                self.close()
            text = f"cannot load {name} under {worker.python}: {error}"
            if ":" not in name and "module:function" not in text:
                text += "; write module:function"
            self._failures[name] = BackendAnswer("none", text, error.output, is_lasting=True)

    def _crash(self, name: str, error: WorkerError) -> BackendAnswer:
        text = f"{name} crashed: {error}"
        if not isinstance(error, WorkerLost):
            return BackendAnswer("none", text, error.output, failure="error")
        self.close()
        is_hang = "no answer within" in str(error)
        return BackendAnswer("none", text, error.output, failure="timeout" if is_hang else "death")


class CallBackend:
    def __init__(self, functions: FunctionWorker, name: str, rejects: Sequence[str]) -> None:
        self._functions = functions
        self._name = name
        self._rejects = rejects
        functions.preload(name)

    def ask(self, trigger: str, endpoint: str | None) -> BackendAnswer:
        return self._functions.call(self._name, [trigger], self._rejects)

    def ask_each(self, triggers: Sequence[str], reset: str | None) -> Iterator[BackendAnswer]:
        return self._functions.call_each(self._name, triggers, self._rejects, reset)

    def close(self) -> None:
        self._functions.close()
