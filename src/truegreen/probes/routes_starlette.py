"""The routes of Starlette, and of FastAPI on top of it."""

from __future__ import annotations

import re
import sys
from typing import Any, Callable, Iterable, Iterator

from .route_rows import Row, mounted

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")


def starlette_routes(app: Any, routes_of: Callable[[Any], Iterable[Row] | None]) -> Iterator[Row]:
    """`routes_of` lists the routes of a mounted app, which may be of another framework."""
    is_strict = not getattr(app, "router", app).redirect_slashes
    # Later versions of FastAPI keep an included router as one entry, and list it on request.
    flattened = getattr(sys.modules.get("fastapi.routing"), "iter_route_contexts", iter)
    for route in flattened(app.routes):
        kinds = {kind.__name__ for kind in type(getattr(route, "original_route", route)).__mro__}
        if "Mount" in kinds:
            prefix = route.path_format[: -len("/{path}")]
            yield from mounted(prefix, _patterns(route, prefix), routes_of(route.app))
        elif "Host" in kinds:
            yield from mounted("", (), routes_of(route.app))
        elif "WebSocketRoute" in kinds:
            yield "GET", route.path_format, _patterns(route, route.path_format), "implied", False
        elif "Route" in kinds:
            yield from _rows(route, is_strict)


def _rows(route: Any, is_strict: bool) -> Iterator[Row]:
    endpoint = route.endpoint
    methods = set(route.methods or [each for each in _METHODS if hasattr(endpoint, each.lower())])
    is_built_in = getattr(endpoint, "__module__", "") == "fastapi.applications"
    patterns = _patterns(route, route.path_format)
    # FastAPI has only lately begun to answer HEAD with a GET route.
    falls_back = hasattr(sys.modules.get("fastapi.routing"), "_is_head_fallback")
    if "GET" in methods and (falls_back or not route.methods):
        methods.add("HEAD")
    for method in sorted(methods) or ["*"]:
        is_implied = is_built_in or (method == "HEAD" and "GET" in methods)
        yield method, route.path_format, patterns, "implied" if is_implied else "own", is_strict


def _patterns(route: Any, path: str) -> tuple[str, ...]:
    """FastAPI checks a parameter's annotation after routing, but a word there is a 422 anyway."""
    annotations = getattr(getattr(route, "endpoint", None), "__annotations__", {})
    return tuple(
        r"-?\d+" if annotations.get(name) in (int, "int") else route.param_convertors[name].regex
        for name in re.findall(r"\{(\w+)\}", path)
    )
