"""What a name in Python source stands for: a text, a type, or a function that it calls."""

import pytest

TEXTS = "BAD = 'bad'\n"
RAISE = "\nraise ValueError(BAD)"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("M: str\nM: str = 'a'\nraise ValueError(M)", "a"),
        ("M = 'a'\nM = 'b'\nraise ValueError(M)", "a | b"),
        ("M = 'a'\nM += 'b'\nraise ValueError(M)", "ValueError"),
        ("M = 'a'\nx.y = x.z = 1\nx, y = 1, 2\nraise ValueError(M)", "a"),
        ("def f():\n global m\n m += 'a'\n raise ValueError(m)", "ValueError"),
        ("def f():\n m = 'a'\n m *= 'b'\n raise ValueError(m)", "ValueError"),
        ("def f():\n from t import M\n M += 'b'\n raise ValueError(M.format(1))", "bad"),
        ("def f(x):\n m = 'a'\n while x:\n  g(ValueError(m))\n  m: str = x", "ValueError"),
        ("def f(x):\n m = 'a'\n while x:\n  g(ValueError(m))\n  def h(): m = 1", "a"),
        ("def f(x):\n m = 'a'\n with x as (y, m): raise ValueError(m)", "ValueError"),
        ("M = 'a'\nclass C:\n M = 'b'\n def f(self): raise ValueError(M)", "a"),
        ("T = {K: 'a', 1: 'b', **U, 'k': 'c'}\nraise ValueError(T['k'])", "c"),
        ("T = {1: 'a', x.K: 'b'}\nraise ValueError(T['1'] or T[''])", "ValueError"),
        ("M = 'a'\ndef f(t): raise ValueError(t['M'], t.M, t(), _())", "ValueError"),
        ("def f(x):\n m = x.a + x['b']\n raise ValueError('c' + m)", "c{}"),
        ("raise ValueError(far.M.format(1))", "ValueError"),
        ("def f(x):\n m = 'a'\n" + " if x: m = 'b'\n" * 150 + " raise ValueError(m)", "a | b"),
        ("m = 'a'\nraise ValueError(f'got {m}')", "got {}"),
        ("raise ValueError('a %s' % x + 'b')", "a {}b"),
        ("raise ValueError(('%' + 's') % x + '!')", "{}!"),
        ("raise ValueError(('a' + x + '{}').format(1))", "a{}{}"),
        ("raise ValueError(('{{a}} ' + x).format(1) % 2)", "{a} {}"),
        ("raise ValueError(x, code='a', detail='b')", "b"),
        ("class C:\n def m(self): return 'a'\n def f(self): raise ValueError(self.m())", "a"),
        ("def m(): pass\nraise ValueError(m(), repr(x))", "ValueError"),
        ("class C:\n M = 'a'\nraise ValueError(C.M.name)", "ValueError"),
        ("class C:\n M = 'a'\nN = C().M\nraise ValueError(N)", "a"),
        (
            "raise ValueError(" + " + ".join(["('a' if x else 'b')"] * 4) + " + (x or 'c'))",
            "ValueError",
        ),
        ("raise ValueError(" + " + ".join(["('a' if x else 'b')"] * 40) + ")", "ValueError"),
        ("M = '" + "a" * 6000 + "'\nraise ValueError(M + M)", "ValueError"),
        ("raise ValueError(" + " + ".join(["'a'"] * 300) + ")", "ValueError"),
    ],
    ids=lambda text: text[:60],
)
def test_messages(scanned, source, message):
    [site] = scanned({"m.py": source, "t.py": "M = 'bad'"}).sites
    assert site.message == message


@pytest.mark.parametrize(
    ("body", "fragments"),
    [
        ("m = 'a'\n if x: m = 'a'", ("a",)),
        ("m = '5%% of %s' % x", ("5% of ",)),
        ("m = ('a' + x + 'b').format()", ("a", "b")),
    ],
)
def test_fragments(scanned, body, fragments):
    [site] = scanned(f"def f(x):\n {body}\n raise ValueError(m)").sites
    assert site.fragments == fragments


