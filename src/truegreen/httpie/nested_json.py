"""Build a JSON body from keys with paths in them, such as `user[tags][]=admin`."""

import json
import re
from collections.abc import Iterable
from typing import Any

from truegreen.core.patterns import lazy_pattern
from truegreen.core.step_errors import Broken, Unsupported, quoted

MAX_INDEX = 10_000
MAX_DEPTH = 100

_TEXT = r"(?>[^\[\]\\]|\\.)*+"
_KEY = lazy_pattern(rf"({_TEXT})((?>\[{_TEXT}\])*+)", re.DOTALL)
_BRACKETS = lazy_pattern(rf"\[({_TEXT})\]", re.DOTALL)

# An object's key, an array's index, or `None` to append to an array.
Accessor = str | int | None


class _GivenObject(dict[str, Any]):
    """An object that was written as JSON. HTTPie silently drops a key that is later set in it."""


def parse_value(text: str, written: str) -> Any:
    """Parse the right side of `:=`."""

    def given_object(pairs: list[tuple[str, Any]]) -> _GivenObject:
        if len(found := _GivenObject(pairs)) < len(pairs):
            raise Unsupported(f"{quoted(written)} repeats a key, which is not replayed")
        return found

    try:
        return json.loads(text, object_pairs_hook=given_object)
    except RecursionError:
        raise Unsupported(f"{quoted(written)} is nested too deeply") from None
    except ValueError as error:
        fix = "put the JSON in single quotes, or write `=` for text"
        raise Broken(
            f"{quoted(written)} needs JSON, and is given {quoted(text)}: {error}", fix
        ) from None


def build(fields: Iterable[tuple[str, Any]], is_xh: bool) -> Any:
    root: list[Any] = [None]
    for key, value in fields:
        parent: Any = root
        slot: str | int = 0
        for accessor in _path(key):
            parent = _container(parent, slot, accessor, key)
            slot = len(parent) if accessor is None else accessor
            if isinstance(slot, int):
                if is_xh and slot > len(parent):
                    raise Unsupported(f"{quoted(key)} skips an index, which xh cannot fill later")
                parent.extend([None] * (slot + 1 - len(parent)))
        parent[slot] = value
    return root[0]


def _container(parent: Any, slot: str | int, accessor: Accessor, key: str) -> Any:
    """The object or array at `parent[slot]` that `accessor` goes into, made if it is not there."""
    kind = dict if isinstance(accessor, str) else list
    if parent[slot] is None if isinstance(slot, int) else slot not in parent:
        parent[slot] = kind()
    found = parent[slot]
    if found is None or isinstance(found, _GivenObject):
        raise Unsupported(f"{quoted(key)} adds to a value given with `:=`, which is not replayed")
    if not isinstance(found, kind):
        wanted = "an object" if kind is dict else "an array"
        raise Broken(f"{quoted(key)} needs {wanted} where an earlier item put something else")
    return found


def _path(key: str) -> list[Accessor]:
    found = _KEY.fullmatch(key)
    if not found:
        raise Broken(
            f"the brackets in {quoted(key)} do not pair up", "write a literal one as `\\[`"
        )
    path = [_accessor(text) if text else None for text in _BRACKETS.findall(found[2])]
    if found[1] or not path:
        path.insert(0, str(_accessor(found[1])))
    elif isinstance(path[0], str):
        raise Broken(f"{quoted(key)} starts with a bracket that holds no index")
    indexes = [each for each in path if isinstance(each, int)]
    if min(indexes, default=0) < 0:
        raise Unsupported(f"{quoted(key)} has a negative index, which is not replayed")
    if sum(indexes) > MAX_INDEX or len(path) > MAX_DEPTH:
        raise Unsupported(
            f"{quoted(key)} is past the limit of index {MAX_INDEX:,} or {MAX_DEPTH} levels"
        )
    return path


def _accessor(text: str) -> str | int:
    is_escaped = text.startswith("\\")
    try:
        index = int(text[is_escaped:])
    except ValueError:
        return re.sub(r"(?s)\\(.)", lambda pair: pair[pair[1] in "[]\\"], text)
    return text[1:] if is_escaped else index
