"""Checks that a project has, but in a place or under a name that is easy to pass over."""

import pytest

from tests.support.tools import require
from tests.verify.support import (
    FAILING,
    ONE_CASE,
    PASSING,
    UNITTEST,
    assert_green,
    assert_unfinished,
    lay_out,
    python_project,
    shell_project,
    statuses,
    verify,
)
from truegreen.api import find_toolchains, verify_worktree
from truegreen.core.config import load_config

MEMBER = {"m/pyproject.toml": "", "m/m/__init__.py": "", "m/tests/test_m.py": PASSING}


@pytest.mark.parametrize(
    ("name", "settings", "source", "step"),
    [
        ("pyproject.toml", "[tool.ruff.lint]", "import os\n", "vet"),
        ("pyproject.toml", "[tool.mypy]", 'x: int = ""\n', "vet"),
        ("pyproject.toml", "[tool.black]", "x=1\n", "format"),
        ("ruff.toml", "[lint]", "import os\n", "vet"),
        ("ruff.toml", "[format]", "x=1\n", "format"),
        (".pre-commit-config.yaml", "- id: ruff-format", "x=1\n", "format"),
    ],
)
def test_settings_above_a_module_hold_for_it(project, name, settings, source, step):
    lay_out(project, {name: settings, **MEMBER})
    assert_green(project.json("verify"), 1)
    project.write("m/m/new.py", source)
    steps = project.json("verify").report["steps"]
    assert [each["name"] for each in steps if each["status"] == "fail"] == [step]


def test_a_service_with_only_requirements_is_tested(project):
    files = {"api/requirements.txt": "", "api/test_api.py": FAILING, **MEMBER}
    lay_out(project, files | {"docs/requirements.txt": "", "docs/conf.py": "", "m/x/Pipfile": ""})
    assert find_toolchains(load_config(project.root)) == {"python": ["api", "m"]}
    assert project.json("verify").codes() == ["test-failed"]


def test_tests_in_no_module_are_named(project):
    strays = {"a/a_test.go": "func TestA(", "b/test_b.py": FAILING, "c/c.spec.ts": "it('c', f)"}
    result = lay_out(project, MEMBER | strays | {"d/test_helpers.py": ""}).json("verify")
    assert (result.exit_code, {*result.codes()}) == (3, {"unclaimed-tests"})
    assert [each["path"] for each in result.findings()] == [*strays]


def test_tests_in_another_language_are_unmeasured_until_a_step_runs_them(project):
    java = {"api/pom.xml": "<project/>", "api/src/test/java/ATest.java": "class ATest {}"}
    [finding] = verify(lay_out(project, MEMBER | java)).findings()
    assert (finding["code"], finding["outcome"]) == ("unclaimed-tests", "unmeasured")
    assert '[verify.steps.java] with command = "mvn -q test", folder = "api"' in finding["fix"]
    step = "command = 'cp cases r.xml'\nfolder = 'api'\njunit = 'r.xml'"
    config = {"truegreen.toml": f"[verify.steps.java]\n{step}", ".gitignore": "r.xml"}
    assert_green(verify(lay_out(project, config | {"api/cases": ONE_CASE})), 2)


@pytest.mark.parametrize(
    ("files", "tool"),
    [
        ({".flake8": ""}, "flake8"),
        ({"setup.cfg": "[isort]"}, "isort"),
        ({"mypy.ini": "[mypy]", "Makefile": "check:\n\truff check .\n"}, "mypy"),
    ],
)
def test_a_checker_that_is_configured_and_not_run_is_named(project, files, tool):
    python_project(project, {"test_a.py": PASSING, "a.py": 'x: int = ""', **files})
    result = verify(project)
    [note] = result.findings("note")
    assert (result.exit_code, note["code"]) == (0, "check-not-run")
    assert note["fix"].startswith(f"to run it, add [verify.steps.{tool}]")
    config = {"truegreen.toml": f"[verify.steps.own]\ncommand = 'false {tool}'"}
    result = verify(lay_out(project, config))
    assert (result.codes(), result.codes("note")) == (["step-failed"], [])


def test_a_linter_gets_the_paths_that_the_project_gives_it(project):
    files = {"ruff.toml": "[lint]", "Makefile": "lint:\n\tuv run ruff check app\n", "app/a.py": ""}
    python_project(project, files | {"test_a.py": PASSING, "scripts/b.py": "import os"})
    assert_green(verify(project), 1)
    assert statuses(verify(lay_out(project, {"app/a.py": "import os"})))["vet"] == "fail"


def test_tests_that_pytest_does_not_collect_are_not_an_absence(project):
    files = {"pyproject.toml": "[tool.pytest.ini_options]", "app/tests.py": UNITTEST, **MEMBER}
    result = python_project(project, files).json("verify")
    assert result.exit_code == 3
    assert "pytest does not collect app/tests.py" in result.findings("unmeasured")[0]["message"]


