"""Python: compiling every file, ruff and mypy, pytest, and ruff's formatter or black."""

import fnmatch
import os
import re
import shutil
from pathlib import Path
from posixpath import basename, dirname, normpath, relpath
from typing import ClassVar

from truegreen.core.interpreter import project_python
from truegreen.core.wording import some_of
from truegreen.verify.format_drift import Drift, drift_named
from truegreen.verify.project import Module
from truegreen.verify.record import RecordStore, digest
from truegreen.verify.results.events import RUNNER_PROBES, events_file, read_events
from truegreen.verify.results.judge import judge_tests
from truegreen.verify.results.model import Results
from truegreen.verify.step_run import StepRun
from truegreen.verify.toolchains import TEST_FILES
from truegreen.verify.toolchains.manifests import read_if_there
from truegreen.verify.toolchains.python_config import (
    PythonConfig,
    pytest_config,
    pytest_file_patterns,
)

_TEST_FILE = re.compile(TEST_FILES["python"])
# What unittest and Django look for. pytest passes over `tests.py` and `testfoo.py`.
_UNITTEST_FILE = re.compile(r"(?:^|/)test[^/]*\.py$")
# ruff before and after it gave its formatter diagnostics, and black.
_UNFORMATTED = (
    r"[Ww]ould reformat:? (.*)|error: Failed to parse (.*?):(?:\d+|cell)|error: cannot \w+:? (.*?):"
    r"|(.*?):(?:cell \d+:)?\d+:\d+: (?:unformatted|invalid-syntax)"
)
_PLAIN_TEXT = {"NO_COLOR": "1", "FORCE_COLOR": "", "CLICOLOR_FORCE": ""}


