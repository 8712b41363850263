"""Walking Python's expressions for calls, mentions, and the building of errors."""

import ast
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeGuard

from truegreen.source.flow import Flow, Test
from truegreen.source.helpers import Helpers
from truegreen.source.model import Build, Form, SourceModule, is_own_class, last_name
from truegreen.source.python.conditions import condition
from truegreen.source.python.strings import Strings
from truegreen.source.scope import LocalVariable
from truegreen.source.texts import UNKNOWN

TOP_LEVEL = "<module>"
# The origin of a local that only stands for a definition or an import.
DEFINED = "a definition"

_MAY_BE_A_CLASS = re.compile(r"_*[A-Z]|\w*(?:error|exception)$").match
_NAMES_A_MESSAGE = re.compile("MSG|MESSAGE|ERR").search
_MESSAGE_KEYWORDS = frozenset(
    {"message", "msg", "detail", "description", "reason", "text", "error", "errors", "title"}
)


class PythonExpressions:
    def __init__(self, helpers: Sequence[str]) -> None:
        self.module = SourceModule()
        self.flow = Flow(self.module, TOP_LEVEL)
        self.text = Strings(lambda: self.flow.scope, self.reference).text
        # The class whose method is being walked.
        self.owner = ""
        self._helpers = Helpers(helpers)
        self._special: dict[type, Callable[[Any], None]] = {
            ast.IfExp: self._conditional,
            ast.BoolOp: self._short_circuit,
            ast.Lambda: self._lambda,
            ast.NamedExpr: self._named,
            ast.GeneratorExp: self._comprehension,
            ast.ListComp: self._comprehension,
            ast.SetComp: self._comprehension,
            ast.DictComp: self._comprehension,
        }

    def walk(self, *nodes: ast.AST | None) -> None:
        flow, mentions = self.flow, self.module.mentions
        stack: list[Any] = list(nodes)
        while stack:
            node = stack.pop()
            kind = type(node)
            if kind is ast.Name:
                local = flow.scope.get(node.id)
                if local is None or local.origin is DEFINED:
                    flow.use(mentions, local.value.value if local else node.id)
            elif kind is ast.Constant or node is None:
                continue
            elif kind is ast.Attribute:
                stack.append(self._use(mentions, node, self.reference(node)))
            elif kind is ast.Call:
                stack += self.call(node)
            elif kind in self._special:
                self._special[kind](node)
            else:
                stack += _children(node)

    def call(self, node: ast.Call, raised: ast.AST | None = None) -> list[ast.expr | None]:
        """Note a call, and give what is left to walk. `raised` spans it if it is raised."""
        callee = self.reference(node.func)
        name = getattr(node.func, "attr", None) or last_name(callee)
        if self.is_helper(node.func):
            self.build("helper", callee, raised or node, node)
        elif raised or (name and _MAY_BE_A_CLASS(name)) or callee in self.module.types:
            self.build("raise" if raised else "call", callee, raised or node, node)
        elif type(node.func) is ast.Name and is_own_class(callee):
            self.build("call", callee, node, node)
        if any(map(_is_worded, node.args)):
            self.module.worded_calls[callee] = self.module.worded_calls.get(callee, 0) + 1
        rest = [self._use(self.module.calls, node.func, callee), *node.args]
        if callee in ("isinstance", "issubclass"):
            return [*rest[:2], *calls_among(node.args[1:])]
        if callee == "getattr" and len(node.args) > 1:
            attribute = getattr(node.args[1], "value", None)
            if isinstance(attribute, str) and attribute.isidentifier():
                self.walk(ast.Attribute(node.args[0], attribute))
        return rest + [keyword.value for keyword in node.keywords] if node.keywords else rest

    def is_helper(self, function: ast.expr) -> bool:
        if not self._helpers.last_names:
            return False
        callee = self.reference(function)
        imported = ".".join(self.module.imports.get(callee, ()))
        return self._helpers.include(callee.replace("^", ":"), imported, dotted(function))

    def build(self, form: Form, callee: str, span: Any, call: ast.Call | None = None) -> None:
        given = [*call.args, *_message_keywords(call)] if call else []
        texts = tuple([text for text in map(self.text, given) if text is not UNKNOWN])
        place = self.flow.place()
        self.module.builds.append(
            Build(form, callee, texts, place, span.lineno, span.col_offset, span.end_lineno)
        )

    def reference(self, node: ast.expr) -> str:
        """What an expression names; empty if that cannot be told."""
        if type(node) is ast.Name:
            local = self.flow.scope.get(node.id)
            if local is None:
                return node.id
            return local.value.value if local.value.kind == "name" else ""
        if type(node) is not ast.Attribute:
            return self.reference(node.value) if _is_generic(node) else ""
        base = node.value
        if type(base) is ast.Name and (local := self.flow.scope.get(base.id)) and local.type:
            return f"{local.type}:{node.attr}"
        if type(base) is ast.Call:
            maker = self.reference(base.func) if type(base.func) is ast.Name else ""
            return f"{self.owner}^{node.attr}" if maker == "super" else f"{maker}:{node.attr}"
        if type(base) is ast.Constant or type(base) is ast.JoinedStr:
            return f"str:{node.attr}"
        owner = self.reference(base)
        is_global = owner and ":" not in owner and "^" not in owner
        return f"{owner}.{node.attr}" if is_global else f":{node.attr}"

    def bind_unknown(self, targets: Iterable[ast.AST], origin: str) -> None:
        for target in targets:
            if isinstance(target, ast.Name):
                self.flow.scope[target.id] = LocalVariable(origin)
            elif isinstance(target, ast.Tuple | ast.List | ast.Starred):
                self.bind_unknown(_children(target), origin)
            else:
                self.walk(target)

    def origin(self, value: ast.expr) -> str:
        """Words for where a value comes from, with no local's name in them."""
        if type(value) is ast.Await:
            value = value.value
        if type(value) is ast.Call:
            if type(value.func) is ast.Attribute:
                return f"{value.func.attr}()"
            if type(value.func) is ast.Name and value.func.id not in self.flow.scope:
                return f"{value.func.id}()"
        return f".{value.attr}" if type(value) is ast.Attribute else type(value).__name__.lower()

    def _use(self, table: dict[str, list[int]], node: ast.expr, reference: str) -> ast.expr | None:
        """Note a use, and give the part of `node` that the reference does not account for."""
        if reference:
            self.flow.use(table, reference)
        if type(node) is ast.Name:
            return None
        if type(node) is not ast.Attribute:
            return node
        return node.value if ":" in reference else None

    def _conditional(self, node: ast.IfExp) -> None:
        self.walk(node.test)
        test, guard = condition(node.test, self.flow.scope), self.flow.guard
        for word, branch in (("if", node.body), ("unless", node.orelse)):
            self._walk_assuming(word, test, branch)
            self.flow.guard = guard

    def _short_circuit(self, node: ast.BoolOp) -> None:
        word, guard = "if" if type(node.op) is ast.And else "unless", self.flow.guard
        self.walk(node.values[0])
        for before, value in zip(node.values, node.values[1:], strict=False):
            self._walk_assuming(word, condition(before, self.flow.scope), value)
        self.flow.guard = guard

    def _walk_assuming(self, word: str, test: Test, node: ast.expr) -> None:
        self.flow.assume(test, word)
        self.walk(node)

    def _lambda(self, node: ast.Lambda) -> None:
        self.walk(*node.args.defaults, *node.args.kw_defaults)
        scope = self.flow.scope
        self.flow.scope = scope | {
            each.arg: LocalVariable("a lambda") for each in parameters(node.args)
        }
        self.walk(node.body)
        self.flow.scope = scope

    def _named(self, node: ast.NamedExpr) -> None:
        self.walk(node.value)
        self.flow.scope[node.target.id] = LocalVariable(
            self.origin(node.value), self.text(node.value)
        )

    def _comprehension(self, node: ast.ListComp | ast.DictComp) -> None:
        flow = self.flow
        guard, scope = flow.guard, flow.scope
        flow.scope = scope.copy()
        for clause in node.generators:
            self.walk(clause.iter)
            self.bind_unknown([clause.target], "a loop")
            for test in clause.ifs:
                self.walk(test)
                flow.assume(condition(test, flow.scope))
        self.walk(*((node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)))
        flow.guard, flow.scope = guard, scope


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    rest = (arguments.vararg, *arguments.kwonlyargs, arguments.kwarg)
    return [*arguments.posonlyargs, *arguments.args, *filter(None, rest)]


