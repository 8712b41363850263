"""Telling whether a Python module's tests are for unittest or Django, and how to start them."""

import re
from functools import cached_property
from posixpath import basename, dirname

from truegreen.verify.project import Module
from truegreen.verify.step_run import StepRun
from truegreen.verify.toolchains.manifests import read_if_there
from truegreen.verify.toolchains.task_files import calls_of

# What only pytest runs: its own API, a bare test function, or a class with no base.
_NEEDS_PYTEST = re.compile(
    r"^\s*(?:import|from) pytest\b|^(?:async )?def test|^class Test\w*(?:\((?:object)?\))?:", re.M
)
_DJANGO = r"django test|django-admin test|manage\.py test"
_SETTINGS = re.compile(
    r"(?:--settings[= ]|DJANGO_SETTINGS_MODULE\s*[=:]\s*)[\"']?([a-zA-Z_][\w.]*)"
)


class UnittestSuite:
    """The test files of a module that has no pytest config. Their paths start at the module."""

    def __init__(self, module: Module, files: list[str], tasks: str) -> None:
        self._module = module
        self._files = files
        self._tasks = tasks

    @cached_property
    def _source(self) -> str:
        return "\n".join(read_if_there(self._module.path / name) for name in self._files)

    @property
    def can_run(self) -> bool:
        """Whether unittest would find every test."""
        has_conftest = any(basename(name) == "conftest.py" for name in self._module.files)
        return bool(self._files) and not has_conftest and not _NEEDS_PYTEST.search(self._source)

    @property
    def is_django(self) -> bool:
        return "manage.py" in self._module.files or bool(
            calls_of(_DJANGO, self._tasks) or re.search(r"^from django\.test\b", self._source, re.M)
        )

    @property
    def is_preferred(self) -> bool:
        """Whether the project says so, or has tests that pytest would pass over."""
        if calls_of("pytest", self._tasks):
            return False
        return (
            self.is_django
            or bool(calls_of("unittest", self._tasks))
            or "def load_tests" in self._source
        )

    def arguments(self, step: StepRun) -> list[str] | None:
        """What follows `python` to run the tests. `None` if the step had to stop."""
        if not self.is_django:
            (step.scratch / "files").write_text("\0".join(self._files), errors="surrogateescape")
            return ["--discover", str(step.scratch / "files"), *step.arguments]
        options = ["test", "--noinput", *step.arguments]
        is_given = "DJANGO_SETTINGS_MODULE" in step.environment | step.settings.env
        named = [] if is_given else _SETTINGS.findall(self._tasks)
        if named and not any(each.startswith("--settings") for each in options):
            options.append(f"--settings={named[0]}")
        if "manage.py" in self._module.files:
            return ["manage.py", *options]
        if is_given or any(each.startswith("--settings") for each in options):
            return ["-m", "django", *options]
        if "runtests.py" in self._module.files:
            return ["runtests.py", *step.arguments]
        found = [name for name in self._module.files if re.search(r"settings\w*\.py$", name)]
        modules = [name[:-3].replace("/", ".") for name in found]
        for_tests = [name for name in found if dirname(name) in map(dirname, self._files)]
        if len(for_tests) == 1:
            return ["-m", "django", *options, f"--settings={modules[found.index(for_tests[0])]}"]
        example = modules[0] if modules else "tests.settings"
        fix = f'under [verify.test], set env = {{ DJANGO_SETTINGS_MODULE = "{example}" }}'
        step.stop("unrunnable", "Django needs to be told its settings module", fix)
        return None
