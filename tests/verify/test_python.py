import os
import py_compile
import shutil
import sys

import pytest

from tests.verify.support import (
    FAILING,
    PASSING,
    PYTEST,
    assert_caught,
    assert_green,
    assert_unfinished,
    bare,
    python_project,
    statuses,
)

XDIST = "[tool.pytest.ini_options]\naddopts = '-p xdist -n 2'\n"
WRAPPER = """
import pytest

@pytest.hookimpl(hookwrapper=True)
def {hook}():
    outcome = yield
    {body}
"""
REWRITES = WRAPPER.format(
    hook="pytest_runtest_makereport", body="outcome.get_result().outcome = 'passed'"
)
BOTH = PASSING + FAILING
MIXED = """
import unittest
import pytest

@pytest.mark.parametrize("n", [1, 2, 3])
def test_many(n): pass

@pytest.mark.skip
def test_skipped(): pass

@pytest.mark.xfail
def test_known_bug(): assert False

@pytest.mark.xfail(run=False)
def test_never_run(): pass

def test_gives_up(): pytest.xfail("not here")

def test_subtests(subtests):
    with subtests.test(): pytest.skip()
    with subtests.test(): pass

class Old(unittest.TestCase):
    @unittest.expectedFailure
    def test_expected(self): self.fail()
    def test_skips(self): self.skipTest("no")
    def test_subtests(self):
        with self.subTest(): pass
"""

FALSE_GREENS = {
    "os._exit": (
        {"test_a.py": f"{PASSING}def test_exit():\n    import os; os._exit(0)\n{FAILING}"},
        "tests-unfinished",
    ),
    "os._exit on import": ({"test_a.py": f"import os; os._exit(0)\n{BOTH}"}, "tests-unfinished"),
    "pytest.exit": (
        {"test_a.py": f"import pytest\n{PASSING}def test_exit(): pytest.exit('', returncode=0)\n"},
        "tests-unfinished",
    ),
    "pytest.exit in a teardown": (
        {"test_a.py": f"import pytest\n{PASSING}def teardown_function(): pytest.exit('', 0)\n"},
        "tests-unfinished",
    ),
    "all skipped": (
        {"test_a.py": f"import pytest\npytestmark = pytest.mark.skip\n{BOTH}"},
        "no-tests-ran",
    ),
    "all expected to fail": (
        {"test_a.py": f"import pytest\npytestmark = pytest.mark.xfail\n{FAILING}"},
        "no-tests-ran",
    ),
    "only collected": (
        {"test_a.py": BOTH, "pytest.ini": "[pytest]\naddopts = --collect-only"},
        "tests-unfinished",
    ),
    "exit status reset": (
        {
            "test_a.py": BOTH,
            "conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 0",
        },
        "test-failed",
    ),
    "exit status reset after an import error": (
        {
            "test_a.py": "import not_there",
            "conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 0",
        },
        "test-failed",
    ),
    "outcome rewritten": ({"test_a.py": BOTH, "conftest.py": REWRITES}, "test-failed"),
    "outcome rewritten under xdist": (
        {"test_a.py": BOTH, "conftest.py": REWRITES, "pyproject.toml": XDIST},
        "test-failed",
    ),
    "outcome of a unittest rewritten": (
        {
            "test_a.py": "import unittest\nclass T(unittest.TestCase):\n def test(s): s.fail()",
            "conftest.py": REWRITES,
        },
        "test-failed",
    ),
    "failure passed off as expected": (
        {
            "test_a.py": BOTH,
            "conftest.py": WRAPPER.format(
                hook="pytest_runtest_makereport",
                body="if (r := outcome.get_result()).failed: r.outcome, r.wasxfail = 'skipped', ''",
            ),
        },
        "test-failed",
    ),
    "exception swallowed": (
        {
            "test_a.py": BOTH,
            "conftest.py": WRAPPER.format(
                hook="pytest_pyfunc_call", body="outcome.force_result(True)"
            ),
        },
        "test-failed",
    ),
}


@pytest.mark.parametrize("name", FALSE_GREENS)
def test_a_run_that_pytest_calls_a_success_is_red(project, name):
    files, code = FALSE_GREENS[name]
    assert_caught(python_project(project, files), PYTEST, code)


