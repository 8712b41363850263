"""The event loop of a loaded ASGI app, which the worker keeps running between calls."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Future
    from typing import Any, Callable

loop: AbstractEventLoop | None = None
# Called as soon as a response is whole. A future's callbacks would wait for the loop's next turn.
on_response: Callable[[Future[Any]], None] | None = None
