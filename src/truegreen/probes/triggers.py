"""Calls a function of the project with a trigger. A result has the fields of a `BackendAnswer`."""

from __future__ import annotations

import sys
from types import AsyncGeneratorType, GeneratorType

from . import error_attribution, instrument
from .project_code import resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LONGEST_RESULT = 100_000

_functions: dict[str, Any] = {}
_loops: list[Any] = []


def watch(marks: dict[str, list[Any]], cache: str | None) -> None:
    instrument.install(marks, cache, error_attribution.record)


def load(name: str) -> None:
    if name not in _functions:
        function = resolve(name)
        if not callable(function):
            raise TypeError("it is not a function; write module:function")
        _functions[name] = function


def begin() -> tuple[object, ...]:
    error_attribution.begin()
    return ("none",)


def attribute(text: str, error: BaseException | None = None) -> tuple[object, ...]:
    """A rejection, with the sites behind it since `begin`."""
    sites = tuple(sorted(error_attribution.behind(error, text))) if instrument.loaded else None
    if error is not None:
        text = f"{type(error).__name__}: {text}"
    return "rejects", text, "", sites, tuple(instrument.unmarked)


def call(
    name: str, arguments: list[object], rejects: list[str], is_predicate: bool = False
) -> tuple[object, ...]:
    """An exception that `rejects` does not list is left to the worker, which reports a crash."""
    load(name)
    error_attribution.begin()
    try:
        result = _finished(_functions[name](*arguments))
    except BaseException as error:
        if not any(_is_a(error, each) for each in rejects):
            raise
        return attribute(error_attribution.text_of(error), error)
    verdict = "rejects" if is_predicate and result is False else "accepts"
    return verdict, error_attribution.text_of(result)[:_LONGEST_RESULT]


def call_guard(name: str, arguments: list[object], rejects: list[str]) -> tuple[object, ...]:
    """A guard takes the values, after the trigger if it needs two arguments."""
    from inspect import signature

    try:
        signature(_functions[name]).bind(arguments[1])
    except TypeError:
        return call(name, arguments, rejects)
    return call(name, arguments[1:], rejects)


def call_predicate(name: str, arguments: list[object], rejects: list[str]) -> tuple[object, ...]:
    """Returning `False` rejects too."""
    return call(name, arguments, rejects, is_predicate=True)


def _is_a(error: BaseException, name: str) -> bool:
    """`name` is a class's own name, or that with a module which defines or exports it."""
    module, _, last = name.strip().replace(":", ".").rpartition(".")
    exported = getattr(sys.modules.get(module or "builtins"), last, None)
    return any(
        kind is exported or f".{kind.__module__}.{kind.__qualname__}".endswith(f".{name.strip()}")
        for kind in type(error).__mro__
    )


def _finished(result: Any) -> object:
    """A generator or a coroutine has not looked at its input yet."""
    if isinstance(result, GeneratorType):
        return list(result)
    if isinstance(result, AsyncGeneratorType):
        result = _drained(result)
    if not hasattr(type(result), "__await__"):
        return result
    import asyncio

    # One loop for all calls, since a client that the project keeps is bound to it.
    if not _loops:
        _loops.append(asyncio.new_event_loop())
    return _loops[0].run_until_complete(result)


async def _drained(generator: Any) -> list[object]:
    return [each async for each in generator]