def calls_among(types: Iterable[ast.expr | None]) -> list[ast.expr]:
    """To derive from a type, catch it or test for it is not to call it."""
    return [each for each in types if isinstance(each, ast.Call)]


def dotted(node: ast.expr) -> str:
    """The chain of names that ends an expression, as it is written."""
    if type(node) is ast.Attribute:
        return f"{dotted(node.value)}.{node.attr}"
    return node.id if type(node) is ast.Name else ""


def _is_generic(node: ast.expr) -> TypeGuard[ast.Subscript]:
    """`Box[int]` stands for `Box`, but `TABLE[key]` does not stand for `TABLE`."""
    if type(node) is not ast.Subscript:
        return False
    name = last_name(dotted(node.value)).lstrip("_")
    return name[:1].isupper() and not name.isupper()


def _is_worded(argument: Any) -> bool:
    """Whether an argument looks like a message: several words, a template, or a constant."""
    kind = type(argument)
    if kind is ast.Constant:
        return type(argument.value) is str and " " in argument.value
    if kind is ast.BinOp:
        return _is_worded(argument.left)
    if kind is ast.Call:
        return type(argument.func) is ast.Attribute and argument.func.attr == "format"
    name = argument.id if kind is ast.Name else argument.attr if kind is ast.Attribute else ""
    return kind is ast.JoinedStr or (name.isupper() and _NAMES_A_MESSAGE(name) is not None)


def _message_keywords(call: ast.Call) -> list[ast.expr]:
    return [each.value for each in call.keywords if each.arg in _MESSAGE_KEYWORDS]


def _children(node: ast.AST) -> list[ast.AST]:
    found: list[ast.AST] = []
    for field in node._fields:
        if field not in ("ctx", "op", "ops"):
            child = getattr(node, field)
            if type(child) is list:
                found += child
            elif isinstance(child, ast.AST):
                found.append(child)
    return found