class Python:
    # The interpreter is the project's own, and there always is one.
    program: ClassVar[str | None] = None

    def __init__(self, module: Module) -> None:
        self._module = module
        self._config = PythonConfig(module)
        self._sources = [name for name in module.files if name.endswith(".py")]

    @staticmethod
    def stands_alone(root: Path, folder: str, outer: list[str]) -> bool:
        """Inside a package `setup.py` is only a name, and among tests a manifest is a sample."""
        if not outer:
            return True
        is_sample = {"test", "tests"} & set(relpath(folder, outer[0]).split("/"))
        return not is_sample and not (root / folder / "__init__.py").exists()

    def build(self, step: StepRun) -> None:
        python, cache = self._python(step), RecordStore(step.project.cache)
        memory = f"compiled-{digest([self._module.folder, os.path.realpath(python)])[:16]}.json"
        compiled = cache.load(memory, dict[str, int]) or {}
        times = {name: step.project.files[self._module.from_root(name)] for name in self._sources}
        pending = [name for name, time in times.items() if compiled.get(name) != time]
        step.is_measured = True
        if pending:
            names = step.project.scratch / "sources"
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
                command = [ruff, "check", "--no-fix", "--no-fix-only", *skips, *arguments, "."]
                step.check(command, self._ruff_environment(step))
            arguments = []
        targets = self._config.mypy_targets
        if targets is not None and (mypy := self._tool(step, "mypy")):
            python, cache = self._python(step), step.project.cache / "mypy" / self._module.folder
            if dirname(mypy) != dirname(python):
                arguments = [f"--python-executable={python}", *arguments]
            step.check([mypy, f"--cache-dir={cache}", *arguments, *targets], _PLAIN_TEXT)

    def test(self, step: StepRun) -> Results | None:
        likely = [name for name in self._sources if "test" in name]
        files = [self._module.from_root(name) for name in likely if _TEST_FILE.search(name)]
        others = [self._module.from_root(name) for name in likely if self._is_for_unittest(name)]
        ini = pytest_config(self._module.path, step.project.top)
        if (files or others) and step.project.tested.issuperset(files + others):
            return None
        if not (files or step.arguments or (ini and self._may_collect(ini))):
            _stop_for_uncollected(step, others)
            return judge_tests(step, Results())
        step.scrub()
        python, events = self._python(step), events_file(step)
        command = [python, "-m", "pytest", *self._pytest_options(step, ini), *step.arguments]
        output = step.run(command, self._pytest_environment(step, events))
        results = read_events(step, events)
        if output.code == 1 and re.search(r"\A.*: No module named pytest$", output.tail, re.M):
            step.lacks("pytest", f"install it for {python}")
        elif output.code == 4 and re.search("unrecognized arguments|required plugins", output.tail):
            step.stop("unrunnable", "pytest lacks a plugin or an option", output=output.tail)
        if not results.unfinished and not results.errors:
            results.deselected += [n for n in files + others if n not in step.project.tested]
            if not files and not results.has_test_files:
                _stop_for_uncollected(step, others)
        results.has_test_files |= bool(files)
        # pytest's 5 only says that it collected nothing, which the results shows.
        code = 0 if output.code == 5 and not results.executed else output.code
        return judge_tests(step, results, code, output.tail)

    def format(self, step: StepRun) -> Drift:
        name = self._config.formatter
        tool = name and self._tool(step, name)
        if not tool:
            return Drift()
        task = ["format"] if name == "ruff" else []
        environment = self._ruff_environment(step)
        environment["BLACK_CACHE_DIR"] = str(step.project.cache / "black")
        output = step.run([tool, *task, "--check", *step.arguments, "."], environment)
        return drift_named(step, output, _UNFORMATTED, "ruff format" if task else "black")

    def _may_collect(self, ini: Path) -> bool:
        """An ini file that is shared with other modules has to name a file of this one."""
        names = [basename(name) for name in self._sources]
        return ini.parent == self._module.path or any(
            fnmatch.filter(names, basename(pattern)) for pattern in pytest_file_patterns(ini)
        )

    def _is_for_unittest(self, name: str) -> bool:
        if _TEST_FILE.search(name) or not _UNITTEST_FILE.search(name):
            return False
        source = read_if_there(self._module.path / name)
        return bool(re.search(r"^[ \t]*(?:async )?def test", source, re.MULTILINE))

    def _python(self, step: StepRun) -> str:
        return project_python(step.project.config, self._module.path)

    def _tool(self, step: StepRun, name: str) -> str | None:
        python = self._python(step)
        found = shutil.which(name, path=dirname(python)) or shutil.which(name)
        if found is None:
            step.lacks(name, f"the project configures {name}: install it for {python}")
        return found

    def _excluded(self, step: StepRun) -> list[str]:
        """The `exclude` patterns that reach into this module, as seen from it."""
        inside = "" if self._module.folder == "." else f"{self._module.folder}/"
        patterns = [normpath(each.strip().strip("/")) for each in step.project.settings.exclude]
        return [each.removeprefix(inside) for each in patterns if each.startswith((inside, "**"))]

    def _ruff_environment(self, step: StepRun) -> dict[str, str]:
        # The linter and the formatter run at once, and would overwrite each other's entries.
        cache = str(step.project.cache / f"ruff-{step.name}")
        return {**_PLAIN_TEXT, "RUFF_CACHE_DIR": cache, "RUFF_OUTPUT_FORMAT": "concise"}

    def _pytest_options(self, step: StepRun, ini: Path | None) -> list[str]:
        """Pinned, or pytest would take an ini file or a conftest.py from above the worktree."""
        root = ini.parent if ini else self._module.path
        outermost = root if ini else step.project.config.root
        return [
            *("-p", "_truegreen_pytest", "-c", str(ini or os.devnull)),
            *(f"--rootdir={root}", f"--confcutdir={outermost}"),
            # An empty cache gives `--last-failed` and its kin nothing to narrow the run by.
            *("-o", f"cache_dir={step.project.scratch / 'pytest' / self._module.folder}"),
            *(f"--ignore={folder}" for folder in self._module.nested),
            *(f"--ignore-glob={pattern}" for pattern in (*self._excluded(step), "*/testdata")),
        ]

    def _pytest_environment(self, step: StepRun, events: Path) -> dict[str, str]:
        inherited = step.environment | step.settings.env
        python_path = filter(None, [inherited.get("PYTHONPATH"), str(RUNNER_PROBES)])
        # Tests find the environment's own programs, as they would with it activated.
        path = inherited.get("PATH", os.defpath).split(os.pathsep)
        programs = dirname(self._python(step))
        return {
            "PATH": os.pathsep.join(path if programs in path else [programs, *path]),
            "PYTHONPATH": os.pathsep.join(python_path),
            "TRUEGREEN_EVENTS": str(events),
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
        # What tests import from their temporary folders would pile up.
        for folder in cache.glob("tmp/pytest-of-*"):
            shutil.rmtree(folder, ignore_errors=True)
        return {
            "PYTHONPYCACHEPREFIX": str(cache) if is_needed else "",
            "PYTHONDONTWRITEBYTECODE": "" if is_needed else "1",
        }


def _stop_for_uncollected(step: StepRun, files: list[str]) -> None:
    if files:
        fix = (
            "add the name to pytest's `python_files` (Django also needs pytest-django), "
            "or set `command` and `junit` under [verify.test]"
        )
        step.stop("unrunnable", f"pytest does not collect {some_of(files)}", fix)
