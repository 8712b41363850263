"""The subject or the reference of a head: a backend, with what runs before and after it."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from truegreen.core.cache import cache_location
from truegreen.core.config import Config
from truegreen.core.interpreter import project_python
from truegreen.core.secrets import Masker
from truegreen.core.worker import Worker, WorkerError
from truegreen.rejections.backends import Backend, BackendAnswer
from truegreen.rejections.backends.call import START_SECONDS, CallBackend, FunctionWorker
from truegreen.rejections.catalogue.entries import Claim
from truegreen.rejections.settings import BackendSettings, Command, RejectionSettings, as_request
from truegreen.rejections.sites import Site

if TYPE_CHECKING:
    from truegreen.http.target import Target

Role = Literal["subject", "reference"]


def site_marks(config: Config, sites: Sequence[Site]) -> tuple[dict[str, list[object]], str | None]:
    """The arguments of `probes.instrument.install`."""
    by_path: dict[str, list[object]] = {}
    for site in sites:
        if site.language == "python":
            mark = [site.key, site.line, site.end_line, site.kind, site.error, list(site.fragments)]
            by_path.setdefault(site.path, []).append(mark)
    cache = cache_location(config.root, "marked")
    marks = {os.path.realpath(config.root / path): each for path, each in by_path.items()}
    return marks, str(cache) if cache else None


class Side:
    """Given `sites`, a Python backend's answers say which of them built the error."""

    def __init__(
        self,
        config: Config,
        settings: RejectionSettings,
        head: str,
        role: Role,
        sites: Sequence[Site] = (),
    ) -> None:
        self.role = role
        self.masker = Masker()
        self._config = config
        self._settings = settings
        self._head = settings.heads[head]
        self._own: BackendSettings | None = getattr(self._head, role)
        self._sites = sites
        self._functions = FunctionWorker(self._start_worker, settings.timeout)
        self._backend = self._own and self._open(self._own)

    def ask(self, claim: Claim) -> BackendAnswer:
        if self._own is None or self._backend is None:
            return BackendAnswer("none", f"the head has no `{self.role}`", is_lasting=True)
        if reset := self._own.reset or self._head.reset:
            done = self._reset(reset, self._own)
            if done.verdict != "accepts":
                return replace(done, verdict="none", text=f"the reset failed: {done.text}")
        trigger = claim.trigger or ""
        try:
            return self._backend.ask(trigger, claim.endpoint or self._head.default_endpoint)
        except UnicodeEncodeError:
            return BackendAnswer(
                "none", "the trigger holds half a surrogate pair, which cannot be sent"
            )

    def ask_guard(self, claim: Claim) -> BackendAnswer:
        guard = self._head.guard_function
        arguments = [claim.trigger, claim.guard_values]
        return self._functions.call(guard.call, arguments, guard.rejects, "call_guard")

    def ask_parser(self, claim: Claim) -> BackendAnswer:
        parses = self._head.parses_function
        return self._functions.call(parses.call, [claim.trigger], parses.rejects, "call_predicate")

    def close(self) -> None:
        self._functions.close()
        if self._backend:
            self._backend.close()

    def _open(self, own: BackendSettings) -> Backend:
        if own.call:
            is_subject = self.role == "subject"
            rejects = self._head.subject_errors if is_subject else tuple(map(str, own.rejects))
            return CallBackend(self._functions, own.call, rejects)
        if own.command:
            return self._command(own.command, own.rejects)
        from truegreen.rejections.backends.http import HttpBackend

        opener = partial(self._open_target, own)
        return HttpBackend(opener, self._head, own, self._settings.timeout, self.masker)

    def _command(self, command: Command, rejects: Sequence[str | int]) -> Backend:
        from truegreen.rejections.backends.command import CommandBackend

        return CommandBackend(self._config, command, rejects, self._settings.timeout)

    def _open_target(self, own: BackendSettings) -> "Target":
        from truegreen.http.targets import open_target

        return open_target(
            self._config,
            own,
            allow_remote=self._settings.allow_remote,
            patience=START_SECONDS if own.app else 30,
            prepare_worker=self._watch_sites,
        )

    def _start_worker(self) -> Worker:
        worker = Worker(project_python(self._config), self._config.root)
        self._watch_sites(worker)
        return worker

    def _watch_sites(self, worker: Worker) -> None:
        if self._sites:
            # A worker that cannot do this says why at its next call.
            with suppress(WorkerError):
                marks = site_marks(self._config, self._sites)
                worker.call("triggers.watch", *marks, timeout=START_SECONDS)

    def _reset(self, reset: Command, own: BackendSettings) -> BackendAnswer:
        written = reset.strip() if isinstance(reset, str) else ""
        is_function = re.fullmatch(r"[\w.]+:[\w.]+", written)
        if own.kinds:
            from truegreen.rejections.backends.http import HttpBackend

            assert isinstance(self._backend, HttpBackend)
            if request := as_request(reset):
                return self._backend.send(*request)
            if is_function and own.app:
                return self._backend.call_in_app(written)
        if is_function:
            return self._functions.call(written, [], [])
        return self._command(reset, ()).ask("", None)
