import json
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from tests.support.tools import require
from truegreen.rejections.sites import ScanSettings, scan

HEADER = 'package m\nimport ("errors"; "fmt")\n'


def test_the_standard_library_has_the_sites_that_go_ast_finds(tmp_path):
    def go(*arguments):
        command = [require("go"), *arguments]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)

    packages = ("net/http", "encoding", "go/types")
    library = Path(go("env", "GOROOT").stdout.strip(), "src")
    go("build", "-o", "oracle", Path(__file__).with_name("oracle.go"))
    printed = subprocess.check_output([tmp_path / "oracle", *packages], cwd=library)
    expected = [json.loads(line) for line in printed.splitlines()]

    found = scan(library, ScanSettings(packages))

    assert found.findings == []
    assert len(expected) > 300
    assert Counter((x.path, x.line, x.function, x.error) for x in found.sites) == Counter(
        (x["path"], x["line"], x["function"], x["error"]) for x in expected
    )
    literal = {(x["path"], x["line"], x["message"]) for x in expected if x["message"] is not None}
    assert literal <= {(x.path, x.line, x.message) for x in found.sites}


@pytest.mark.parametrize(
    ("call", "message", "fragments"),
    [
        ('fmt.Errorf("bad %-5.2f: %w", x)', "bad %-5.2f: %w", ("bad ", ": ")),
        ('fmt.Errorf("5%% of %[1]d", x)', "5%% of %[1]d", ("5% of ",)),
        ('errors.New("5%d")', "5%d", ("5%d",)),
        (r'errors.New("\"\u00e9\xc3\xa9\t\\")', '"éé\t\\', ('"éé\t\\',)),
        (r"errors.New(`a\n`)", r"a\n", (r"a\n",)),
        ('errors.New(("a" + x) + "b")', "a{}b", ("a", "b")),
        ('fmt.Errorf(prefix + "%d", x)', "calc: %d", ("calc: ",)),
        ("errors.New(texts.Bad)", "bad", ("bad",)),
        ("errors.New(other.Bad)", "(text not known)", ()),
        ("errors.New(local)", "near", ("near",)),
        ('errors.New(fmt.Sprintf("at %d", x))', "at %d", ("at ",)),
        ("errors.New(describe(x))", "not {}", ("not ",)),
        ('fmt.Errorf(x, "a value")', "(text not known)", ()),
    ],
)
def test_messages(scanned, call, message, fragments):
    imports = 'import ("example.com/m/texts"; other "example.org/texts")'
    files = {
        "go.mod": "module example.com/m\n",
        "texts/texts.go": 'package texts\nconst (\n\tBad = "bad"\n)',
        "more.go": 'package m\nvar prefix = "calc: "\nfunc describe(x string) string { return "not " + x }',  # noqa: E501
        "m.go": f'{HEADER}{imports}\nfunc f(x string) error {{ const local = "near"; return {call} }}',  # noqa: E501
    }
    [site] = scanned(files, ("m.go",)).sites
    assert (site.message, site.fragments) == (message, fragments)


def test_what_counts_as_a_site(scanned):
    source = """
        package m
        import (stderrors "errors"; . "fmt"; errors "example.com/other")
        var ErrA, ErrB = stderrors.New("calc: a"), Errorf("calc: b")
        func (p *Parser[T]) parse(stderrors Maker) error {
            // Errorf("calc: in a comment")
            stderrors.New("calc: shadowed")
            errors.New("calc: another package")
            size := new(len("Go 1.26") + 1)
            list := new([]int)
            defer func() { _ = Errorf("calc: in a closure") }()
            _ = Errorf("no prefix")
            return p.fail(p.position, "bad %q", size, list)
        }
        """
    found = scanned({"m.go": source}, prefix="calc: ", helpers=("Parser.fail",))
    assert [(site.function, site.kind, site.message) for site in found.sites] == [
        ("ErrA", "built", "calc: a"),
        ("ErrB", "built", "calc: b"),
        ("Parser.parse", "built", "calc: in a closure"),
        ("Parser.parse", "helper", "bad %q"),
    ]
    assert [each.line for each in found.left_out] == [11]


