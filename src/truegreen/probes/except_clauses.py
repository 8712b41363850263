"""Reads the code that caught an error, to tell whether it rejected the input or carried on."""

from __future__ import annotations

import ast
import linecache
import os
import re
from functools import lru_cache
from typing import Any

_CLIENT_ERROR = re.compile(r"(?:HTTP_)?4\d\d(?!\d)|.*(?:bad_?request|unprocessable)", re.IGNORECASE)
_LOG_CALLS = ("print", "debug", "info", "warn", "warning", "error", "exception", "log")


def effect_of_catch(error: object) -> str:
    """ "answered" if the catch makes a rejection, "dropped" if it has no effect, else "unknown"."""
    # A traceback starts at the frame that caught the error.
    step = getattr(error, "__traceback__", None)
    if step is None:
        return "answered"
    path = os.path.abspath(step.tb_frame.f_code.co_filename)
    if not path.startswith(os.getcwd() + os.sep) or "site-packages" in path:
        # A framework catches the project's errors only to turn them into responses.
        return "answered"
    types = tuple(kind.__name__ for kind in type(error).__mro__)
    return _effect_at(path, step.tb_lineno, types)


@lru_cache(maxsize=None)
def _effect_at(path: str, line: int, types: tuple[str, ...]) -> str:
    nodes: list[Any] = list(ast.walk(ast.parse("".join(linecache.getlines(path)))))
    for node in reversed(nodes):
        is_suppress = isinstance(node, ast.With) and "suppress" in _names(node.items)
        handlers = getattr(node, "handlers", [])
        if (is_suppress or handlers) and node.body[0].lineno <= line <= node.body[-1].end_lineno:
            fitting = [x for x in handlers if not x.type or _names([x.type]).intersection(types)]
            return _effect(node, next(iter(fitting or handlers), None))
    return "answered"


def _effect(statement: Any, handler: ast.ExceptHandler | None) -> str:
    actions = [each for each in (handler.body if handler else []) if not _is_inert(each)]
    if not actions:
        # Doing nothing still decides the answer if it skips a `return` or an assignment.
        skipped = [*statement.body, *getattr(statement, "orelse", [])]
        is_lone_call = len(skipped) == 1 and isinstance(skipped[0], ast.Expr)
        return "dropped" if is_lone_call else "unknown"
    passes_it_on = handler is not None and handler.name in _names(actions)
    rejects = any(_rejects(node) for action in actions for node in ast.walk(action))
    return "answered" if passes_it_on or rejects else "unknown"


def _is_inert(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        return _name(statement.value.func) in _LOG_CALLS
    return isinstance(statement, ast.Pass)


def _rejects(node: ast.AST) -> bool:
    text = str(node.value) if isinstance(node, ast.Constant) else _name(node)
    return isinstance(node, ast.Raise) or _CLIENT_ERROR.match(text) is not None


def _names(nodes: list[Any]) -> set[str]:
    return {_name(each) for node in nodes for each in ast.walk(node)}


def _name(node: ast.AST) -> str:
    return getattr(node, "attr", "") or getattr(node, "id", "")
