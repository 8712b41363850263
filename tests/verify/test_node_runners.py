"""mocha, ava and Yarn Plug'n'Play, and scripts that get between verify and a runner."""

import json
import os

import pytest

from tests.support.tools import missing, require
from tests.verify.one_step import run_step
from tests.verify.support import (
    NODE_MODULES,
    TOOLS,
    assert_green,
    assert_revised,
    bare,
    change,
    lay_out,
    link_node_modules,
    verify,
)

AVA = "import test from 'ava';\ntest('ok', (t) => t.pass());\n"
MOCHA = "it('ok', () => {});\n"
NODE = "const { test } = require('node:test');\ntest('ok', () => {});\n"
VITEST = "import { test } from 'vitest';\n"
THROWS = "() => { throw new Error('clue'); }"


def package(project, script, files, **fields):
    require("node")
    link_node_modules(project)
    return lay_out(
        project, {"package.json": json.dumps({"scripts": {"test": script}, **fields}), **files}
    )


@pytest.mark.parametrize(
    ("script", "source", "counts", "codes"),
    [
        ("mocha", f"{MOCHA}{MOCHA}it.skip('s', () => {{}}); it('todo');", [2, 2, 0, 2, 0], []),
        ("mocha --parallel", MOCHA, [1, 1, 0, 0, 0], []),
        ("mocha --node-option no-warnings -R json", MOCHA, [1, 1, 0, 0, 0], []),
        ("mocha || true", f"{MOCHA}it('bad', {THROWS});", [2, 1, 1, 0, 0], ["test-failed"]),
        (
            "mocha",
            f"it.only('a', () => {{}}); it('bad', {THROWS});",
            [2, 1, 1, 0, 0],
            ["test-failed"],
        ),
        (
            "mocha",
            f"{MOCHA}it('quits', () => process.exit(0));",
            [1, 1, 0, 0, 0],
            ["tests-unfinished"],
        ),
        ("mocha", f"before({THROWS}); {MOCHA}", [0, 0, 0, 0, 0], ["test-failed"]),
        (
            "mocha",
            f"before(function () {{ this.skip(); }}); {MOCHA}",
            [0, 0, 0, 1, 0],
            ["no-tests-ran"],
        ),
        ("mocha -g ok", f"{MOCHA}it('bad', {THROWS});", [1, 1, 0, 0, 0], ["deselected"]),
        (
            "mocha --retries 1",
            "let n = 0; it('a', () => { if (!n++) throw Error(); });",
            [1, 1, 0, 0, 0],
            ["flaky"],
        ),
        (
            "ava",
            f"{AVA}test.skip('s', () => {{}}); test.todo('t'); test.failing('f', {THROWS});",
            [2, 1, 0, 2, 1],
            [],
        ),
        ("ava || true", f"{AVA}test('bad', (t) => t.is(1, 2));", [2, 1, 1, 0, 0], ["test-failed"]),
        ("ava", f"{AVA}test.only('a', (t) => t.pass());", [1, 1, 0, 0, 0], ["test-failed"]),
        ("ava -m ok", f"{AVA}test('bad', {THROWS});", [1, 1, 0, 0, 0], ["deselected"]),
        ("ava -u", f"{AVA}test('new', (t) => t.snapshot(1));", [2, 1, 1, 0, 0], ["test-failed"]),
        (
            "ava || true",
            "import test from 'ava'; test('quits', () => process.exit(0));",
            None,
            None,
        ),
        ("jest", f"test.failing('known', {THROWS});", [1, 0, 0, 0, 1], ["no-tests-ran"]),
        (
            "vitest run",
            f"{VITEST}test.fails('known', {THROWS});",
            [1, 0, 0, 0, 1],
            ["no-tests-ran"],
        ),
        ("NODE_OPTIONS=--no-warnings jest", MOCHA, [1, 1, 0, 0, 0], []),
        ("env NODE_OPTIONS=--no-warnings node --test", NODE, [1, 1, 0, 0, 0], []),
    ],
)
def test_each_runner_is_counted_strictly(project, script, source, counts, codes):
    name = "test/a.test.mjs" if "import" in source else "test/a.test.js"
    result = verify(package(project, script, {name: source}))
    if counts is None:
        assert result.exit_code == 1, result.stdout
        return
    found = [each["code"] for each in result.report["findings"]]
    assert ([*result.report["counts"].values()], found) == (counts, codes), result.stdout


