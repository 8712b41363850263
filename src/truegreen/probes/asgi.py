"""The server's side of ASGI 3: HTTP and lifespan."""

from __future__ import annotations

import asyncio
import os
import warnings
from contextlib import suppress
from typing import Any, Callable

from . import event_loop
from .app_response import AppResponse, split_target
from .project_code import end_if_forked

# Frameworks send their 500 first and raise afterwards; the traceback is worth this wait.
_CRASH_WAIT_SECONDS = 0.25
# What an app does after its response, such as a commit, is over before a reader's next command.
_AFTERMATH_SECONDS = 0.05


def current_loop() -> asyncio.AbstractEventLoop | None:
    """The loop on which the app's import or factory may already have scheduled work."""
    with warnings.catch_warnings(), suppress(RuntimeError):
        warnings.simplefilter("ignore")
        loop = asyncio.get_event_loop()
        return None if loop.is_closed() else loop
    return None


def in_a_loop(function: Callable[[], Any]) -> Any:
    """Call the function inside a running loop, which then stays the current one."""

    async def call() -> Any:
        return function()

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop.run_until_complete(call())


class AsgiHost:
    def __init__(
        self, app: Any, port: int, limit: int, loop: asyncio.AbstractEventLoop | None
    ) -> None:
        self.app = app
        self._port = port
        self._limit = limit
        self._state: dict[str, Any] = {}
        # The loop holds its tasks only weakly.
        self._tasks: list[asyncio.Task[None]] = []
        self._latest: asyncio.Task[None] | None = None
        self._loop = event_loop.loop = loop or asyncio.new_event_loop()
        self._loop.run_until_complete(self._start_up())

    def handle(
        self,
        method: str,
        target: str,
        headers: list[tuple[str, str]],
        body: bytes,
        stream: int | None,
    ) -> asyncio.Future[tuple[object, ...]]:
        raw_path, path, query = split_target(target)
        scope = {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.3"},
            "http_version": "1.1",
            "method": method,
            "scheme": "http",
            "path": path.decode("utf-8", "replace"),
            "raw_path": raw_path,
            "query_string": query,
            "root_path": "",
            "headers": [
                (name.lower().encode(), value.encode("utf-8", "surrogateescape").strip())
                for name, value in headers
            ],
            "client": ("127.0.0.1", 50000),
            "server": ("127.0.0.1", self._port),
            "state": self._state.copy(),
        }
        exchange = _Exchange(self._loop, body, AppResponse(method, self._limit, stream))
        self._tasks = [task for task in self._tasks if not task.done()]
        self._latest = self._loop.create_task(exchange.run(self.app, scope, self._latest))
        self._tasks.append(self._latest)
        return exchange.result

    def shut_down(self) -> None:
        self._loop.run_until_complete(self._shut_down())

    async def _start_up(self) -> None:
        self._events: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._replies: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._lifespan = asyncio.ensure_future(self._run_lifespan())
        reply = await self._announce("lifespan.startup")
        if reply.get("type") == "lifespan.startup.failed":
            raise RuntimeError(f"its lifespan startup failed: {reply.get('message', '')}".strip())

    async def _shut_down(self) -> None:
        for task in self._tasks:
            task.cancel()
        if not self._lifespan.done():
            await self._announce("lifespan.shutdown")

    async def _announce(self, event: str) -> dict[str, Any]:
        self._events.put_nowait({"type": event})
        return await self._replies.get()

    async def _run_lifespan(self) -> None:
        asgi = {"version": "3.0", "spec_version": "2.0"}
        scope = {"type": "lifespan", "asgi": asgi, "state": self._state}
        # By the spec, an app that raises here has no lifespan, and the server goes on.
        with suppress(Exception):
            await self.app(scope, self._events.get, self._replies.put)
        self._replies.put_nowait({})


class _Exchange:
    """One request. It is answered when its response is whole, while background tasks go on."""

    def __init__(self, loop: asyncio.AbstractEventLoop, body: bytes, response: AppResponse) -> None:
        self.result: asyncio.Future[tuple[object, ...]] = loop.create_future()
        self._loop = loop
        self._body: bytes | None = body
        self._response = response

    async def run(
        self, app: Any, scope: dict[str, Any], previous: asyncio.Task[None] | None
    ) -> None:
        pid = os.getpid()
        try:
            if previous and not previous.done():
                await asyncio.wait([previous], timeout=_AFTERMATH_SECONDS)
            await app(scope, self._receive, self._send)
            if not self._response.status:
                raise RuntimeError("the app returned without starting a response")
        except BaseException as error:
            end_if_forked(pid, error)
            if not self.result.done():
                self._response.fail(error, has_started=bool(self._response.status))
        end_if_forked(pid)
        self._finish()

    async def _receive(self) -> dict[str, Any]:
        if self._body is not None:
            body, self._body = self._body, None
            return {"type": "http.request", "body": body, "more_body": False}
        await asyncio.wait([self.result])
        return {"type": "http.disconnect"}

    async def _send(self, message: dict[str, Any]) -> None:
        response = self._response
        if self.result.done():
            # An endless stream that never waits would keep the loop to itself.
            await asyncio.sleep(0.05 if message.get("more_body") else 0)
        elif message["type"] == "http.response.start" and not response.status:
            headers = [
                (name.decode("latin-1"), value.decode("utf-8", "surrogateescape"))
                for name, value in message.get("headers", ())
            ]
            response.start(int(message["status"]), headers)
        elif message["type"] != "http.response.body" or not response.status:
            raise RuntimeError(f"the app sent {message['type']!r} out of turn")
        elif not response.is_complete:
            chunk = message.get("body", b"")
            # Where a WSGI server would drop the excess, an ASGI server breaks off.
            if response.overflows_with(chunk):
                raise RuntimeError("the app sent more than its Content-Length")
            response.body.add(chunk)
            response.is_complete = not message.get("more_body")
            if response.is_complete and response.status >= 500:
                self._loop.call_later(_CRASH_WAIT_SECONDS, self._finish)
            elif response.is_complete or not response.wants_more:
                self._finish()

    def _finish(self) -> None:
        if not self.result.done():
            self.result.set_result(self._response.pack())
            if event_loop.on_response:
                event_loop.on_response(self.result)
