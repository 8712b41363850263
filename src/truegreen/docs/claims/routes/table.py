"""A table of an API's routes, in which to look up a method and a path."""

import re
from collections.abc import Iterable
from functools import cache
from heapq import nlargest
from itertools import pairwise

from msgspec import Struct

ANY_METHOD = "*"
ANY_SEGMENT = "[^/]+"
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
    # The base paths of its servers, which a claim may have or omit. `{}` is any segment.
    bases: tuple[str, ...] = ()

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
    """Finds the routes that fit a path, with or without a base path or one of `prefixes`."""

    def __init__(self, routes: Iterable[Route], prefixes: Iterable[str] = ()) -> None:
        self.routes = list(dict.fromkeys(routes))
        self._prefixes = {"", *(prefix.rstrip("/") for prefix in prefixes)}
        bases = self._prefixes.union(*(route.bases for route in self.routes))
        self._bases = {base: _base_pattern(base) for base in sorted(bases)}
        # Indexed by the segments before the first parameter, so a lookup tries few routes. Under
        # one index, `/{box}/items` comes before `/{box}`, whose parameter may take slashes.
        self._by_start: dict[str, list[Route]] = {}
        for route in sorted(self.routes, key=lambda each: -len(re.sub(_PARAMETER, "", each.path))):
            literal, brace, _ = route.path.partition("{")
            start = literal.rpartition("/")[0] if brace else literal.rstrip("/")
            self._by_start.setdefault(start, []).append(route)
        # What follows the last parameter. Looking for that first rules out most routes quickly.
        self._endings = {
            each.path: each.path.rpartition("}")[2].rstrip("/") for each in self.routes
        }

    def at(self, path: str, method: str | None = None) -> list[Route]:
        """The routes that fit, the most literal first."""
        return [
            route
            for base, rest in self._splits(path)
            for route in self._fitting(rest)
            if self._serves(route, method, base)
        ]

    def has_below(self, method: str, start: str) -> bool:
        """Whether some route starts with `start`, as `GET /admin/*` claims."""
        return any(
            self._serves(route, method, base)
            and re.sub(_PARAMETER, PLACEHOLDER, route.path).startswith(rest)
            for base, rest in self._splits(start)
            for route in self.routes
        )

    def _serves(self, route: Route, method: str | None, base: str) -> bool:
        takes_method = not method or route.method in (method, ANY_METHOD)
        return takes_method and (base in self._prefixes or base in route.bases)

    def _splits(self, path: str) -> list[tuple[str, str]]:
        """Each base path that `path` starts with, and the rest of `path`."""
        starts = ((base, pattern.match(path)) for base, pattern in self._bases.items())
        return [(base, path[start.end() :]) for base, start in starts if start]

    def _fitting(self, path: str) -> list[Route]:
        start, found = path, []
        while True:
            routes = self._by_start.get(start, ())
            found += [
                each for each in routes if self._endings[each.path] in path and each.fits(path)
            ]
            if not start:
                return found
            start = start.rpartition("/")[0]


@cache
def _compiled(path: str, patterns: tuple[str, ...]) -> re.Pattern[str]:
    parts = [re.escape(part) for part in re.split(_PARAMETER, path)]
    choices = [f"(?:{PLACEHOLDER}|{pattern})" for pattern in patterns]
    return re.compile("".join(map(str.__add__, parts, [*choices, ""])))


def _base_pattern(base: str) -> re.Pattern[str]:
    """A pattern for a base path, in which any segment may be a placeholder: `/{version}`."""
    segments = (
        ANY_SEGMENT.join(map(re.escape, segment.split("{}"))) for segment in base.split("/")[1:]
    )
    return re.compile("".join(f"/(?:{each}|{PLACEHOLDER})" for each in segments) + "(?![^/])")


def similar_paths(path: str, known: Iterable[str]) -> list[str]:
    """The few of `known` that most resemble `path`. Comparing it closely with all would be slow."""

    def pairs(text: str) -> set[tuple[str, str]]:
        return set(pairwise(re.sub(_PARAMETER, "", text.lower())))

    def likeness(other: str) -> float:
        theirs = pairs(other)
        return len(ours & theirs) / (len(ours | theirs) or 1)

    ours = pairs(path)
    return nlargest(5, known, key=likeness)