@pytest.mark.parametrize(
    ("body", "guard"),
    [
        ("if (a || b) && !(c > 1) { SITE }", ["if (a || b) && !(c > 1)"]),
        ("if a {} else if b {} else { SITE }", ["unless a", "unless b"]),
        ("if n := len(a); n > 1 { SITE }", ["if n := len(a); n > 1"]),
        ("v, e := g(a); if e != nil { return e }; SITE", ["unless e != nil (from g())"]),
        ("if a == 1 { return nil }; if a == k.Two { SITE }", ["if a == k.Two"]),
        ("if a == b { return nil }; if a == 2 { SITE }", ["unless a == b", "if a == 2"]),
        ("if a { panic(1) }; if b { goto end }; SITE", ["unless a", "unless b"]),
        ("if a { fail(1) }; SITE", ["unless a, then fail() stops"]),
        ("switch a { case 2, 1: SITE; case 3: }", ["if a matches 1, 2"]),
        ("switch a { default: SITE; case 2, 1: }", ["unless a matches 1", "unless a matches 2"]),
        ("switch a { case 1: return nil; case 2: }; SITE", ["unless a matches 1"]),
        ("switch a { case 1: break }; SITE", []),
        (
            "switch a { case 1: if b { break }; return nil }; SITE",
            ["unless a matches 1, then no break is taken"],
        ),
        ("switch { case a: ; case b, c: SITE }", ["unless a", "if b or c"]),
        ("switch v := a.(type) { case *T: SITE }", ["if a has type *T"]),
        (
            "switch a { case 1: fallthrough; case 2: SITE }",
            ["unless a matches 1", "if a matches 2 or a matches 1"],
        ),
        (
            "switch a { case 1: fallthrough; default: SITE }",
            ["unless a matches 1", "also if a matches 1"],
        ),
        ("select { case v := <-a: SITE }", ["if v := <-a"]),
        ("for i := 0; i < a; i++ { SITE }", ["inside for i := 0; i < a; i++"]),
        ("for _, x := range a { if x { continue } }; SITE", []),
        ("for a { if b { return nil } }; SITE", ["unless for a, then b"]),
        ("end: for { { if b { break end } }; SITE }", ["inside for", "unless b"]),
        ("go func() { if a { return } }(); SITE", []),
        ('_ = a && g(errors.New("x"))', ["if a"]),
    ],
)
def test_guards(scanned, body, guard):
    body = body.replace("SITE", 'return errors.New("x")')
    found = scanned({"m.go": f"{HEADER}func f(a, b, c T) error {{ {body} }}"}, helpers=("fail",))
    assert list(found.sites[-1].evidence.guard) == guard


def test_callers(scanned):
    found = scanned(
        {
            "go.mod": "module example.com/m\n",
            "calc/a.go": f"""{HEADER}
                var ErrEmpty = errors.New("variable")
                func Check() error {{ return errors.New("function") }}
                func (s *Store) get() error {{ return errors.New("method") }}
                func (o Other) get() error {{ return nil }}
                """,
            "calc/b.go": """
                package calc
                var table = map[string]func() error{"a": Check}
                func direct() error { if x { Check := 1; _ = Check }; Check(); return ErrEmpty }
                func shadowed(Check func()) { Check(); _ = T{ErrEmpty: 1} }
                func header() { if Check := Check(); Check != nil {} }
                func typed(s *Store) { s.get() }
                func byInterface(g Getter) { g.get() }
                func unknown() { open().get() }
                func others(o Other) { o.get(); p := &Other{}; p.get() }
                """,
            "main.go": """
                package main
                import ("example.com/m/calc"; far "example.org/calc")
                func imported() { calc.Check() }
                func unrelated(x T) { far.Check(); Check(); x.get() }
                """,
        }
    )
    assert {
        site.message: [each.function for each in site.evidence.callers] for site in found.sites
    } == {
        "variable": ["calc/b.go:direct"],
        "function": ["calc/b.go:direct", "calc/b.go:header", "calc/b.go:table", "main.go:imported"],
        "method": ["calc/b.go:byInterface", "calc/b.go:typed", "calc/b.go:unknown"],
    }


@pytest.mark.parametrize(
    "use",
    [
        "check[int](1)",
        "_ = check[int](x)",
        "check[int, *T](1, 2)",
        "_ = check[int, T]",
        "(check)()",
    ],
)
def test_a_generic_function_has_callers_too(scanned, use):
    source = f'{HEADER}func check[T any]() error {{ return errors.New("x") }}\nfunc f() {{ {use} }}'
    [site] = scanned({"m.go": source}).sites
    assert [each.function for each in site.evidence.callers] == ["m.go:f"]


def test_a_call_of_the_projects_own_errors_package_is_a_site(scanned):
    files = {
        "go.mod": "module m\n",
        "errors/e.go": 'package errors\nimport "fmt"\nfunc New(s S) error { return fmt.Errorf(s) }',
        "m.go": 'package m\nimport "m/errors"\nfunc f(s S) error { return errors.New(s) }',
    }
    assert [site.function for site in scanned(files).sites] == ["New", "f"]
