import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from truegreen.source.python.expression_text import ExpressionText

FORMS = [
    "({} and {})",
    "({} or {})",
    "(not {}) == {}",
    "({} - {})",
    "({} * {})",
    "({} ** {})",
    "(-{})[{}]",
    "({} < {} is not None)",
    "({} if {} else c)",
    "(c if {} else {})",
    "({}).x({}, k=1, **c)",
    "(lambda p, q=1: {})({})",
    "[({}) for p, q in ({}) if q]",
    "{{({}): ({}), **c}}",
    "(({},), [*({})])",
    "c[({}):, ::({})]",
    "(n := {}) in {{{}}}",
]
expressions = st.recursive(
    st.sampled_from(["a", "b", "0x10", "'é'", "b'x'", "None"]),
    lambda inner: st.builds(
        lambda f, x, y: f.format(f"({x})", f"({y})"), st.sampled_from(FORMS), inner, inner
    ),
    max_leaves=6,
)


def shown(source):
    return ExpressionText().show(ast.parse(source, mode="eval").body)


@given(expressions)
def test_layout_does_not_matter(source):
    assert shown(source) == shown(ast.unparse(ast.parse(source)))


@pytest.mark.parametrize("outer", FORMS)
def test_different_expressions_never_read_alike(outer):
    inner = [form.format("a", "b") for form in FORMS]
    sources = [outer.format(f"({x})", "b") for x in inner]
    sources += [outer.format("a", f"({x})") for x in inner]
    sources += [form.format(f"({outer.format('a', 'a')})", "b") for form in FORMS]
    sources += [form.format("a", f"({outer.format('a', 'b')})") for form in FORMS]
    trees = {ast.dump(ast.parse(source)) for source in sources}
    assert len({shown(source) for source in sources}) == len(trees)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ('(x .y( "a", )  in(1,2))', "x.y('a') in (1, 2)"),
        ("not (a and b) or c - d - e", "not (a and b) or c - d - e"),
        ("f'{x!r:>{w}} {y[\"k\"]}'", "f({x!r:'>', {w}}, ' ', {y['k']})"),
        ("(not a) == (-b)", "(not a) == -b"),
        ("(a * b) - c", "(a * b) - c"),
        ("(a - b) * c", "(a - b) * c"),
        ("(a ** b) ** c", "(a ** b) ** c"),
        ("{1: a, **b}", "{1: a, **b}"),
        ("1 << 0x1" + "0" * 16, "1 << 0x1" + "0" * 16),
        (r"'\U0001fae8'", '"\U0001fae8"'),
    ],
)
def test_text(source, text):
    assert shown(source) == text