@pytest.mark.parametrize(
    ("user", "source", "others"),
    [
        ("m.py", "from t import BAD", {"t/__init__.py": TEXTS, "t.py": "BAD = 'hidden'"}),
        ("m.py", "from t import BAD", {"t/data.txt": "", "t.py": TEXTS}),
        ("m.py", "from t.u import BAD", {"t/u.py": TEXTS}),
        ("m.py", "from t import BAD", {"t/data.txt": "", "src/t.py": TEXTS}),
        ("m.py", "from p import BAD", {"p/__init__.py": TEXTS, "p/BAD.py": ""}),
        ("m.py", "import p.u\nBAD = p.BAD", {"p/__init__.py": TEXTS, "p/u.py": ""}),
        ("m.py", "from a import *", {"a.py": "from t import BAD", "t.py": TEXTS}),
        ("m.py", "from project import BAD", {"project.py": TEXTS}),
        ("m.py", "from .project import BAD", {"__init__.py": "", "project.py": TEXTS}),
        ("m.py", "from t import BAD", {"__init__.py": "", "t.py": TEXTS}),
        ("p/m.py", "from .. import t\nBAD = t.BAD", {"t.py": TEXTS}),
        ("lib/p/m.py", "from p.t import BAD", {"lib/p/__init__.py": "", "lib/p/t.py": TEXTS}),
        ("tools/m.py", "from t import BAD", {"tools/t.py": TEXTS, "t.py": "BAD = 'hidden'"}),
    ],
)
def test_an_import_finds_the_file_that_python_would(scanned, user, source, others):
    found = scanned({user: source + RAISE, **others}, (user,))
    assert ([site.message for site in found.sites], found.findings) == (["bad"], [])


@pytest.mark.parametrize(
    "source",
    ["from a import t\nBAD = t.BAD", "from a.t import BAD", "from p import gone\nBAD = gone.BAD"],
)
def test_an_import_that_python_would_not_find_gives_no_text(scanned, source):
    found = scanned({"m.py": source + RAISE, "a.py": TEXTS, "t.py": TEXTS, "p/__init__.py": ""})
    assert ([site.message for site in found.sites], found.findings) == (["ValueError"], [])


@pytest.mark.parametrize(
    ("source", "errors"),
    [
        ("class oops(Exception): ...\nkeep(oops())", ["oops"]),
        ("import e\nkeep(e.Halt())", ["Halt"]),
        ("from e import Halt\nkeep(Halt(), g()())", ["Halt"]),
        ("import e\nclass Stop(e.Box[int]): ...\nkeep(Stop())", ["Stop"]),
        ("from e import Halt\nclass Halt(Halt): ...\nkeep(Halt())", ["Halt"]),
        ("import e\nkeep(e.Outer.Inner())", ["Inner"]),
        ("import e\ndef f(x: e.Outer): return x.Inner()", ["Inner"]),
        ("import e\ndef f(x: e.Outer): return x.plain()", []),
        ("class A(OSError):\n @classmethod\n def f(cls): raise cls()", ["A"]),
        ("class A(OSError):\n def f(self): raise self()", ["Exception"]),
        ("def f(x): return x.ParseError()", ["ParseError"]),
        ("def ParseError(): ...\nkeep(ParseError())", []),
        ("import struct\nraise struct.error", ["error"]),
        ("from far import FAILED\nraise FAILED", []),
        (
            (
                "class exit: ...\nclass IOError: ...\nclass KeyboardInterrupt:"
                " ...\nKeyboardInterrupt()"
            ),
            [],
        ),
        ("def f():\n e = 'KeyError'\n return e()", []),
        ("import e\nraise e.Halt.value", []),
        ("from e import Halt as halt\nkeep(halt())", []),
        ("from e import Halt as halt\nraise halt()", ["Halt"]),
        ("def f(x): raise x.make()", ["make"]),
    ],
)
def test_which_calls_build_an_error(scanned, source, errors):
    types = "class Halt(OSError): ...\nclass Box(Halt): ...\nclass Outer:\n class Inner(Box): ..."
    assert [site.error for site in scanned({"m.py": source, "e.py": types}).sites] == errors


@pytest.mark.parametrize("call", ["ValueError", "fail"])
def test_a_site_spans_its_raise(scanned, call):
    [site] = scanned(f"raise (\n {call}()\n)", helpers=("fail",)).sites
    assert (site.line, site.end_line) == (1, 3)


def test_only_a_variable_of_the_module_names_a_site(scanned):
    source = "x.y = KeyError()\nE: Exception = KeyError()\ndef f():\n e = KeyError()"
    assert [site.function for site in scanned(source).sites] == ["<module>", "E", "f"]


def test_a_helper_that_is_awaited_may_stop_the_function(scanned):
    source = "async def f(x):\n if x: await fail()\n raise KeyError"
    [_, site] = scanned(source, helpers=("fail",)).sites
    assert site.evidence.guard == ("unless x, then fail() stops",)


STORE = """
class Store:
    def get(self): raise KeyError
class Other:
    def get(self): ...
class Plain: ...
"""


