"""The event loop of a loaded ASGI app, which the worker keeps running between calls."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

loop: AbstractEventLoop | None = None
