"""Python's string expressions as texts."""

import ast
from collections.abc import Callable

from truegreen.source.scope import Scope
from truegreen.source.texts import UNKNOWN, Text, combined, either

# These give back their first argument, as far as its words go.
_PASSING = frozenset({"_", "gettext", "gettext_lazy", "gettext_noop", "str"})


def encodable(text: str) -> str:
    """A literal may spell a lone surrogate, which no file can hold."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


class Strings:
    def __init__(self, scope: Callable[[], Scope], reference: Callable[[ast.expr], str]) -> None:
        self._scope = scope
        self._reference = reference

    def text(self, node: ast.expr) -> Text:
        match node:
            case ast.Name(name):
                local = self._scope().get(name)
                return local.value if local else Text("name", name)
            case ast.Call():
                return self._call(node)
            case ast.Constant(str(value)):
                return Text("literal", encodable(value))
            case ast.Constant(bytes(value)):
                return Text("literal", value.decode(errors="backslashreplace"))
            case ast.Attribute():
                return self._named(self._reference(node))
            case ast.Subscript(table, ast.Constant(str(key))):
                owner = self._reference(table)
                return self._named(owner and f"{owner}.{encodable(key)}")
        return self._compound(node)

    def _compound(self, node: ast.expr) -> Text:
        match node:
            case ast.JoinedStr(parts):
                return combined("join", map(self.text, parts))
            case ast.FormattedValue(value, -1, None):
                return self._interpolated(value)
            case ast.BinOp(template, ast.Mod()):
                return combined("format", [self.text(template)], "percent")
            case ast.BinOp(_, ast.Add()):
                return combined("join", map(self.text, _terms(node)))
            case ast.IfExp(_, first, second):
                return either([self.text(first), self.text(second)])
            case ast.BoolOp(ast.Or(), choices):
                return either([self.text(each) for each in choices])
        return UNKNOWN

    def _interpolated(self, node: ast.expr) -> Text:
        """A constant is part of the template. Any other value is a hole in it."""
        name = getattr(node, "id", None) or getattr(node, "attr", "")
        return self.text(node) if name.isupper() else UNKNOWN

    def _named(self, reference: str) -> Text:
        return Text("name", reference) if reference and reference[0] != ":" else UNKNOWN

    def _call(self, node: ast.Call) -> Text:
        function = node.func
        if type(function) is ast.Attribute and function.attr in ("format", "format_map"):
            return combined("format", [self.text(function.value)], "braces")
        if type(function) is ast.Name and function.id in _PASSING and node.args:
            return self.text(node.args[0])
        reference = self._reference(function)
        return Text("call", reference) if reference else UNKNOWN


def _terms(node: ast.expr) -> list[ast.expr]:
    terms = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        terms.append(node.right)
        node = node.left
    return [node, *reversed(terms)]
