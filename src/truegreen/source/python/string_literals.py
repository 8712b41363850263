"""The strings that a Python file spells out."""

import ast

from truegreen.source.python.statements import parse
from truegreen.source.python.strings import encodable


def string_literals(content: bytes) -> list[str]:
    """Every literal, and each call with plain words for arguments as one line.

    Tests of a protocol seldom hold whole requests. `client.expire("key", 5)` gives
    `expire key 5`, and `send(client, "expire", "key", 5)` does too.
    """
    found: list[str] = []
    for node in ast.walk(parse(content)):
        if type(node) is ast.Constant and isinstance(node.value, str | bytes):
            found += _words(node)
        elif type(node) is ast.Call:
            words = [word for each in node.args for word in _words(each)]
            for each in node.keywords:
                words += [each.arg or "", *_words(each.value)]
            if words and all(len(word.split()) == 1 for word in words):
                method = [node.func.attr] if type(node.func) is ast.Attribute else []
                found += [" ".join(words), " ".join(method + words)]
    return list(dict.fromkeys(found))


def _words(node: ast.expr | None) -> list[str]:
    match node:
        case ast.Constant(str(text)):
            return [encodable(text)]
        case ast.Constant(bytes(data)):
            return [data.decode(errors="replace")]
        case ast.Constant(int(number) | float(number)) if type(number) is not bool:
            return [str(number)] if -1e100 < number < 1e100 else []
        case ast.UnaryOp(ast.USub(), operand):
            return [f"-{word}" for word in _words(operand)]
        case ast.List(items) | ast.Tuple(items):
            return [word for item in items for word in _words(item)]
        case ast.Dict(keys, values):
            return [
                word for pair in zip(keys, values, strict=True) for x in pair for word in _words(x)
            ]
    return []
