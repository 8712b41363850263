"""Walking Go's statements."""

from collections.abc import Callable, Sequence
from functools import partial

from tree_sitter import Node

from truegreen.source.flow import LEAVE, Arm, Exit, Exits, Test, always, may_leave, under
from truegreen.source.go.bindings import Bindings
from truegreen.source.go.conditions import Conditions
from truegreen.source.go.expressions import GoExpressions
from truegreen.source.go.syntax import Syntax, field, parts
from truegreen.source.model import last_name
from truegreen.source.scope import LocalVariable, Scope
from truegreen.source.texts import UNKNOWN, Text, either

_NEVER_RETURNING = frozenset({"panic", "os.Exit", "log.Fatal", "log.Fatalf", "log.Fatalln"})
_CASES = ("expression_case", "type_case", "communication_case", "default_case")


class Statements:
    def __init__(self, syntax: Syntax, helpers: Sequence[str]) -> None:
        self._syntax = syntax
        self.expressions = expressions = GoExpressions(syntax, helpers, self._closure)
        self.bindings = bindings = Bindings(syntax, expressions)
        self._flow = expressions.flow
        self._returned: list[Text] = []
        self._visitors: dict[str, Callable[[Node], Exits | None]] = {
            "var_declaration": bindings.declaration,
            "const_declaration": bindings.declaration,
            "short_var_declaration": bindings.short_declaration,
            "range_clause": bindings.short_declaration,
            "receive_statement": bindings.short_declaration,
            "assignment_statement": bindings.assignment,
            "expression_statement": self._expression,
            "return_statement": self._return,
            "goto_statement": lambda node: LEAVE,
            "break_statement": lambda node: LEAVE if parts(node) else [Exit("break")],
            "continue_statement": lambda node: [self._continue(parts(node))],
            "labeled_statement": self._labeled,
            "block": partial(self._scoped, self._block),
            "if_statement": partial(self._scoped, self._if),
            "for_statement": partial(self._scoped, self._for),
            "expression_switch_statement": partial(self._scoped, self._switch),
            "type_switch_statement": partial(self._scoped, self._switch),
            "select_statement": partial(self._scoped, self._switch),
        }

    def function(self, node: Node) -> Text:
        """Walk a function, and give the text that it returns."""
        flow = self._flow
        outer = flow.guard, flow.scope, self._returned
        flow.scope, self._returned = flow.scope.copy(), []
        self.bindings.parameters(node)
        self._block(node.child_by_field_name("body"))
        returned = either(self._returned)
        flow.guard, flow.scope, self._returned = outer
        return returned

    def _closure(self, node: Node) -> None:
        self.function(node)

    def _block(self, node: Node | None) -> Exits:
        return self._flow.block(parts(node), self._visit)

    def _visit(self, node: Node | None) -> Exits:
        visitor = self._visitors.get(node.type) if node else None
        if node and visitor:
            return visitor(node) or ()
        self.expressions.walk(node)
        return ()

    def _scoped(self, visit: Callable[[Node], Exits], node: Node) -> Exits:
        """What a statement declares ends with it. What it assigns does not."""
        flow = self._flow
        guard, outer = flow.guard, flow.scope
        flow.scope = outer.copy()
        exits = visit(node)
        for name, local in outer.items():
            if (inner := flow.scope[name]) is not local:
                value = either([local.value, inner.value])
                outer[name] = LocalVariable(local.origin, value, local.type)
        flow.guard, flow.scope = guard, outer
        return exits

    def _continue(self, label: list[Node]) -> Exit:
        return Exit(" ".join(["continue", *map(self._syntax.text, label)]))

    def _labeled(self, node: Node) -> Exits:
        """A `continue` with a label leaves each loop up to the one that has it."""
        label, *statements = parts(node)
        own = self._continue([label]).how
        return [each for each in self._flow.block(statements, self._visit) if each.how != own]

    def _expression(self, node: Node) -> Exits | None:
        self.expressions.walk(node)
        call = parts(node)[0]
        if call.type != "call_expression":
            return None
        function = field(call, "function")
        callee = self.expressions.reference(function)
        if callee in _NEVER_RETURNING:
            return LEAVE
        return may_leave(last_name(callee)) if self.expressions.is_helper(function) else None

    def _return(self, node: Node) -> Exits:
        self.expressions.walk(node)
        values = [value for each in parts(node) for value in parts(each)]
        self._returned.append(self.expressions.text(values[0]) if len(values) == 1 else UNKNOWN)
        return LEAVE

    def _if(self, first: Node) -> Exits:
        arms, scope = [], self._flow.scope
        node: Node | None = first
        while node and node.type == "if_statement":
            initializer, test = node.child_by_field_name("initializer"), field(node, "condition")
            scope = self._with_declared(scope, initializer)
            condition = Conditions(self._syntax, scope).condition(test, initializer)
            body = partial(self._block, field(node, "consequence"))
            arms.append(Arm(condition, body, partial(self._header, initializer, test)))
            node = node.child_by_field_name("alternative")
        return self._flow.choose(arms, partial(self._block, node) if node else None)

    def _header(self, *nodes: Node | None) -> None:
        for node in nodes:
            self._visit(node)

    def _with_declared(self, scope: Scope, header: Node | None) -> Scope:
        """The locals of an arm's header are in its text, which is needed before it is walked."""
        if header is None or header.type not in ("short_var_declaration", "receive_statement"):
            return scope
        declared = map(self._syntax.text, parts(header.child_by_field_name("left")))
        return scope | dict.fromkeys(declared, LocalVariable("a header"))

    def _for(self, node: Node) -> Exits:
        *header, body = parts(node)
        for clause in header:
            self._header(*parts(clause) if clause.type == "for_clause" else [clause])
        test = self.expressions.conditions().phrase("for", *(x for y in header for x in (" ", y)))
        return self._flow.repeat(test, partial(self._block, body))

    def _switch(self, node: Node) -> Exits:
        initializer = node.child_by_field_name("initializer")
        subject = node.child_by_field_name("value")
        self._header(initializer, subject)
        self.bindings.bind_unknown(parts(node.child_by_field_name("alias")), "a switch")
        arms, default = [], None
        falling_from: Test | None = None
        for case in (each for each in parts(node) if each.type in _CASES):
            labels, statements = _split_case(case)
            body = partial(self._case, statements, falling_from if not labels else None)
            if labels:
                arms.append(self._arm(case, initializer, subject, labels, body))
                arms[-1].test = _either_test(arms[-1].test, falling_from)
            else:
                default = body
            falls = statements and statements[-1].type == "fallthrough_statement"
            falling_from = (arms[-1].test if labels else Test("default")) if falls else None
        return self._flow.choose(arms, default)

    def _arm(
        self,
        case: Node,
        initializer: Node | None,
        subject: Node | None,
        labels: list[Node],
        body: Callable[[], Exits],
    ) -> Arm:
        scope = self._with_declared(self._flow.scope, labels[0])
        conditions, header = (
            partial(Conditions, self._syntax, scope),
            partial(self._header, *labels),
        )
        if subject is None:
            choices = [conditions().condition(label, initializer) for label in labels]
            test = choices[0]
            for choice in choices[1:]:
                test = _either_test(test, choice)
            return Arm(test, body, header, choices)
        verb = "has type" if case.type == "type_case" else "matches"
        choices = [conditions().case(initializer, subject, [label], verb) for label in labels]
        return Arm(conditions().case(initializer, subject, labels, verb), body, header, choices)

    def _case(self, statements: list[Node], falling_from: Test | None) -> Exits:
        if falling_from:
            self._flow.assume(falling_from, "also if")
        exits = self._flow.block(statements, self._visit)
        kept = [each for each in exits if each.how != "break"]
        is_skippable = len(kept) < len(exits) and always(kept)
        return under([Test("no break is taken")], kept) if is_skippable else kept


def _split_case(case: Node) -> tuple[list[Node], list[Node]]:
    """The values before the colon, and the statements after it."""
    colon = next(child for child in case.children if child.type == ":").start_byte
    labels = [each for each in parts(case) if each.start_byte < colon]
    statements = parts(case)[len(labels) :]
    return parts(labels[0]) if case.type == "expression_case" else labels, statements


def _either_test(test: Test, other: Test | None) -> Test:
    return Test(f"{test.text} or {other.text}", test.names + other.names) if other else test
