"""What a Python guard holds. Catalogues store this text, so it has to stay as it is."""

import textwrap

import pytest


@pytest.fixture
def evidence(scanned):
    def of(body):
        body = textwrap.indent(body.replace("SITE", "raise ValueError('x')"), " ")
        return scanned(f"async def f(a, b, c):\n{body}".encode()).sites[-1].evidence

    return of


@pytest.mark.parametrize(
    ("test", "is_apart"),
    [
        ("a == ONE", True),
        ("a is K.ONE", True),
        ("a in [1, ONE]", True),
        ("a == one", False),
        ("a == LOCAL", False),
        ("a == b.one", False),
        ("a == g()", False),
        ("a == 1 < b", False),
        ("a > 1", False),
        ("a not in (1, 3)", False),
        ("a in b", False),
        ("a in (1, b)", False),
        ("a in (1, 2)", False),
        ("b == 1", False),
    ],
)
def test_an_exit_is_left_out_only_if_it_takes_other_constants(evidence, test, is_apart):
    guard = evidence(f"LOCAL = b\nif {test}: return\nif a == 2: SITE").guard
    assert guard == (*[f"unless {test}"] * (not is_apart), "if a == 2")


@pytest.mark.parametrize(
    ("body", "guard"),
    [
        ("if a == 1:\n if a == 2: SITE", ["if a == 1", "if a == 2"]),
        ("if a == 1: pass\nelif a == 2: SITE\nelif b: pass", ["ahead of b", "if a == 2"]),
        ("if a == 2: SITE\nelif a == 1: pass\nelif b: pass", ["ahead of b", "if a == 2"]),
        ("if a: return\nelse: pass\nSITE", ["unless a"]),
        (
            "if a:\n if b: return\nelse: return\nSITE",
            ["unless a, then b", "unless in the else of a"],
        ),
        ("if a: return\nif ValueError('x'): pass", ["unless a"]),
        (
            "match a:\n case 2: pass\n case 1 | []: SITE",
            ["unless a matches 2", "if a matches 1 | []"],
        ),
        ("match a:\n case 1 as x: SITE", ["if a matches 1 as x"]),
        ("match a:\n case {1: _, **x}: SITE", ["if a matches {1: _, **x}"]),
        ("match a:\n case {1: x}: SITE", ["if a matches {1: x}"]),
        ("x = g()\nif x is None: SITE", ["if x is None (from g())"]),
        ("x = g()\nif x == 1: SITE", ["if x == 1"]),
        ("x = await a.g()\nif x: SITE", ["if x (from g())"]),
        ("x = a()\nif x: SITE", ["if x"]),
        ("x = g()()\nif x: SITE", ["if x"]),
        ("x: int = g()\nx: int\nif x: SITE", ["if x (from g())"]),
        ("y, (x, *z) = g()\nif x: SITE", ["if x (from g())"]),
        ("if a: assert_never(a)\nSITE", ["unless a"]),
        ("if a: await sys.exit()\nSITE", ["unless a"]),
        ("if a: b.exit()\nSITE", []),
        ("with suppress(A):\n if b: return\nSITE", ["unless b"]),
        ("with a as x, suppress(A): return\nSITE", ["unless nothing is suppressed"]),
        ("try:\n if b: return\nexcept A: pass\nSITE", ["unless b"]),
        ("try: return\nfinally: SITE", []),
        (
            "try: a()\nexcept A: return\nexcept B: return\nSITE",
            ["unless in except A", "unless in except B"],
        ),
        (
            "try: return a()\nexcept A: raise\nexcept B: pass\nSITE",
            ["unless in except A", "unless nothing is caught"],
        ),
        ("try:\n x = g()\nexcept A as x:\n if x: SITE", ["if in except A", "if x"]),
        ("x = g()\ntry: a()\nexcept A: x = 1\nif x: SITE", ["if x (from g())"]),
        ("return {ValueError('x'): x for x in a if b}", ["if b"]),
    ],
)
def test_guards(evidence, body, guard):
    assert list(evidence(body).guard) == guard


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("x = a.size\ny = b.size\nif x > y: SITE", {"x": ".size", "y": ".size #2"}),
        ("if any(x for x in g): SITE", {"x": "bound #1"}),
        ("match g:\n case [x, _]: SITE", {"x": "bound #1"}),
        ("if g.f(): SITE", {"f": "function"}),
        ("x = 1\nif a: x = 2\nif x: SITE", {"x": "constant"}),
    ],
)
def test_names_say_where_each_local_comes_from(evidence, body, names):
    assert evidence(body).names == names
