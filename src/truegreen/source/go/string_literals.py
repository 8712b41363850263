"""The strings that a Go file spells out."""

from truegreen.source.go.syntax import STRINGS, Syntax


def string_literals(content: bytes) -> list[str]:
    syntax = Syntax(content)
    found, pending = [], [syntax.root]
    while pending:
        node = pending.pop()
        if node.type in STRINGS:
            found.append(syntax.string(node))
        elif node.type != "import_declaration":
            pending += node.named_children
    return list(dict.fromkeys(found))
