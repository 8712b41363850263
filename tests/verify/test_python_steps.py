"""When each step of a Python project runs its tool, with what, and how it reads the exit code."""

import os
import shlex

import pytest

from tests.verify.one_step import run_step
from tests.verify.support import FAILING, PASSING, UNITTEST

# An interpreter that cannot start, for tests that ask no more than what is run.
NO_PYTHON = {"truegreen.toml": "python = 'env/python'\n", "env/python": ""}


def python_step(project, name, files):
    return run_step(project, name, {"pyproject.toml": "", **files})


def test_only_sources_are_compiled_and_only_once(project):
    assert python_step(project, "build", {"a.py": "", "notes.txt": "("}).statuses == ["pass"]
    again = run_step(project, "build", {})
    assert (again.statuses, again.commands) == (["pass"], [])


@pytest.mark.parametrize(("source", "line"), [(b"x = 1\ndef (\n", 2), (b"# coding: none\n", 1)])
def test_a_file_that_does_not_compile_is_named_with_a_line(project, source, line):
    assert python_step(project, "build", {"a.py": source}).places == [("a.py", line)]


@pytest.mark.parametrize(
    ("files", "runs"),
    [
        ({"a.py": UNITTEST, "latest.py": UNITTEST, "testing.py": ""}, []),
        ({"a.py": "", "pytest.ini": ""}, ["."]),
        ({"a.py": "", "truegreen.toml": "[verify.test]\nargs = ['a.py']"}, ["."]),
        ({"m/setup.py": "", "pytest.ini": "[pytest]\npython_files = check_*.py"}, []),
        (
            {
                "m/setup.py": "",
                "m/x/check_a.py": "",
                "tox.ini": "[pytest]\npython_files =\n  a.py\n  check_*.py",
            },
            ["m"],
        ),
        (
            {
                "m/setup.py": "",
                "m/tests.py": UNITTEST,
                "pyproject.toml": "[tool.pytest.ini_options]\npython_files = ['tests.py']",
            },
            ["m"],
        ),
    ],
)
def test_pytest_starts_only_where_it_could_collect_something(project, files, runs):
    config = NO_PYTHON["truegreen.toml"] + files.get("truegreen.toml", "")
    ran = python_step(project, "test", NO_PYTHON | files | {"truegreen.toml": config})
    assert [each.folder for each in ran.steps.records if each.commands] == runs
    assert set(ran.statuses) == {"unrunnable" if runs else "no-test-files"}


SETS_STATUS = "def pytest_sessionfinish(session): session.exitstatus = {}"
IMITATES = (
    "import os\nos.write(1, b'python: No module named pytest\\n')\nos.write(1, b'unrecognized"
    " arguments\\n')"
)


@pytest.mark.parametrize(
    ("files", "codes"),
    [
        ({"test_a.py": "import pytest\npytest.importorskip('not_there')"}, ["no-tests-ran"]),
        ({"test_a.py": PASSING, "conftest.py": SETS_STATUS.format(5)}, ["step-failed"]),
        ({"test_a.py": PASSING, "pytest.ini": "[pytest]\naddopts = --cov"}, ["unrunnable"]),
        ({"test_a.py": PASSING, "conftest.py": "raise ValueError"}, ["step-failed"]),
        ({"test_a.py": PASSING, "pytest.ini": "[pytest]\naddopts = -p no:legacypath"}, []),
        ({"test_a.py": FAILING, "tests.py": UNITTEST}, ["test-failed", "deselected"]),
        ({"test_a.py": "(", "tests.py": UNITTEST}, ["test-failed"]),
        ({"tests.py": UNITTEST, "pytest.ini": ""}, ["unrunnable", "deselected"]),
        (
            {"test_a.py": PASSING, "conftest.py": IMITATES, "pytest.ini": "[pytest]\naddopts = -s"},
            [],
        ),
        (
            {"a.py": PASSING, "tests.py": UNITTEST, "pytest.ini": "[pytest]\npython_files = a.py"},
            ["deselected"],
        ),
        (
            {
                "test_a.py": PASSING,
                "tests.py": UNITTEST,
                "pytest.ini": "[pytest]\npython_files = a.py",
            },
            ["deselected", "no-tests-ran"],
        ),
    ],
)
def test_pytest_s_exit_code_is_read_with_what_it_collected(project, files, codes):
    ran = python_step(project, "test", files)
    assert ran.codes == codes
    if "deselected" in codes:
        assert ran.message("deselected").endswith(("out tests.py", "out test_a.py, tests.py"))


def test_a_member_s_tests_that_the_root_has_run_are_not_run_again(project):
    ini = "[pytest]\npython_files = tests.py\ntestpaths = m/tests.py"
    ran = python_step(
        project, "test", {"pytest.ini": ini, "a.py": "", "m/setup.py": "", "m/tests.py": UNITTEST}
    )
    assert (ran.statuses, ran.executed) == (["pass"], 1)


