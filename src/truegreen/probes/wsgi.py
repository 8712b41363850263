"""The server's side of PEP 3333."""

from __future__ import annotations

import os
import sys
from io import BytesIO
from typing import Any, Callable

from .app_response import AppResponse, split_target
from .project_code import end_if_forked


class WsgiHost:
    def __init__(self, app: Any, port: int, limit: int) -> None:
        self.app = app
        self._port = port
        self._limit = limit
        self._pid = os.getpid()

    def handle(
        self,
        method: str,
        target: str,
        headers: list[tuple[str, str]],
        body: bytes,
        stream: int | None,
    ) -> tuple[object, ...]:
        response = AppResponse(method, self._limit, stream)

        def start_response(
            status: str, headers: list[tuple[str, str]], error: Any = None
        ) -> Callable[[bytes], None]:
            if error and response.body.data:
                raise error[1]
            if response.status and not error:
                raise RuntimeError("the app called start_response twice")
            code, _, reason = status.partition(" ")
            response.start(int(code), [(str(k), _from_native(v)) for k, v in headers], reason)
            return response.body.add

        try:
            self._drain(
                self.app(self._environ(method, target, headers, body), start_response), response
            )
        except (Exception, SystemExit) as error:
            end_if_forked(self._pid, error)
            # A server holds the headers back until the first bytes of the body.
            response.fail(error, has_started=bool(response.body.data) or response.is_complete)
        end_if_forked(self._pid)
        return response.pack()

    def shut_down(self) -> None:
        """WSGI has no lifespan."""

    def _drain(self, chunks: Any, response: AppResponse) -> None:
        try:
            for chunk in chunks:
                if chunk and not response.status:
                    break
                response.body.add(chunk)
                if chunk and not response.wants_more:
                    break
            if not response.status:
                raise RuntimeError("the app never called start_response")
            response.is_complete = True
        finally:
            if hasattr(chunks, "close"):
                chunks.close()

    def _environ(
        self, method: str, target: str, headers: list[tuple[str, str]], body: bytes
    ) -> dict[str, Any]:
        _, path, query = split_target(target)
        environ: dict[str, Any] = {
            "REQUEST_METHOD": method,
            "SCRIPT_NAME": "",
            "PATH_INFO": path.decode("latin-1"),
            "QUERY_STRING": query.decode("latin-1"),
            "REQUEST_URI": _to_native(target),
            "RAW_URI": _to_native(target),
            "SERVER_NAME": "127.0.0.1",
            "SERVER_PORT": str(self._port),
            "SERVER_PROTOCOL": "HTTP/1.1",
            "REMOTE_ADDR": "127.0.0.1",
            "wsgi.version": (1, 0),
            "wsgi.url_scheme": "http",
            "wsgi.input": BytesIO(body),
            "wsgi.input_terminated": True,
            "wsgi.errors": sys.stderr,
            "wsgi.multithread": False,
            "wsgi.multiprocess": False,
            "wsgi.run_once": False,
        }
        for name, value in headers:
            # Servers drop these, since X_A could not be told from X-A.
            if "_" in name:
                continue
            key = name.upper().replace("-", "_")
            if key not in ("CONTENT_TYPE", "CONTENT_LENGTH"):
                key = f"HTTP_{key}"
            value = _to_native(value).strip(" \t")
            environ[key] = f"{environ[key]},{value}" if key in environ else value
        return environ


def _to_native(text: str) -> str:
    return text.encode("utf-8", "surrogateescape").decode("latin-1")


def _from_native(text: str) -> str:
    return text.encode("latin-1").decode("utf-8", "surrogateescape")
