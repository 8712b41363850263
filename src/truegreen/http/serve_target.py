"""A server that we start, wait for and end."""

import shlex
import socket
import tempfile
from contextlib import ExitStack, closing

from truegreen.core.config import Config
from truegreen.core.interpreter import project_environment
from truegreen.core.messages import Request, Response
from truegreen.core.process import Child, Log, describe_exit
from truegreen.http.settings import TargetSettings
from truegreen.http.sockets import Refused, SocketTransport, connect
from truegreen.http.target import CONTROL_PATH
from truegreen.http.transport import NoAnswer, TimedOut, Unavailable
from truegreen.http.url_target import SocketTarget

# A server told to listen on "localhost" may take either.
_LOOPBACK = ("127.0.0.1", "::1")
_GRACE_SECONDS = 2


class ServeTarget(SocketTarget):
    def __init__(self, config: Config, settings: TargetSettings, patience: float) -> None:
        self._port = settings.port or _free_port()
        super().__init__("http", f"127.0.0.1:{self._port}")
        self.transport = SocketTransport(self.authority, _LOOPBACK, self._port)
        self._config = config
        self._settings = settings
        self._patience = patience
        self._resources = ExitStack()
        self._start()

    def _start(self) -> None:
        self._child: Child | None = None
        self._log = self._resources.enter_context(closing(Log()))
        if _is_taken(self._port):
            return
        command = (self._settings.serve or "").replace("{port}", str(self._port))
        if "{tmp}" in command:
            folder = tempfile.TemporaryDirectory(prefix="truegreen-", ignore_cleanup_errors=True)
            command = command.replace("{tmp}", shlex.quote(self._resources.enter_context(folder)))
        environment = project_environment(self._config) | {"PORT": str(self._port)}
        self._child = Child(
            ["/bin/sh", "-c", command],
            cwd=self._config.root,
            env=environment,
            stdout=self._log.file,
        )
        self._resources.callback(self._child.end, _GRACE_SECONDS)

    def _await_start(self) -> None:
        self.confirm_alive()
        ready = self._settings.ready
        self._poll(ready or CONTROL_PATH, self._patience, needs_success=bool(ready))
        self.recent_output()

    def _send(self, request: Request, timeout: float, stream: int | None) -> Response:
        try:
            return self.transport.send(request, timeout, stream)
        except NoAnswer as error:
            # A dying server drops its connections a moment before it can be seen to have exited.
            if self._child and not isinstance(error, TimedOut):
                self._child.wait(0.2)
            self.confirm_alive()
            error.output = self.recent_output()
            raise

    def confirm_alive(self) -> None:
        if self._child is None:
            message = f"something else already listens on port {self._port}"
            raise Unavailable(message, fix="stop it, or let the server take a free {port}")
        code = self._child.process.poll()
        if code is not None:
            fix = "the serve command has to keep running, in the foreground"
            raise Unavailable(f"the server {describe_exit(code)}", self._log.last_lines(), fix)

    def recent_output(self) -> str:
        return self._log.news()

    def close(self) -> None:
        self.hang_up()
        self._resources.close()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
        return port


def _is_taken(port: int) -> bool:
    try:
        connect(_LOOPBACK, port, 1).close()
    except Refused:
        return False
    return True
