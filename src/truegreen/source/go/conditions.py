"""Go's conditions as the tests that a flow follows, in text that does not depend on layout."""

from tree_sitter import Node

from truegreen.source.flow import Test
from truegreen.source.go.syntax import STRINGS, Syntax, field, terms, unwrapped
from truegreen.source.scope import Scope, origins, sourced

_LITERALS = frozenset({*STRINGS, "int_literal", "rune_literal", "float_literal"})
_SPACING = {":=": " := ", "=": " = ", "range": "range ", "chan": "chan ", ",": ", ", ";": "; "}
_PRECEDENCE = {"||": 1, "&&": 2} | dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), 3)


class Conditions:
    """Renders the parts of one test, and gathers the names in them."""

    def __init__(self, syntax: Syntax, scope: Scope) -> None:
        self._syntax = syntax
        self._scope = scope
        self._read: dict[str, None] = {}
        self._called: dict[str, None] = {}

    def condition(self, node: Node, initializer: Node | None = None) -> Test:
        node = unwrapped(node)
        if initializer:
            return self.phrase(initializer, "; ", node)
        text = self._show(node)
        if name := self._tested_name(node):
            return Test(sourced(text, self._scope.get(name)), self._names())
        return Test(text, self._names(), *self._comparison(node))

    def phrase(self, *pieces: str | Node | None) -> Test:
        shown = [each if isinstance(each, str) else self._show(each) for each in pieces if each]
        return Test("".join(shown), self._names())

    def case(self, initializer: Node | None, subject: Node, values: list[Node], verb: str) -> Test:
        start = f"{self._show(initializer)}; " if initializer else ""
        start += self._show(subject)
        shown = sorted(map(self._show, values))
        return Test(f"{start} {verb} {', '.join(shown)}", self._names(), start, frozenset(shown))

    def _names(self) -> str:
        return origins(self._scope, self._read, self._called)

    def _tested_name(self, node: Node) -> str | None:
        """The name in `x`, `!x`, `x == nil` or `x != nil`."""
        if node.type == "unary_expression":
            node = field(node, "operand")
        elif node.type == "binary_expression" and field(node, "right").type == "nil":
            node = field(node, "left")
        return self._syntax.text(node) if node.type == "identifier" else None

    def _comparison(self, node: Node) -> tuple[str, frozenset[str]]:
        if node.type == "binary_expression" and field(node, "operator").type == "==":
            right = field(node, "right")
            root = field(right, "operand") if right.type == "selector_expression" else right
            is_global = root.type == "identifier" and self._syntax.text(root) not in self._scope
            if is_global or right.type in _LITERALS:
                return self._show(field(node, "left")), frozenset([self._show(right)])
        return "", frozenset()

    def _show(self, node: Node) -> str:
        node = unwrapped(node)
        kind = node.type
        if kind == "binary_expression":
            return self._binary(node)
        if kind == "func_literal":
            return "func"
        if kind in _LITERALS or not node.child_count:
            text = self._syntax.text(node).replace("\r", "")
            if kind in ("identifier", "iota"):
                self._read[text] = None
            return _SPACING.get(kind, text)
        is_operator = kind in ("unary_expression", "selector_expression")
        shown = [
            self._operand(child, 9) if is_operator else self._show(child)
            for child in node.children
            if child.type != "comment"
        ]
        if kind == "call_expression":
            self._called[shown[0].rpartition(".")[2]] = None
        # A list that is spread over lines ends in a comma.
        if shown[-2:-1] == [", "] and shown[-1] in (")", "}", "]"):
            del shown[-2]
        return "".join(shown)

    def _binary(self, node: Node) -> str:
        operator = field(node, "operator").type
        level = _PRECEDENCE.get(operator, 4)
        return f" {operator} ".join([self._operand(x, level) for x in terms(node, operator)])

    def _operand(self, node: Node, holder: int) -> str:
        node = unwrapped(node)
        if node.type == "binary_expression":
            is_loose = _PRECEDENCE.get(field(node, "operator").type, 4) <= holder
        else:
            is_loose = holder == 9 and node.type == "unary_expression"
        return f"({self._show(node)})" if is_loose else self._show(node)
