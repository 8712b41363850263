"""What every kind of target shares: waiting for its start, sending to it and noticing its end."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from truegreen.core.findings import Refusal
from truegreen.core.messages import Request, Response
from truegreen.http.transport import NoAnswer, TimedOut, Transport, Unavailable

if TYPE_CHECKING:
    from truegreen.core.worker import Caller
    from truegreen.http.launcher import Launcher

CONTROL_PATH = "/.truegreen-control"
_TIMEOUTS_IN_A_ROW = 3


class Target:
    """Something that answers requests. It starts when it is made; `wait` blocks until it is up.

    Its address may change at a `restart`.
    """

    worker: "Caller | None" = None
    # Only a target that we start has one.
    launcher: "Launcher | None" = None
    transport: Transport

    def __init__(
        self, scheme: str, authority: str, prefix: str = "", needs: Sequence["Target"] = ()
    ) -> None:
        self.scheme = scheme
        self.authority = authority
        self.prefix = prefix
        # Answers received, counted here so that a gate's own count can be checked against it.
        self.answered = 0
        # How long the last answer took, without any wait for the start.
        self.last_seconds = 0.0
        self.needs = needs
        # Whether any start of its present code has succeeded.
        self.has_come_up = False
        self._timeouts = 0
        self._is_ready = False
        self._failure: Unavailable | Refusal | None = None

    @property
    def base_url(self) -> str:
        return f"{self.scheme}://{self.authority}{self.prefix}"

    @property
    def has_failed(self) -> bool:
        """Whether it has been found to be unavailable. Only a restart undoes that."""
        return self._failure is not None

    def has_stopped(self) -> bool:
        """Whether we started it, it came up, and it has since ended, hung or stopped listening.

        This looks now, and sends no request. A target that has stopped can be restarted.
        """
        if not (self.launcher and self._is_ready):
            return False
        try:
            if not self._failure:
                self._confirm_serving()
        except Unavailable as failure:
            self._failure = failure
        return self.has_failed

    def confirm_ready(self, timeout: float) -> None:
        """Raises `Unavailable` if it still answers, but says itself that it cannot work."""

    def wait(self) -> None:
        """Raises `Unavailable`, or a `Refusal` if the config names nothing that could start."""
        if self._failure:
            raise self._failure.with_traceback(None)
        if not self._is_ready:
            try:
                self._await_start()
            except (Unavailable, Refusal) as failure:
                self._failure = failure
                raise
            self._is_ready = self.has_come_up = True

    def send(
        self, request: Request, timeout: float, *, stream: int | None = None, as_is: bool = False
    ) -> Response:
        """Unless `as_is`, a request outside the target's path prefix is put under it."""
        self.wait()
        if self.prefix and not as_is:
            request = self._placed(request)
        began = time.monotonic()
        try:
            response = self._send(request, timeout, stream)
            if response.status >= 500:
                # An error for want of a database says nothing about the docs.
                for need in self.needs:
                    need.confirm_alive()
        except Unavailable as failure:
            self._failure = failure
            raise
        except TimedOut:
            self._notice_hang(timeout)
            raise
        self._timeouts = 0
        self.answered += 1
        self.last_seconds = time.monotonic() - began
        return response

    def stop(self, *, is_outdated: bool = False) -> None:
        """End the running instance. If the code `is_outdated`, also drop what was started ahead."""
        self.hang_up()

    def start(self) -> None:
        """Wait for the services that it needs, then start it. `wait` reports any failure."""
        self._is_ready, self._failure, self._timeouts = False, None, 0
        try:
            for need in self.needs:
                need.wait()
            self._start()
        except Unavailable as failure:
            self._failure = failure
        except BaseException:
            with suppress(Exception):
                self.close()
            raise

    def restart(self) -> None:
        self.stop()
        self.start()

    def expect_restarts(self, count: int) -> None:
        """A hint, so that no instance is started ahead that would never be used."""

    def confirm_alive(self) -> None:
        """Raises `Unavailable` if what answered cannot have been the target."""

    def recent_output(self) -> str:
        """What the target has printed since this was last asked."""
        return ""

    def hang_up(self) -> None:
        """Free the server for another client."""

    def close(self) -> None:
        try:
            self.stop(is_outdated=True)
        finally:
            if self.launcher:
                self.launcher.close()

    def _placed(self, request: Request) -> Request:
        if f"{request.target.partition('?')[0]}/".startswith(f"{self.prefix}/"):
            return request
        return replace(request, target=self.prefix + request.target)

    def _notice_hang(self, timeout: float) -> None:
        """A target that is stuck would otherwise take the whole timeout for each step left."""
        self._timeouts += 1
        if self._timeouts >= _TIMEOUTS_IN_A_ROW:
            try:
                self._send(Request("GET", self.prefix + CONTROL_PATH), timeout, None)
            except NoAnswer:
                message = f"the target is stuck: {self._timeouts + 1} requests in a row got nothing"
                self._failure = Unavailable(message, self.recent_output())

    def _start(self) -> None:
        pass

    def _await_start(self) -> None:
        pass

    def _confirm_serving(self) -> None:
        """Raises `Unavailable` if a request could not be answered now."""

    def _send(self, request: Request, timeout: float, stream: int | None) -> Response:
        return self.transport.send(request, timeout, stream)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
