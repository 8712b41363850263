"""Walking the statements that bind names in Python: definitions, imports and assignments."""

import ast
from collections.abc import Callable, Iterator, Sequence

from truegreen.source.flow import Exits
from truegreen.source.python.expressions import (
    DEFINED,
    TOP_LEVEL,
    PythonExpressions,
    calls_among,
    parameters,
)
from truegreen.source.python.strings import encodable
from truegreen.source.scope import LocalVariable, Scope
from truegreen.source.texts import UNKNOWN, Text, combined, either

Function = ast.FunctionDef | ast.AsyncFunctionDef

_LITERAL_TYPES: dict[type, str] = {
    ast.List: "list",
    ast.ListComp: "list",
    ast.Dict: "dict",
    ast.DictComp: "dict",
    ast.Set: "set",
    ast.SetComp: "set",
}


class Definitions:
    def __init__(
        self, expressions: PythonExpressions, block: Callable[[Sequence[ast.stmt]], Exits]
    ):
        self._expressions = expressions
        self._module = expressions.module
        self._flow = expressions.flow
        self._block = block
        self._is_in_function = False
        # In the body of a class, the locals around it. Its methods see these, and not its own.
        self._around_class: Scope | None = None
        self._bound_later: dict[str, Scope] = {}
        self.returned: list[Text] = []

    def function(self, node: Function) -> None:
        expressions, flow, around = self._expressions, self._flow, self._around_class
        expressions.walk(*node.decorator_list, *node.args.defaults, *node.args.kw_defaults)
        for each in (*node.args.args, *node.args.kwonlyargs, *node.args.posonlyargs):
            if each.annotation:
                expressions.walk(*_calls_in_type(each.annotation))
        name = self._define(node.name)
        scope = (flow.scope if around is None else around) | self._parameters(node)
        scope = self._bound_later.get(flow.function, {}) | scope
        outer = (flow.function, flow.guard, flow.scope, self._is_in_function, self.returned)
        flow.function, flow.guard, flow.scope = name, (), scope
        self._is_in_function, self.returned, self._around_class = True, [], None
        # Inner functions may call each other in any order.
        inner = [each.name for each in node.body if isinstance(each, Function)]
        for inner_name in inner:
            self._define(inner_name)
        if inner:
            # They also see the locals that are assigned below them.
            self._bound_later[name] = dict.fromkeys(assigned(node), LocalVariable("an outer local"))
        self._block(node.body)
        returned = either(self.returned)
        self._module.functions[name] = None if returned is UNKNOWN else returned
        flow.function, flow.guard, flow.scope, self._is_in_function, self.returned = outer
        self._around_class = around

    def class_(self, node: ast.ClassDef) -> None:
        expressions, flow = self._expressions, self._flow
        expressions.walk(*node.decorator_list, *(keyword.value for keyword in node.keywords))
        expressions.walk(*calls_among(node.bases))
        bases = tuple(filter(None, map(expressions.reference, node.bases)))
        name = self._define(node.name)
        self._module.types[name] = bases
        outer = (flow.function, flow.guard, flow.scope, self._is_in_function, self._around_class)
        owner, expressions.owner = expressions.owner, name
        if self._around_class is None:
            self._around_class = flow.scope
        flow.function, flow.scope, self._is_in_function = name, flow.scope.copy(), False
        self._block(node.body)
        flow.function, flow.guard, flow.scope, self._is_in_function, self._around_class = outer
        expressions.owner = owner

    def import_(self, node: ast.Import) -> None:
        for alias in node.names:
            target = alias.name if alias.asname else alias.name.partition(".")[0]
            self._import(alias.asname or target, (target, ""))

    def import_from(self, node: ast.ImportFrom) -> None:
        source = "." * node.level + (node.module or "")
        for alias in node.names:
            if alias.name == "*":
                self._module.wildcard_imports.append(source)
            else:
                self._import(alias.asname or alias.name, (source, alias.name))

    def _import(self, alias: str, origin: tuple[str, str]) -> None:
        name = self._define(alias)
        if self._module.imports.setdefault(name, origin) != origin:
            self._module.reimports.setdefault(name, []).append(origin)

    def assign(self, node: ast.Assign | ast.AnnAssign) -> None:
        if type(node) is ast.AnnAssign:
            self._expressions.walk(*_calls_in_type(node.annotation))
        if node.value is None:
            return
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        function = self._flow.function
        if function == TOP_LEVEL and isinstance(targets[0], ast.Name):
            # An error that is built once is reached through the name that it is kept under.
            self._flow.function = targets[0].id
        self._expressions.walk(node.value)
        self._flow.function = function
        for target in targets:
            if not isinstance(target, ast.Name):
                self._expressions.bind_unknown([target], self._expressions.origin(node.value))
            elif self._is_in_function:
                text = self._expressions.text(node.value)
                made_by = text.value if text.kind == "call" and ":" not in text.value else ""
                kind = _LITERAL_TYPES.get(type(node.value), made_by)
                self._flow.scope[target.id] = LocalVariable(
                    self._expressions.origin(node.value), text, kind
                )
            else:
                self._constant(target.id, node.value)

    def augment(self, node: ast.AugAssign) -> None:
        self._expressions.walk(node.value, node.target)
        if not isinstance(node.target, ast.Name):
            return
        name, added = node.target.id, self._expressions.text(node.value)
        local = self._flow.scope.get(name)
        if not self._is_in_function:
            self._module.constants[self._define(name)] = UNKNOWN
        elif local and local.origin is not DEFINED:
            is_added = isinstance(node.op, ast.Add)
            text = combined("join", [local.value, added]) if is_added else UNKNOWN
            self._flow.scope[name] = LocalVariable(local.origin, text, local.type)

    def _constant(self, name: str, value: ast.expr) -> None:
        constants, read = self._module.constants, self._expressions.text
        text = read(value)
        name = self._define(name)
        constants[name] = either([constants[name], text]) if name in constants else text
        if isinstance(value, ast.Dict):
            for key, entry in zip(value.keys, value.values, strict=True):
                is_named = isinstance(key, ast.Constant) and isinstance(key.value, str)
                if is_named and (text := read(entry)) is not UNKNOWN:
                    constants[f"{name}.{encodable(getattr(key, 'value', ''))}"] = text

    def _define(self, name: str) -> str:
        """Bind a name to what is defined under it, and give its full name."""
        if self._flow.function == TOP_LEVEL:
            self._flow.scope.pop(name, None)
            return name
        full_name = f"{self._flow.function}.{name}"
        self._flow.scope[name] = LocalVariable(DEFINED, Text("name", full_name))
        return full_name

    def _parameters(self, node: Function) -> Scope:
        scope = {
            each.arg: LocalVariable(f"parameter {rank}", UNKNOWN, self._annotated(each.annotation))
            for rank, each in enumerate(parameters(node.args), 1)
        }
        decorators = {getattr(each, "id", "") for each in node.decorator_list}
        if scope and self._around_class is not None and "staticmethod" not in decorators:
            owner = self._expressions.owner
            # Calling `cls` builds an instance.
            value = Text("name", f"{owner}:__init__") if "classmethod" in decorators else UNKNOWN
            scope[next(iter(scope))] = LocalVariable("parameter 1", value, owner)
        return scope

    def _annotated(self, annotation: ast.expr | None) -> str:
        if isinstance(annotation, ast.Subscript):
            annotation = annotation.value
        reference = self._expressions.reference(annotation) if annotation else ""
        return "" if ":" in reference else reference


def assigned(statement: ast.AST) -> Iterator[str]:
    """The names that are assigned in a statement, other than in its inner scopes."""
    stack = [statement]
    while stack:
        node = stack.pop()
        if node is not statement and isinstance(node, Function | ast.ClassDef):
            continue
        if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                yield from (getattr(each, "id", "") for each in getattr(target, "elts", [target]))
        elif type(node) is not ast.Expr:
            for field in ("body", "orelse", "handlers", "finalbody", "cases"):
                stack += getattr(node, field, ())


def _calls_in_type(node: ast.expr) -> list[ast.expr]:
    """Frameworks run what an annotation holds, as in `Annotated[int, Depends(check)]`."""
    if isinstance(node, ast.Subscript):
        return _calls_in_type(node.slice)
    if isinstance(node, ast.Tuple):
        return [call for each in node.elts for call in _calls_in_type(each)]
    if isinstance(node, ast.BinOp):
        return _calls_in_type(node.left) + _calls_in_type(node.right)
    return calls_among([node])
