"""Checks a value for the top-level keys that mark it as the answer."""

from collections.abc import Collection
from typing import Any

from truegreen.replies.errors import EmptyPlan


def key_list(keys: Collection[str]) -> list[str]:
    """A string is one key, not its letters."""
    return [keys] if isinstance(keys, str) else list(keys or ())


def has_key(value: Any, keys: Collection[str]) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(keys)


def require_key(value: Any, keys: Collection[str]) -> None:
    if keys and not has_key(value, keys):
        held = f"its keys are {list(value)[:8]}" if isinstance(value, dict) else "it is no object"
        raise EmptyPlan(f"parsed plan is empty: it has none of {list(keys)}; {held[:200]}")
