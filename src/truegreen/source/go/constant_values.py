"""The values of a Go file's package-level constants and variables."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from tree_sitter import Node

from truegreen.source.go import syntax
from truegreen.source.go.syntax import Syntax, parts

_MAX_BITS = 512
_MAX_TEXT = 2**20
_MAX_DEPTH = 100


class NotConstant(Exception):
    """The text of the file does not settle the value."""


class Nanoseconds(int):
    """A `time.Duration`."""


def _divide(left: Any, right: Any) -> Any:
    if isinstance(left, float) or isinstance(right, float):
        return left / right
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda left, right: left - right * _divide(left, right),
    "<<": lambda left, right: left << min(right, _MAX_BITS),
    ">>": operator.rshift,
    "|": operator.or_,
    "&": operator.and_,
    "^": operator.xor,
    "&^": lambda left, right: left & ~right,
}
_UNARY: dict[str, Callable[[Any], Any]] = {"-": operator.neg, "+": operator.pos, "!": operator.not_}
_KNOWN: dict[str, object] = {
    "true": True,
    "false": False,
    "nil": None,
    "time.Nanosecond": Nanoseconds(1),
    "time.Microsecond": Nanoseconds(10**3),
    "time.Millisecond": Nanoseconds(10**6),
    "time.Second": Nanoseconds(10**9),
    "time.Minute": Nanoseconds(60 * 10**9),
    "time.Hour": Nanoseconds(3600 * 10**9),
}
_PLAIN_TYPES = ("int", "uint", "byte", "rune", "float", "string", "bool")


class GoValues:
    """Names lead from a declaration through a literal's keys. A miss is a `KeyError`."""

    def __init__(self, source: bytes) -> None:
        # Each name's expression, declared type and `iota`.
        self._declared: dict[str, tuple[Node | None, str, int]] = {}
        self._types: set[str] = set()
        self._values: dict[str, object] = {}
        self._syntax = Syntax(source)
        for node in self._syntax.root.children:
            if node.type in ("const_declaration", "var_declaration"):
                self._declare(node)
            elif node.type == "type_declaration":
                self._types.update(_text(each.named_children[0]) for each in parts(node))

    def value(self, names: Sequence[str]) -> object:
        node = self._node(names)
        return self._named(names[0], 0) if len(names) == 1 else self._evaluate(node, 0, 0)

    def length(self, names: Sequence[str]) -> int:
        return len(_elements(self._node(names)))

    def _declare(self, declaration: Node) -> None:
        specs = parts(declaration)
        if specs and specs[0].type == "var_spec_list":
            specs = parts(specs[0])
        expressions: list[Node] = []
        kind = ""
        for iota, spec in enumerate(specs):
            # A constant with no expression repeats the one before it.
            if (written := spec.child_by_field_name("value")) or spec.type == "var_spec":
                expressions = parts(written)
                kind = _text(spec.child_by_field_name("type"))
            names = syntax.names(spec)
            for index, name in enumerate(names):
                expression = expressions[index] if len(expressions) == len(names) else None
                self._declared[_text(name)] = expression, kind, iota

    def _node(self, names: Sequence[str]) -> Node:
        node = self._declared[names[0]][0]
        if node is None:
            raise NotConstant(f"{names[0]} is declared with no value of its own")
        for name in names[1:]:
            node = {key: value for key, value in _elements(node) if key}[name]
        return node

    def _named(self, name: str, depth: int) -> object:
        if name in _KNOWN:
            return _KNOWN[name]
        if name not in self._values:
            node, kind, iota = self._declared.get(name, (None, "", 0))
            if node is None:
                raise NotConstant(f"{name} has no value in this file")
            self._values[name] = _converted(self._evaluate(node, iota, depth), kind)
        return self._values[name]

    def _evaluate(self, node: Node, iota: int, depth: int) -> Any:
        if depth > _MAX_DEPTH:
            raise NotConstant(f"it nests more than {_MAX_DEPTH} deep")
        try:
            return self._expression(node, iota, depth + 1)
        except (ArithmeticError, TypeError, ValueError, LookupError):
            raise NotConstant(f"`{_text(node)[:80]}` is not a constant that can be read") from None

    def _expression(self, node: Node, iota: int, depth: int) -> Any:
        kind, inner = node.type, parts(node)
        symbol = _text(node.child_by_field_name("operator"))
        if kind == "iota":
            return iota
        if kind in ("identifier", "selector_expression", "true", "false", "nil"):
            return self._named(_text(node), depth)
        if kind in ("composite_literal", "literal_value") or symbol + kind == "&unary_expression":
            items = [(key, self._evaluate(each, iota, depth)) for key, each in _elements(node)]
            return dict(items) if items and items[0][0] else [value for _, value in items]
        if kind.endswith(("string_literal", "rune_literal")):
            return self._syntax.string(node)
        if kind in ("int_literal", "float_literal"):
            return _number(kind, _text(node))
        if kind == "call_expression":
            (argument,) = parts(inner[1])
            return self._conversion(_text(inner[0]), self._evaluate(argument, iota, depth))
        operands = [self._evaluate(part, iota, depth) for part in inner]
        return operands[0] if kind == "parenthesized_expression" else _operation(symbol, operands)

    def _conversion(self, name: str, value: object) -> object:
        is_type = name.rstrip("0123456789") in _PLAIN_TYPES or name in self._types
        if not is_type and name != "time.Duration":
            raise NotConstant(f"it comes from a call to {name}")
        return _converted(value, name)


def _operation(symbol: str, operands: list[Any]) -> object:
    if any(isinstance(each, str | list) for each in operands) and symbol != "+":
        raise TypeError
    result = _UNARY[symbol](*operands) if len(operands) == 1 else _BINARY[symbol](*operands)
    if len(result) > _MAX_TEXT if isinstance(result, str) else abs(result) >= 2**_MAX_BITS:
        raise OverflowError
    return Nanoseconds(result) if any(type(each) is Nanoseconds for each in operands) else result


def _converted(value: Any, kind: str) -> object:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    if kind == "time.Duration":
        return Nanoseconds(value)
    if kind.startswith("float"):
        return float(value)
    return int(value) if kind.rstrip("0123456789") in ("int", "uint") else value


def _number(kind: str, text: str) -> float:
    if kind == "float_literal":
        return float(text)
    return int(text, 8) if text[0] == "0" and text[1:2].isdigit() else int(text, 0)


def _elements(node: Node) -> list[tuple[str, Node]]:
    """Each key, which is empty where there is none, and its expression."""
    while node.type in ("unary_expression", "composite_literal"):
        node = parts(node)[-1]
    if node.type != "literal_value":
        raise NotConstant("it is not a literal of a slice, an array, a map or a struct")
    pairs = [parts(each) if each.type == "keyed_element" else [each] for each in parts(node)]
    return [
        (_text(pair[0]).strip('"`') if len(pair) > 1 else "", (parts(pair[-1]) or pair)[-1])
        for pair in pairs
    ]


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
