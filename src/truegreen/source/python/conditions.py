"""Python's conditions as the tests that a flow follows."""

import ast

from truegreen.source.flow import Test
from truegreen.source.python.expression_text import ExpressionText
from truegreen.source.scope import Scope, origins, sourced


def condition(node: ast.expr, scope: Scope) -> Test:
    rendering = ExpressionText()
    text = rendering.show(node)
    if name := _tested_name(node):
        text = sourced(text, scope.get(name))
    names = _names(rendering, scope)
    if type(node) is ast.Compare and (constants := _compared_constants(node, scope)):
        values = frozenset(map(rendering.show, constants))
        return Test(text, names, rendering.show(node.left), values)
    return Test(text, names)


def phrase(scope: Scope, *parts: str | ast.AST | None) -> Test:
    """A test made of words and expressions, such as the header of a loop."""
    rendering = ExpressionText()
    text = "".join([part if isinstance(part, str) else rendering.show(part) for part in parts])
    return Test(text.rstrip(), _names(rendering, scope))


def case(subject: ast.expr, pattern: ast.pattern, guard: ast.expr | None, scope: Scope) -> Test:
    test = phrase(scope, subject, " matches ", pattern, " if " if guard else "", guard)
    choices = pattern.patterns if isinstance(pattern, ast.MatchOr) else [pattern]
    if not all(isinstance(each, ast.MatchValue | ast.MatchSingleton) for each in choices):
        return test
    show = ExpressionText().show
    return Test(test.text, test.names, show(subject), frozenset(map(show, choices)))


def _names(rendering: ExpressionText, scope: Scope) -> str:
    names = origins(scope, rendering.read, rendering.called)
    for rank, name in enumerate(rendering.bound, 1):
        names += f"{name} bound #{rank}\n"
    return names


def _tested_name(node: ast.expr) -> str | None:
    """The name in `x`, `not x`, `x is None` or `x is not None`."""
    if type(node) is ast.UnaryOp:
        node = node.operand
    elif type(node) is ast.Compare and getattr(node.comparators[0], "value", 0) is None:
        node = node.left
    return node.id if type(node) is ast.Name else None


def _compared_constants(node: ast.Compare, scope: Scope) -> list[ast.expr]:
    operator, right = node.ops[0], node.comparators[0]
    if len(node.ops) > 1:
        return []
    if isinstance(operator, ast.In) and isinstance(right, ast.Tuple | ast.List | ast.Set):
        candidates = right.elts
    else:
        candidates = [right] if isinstance(operator, ast.Eq | ast.Is) else []
    return candidates if all(_is_constant(each, scope) for each in candidates) else []


def _is_constant(node: ast.expr, scope: Scope) -> bool:
    if type(node) is ast.Name:
        return node.id.isupper() and node.id not in scope
    return type(node) is ast.Constant or (type(node) is ast.Attribute and node.attr.isupper())
