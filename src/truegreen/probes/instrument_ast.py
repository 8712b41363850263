"""Finding each site's expression in a module, and wrapping it in a call that reports it."""

from __future__ import annotations

import ast
from bisect import bisect_left
from types import CodeType
from typing import Any, Iterator


def compile_marked(source: bytes, path: str, marks: list[Any]) -> tuple[CodeType, list[str]]:
    """The module's code, and the keys of the sites that were not found in it."""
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
    return compile(tree, path, "exec", dont_inherit=True), left_out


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