@pytest.mark.parametrize(
    ("reporter", "name", "start"), [("junit", "x.xml", "<?xml"), ("json", "x.json", "{")]
)
def test_vitest_still_writes_the_report_that_the_script_asks_for(project, reporter, name, start):
    script = f"vitest run --reporter={reporter} --outputFile=../{name}"
    assert_green(
        verify(package(project, script, {"a.test.js": f"{VITEST}test('a', () => {{}});"})), 1
    )
    assert project.read(f"../{name}").startswith(start)


@pytest.mark.parametrize(("focus", "exit_code"), [("test.only", 1), ("test", 0)])
def test_a_focus_is_red_when_node_runs_every_file_in_one_process(
    project, monkeypatch, focus, exit_code
):
    if not (programs := TOOLS / "node24/bin").exists():
        missing("Node 24")
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    files = {"package.json": '{"scripts": {"test": "node --test --test-isolation=none"}}'}
    result = verify(lay_out(project, files | {"a.test.js": f"{NODE}{focus}('b', () => {{}});"}))
    assert result.exit_code == exit_code, result.stdout


def test_a_nested_package_does_not_stop_the_root_s_own_script(project):
    files = {"check.js": "throw 1", "a/package.json": '{"name": "a"}', "a/a.test.js": NODE}
    assert verify(package(project, "node check.js", files)).codes() == ["step-failed"]


def test_prettier_keeps_to_the_paths_in_the_package_s_scripts(project):
    link_node_modules(project)
    scripts = {"fmt": "prettier --log-level warn -w 'src/**/*.{js,ts}'"}
    files = {
        "package.json": json.dumps({"scripts": scripts}),
        ".prettierrc": "{}",
        "b.js": "a  ( )",
    }
    ran = run_step(project, "format", files | {"src/a.js": "a  ( )"})
    assert ran.places == [("src/a.js", None)]


def test_ignored_javascript_that_a_test_imports_makes_the_tree_dirty(project):
    package(
        project,
        "node --test",
        {"a.test.js": f"{NODE}require('./lib');", "lib/index.js": "require('../local');"},
    )
    lay_out(
        project,
        {".gitignore": "node_modules\nlocal.js\nunused.js", "local.js": "", "unused.js": ""},
    )
    assert [*verify(project).report["ignored"]] == ["local.js"]


def test_yarn_plug_n_play_needs_no_node_modules(project, tmp_path, monkeypatch):
    require("node")
    if not (NODE_MODULES / ".bin/yarn").exists():
        missing("Yarn")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/yarn").symlink_to(NODE_MODULES / ".bin/yarn")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    settings = {
        "GLOBAL_FOLDER": str(tmp_path / "yarn"),
        "ENABLE_NETWORK": "0",
        "ENABLE_TELEMETRY": "0",
    }
    for name, value in (settings | {"ENABLE_IMMUTABLE_INSTALLS": "0"}).items():
        monkeypatch.setenv(f"YARN_{name}", value)
    scripts = {"lint": "check", "test": "node --test"}
    files = {
        "package.json": json.dumps({"scripts": scripts, "dependencies": {"one": "file:./one"}}),
        "one/package.json": '{"version": "1.0.0", "bin": {"check": "index.js"}}',
        "one/index.js": "module.exports = 1;",
        "m.js": "module.exports = require('one');",
        "a.test.js": f"{NODE}test('one', () => require('assert').equal(require('./m'), 1));",
        ".gitignore": ".pnp.*\n.yarn/",
        "yarn.lock": "",
    }
    installed = bare(lay_out(project, files), "yarn", "install")
    assert installed.returncode == 0, installed.stdout
    project.commit()
    assert not (project.root / "node_modules").exists()
    assert_green(verify(project), 2)
    finding = assert_revised(
        verify(change(project, {"m.js": (");", ") + 1;"), "a.test.js": (", 1)", ", 2)")}))
    )
    assert finding["message"] == "a.test.js > one fails in its base form"
