"""A server that we start from a `serve` command, wait for and end."""

import time
from collections.abc import Sequence
from contextlib import suppress

from truegreen.core.messages import Request, Response
from truegreen.core.process import describe_exit
from truegreen.http.launcher import Launcher
from truegreen.http.server_process import GRACE_SECONDS, LOOPBACK, ServerProcess, is_listening
from truegreen.http.socket_target import SocketTarget
from truegreen.http.sockets import SocketTransport
from truegreen.http.spares import Spares
from truegreen.http.target import CONTROL_PATH, Target
from truegreen.http.transport import NoAnswer, TimedOut, Unavailable


class ServeTarget(SocketTarget):
    """Up to `spares` further instances start ahead, to make `restart` quick."""

    launcher: Launcher

    def __init__(
        self, launcher: Launcher, patience: float, needs: Sequence[Target], spares: int = 0
    ) -> None:
        super().__init__("http", "", needs=needs)
        self._use(launcher)
        self._patience = patience
        self._server: ServerProcess | None = None
        self._spares = Spares(launcher.config.root, spares)
        self._is_spare = False
        self.start()

    def stop(self, *, is_outdated: bool = False) -> None:
        self.hang_up()
        server, self._server = self._server, None
        try:
            if is_outdated:
                self._spares.discard()
        finally:
            if server:
                server.end()
        self.launcher.empty_folder()

    def expect_restarts(self, count: int) -> None:
        self._spares.expected = count

    def confirm_alive(self) -> None:
        if self._server and (code := self._server.child.process.poll()) is not None:
            fix = "the serve command has to keep running, in the foreground"
            message = f"{self.label} {describe_exit(code)}"
            raise Unavailable(message, self._server.log.last_lines(), fix)

    def confirm_ready(self, timeout: float) -> None:
        if not (path := self.launcher.settings.ready):
            return
        deadline = time.monotonic() + GRACE_SECONDS
        # No answer may only mean that it is still busy with the request before.
        with suppress(NoAnswer):
            while (status := self._status_of(path, timeout)) >= 500:
                if time.monotonic() > deadline:
                    message = f"{self.label} is no longer ready: {path} answers {status}"
                    self._failure = Unavailable(message, self.recent_output())
                    break
                time.sleep(0.1)
        self.wait()

    def recent_output(self) -> str:
        return self._server.log.news() if self._server else ""

    def _use(self, launcher: Launcher) -> None:
        self.launcher = launcher
        self.authority = f"127.0.0.1:{launcher.port}"
        self.transport = SocketTransport(self.authority, LOOPBACK, launcher.port)

    def _start(self) -> None:
        self._server = self._spares.take()
        self._is_spare = self._server is not None
        if self._server:
            self.launcher.close()
            self._use(self._server.launcher)
            return
        self.launcher.prepare(self._patience)
        if is_listening(self.launcher.port):
            message = f"something else already listens on port {self.launcher.port}"
            raise Unavailable(message, fix="stop it, or let the server take a free {port}")
        self._server = ServerProcess(self.launcher)

    def _await_start(self) -> None:
        try:
            self._poll(self._check_ready, self._patience)
        except Unavailable:
            if not self._is_spare:
                raise
            # It may have met the instance before it on a second port or a lock.
            self._spares.give_up()
            self.stop()
            self._start()
            self._poll(self._check_ready, self._patience)
        self.recent_output()
        assert self._server
        self._spares.refill(self._server)

    def _check_ready(self, seconds: float) -> None:
        settings = self.launcher.settings
        if settings.ready:
            self._get(settings.ready, seconds)
        if settings.ready_command:
            failure, output = self.launcher.run(settings.ready_command, seconds)
            if failure:
                last_line = output.rpartition("\n")[2]
                raise NoAnswer(f"`ready_command` {failure}: {last_line}".removesuffix(": "))
        elif not settings.ready:
            self._check_listening(seconds)

    def _check_listening(self, seconds: float) -> None:
        self._get(CONTROL_PATH, seconds, needs_success=False)

    def _confirm_serving(self) -> None:
        """A server closes its port a while before it exits, or for a moment when it reloads."""
        deadline = time.monotonic() + GRACE_SECONDS
        while self._server and not is_listening(self.launcher.port):
            self._server.child.wait(0.05)
            self.confirm_alive()
            if time.monotonic() > deadline:
                raise Unavailable(f"{self.label} stopped listening", self._server.log.last_lines())
        self.confirm_alive()

    def _send(self, request: Request, timeout: float, stream: int | None) -> Response:
        try:
            return self.transport.send(request, timeout, stream)
        except NoAnswer as error:
            if self._server and not isinstance(error, TimedOut):
                # A dying server may drop its connections a moment before it closes its port.
                self._server.child.wait(0.2)
                self._confirm_serving()
            self.confirm_alive()
            error.output = self.recent_output()
            raise


class NeededService(ServeTarget):
    """A server that the targets need, such as a database. No recipe is sent to it."""

    def __init__(
        self, name: str, launcher: Launcher, patience: float, needs: Sequence[Target]
    ) -> None:
        self.label = f"the needed service `{name}`"
        super().__init__(launcher, patience, needs)

    def _check_listening(self, seconds: float) -> None:
        if not is_listening(self.launcher.port):
            raise NoAnswer(f"nothing listens on port {self.launcher.port}")

    def _confirm_serving(self) -> None:
        # It may listen on a socket file alone.
        self.confirm_alive()
