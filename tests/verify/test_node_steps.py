"""Which line each step of a Node package runs, and with what."""

import json

import pytest

from tests.support.tools import require
from tests.verify.one_step import run_step

HEAD = "const { test } = require('node:test');\n"
OK = f"{HEAD}test('ok', () => {{}});\n"
# Only the shell's own commands can start, for tests that ask no more than which line is run.
NO_PROGRAMS = "env = { PATH = '/nowhere' }"


def node_step(project, name, package, files=None, settings=""):
    require("node")
    text = package if isinstance(package, str) else json.dumps(package)
    base = {"package.json": text, "truegreen.toml": f"[verify.{name}]\n{settings}"}
    return run_step(project, name, base | (files or {}))


def scripts(**lines):
    return {"scripts": lines}


@pytest.mark.parametrize(
    ("name", "package", "status"),
    [
        ("build", {}, "not-configured"),
        ("build", scripts(build=["exit 1"]), "not-configured"),
        ("build", scripts(prebuild="exit 1"), "not-configured"),
        ("build", scripts(build="exit 1"), "fail"),
        ("build", "{", "fail"),
        ("build", "[]", "fail"),
        ("vet", scripts(lint="exit 1"), "fail"),
        ("vet", scripts(lint="npm run undefined"), "unrunnable"),
        ("format", "{", "not-configured"),
        ("test", {}, "no-test-files"),
        ("test", scripts(test="echo 'Error: no test specified' && exit 1"), "no-test-files"),
        ("test", scripts(test="false"), "fail"),
    ],
)
def test_a_step_has_the_status_of_its_script(project, name, package, status):
    assert node_step(project, name, package, settings=NO_PROGRAMS).statuses == [status]


def test_a_script_gets_the_variables_that_npm_would_set(project):
    line = 'echo "$npm_package_name:${npm_package_version-unset}:$npm_package_config_port"; false'
    package = {"name": "m", "config": {"port": 80}, **scripts(build=line)}
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("npm_package_version", raising=False)
        assert node_step(project, "build", package).output == "m:unset:80"


@pytest.mark.parametrize(
    ("name", "line", "command"),
    [
        ("test", "node --test a.js", "node --test -x a.js"),
        ("test", "jest a.js && echo done", "jest a.js -x && echo done"),
        ("build", "tsc && cp a b", "tsc && cp a b -x"),
    ],
)
def test_args_go_to_the_runner_or_else_to_the_end(project, name, line, command):
    ran = node_step(project, name, scripts(**{name: line}), {}, f"{NO_PROGRAMS}\nargs = ['-x']")
    assert [each.split() for each in ran.commands] == [command.split()]


@pytest.mark.parametrize(
    ("package", "source", "commands"),
    [
        ({}, "", ["node --test"]),
        ("{", "", ["node --test"]),
        ({"devDependencies": {"jest": "*"}}, "", ["jest"]),
        ({"dependencies": {"jest": "*", "vitest": "*"}}, "", ["vitest run"]),
        ({"devDependencies": {"jest": "*"}}, HEAD, ["node --test"]),
        (scripts(test="vitest --globals"), HEAD, ["vitest --globals"]),
        (scripts(test=": own"), HEAD, [": own", "node --test"]),
        (scripts(test=": own"), "", [": own"]),
        (scripts(test="not-installed"), HEAD, ["not-installed"]),
    ],
)
def test_the_runner_comes_from_the_script_imports_or_needs(project, package, source, commands):
    files = {"a.test.js": source, "test/helper.js": ""}
    assert node_step(project, "test", package, files, NO_PROGRAMS).commands == commands


def test_a_workspace_s_own_test_script_is_left_to_its_members(project):
    member = {"a/package.json": '{"name": "a"}'}
    assert node_step(project, "test", scripts(test="turbo test"), member).commands == []


@pytest.mark.parametrize(
    ("line", "files", "codes"),
    [
        ("node --test missing.js", {}, ["no-test-files"]),
        ("node --test missing.js", {"a.test.js": OK}, ["step-failed"]),
        ("exit 1; node --test", {}, ["step-failed"]),
    ],
)
def test_a_runner_that_finds_nothing_is_red_only_if_there_are_files(project, line, files, codes):
    assert node_step(project, "test", scripts(test=line), files).codes == codes


def test_only_a_file_that_is_named_as_a_test_is_missed(project):
    files = {"a.test.js": OK, "b.test.js": OK, "test/helper.js": ""}
    line = "node --test --test-reporter=tap --test-reporter-destination=stderr a.test.js"
    ran = node_step(project, "test", scripts(test=line), files)
    assert (ran.statuses, ran.executed) == (["pass"], 1)
    assert ran.message("deselected").endswith("leave out b.test.js")


def test_a_failure_that_vitest_printed_outlasts_a_kill(project):
    line = "echo ' ❯ a.test.js (9 tests | 2 failed) 5ms'; kill -9 $$; vitest"
    ran = node_step(project, "test", scripts(test=line), {"a.test.js": ""})
    assert (ran.codes, ran.places) == (["killed", "test-failed"], [("a.test.js", None)])


@pytest.mark.parametrize(
    ("package", "files", "codes"),
    [
        ({}, {}, []),
        ({"prettier": {}}, {}, ["missing-tool"]),
        ({}, {".prettierrc.yml": ""}, ["missing-tool"]),
        ({"devDependencies": {"prettier": "*"}}, {}, ["missing-tool"]),
    ],
)
def test_prettier_is_needed_if_it_is_configured_or_depended_on(project, package, files, codes):
    assert node_step(project, "format", package, files, NO_PROGRAMS).codes == codes
