"""The doctests inside a Python source file."""

import ast
import re

_DEFINITIONS = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_EXAMPLE = re.compile(r"^[ \t]*>>> .*(?:\n[ \t]*\S.*)*", re.MULTILINE)


def examples_in(text: str) -> dict[str, list[str]]:
    """The examples in each docstring, by the dotted name of what it documents."""
    nodes = _documented(_parsed(text)) if ">>>" in text else {}
    examples = {name: _EXAMPLE.findall(ast.get_docstring(n) or "") for name, n in nodes.items()}
    return {name: found for name, found in examples.items() if found}


def with_examples_of(text: str, donor: str) -> str:
    """`text` with the donor's docstring wherever that has examples. Comments are lost."""
    tree, docstrings = _parsed(text), _documented(_parsed(donor))
    nodes = _documented(tree)
    for name in examples_in(donor).keys() & nodes.keys():
        has_own = ast.get_docstring(nodes[name]) is not None
        nodes[name].body[: int(has_own)] = docstrings[name].body[:1]
    return ast.unparse(tree) + "\n" if tree.body else text


def _parsed(text: str) -> ast.Module:
    """A file that our own interpreter cannot parse has no doctests that we can move."""
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


Documented = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def _documented(node: Documented, name: str = "") -> dict[str, Documented]:
    found = {name: node}
    for child in node.body:
        if isinstance(child, _DEFINITIONS):
            found |= _documented(child, f"{name}.{child.name}")
    return found
