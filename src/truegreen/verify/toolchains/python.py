"""Python: compiling every file, ruff and mypy, a test runner, and ruff's formatter or black."""

import fnmatch
import os
import re
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path
from posixpath import basename, dirname, normpath, relpath, split

from msgspec.structs import replace

from truegreen.core.interpreter import project_python
from truegreen.core.wording import some_of
from truegreen.verify.format_drift import Drift, drift_named
from truegreen.verify.project import Module, ancestors
from truegreen.verify.record import RecordStore, digest
from truegreen.verify.results.events import RUNNER_PROBES, probe_environment, read_events
from truegreen.verify.results.judge import judge_tests
from truegreen.verify.results.model import Results
from truegreen.verify.step_run import CommandOutput, StepRun
from truegreen.verify.toolchains.manifests import read_if_there
from truegreen.verify.toolchains.python_config import (
    PythonConfig,
    pytest_config,
    pytest_file_patterns,
    settings_by_step,
    with_settings_of,
)
from truegreen.verify.toolchains.python_doctests import examples_in, with_examples_of
from truegreen.verify.toolchains.python_requirements import uninstalled
from truegreen.verify.toolchains.python_unittest import UnittestSuite
from truegreen.verify.toolchains.task_files import TASK_FILES
from truegreen.verify.toolchains.toolchain import INLINE_TESTS, WHOLE_VALUE, Toolchain

_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$")
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt", "Pipfile")
# What unittest and Django look for. pytest passes over `tests.py` and `testfoo.py`.
_UNITTEST_FILE = re.compile(r"(?:^|/)test[^/]*\.py$")
# ruff before and after it gave its formatter diagnostics, and black.
_UNFORMATTED = (
    r"[Ww]ould reformat:? (.*)|error: Failed to parse (.*?):(?:\d+|cell)|error: cannot \w+:? (.*?):"
    r"|(.*?):(?:cell \d+:)?\d+:\d+: (?:unformatted|invalid-syntax)"
)
_PLAIN_TEXT = {"NO_COLOR": "1", "FORCE_COLOR": "", "CLICOLOR_FORCE": ""}


