"""A pytest plugin that writes down what was planned and what really happened, as it happens.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import sys
import unittest
from contextlib import suppress
from typing import Any, Generator

import pytest
from _truegreen_session import EventFile, add_source_folder, imports, selected_files  # type: ignore[import-not-found]

_NOT_FAILURES = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)

Wrapper = Generator[None, Any, None]


def pytest_addoption(parser: Any, pluginmanager: Any) -> None:
    add_source_folder()
    if pluginmanager.is_blocked("cacheprovider"):
        parser.addini("cache_dir", "set on the command line, so it has to be known")


def pytest_configure(config: Any) -> None:
    config.pluginmanager.register(_Witness(config))


class _Attempt:
    def __init__(self, is_rerun: bool = False) -> None:
        self.is_rerun = is_rerun
        self.result: str | None = None
        self.output = ""
        self.line: int | None = None
        # What the test raised, before any plugin could change the report.
        self.raised: str | None = None
        self.is_xfail = False
        self.subtests: set[str] = set()


class _Witness:
    def __init__(self, config: Any) -> None:
        self._root = str(getattr(config, "rootpath", None) or config.rootdir)
        self._worker = getattr(config, "workerinput", {}).get("workerid")
        self._events = EventFile()
        self._write = self._events.write
        self._wanted = selected_files()
        self._collected: list[Any] = []
        self._attempts: dict[str, _Attempt] = {}
        self._crash_signal = 0
        self._has_plan = False

    def _place(self, name: str) -> dict[str, object]:
        return {"name": name or "collection", "file": f"{self._root}/{name.split('::')[0]}"}

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if self._wanted is not None:
            paths = (str(getattr(item, "path", None) or item.fspath) for item in items)
            items[:] = [item for item, path in zip(list(items), paths) if path in self._wanted]

    def pytest_itemcollected(self, item: Any) -> None:
        self._collected.append(item)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector: Any) -> Wrapper:
        outcome = yield
        if isinstance(collector, pytest.File):
            self._write("file", str(getattr(collector, "path", None) or collector.fspath))
        report = None if outcome.excinfo else outcome.get_result()
        if report and report.failed:
            self._write("error", {**self._place(report.nodeid), "output": report.longreprtext})
        elif report and report.skipped:
            self._write("test", {"name": report.nodeid, "result": "skipped"})

    def pytest_collection_finish(self, session: Any) -> None:
        if self._worker in (None, "gw0"):
            kept = set(map(id, session.items))
            self._write("deselected", [i.nodeid for i in self._collected if id(i) not in kept])
        if self._worker is None:
            self._write("planned", [item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        if not self._has_plan:
            self._has_plan = True
            self._write("planned", list(ids))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: Any) -> Wrapper:
        earlier = self._attempts.get(item.nodeid)
        is_rerun = earlier is not None and bool(earlier.raised or earlier.is_rerun)
        self._attempts[item.nodeid] = _Attempt(is_rerun)
        yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_pyfunc_call(self, pyfuncitem: Any) -> Wrapper:
        outcome = yield
        self._see(pyfuncitem, outcome.excinfo and outcome.excinfo[1])

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: Any) -> Wrapper:
        outcome = yield
        self._see(item, outcome.excinfo and outcome.excinfo[1])

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Wrapper:
        yield
        self._see(item, call.excinfo and call.excinfo.value)

    def _see(self, item: Any, error: BaseException | None) -> None:
        if error is None or isinstance(error, _NOT_FAILURES):
            return
        attempt = self._attempts.setdefault(item.nodeid, _Attempt())
        attempt.raised = type(error).__name__
        with suppress(Exception):
            attempt.raised += f": {error}"
        attempt.is_xfail = item.get_closest_marker("xfail") is not None

    def pytest_runtest_logreport(self, report: Any) -> None:
        # Under xdist each worker writes its own results, and the controller only their crashes.
        if hasattr(report, "node"):
            if report.when == "???":
                crash = {"signal": self._crash_signal, "output": report.longreprtext}
                self._write("crash", {**self._place(report.nodeid), **crash})
            return
        attempt = self._attempts.setdefault(report.nodeid, _Attempt())
        if hasattr(report, "context"):
            attempt.subtests.add("xfailed" if hasattr(report, "wasxfail") else report.outcome)
        if attempt.result not in ("failed", "rerun"):
            _enter(attempt, report)
        if report.failed or (report.when == "teardown" and attempt.result not in (None, "rerun")):
            self._write_result(report, attempt)

    def _write_result(self, report: Any, attempt: _Attempt) -> None:
        is_expected = attempt.is_xfail and attempt.result == "xfailed"
        if attempt.raised and attempt.result != "failed" and not is_expected:
            attempt.output = f"{attempt.raised}\nA plugin reported it as {attempt.result}."
            attempt.result = "failed"
        if attempt.result == "passed" and attempt.subtests == {"skipped"}:
            attempt.result = "skipped"
        fields = {"result": attempt.result, "output": attempt.output, "flaky": attempt.is_rerun}
        line = attempt.line or (report.location[1] or 0) + 1
        self._write("test", {**self._place(report.nodeid), **fields, "line": line})

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        """xdist says that a worker crashed, but not how. Only execnet's own process knows."""
        self._crash_signal = 0
        with suppress(Exception):
            self._crash_signal = -node.gateway._io.popen.wait(2) if error else 0

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        if excinfo.type is KeyboardInterrupt:
            self._write("crash", {"name": "pytest", "signal": 2})

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._write("imports", imports())
        if self._worker is None:
            self._write("tools", {"python": sys.version.split()[0], "pytest": pytest.__version__})
            self._write("ended", None)

    def pytest_unconfigure(self) -> None:
        self._events.close()


def _enter(attempt: _Attempt, report: Any) -> None:
    if report.failed or report.outcome == "rerun":
        attempt.result = report.outcome
        attempt.raised = attempt.raised or "a failure"
        sections = (f"--- {title}\n{text}" for title, text in report.sections)
        attempt.output = "\n".join([report.longreprtext, *sections])
        crash = getattr(report.longrepr, "reprcrash", None)
        if crash and str(crash.path).endswith(report.nodeid.split("::")[0]):
            attempt.line = crash.lineno
    elif report.skipped:
        has_run = hasattr(report, "wasxfail") and not report.wasxfail.startswith("[NOTRUN]")
        attempt.result = "xfailed" if has_run else "skipped"
    elif report.when == "call" and not (attempt.raised and attempt.result == "xfailed"):
        attempt.result = "passed"
