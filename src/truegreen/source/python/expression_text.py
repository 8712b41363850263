"""Expressions as text that depends neither on their layout nor on the version of Python.

`ast.unparse` quotes f-strings and escapes rare characters differently from version to version.
"""

import ast
import json
from collections.abc import Callable, Iterable
from typing import Any

from truegreen.source.python.strings import encodable

_OPERATORS: dict[type, str] = {
    ast.And: "and", ast.Or: "or", ast.Not: "not ", ast.Invert: "~", ast.UAdd: "+", ast.USub: "-",
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.MatMult: "@", ast.Div: "/", ast.Mod: "%",
    ast.FloorDiv: "//", ast.Pow: "**", ast.LShift: "<<", ast.RShift: ">>", ast.BitOr: "|",
    ast.BitXor: "^", ast.BitAnd: "&", ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=",
    ast.Gt: ">", ast.GtE: ">=", ast.Is: "is", ast.IsNot: "is not", ast.In: "in",
    ast.NotIn: "not in",
}  # fmt: skip

# An operand is put in brackets unless it binds more tightly than what holds it.
_TIGHTNESS: dict[type, int] = {
    ast.NamedExpr: 0, ast.Lambda: 0, ast.IfExp: 0, ast.Await: 0, ast.BoolOp: 1, ast.Compare: 3,
    ast.BinOp: 4, ast.UnaryOp: 5,
}  # fmt: skip


class ExpressionText:
    """Renders expressions and patterns, and gathers the names in them."""

    def __init__(self) -> None:
        self.read: dict[str, None] = {}
        self.bound: dict[str, None] = {}
        self.called: dict[str, None] = {}

    def show(self, node: ast.AST | None) -> str:
        return "" if node is None else _FORMS.get(type(node), ExpressionText._other)(self, node)

    def _listed(self, nodes: Iterable[ast.AST], separator: str = ", ") -> str:
        return separator.join([self.show(node) for node in nodes])

    def _operand(self, node: ast.expr, holder: int) -> str:
        is_not = type(node) is ast.UnaryOp and type(node.op) is ast.Not
        tightness = 2 if is_not else _TIGHTNESS.get(type(node), 9)
        return self.show(node) if tightness > holder else f"({self.show(node)})"

    def _bind(self, name: str | None) -> str:
        if name:
            self.bound[name] = None
        return name or "_"

    def _name(self, node: ast.Name) -> str:
        (self.read if type(node.ctx) is ast.Load else self.bound)[node.id] = None
        return node.id

    def _constant(self, node: ast.Constant) -> str:
        value = node.value
        if isinstance(value, str) and not value.isascii():
            return json.dumps(encodable(value), ensure_ascii=False)
        return hex(value) if isinstance(value, int) and value >> 64 else repr(value)

    def _call(self, node: ast.Call) -> str:
        if name := getattr(node.func, "attr", None) or getattr(node.func, "id", None):
            self.called[name] = None
        return f"{self._operand(node.func, 5)}({self._listed([*node.args, *node.keywords])})"

    def _compare(self, node: ast.Compare) -> str:
        text = self._operand(node.left, 3)
        for operator, right in zip(node.ops, node.comparators, strict=True):
            text += f" {_OPERATORS[type(operator)]} {self._operand(right, 3)}"
        return text

    def _boolean(self, node: ast.BoolOp) -> str:
        return f" {_OPERATORS[type(node.op)]} ".join([self._operand(x, 1) for x in node.values])

    def _binary(self, node: ast.BinOp) -> str:
        is_chain = isinstance(node.left, ast.BinOp) and type(node.left.op) is type(node.op)
        left = self._operand(node.left, 3 if is_chain and type(node.op) is not ast.Pow else 4)
        return f"{left} {_OPERATORS[type(node.op)]} {self._operand(node.right, 4)}"

    def _unary(self, node: ast.UnaryOp) -> str:
        return _OPERATORS[type(node.op)] + self._operand(node.operand, 4)

    def _pairs(self, keys: Iterable[ast.AST | None], values: Iterable[ast.AST]) -> list[str]:
        return [
            f"{self.show(key)}: {self.show(value)}" if key else f"**{self.show(value)}"
            for key, value in zip(keys, values, strict=True)
        ]

    def _clause(self, node: ast.comprehension) -> str:
        tests = "".join(f" if {self.show(test)}" for test in node.ifs)
        return f"for {self.show(node.target)} in {self.show(node.iter)}{tests}"

    def _interpolated(self, node: ast.JoinedStr) -> str:
        # Some versions leave empty strings between the values.
        parts = [part for part in node.values if getattr(part, "value", None) != ""]
        return f"f({self._listed(parts)})"

    def _field(self, node: ast.FormattedValue) -> str:
        conversion = f"!{chr(node.conversion)}" if node.conversion > 0 else ""
        pieces = getattr(node.format_spec, "values", [node.format_spec])
        spec = [part for part in pieces if part and getattr(part, "value", None) != ""]
        return f"{{{self.show(node.value)}{conversion}{':' * bool(spec)}{self._listed(spec)}}}"

    def _class_pattern(self, node: ast.MatchClass) -> str:
        named = zip(node.kwd_attrs, node.kwd_patterns, strict=True)
        parts = [*map(self.show, node.patterns), *(f"{k}={self.show(v)}" for k, v in named)]
        return f"{self.show(node.cls)}({', '.join(parts)})"

    def _mapping_pattern(self, node: ast.MatchMapping) -> str:
        rest = [f"**{self._bind(node.rest)}"] if node.rest else []
        return f"{{{', '.join(self._pairs(node.keys, node.patterns) + rest)}}}"

    def _other(self, node: ast.AST) -> str:
        return f"{type(node).__name__.lower()}({self._listed(ast.iter_child_nodes(node))})"


