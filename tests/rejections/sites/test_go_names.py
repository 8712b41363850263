"""What a name in Go source stands for, and what a guard holds of it."""

import pytest

HEADER = 'package m\nimport ("errors"; "fmt")\n'


@pytest.fixture
def site(scanned):
    def of(body, rest=""):
        body = body.replace("SITE", 'return errors.New("x")')
        source = f"{HEADER}func f(a, b, c T) error {{ {body} }}\n{rest}"
        found = scanned({"m.go": source.encode()}, helpers=("fail", "T.stop"))
        assert found.findings == []
        return found.sites[-1]

    return of


@pytest.mark.parametrize(
    ("test", "is_apart"),
    [
        ("a == 1", True),
        ("a == One", True),
        ("a == k.One", True),
        ("a == b.One", False),
        ("a == g()", False),
        ("a > 1", False),
        ("b == 1", False),
    ],
)
def test_an_exit_is_left_out_only_if_it_takes_other_constants(site, test, is_apart):
    guard = site(f"if {test} {{ return nil }}; if a == 2 {{ SITE }}").evidence.guard
    assert guard == (*[f"unless {test}"] * (not is_apart), "if a == 2")


@pytest.mark.parametrize(
    ("body", "guard"),
    [
        ("x := g(); if !x { SITE }", ["if !x (from g())"]),
        ("x := g(); if x > 1 { SITE }", ["if x > 1"]),
        ("x := g(); x += 1; if x { SITE }", ["if x (from g())"]),
        ("x := a(); if x { SITE }", ["if x"]),
        ("var x T; _, x = g(); if x { SITE }", ["if x (from g())"]),
        ("if g(func() { b() }) { SITE }", ["if g(func)"]),
        ('if g(a /* why */, "b\\n, ") { SITE }', ['if g(a, "b\\n, ")']),
        ("if g(a,\nb,\n) { SITE }", ["if g(a, b)"]),
        ("if n, ok := g(); ok { SITE }", ["if n, ok := g(); ok"]),
        ("if (*a).b { SITE }", ["if (*a).b"]),
        ("if a { g(); b.c }; SITE", []),
        ("if a { b.stop() }; SITE", ["unless a, then stop() stops"]),
        ("if a { return nil } else { g() }; SITE", ["unless a"]),
        ("switch x := g(); x { case 1: SITE }", ["if x := g(); x matches 1"]),
        ("switch a.(type) { case A, B: SITE }", ["if a has type A, B"]),
        ("switch a { case 1: \ncase 2: SITE }", ["if a matches 2"]),
        ("switch a { case 1: if b { return nil } }; SITE", ["unless a matches 1, then b"]),
        (
            "switch a { case 1: if b { break }; if c { return nil } }; SITE",
            ["unless a matches 1, then c"],
        ),
        ("switch a { default: fallthrough; case 2: SITE }", ["if a matches 2 or default"]),
        ("for { if a { break } }; SITE", []),
        ("end: for { for { if a { break end } }; SITE }", ["inside for", "unless for, then a"]),
        (
            "next: for { for { if a { continue next } }; SITE }",
            ["inside for", "unless for, then a"],
        ),
        ("next: for { if a { continue next }; SITE }", ["inside for", "unless a"]),
        ("next: for { for { if a { continue next } } }; SITE", []),
        ("for { next: for { if a { continue next } }; SITE }", ["inside for"]),
        ('_ = a || g(errors.New("x"))', ["unless a"]),
        ('_ = a + g(errors.New("x"))', []),
        ("g(func() error { if a { SITE } })", ["if a"]),
        ('for errors.New("x") != nil {}', []),
    ],
)
def test_guards(site, body, guard):
    assert list(site(body).evidence.guard) == guard


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("if f(a) { SITE }", {"a": "parameter 1", "f": "function"}),
        ("for x := 0; g; { if x { SITE } }", {"x": "int literal"}),
        ("for _, x := range g { if x { SITE } }", {"x": "a loop"}),
        ("if x := g; x { SITE }", {"x": "a header"}),
        ("if a = g; a { SITE }", {"a": "parameter 1"}),
    ],
)
def test_names_say_where_each_local_comes_from(site, body, names):
    assert site(body).evidence.names == names


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('m := "a"; return errors.New(m)', "a"),
        ('m := "a"; m = "b"; return errors.New(m)', "b"),
        ('m := "a"; m += "b"; return errors.New(m)', "ab"),
        ('m := "a"; m -= "b"; return errors.New(m)', "(text not known)"),
        ('m := "a"; if a { m = "b" }; return errors.New(m)', "a | b"),
        ('n, m := "a", "b"; return errors.New(m)', "b"),
        ("n, m := one(); return errors.New(m)", "(text not known)"),
        ('m := "a"; n, m = one(); return errors.New(m)', "(text not known)"),
        ('m := "a"; for _, m := range a { return errors.New(m) }', "(text not known)"),
        ("return errors.New(one())", "one"),
        ("return errors.New(two())", "(text not known)"),
        ("return errors.New(none())", "(text not known)"),
        ("return errors.New(a.name())", "named"),
        ("return errors.New(a.b)", "(text not known)"),
        ('return errors.New("a" - "b")', "(text not known)"),
        ('return errors.New(string("a"))', "a"),
        ("return errors.New(string() + fmt.Sprintf())", "(text not known)"),
        ('return errors.New(fmt.Sprintf("5%% %s", a) + "!")', "5%% %s!"),
        ('m := a.b + a.c; return errors.New("x" + m)', "x{}"),
        ("return (fail)(b)", "(text not known)"),
        ("return a.stop(b)", "(text not known)"),
        ("fail := g; return fail(b)", "(text not known)"),
    ],
)
def test_messages(site, body, message):
    rest = """
        type T struct{}
        func one() string { return "one" }
        func two() (string, error) { return "two", nil }
        func none() string { return }
        func (t T) name() string { return "named" }
        var ()
        const ()
        """
    assert site(body, rest).message == message


