"""The event loop of a loaded ASGI app, which the worker keeps running between calls."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Future
    from typing import Any, Callable

loop: AbstractEventLoop | None = None
# Told at once when a request has its answer; a future's callbacks wait for the loop's next turn.
on_answer: Callable[[Future[Any]], None] | None = None