_FORMS: dict[type, Callable[[ExpressionText, Any], str]] = {
    ast.Name: ExpressionText._name,
    ast.Constant: ExpressionText._constant,
    ast.Call: ExpressionText._call,
    ast.Compare: ExpressionText._compare,
    ast.BoolOp: ExpressionText._boolean,
    ast.BinOp: ExpressionText._binary,
    ast.UnaryOp: ExpressionText._unary,
    ast.comprehension: ExpressionText._clause,
    ast.JoinedStr: ExpressionText._interpolated,
    ast.FormattedValue: ExpressionText._field,
    ast.MatchClass: ExpressionText._class_pattern,
    ast.MatchMapping: ExpressionText._mapping_pattern,
    ast.Attribute: lambda r, n: f"{r._operand(n.value, 5)}.{n.attr}",
    ast.Subscript: lambda r, n: f"{r._operand(n.value, 5)}[{r.show(n.slice)}]",
    ast.Slice: lambda r, n: r._listed([n.lower, n.upper, n.step], ":").removesuffix(":"),
    ast.keyword: lambda r, n: f"{n.arg}={r.show(n.value)}" if n.arg else f"**{r.show(n.value)}",
    ast.Starred: lambda r, n: f"*{r._operand(n.value, 5)}",
    ast.Tuple: lambda r, n: f"({r._listed(n.elts)}{',' * (len(n.elts) == 1)})",
    ast.List: lambda r, n: f"[{r._listed(n.elts)}]",
    ast.Set: lambda r, n: f"{{{r._listed(n.elts)}}}",
    ast.Dict: lambda r, n: f"{{{', '.join(r._pairs(n.keys, n.values))}}}",
    ast.GeneratorExp: lambda r, n: r._listed([n.elt, *n.generators], " "),
    ast.ListComp: lambda r, n: f"[{r._listed([n.elt, *n.generators], ' ')}]",
    ast.SetComp: lambda r, n: f"{{{r._listed([n.elt, *n.generators], ' ')}}}",
    ast.DictComp: lambda r, n: f"{{{r.show(n.key)}: {r._listed([n.value, *n.generators], ' ')}}}",
    ast.IfExp: lambda r, n: f"{r._operand(n.body, 0)} if {r._listed([n.test, n.orelse], ' else ')}",
    ast.NamedExpr: lambda r, n: f"{r.show(n.target)} := {r.show(n.value)}",
    ast.Await: lambda r, n: f"await {r._operand(n.value, 5)}",
    ast.Lambda: lambda r, n: f"lambda {r._listed(ast.iter_child_nodes(n.args))}: {r.show(n.body)}",
    ast.arg: lambda r, n: r._bind(n.arg),
    ast.MatchValue: lambda r, n: r.show(n.value),
    ast.MatchSingleton: lambda r, n: repr(n.value),
    ast.MatchSequence: lambda r, n: f"[{r._listed(n.patterns)}]",
    ast.MatchStar: lambda r, n: f"*{r._bind(n.name)}",
    ast.MatchAs: lambda r, n: f"{r.show(n.pattern)} as {r._bind(n.name)}".removeprefix(" as "),
    ast.MatchOr: lambda r, n: " | ".join(sorted(map(r.show, n.patterns))),
}
