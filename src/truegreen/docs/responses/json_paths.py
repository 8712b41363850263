"""Places in a JSON value, and the patterns that name them in options."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

# Keys and list positions. A response may hold several JSON values, so the first item says which.
JsonPath = tuple[str | int, ...]


def key_at(path: JsonPath) -> str:
    """The key that a value stands under, also as an item of a list. "" at the top."""
    return next((step for step in reversed(path) if isinstance(step, str)), "")


def described(path: JsonPath, is_one_of_several: bool) -> str:
    """A path as a message shows it: `$.items[0].name`."""
    steps = [
        f".{step}" if isinstance(step, str) and step.isidentifier() else f"[{step!r}]"
        for step in path[0 if is_one_of_several else 1 :]
    ]
    return "$" + "".join(steps)


@lru_cache(maxsize=256)
def selector(patterns: tuple[str, ...]) -> Callable[[JsonPath], bool]:
    """A test for the paths that an option such as `ignore` names.

    A bare key matches at any depth. `a.b` and `$.a[*].b` start at the top.
    """
    keys = {pattern.strip() for pattern in patterns}
    routes = [
        re.findall(r"[^.\[\]'\"]+", key.removeprefix("$").replace("[]", "[*]"))
        for key in keys
        if re.search(r"^\$$|[.\[]", key)
    ]
    return lambda path: path[-1] in keys or any(_follows(path[1:], route) for route in routes)


def _follows(path: JsonPath, route: list[str]) -> bool:
    """Whether `path` is the one that `route` spells, which may leave out positions in lists."""
    taken = 0
    for step in path:
        if taken < len(route) and route[taken] in ("*", str(step)):
            taken += 1
        elif isinstance(step, str) or taken == len(route) or route[taken].isdecimal():
            return False
    return taken == len(route)


def value_at(value: Any, path: JsonPath) -> Any:
    for step in path:
        value = value[step]
    return value