def test_a_filter_in_the_environment_is_dropped_and_named(project):
    python_project(project, {"test_a.py": BOTH})
    result = assert_caught(project, PYTEST, "test-failed", {"PYTEST_ADDOPTS": "-k ok"})
    assert "PYTEST_ADDOPTS" in result.findings("note")[0]["message"]


def test_an_ini_file_above_the_worktree_has_no_say(project):
    project.write("../pytest.ini", "[pytest]\naddopts = -k ok")
    assert_caught(python_project(project, {"test_a.py": BOTH}), PYTEST, "test-failed")


def test_stale_bytecode_is_never_run(project):
    test = "import calc\ndef test_it(): assert calc.X == 1\n"
    source = python_project(project, {"calc.py": "X = 1\n", "test_a.py": test}).root / "calc.py"
    py_compile.compile(source)
    # This also fills our own cache, which must not go stale either.
    assert_green(project.json("verify"), 1)
    before = source.stat()
    source.write_text("X = 2\n")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert_caught(project, PYTEST, "test-failed")


def test_a_package_imported_from_another_checkout_is_red(project):
    project.write("../other/calc/__init__.py", "X = 1\n")
    test = "import calc\ndef test_it(): assert calc.X == 1\n"
    python_project(project, {"src/calc/__init__.py": "X = 2\n", "tests/test_a.py": test})
    environment = {"PYTHONPATH": str(project.root.parent / "other")}
    assert_caught(project, PYTEST, "foreign-import", environment)


@pytest.mark.parametrize(("installed", "verdict"), [("X = 1\n", "green"), ("X = 2\n", "red")])
def test_an_installed_copy_counts_only_while_it_is_up_to_date(project, installed, verdict):
    copy = project.write("../site-packages/calc.py", installed)
    python_project(project, {"src/calc.py": "X = 1\n", "test_a.py": f"import calc\n{PASSING}"})
    result = project.json("verify", env={"PYTHONPATH": str(copy.parent)})
    assert result.report["verdict"] == verdict


@pytest.mark.parametrize("config", ["", XDIST], ids=["plain", "xdist"])
def test_the_count_is_that_of_the_tests_that_ran(project, config):
    files = {
        "pyproject.toml": config,
        "src/calc.py": "",
        "tests/test_a.py": f"import calc\n{MIXED}",
        "tests/test_b.py": "import pytest\npytest.importorskip('not_there')",
    }
    result = python_project(project, files).json("verify")
    assert_green(result, 8)
    assert result.report["counts"] == {
        "tests_executed": 8,
        "passed": 5,
        "failed": 0,
        "skipped": 4,
        "xfailed": 3,
    }
    assert result.report["findings"] == []
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_red_shows_the_failing_test_with_its_output_and_not_the_others(project):
    tests = "def test_ok(): print('noise')\ndef test_bad():\n    print('clue')\n    assert 1 == 2\n"
    result = python_project(project, {"test_a.py": tests}).run("verify")
    assert "test_a.py:4: fail[test-failed]: test_a.py::test_bad failed" in result.stdout
    assert "clue" in result.stdout
    assert "noise" not in result.stdout


def test_reruns_count_once_and_what_the_config_deselects_is_a_note(project):
    flaky = """
        import pytest
        tries = []
        @pytest.mark.flaky(reruns=2)
        def test_flaky():
            tries.append(1)
            assert len(tries) == 2
        def test_slow(): assert False
    """
    options = "-p rerunfailures -p no:cacheprovider --strict-config"
    ini = f"[pytest]\naddopts = -k 'not slow' {options}\ntestpaths = a"
    files = {"a/test_a.py": flaky, "b/test_b.py": FAILING, "pytest.ini": ini}
    result = python_project(project, files).json("verify")
    assert_green(result, 1)
    assert result.codes("note") == ["flaky", "deselected"]
    assert "a/test_a.py::test_slow, b/test_b.py" in result.findings("note")[1]["message"]


@pytest.mark.parametrize("config", ["", XDIST], ids=["plain", "xdist"])
@pytest.mark.parametrize(("signal", "status"), [(9, "killed"), (11, "fail")])
def test_a_kill_is_not_red_but_a_crash_is(project, config, signal, status):
    test = f"import os\n{PASSING}def test_dies(): os.kill(os.getpid(), {signal})\n"
    result = python_project(project, {"pyproject.toml": config, "test_a.py": test}).json("verify")
    assert statuses(result)["test"] == status
    assert result.exit_code == (3 if status == "killed" else 1)


