"""The routes of Starlette, and of FastAPI on top of it."""

from __future__ import annotations

import re
import sys
from enum import EnumMeta
from typing import Any, Callable, Iterable, Iterator, Literal, get_args, get_origin

from .route_rows import PATTERNS, Row, mounted, one_of

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_TYPE_NAMES = {"int": "integer", "float": "number", "UUID": "uuid", "date": "date"}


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
    """FastAPI checks a parameter's type after routing, but a value of another type is a 422."""
    types = dict(_parameter_types(getattr(route, "dependant", None)))
    return tuple(
        _pattern_of(types.get(name)) or route.param_convertors[name].regex
        for name in re.findall(r"\{(\w+)\}", path)
    )


def _parameter_types(dependant: Any) -> Iterator[tuple[str, Any]]:
    """The path parameters that an endpoint or any of its dependencies declares."""
    for dependency in getattr(dependant, "dependencies", ()):
        yield from _parameter_types(dependency)
    for field in getattr(dependant, "path_params", ()):
        info = field.field_info
        # A validator that runs first may turn any text into the type, as "me" into an id.
        names = {type(each).__name__ for each in getattr(info, "metadata", ())}
        if not names & {"BeforeValidator", "PlainValidator", "WrapValidator"}:
            yield field.alias, getattr(info, "annotation", None) or getattr(field, "type_", None)


def _pattern_of(kind: Any) -> str | None:
    if get_origin(kind) is Literal:
        return one_of(get_args(kind))
    if isinstance(kind, EnumMeta):
        # An enum with its own `_missing_` takes other values too.
        is_open = getattr(kind, "_missing_", None).__module__ != "enum"
        members: Iterable[Any] = kind
        return None if is_open else one_of(each.value for each in members)
    return PATTERNS.get(_TYPE_NAMES.get(getattr(kind, "__name__", ""), ""))
