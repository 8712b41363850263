"""Rewrites a module's syntax tree so that its sites, and optionally its blocks, report running."""

from __future__ import annotations

import ast
from bisect import bisect_left
from types import CodeType
from typing import Any, Iterator


def compile_marked(
    source: bytes, path: str, marks: list[Any], first_block: int | None = None
) -> tuple[CodeType, list[str]]:
    """The module's code, and the keys of the sites that were not found in it.

    Given `first_block`, each block in a function also reports that number plus its line.
    """
    tree = ast.parse(source, path)
    spans: dict[tuple[int, int | None], list[Any]] = {}
    for node in _around(tree, sorted(mark[1] for mark in marks)):
        if isinstance(node, (ast.Raise, ast.Call)):
            spans.setdefault((node.lineno, node.end_lineno), []).append(node)
    groups: dict[tuple[int, int, str], list[str]] = {}
    for key, line, end_line, _, error, _ in marks:
        groups.setdefault((line, end_line, error.rpartition(".")[2]), []).append(key)
    found, left_out = [], []
    for (line, end_line, name), keys in groups.items():
        nodes = _sites_among(spans.get((line, end_line), []), name, len(keys))
        found += list(zip(keys, nodes))
        left_out += [] if nodes else keys
    for key, node in found:
        if isinstance(node, ast.Call):
            node.func = _wrapped("__truegreen_calling__", key, node.func)
        else:
            node.exc = _wrapped("__truegreen_raising__", key, node.exc)
    if first_block is not None:
        _add_coverage(tree, first_block, is_in_function=False)
    return compile(tree, path, "exec", dont_inherit=True), left_out


def _add_coverage(node: ast.AST, first_block: int, is_in_function: bool) -> None:
    """A block starts each body, and starts again after each `if`, which may have left the body."""
    is_function = isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
    is_in_function = is_function or (is_in_function and not isinstance(node, ast.ClassDef))
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        children = getattr(node, field, [])
        for child in children:
            _add_coverage(child, first_block, is_in_function)
        if not (is_in_function and children and isinstance(children[0], ast.stmt)):
            continue
        # A docstring has to stay the first statement.
        start = int(is_function and ast.get_docstring(node, clean=False) is not None)  # type: ignore[arg-type]
        for at in reversed(range(start, len(children))):
            if at == start or isinstance(children[at - 1], ast.If):
                number = ast.Constant(first_block + children[at].lineno)
                call = ast.Call(ast.Name("__truegreen_entered__", ast.Load()), [number], [])
                statement = ast.copy_location(ast.Expr(call), children[at])
                children.insert(at, ast.fix_missing_locations(statement))


def _around(tree: ast.AST, lines: list[int]) -> Iterator[ast.AST]:
    """Every node, outermost first, but for statements that hold none of the lines."""
    pending = [tree]
    for node in pending:
        yield node
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt):
                first = min(each.lineno for each in [child, *getattr(child, "decorator_list", [])])
                at = bisect_left(lines, first)
                if at == len(lines) or lines[at] > (child.end_lineno or first):
                    continue
            pending.append(child)


def _sites_among(nodes: list[Any], name: str, count: int) -> list[Any]:
    """The `count` nodes that build `name`, in source order, or none if that is not certain."""
    raises = [node for node in nodes if isinstance(node, ast.Raise) and node.exc]
    calls = {each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Call)}
    named = [call for call in calls if _last_name(call.func) == name]
    outermost = [node.exc if isinstance(node.exc, ast.Call) else node for node in raises]
    for candidates in (named, outermost, nodes):
        if len(candidates) == count:
            return sorted(candidates, key=lambda node: (node.lineno, node.col_offset))
    return []


def _last_name(function: ast.expr) -> str | None:
    return getattr(function, "attr", None) or getattr(function, "id", None)


def _wrapped(hook: str, key: str, value: ast.expr) -> ast.expr:
    name, constant = ast.Name(hook, ast.Load()), ast.Constant(key)
    call = ast.Call(name, [constant, value], [])
    for node in (name, constant, call):
        ast.copy_location(node, value)
    return call