class Python(Toolchain):
    manifests = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "pytest.toml")
    suffixes = (".py",)
    test_files = _TEST_FILE.pattern
    test_titles = r"^[ \t]*(?:async )?def (test\w*)"
    config_files = {
        r"conftest\.py|\.?pytest\.(?:ini|toml)|\.coveragerc|runtests\.py": ("test",),
        r"\.?ruff\.toml": ("vet", "format"),
        r"\.?mypy\.ini|\.flake8|\.pylintrc|pyrightconfig\.json|\.isort\.cfg": ("vet",),
    }
    mixed_files = rf"pyproject\.toml|setup\.cfg|{TASK_FILES}|\.github/workflows/.*|.*\.py"
    env_filters = dict.fromkeys(("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTHONOPTIMIZE"), WHOLE_VALUE)
    runs_nested_tests = True

    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self._config = PythonConfig(module)
        self._sources = [name for name in module.files if name.endswith(".py")]

    @classmethod
    def find_folders(cls, root: Path, files: Collection[str]) -> set[str]:
        """Requirements or a manage.py will do too. Below the root they need tests beside them."""
        found = super().find_folders(root, files)
        lists = [split(path) for path in files if path.endswith((*_REQUIREMENTS, "manage.py"))]
        for folder in sorted({f for f, name in lists if name in (*_REQUIREMENTS, "manage.py")}):
            inside = (path for path in files if path.startswith(f"{folder}/"))
            if not folder:
                found.add(".")
            elif found.isdisjoint(ancestors(folder)) and any(
                _TEST_FILE.search(path) or path.endswith("/tests.py") for path in inside
            ):
                found.add(folder)
        return found

    def has_work(self) -> bool:
        # The root of a workspace has no code, but may have the settings for all of its members.
        return bool(self._sources) or (
            bool(self.module.nested) and PythonConfig(replace(self.module, depth=1)).has_tools
        )

    @classmethod
    def is_test_file(cls, path: str, text: str) -> bool:
        has_methods = re.search(r"^[ \t]+(?:async )?def test", text, re.MULTILINE)
        return bool(_TEST_FILE.search(path) or (_UNITTEST_FILE.search(path) and has_methods))

    @classmethod
    def checks_in(cls, name: str, text: str) -> dict[str, object]:
        if name.endswith(".py") and not re.fullmatch(TASK_FILES, name):
            return {
                INLINE_TESTS: {
                    (owner, each) for owner, found in examples_in(text).items() for each in found
                }
            }
        return settings_by_step(name, text)

    @classmethod
    def graft(cls, name: str, text: str, donor: str) -> str:
        if name.endswith(".py") and not re.fullmatch(TASK_FILES, name):
            return with_examples_of(text, donor)
        return with_settings_of(text, donor) if name == "pyproject.toml" else donor

    @classmethod
    def checkout_environment(
        cls, modules: list[Module], inherited: dict[str, str]
    ) -> dict[str, str]:
        """An editable install leads to the worktree, and `uv run` would redirect it for good."""
        folders = [
            str(folder)
            for module in modules
            for folder in (
                module.path / "src",
                module.path / "lib",
                module.path / "python",
                module.path,
            )
            if not (folder / "__init__.py").exists()
            and any(folder.glob("*/*.py")) | any(folder.glob("*.py"))
        ]
        path = os.pathsep.join(filter(None, [*folders, inherited.get("PYTHONPATH")]))
        return {"PYTHONPATH": path, "UV_NO_SYNC": "1"}

    def other_checks(self) -> dict[str, str]:
        return self._config.other_checks

    @staticmethod
    def stands_alone(root: Path, folder: str, outer: list[str]) -> bool:
        """Inside a package `setup.py` is only a name, and among tests a manifest is a sample."""
        if not outer:
            return True
        is_sample = {"test", "tests"} & set(relpath(folder, outer[0]).split("/"))
        return not is_sample and not (root / folder / "__init__.py").exists()

    def build(self, step: StepRun) -> None:
        python, cache = self._python(step), RecordStore(step.project.cache)
        memory = f"compiled-{digest([self.module.folder, os.path.realpath(python)])[:16]}.json"
        compiled = cache.load(memory, dict[str, int]) or {}
        times = {name: step.project.files[self.module.from_root(name)] for name in self._sources}
        pending = [name for name, time in times.items() if compiled.get(name) != time]
        step.is_measured = True
        if pending:
            names = step.scratch / "sources"
            names.write_bytes(os.fsencode("\0".join(pending)))
            step.check([python, "-I", str(RUNNER_PROBES / "_truegreen_compile.py"), str(names)])
            if step.status == "pass":
                cache.save(memory, times)

    def vet(self, step: StepRun) -> None:
        arguments = step.arguments
        if self._config.ruff is not None:
            excluded = [f"./{each}" for each in self._excluded(step)]
            skips = [f"--extend-exclude={each}" for each in (*excluded, "testdata", "vendor")]
            if ruff := self._tool(step, "ruff"):
                command = [ruff, "check", "--no-fix", "--no-fix-only", *skips, *arguments]
                command += self._config.paths_for("ruff check") or ["."]
                step.check(command, self._ruff_environment(step))
            arguments = []
        targets = self._config.mypy_targets
        if targets is not None and (mypy := self._tool(step, "mypy")):
            python, cache = self._python(step), step.project.cache / "mypy" / self.module.folder
            if dirname(mypy) != dirname(python):
                arguments = [f"--python-executable={python}", *arguments]
            step.check([mypy, f"--cache-dir={cache}", *arguments, *targets], _PLAIN_TEXT)

    def test(self, step: StepRun) -> Results | None:
        names = [name for name in self._sources if "test" in name and self._holds_tests(name)]
        paths = [*map(self.module.from_root, names)]
        if paths and step.project.tested.issuperset(paths):
            return None
        step.remove_filters(self.env_filters)
        ini = pytest_config(self.module.path, step.project.top)
        suite = UnittestSuite(self.module, names, self._config.tasks)
        is_all_collected = all(map(_TEST_FILE.search, names))
        if not ini and suite.can_run and (suite.is_preferred or not is_all_collected):
            return self._run_unittest(step, suite, paths)
        if not (any(map(_TEST_FILE.search, names)) or step.arguments or self._may_collect(ini)):
            _stop_for_uncollected(step, paths)
            return judge_tests(step, Results())
        python = self._python(step)
        command = [python, "-m", "pytest", *self._pytest_options(step, ini), *step.arguments]
        output = step.run(command, self._test_environment(step))
        if output.code == 1 and re.search(r"\A.*: No module named pytest$", output.tail, re.M):
            if not ini and suite.can_run and not step.arguments:
                return self._run_unittest(step, suite, paths)
            step.lacks("pytest", f"install it for {python}")
        elif output.code == 4 and re.search("unrecognized arguments|required plugins", output.tail):
            step.stop("unrunnable", "pytest lacks a plugin or an option", output=output.tail)
        return self._judge(step, output, paths)

    def _run_unittest(self, step: StepRun, suite: UnittestSuite, paths: list[str]) -> Results:
        arguments = suite.arguments(step)
        if arguments is None:
            return Results()
        python = self._python(step)
        command = [python, "-m", "_truegreen_unittest", *arguments]
        output = step.run(command, self._test_environment(step))
        if (
            output.code
            and suite.is_django
            and re.search("No module named '?django\\b(?!\\.)", output.tail)
        ):
            step.lacks("django", f"install it for {python}")
        return self._judge(step, output, paths)

    def _judge(self, step: StepRun, output: CommandOutput, paths: list[str]) -> Results:
        results = read_events(step)
        # pytest reports nothing if a conftest.py does not import.
        failures = [x.output for x in results.failures] or [output.tail] * bool(output.code)
        if not step.stopped and (missing := uninstalled(self.module, failures)):
            fix = f"install the project's dependencies for {self._python(step)}"
            step.lacks(f"the dependency {some_of(missing)}", fix)
            return Results()
        has_named_files = any(map(_TEST_FILE.search, paths))
        if not results.unfinished and not results.errors:
            results.deselected += [path for path in paths if path not in step.project.tested]
            if not has_named_files and not results.has_test_files:
                _stop_for_uncollected(step, paths)
        results.has_test_files |= has_named_files
        # Exit code 5 only says that no test was collected, which the results show.
        code = 0 if output.code == 5 and not results.executed else output.code
        return judge_tests(step, results, code, output.tail)

    def format(self, step: StepRun) -> Drift:
        name = self._config.formatter
        tool = name and self._tool(step, name)
        if not name or not tool:
            return Drift()
        task = ["format"] if name == "ruff" else []
        environment = self._ruff_environment(step)
        environment["BLACK_CACHE_DIR"] = str(step.project.cache / "black")
        paths = self._config.paths_for(" ".join([name, *task])) or ["."]
        output = step.run([tool, *task, "--check", *step.arguments, *paths], environment)
        return drift_named(step, output, _UNFORMATTED, "ruff format" if task else "black")

    def _may_collect(self, ini: Path | None) -> bool:
        """An ini file that is shared with other modules has to name a file of this one."""
        if ini is None:
            return False
        names = [basename(name) for name in self._sources]
        return ini.parent == self.module.path or any(
            fnmatch.filter(names, basename(pattern)) for pattern in pytest_file_patterns(ini)
        )

    def _holds_tests(self, name: str) -> bool:
        """Only a name that pytest does not collect, such as `tests.py`, needs a look inside."""
        if _TEST_FILE.search(name) or not _UNITTEST_FILE.search(name):
            return bool(_TEST_FILE.search(name))
        return bool(self.titles_in(read_if_there(self.module.path / name)))

    def _python(self, step: StepRun) -> str:
        config = step.project.origin or step.project.config
        return project_python(config, config.root / self.module.folder)

    def _tool(self, step: StepRun, name: str) -> str | None:
        python = self._python(step)
        found = shutil.which(name, path=dirname(python)) or shutil.which(name)
        if found is None:
            step.lacks(name, f"the project configures {name}: install it for {python}")
        return found

    def _excluded(self, step: StepRun) -> list[str]:
        """The `exclude` patterns that reach into this module, as seen from it."""
        inside = "" if self.module.folder == "." else f"{self.module.folder}/"
        patterns = [normpath(each.strip().strip("/")) for each in step.project.settings.exclude]
        return [each.removeprefix(inside) for each in patterns if each.startswith((inside, "**"))]

    def _ruff_environment(self, step: StepRun) -> dict[str, str]:
        # The linter and the formatter run at once, and would overwrite each other's entries.
        cache = str(step.project.cache / f"ruff-{step.name}")
        return {**_PLAIN_TEXT, "RUFF_CACHE_DIR": cache, "RUFF_OUTPUT_FORMAT": "concise"}

    def _pytest_options(self, step: StepRun, ini: Path | None) -> list[str]:
        """Pinned, or pytest would take an ini file or a conftest.py from above the worktree."""
        root = ini.parent if ini else self.module.path
        outermost = root if ini else step.project.config.root
        return [
            *("-p", "_truegreen_pytest", "-c", str(ini or os.devnull)),
            *(f"--rootdir={root}", f"--confcutdir={outermost}"),
            # An empty cache gives `--last-failed` and its kin nothing to narrow the run by.
            *("-o", f"cache_dir={step.scratch / 'pytest'}"),
            # Against the base, one failure must not hide the next.
            *(["--maxfail=0", "--continue-on-collection-errors"] if step.project.origin else []),
            *(f"--ignore={folder}" for folder in self.module.nested),
            *(f"--ignore-glob={pattern}" for pattern in (*self._excluded(step), "*/testdata")),
        ]

    def _test_environment(self, step: StepRun) -> dict[str, str]:
        inherited = step.environment | step.settings.env
        python_path = filter(None, [inherited.get("PYTHONPATH"), str(RUNNER_PROBES)])
        # Tests find the environment's own programs, as they would with it activated.
        path = inherited.get("PATH", os.defpath).split(os.pathsep)
        programs = dirname(self._python(step))
        return {
            "PATH": os.pathsep.join(path if programs in path else [programs, *path]),
            "PYTHONPATH": os.pathsep.join(python_path),
            **probe_environment(step),
            **self._bytecode_settings(step),
        }

    def _bytecode_settings(self, step: StepRun) -> dict[str, str]:
        """Bytecode in the tree may be stale, so it is never read, and none is written there.

        A cache of our own has to compile every library once more. So it is used only if the tree
        has bytecode, or the libraries have none yet, as after an install by uv.
        """
        folders = {name.rpartition("/")[0] for name in step.project.files if name.endswith(".py")}
        root = step.project.config.root
        is_needed = any(os.path.isdir(f"{root}/{folder}/__pycache__") for folder in folders)
        installed = Path(self._python(step)).parent.parent.glob("lib/*/site-packages/_pytest")
        is_needed |= any(not (each / "__pycache__").exists() for each in installed)
        cache = step.project.cache / "bytecode"
        # What was imported from temporary folders and scratch checkouts would pile up.
        temporary = cache / os.path.realpath(tempfile.gettempdir()).lstrip("/")
        for folder in (*temporary.glob("pytest-of-*"), *temporary.glob("truegreen-checkout-*")):
            if not step.project.top.is_relative_to(Path("/", folder.relative_to(cache))):
                shutil.rmtree(folder, ignore_errors=True)
        return {
            "PYTHONPYCACHEPREFIX": str(cache) if is_needed else "",
            "PYTHONDONTWRITEBYTECODE": "" if is_needed else "1",
        }


def _stop_for_uncollected(step: StepRun, files: list[str]) -> None:
    if files and step.project.only is None:
        fix = (
            "add the name to pytest's `python_files` (Django also needs pytest-django), "
            "or set `command` and `junit` under [verify.test]"
        )
        step.stop("unrunnable", f"pytest does not collect {some_of(files)}", fix)
