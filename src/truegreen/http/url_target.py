"""A server that is already running, named by its `url`."""

import re
from functools import partial

from truegreen.core.findings import Refusal
from truegreen.core.messages import Request, Response
from truegreen.http.addresses import is_loopback
from truegreen.http.settings import TargetSettings
from truegreen.http.socket_target import SocketTarget
from truegreen.http.sockets import SocketTransport
from truegreen.http.transport import Refused, Unavailable

_URL = r"(?:(https?)://)?((\[[0-9a-f:.]+\]|[\w.-]+)(?::(\d{1,5}))?)(/[^\s?#]*)?"


class UrlTarget(SocketTarget):
    def __init__(self, settings: TargetSettings, patience: float, allow_remote: bool) -> None:
        url = re.fullmatch(_URL, (settings.url or "").strip(), re.IGNORECASE)
        if url is None or int(url[4] or 0) > 65535:
            fix = "write http://HOST:PORT/PREFIX, and put any credentials in headers"
            raise Refusal("bad-config", "the target's url is not a plain http(s) URL", fix=fix)
        scheme, host = (url[1] or "http").lower(), url[3].lower().strip("[]")
        if not (allow_remote or is_loopback(host)):
            message = f"{host} is not this machine, and the requests may write and delete"
            raise Refusal("remote-target", message, fix="pass --allow-remote if that is meant")
        super().__init__(scheme, url[2].lower(), (url[5] or "").rstrip("/"))
        # As in curl, a localhost name never goes to a resolver.
        is_local_name = f".{host.removesuffix('.')}".endswith(".localhost")
        self.transport = SocketTransport(
            self.authority,
            ("127.0.0.1", "::1") if is_local_name else (host,),
            int(url[4] or (443 if scheme == "https" else 80)),
            tls_name=host if scheme == "https" else None,
            insecure=settings.insecure,
        )
        self._ready = settings.ready
        self._patience = patience

    def _await_start(self) -> None:
        if self._ready:
            self._poll(partial(self._get, self._ready), self._patience)

    def _send(self, request: Request, timeout: float, stream: int | None) -> Response:
        try:
            return self.transport.send(request, timeout, stream)
        except Refused as error:
            if self.answered:
                raise
            fix = error.fix or "start the server, or let --serve start it"
            raise Unavailable(str(error), fix=fix) from None
