"""Finds the project's objects by name, and deals with the exceptions and forks of its code."""

from __future__ import annotations

import os
import sys
from importlib import import_module

_PROBES = os.path.dirname(os.path.abspath(__file__))


def resolve(reference: str) -> object:
    """The object that `module:attribute.path` names, or what `module:factory()` returns."""
    module, _, attributes = (part.strip() for part in reference.partition(":"))
    is_factory = attributes.endswith("()")
    found = import_module(module)
    for name in filter(None, (attributes[:-2] if is_factory else attributes).split(".")):
        found = getattr(found, name)
    return found() if is_factory else found  # type: ignore[operator]


def explain(error: BaseException) -> tuple[str, str]:
    """One line for the error, and its traceback without our frames or the import machinery's."""
    import traceback

    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if not frame.filename.startswith((_PROBES, "<frozen importlib"))
        and not frame.filename.endswith(os.path.join("importlib", "__init__.py"))
    ]
    return f"{type(error).__name__}: {error}".rstrip(": "), "".join(report.format()).rstrip()


def end_if_forked(pid: int, error: BaseException | None = None) -> None:
    """End a process that the project's code forked from `pid`, and that has come back to ours."""
    if os.getpid() == pid:
        return
    code = error.code if isinstance(error, SystemExit) else error and explain(error)[1]
    if not (code is None or isinstance(code, int)):
        print(code, file=sys.stderr)
        code = 1
    os._exit(code or 0)
