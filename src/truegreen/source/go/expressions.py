"""Walking Go's expressions for calls, mentions, and the building of errors."""

from collections.abc import Callable, Sequence

from tree_sitter import Node

from truegreen.source.flow import Flow
from truegreen.source.go.conditions import Conditions
from truegreen.source.go.syntax import STRINGS, Syntax, field, parts, terms, unwrapped
from truegreen.source.helpers import Helpers
from truegreen.source.model import Build, Form, SourceModule
from truegreen.source.texts import UNKNOWN, Text, combined

# These call nothing and name no function.
_INERT = frozenset({*STRINGS, "int_literal", "comment", "nil", "type_identifier", "qualified_type"})
_INSTANTIATING = ("type_conversion_expression", "type_instantiation_expression")
# The functions that build an error, and whether their first argument is a format.
_BUILDERS = {"fmt.Errorf": True, "errors.Errorf": True, "errors.New": False}


class GoExpressions:
    def __init__(
        self, syntax: Syntax, helpers: Sequence[str], closure: Callable[[Node], None]
    ) -> None:
        self.module = SourceModule()
        self.flow = Flow(self.module, "")
        self._syntax = syntax
        self._helpers = Helpers(helpers)
        self._closure = closure

    def conditions(self) -> Conditions:
        return Conditions(self._syntax, self.flow.scope)

    def walk(self, *nodes: Node | None) -> None:
        stack = [node for node in nodes if node]
        while stack:
            node = stack.pop()
            kind = node.type
            if kind in ("identifier", "selector_expression"):
                stack += self._use(self.module.mentions, node, self.reference(node))
            elif kind == "call_expression":
                stack += self._call(node)
            elif kind == "func_literal":
                self._closure(node)
            elif kind == "binary_expression" and field(node, "operator").type in ("&&", "||"):
                self._short_circuit(node)
            elif kind in _INSTANTIATING:
                self._instantiation(node)
                stack += node.named_children
            elif kind == "keyed_element":
                stack += _beside_field_name(node)
            elif kind not in _INERT:
                stack += node.named_children

    def reference(self, node: Node) -> str:
        """What an expression names; empty if that cannot be told."""
        node = unwrapped(node)
        if node.type == "identifier":
            name = self._syntax.text(node)
            return "" if name in self.flow.scope else name
        if node.type != "selector_expression":
            return ""
        base, member = field(node, "operand"), self._syntax.text(field(node, "field"))
        if base.type != "identifier":
            return f":{member}"
        local = self.flow.scope.get(name := self._syntax.text(base))
        return f"{local.type}:{member}" if local else f"{name}.{member}"

    def is_helper(self, function: Node) -> bool:
        if not self._helpers.last_names:
            return False
        written = "".join(self._syntax.text(function).split())
        return self._helpers.include(self.reference(function), written)

    def text(self, node: Node) -> Text:
        node = unwrapped(node)
        kind = node.type
        if kind in STRINGS:
            return Text("literal", self._syntax.string(node))
        if kind == "identifier" and (local := self.flow.scope.get(self._syntax.text(node))):
            return local.value
        if kind in ("identifier", "selector_expression"):
            reference = self.reference(node)
            return UNKNOWN if ":" in reference else Text("name", reference)
        if kind == "binary_expression" and field(node, "operator").type == "+":
            return combined("join", map(self.text, terms(node, "+")))
        if kind != "call_expression" or not (callee := self.reference(field(node, "function"))):
            return UNKNOWN
        arguments = parts(field(node, "arguments"))
        if self._standard_name(callee) == "fmt.Sprintf" and arguments:
            return self._format(arguments[0])
        return self.text(arguments[0]) if callee == "string" and arguments else Text("call", callee)

    def _format(self, node: Node) -> Text:
        return combined("format", [self.text(node)], "verbs")

    def _call(self, node: Node) -> list[Node]:
        function, arguments = field(node, "function"), parts(field(node, "arguments"))
        callee = self.reference(function)
        builder = self._standard_name(callee)
        if self.is_helper(function):
            self._build("helper", callee or self._syntax.text(function), node, arguments, True)
        elif builder in _BUILDERS:
            self._build("built", builder, node, arguments[:1], _BUILDERS[builder])
        if any(each.type in STRINGS and " " in self._syntax.text(each) for each in arguments):
            self.module.worded_calls[callee] = self.module.worded_calls.get(callee, 0) + 1
        return [*self._use(self.module.calls, unwrapped(function), callee), *arguments]

    def _build(self, form: Form, callee: str, call: Node, given: list[Node], formats: bool) -> None:
        texts = map(self._format if formats else self.text, given)
        known = tuple(text for text in texts if text is not UNKNOWN)
        line, column = call.start_point
        self.module.builds.append(
            Build(form, callee, known, self.flow.place(), line + 1, column, call.end_point[0] + 1)
        )

    def _standard_name(self, callee: str) -> str:
        """`fmt.Errorf`, under whatever name the file imports `fmt`."""
        alias, _, name = callee.rpartition(".")
        if alias:
            imported = self.module.imports.get(alias)
            return f"{imported[0].rpartition('/')[2]}.{name}" if imported else callee
        candidates = (f"{package}.{name}" for package in self.module.wildcard_imports)
        return next((each for each in candidates if each in _BUILDERS), callee)

    def _use(self, table: dict[str, list[int]], node: Node, reference: str) -> list[Node]:
        """Note a use, and give the part of `node` that the reference does not account for."""
        if reference:
            self.flow.use(table, reference)
        if node.type == "selector_expression":
            return [field(node, "operand")]
        return [] if node.type == "identifier" else [node]

    def _instantiation(self, node: Node) -> None:
        """The grammar cannot tell a generic function from a generic type."""
        named = field(node, "type")
        if named.type == "generic_type":
            named = field(named, "type")
        if named.type in ("type_identifier", "qualified_type"):
            is_call = node.type == "type_conversion_expression"
            table = self.module.calls if is_call else self.module.mentions
            self.flow.use(table, "".join(self._syntax.text(named).split()))

    def _short_circuit(self, node: Node) -> None:
        operator, guard = field(node, "operator").type, self.flow.guard
        *earlier, last = terms(node, operator)
        for term in earlier:
            self.walk(term)
            self.flow.assume(
                self.conditions().condition(term), "if" if operator == "&&" else "unless"
            )
        self.walk(last)
        self.flow.guard = guard


def _beside_field_name(element: Node) -> list[Node]:
    key, value = parts(element)
    return [value] if parts(key)[0].type == "identifier" else [key, value]
