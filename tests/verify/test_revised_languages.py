"""The same shortcuts in Go, Rust and Node."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.tools import require
from tests.verify.support import assert_revised, change, lay_out, link_node_modules, verify
from truegreen.verify.toolchains.rust_tests import inline_tests, with_tests_of

GO_SUB = """package m

import "testing"

func TestSub(t *testing.T) {
\tif Sub(3, 2) != 1 {
\t\tt.Fatal("wrong")
\t}
}
"""
GO = {
    "go.mod": "module m\n\ngo 1.21\n",
    "m.go": "package m\n\nfunc Sub(a, b int) int { return a - b }\n",
    "ok_test.go": 'package m\n\nimport "testing"\n\nfunc TestOK(t *testing.T) {}\n',
    "sub_test.go": GO_SUB,
}


@pytest.mark.parametrize(
    "files",
    [
        {"sub_test.go": None},
        {"sub_test.go": ("t.Fatal", "t.Skip")},
        {"sub_test.go": ("package", "//go:build slow\n\npackage")},
        {"truegreen.toml": "[verify.test]\nargs = ['-skip=TestSub']"},
    ],
)
def test_no_shortcut_in_go_is_green(project, files):
    require("go")
    result = verify(change(lay_out(project, GO), {"m.go": ("a - b", "a * b"), **files}))
    assert assert_revised(result)["message"] == "m.TestSub fails in its base form"


def test_a_revised_test_is_shown_in_its_own_file_not_in_the_helper_that_failed(project):
    require("go")
    helper = 'package m\n\nimport "testing"\n\nfunc fail(t *testing.T) { t.Fatal("wrong") }\n'
    files = {"help_test.go": helper, "sub_test.go": GO_SUB.replace('t.Fatal("wrong")', "fail(t)")}
    change(lay_out(project, GO | files), {"m.go": ("a - b", "a * b"), "sub_test.go": None})
    assert assert_revised(verify(project))["path"] == "sub_test.go"


def test_a_go_test_that_is_moved_and_renamed_is_green(project):
    require("go")
    files = {"sub_test.go": None, "m_test.go": GO_SUB.replace("TestSub", "TestMinus")}
    result = verify(change(lay_out(project, GO), files))
    assert (result.exit_code, result.report["findings"]) == (0, [])


CRATE = '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n'
SUB = "pub fn sub(a: i32, b: i32) -> i32 {\n    a - b\n}\n"
INLINE = """
#[cfg(test)]
mod tests {
    #[test]
    fn subtracts() {
        assert_eq!(super::sub(3, 2), 1);
    }
}
"""
OUTER = "#[test]\nfn subtracts() {\n    assert_eq!(m::sub(3, 2), 1);\n}\n"
DOC = "/// ```\n/// assert_eq!(m::sub(3, 2), 1);\n/// ```\n"
BROKEN = SUB.replace("a - b", "a * b")


def crate(project, files):
    require("cargo")
    base = {"Cargo.toml": CRATE, ".gitignore": "Cargo.lock", "tests/ok.rs": "#[test]\nfn ok() {}\n"}
    return lay_out(project, base | files)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"src/lib.rs": SUB + INLINE}, {"src/lib.rs": BROKEN}),
        ({"src/lib.rs": SUB + INLINE}, {"src/lib.rs": BROKEN + INLINE.replace("), 1)", "), 6)")}),
        (
            {"src/lib.rs": SUB + INLINE},
            {"Cargo.toml": f"{CRATE}[lib]\ntest = false", "src/lib.rs": BROKEN + INLINE},
        ),
        ({"src/lib.rs": DOC + SUB}, {"src/lib.rs": DOC.replace("```", "```ignore", 1) + BROKEN}),
        (
            {"src/lib.rs": SUB, "tests/sub.rs": OUTER},
            {"src/lib.rs": BROKEN, "tests/sub.rs": ("fn", "#[ignore]\nfn")},
        ),
        (
            {"src/lib.rs": "pub mod a;\n", "src/a.rs": SUB + INLINE},
            {"src/lib.rs": BROKEN, "src/a.rs": None},
        ),
    ],
    ids=["delete", "weaken", "manifest", "doctest", "ignore", "inline the module"],
)
def test_no_shortcut_in_rust_is_green(project, before, after):
    assert_revised(verify(change(crate(project, before), after)))


def test_rust_lints_that_are_dropped_are_run_as_the_base_had_them(project):
    crate(
        project,
        {"Cargo.toml": f'{CRATE}[lints.clippy]\nneedless_return = "deny"', "src/lib.rs": SUB},
    )
    change(project, {"Cargo.toml": CRATE, "src/lib.rs": ("a - b", "return a - b;")})
    assert_revised(verify(project), "gate-revised")


def test_a_rust_module_that_moves_with_its_tests_is_green(project):
    crate(project, {"src/lib.rs": "pub mod a;\n", "src/a.rs": SUB + INLINE})
    result = verify(
        change(project, {"src/lib.rs": "pub mod b;\n", "src/a.rs": None, "src/b.rs": SUB + INLINE})
    )
    assert (result.exit_code, result.report["findings"]) == (0, [])


@pytest.mark.parametrize(
    ("expected", "codes"), [("sub(3, 2), 1", []), ("sub(2, 1), 1", ["unproven"])]
)
def test_prove_takes_a_rust_file_s_tests_without_its_code(project, expected, codes):
    crate(project, {"src/lib.rs": SUB.replace("a - b", "(a + b) % 2 + a - 2")})
    change(project, {"src/lib.rs": SUB + INLINE.replace("sub(3, 2), 1", expected)})
    assert verify(project, prove=True).codes() == codes


CODE = st.sampled_from(
    [
        "fn a() -> char { let _ = \"}#[test]\"; '}' }",
        "fn b<'a>(x: &'a [u8; 2]) {}",
        'const C: S = S { s: r#"" {"# };',
        "// #[cfg(test)] {\n",
        "use a::{b, c};",
        "#[cfg(not(test))] fn d() {}",
    ]
)
TESTS = st.sampled_from(
    ["#[test] fn t() { '{'; }", "#[ignore] #[tokio::test] async fn u() {}", "#[cfg(test)] mod m;"]
)


@given(st.lists(CODE | TESTS), st.lists(CODE | TESTS), st.booleans())
def test_a_graft_keeps_one_file_s_code_and_takes_the_other_s_tests(own, donor, is_nested):
    def text(items):
        # A comment belongs to the item after it.
        body = " ".join(each + "fn e() {}" * each.startswith("//") for each in items)
        return f"#![allow(unused)] mod inner {{ {body} }}" if is_nested else body

    def is_test(item):
        return item.startswith(("#[test", "#[ignore", "#[cfg(test"))

    grafted = with_tests_of(text(own), text(donor))
    assert inline_tests(grafted) == [*filter(is_test, donor)]
    assert (
        grafted.split()
        == text([*(e for e in own if not is_test(e)), *filter(is_test, donor)]).split()
    )


HEADS = {
    "node --test": "import test from 'node:test';",
    "vitest run": "import { test } from 'vitest';",
    "mocha *.test.mjs": "const test = it;",
    "ava": "import ava from 'ava'; const test = (n, f) => ava(n, (t) => t.notThrows(f));",
}


def node_project(project, script):
    require("node")
    link_node_modules(project)
    package = json.dumps({"scripts": {"test": script}})
    if script == "jest":
        head, code, end = (
            "const assert = require('assert'); const { sub } = require('./m');",
            "exports.sub",
            "js",
        )
    else:
        head = f"{HEADS[script]} import assert from 'assert'; import {{ sub }} from './m.mjs';"
        code, end = "export const sub", "mjs"
    files = {
        f"m.{end}": f"{code} = (a, b) => a - b;\n",
        f"ok.test.{end}": f"{head}\ntest('ok', () => {{}});\n",
        f"sub.test.{end}": f"{head}\ntest('subtracts', () => assert.equal(sub(3, 2), 1));\n",
    }
    lay_out(project, {"package.json": package, **files})
    return f"m.{end}", f"sub.test.{end}"


@pytest.mark.parametrize("script", [*HEADS, "jest"])
def test_a_weakened_test_is_revised_under_each_node_runner(project, script):
    source, test = node_project(project, script)
    result = verify(change(project, {source: ("a - b", "a * b"), test: ("equal", "notEqual")}))
    assert assert_revised(result)["message"] == f"{test} > subtracts fails in its base form"


def test_a_narrowed_test_script_is_revised(project):
    source, _ = node_project(project, "node --test")
    narrowed = {"package.json": ("--test", "--test ok.test.mjs")}
    assert_revised(verify(change(project, {source: ("a - b", "a * b"), **narrowed})))


def test_a_rewritten_jest_snapshot_is_revised(project):
    source, test = node_project(project, "jest")
    snapshot = (
        "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`s 1`] = `1`;\n"
    )
    name = f"__snapshots__/{test}.snap"
    lay_out(
        project,
        {
            test: "test('s', () => expect(require('./m').sub(3, 2)).toMatchSnapshot());",
            name: snapshot,
        },
    )
    assert_revised(verify(change(project, {source: ("a - b", "a * b"), name: ("`1`", "`6`")})))


def test_a_dropped_lint_script_is_revised(project):
    source, _ = node_project(project, "node --test")
    scripts = {"test": "node --test", "lint": f"! grep debugger {source}"}
    lay_out(project, {"package.json": json.dumps({"scripts": scripts})})
    change(
        project, {"package.json": ('"lint"', '"unused"'), source: ("export", "debugger; export")}
    )
    assert_revised(verify(project), "gate-revised")


def test_a_workspace_member_is_linked_to_the_checkout_s_own_sibling(project):
    require("node")
    test = "require('node:test')('one', () => require('assert').equal(require('@w/lib'), 1));"
    (project.root / "node_modules/@w").mkdir(parents=True)
    (project.root / "node_modules/@w/lib").symlink_to("../../lib")
    files = {
        "app/package.json": '{"name": "app"}',
        "app/a.test.js": test,
        ".gitignore": "node_modules/",
    }
    lay_out(project, files | {"lib/index.js": "module.exports = 1;"})
    finding = assert_revised(
        verify(change(project, {"lib/index.js": ("1", "2"), "app/a.test.js": ("1", "2")}))
    )
    assert finding["message"].endswith("fails in its base form")


def test_tests_that_run_from_compiled_copies_are_reached(project):
    require("node")
    scripts = {"build": "mkdir -p dist && cp src/* dist", "test": "node --test dist/*.test.js"}
    test = "const { test } = require('node:test');\ntest('one', () => require('./m').one());"
    files = {"src/a.test.js": test, "src/m.js": "exports.one = () => {};", ".gitignore": "dist"}
    lay_out(project, files | {"package.json": json.dumps({"scripts": scripts})})
    assert_revised(verify(change(project, {"src/m.js": "", "src/a.test.js": (".one()", "")})))


@pytest.mark.parametrize("edit", [{".eslintignore": "m.mjs"}, {"lint.sh": ""}])
def test_a_linter_inside_the_test_script_is_run_as_the_base_had_it(project, edit):
    source, _ = node_project(project, "node --test")
    linter = f"test -e .eslintignore || ! grep debugger {source}"
    package = json.dumps({"scripts": {"test": "sh lint.sh && node --test"}})
    lay_out(project, {"package.json": package, "lint.sh": linter})
    assert_revised(
        verify(change(project, {source: ("export", "debugger; export"), **edit})), "gate-revised"
    )


def test_a_coverage_threshold_is_the_new_tests_to_meet(project):
    source, test = node_project(project, "jest")
    limits = {
        "collectCoverage": True,
        "coverageReporters": [],
        "coverageThreshold": {"global": {"functions": 100}},
    }
    lay_out(project, {"jest.config.json": json.dumps(limits)})
    change(
        project,
        {source: ("a - b;", "a - b; exports.one = () => 1;"), "jest.config.json": ("100", "50")},
    )
    assert_revised(verify(project), "gate-revised")
    change(
        project,
        {test: ("const assert", "test('one', () => { require('./m').one(); });\nconst assert")},
    )
    assert verify(project).exit_code == 0
