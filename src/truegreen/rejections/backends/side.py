"""The subject or the reference of a head: a backend, with what runs before and after it."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from truegreen.core.cache import cache_location
from truegreen.core.config import Config
from truegreen.core.findings import Refusal
from truegreen.core.interpreter import project_python
from truegreen.core.secrets import Masker
from truegreen.core.worker import Worker, WorkerError
from truegreen.rejections.backends import Backend, BackendAnswer, Limits
from truegreen.rejections.backends.call import START_SECONDS, CallBackend, FunctionWorker
from truegreen.rejections.catalogue.entries import Claim
from truegreen.rejections.settings import (
    BackendSettings,
    CheckSettings,
    Command,
    RejectionSettings,
    as_function,
    as_request,
)
from truegreen.rejections.sites import Site

if TYPE_CHECKING:
    from truegreen.http.target import Target

Role = Literal["subject", "reference"]


def site_marks(config: Config, sites: Sequence[Site]) -> tuple[dict[str, list[object]], str | None]:
    """The first two arguments of `probes.instrument.install`."""
    by_path: dict[str, list[object]] = {}
    for site in sites:
        if site.language == "python":
            mark = [site.key, site.line, site.end_line, site.kind, site.error, list(site.fragments)]
            by_path.setdefault(site.path, []).append(mark)
    cache = cache_location(config.root, "marked")
    marks = {os.path.realpath(config.root / path): each for path, each in by_path.items()}
    return marks, str(cache) if cache else None


class Side:
    """One side of a head. Given `sites`, a Python backend's answers say which built the error."""

    def __init__(
        self,
        config: Config,
        settings: RejectionSettings,
        head: str,
        role: Role,
        sites: Sequence[Site] = (),
        limits: Limits | None = None,
        with_coverage: bool = False,
        may_refuse: bool = True,
    ) -> None:
        self.role = role
        self.masker = Masker()
        self._config = config
        self._allow_remote = settings.allow_remote
        self._head = settings.heads[head]
        self._own: BackendSettings | None = getattr(self._head, role)
        self._reset_with = (self._own and self._own.reset) or self._head.reset
        self._sites = sites
        self._limits = limits or Limits(settings.timeout)
        self._with_coverage = with_coverage
        self._functions = FunctionWorker(self._start_worker, self._limits)
        self._backend: Backend | None = None
        self._absence = f"the head has no `{role}`"
        try:
            self._backend = self._open(self._own) if self._own else None
        except Refusal as refusal:
            if may_refuse:
                raise
            self._absence = refusal.finding.message

    def ask(self, claim: Claim) -> BackendAnswer:
        if self._own is None or self._backend is None:
            return BackendAnswer("none", self._absence, is_lasting=True)
        if self._reset_with:
            done = self._reset(self._reset_with, self._own)
            if done.verdict != "accepts":
                text = f"the reset failed: {done.text}"
                return replace(done, verdict="none", text=text, failure=None)
        endpoint = claim.endpoint or self._head.default_endpoint
        return _sent(self._backend, claim.trigger or "", endpoint)

    def ask_each(self, triggers: Sequence[str], endpoint: str | None) -> Iterator[BackendAnswer]:
        """Answer many triggers in order. A function starts at once; others wait to be iterated."""
        reset = as_function(self._reset_with)
        if isinstance(self._backend, CallBackend) and (reset or not self._reset_with):
            return self._backend.ask_each(triggers, reset)
        return (self._ask_and_recover(Claim("rejection", each, endpoint)) for each in triggers)

    def ask_guard(self, claim: Claim) -> BackendAnswer:
        guard = self._head.guard_check
        if guard.command:
            variables = {"TRUEGREEN_TRIGGER": claim.trigger or ""}
            backend = self._command(guard.command, guard.rejects, variables)
            return _sent(backend, json.dumps(claim.guard_values), None)
        arguments = [claim.trigger, claim.guard_values]
        return self._call(guard, arguments, "call_guard")

    def ask_parser(self, claim: Claim) -> BackendAnswer:
        parses = self._head.parses_check
        if parses.command:
            return _sent(self._command(parses.command, parses.rejects), claim.trigger or "", None)
        return self._call(parses, [claim.trigger], "call_predicate")

    def abandon_batch(self) -> None:
        """Give up the rest of `ask_each`. Only a function is still working on it."""
        if isinstance(self._backend, CallBackend):
            self.restart()

    def restart(self) -> None:
        """Replace every process that we started, and so forget what earlier triggers did there."""
        self.close()
        self._backend = self._open(self._own) if self._own else None

    def close(self) -> None:
        self._functions.close()
        if self._backend:
            self._backend.close()

    def _ask_and_recover(self, claim: Claim) -> BackendAnswer:
        answer = self.ask(claim)
        if answer.is_costly:
            self.restart()
            return replace(answer, is_lasting=False)
        return answer

    def _call(self, check: CheckSettings, arguments: list[object], style: str) -> BackendAnswer:
        rejects = tuple(map(str, check.rejects))
        return self._functions.call(check.call or "", arguments, rejects, style)

    def _open(self, own: BackendSettings) -> Backend:
        if own.call:
            is_subject = self.role == "subject"
            rejects = self._head.subject_errors if is_subject else tuple(map(str, own.rejects))
            return CallBackend(self._functions, own.call, rejects)
        if own.command:
            return self._command(own.command, own.rejects)
        from truegreen.rejections.backends.http import HttpBackend

        opener = partial(self._open_target, own)
        return HttpBackend(opener, self._head, own, self._limits, self.masker, self._with_coverage)

    def _command(
        self,
        command: Command,
        rejects: Sequence[str | int],
        variables: dict[str, str] | None = None,
    ) -> Backend:
        from truegreen.rejections.backends.command import CommandBackend

        return CommandBackend(self._config, command, rejects, self._limits, variables)

    def _open_target(self, own: BackendSettings) -> "Target":
        from truegreen.http.targets import open_target

        if own.serve:
            own = replace(own, serve=self._limits.shell_prefix() + own.serve)
        return open_target(
            self._config,
            own,
            allow_remote=self._allow_remote,
            patience=START_SECONDS if own.app else 30,
            prepare_worker=self._prepare,
        )

    def _start_worker(self) -> Worker:
        # The order of a set of strings can change which code runs, and so what a hunt tries next.
        fixed = {"PYTHONHASHSEED": "0"} if self._with_coverage else None
        worker = Worker(project_python(self._config), self._config.root, fixed)
        self._prepare(worker)
        return worker

    def _prepare(self, worker: Worker) -> None:
        # A worker that cannot do this says why at its next call.
        with suppress(WorkerError):
            if self._limits.memory_mb:
                worker.call("triggers.limit_memory", self._limits.memory_mb, timeout=START_SECONDS)
            if self._sites:
                marks = site_marks(self._config, self._sites)
                worker.call("triggers.watch", *marks, self._with_coverage, timeout=START_SECONDS)

    def _reset(self, reset: Command, own: BackendSettings) -> BackendAnswer:
        function = as_function(reset)
        if own.kinds:
            from truegreen.rejections.backends.http import HttpBackend

            assert isinstance(self._backend, HttpBackend)
            if request := as_request(reset):
                return self._backend.send(*request)
            if function and own.app:
                return self._backend.call_in_app(function)
        if function:
            return self._functions.call(function, [], [])
        return self._command(reset, ()).ask("", None)


def _sent(backend: Backend, text: str, endpoint: str | None) -> BackendAnswer:
    try:
        return backend.ask(text, endpoint)
    except UnicodeEncodeError:
        return BackendAnswer(
            "none", "the trigger holds half a surrogate pair, which cannot be sent"
        )
    except ValueError as error:
        return BackendAnswer("none", f"the trigger cannot be sent: {error}")
