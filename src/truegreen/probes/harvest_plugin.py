"""A pytest plugin that notes which input makes which site build an error.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import json
import os
import sys
import threading
from collections import deque
from contextlib import contextmanager
from functools import wraps
from inspect import getattr_static, iscoroutinefunction
from typing import Any, Callable, Iterator

from . import instrument
from .project_code import explain, resolve

# For each site, this many calls that stand alone, and as many with the calls before them.
# Any of them may be the one that the reference accepts.
_CANDIDATES = 500
_LONGEST_HISTORY = 50
_LONGEST_TRIGGER = 10_000

_FOLDER = os.environ["TRUEGREEN_HARVEST"]
with open(os.path.join(_FOLDER, "plan"), encoding="ascii") as _file:
    _PLAN = json.load(_file)
_watchers: list[_Watcher] = []
_problems: list[tuple[str, str]] = []


class _Watcher:
    def __init__(self, head: str, convert: Callable[..., object], keeps_history: bool) -> None:
        self.head = head
        self.calls = 0
        self.history: deque[str] = deque(maxlen=_LONGEST_HISTORY if keeps_history else 0)
        self.alone: dict[str, list[list[str]]] = {}
        self.in_context: dict[str, list[list[str]]] = {}
        self.thread = threading.local()
        self._convert = convert

    def wrap(self, function: Any) -> Any:
        def watched(*arguments: object, **named: object) -> object:
            with self._watching(arguments, named):
                return function(*arguments, **named)

        async def awaited(*arguments: object, **named: object) -> object:
            with self._watching(arguments, named):
                return await function(*arguments, **named)

        return wraps(function)(awaited if iscoroutinefunction(function) else watched)

    @contextmanager
    def _watching(self, arguments: tuple[object, ...], named: dict[str, object]) -> Iterator[None]:
        # What the function passes to itself is not the test's input.
        if getattr(self.thread, "keys", None) is not None:
            yield
            return
        trigger = self._trigger(arguments, named)
        keys = self.thread.keys = set()
        try:
            yield
        finally:
            self.thread.keys = None
            if trigger is not None:
                self._note(trigger, keys)

    def _trigger(self, arguments: tuple[object, ...], named: dict[str, object]) -> str | None:
        try:
            trigger = self._convert(*arguments, **named)
        except Exception as error:
            _problems[:] = [explain(error)]
            return None
        return trigger if isinstance(trigger, str) and len(trigger) <= _LONGEST_TRIGGER else None

    def _note(self, trigger: str, keys: set[str]) -> None:
        self.calls += 1
        for key in keys:
            _keep(self.alone.setdefault(key, []), [trigger])
            if self.history:
                _keep(self.in_context.setdefault(key, []), [*self.history, trigger])
        if not keys:
            self.history.append(trigger)


def _keep(shortest: list[list[str]], calls: list[str]) -> None:
    if calls not in shortest:
        shortest.append(calls)
    if len(shortest) > _CANDIDATES:
        shortest.remove(max(shortest, key=lambda each: (sum(map(len, each)), each)))


def _first_text(*arguments: object, **named: object) -> object:
    for each in (*arguments, *named.values()):
        if isinstance(each, (str, bytes)):
            return each if isinstance(each, str) else each.decode(errors="surrogateescape")
    return None


def _record(key: str, error: object, arguments: object) -> None:
    for watcher in _watchers:
        keys = getattr(watcher.thread, "keys", None)
        if keys is not None:
            keys.add(key)


def _replace(name: str, watcher: _Watcher) -> None:
    """Wrap a function under every name that a loaded module has for it."""
    module, _, path = name.partition(":")
    owner_path, _, attribute = path.strip().rpartition(".")
    owner = resolve(f"{module}:{owner_path}")
    original = getattr_static(owner, attribute)
    if isinstance(original, type):
        _replace(f"{name}.__init__", watcher)
        return
    if isinstance(owner, type) and isinstance(original, (staticmethod, classmethod)):
        setattr(owner, attribute, type(original)(watcher.wrap(original.__func__)))
        return
    watched = watcher.wrap(getattr(owner, attribute))
    setattr(owner, attribute, watched)
    for each in list(sys.modules.values()):
        names = vars(each) if type(each) is type(sys) else {}
        names.update({key: watched for key, value in names.items() if value is original})


def pytest_collection() -> None:
    """By now the project's conftest has set up whatever its imports need."""
    sys.path += _PLAN["importable"]
    for head, name, convert, keeps_history in _PLAN["watches"]:
        try:
            converter: Any = resolve(convert) if convert else _first_text
            _watchers.append(_Watcher(head, converter, keeps_history))
            _replace(name, _watchers[-1])
        except Exception as error:
            _problems.append(explain(error))


def pytest_runtest_logstart() -> None:
    for watcher in _watchers:
        watcher.history.clear()


def pytest_sessionfinish() -> None:
    heads = {each.head: [each.calls, each.alone, each.in_context] for each in _watchers}
    with open(os.path.join(_FOLDER, f"{os.getpid()}.json"), "w", encoding="ascii") as file:
        json.dump({"heads": heads, "problems": _problems}, file)


instrument.install(_PLAN["marks"], _PLAN["cache"], _record)
