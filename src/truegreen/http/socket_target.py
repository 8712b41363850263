"""A target behind a socket, and waiting until it is ready."""

import time
from collections.abc import Callable

from truegreen.core.messages import Request
from truegreen.http.sockets import SocketTransport
from truegreen.http.target import Target
from truegreen.http.transport import NoAnswer, Unavailable


class SocketTarget(Target):
    transport: SocketTransport
    # What messages call it.
    label = "the server"

    def hang_up(self) -> None:
        self.transport.close()

    def _poll(self, check: Callable[[float], object], patience: float) -> None:
        """Call `check` with the seconds left, until it no longer raises `NoAnswer`."""
        began = time.monotonic()
        while True:
            try:
                check(max(began + patience - time.monotonic(), 0.05))
            except NoAnswer as error:
                last = str(error)
            else:
                return self.confirm_alive()
            self.confirm_alive()
            waited = time.monotonic() - began
            if waited >= patience:
                message = f"{self.label} was not ready within {patience:g}s: {last}"
                fix = "have it listen on {port} or $PORT, or raise start_timeout"
                raise Unavailable(message, self.recent_output(), fix)
            time.sleep(min(0.002 + waited / 100, 0.1))

    def _get(self, path: str, seconds: float, *, needs_success: bool = True) -> None:
        status = self._status_of(path, seconds)
        if needs_success and not 200 <= status < 300:
            raise NoAnswer(f"{self.prefix}/{path.lstrip('/')} answered {status}")

    def _status_of(self, path: str, seconds: float) -> int:
        request = Request("GET", f"{self.prefix}/{path.lstrip('/')}", [("Accept", "*/*")])
        return self.transport.send(request, seconds, None).status
