"""A table of an API's routes, in which to look up a method and a path."""

import re
from collections.abc import Iterable
from functools import cache

from msgspec import Struct

ANY_METHOD = "*"
# Stands for a placeholder in a path. It fits any of a route's parameters, and no literal text.
PLACEHOLDER = "\0"
_PARAMETER = r"\{[^{}]*\}"


class Route(Struct, frozen=True):
    method: str
    # With each parameter written `{name}`.
    path: str
    # A regular expression for each parameter.
    patterns: tuple[str, ...]
    # "own" is what the project wrote, and "implied" what a framework adds, such as HEAD. Under a
    # "mount" is an app whose routes cannot be listed.
    role: str = "own"
    # Whether an extra slash at the end of the path is a 404.
    is_strict: bool = False

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def catches_all(self) -> bool:
        return self.path.count("/") == 1 and self.fits("/any/path.at/all")

    def fits(self, path: str) -> bool:
        fits = _compiled(self.path, self.patterns).fullmatch
        if path.endswith("/"):
            return bool(fits(path) or (not self.is_strict and fits(path[:-1])))
        return bool(fits(path) or (self.path.endswith("/") and fits(f"{path}/")))


class RouteTable:
    """A path is looked up as it is, and without each of `prefixes`, such as a base path."""

    def __init__(self, routes: Iterable[Route], prefixes: Iterable[str] = ()) -> None:
        self.routes = list(dict.fromkeys(routes))
        self._prefixes = [each for prefix in prefixes if (each := prefix.rstrip("/"))]
        # Indexed by the segments before the first parameter, so a lookup tries few routes.
        self._by_start: dict[str, list[Route]] = {}
        for route in self.routes:
            literal, brace, _ = route.path.partition("{")
            start = literal.rpartition("/")[0] if brace else literal.rstrip("/")
            self._by_start.setdefault(start, []).append(route)

    def at(self, path: str, method: str | None = None) -> list[Route]:
        """The routes that fit, the most literal first."""
        routes = (route for form in self._forms(path) for route in self._fitting(form))
        return [route for route in routes if not method or route.method in (method, ANY_METHOD)]

    def has_below(self, method: str, start: str) -> bool:
        """Whether some route starts with `start`, as `GET /admin/*` claims."""
        forms = tuple(self._forms(start))
        return any(
            route.method in (method, ANY_METHOD)
            and re.sub(_PARAMETER, PLACEHOLDER, route.path).startswith(forms)
            for route in self.routes
        )

    def _forms(self, path: str) -> list[str]:
        return [path, *map(path.removeprefix, self._prefixes)]

    def _fitting(self, path: str) -> list[Route]:
        start, found = path, []
        while True:
            found += [route for route in self._by_start.get(start, ()) if route.fits(path)]
            if not start:
                return found
            start = start.rpartition("/")[0]


@cache
def _compiled(path: str, patterns: tuple[str, ...]) -> re.Pattern[str]:
    parts = [re.escape(part) for part in re.split(_PARAMETER, path)]
    choices = [f"(?:{PLACEHOLDER}|{pattern})" for pattern in patterns]
    return re.compile("".join(map(str.__add__, parts, [*choices, ""])))
