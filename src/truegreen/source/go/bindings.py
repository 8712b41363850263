"""The locals that Go's declarations and assignments bind."""

from tree_sitter import Node

from truegreen.source.go.expressions import GoExpressions
from truegreen.source.go.syntax import Syntax, field, names, parts, unwrapped
from truegreen.source.model import last_name
from truegreen.source.scope import LocalVariable
from truegreen.source.texts import UNKNOWN, combined


class Bindings:
    def __init__(self, syntax: Syntax, expressions: GoExpressions) -> None:
        self._syntax = syntax
        self._expressions = expressions
        self._flow = expressions.flow

    def parameters(self, function: Node) -> None:
        for role, origin in (("receiver", "the receiver"), ("parameters", "parameter {}")):
            self._declare(function.child_by_field_name(role), origin)
        self._declare(function.child_by_field_name("result"), "result {}")

    def declaration(self, node: Node) -> None:
        """`var` or `const` inside a function."""
        for spec in specs(node):
            values = parts(spec.child_by_field_name("value"))
            self._expressions.walk(*values)
            self._bind(names(spec), values, self.type_name(spec.child_by_field_name("type")))

    def short_declaration(self, node: Node) -> None:
        """`:=`, also in a `range` clause or in the case of a `select`."""
        right = field(node, "right")
        values = parts(right) if right.type == "expression_list" else [right]
        self._expressions.walk(*values)
        targets = parts(node.child_by_field_name("left"))
        self._expressions.walk(*(each for each in targets if each.type != "identifier"))
        if node.type == "short_var_declaration":
            self._bind(targets, values, None)
        else:
            self.bind_unknown(targets, "a loop")

    def assignment(self, node: Node) -> None:
        targets, values = parts(field(node, "left")), parts(field(node, "right"))
        self._expressions.walk(*targets, *values)
        operator, scope = field(node, "operator").type, self._flow.scope
        for target, value in zip(targets, _spread(values, len(targets)), strict=False):
            name = self._syntax.text(target)
            if local := scope.get(name):
                text = self._expressions.text(value) if len(values) == len(targets) else UNKNOWN
                if operator != "=":
                    text = combined("join", [local.value, text]) if operator == "+=" else UNKNOWN
                origin = self._origin(value) if operator == "=" else local.origin
                scope[name] = LocalVariable(origin, text, local.type)

    def bind_unknown(self, targets: list[Node], origin: str) -> None:
        named = (name for name in map(self._syntax.text, targets) if name != "_")
        self._flow.scope.update(dict.fromkeys(named, LocalVariable(origin)))

    def type_name(self, node: Node | None) -> str:
        """A named type, less its pointer and its arguments."""
        while node and node.type in ("pointer_type", "generic_type", "parenthesized_type"):
            node = parts(node)[0]
        is_named = node and node.type in ("type_identifier", "qualified_type")
        return self._syntax.text(node) if node and is_named else ""

    def _declare(self, declarations: Node | None, origin: str) -> None:
        found = [(name, each) for each in parts(declarations) for name in names(each)]
        for rank, (name, declaration) in enumerate(found, 1):
            if self._syntax.text(name) != "_":
                kind = self.type_name(declaration.child_by_field_name("type"))
                self._flow.scope[self._syntax.text(name)] = LocalVariable(
                    origin.format(rank), UNKNOWN, kind
                )

    def _bind(self, targets: list[Node], values: list[Node], declared: str | None) -> None:
        bound = dict.fromkeys(
            map(self._syntax.text, targets), LocalVariable("a var", UNKNOWN, declared or "")
        )
        for target, value in zip(targets, _spread(values, len(targets)), strict=False):
            text = self._expressions.text(value) if len(values) == len(targets) else UNKNOWN
            kind = declared or self._type_of(value)
            bound[self._syntax.text(target)] = LocalVariable(self._origin(value), text, kind)
        bound.pop("_", None)
        self._flow.scope.update(bound)

    def _origin(self, value: Node) -> str:
        value = unwrapped(value)
        if value.type != "call_expression":
            return value.type.removesuffix("_expression").replace("_", " ")
        function = field(value, "function")
        # A closure is a local, and an origin holds no local's name.
        callee = self._expressions.reference(function)
        return f"{last_name(callee)}()" if callee else "call"

    def _type_of(self, value: Node) -> str:
        if value.type == "unary_expression":
            value = field(value, "operand")
        return self.type_name(field(value, "type")) if value.type == "composite_literal" else ""


def specs(declaration: Node) -> list[Node]:
    """The entries of `var`, `const`, `type` or `import`, in brackets or not."""
    found = parts(declaration)
    return parts(found[0]) if found and found[0].type.endswith("_list") else found


def _spread(values: list[Node], count: int) -> list[Node]:
    """One call may give all the values."""
    return values * count if len(values) == 1 else values