@pytest.mark.parametrize(("call", "fragments"), [("errors.New", ("5%d",)), ("fmt.Errorf", ("5",))])
def test_only_a_format_has_holes(site, call, fragments):
    assert site(f'return {call}("5%d")').fragments == fragments


def test_a_builder_is_known_under_any_import(scanned):
    source = """
        package m
        import (. "strings"; . "errors"; f "fmt")
        var A, B, C = New("a"), f.Errorf("b"), g.Errorf("c")
        """
    assert [site.error for site in scanned({"m.go": source}).sites] == ["errors.New", "fmt.Errorf"]


METHODS = """
    func (s Store) Get() error { return errors.New("x") }
    func (o Other) Get() error { return nil }
    """


@pytest.mark.parametrize(
    ("body", "uses"),
    [
        ("var x Other; x.Get()", ""),
        ("var x Other = g(); x.Get()", ""),
        ("var x Getter = Other{}; x.Get()", "call"),
        ("var x = g(); x.Get()", "call"),
        ("var x []Other; x.Get()", "call"),
        ("Get(); far.Get()", ""),
        ("for range kept.Get() {}", "call"),
        ("kept.Get()", "call"),
        ("far.Kept.Get()", "call"),
        ("g().Get()()", "call"),
        ("_ = map[K]V{g().Get(): 1}", "call"),
        ("for kept.Get().n = range g {}", "call"),
        ("g(func(x Other) { x.Get() })", ""),
        ("switch g { case kept.Get(), 1: }", "call"),
        ("kept.Get[int, T](1)", "call"),
        ("_ = kept.Get[int, T]", "value"),
    ],
)
def test_what_may_reach_a_method(scanned, body, uses):
    source = f'{HEADER}import "example.org/far"\n{METHODS}func f() {{ {body} }}'
    [site] = scanned({"m.go": source}).sites
    assert " ".join("value" if x.as_value else "call" for x in site.evidence.callers) == uses


def test_a_declaration_does_not_use_the_function_that_it_hides(scanned):
    source = f'{HEADER}func check() {{ errors.New("x") }}\nfunc f() {{ check := 1 }}'
    assert scanned({"m.go": source}).sites[0].evidence.callers == ()


@pytest.mark.parametrize("call", ["g().Get()", "var x far.Store; x.Get()"])
def test_an_exported_method_may_be_called_from_another_package(scanned, call):
    user = f'package main\nimport "m/far"\nfunc f() {{ {call} }}'
    far = "package far\nfunc (s Store) Get() {}"
    files = {"go.mod": "module m", "a/m.go": HEADER + METHODS, "far/m.go": far, "main.go": user}
    [site] = scanned(files, ("a", "main.go")).sites
    assert [each.function for each in site.evidence.callers] == ["main.go:f"]


@pytest.mark.parametrize(
    ("module", "imported", "message"),
    [
        ("module a", "a/texts", "bad"),
        ("module a", "b/texts", "(text not known)"),
        ("module std", "texts", "bad"),
        ("go 1.22", "a/texts", "(text not known)"),
        (None, "a/texts", "bad"),
        (None, "a/contexts", "(text not known)"),
    ],
)
def test_an_import_is_found_by_the_module_or_else_by_its_end(scanned, module, imported, message):
    files = {
        "m.go": f'{HEADER}import texts "{imported}"\nvar E = errors.New(texts.Bad)',
        "texts/t.go": 'package texts\nconst Bad = "bad"',
        "texts/t_test.go": 'package texts\nconst Bad = "of a test"',
        "texts/_old.go": 'package texts\nconst Bad = "not built"',
    }
    found = scanned(files | ({"go.mod": module} if module else {}))
    assert ([site.message for site in found.sites], found.findings) == ([message], [])


def test_a_function_may_be_named_like_the_path_of_an_import(scanned):
    functions = 'func check() { errors.New("x") }\nfunc f() { check() }'
    [site] = scanned({"m.go": f'{HEADER}import "example.org/go-check"\n{functions}'}).sites
    assert [each.function for each in site.evidence.callers] == ["m.go:f"]
