"""unittest, Django's runner, and poetry's environment."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.tools import missing
from tests.verify.one_step import run_step
from tests.verify.support import (
    TOOLS,
    UNITTEST,
    assert_green,
    assert_revised,
    bare,
    change,
    lay_out,
    python_project,
    verify,
)
from truegreen.core.config import load_config
from truegreen.core.interpreter import project_python
from truegreen.verify.toolchains.task_files import calls_of

MAKEFILE = {"Makefile": "test:\n\tpython -m unittest -v\n"}
HEAD = "import os, unittest\nclass T(unittest.TestCase):\n"
OK = "    def test_ok(self): pass\n"


def unittest_step(project, body, files=None):
    base = {"pyproject.toml": "", "test_a.py": HEAD + body, **MAKEFILE}
    return run_step(project, "test", base | (files or {}))


def test_the_count_is_unittest_s_own(project):
    body = f"""{OK}
    @unittest.skip("")
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()
    def test_parts(self):
        for n in range(3):
            with self.subTest(n): n or self.skipTest("")
def load_tests(loader, tests, pattern):
    import doctest
    tests.addTests(doctest.DocTestSuite("calc"))
    return tests
"""
    ran = unittest_step(project, body, {"calc.py": '"""\n>>> 1\n1\n"""', "tests.py": UNITTEST})
    assert "Ran 6 tests" in bare(project, sys.executable, "-m", "unittest").stderr
    assert (ran.codes, [*ran.steps.counts.values()]) == ([], [5, 4, 0, 1, 1])


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (f"{OK}    def test_bad(self): self.fail()", "test-failed"),
        (f"{OK}    def test_part(self):\n        with self.subTest(): self.fail()", "test-failed"),
        (f"{OK}    def test_quits(self): os._exit(0)", "tests-unfinished"),
        (f"{OK}    @classmethod\n    def setUpClass(cls): 1 / 0", "test-failed"),
        (f"{OK}    @classmethod\n    def setUpClass(cls): raise unittest.SkipTest", "no-tests-ran"),
        ("    def test_it(self):\n        with self.subTest(): self.skipTest('')", "no-tests-ran"),
        ("    @unittest.expectedFailure\n    def test_it(self): self.fail()", "no-tests-ran"),
        (f"{OK}import not_there", "test-failed"),
        (
            f"{OK}    def test_stops(self): self._outcome.result.stop()\n{OK.replace('ok', 'z')}",
            "tests-unfinished",
        ),
    ],
)
def test_unittest_is_counted_as_strictly_as_pytest(project, body, code):
    ran = unittest_step(project, body)
    assert (ran.statuses, ran.codes[0]) == (["fail"], code)


def test_a_failure_has_its_line_and_a_folder_needs_no_init_file(project):
    ran = unittest_step(project, OK, {"tests/test_b.py": f"{HEAD}    def test_b(self): 1 / 0"})
    assert (ran.places, ran.executed) == ([("tests/test_b.py", 3)], 2)
    assert ran.message("test-failed") == "tests/test_b.py::T::test_b failed"


@pytest.mark.parametrize(
    "files",
    [{"test_b.py": "def test_bare(): pass"}, {"pytest.ini": ""}, {"Makefile": "t:\n\tpytest"}],
)
def test_pytest_stays_where_anything_needs_it(project, files):
    assert " -m pytest " in unittest_step(project, OK, files).commands[0]


def test_unittest_runs_where_pytest_is_not_installed(project):
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True
    )
    assert_green(
        verify(python_project(project, {"test_a.py": UNITTEST, ".gitignore": ".venv/"})), 1
    )


def test_a_weakened_unittest_is_revised(project):
    test = f"import calc\n{HEAD}    def test_one(self): self.assertEqual(calc.ONE, 1)\n"
    python_project(
        project, {"calc.py": "ONE = 1", "test_a.py": test, "test_b.py": UNITTEST, **MAKEFILE}
    )
    assert_revised(
        verify(change(project, {"calc.py": "ONE = 2", "test_a.py": ("Equal", "Greater")}))
    )


DJANGO = {
    "site_/__init__.py": "",
    "site_/settings.py": """
        INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
    """,
    "app/__init__.py": "",
    "app/tests.py": """
        from django.contrib.auth.models import User
        from django.test import TestCase
        class Users(TestCase):
            def test_none(self): self.assertEqual(User.objects.count(), 0)
        class More(TestCase):
            def test_made(self): User.objects.create(username="a")
    """,
}
MANAGE = """
    import os, sys
    from django.core.management import execute_from_command_line
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_.settings")
    if __name__ == "__main__":
        execute_from_command_line(sys.argv)
