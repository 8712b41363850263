"""HTTP/1.1 over a kept-alive socket."""

import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from truegreen.core.messages import Request, Response, to_bytes
from truegreen.http.response_reader import ResponseReader
from truegreen.http.transport import (
    NoAnswer,
    Refused,
    TimedOut,
    is_chunked,
    wire_headers,
)
from truegreen.probes.polling import Poller, is_readable

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
# Servers close idle connections after a second or more.
_LONGEST_IDLE = 0.5


class SocketTransport:
    def __init__(
        self,
        authority: str,
        hosts: Sequence[str],
        port: int,
        *,
        tls_name: str | None = None,
        insecure: bool = False,
    ) -> None:
        self._authority = authority
        self._hosts = hosts
        self._port = port
        self._tls_name = tls_name
        self._insecure = insecure
        self._socket: socket.socket | None = None
        self._answers = 0
        self._last_used = 0.0
        self._poller = Poller()

    def send(self, request: Request, timeout: float, stream: int | None) -> Response:
        data = self._encoded(request)
        is_safe = request.method in _SAFE_METHODS
        if self._socket and not self._is_usable(self._socket, is_safe):
            self.close()
        is_reused = self._socket is not None
        try:
            return self._exchange(request, data, timeout, stream)
        except NoAnswer as error:
            # The server may have closed the idle connection just then. Only a read is sent twice.
            if isinstance(error, TimedOut) or not (is_reused and is_safe) or self._reader.received:
                raise
        return self._exchange(request, data, timeout, stream)

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def _is_usable(self, connection: socket.socket, is_safe: bool) -> bool:
        """A write gets one chance, so it needs a connection that has shown that it stays open."""
        if time.monotonic() - self._last_used > _LONGEST_IDLE:
            return False
        return is_safe or (self._answers > 1 and not is_readable(connection.fileno()))

    def _exchange(
        self, request: Request, data: bytes, timeout: float, stream: int | None
    ) -> Response:
        is_reusable = False
        reader = self._reader = ResponseReader(request.method, stream)
        try:
            connection = self._socket or self._connect(timeout)
            if connection.gettimeout() != timeout:
                connection.settimeout(timeout)
            # A server may answer, say 413, and hang up before it has read a large body.
            with suppress(BrokenPipeError, ConnectionResetError):
                connection.sendall(data)
            self._read(connection, timeout)
            response = reader.response()
            # Many servers drop the connection after an error without saying so.
            is_reusable = reader.is_reusable and response.status < 500
            return response
        except TimeoutError:
            raise TimedOut(timeout) from None
        except OSError as error:
            raise NoAnswer(f"the connection failed: {error.strerror or error}") from None
        finally:
            if not is_reusable:
                self.close()

    def _encoded(self, request: Request) -> bytes:
        headers = wire_headers(request, self._authority)
        lines = "".join([f"{name}: {value}\r\n" for name, value in headers])
        body = request.body or b""
        if request.body is not None and is_chunked(headers):
            body = (b"%x\r\n%b\r\n" % (len(body), body) if body else b"") + b"0\r\n\r\n"
        return to_bytes(f"{request.method} {request.target} HTTP/1.1\r\n{lines}\r\n") + body

    def _read(self, connection: socket.socket, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        reader = self._reader
        self._poller.poll(connection.fileno())
        while True:
            if data := connection.recv(65536):
                reader.feed(data)
            else:
                reader.feed_end()
            self._last_used = time.monotonic()
            if reader.is_done:
                self._answers += 1
                return
            if self._last_used >= deadline:
                raise TimeoutError
            connection.settimeout(deadline - self._last_used)
            # A server that writes head and body apart would wait 40 ms for our delayed ACK.
            if hasattr(socket, "TCP_QUICKACK"):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    def _connect(self, timeout: float) -> socket.socket:
        self._answers = 0
        self._socket = connect(self._hosts, self._port, timeout)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._tls_name:
            self._socket = self._secure(self._socket, self._tls_name)
        return self._socket

    def _secure(self, connection: socket.socket, name: str) -> socket.socket:
        import ssl

        context = ssl.create_default_context()
        # Python 3.13 turned this on. It refuses a CA from plain `openssl req -x509`; curl does not.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if self._insecure:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        try:
            return context.wrap_socket(connection, server_hostname=name)
        except ssl.SSLCertVerificationError as error:
            fix = "point SSL_CERT_FILE at the certificate, or set insecure = true for the target"
            message = f"the server's certificate is not trusted: {error.verify_message}"
            raise Refused(message, fix=fix) from None


def _as_name(host: str) -> Any:
    """Given text, the resolver loads the codec for international names."""
    return host.encode() if host.isascii() else host


def connect(hosts: Sequence[str], port: int, timeout: float) -> socket.socket:
    """A connection to the first of the hosts that accepts one."""
    reasons = []
    for host in hosts:
        try:
            connection = socket.create_connection((_as_name(host), port), timeout)
        except (OSError, UnicodeError) as error:
            reasons.append(getattr(error, "strerror", None) or str(error))
            continue
        # Polling a free local port can pick that very port as its own, and connect to itself.
        if connection.getsockname() != connection.getpeername():
            return connection
        connection.close()
        reasons.append("Connection refused")
    refused = Refused(f"cannot connect to {hosts[0]}:{port}: {reasons[0]}")
    refused.has_timed_out = "timed out" in reasons
    raise refused