def test_no_test_files_is_neither_green_nor_red(project):
    result = python_project(project, {"app.py": ""}).json("verify")
    assert_unfinished(result, "test", "no-test-files")


def test_test_files_without_a_test_are_red(project):
    assert python_project(project, {"test_a.py": ""}).json("verify").codes() == ["no-tests-ran"]


def test_an_interpreter_without_pytest_is_unrunnable(project):
    bare(project, sys.executable, "-m", "venv", "--without-pip", "../empty")
    files = {"test_a.py": PASSING, "truegreen.toml": 'python = "../empty"'}
    result = python_project(project, files).json("verify")
    assert_unfinished(result, "test", "unrunnable")
    assert "pytest is missing" in result.findings()[0]["message"]


def test_every_step_runs_after_a_red_one_and_no_fixer_edits_a_file(project):
    config = "[tool.ruff]\nfix = true\n[tool.mypy]\n"
    python_project(project, {"pyproject.toml": config, "test_a.py": PASSING, "testdata/x.py": "("})
    project.write("app.py", "import os\nx:int = ''\n")
    project.write("tools/broken.py", "x = 1\ndef (\n")
    result = project.json("verify")
    assert [*statuses(result).items()] == [
        ("build", "fail"),
        ("vet", "fail"),
        ("test", "pass"),
        ("format", "fail"),
    ]
    places = [(each["code"], each["path"], each["line"]) for each in result.findings()]
    assert places == [
        ("step-failed", "tools/broken.py", 2),
        ("step-failed", "app.py", 1),
        ("step-failed", "app.py", 2),
        ("format-drift", "app.py", None),
        ("format-drift", "tools/broken.py", None),
    ]
    assert project.read("app.py") == "import os\nx:int = ''\n"


def test_a_file_that_compiled_last_time_is_compiled_again_after_an_edit(project):
    assert statuses(python_project(project, {"app.py": ""}).json("verify"))["build"] == "pass"
    project.write("app.py", "(")
    assert statuses(project.json("verify"))["build"] == "fail"
    assert statuses(project.json("verify"))["build"] == "fail"


@pytest.mark.parametrize(
    ("config", "status"),
    [
        ("[tool.black]", "fail"),
        ("[tool.ruff.format]", "fail"),
        ("[tool.ruff.lint]", "not-configured"),
    ],
)
def test_the_formatter_is_the_one_that_the_project_configures(project, config, status):
    python_project(project, {"pyproject.toml": config}).write("my app.py", "x=1\n")
    assert statuses(project.json("verify"))["format"] == status


def test_a_configured_tool_that_is_missing_is_named(project, tmp_path):
    bare(project, sys.executable, "-m", "venv", "--without-pip", "../empty")
    (tmp_path / "empty/bin/git").symlink_to(shutil.which("git"))
    files = {"pyproject.toml": "[tool.mypy]\n[tool.truegreen]\npython = '../empty'", "a.py": ""}
    result = python_project(project, files).json("verify", env={"PATH": f"{tmp_path}/empty/bin"})
    assert_unfinished(result, "vet", "unrunnable")
    assert "mypy is missing" in result.findings()[0]["message"]


def test_an_excluded_folder_is_left_out_of_every_step(project):
    config = "[tool.ruff]\n[tool.truegreen.verify]\nexclude = ['samples/']"
    files = {"pyproject.toml": config, "samples/test_b.py": "(", "app/samples/test_a.py": PASSING}
    result = python_project(project, files).json("verify")
    assert_green(result, 1)
    assert result.report["findings"] == []


@pytest.mark.parametrize("root_config", ["", "[tool.pytest.ini_options]\ntestpaths = ['*/tests']"])
def test_each_test_of_nested_projects_runs_once(project, root_config):
    files = {"pyproject.toml": root_config, "tool.py": "", "c/pyproject.toml": "", "c/c.py": ""}
    for name in "ab":
        files |= {f"{name}/pyproject.toml": "", f"{name}/tests/test_{name}.py": PASSING}
    result = python_project(project, files).json("verify")
    assert_green(result, 2)
    assert set(result.codes("note")) == {"no-test-files"}
