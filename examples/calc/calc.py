"""Integer arithmetic that is meant to read exactly as Python reads it."""

import re


class CalcError(Exception):
    pass


def evaluate(text):
    tokens = tokenize(text)
    value = read_sum(tokens)
    if tokens:
        raise CalcError(f"unexpected {tokens[0]} after the expression")
    return value


def tokenize(text):
    if stray := re.search(r"[^0-9+*%() -]", text):
        raise CalcError(f"unknown character {stray[0]}")
    return re.findall(r"[0-9]+|\S", text)


def read_sum(tokens):
    value = read_product(tokens)
    while tokens and tokens[0] in "+-":
        value = apply(tokens.pop(0), value, read_product(tokens))
    return value


def read_product(tokens):
    value = read_operand(tokens)
    while tokens and tokens[0] in "*%":
        value = apply(tokens.pop(0), value, read_operand(tokens))
    return value


def read_operand(tokens):
    if not tokens:
        raise CalcError("the expression ends too early")
    token = tokens.pop(0)
    if token == "+":
        raise CalcError("a number cannot start with a plus sign")
    if token == "-":
        return -read_operand(tokens)
    if token == "(":
        value = read_sum(tokens)
        if not tokens or tokens.pop(0) != ")":
            raise CalcError("a parenthesis is never closed")
        return value
    if not token.isdigit():
        raise CalcError(f"expected a number, not {token}")
    return int(token)


def apply(operator, left, right):
    match operator:
        case "+":
            return left + right
        case "-":
            return left - right
        case "*":
            return left * right
        case "%":
            if right == 0:
                raise CalcError("modulo by zero")
            return left % right
        case _:
            raise CalcError(f"unknown operator {operator}")
