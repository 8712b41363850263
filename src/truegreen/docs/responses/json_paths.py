"""Places in a JSON value, and the patterns that name them in options."""

import re
from collections.abc import Callable
from functools import lru_cache

# It starts with the position of the value among those that the response holds.
Path = tuple[str | int, ...]


def described(path: Path, is_one_of_several: bool) -> str:
    steps = [
        f".{step}" if isinstance(step, str) and step.isidentifier() else f"[{step!r}]"
        for step in path[0 if is_one_of_several else 1 :]
    ]
    return "$" + "".join(steps)


@lru_cache(maxsize=256)
def selector(patterns: tuple[str, ...]) -> Callable[[Path], bool]:
    """A bare key is found at any depth. `a.b` and `$.a[*].b` start at the top."""
    keys = {pattern.strip() for pattern in patterns}
    routes = [
        re.findall(r"[^.\[\]'\"]+", key.removeprefix("$").replace("[]", "[*]"))
        for key in keys
        if re.search(r"^\$$|[.\[]", key)
    ]
    return lambda path: path[-1] in keys or any(_follows(path[1:], route) for route in routes)


def _follows(path: Path, route: list[str]) -> bool:
    """A route may leave out the positions in arrays."""
    taken = 0
    for step in path:
        if taken < len(route) and route[taken] in ("*", str(step)):
            taken += 1
        elif isinstance(step, str) or taken == len(route) or route[taken].isdecimal():
            return False
    return taken == len(route)