@pytest.mark.parametrize(
    ("source", "uses"),
    [
        ("def f(x: Other[int]): x.get()", ""),
        ("def f(x: dict[str, int]): x.get()", ""),
        ("import m\ngetattr(m, 'Store.get')", ""),
        ("class C(Plain):\n def f(self): super().get()\nclass D(C, Store): ...", "call"),
        ("def f(y):\n g = Store.get\n if y: g = Store.get\n g()", "call value value"),
        ("def f(x: 'Other'): x.get()", "call"),
        ("def f(x: Far): x.get()", "call"),
        ("def f(t):\n def g(x: t.Kind): x.get()", "call"),
        ("def f():\n x = 'Other'\n x.get()", "call"),
        ("def f():\n x = Other\n x.get()", ""),
        ("def f(y):\n x = y.make()\n x.get()", "call"),
        ("def f(y):\n x = Other()\n if y: x = Other()\n x.get()", ""),
        ("import m\ndef f(): m.Other().get()", "call"),
        ("def f(): 'a'.get(), f'{a}'.get()", ""),
        ("class set(Store): ...\ndef f(x: set): x.get()", "call"),
        ("class C(Other):\n @staticmethod\n def f(x): x.get()", "call"),
        ("class C(Other):\n def f(): x.size()", ""),
        ("class C(Store):\n def f(self): super().get()", "call"),
        ("class C(Other):\n def f(self): super().get(), super().gone()", ""),
        ("class C(Other):\n def f(self): super().inner.get()", "call"),
        ("class C(Other):\n def f(self): self.inner.get()", "call"),
        ("KEPT = make()\ndef f(): KEPT.get()", "call"),
        ("KEPT = Other().inner\ndef f(): KEPT.get()", "call"),
        ("KEPT = make()\ndef f(): KEPT.inner.get()", "call"),
        ("def f(): table[1].get(), TABLE[1].get()", "call call"),
        ("def f(): Other[int].get(1)", ""),
        ("fetch = Store.get\ndef f(): fetch()", "call value"),
        ("def f():\n fetch = Store.get\n g(key=fetch())", "call value"),
        ("def f(x): g(x, 'get'), getattr(x), getattr(), getattr(x, x), getattr(x, 'a.get')", ""),
        ("def f(x): getattr(x, 1), getattr(x, '')", ""),
        ("def f(x): (x.get(), 1)[0]()", "call"),
        ("def f(x): Store.get.cache_clear(), isinstance(x, Store.get)", ""),
        ("def f(x): isinstance(x, x.get())", "call"),
    ],
)
def test_what_may_reach_a_method(scanned, source, uses):
    [site] = scanned(STORE + source).sites
    assert " ".join("value" if x.as_value else "call" for x in site.evidence.callers) == uses


def test_an_inner_function_is_a_value_under_its_own_name(scanned):
    [site] = scanned("def f():\n def g(): raise KeyError\n keep(g)").sites
    assert [(x.function, x.as_value) for x in site.evidence.callers] == [("m.py:f", True)]


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_circle_of_imports_gives_the_same_wherever_it_is_entered(scanned, order):
    files = {
        "a.py": "from t import *\nfrom b import *\nBAD = X",
        "b.py": "from a import X\nBAD = X",
        "t.py": "X = 'bad'",
        "m.py": "import a, b\n" + "".join(f"keep(KeyError({x}.BAD))\n" for x in order),
    }
    assert [site.message for site in scanned(files).sites] == ["bad", "bad"]


def test_so_does_a_circle_of_bases(scanned):
    def errors(*uses):
        source = "\n".join(["class A(B, OSError): ...", "class B(A, KeyError): ...", *uses])
        return [site.error for site in scanned(source).sites]

    [first, second] = errors("keep(A())", "keep(B())")
    assert errors("keep(B())", "keep(A())") == [second, first]


def test_a_class_named_like_a_builtin_does_not_have_its_bases(scanned):
    source = "class KeyError(Exception): ...\nraise KeyError()"
    assert scanned(source, errors=("LookupError",)).sites == []


@pytest.mark.parametrize(("content", "line"), [(b"\0x = 1", 1), (b"x = 1\n\0", 2)])
def test_a_nul_byte_is_named_with_its_line(scanned, content, line):
    [finding] = scanned(content).findings
    assert (finding.code, finding.line) == ("unparsable-source", line)
    assert "UTF-16" in finding.message


def test_an_error_that_a_package_does_not_show_is_known_by_its_name(scanned):
    files = {"p/__init__.py": "", "m.py": "from p import ParseError\nkeep(ParseError())"}
    assert [site.error for site in scanned(files).sites] == ["ParseError"]


def test_a_builtin_keeps_its_bases_as_a_member_of_an_unknown_value(scanned):
    assert len(scanned("def f(x): raise x.KeyError()", errors=("LookupError",)).sites) == 1


def test_a_relative_import_may_reach_the_root(scanned):
    files = {"t.py": "def check(): raise KeyError", "p/m.py": "from ..t import check\ncheck()"}
    [site] = scanned(files).sites
    assert [each.function for each in site.evidence.callers] == ["p/m.py:<module>"]


def test_methods_do_not_override_a_constant_of_the_module(scanned):
    [site] = scanned(f"{STORE}get = 'a'\nraise ValueError(get)").sites[1:]
    assert site.fragments == ("a",)
