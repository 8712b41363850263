"""The routes of a FastAPI, Starlette, Flask or Django app, through any middleware around it."""

from __future__ import annotations

import re
import sys
from typing import Any, Iterable, Iterator

from .app import loaded
from .route_rows import Row, mounted
from .routes_django import django_routes
from .routes_starlette import starlette_routes

# Where middleware keeps the app that it wraps.
_INNER = (
    "app",
    "application",
    "wsgi_app",
    "asgi_app",
    "wsgi_application",
    "other_asgi_app",
    "_app",
)
_MOST_LAYERS = 50


def of_loaded_app() -> tuple[list[Row] | None, str]:
    """The routes, and the path below which the app says that a proxy serves it."""
    app = loaded()
    rows = routes_of(app)
    prefixes = (getattr(layer, "root_path", None) for layer in _layers(app) if _is_starlette(layer))
    return None if rows is None else list(rows), next(prefixes, None) or ""


def routes_of(app: Any) -> Iterable[Row] | None:
    """`None` if there is no router that we know."""
    for layer in _layers(app):
        names = _class_names(layer)
        if _is_starlette(layer):
            return starlette_routes(layer, routes_of)
        if "werkzeug.DispatcherMiddleware" in names:
            return _dispatched(layer)
        if names & {"flask.Flask", "quart.Quart"}:
            return _flask_routes(layer)
        if "django.BaseHandler" in names:
            return django_routes(sys.modules["django.urls"].get_resolver().url_patterns)
    return None


def _layers(app: Any) -> Iterator[Any]:
    """The app, then whatever it wraps, and so on."""
    for _ in range(_MOST_LAYERS):
        yield app
        inner = (getattr(app, name, None) for name in (*_INNER, "__self__", "__wrapped__"))
        app = next((each for each in inner if callable(each)), None)
        if app is None:
            return


def _class_names(app: Any) -> set[str]:
    return {f"{kind.__module__.split('.')[0]}.{kind.__name__}" for kind in type(app).__mro__}


def _is_starlette(app: Any) -> bool:
    return bool(_class_names(app) & {"starlette.Starlette", "starlette.Router"})


def _dispatched(dispatcher: Any) -> Iterator[Row]:
    for prefix, app in {"": dispatcher.app, **dispatcher.mounts}.items():
        yield from mounted(prefix, (), routes_of(app))


def _flask_routes(app: Any) -> Iterator[Row]:
    for rule in app.url_map.iter_rules():
        parameter = r"<(?:(\w+)(?:\(.*?\))?:)?(\w+)>"
        path = re.sub(parameter, r"{\2}", rule.rule)
        # Werkzeug has no public way to the converters that it made for a rule.
        patterns = tuple(
            rule._converters[name].regex for _, name in re.findall(parameter, rule.rule)
        )
        methods = rule.methods or {"*"}
        implied = {"HEAD"} if "GET" in methods else set()
        if getattr(rule, "provide_automatic_options", False):
            implied.add("OPTIONS")
        is_static = rule.endpoint.rpartition(".")[2] == "static"
        for method in sorted(methods):
            role = "implied" if is_static or method in implied else "own"
            yield method, path, patterns, role, bool(rule.strict_slashes)
    # Flask's documented place for middleware is around this method.
    for prefix, other in getattr(getattr(app, "wsgi_app", None), "mounts", {}).items():
        yield from mounted(prefix, (), routes_of(other))
