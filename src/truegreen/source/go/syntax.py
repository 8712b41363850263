"""Parsing Go, and reading its tree."""

import codecs
import re

import tree_sitter_go
from tree_sitter import Language, Node, Parser

from truegreen.source.model import Unparsable

STRINGS = ("interpreted_string_literal", "raw_string_literal")

_PARSER = Parser(Language(tree_sitter_go.language()))

# The grammar takes only a type after `new`, where Go 1.26 also takes a value.
_NEW = re.compile(rb"(?<![\w.])new\(")
# Go needs no semicolon before the `)` of `var (a = 1; b = 2)`, but the grammar does.
_ONE_LINE_GROUP = re.compile(rb"(?m)^[ \t]*+((?:var|const) *+\(.*[^;(\s])[ \t]*+\)[ \t\r]*+$")
_ESCAPE = re.compile(rb"\\(?:[0-7]{3}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)")


class Syntax:
    def __init__(self, content: bytes) -> None:
        # The grammar wants a line end after the last declaration.
        self._content = content = content.removeprefix(codecs.BOM_UTF8) + b"\n"
        try:
            content.decode()
        except UnicodeDecodeError as error:
            raise Unparsable("it is not UTF-8", content.count(b"\n", 0, error.start) + 1) from None
        self.root = _PARSER.parse(content).root_node
        if self.root.has_error:
            self._content = content = _ONE_LINE_GROUP.sub(self._terminated, content)
            self.root = _PARSER.parse(content).root_node
        if self.root.has_error:
            self.root = _PARSER.parse(_NEW.sub(self._as_plain_call, content)).root_node
        if self.root.has_error:
            raise self._first_error()

    def text(self, node: Node) -> str:
        return self._content[node.start_byte : node.end_byte].decode()

    def string(self, node: Node) -> str:
        """The value of a string literal."""
        inside = self._content[node.start_byte + 1 : node.end_byte - 1]
        if node.type == "raw_string_literal":
            return inside.replace(b"\r", b"").decode()
        return _ESCAPE.sub(_unescaped, inside).decode(errors="backslashreplace")

    def _terminated(self, group: re.Match[bytes]) -> bytes:
        keyword = self.root.descendant_for_byte_range(group.start(1), group.start(1) + 3)
        is_code = keyword is not None and keyword.type in ("var", "const")
        is_closed = group[0].count(b"(") == group[0].count(b")")
        return group[1] + b";)" if is_code and is_closed else group[0]

    def _as_plain_call(self, found: re.Match[bytes]) -> bytes:
        name = self.root.descendant_for_byte_range(found.start(), found.end() - 1)
        call = name and name.parent
        return b"nEw(" if call is None or call.has_error else found[0]

    def _first_error(self) -> Unparsable:
        node = self.root
        while inner := next((child for child in node.children if child.has_error), None):
            node = inner
        line = min(node.start_point[0] + 1, max(self._content.count(b"\n") - 1, 1))
        if node.is_missing:
            return Unparsable(f"`{node.type}` is missing", line)
        return Unparsable("syntax error", line)


def parts(node: Node | None) -> list[Node]:
    """The named children, less comments, and with a list of statements opened."""
    found: list[Node] = []
    for child in node.named_children if node else ():
        kind = child.type
        if kind == "statement_list":
            found += parts(child)
        elif kind != "comment":
            found.append(child)
    return found


def field(node: Node, name: str) -> Node:
    """A child that the grammar requires."""
    child = node.child_by_field_name(name)
    assert child is not None
    return child


def names(node: Node) -> list[Node]:
    return [each for each in node.children_by_field_name("name") if each.is_named]


def unwrapped(node: Node) -> Node:
    while node.type == "parenthesized_expression":
        node = parts(node)[0]
    return node


def terms(node: Node, operator: str) -> list[Node]:
    """The operands of `a + b + c`, without a recursion as deep as the chain is long."""
    found = []
    while node.type == "binary_expression" and field(node, "operator").type == operator:
        found.append(field(node, "right"))
        node = unwrapped(field(node, "left"))
    return [node, *reversed(found)]


def _unescaped(found: re.Match[bytes]) -> bytes:
    try:
        character = found[0].decode("unicode_escape") if found[0][1:2].isalnum() else None
    except UnicodeDecodeError:
        return found[0]
    if character is None:
        return found[0][1:]
    # Octal and `\x` escapes give bytes; the others give code points.
    return character.encode("utf-8" if found[0][1] in b"uU" else "latin-1", "backslashreplace")
