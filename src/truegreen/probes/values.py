"""The values that pages cite. A page may name only the project's own data, and calls nothing."""

from __future__ import annotations

import datetime
import enum
import inspect
import numbers
import os
from collections.abc import Mapping, Sized
from importlib import import_module
from importlib.util import find_spec
from typing import Any

_MOST_ITEMS = 10_000
_MACHINERY = ("builtins", "dict", "class", "loader", "spec")


class _BadReference(Exception):
    pass


def cited(root: str, module: str, names: list[str], is_counted: bool) -> tuple[str | None, object]:
    """What is wrong with the reference, or else `None` and the value or its length."""
    try:
        found = _own_module(root, module)
        for name in names:
            found = _member(root, found, name)
        if not is_counted:
            return None, _plain(found)
        if not isinstance(found, Sized):
            raise _BadReference(f"a value of type {type(found).__name__} has no length")
        return None, len(found)
    except _BadReference as error:
        return str(error), None


def _own_module(root: str, name: str) -> Any:
    parts = name.split(".")
    for length in range(1, len(parts) + 1):
        # Looking for a module runs only its parents, which have passed already.
        so_far = ".".join(parts[:length])
        try:
            spec = None if parts[length - 1] == "__main__" else find_spec(so_far)
        except ModuleNotFoundError as error:
            if error.name != so_far:
                raise
            spec = None
        if spec is None:
            raise _BadReference(f"there is no module named {so_far}")
        places = spec.submodule_search_locations or [spec.origin or ""]
        if not any(_is_own(root, place) for place in places):
            raise _BadReference(f"the module {so_far} is not part of the project")
    return import_module(name)


def _is_own(root: str, path: str) -> bool:
    inside = os.path.realpath(path).startswith(os.path.join(root, ""))
    is_installed = "site-packages" in path or path.startswith(os.path.dirname(os.__file__))
    return os.path.isabs(path) and inside and not is_installed


def _member(root: str, owner: Any, name: str) -> Any:
    found = _lookup(owner, name)
    is_foreign = inspect.ismodule(found) and not _is_own(
        root, getattr(found, "__file__", None) or ""
    )
    if is_foreign or found is os.environ or inspect.isframe(found):
        raise _BadReference(f"{name} is not part of the project")
    return found


def _lookup(owner: Any, name: str) -> Any:
    if isinstance(owner, Mapping):
        if name in owner:
            return owner[name]
        for key in owner:
            if isinstance(key, int) and str(int(key)) == name:
                return owner[key]
    if isinstance(owner, (list, tuple)) and name.isdecimal() and int(name) < len(owner):
        return owner[int(name)]
    # A module's `__version__` and `__all__` are data. Other such names lead into the interpreter.
    is_hidden = name.startswith("__") and (not inspect.ismodule(owner) or name[2:-2] in _MACHINERY)
    if not is_hidden and hasattr(owner, name):
        found = getattr(owner, name)
        if not (inspect.isclass(owner) and inspect.isdatadescriptor(found)):
            return found
    # Under an alias, a field of Pydantic's is missing from the signature.
    field = getattr(owner, "model_fields", {}).get(name) if inspect.isclass(owner) else None
    if field is not None:
        return field.default
    if inspect.isclass(owner) or inspect.isroutine(owner):
        # The default of a parameter, which is also where most models keep a field's.
        try:
            parameter = inspect.signature(owner).parameters.get(name)
        except ValueError:
            parameter = None
        if parameter is not None and parameter.default is not parameter.empty:
            return parameter.default
    raise _BadReference(f"nothing is named {name} there")


def _plain(value: Any, depth: int = 0) -> object:
    """A set keeps its type, since its order means nothing. A duration is a tuple of its seconds."""
    if isinstance(value, enum.Enum):
        return _plain(value.value, depth)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, numbers.Number):
        return int(value) if isinstance(value, int) else float(value)  # type: ignore[arg-type]
    if isinstance(value, (str, bytes, os.PathLike)):
        return "".join(os.fsdecode(value))
    if isinstance(value, datetime.timedelta):
        return (value.total_seconds(),)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, (Mapping, list, tuple, set, frozenset)):
        return _plain_collection(value, depth + 1)
    raise _BadReference(f"a value of type {type(value).__name__} cannot be compared with text")


def _plain_collection(value: Any, depth: int) -> object:
    if depth > 10 or len(value) > _MOST_ITEMS or value is os.environ:
        raise _BadReference("the value is too large to compare with text")
    if isinstance(value, Mapping):
        return {str(key): _plain(each, depth) for key, each in value.items()}
    items = [_plain(each, depth) for each in value]
    return items if isinstance(value, (list, tuple)) else set(map(str, items))
