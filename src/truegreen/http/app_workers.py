"""The processes in which an `app` runs: a new interpreter each time, or a fork of one import."""

import re
from collections.abc import Callable
from contextlib import suppress

from truegreen.core.content import MAX_RESPONSE_BYTES
from truegreen.core.interpreter import project_python
from truegreen.core.worker import Worker, WorkerError
from truegreen.http.launcher import Launcher

# What asyncio says to code that expects to run in a loop, as it does under uvicorn.
_WANTS_LOOP = r"RuntimeError: (no running event loop|There is no current event loop)"


class AppWorkers:
    """With `may_fork`, one worker only imports the app, and each start is a fork of that template.

    The template is used only while a fork of it equals a new process: see `probes.forks`.
    """

    def __init__(
        self,
        reference: str,
        launcher: Launcher,
        patience: float,
        may_fork: bool,
        prepare_worker: Callable[[Worker], None] | None,
    ) -> None:
        self._worker: Worker | None = None
        self._template: Worker | None = None
        self._reference = reference
        self._launcher = launcher
        self._patience = patience
        self._may_fork = may_fork
        self._prepare_worker = prepare_worker
        self._wants_loop = False
        self._target_env: dict[str, str] = {}

    @property
    def current(self) -> Worker | None:
        return self._worker

    def start(self) -> None:
        self._launcher.prepare(self._patience)
        before, self._target_env = self._target_env, self._launcher.target_env()
        if self._target_env != before:
            self._drop_template()
        self._worker = self._fork() or self._new_worker()
        # A worker that is lost says why when it is asked for the result.
        with suppress(WorkerError):
            if self._may_fork and not self._template:
                self._worker.begin("forks.import_app", self._reference)
            else:
                self._begin_load(self._worker)

    def await_app(self) -> str | None:
        try:
            return self._result()
        except WorkerError as error:
            if self._wants_loop or not re.search(_WANTS_LOOP, error.output):
                raise
        # Not tried first, since Django and `asyncio.run` refuse to work inside a running loop.
        self._wants_loop, self._may_fork = True, False
        self.stop(is_outdated=True)
        self.start()
        return self._result()

    def stop(self, is_outdated: bool) -> None:
        try:
            if self._worker:
                self._worker.close()
        finally:
            self._worker = None
            if is_outdated:
                self._drop_template()
        self._launcher.empty_folder()

    def _begin_load(self, worker: Worker) -> None:
        port = self._launcher.port
        worker.begin("app.load", self._reference, port, MAX_RESPONSE_BYTES, self._wants_loop)

    def _result(self) -> str | None:
        assert self._worker
        if self._may_fork and not self._template:
            if self._worker.result(self._patience):
                self._template = self._worker
                self._worker = self._template.fork(self._patience)
            else:
                self._may_fork = False
            self._begin_load(self._worker)
        mistake: str | None = self._worker.result(self._patience)
        return mistake

    def _new_worker(self) -> Worker:
        config = self._launcher.config
        worker = Worker(project_python(config), config.root, self._target_env)
        if self._prepare_worker:
            self._prepare_worker(worker)
        return worker

    def _fork(self) -> Worker | None:
        with suppress(WorkerError):
            if self._template and self._template.call("forks.is_current", timeout=self._patience):
                return self._template.fork(self._patience)
        self._drop_template()
        return None

    def _drop_template(self) -> None:
        if self._template:
            self._template.close()
        self._template = None
