"""Walking Python's statements."""

import ast
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from truegreen.source.flow import LEAVE, Arm, Exit, Exits, Test, always, may_leave, under
from truegreen.source.helpers import Helpers
from truegreen.source.model import SourceModule, Unparsable
from truegreen.source.python.conditions import case, condition, phrase
from truegreen.source.python.definitions import Definitions, assigned
from truegreen.source.python.expression_text import ExpressionText
from truegreen.source.python.expressions import PythonExpressions, calls_among, dotted
from truegreen.source.scope import LocalVariable

_NEVER_RETURNING = Helpers(["sys.exit", "os._exit", "assert_never"])


def read_module(content: bytes, helpers: Sequence[str]) -> SourceModule:
    statements = _Statements(helpers)
    statements.block(parse(content).body)
    return statements.expressions.module


def parse(content: bytes) -> ast.Module:
    if (at := content.find(b"\0")) >= 0:
        raise Unparsable("it holds a NUL byte, as UTF-16 does", content.count(b"\n", 0, at) + 1)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(content)
    except SyntaxError as error:
        raise Unparsable(error.msg, max(error.lineno or 1, 1)) from None
    except UnicodeError as error:
        raise Unparsable(str(error), 1) from None
    except MemoryError:
        # This is how the parser reports that its stack overflowed.
        raise RecursionError from None


