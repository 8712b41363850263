"""Small real projects, and what the tests ask of a run."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.project import Result
from tests.support.tools import missing
from truegreen import api
from truegreen.report import render

PYTEST = [sys.executable, "-m", "pytest", "-q"]
PASSING = "def test_ok():\n    pass\n"
UNITTEST = "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): pass\n"
FAILING = "def test_bad():\n    assert 1 + 1 == 3\n"
ONE_CASE = '<testsuite><testcase name="one"/></testsuite>'
# Makes a script's `exit 1` a failure: without a report it would only be a command that did not run.
ON_FAILURE = """trap '[ $? != 1 ] || (mkdir -p out; echo "<a/>" > out/junit.xml)' EXIT"""
FAILING_SCRIPT = {"test.sh": f"{ON_FAILURE}\nexit 1"}
TOOLS = Path(__file__).parent.parent.parent / ".tools"
NODE_MODULES = TOOLS / "node/node_modules"


def lay_out(project, files):
    for name, content in files.items():
        project.write(name, content)
    project.commit()
    return project


def python_project(project, files):
    base = {"pyproject.toml": "", ".gitignore": "__pycache__/\n.pytest_cache/\n"}
    return lay_out(project, base | files)


def shell_project(project, script="", config="", files=None):
    """Its one test is a shell script, which makes it quick, and free to do anything."""
    base = {
        "test.sh": f"{ON_FAILURE}\n{script}\nmkdir -p out\necho '{ONE_CASE}' > out/junit.xml\n",
        "truegreen.toml": (
            f'[verify.test]\ncommand = ["sh", "test.sh"]\njunit = "out/junit.xml"\n{config}'
        ),
        ".gitignore": "out/\n",
        "code.txt": "one\n",
    }
    return lay_out(project, base | (files or {}))


def link_node_modules(project):
    if not (NODE_MODULES / ".bin/vitest").exists():
        missing(f"{NODE_MODULES} with jest, vitest and prettier")
    (project.root / "node_modules").symlink_to(NODE_MODULES)
    project.write(".gitignore", "node_modules\n")


def change(project, files):
    """Commits the files on a branch off main. `None` deletes one; a pair replaces text in one."""
    project.git("checkout", "-qB", "work")
    for name, content in files.items():
        if content is None:
            project.git("rm", "-qr", name)
        elif isinstance(content, tuple):
            assert content[0] in project.read(name)
            project.write(name, project.read(name).replace(*content))
        else:
            project.write(name, content)
    project.commit()
    return project


def assert_revised(result, code="test-revised"):
    assert (result.exit_code, result.report["verdict"]) == (3, "green-revised"), result.stdout
    assert {*result.codes()} == {code}, result.stdout
    return result.findings()[0]


def bare(project, *command, env=None):
    """The runner by itself."""
    environment = os.environ | (env or {})
    return subprocess.run(
        command, cwd=project.root, env=environment, capture_output=True, text=True
    )


def verify(project, folder=".", **options):
    """What `verify --json` gives, without the time that a new process takes."""
    return as_result(api.verify_worktree(api.load_config(project.root / folder), **options))


def status(project, **options):
    return as_result(api.verify_status(api.load_config(project.root), **options))


def as_result(report):
    return Result(report.exit_code, render(report, "json"), "")


def statuses(result):
    return {step["name"]: step["status"] for step in result.report["steps"]}


def assert_caught(project, command, code, env=None):
    """The bare runner exits 0, and verify's test step is red for the reason `code`."""
    alone = bare(project, *command, env=env)
    assert alone.returncode == 0, alone.stdout + alone.stderr
    result = project.json("verify", env=env)
    assert (result.exit_code, result.report["verdict"]) == (1, "red"), result.stdout
    assert "fail" in [step["status"] for step in result.report["steps"] if step["name"] == "test"]
    assert code in result.codes("fail"), result.stdout
    return result


def assert_green(result, tests):
    assert (result.exit_code, result.report["verdict"]) == (0, "green"), result.stdout
    assert result.report["tests_executed"] == tests


def assert_unfinished(result, step, status):
    assert (result.exit_code, result.report["verdict"]) == (3, "unmeasured"), result.stdout
    assert statuses(result)[step] == status
    assert f"{step} did not finish: {status}" in result.report["summary"]
    assert all(finding["fix"] for finding in result.findings("unmeasured"))
