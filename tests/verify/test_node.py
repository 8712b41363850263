import json
import re

import pytest

from tests.support.tools import require
from tests.verify.support import (
    assert_caught,
    assert_green,
    assert_unfinished,
    bare,
    lay_out,
    link_node_modules,
    statuses,
)
from truegreen.verify.toolchains.node_scripts import shell_line

NODE_TEST = ["node", "--test"]
HEAD = "const { test, describe, it } = require('node:test');\n"
OK = "test('ok', () => {});\n"
BAD = "test('bad', () => { throw new Error('clue') });\n"


def package(project, files, script="node --test", **scripts):
    require("node")
    if "jest" in script or "vitest" in script:
        link_node_modules(project)
    manifest = json.dumps({"name": "m", "scripts": {"test": script, **scripts}})
    return lay_out(project, {"package.json": manifest, **files})


LATER = "async () => { await new Promise((r) => setTimeout(r, 50)); process.exit(0) }"
FALSE_GREENS = {
    "an empty file": ({"a.test.js": ""}, "no-tests-ran"),
    "all skipped": ({"a.test.js": f"{HEAD}test.skip('s', () => {{}});"}, "no-tests-ran"),
    "only subtest skipped": (
        {"a.test.js": f"{HEAD}test('p', (t) => t.test('s', {{ skip: true }}));"},
        "no-tests-ran",
    ),
    "exit at once": (
        {"a.test.js": HEAD + OK, "b.test.js": f"{HEAD}test('e', () => process.exit(0));{BAD}"},
        "tests-unfinished",
    ),
    "exit later": ({"a.test.js": f"{HEAD}{OK}test('e', {LATER});{BAD}"}, "tests-unfinished"),
    "exit past our wrapper": (
        {"a.test.js": f"{HEAD}{OK}test('e', {LATER.replace('exit', 'reallyExit')});{BAD}"},
        "tests-unfinished",
    ),
}


@pytest.mark.parametrize("name", FALSE_GREENS)
def test_a_run_that_node_calls_a_success_is_red(project, name):
    files, code = FALSE_GREENS[name]
    assert_caught(package(project, files), NODE_TEST, code)


def test_no_files_is_not_green_though_node_exits_0(project):
    assert bare(package(project, {}), *NODE_TEST).returncode == 0
    assert_unfinished(project.json("verify"), "test", "no-test-files")


@pytest.mark.parametrize("script", ["node --test || true", "echo all good"])
def test_a_script_cannot_hide_a_failure(project, script):
    package(project, {"a.test.js": HEAD + OK + BAD}, script)
    [finding] = assert_caught(project, ["sh", "-c", script], "test-failed").findings()
    assert (finding["path"], finding["line"]) == ("a.test.js", 3)
    assert "clue" in finding["details"][0]["text"]


def test_a_filter_in_node_options_is_dropped(project):
    package(project, {"a.test.js": f"{HEAD}test.only('ok', () => {{}});{BAD}"})
    result = assert_caught(project, NODE_TEST, "test-failed", {"NODE_OPTIONS": "--test-only"})
    assert result.codes("note") == ["env-scrubbed"]


@pytest.mark.parametrize(
    "script", ["npm run unit && echo done", "node --test --test-reporter=dot --test-force-exit"]
)
def test_leaves_are_counted_and_what_tests_start_is_left_alone(project, script):
    tests = f"""{HEAD}{OK}{OK}
        describe('suite', () => {{ it('a', () => {{}}); it.skip('b'); it.todo('c') }});
        describe('empty', () => {{}});
        test('parent', async (t) => {{ await t.test('x'); await t.test('y') }});
        test('child', () => require('child_process').execSync('node -e "process.exit(0)"'));
    """
    package(project, {"test/a.js": tests, "test/helper.js": ""}, script, unit="node --test")
    assert_green(project.json("verify"), 6)


def test_our_own_files_do_not_lower_the_project_s_coverage(project):
    package(project, {"a.test.js": HEAD + OK}, "node --test --experimental-test-coverage")
    log = project.read(project.json("verify").report["steps"][2]["log"])
    assert re.search(r"all files +\| +100.00", log)


def test_a_test_file_that_the_script_leaves_out_is_a_note(project):
    package(project, {"a.test.js": HEAD + OK, "b.test.js": HEAD + BAD}, "node --test a.test.js")
    assert project.json("verify").findings("note")[0]["message"].endswith("leave out b.test.js")


def test_the_rest_of_the_test_script_counts_too(project):
    result = package(project, {"a.test.js": HEAD + OK}, posttest="exit 4").json("verify")
    assert (result.codes(), result.report["tests_executed"]) == (["step-failed"], 1)


@pytest.mark.parametrize(("signal", "status"), [("SIGKILL", "killed"), ("SIGABRT", "fail")])
def test_a_kill_is_not_red_but_a_crash_is(project, signal, status):
    dies = f"{HEAD}test('dies', () => process.kill(process.pid, '{signal}'));"
    assert statuses(package(project, {"a.test.js": dies}).json("verify"))["test"] == status


RUNNERS = {"jest": "jest --passWithNoTests", "vitest": "vitest --globals --passWithNoTests"}