class _Statements:
    def __init__(self, helpers: Sequence[str]) -> None:
        self.expressions = PythonExpressions(helpers)
        self._flow = self.expressions.flow
        self._walk = self.expressions.walk
        self._definitions = definitions = Definitions(self.expressions, self.block)
        self._visitors: dict[type, Callable[[Any], Exits | None]] = {
            ast.FunctionDef: definitions.function,
            ast.AsyncFunctionDef: definitions.function,
            ast.ClassDef: definitions.class_,
            ast.Import: definitions.import_,
            ast.ImportFrom: definitions.import_from,
            ast.Assign: definitions.assign,
            ast.AnnAssign: definitions.assign,
            ast.AugAssign: definitions.augment,
            ast.Expr: self._expression,
            ast.Return: self._return,
            ast.Raise: self._raise,
            ast.Assert: self._assert,
            ast.Delete: lambda node: self._walk(*node.targets),
            ast.Break: lambda node: [Exit("break")],
            ast.Continue: lambda node: [Exit("continue")],
            ast.If: self._if,
            list: self._arms,
            ast.Match: self._match,
            ast.For: self._for,
            ast.AsyncFor: self._for,
            ast.While: self._while,
            ast.With: self._with,
            ast.AsyncWith: self._with,
            ast.Try: self._try,
            ast.TryStar: self._try,
        }

    def block(self, statements: Sequence[ast.stmt]) -> Exits:
        grouped = _grouped(statements) if len(statements) > 1 else statements
        return self._flow.block(grouped, self._visit)

    def _visit(self, node: object) -> Exits:
        visitor = self._visitors.get(type(node))
        return (visitor(node) if visitor else None) or ()

    def _later(self, statements: Sequence[ast.stmt]) -> Callable[[], Exits] | None:
        return partial(self.block, statements) if statements else None

    def _expression(self, node: ast.Expr) -> Exits | None:
        if type(node.value) is ast.Constant:
            return None
        self._walk(node.value)
        call = node.value.value if type(node.value) is ast.Await else node.value
        if type(call) is not ast.Call:
            return None
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        if name in _NEVER_RETURNING.last_names and _NEVER_RETURNING.include(dotted(call.func)):
            return LEAVE
        return may_leave(name) if self.expressions.is_helper(call.func) else None

    def _return(self, node: ast.Return) -> Exits:
        if node.value:
            self._walk(node.value)
            self._definitions.returned.append(self.expressions.text(node.value))
        return LEAVE

    def _raise(self, node: ast.Raise) -> Exits:
        expressions, error = self.expressions, node.exc
        self._walk(node.cause)
        while isinstance(error, ast.Call) and getattr(error.func, "attr", "") == "with_traceback":
            error = getattr(error.func, "value", None)
        local = self._flow.scope.get(getattr(error, "id", ""))
        if isinstance(error, ast.Call):
            self._walk(*expressions.call(error, raised=node))
        elif local and local.value.kind == "call":
            expressions.build("raise-result", local.value.value, node)
        elif error and (reference := expressions.reference(error)):
            self._walk(error)
            expressions.build("raise-name", reference, node)
        else:
            self._walk(error)
            expressions.build("reraise", "", node)
        return LEAVE

    def _assert(self, node: ast.Assert) -> Exits:
        self._walk(node.test, node.msg)
        return under([phrase(self._flow.scope, ast.UnaryOp(ast.Not(), node.test))], LEAVE)

    def _if(self, node: ast.If) -> Exits:
        chain = [node]
        while len(rest := chain[-1].orelse) == 1 and type(rest[0]) is ast.If:
            chain.append(rest[0])
        return self._arms(chain)

    def _arms(self, chain: list[ast.If]) -> Exits:
        scope = self._flow.scope
        arms = [
            Arm(condition(x.test, scope), partial(self.block, x.body), partial(self._walk, x.test))
            for x in chain
        ]
        return self._flow.choose(arms, self._later(chain[-1].orelse))

    def _match(self, node: ast.Match) -> Exits:
        self._walk(node.subject)
        scope = self._flow.scope
        arms, default = [], None
        for each in node.cases:
            body, pattern = partial(self._case, each), each.pattern
            if isinstance(pattern, ast.MatchAs) and not pattern.pattern and not each.guard:
                default = body
                continue
            listed = pattern.patterns if isinstance(pattern, ast.MatchOr) else []
            choices = [case(node.subject, choice, each.guard, scope) for choice in listed]
            arms.append(Arm(case(node.subject, pattern, each.guard, scope), body, None, choices))
        return self._flow.choose(arms, default)

    def _case(self, node: ast.match_case) -> Exits:
        rendering = ExpressionText()
        rendering.show(node.pattern)
        self._flow.scope.update(dict.fromkeys(rendering.bound, LocalVariable("a pattern")))
        self._walk(node.guard)
        return self.block(node.body)

    def _for(self, node: ast.For) -> Exits:
        def body() -> Exits:
            self.expressions.bind_unknown([node.target], "a loop")
            return self.block(node.body)

        self._walk(node.iter)
        self._forget_rebound(node)
        test = phrase(self._flow.scope, "for ", node.target, " in ", node.iter)
        return self._flow.repeat(test, body, self._later(node.orelse))

    def _while(self, node: ast.While) -> Exits:
        self._forget_rebound(node)
        self._walk(node.test)
        test = phrase(self._flow.scope, "while ", node.test)
        return self._flow.repeat(test, partial(self.block, node.body), self._later(node.orelse))

    def _forget_rebound(self, loop: ast.stmt) -> None:
        """From the second round on, a local may hold what the loop gave it further down."""
        scope = self._flow.scope
        for name in assigned(loop):
            if local := scope.get(name):
                scope[name] = LocalVariable(local.origin.removesuffix("()"))

    def _with(self, node: ast.With) -> Exits:
        self._walk(*(item.context_expr for item in node.items))
        targets = [item.optional_vars for item in node.items if item.optional_vars]
        self.expressions.bind_unknown(targets, "a with")
        guard = self._flow.guard
        exits = self.block(node.body)
        self._flow.guard = guard
        managers = [
            dotted(getattr(item.context_expr, "func", item.context_expr)) for item in node.items
        ]
        if always(exits) and any(each.endswith("suppress") for each in managers):
            return under([Test("nothing is suppressed")], exits)
        return exits

    def _try(self, node: ast.Try) -> Exits:
        flow, guard = self._flow, self._flow.guard
        tried = self.block(node.body)
        flow.guard = guard
        self._walk(*calls_among(each.type for each in node.handlers))
        arms = [
            Arm(phrase(flow.scope, "in except ", each.type), partial(self._handler, each))
            for each in node.handlers
        ]

        def succeeded() -> Exits:
            if tried:
                flow.rule_out(tried)
            return self.block(node.orelse)

        exits = [*flow.choose(arms, succeeded if node.orelse else None)]
        leaving = {each.path for each in exits}
        may_recover = any((arm.test,) not in leaving for arm in arms)
        is_conditional = may_recover and always(tried)
        exits += under([Test("nothing is caught")], tried) if is_conditional else tried
        exits += self.block(node.finalbody)
        flow.guard = guard
        return exits

    def _handler(self, node: ast.ExceptHandler) -> Exits:
        if node.name:
            self._flow.scope[node.name] = LocalVariable("an except")
        return self.block(node.body)


def _grouped(statements: Sequence[ast.stmt]) -> Iterator[ast.stmt | list[ast.stmt]]:
    """A run of `if isinstance(x, ...): return` is a switch, written without `elif`."""
    for subject, run in groupby(statements, _dispatched_on):
        if subject:
            yield list(run)
        else:
            yield from run


def _dispatched_on(node: ast.stmt) -> str:
    if type(node) is not ast.If or node.orelse:
        return ""
    match node.test, node.body[-1]:
        case ast.Call(ast.Name("isinstance"), [x, _]), ast.Return() | ast.Raise() | ast.Continue():
            return dotted(x)
    return ""