"""


@pytest.mark.parametrize(
    "files",
    [
        {"manage.py": MANAGE},
        {"manage.py": MANAGE, "truegreen.toml": "[verify.test]\nargs = ['--parallel=2']"},
        {"tox.ini": "[testenv]\ncommands = python -m django test --settings=site_.settings"},
    ],
)
def test_django_s_runner_is_found_and_counted(project, files):
    ran = run_step(project, "test", DJANGO | files)
    assert (ran.codes, ran.executed) == ([], 2)


def test_django_without_settings_gives_the_line_that_works(project):
    [finding] = verify(python_project(project, DJANGO)).findings()
    table, line = re.fullmatch(r"under (\S+), set (.*)", finding["fix"]).groups()
    assert_green(verify(lay_out(project, {"truegreen.toml": f"{table}\n{line}"})), 2)
    project.write("app/tests.py", project.read("app/tests.py").replace(", 0)", ", 1)"))
    assert verify(project).findings()[0]["message"] == "app/tests.py::Users::test_none failed"


def test_poetry_s_environment_is_used(project, tmp_path, monkeypatch):
    if not (TOOLS / "poetry/bin/poetry").exists():
        missing("poetry")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/poetry").symlink_to(TOOLS / "poetry/bin/poetry")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("POETRY_VIRTUALENVS_PATH", str(tmp_path / "envs"))
    monkeypatch.setenv("POETRY_VIRTUALENVS_OPTIONS_NO_PIP", "true")
    manifest = '[tool.poetry]\nname = "m"\nversion = "1"\npackage-mode = false\n'
    python_project(
        project, {"pyproject.toml": manifest, "test_a.py": f"import only_there\n{UNITTEST}"}
    )
    assert bare(project, "poetry", "env", "use", os.path.realpath(sys.executable)).returncode == 0
    [packages] = (tmp_path / "envs").glob("*/lib/*/site-packages")
    (packages / "only_there.py").touch()
    assert_green(project.json("verify"), 1)
    assert_green(project.json("verify", "--commit", "HEAD"), 1)


def test_under_pre_commit_the_user_s_venv_outranks_conda(project, tmp_path, monkeypatch):
    for name in ("hook", "mine", "conda"):
        project.write(f"../{name}/bin/python3", "").chmod(0o755)
        project.write(f"../{name}/bin/python", "")
    project.write("../mine/pyvenv.cfg", "")
    project.write("../hook/.install_state_v2", "")
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "hook"))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "hook/bin/python"))
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))
    monkeypatch.setenv(
        "PATH", ":".join(str(tmp_path / n / "bin") for n in ("hook", "mine", "conda"))
    )
    assert project_python(load_config(project.root)) == str(tmp_path / "mine/bin/python")


@pytest.mark.parametrize(
    ("tasks", "calls"),
    [
        ("lint:\n\t@$(PYTHON) -m mypy src  # types\n", [["src"]]),
        ("      - run: ruff check . && uv run --frozen mypy a \\\n  b", [["a", "b"]]),
        (
            "[testenv]\ndeps =\n    mypy\n    ruff>=1\ncommands = {envbindir}/mypy -p a",
            [["-p", "a"]],
        ),
        ('    session.run("mypy", "src")', [["src"]]),
        ("  - id: mypy\r\n", [[]]),
        ("mypy:\n\tpip install mypy\n# mypy src\n\tstubtest --mypy-config-file a", []),
    ],
)
def test_a_task_file_s_commands_are_told_from_mere_mentions(tasks, calls):
    assert calls_of("mypy", tasks) == calls
