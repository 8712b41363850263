"""Walking the top level of a Go file."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from truegreen.source.go.bindings import specs
from truegreen.source.go.statements import Statements
from truegreen.source.go.syntax import Syntax, field, names, parts
from truegreen.source.model import SourceModule, Unparsable
from truegreen.source.texts import UNKNOWN


def read_module(content: bytes, helpers: Sequence[str]) -> SourceModule:
    syntax = Syntax(content)
    file = _File(syntax, Statements(syntax, helpers))
    for node in parts(syntax.root):
        file.declaration(node)
    return file.module


class _File:
    def __init__(self, syntax: Syntax, statements: Statements) -> None:
        self._syntax = syntax
        self._statements = statements
        self._flow = statements.expressions.flow
        self.module = statements.expressions.module

    def declaration(self, node: Node) -> None:
        kind = node.type
        if kind in ("function_declaration", "method_declaration"):
            self._function(node)
        elif kind in ("var_declaration", "const_declaration"):
            for spec in specs(node):
                self._variables(spec)
        elif kind == "import_declaration":
            for spec in specs(node):
                self._import(spec)
        elif kind == "type_declaration":
            self.module.types.update((self._name(spec), ()) for spec in parts(node))
        elif kind != "package_clause":
            # The grammar also reads snippets. Here it means that a brace closed too early.
            raise Unparsable("a statement stands outside any function", node.start_point[0] + 1)

    def _name(self, node: Node) -> str:
        return self._syntax.text(field(node, "name"))

    def _function(self, node: Node) -> None:
        receivers = parts(node.child_by_field_name("receiver"))
        owners = [self._statements.bindings.type_name(field(each, "type")) for each in receivers]
        self._flow.function = name = ".".join([*owners, self._name(node)])
        returned = self._statements.function(node)
        self.module.functions[name] = None if returned is UNKNOWN else returned

    def _variables(self, spec: Node) -> None:
        expressions = self._statements.expressions
        declared = [self._syntax.text(each) for each in names(spec)]
        self.module.constants.update(dict.fromkeys(declared, UNKNOWN))
        for name, value in zip(declared, parts(spec.child_by_field_name("value")), strict=False):
            self._flow.function = name
            expressions.walk(value)
            self.module.constants[name] = expressions.text(value)

    def _import(self, spec: Node) -> None:
        path, alias = self._syntax.string(field(spec, "path")), spec.child_by_field_name("name")
        # By convention a package is named after the end of its path, less any version.
        usual = re.sub(r"[/.]v\d+$", "", path).rpartition("/")[2].removeprefix("go-")
        name = self._syntax.text(alias) if alias else usual
        if name == ".":
            self.module.wildcard_imports.append(path)
        else:
            self.module.imports[name] = (path, "")
