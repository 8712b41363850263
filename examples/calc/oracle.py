"""The reference: Python's own parser and arithmetic."""

import ast

OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Mod, ast.UAdd, ast.USub)
ARITHMETIC = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.Constant, *OPERATORS)


def evaluate(text):
    tree = ast.parse(text.strip(), mode="eval")
    # A trigger is data, so nothing but arithmetic may run.
    for node in ast.walk(tree):
        is_other_value = isinstance(node, ast.Constant) and type(node.value) is not int
        if is_other_value or not isinstance(node, ARITHMETIC):
            raise NotImplementedError("this is Python, but not integer arithmetic")
    return eval(compile(tree, "trigger", "eval"))
