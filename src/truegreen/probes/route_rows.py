"""A route as the worker reports it: plain values, which any interpreter can send."""

from __future__ import annotations

import re
from typing import Iterable, Iterator, Tuple

# A method, a path with `{name}` parameters, a pattern for each, a role, and whether an extra slash
# at the end is a 404.
Row = Tuple[str, str, Tuple[str, ...], str, bool]

# What a path parameter of each type looks like, by the name that OpenAPI gives the type or format.
PATTERNS = {
    "integer": r"-?\d+",
    "number": r"-?[\d.]+",
    "uuid": r"[0-9a-fA-F]{8}(?:-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}",
    "date": r"\d{4}-\d\d-\d\d",
}


def one_of(values: Iterable[object]) -> str:
    """The pattern of a parameter that takes only these values."""
    texts = (str(value).lower() if isinstance(value, bool) else str(value) for value in values)
    return "|".join(map(re.escape, texts))


def mounted(prefix: str, patterns: tuple[str, ...], rows: Iterable[Row] | None) -> Iterator[Row]:
    """The routes of an app that is mounted at `prefix`. `rows` is `None` if they are unknown."""
    if rows is None:
        yield "*", prefix + "/{path}", (*patterns, ".*"), "mount", False
    for method, path, inner_patterns, role, is_strict in rows or ():
        yield method, prefix + path, patterns + inner_patterns, role, is_strict
