"""One running instance of a `serve` command."""

import os
import select
import signal
import socket
import time
from collections.abc import Container

from truegreen.core.process import Child, Log
from truegreen.http.launcher import Launcher
from truegreen.http.sockets import connect
from truegreen.http.transport import Refused

# A server told to listen on "localhost" may take either.
LOOPBACK = ("127.0.0.1", "::1")
GRACE_SECONDS = 2


class ServerProcess:
    def __init__(self, launcher: Launcher) -> None:
        self.launcher = launcher
        self.log = Log()
        # `sh` ends at once on SIGTERM, while the server under it is still shutting down. All that
        # the command starts inherit one end of this pipe, so it closes when the last has ended.
        self._all_ended, theirs = os.pipe()
        try:
            self.child = Child(
                ["/bin/sh", "-c", launcher.command(launcher.settings.serve or "")],
                cwd=launcher.config.root,
                env=launcher.environment() | {"PORT": str(launcher.port)},
                stdout=self.log.file,
                pass_fds=[theirs],
            )
        finally:
            os.close(theirs)
        self._deadline: float | None = None

    def terminate(self) -> float:
        """Ask it to shut down, without waiting. Returns the time that it has to be done by."""
        if self._deadline is None:
            self._deadline = time.monotonic() + GRACE_SECONDS
            self.child.group.signal(signal.SIGTERM)
        return self._deadline

    def end(self) -> None:
        """Give it time to shut down, kill what is left, and wait until its port is free."""
        deadline = self.terminate()
        try:
            select.select([self._all_ended], [], [], max(deadline - time.monotonic(), 0))
            # The command itself may have closed its end of the pipe.
            self.child.wait(max(deadline - time.monotonic(), 0))
        finally:
            self.child.end()
            os.close(self._all_ended)
            self.log.close()
        # A killed process keeps its sockets for as long as the kernel takes to free its memory.
        deadline = time.monotonic() + GRACE_SECONDS
        while is_listening(self.launcher.port) and time.monotonic() < deadline:
            time.sleep(0.005)


def free_port(but: Container[int] = ()) -> int:
    while True:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port: int = probe.getsockname()[1]
        if port not in but:
            return port


def is_listening(port: int) -> bool:
    try:
        connect(LOOPBACK, port, 1).close()
    except Refused as error:
        # A busy server's backlog can be full.
        return error.has_timed_out
    return True
