"""Runs unittest or Django's runner, and writes down what was planned and what really happened.

python -m _truegreen_unittest --discover FILE [ARG...]   FILE lists the test files
python -m _truegreen_unittest -m MODULE [ARG...]
python -m _truegreen_unittest SCRIPT [ARG...]
"""

from __future__ import annotations

import os
import re
import runpy
import sys
import unittest
from collections import Counter
from functools import partial
from typing import Any, Iterator

from _truegreen_session import EventFile, add_source_folder, imports, selected_files  # type: ignore[import-not-found]

_ROOT = os.getcwd()
# The methods through which a test tells its result, with what each means.
_OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addExpectedFailure": "xfailed",
    "addSkip": "skipped",
}


def _leaves(suite: Any) -> Iterator[Any]:
    for each in suite:
        if isinstance(each, unittest.BaseTestSuite):
            yield from _leaves(each)
        else:
            yield each


def _file_of(test: Any) -> str:
    doctest = getattr(test, "_dt_test", None)
    if doctest is not None:
        return str(doctest.filename)
    return getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""


def _is_placeholder(test: Any) -> bool:
    """The loader makes such a test for a module that fails to import, or skips itself."""
    return str(type(test).__module__) == "unittest.loader"


class _Witness:
    """Follows one run, through the methods of its result object."""

    def __init__(self, suite: Any, events: EventFile) -> None:
        self._events = events
        # Kept alive, since names are looked up by `id`.
        self._tests = list(_leaves(suite))
        self._names: dict[int, str] = {}
        self._subtests: Counter[tuple[int, str]] = Counter()
        self._told: set[int] = set()
        uses: Counter[str] = Counter()
        for test in self._tests:
            name = self._name(test)
            uses[name] += 1
            self._names[id(test)] = name if uses[name] == 1 else f"{name} #{uses[name]}"
        for file in {_file_of(test) for test in self._tests if not _is_placeholder(test)}:
            events.write("file", file)
        events.write("planned", list(self._names.values()))

    def watch(self, result: Any) -> Any:
        for method in (*_OUTCOMES, "addSubTest", "stopTest"):
            setattr(result, method, partial(self._call, result, method, getattr(result, method)))
        return result

    def _name(self, test: Any) -> str:
        """In pytest's form, so that a test keeps its name under either runner."""
        if _is_placeholder(test):
            return str(test._testMethodName)
        inner = test.id().replace(f"{type(test).__module__}.", "", 1).replace(".", "::")
        return f"{os.path.relpath(_file_of(test) or '.', _ROOT)}::{inner}"

    def _call(self, result: Any, method: str, original: Any, test: Any, *details: Any) -> Any:
        problems = len(result.failures), len(result.errors)
        returned = original(test, *details)
        added = result.failures[problems[0] :] + result.errors[problems[1] :]
        output = "\n".join(str(entry[1]) for entry in added)
        parent = getattr(test, "test_case", None)
        if method == "addSubTest" and details[1] is None:
            self._subtests[id(test), "passed"] += 1
        elif method == "addSubTest":
            self._tell(test, "failed", output)
        elif method == "addSkip" and id(parent) in self._names:
            self._subtests[id(parent), "skipped"] += 1
        elif method != "stopTest":
            self._tell(test, _OUTCOMES[method], output)
        # A test with a skipped subtest is told no outcome of its own.
        elif id(test) not in self._told and self._subtests[id(test), "skipped"]:
            self._tell(test, "passed" if self._subtests[id(test), "passed"] else "skipped", "")
        return returned

    def _tell(self, test: Any, outcome: str, output: str) -> None:
        name, file = self._names.get(id(test)), _file_of(test)
        if name is None or (_is_placeholder(test) and outcome == "failed"):
            self._tell_of_fixture(name or str(test), outcome, output)
            return
        self._told.add(id(test))
        lines = re.findall(rf'File "{re.escape(file)}", line (\d+)', output)
        fields = {"name": name, "result": outcome, "output": output, "file": file}
        self._events.write("test", {**fields, "line": int(lines[-1]) if lines else None})

    def _tell_of_fixture(self, name: str, outcome: str, output: str) -> None:
        """An import, `setUpModule` or `setUpClass` failed or skipped, for the tests below it."""
        if outcome != "skipped":
            self._events.write("error", {"name": name, "output": output})
            return
        scope = name.partition("(")[2].rstrip(")")
        for test in self._tests:
            if test.id().startswith(f"{scope}.") and id(test) not in self._told:
                self._tell(test, "skipped", "")


def _watch_runners() -> None:
    """Django's runner and most others start unittest's. One that a test starts is not counted."""
    events, run, wanted = EventFile(), unittest.TextTestRunner.run, selected_files()

    def watched_run(runner: Any, suite: Any) -> Any:
        if wanted is not None and type(suite) is unittest.TestSuite:
            kept = (t for t in _leaves(suite) if _file_of(t) in wanted or _is_placeholder(t))
            suite = unittest.TestSuite(kept)
        witness, make_result = _Witness(suite, events), runner._makeResult
        runner._makeResult = lambda: witness.watch(make_result())
        unittest.TextTestRunner.run = run  # type: ignore[method-assign]
        try:
            result = run(runner, suite)
        finally:
            unittest.TextTestRunner.run = watched_run  # type: ignore[method-assign,assignment]
        events.write("imports", imports())
        events.write("tools", {"python": sys.version.split()[0]})
        events.write("ended", None)
        return result

    unittest.TextTestRunner.run = watched_run  # type: ignore[method-assign,assignment]


class _Loader(unittest.TestLoader):
    """Discovery, then the listed files that it missed, such as those outside any package."""

    def __init__(self, files: list[str]) -> None:
        super().__init__()
        self._files = files

    def discover(self, start_dir: str, pattern: Any = None, top_level_dir: Any = None) -> Any:
        if start_dir != ".":
            return super().discover(start_dir, pattern, top_level_dir)
        files, self._files = self._files, []
        suite = super().discover(start_dir, pattern, top_level_dir)
        seen = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
        for file in files:
            path = os.path.abspath(file)
            top = os.path.dirname(path)
            while os.path.exists(f"{top}/__init__.py") and top != _ROOT:
                top = os.path.dirname(top)
            is_covered = top == _ROOT and os.path.basename(file).startswith("test")
            if path not in seen and not is_covered:
                loader = unittest.TestLoader()
                loader.testNamePatterns = self.testNamePatterns
                suite.addTest(loader.discover(os.path.dirname(path), os.path.basename(path), top))
        return suite


def main() -> None:
    add_source_folder()
    _watch_runners()
    first, *rest = sys.argv[1:]
    if first == "--discover":
        with open(rest[0], "rb") as listing:
            loader = _Loader(os.fsdecode(listing.read()).split("\0"))
        unittest.main(None, argv=["python -m unittest", *rest[1:]], testLoader=loader)
    elif first == "-m":
        sys.argv = rest
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv = [first, *rest]
        runpy.run_path(first, run_name="__main__")


if __name__ == "__main__":
    main()