@pytest.mark.parametrize(
    ("ini", "root", "outermost"), [(None, "m", "."), (".", ".", "."), ("m", "m", "m")]
)
def test_pytest_is_pinned_to_the_ini_file_and_told_what_is_excluded(project, ini, root, outermost):
    config = f"{NO_PYTHON['truegreen.toml']}[verify]\nexclude = ['m/a/', 'b', '**/c']"
    files = NO_PYTHON | {"m/setup.py": "", "m/test_a.py": "", "truegreen.toml": config}
    files |= {f"{ini}/pytest.ini": ""} if ini else {}
    words = shlex.split(run_step(project, "test", files).commands[0])
    assert f"--rootdir={project.root / root}" in words
    assert f"--confcutdir={project.root / outermost}" in words
    assert (str(project.root / ini / "pytest.ini") if ini else os.devnull) in words
    globs = [word.partition("=")[2] for word in words if word.startswith("--ignore-glob")]
    assert globs == ["a", "**/c", "*/testdata"]


def environment_of_tests(project, files):
    """Starts a script in place of the interpreter, which saves its environment."""
    project.write("../env/bin/python", '#!/bin/sh\nexport -p > "$0.env"; exit 1').chmod(0o755)
    base = {"truegreen.toml": "python = '../env'", "test_a.py": ""}
    python_step(project, "test", base | files)
    words = shlex.split(project.read("../env/bin/python.env"))
    return dict(word.split("=", 1) for word in words if "=" in word)


@pytest.mark.parametrize(("before", "after"), [("/a", "{}:/a"), ("/a:{}", "/a:{}")])
def test_the_environment_s_programs_are_on_the_tests_path(project, monkeypatch, before, after):
    programs = project.root / "../env/bin"
    monkeypatch.setenv("PATH", before.format(programs))
    assert environment_of_tests(project, {})["PATH"] == after.format(programs)


LIBRARY = "../env/lib/python3/site-packages/_pytest"


@pytest.mark.parametrize(
    ("names", "has_own_cache"),
    [
        ([], False),
        ([f"{LIBRARY}/__pycache__/a.pyc", "gone/__pycache__/a.pyc"], False),
        ([f"{LIBRARY}/a.py"], True),
        (["app/a.py", "app/__pycache__/a.pyc"], True),
    ],
)
def test_bytecode_goes_to_a_cache_of_our_own_or_nowhere(project, names, has_own_cache):
    found = environment_of_tests(project, dict.fromkeys(names, ""))
    assert bool(found["PYTHONPYCACHEPREFIX"]) == has_own_cache
    assert bool(found["PYTHONDONTWRITEBYTECODE"]) != has_own_cache


@pytest.mark.parametrize("folder", ["env", "elsewhere"])
def test_mypy_from_another_environment_is_told_the_project_s(project, monkeypatch, folder):
    # Neither can start, so only the command is seen.
    for each in {folder, "elsewhere"}:
        project.write(f"{each}/mypy", "").chmod(0o755)
    monkeypatch.setenv("PATH", str(project.root / "elsewhere"))
    ran = python_step(project, "vet", NO_PYTHON | {"mypy.ini": "[mypy]", "a.py": ""})
    words = shlex.split(ran.commands[0])
    assert words[0] == str(project.root / folder / "mypy")
    assert (f"--python-executable={project.root}/env/python" in words) == (folder != "env")


def test_ruff_leaves_out_what_is_excluded(project):
    files = {"ruff.toml": "", "truegreen.toml": "[verify]\nexclude = ['./samples']"}
    ran = python_step(project, "vet", files | {"a.py": "", "samples/b.py": "import os"})
    assert ran.statuses == ["pass"]


@pytest.mark.parametrize(("table", "command"), [("ruff.format", "ruff format"), ("black", "black")])
def test_drift_names_the_formatter_and_a_missing_one_is_named(project, monkeypatch, table, command):
    files = {"pyproject.toml": f"[tool.{table}]", "a.py": "x=1\n"}
    [finding] = python_step(project, "format", files).findings
    assert (finding.path, finding.fix) == ("a.py", f"format it with `{command}`")
    monkeypatch.setenv("PATH", "/nowhere")
    assert python_step(project, "format", files | NO_PYTHON).codes == ["missing-tool"]


DECLARED = {"pyproject.toml": "[project]\nname = 'a'\ndependencies = ['PyAbsent >= 2']\n"}
IMPORTS = "import absent\ndef test_a(): pass\n"


@pytest.mark.parametrize(
    ("files", "code"),
    [
        (DECLARED | {"test_a.py": IMPORTS}, "missing-tool"),
        (DECLARED | {"test_a.py": "def test_a():\n    import absent\n"}, "missing-tool"),
        (DECLARED | {"conftest.py": "import absent", "test_a.py": IMPORTS}, "missing-tool"),
        ({"requirements.txt": "absent==1\r\n", "test_a.py": IMPORTS}, "missing-tool"),
        ({"requirements.txt": "other==1\n", "test_a.py": IMPORTS}, "test-failed"),
        (DECLARED | {"test_a.py": "def test_a():\n    import json.absent\n"}, "test-failed"),
        (DECLARED | {"test_a.py": IMPORTS, "test_b.py": "def test_b(:"}, "test-failed"),
    ],
)
def test_a_declared_dependency_that_is_not_installed_is_not_red(project, files, code):
    assert set(python_step(project, "test", files).codes) == {code}
