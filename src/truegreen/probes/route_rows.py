"""A route as the worker reports it: plain values, which any interpreter can send."""

from __future__ import annotations

from typing import Iterable, Iterator, Tuple

# A method, a path with `{name}` parameters, a pattern for each, a role, and whether an extra slash
# at the end is a 404.
Row = Tuple[str, str, Tuple[str, ...], str, bool]


def mounted(prefix: str, patterns: tuple[str, ...], rows: Iterable[Row] | None) -> Iterator[Row]:
    """The routes of an app that is mounted at `prefix`. `rows` is `None` if they are unknown."""
    if rows is None:
        yield "*", prefix + "/{path}", (*patterns, ".*"), "mount", False
    for method, path, inner_patterns, role, is_strict in rows or ():
        yield method, prefix + path, patterns + inner_patterns, role, is_strict
