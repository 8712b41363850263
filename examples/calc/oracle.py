"""The reference: Python's own parser and arithmetic."""

import ast

ARITHMETIC = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.Constant, ast.operator, ast.unaryop)


def evaluate(text):
    tree = ast.parse(text.strip(), mode="eval")
    # A trigger is data, so nothing but arithmetic may run.
    if not all(isinstance(node, ARITHMETIC) for node in ast.walk(tree)):
        raise NotImplementedError("this is Python, but not arithmetic")
    return eval(compile(tree, "trigger", "eval"))