def test_they_are_a_note_beside_other_tests_and_count_once_collected(project):
    files = {"app/tests.py": UNITTEST, "app/testing.py": "", "test_a.py": PASSING}
    [note] = python_project(project, files).json("verify").findings("note")
    assert note["message"].endswith("leave out app/tests.py")
    lay_out(project, {"pytest.ini": "[pytest]\npython_files = tests.py test_*.py"})
    assert_green(project.json("verify"), 2)


@pytest.mark.parametrize(
    ("script", "files", "verdict"),
    [
        ("node check.js", {}, "red"),
        ("echo checking && node check.js", {}, "red"),
        ("node check.js", {"web/a.test.js": "require('node:test')('a', () => {})"}, "red"),
        ("node --version", {}, "green"),
        ("not-installed", {}, "unmeasured"),
        ('echo \\"Error: no test specified\\" && exit 1', {}, "green"),
    ],
)
def test_a_test_script_that_cannot_be_counted_can_still_fail(project, script, files, verdict):
    require("node")
    web = {"web/package.json": f'{{"scripts": {{"test": "{script}"}}}}', "web/check.js": "throw 1"}
    assert lay_out(project, MEMBER | web | files).json("verify").report["verdict"] == verdict


def test_such_a_script_cannot_pass(project):
    require("node")
    files = {"package.json": '{"scripts": {"test": "node test.js"}}', "test.js": ""}
    assert_unfinished(lay_out(project, files).json("verify"), "test", "unrunnable")


def test_a_crate_that_its_workspace_leaves_out_is_named(project):
    require("cargo")
    files = {"Cargo.toml": '[workspace]\nmembers = ["a"]', ".gitignore": "Cargo.lock"}
    for name in "ab":
        files[f"{name}/Cargo.toml"] = f'[package]\nname = "{name}"\nversion = "0.1.0"'
        files[f"{name}/src/lib.rs"] = "#[test]\nfn it() {}\n"
    result = lay_out(project, files).json("verify")
    assert_green(result, 1)
    assert result.findings("note")[0]["message"].endswith("leave out b/Cargo.toml")
    assert result.report["tools"]["rustc"][0].isdigit()


def test_the_formatter_does_not_see_what_tests_write(project):
    writes = 'def test_it():\n    open("late.py", "w").write("x=1")\n'
    files = {"pyproject.toml": "[tool.ruff.format]", "test_a.py": writes}
    result = python_project(project, files).json("verify")
    assert [*statuses(result)] == ["build", "vet", "test", "format"]
    assert (statuses(result)["format"], result.codes("note")) == ("pass", ["file-created"])


def test_a_remembered_base_that_is_missing_is_named_each_time(project):
    lay_out(project, MEMBER).json("verify", "--base", "mian")
    assert project.json("verify").codes() == ["base-unknown"]


def test_settings_above_the_worktree_do_not_hold_for_it(project):
    project.write("../ruff.toml", "[lint]")
    result = verify(shell_project(project, files={"pyproject.toml": "", "a.py": "import os\n"}))
    assert statuses(result)["vet"] == "not-configured"


def test_a_link_to_a_folder_is_not_a_source_file(project):
    (project.root / "link.py").symlink_to("m")
    assert_green(verify(shell_project(project, files={"pyproject.toml": "", "m/a.py": ""})), 1)


def test_a_module_without_tests_is_a_note_where_another_s_passed(project):
    lay_out(project, MEMBER | {"pyproject.toml": "", "a.py": "", "n/setup.py": ""})
    report = verify_worktree(load_config(project.root))
    assert (report.verdict, "did not finish" in report.summary) == ("green", False)
    assert [(each.outcome, each.message) for each in report.findings] == [
        ("note", "test (python): there are no test files"),
        ("note", "test (python in n): there are no test files"),
    ]


def test_only_the_root_lists_the_steps_that_it_does_not_have(project):
    shell_project(project, files={"pyproject.toml": "", "a.py": "", "n/setup.py": ""})
    rows = [row.split() for row in verify_worktree(load_config(project.root)).listing]
    assert [[word for word in row if not word[0].isdigit()] for row in rows] == [
        ["build", "pass", "python"],
        ["build", "pass", "python", "in", "n"],
        ["vet", "not-configured", "python"],
        ["test", "pass", "custom", "passed"],
        ["format", "not-configured", "python"],
    ]
    assert [len(row) for row in rows[:3]] == [4, 6, 3]


def test_a_test_command_answers_for_tests_in_no_module(project):
    assert verify(shell_project(project, files={"a/a_test.go": ""})).codes("note") == []


def test_each_toolchain_gets_its_own_arguments(project):
    config = "[verify.vet]\nargs = { go = ['-tags=x'], python = ['--ignore=F401'] }"
    files = {"pyproject.toml": "[tool.ruff.lint]", "a.py": "import os\n"}
    assert_green(verify(shell_project(project, "", config, files)), 1)
