"""Calls a function of the project with a trigger. A result has the fields of a `BackendAnswer`."""

from __future__ import annotations

import gc
import marshal
import sys
import time
from contextlib import suppress
from types import AsyncGeneratorType, GeneratorType

from . import error_attribution, instrument
from .error_attribution import text_of
from .project_code import explain, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    Fields = dict[str, object]
    Show = Callable[[object], str]

_LONGEST_RESULT = 100_000

_functions: dict[str, Any] = {}
_loops: list[Any] = []


def watch(marks: dict[str, list[Any]], cache: str | None, with_coverage: bool = False) -> None:
    instrument.install(marks, cache, error_attribution.record, with_coverage)


def limit_memory(megabytes: int) -> None:
    import resource

    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    # The system may refuse, or have a lower limit already.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, hard))


def load(name: str) -> None:
    if name not in _functions:
        function = resolve(name)
        if not callable(function):
            raise TypeError("it is not a function; write module:function")
        _functions[name] = function


def begin() -> Fields:
    """Forget the errors and the coverage of the trigger before."""
    error_attribution.begin()
    instrument.blocks.clear()
    return {"verdict": "none"}


def accepted(text: str = "") -> Fields:
    return {"verdict": "accepts", "text": text, "blocks": tuple(instrument.blocks)}


def attribute(text: str, error: BaseException | None = None) -> Fields:
    """A rejection, with the sites that are behind it since `begin`."""
    fields: Fields = {"verdict": "rejects", "blocks": tuple(instrument.blocks)}
    if instrument.loaded:
        fields.update(error_attribution.behind(error, text), unwatched=tuple(instrument.unmarked))
    fields["text"] = text if error is None else f"{type(error).__name__}: {text}"
    return fields


def call(name: str, arguments: list[object], rejects: list[str], show: Show = text_of) -> Fields:
    """An exception that `rejects` does not list is left to the caller, which reports a crash."""
    load(name)
    begin()
    try:
        result = _finished(_functions[name](*arguments))
    except BaseException as error:
        if not any(_is_a(error, each) for each in rejects):
            raise
        return attribute(text_of(error), error)
    return accepted(show(result)[:_LONGEST_RESULT])


def call_each(
    name: str, triggers: list[str], rejects: list[str], reset: str | None, path: str, seconds: float
) -> None:
    """Append the answer to each trigger to the file at `path`, until `seconds` have passed."""
    deadline = time.monotonic() + seconds
    begin()
    if not gc.get_freeze_count():
        # Otherwise each full collection would go through all that was imported.
        gc.freeze()
    with open(path, "ab", buffering=0) as journal:
        for trigger in triggers:
            record = marshal.dumps(_answer(name, trigger, rejects, reset), 2)
            error_attribution.forget_recent()
            journal.write(len(record).to_bytes(4, "big") + record)
            if time.monotonic() > deadline:
                return


def call_guard(name: str, arguments: list[object], rejects: list[str]) -> Fields:
    """A guard takes the values, after the trigger if it needs two arguments."""
    from inspect import signature

    try:
        signature(_functions[name]).bind(arguments[1])
    except TypeError:
        return call(name, arguments, rejects)
    return call(name, arguments[1:], rejects)


def call_predicate(name: str, arguments: list[object], rejects: list[str]) -> Fields:
    """Like `call`, but returning `False` rejects too."""
    fields = call(name, arguments, rejects, lambda result: "False" if result is False else "")
    return {**fields, "verdict": "rejects"} if fields["text"] == "False" else fields


def _answer(name: str, trigger: str, rejects: list[str], reset: str | None) -> Fields:
    try:
        if reset:
            _finished(_functions[reset]())
    except Exception as error:
        return {"verdict": "none", "text": f"the reset failed: {explain(error)[0]}"}
    try:
        # Nobody reads a batch's results, and printing a syntax tree takes longer than parsing.
        return call(name, [trigger], rejects, lambda result: "")
    except MemoryError:
        raise
    except Exception as error:
        text, output = explain(error)
        text = f"{name} crashed: {text}"
        return {"verdict": "none", "text": text, "output": output, "failure": "error"}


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
