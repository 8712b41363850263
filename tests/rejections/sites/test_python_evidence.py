import textwrap

import pytest


@pytest.mark.parametrize(
    ("body", "guard"),
    [
        ("if a:\n    if not b: SITE", ["if a", "if not b"]),
        ("if a: pass\nelif b: pass\nelse: SITE", ["unless a", "unless b"]),
        ("if a: pass\nelif b: SITE\nelif c: pass", ["unless a", "ahead of c", "if b"]),
        ("if a == 1: pass\nelif a in (2, 3): SITE\nelif a == 4: pass", ["if a in (2, 3)"]),
        ("if a == 1: pass\nelif b == 2: SITE", ["unless a == 1", "if b == 2"]),
        ("if a == 2: pass\nelif a in (2, 3): SITE", ["unless a == 2", "if a in (2, 3)"]),
        ("if a == b: return\nif a == 1: SITE", ["unless a == b", "if a == 1"]),
        ("if a == 1: return\nif b == 2: SITE", ["unless a == 1", "if b == 2"]),
        ("if a == 1: return\nif a == K.TWO: SITE", ["if a == K.TWO"]),
        ("if a != 1: return\nif a == 2: SITE", ["unless a != 1", "if a == 2"]),
        ("if a: pass\nSITE", []),
        ("if a:\n    if b: return\nSITE", ["unless a, then b"]),
        ("if a:\n    if b: return\n    return\nSITE", ["unless a"]),
        ("if a:\n    if b: return\n    else: return\nSITE", ["unless a"]),
        ("if a: pass\nelse: return\nSITE", ["unless in the else of a"]),
        ("assert a\nif b: sys.exit(1)\nSITE", ["unless not a", "unless b"]),
        ("for x in a:\n    if x: continue\n    SITE", ["inside for x in a", "unless x"]),
        ("for x in a:\n    if x: continue\n    if b: break\nSITE", []),
        ("for x in a:\n    if x: return\nSITE", ["unless for x in a, then x"]),
        ("while a:\n    if b: break\n    if c: continue\nelse: SITE", ["unless while a, then b"]),
        ("while a: pass\nelse: return\nSITE", ["unless in the else of while a"]),
        ("with a:\n    if b: return\nSITE", ["unless b"]),
        ("if b:\n    with a: return\nSITE", ["unless b"]),
        ("with suppress(A): return\nSITE", ["unless nothing is suppressed"]),
        ("if b:\n    try: return a()\n    except A: raise\nSITE", ["unless b"]),
        ("try: a()\nexcept (A, B): SITE", ["if in except (A, B)"]),
        ("try:\n    if b: return\n    return\nexcept A: pass\nSITE", ["unless nothing is caught"]),
        ("try: a()\nexcept A: return\nSITE", ["unless in except A"]),
        ("try: return a()\nexcept A: pass\nSITE", ["unless nothing is caught"]),
        ("try:\n    if a: return\nexcept A: pass\nelse: SITE", ["unless in except A", "unless a"]),
        ("match a:\n    case 2 | 1: SITE\n    case 3: pass", ["if a matches 1 | 2"]),
        (
            "match a:\n    case 2 | 1: pass\n    case _: SITE",
            ["unless a matches 1", "unless a matches 2"],
        ),
        (
            "match a:\n    case 2 | 1: return\nSITE",
            ["unless a matches 1", "unless a matches 2"],
        ),
        ("match a:\n    case _ if b: SITE", ["if a matches _ if b"]),
        ("ok = valid(a)\nif not ok: SITE", ["if not ok (from valid())"]),
        ("x = g()\nif a: x = h()\nif x: SITE", ["if x (from g())"]),
        ("return ValueError('x') if a else b", ["if a"]),
        ("return b if a else ValueError('x')", ["unless a"]),
        ("return a and (b or ValueError('x'))", ["if a", "unless b"]),
        ("return [ValueError('x') for x in a if x]", ["if x"]),
        ("if a: return\ndef g(): SITE", []),
        ("if a: fail('no')\nSITE", ["unless a, then fail() stops"]),
        ("return\nSITE", ["never reached"]),
    ],
)
def test_guards(scanned, body, guard):
    body = textwrap.indent(body.replace("SITE", "raise ValueError('x')"), "    ")
    found = scanned(f"def f(a, b, c):\n{body}".encode(), helpers=("fail",))
    assert list(found.sites[-1].evidence.guard) == guard


def callers(found):
    [site] = found.sites
    return [each.function.partition(":")[2] + "&" * each.as_value for each in site.evidence.callers]


def test_callers_of_a_function_are_found_through_imports_and_not_by_name(scanned):
    found = scanned(
        {
            "calc/__init__.py": "from .checks import check",
            "calc/checks.py": """
                def check(x):
                    raise ValueError
                def direct(x):
                    if x:
                        check(x)
                def shadowed(check):
                    check(1)
                TABLE = {"a": check}
                """,
            "other.py": "def check(x): ...\ndef unrelated():\n    check(1)\n    x().check(1)",
            "users.py": """
                import calc
                from calc import check as verify
                def by_module():
                    calc.checks.check(1)
                def by_alias():
                    verify(1)
                def by_local_import():
                    from calc.checks import check as inner
                    return map(inner, [])
                """,
        }
    )
    assert callers(found) == ["TABLE&", "direct", "by_alias", "by_local_import&", "by_module"]
    assert found.sites[0].evidence.callers[1].guard == ("if x",)