@pytest.mark.parametrize("runner", RUNNERS)
def test_jest_and_vitest_are_counted(project, runner):
    retried = (
        "let n = 0; const body = () => { if (!n++) throw new Error('once') };"
        + {
            "jest": "jest.retryTimes(1); test('flaky', body);",
            "vitest": "test('flaky', { retry: 1 }, body);",
        }[runner]
    )
    tests = f"{OK}{OK}describe('s', () => {{ {OK} test.skip('n', () => {{}}); test.todo('t') }});"
    package(project, {"a.test.js": tests + retried}, RUNNERS[runner])
    result = project.json("verify")
    assert_green(result, 4)
    assert result.codes("note") == ["flaky"]


@pytest.mark.parametrize("runner", RUNNERS)
def test_jest_and_vitest_show_failures_and_write_no_snapshot(project, runner):
    snapshot = "test('new', () => expect(1).toMatchInlineSnapshot());"
    files = {"a.test.js": OK + BAD + snapshot, "b.test.js": "throw new Error('on load')"}
    result = package(project, files, f"{RUNNERS[runner]} -u || true").json("verify")
    failed = [finding["message"] for finding in result.findings()]
    assert failed == ["b.test.js failed", "a.test.js > bad failed", "a.test.js > new failed"]
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("runner", "tests", "code"),
    [
        ("jest", f"{OK}test('e', () => process.exit(0));{BAD}", "tests-unfinished"),
        ("vitest", "test.skip('s', () => {});", "no-tests-ran"),
    ],
)
def test_a_run_that_jest_or_vitest_calls_a_success_is_red(project, runner, tests, code):
    package(project, {"a.test.js": tests}, RUNNERS[runner])
    assert_caught(project, ["sh", "-c", f"node_modules/.bin/{RUNNERS[runner]}"], code)


FOCUSED = {
    "a.test.js": "test.only('ok', () => {});",
    "b.test.js": f"describe.only('d', () => {{ {OK} }});",
    "c.test.js": "fit('ok', () => {}); test.skip('s', () => { throw 1 });",
}


@pytest.mark.parametrize("script", ["jest --runInBand", "jest --workerIdleMemoryLimit=1GB -w 2"])
def test_jest_runs_the_tests_that_a_focus_would_leave_out(project, script):
    files = {name: focus + BAD for name, focus in FOCUSED.items()}
    files["jest.config.js"] = "module.exports = { setupFilesAfterEnv: ['./own.js'] };"
    files["own.js"] = "test('from the setup file', () => {});"
    result = package(project, files, script).json("verify")
    failed = sorted(finding["message"] for finding in result.findings())
    assert failed == [f"{name} > bad failed" for name in FOCUSED]
    assert [*result.report["counts"].values()] == [9, 6, 3, 1, 0]


def test_vitest_refuses_a_focus_whatever_ci_is_set_to(project):
    files = {name: FOCUSED[name] + BAD for name in ("a.test.js", "b.test.js")}
    result = package(project, files, "vitest run --globals").json("verify", env={"CI": "false"})
    assert {(each["code"], each["path"]) for each in result.findings()} == {
        ("test-failed", name) for name in files
    }


def test_a_failure_that_vitest_printed_before_it_was_killed_is_red(project):
    kills = "test('k', () => new Promise(() => setTimeout(process.kill, 2000, process.ppid, 9)));"
    # vitest starts with the larger file.
    files = {"a.test.js": BAD * 9, "b.test.js": kills}
    package(project, files, "vitest --globals --no-cache --no-file-parallelism")
    assert project.json("verify").codes() == ["killed", "test-failed"]


def test_a_runner_that_cannot_be_counted_is_unrunnable(project):
    result = package(project, {"test/a.js": ""}, "mocha").json("verify")
    assert_unfinished(result, "test", "unrunnable")


def test_scripts_and_prettier_are_steps(project):
    link_node_modules(project)
    files = {"a.test.js": HEAD + OK, ".prettierrc": "{}\n", "new.js": "let a = 1;\n"}
    package(project, files, build="not-installed", lint="prettier --write new.js")
    project.git("checkout", "-qb", "work")
    project.write("new.js", "let  a = 1")
    result = project.json("verify")
    assert [*statuses(result).values()] == ["unrunnable", "fail", "pass", "fail"]
    assert result.findings()[-1]["path"] == "new.js"
    assert project.read("new.js") == "let  a = 1"


@pytest.mark.parametrize("script", ["node --test", "echo each member has its own"])
def test_each_test_of_a_workspace_runs_once(project, script):
    member = json.dumps({"scripts": {"test": "node --test"}})
    files = {"packages/a/package.json": member, "packages/a/a.test.js": HEAD + OK}
    assert_green(package(project, files, script).json("verify"), 1)


@pytest.mark.parametrize(
    ("scripts", "line"),
    [
        ({"lint": "eslint --fix . && tsc --write"}, "eslint . && tsc --write"),
        ({"lint": "yarn a && b", "a": "biome check --write"}, "( biome check\n) && b"),
        ({"lint": "cd sub && npm run a", "a": "x"}, "cd sub && npm run a"),
        ({"lint": "c8 npm run a", "a": "x"}, "c8 npm run a"),
        ({"lint": "b", "prelint": "a"}, "( a\n) && ( b\n)"),
    ],
)
def test_a_script_is_written_out_without_its_fixers(scripts, line):
    assert shell_line(scripts, "lint") == line


def test_a_script_that_calls_itself_is_not_written_out_for_ever():
    assert len(shell_line({"a": "npm run a && npm run a"}, "a")) < 10_000