def test_callers_of_a_method_are_all_that_may_reach_it(scanned):
    found = scanned(
        """
        class Base:
            def template(self):
                self.get()
        class Mixin:
            def mixed(self):
                self.get()
        class Store(Base):
            def get(self):
                raise KeyError
            def spelled(self):
                return getattr(self, "get")
        class Child(Store, Mixin):
            def get(self):
                super().get()
        class Grandchild(Store, Mixin): ...
        class Stranger:
            def get(self): ...
            def own(self):
                self.get()
        class Getter(Protocol):
            def get(self): ...
        def unknown(x):
            x.get()
        def by_class(x):
            Store.get(x)
        def by_protocol(x: Getter):
            x.get()
        def rebound(x: Stranger):
            while x:
                x.get()
                x = x.next
        def either(x: Stranger, y):
            if y:
                x = Store()
            x.get()
        def others(a: dict, b: Stranger):
            c, d = 1, 2
            e = {}
            f = Stranger()
            a.get(), b.get(), e.get(), f.get(), Stranger().get(), os.environ.get()
        """
    )
    assert callers(found) == [
        "Base.template",
        "Child.get",
        "Mixin.mixed",
        "Store.spelled&",
        "by_class",
        "by_protocol",
        "either",
        "rebound",
        "unknown",
    ]


def test_building_an_instance_calls_its_constructor(scanned):
    found = scanned(
        """
        class Size:
            def __init__(self):
                raise ValueError
            @classmethod
            def parse(cls):
                return cls()
        class Width(Size): ...
        class Free(Size):
            def __init__(self): ...
        def build(x: Size):
            if isinstance(x, Size):
                return Width(), Free()
        """
    )
    assert callers(found) == ["Size.parse", "build"]


def test_inner_functions_call_each_other_in_any_order(scanned):
    found = scanned(
        """
        def outer():
            def first():
                second()
            def second():
                if late:
                    raise ValueError
            late = 1
            return second
        def elsewhere():
            second()
        """
    )
    assert callers(found) == ["outer&", "outer.first"]
    assert found.sites[0].evidence.names == {"late": "an outer local"}


def test_an_error_built_once_is_reached_through_its_name(scanned):
    found = scanned("EMPTY = ValueError('empty')\ndef f(x):\n    if x:\n        raise EMPTY")
    assert callers(found) == ["f&"]


def test_a_new_function_in_a_dispatcher_moves_no_other_evidence(scanned):
    def program(*names):
        arms = "".join(f"    if op == '{name}':\n        return {name}()\n" for name in names)
        functions = "".join(f"def {name}():\n    raise ValueError\n" for name in names)
        return f"def run(op):\n{arms}{functions}"

    before = {site.key: site.evidence for site in scanned(program("add", "sub")).sites}
    after = {site.key: site.evidence for site in scanned(program("mul", "sub", "add")).sites}
    assert len(before) == 2
    assert {key: after[key] for key in before} == before


@pytest.mark.parametrize(
    ("tried", "fallback", "call"),
    [
        ("from fast import check", "from pure import check", "check"),
        ("from other import check", "from pure import check", "check"),
        ("from pure import check", "def check(): ...", "check"),
        ("from pure import check", "check = None", "check"),
        ("from fast import go", "from pure import check as go", "go"),
        ("from fast import go", "import pure; go = pure.check", "go"),
        ("import fast as impl", "import pure as impl", "impl.check"),
    ],
)
@pytest.mark.parametrize("way", ["", "from compat import *", "from compat import {}"])
def test_a_name_that_is_bound_twice_calls_both(scanned, tried, fallback, call, way):
    bound = f"try:\n    {tried}\nexcept ImportError:\n    {fallback}\n"
    user = f"{way.format(call.partition('.')[0]) or bound}\ndef use():\n    {call}()\n"
    files = {"pure.py": "def check():\n    raise ValueError", "other.py": "def check(): ..."}
    [site] = scanned(files | {"compat.py": bound, "user.py": user}).sites
    assert "user.py:use" in [each.function for each in site.evidence.callers]


@pytest.mark.parametrize(
    ("use", "callers"),
    [
        ("def view(n: Annotated[int, Depends(check)]): ...", ["m.py:<module>"]),
        ("def view(*, n: list[Annotated[int, A(B(check))]] | None): ...", ["m.py:<module>"]),
        ("class Note:\n    n: Annotated[int, AfterValidator(check)]", ["m.py:Note"]),
        ("def view(n: list[check], m: check): ...", []),
    ],
)
def test_a_function_that_an_annotation_passes_on_is_used(scanned, use, callers):
    [site] = scanned(f"def check():\n    raise ValueError\n{use}").sites
    assert [each.function for each in site.evidence.callers] == callers


def test_what_a_package_binds_comes_before_its_module_of_that_name(scanned):
    files = {
        "pkg/__init__.py": "from .check import check",
        "pkg/check.py": "def check():\n    raise ValueError",
        "user.py": "from pkg import check\ncheck()",
    }
    [site] = scanned(files).sites
    assert [each.function for each in site.evidence.callers] == ["user.py:<module>"]
