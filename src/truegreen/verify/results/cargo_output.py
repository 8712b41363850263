"""Reading `cargo test`. On stable Rust its text is the only channel there is."""

import re
from collections.abc import Callable, Iterable

from truegreen.verify.results.model import Case, Result, Results
from truegreen.verify.step_run import FROM_OUTSIDE

# Not always at the start of a line: a binary that exits early leaves its last one open.
_BINARY = re.compile(
    r"   (?:Running (?:unittests )?(\S.*\.rs) \(.*/([^/]+)-\w+\)|Doc-tests (\S+))$"
)
_RUNNING = re.compile(r"running (\d+) tests?$")
_TEST = re.compile(r"test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b")
_CAPTURED = re.compile(r"---- (.+) stdout ----$")
_SUMMARY = re.compile(
    r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured; (\d+) filtered"
)
_SIGNAL = re.compile(r"\s+process didn't exit successfully: .*\(signal: (\d+), ")
_RESULTS: dict[str, Result] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}

Locate = Callable[[str], tuple[str | None, int | None]]


class _Reader:
    def __init__(self, locate: Locate) -> None:
        self.results = Results()
        self._locate = locate
        self._binary = "tests"
        # Each `running N tests` that is yet to be summed up. Tests can start test binaries too.
        self._open: list[int] = []
        self._results: list[tuple[str, Result]] = []
        self._captured: dict[str, list[str]] = {}
        self._capturing: list[str] | None = None

    def read(self, line: str) -> None:
        if found := _SUMMARY.search(line):
            self._summarise(*map(int, found.groups()))
        elif found := _CAPTURED.match(line):
            self._capturing = self._captured.setdefault(found[1], [])
        elif found := _RUNNING.match(line):
            self._open.append(int(found[1]))
        elif self._capturing is not None:
            self._capturing.append(line)
        elif found := _BINARY.search(line):
            self.close()
            self._binary = f"{found[3]} doc" if found[3] else f"{found[2]} {found[1]}"
            self.results.ended.add(f"target {found[2]}")
        elif (found := _TEST.match(line)) and len(self._open) == 1:
            self._results.append((found[1], _RESULTS[found[2]]))
        elif (found := _SIGNAL.match(line)) and int(found[1]) in FROM_OUTSIDE:
            self.results.killed.append(self._binary)
        elif found:
            self.results.errors.append(Case(self._binary, "failed", output=line.strip()))

    def close(self) -> None:
        """A binary that announced its tests and never summed them up did not reach its end."""
        if self._open:
            self.results.planned.append(self._binary)
        for name, result in self._results:
            output = "\n".join(self._captured.get(name, ())).partition("\nfailures:\n")[0]
            # A doctest's name holds its line, which moves with every edit above it.
            stable = self.results.unique(f"{self._binary}: " + re.sub(r" \(line \d+\)", "", name))
            # A `no_run` doctest is reported as passed, though it was only compiled.
            if result == "passed" and name.endswith(") - compile"):
                result = "skipped"
            title = "" if " (line " in name else name.rpartition("::")[2]
            self.results.add(Case(stable, result, *self._locate(output), output, title=title))
        self._open, self._results, self._captured, self._capturing = [], [], {}, None

    def _summarise(self, passed: int, failed: int, ignored: int, timed: int, filtered: int) -> None:
        """The summary has the true counts: a child process can print into any test's line."""
        total = passed + failed + ignored + timed
        if total not in self._open:
            return
        while self._open.pop() != total:
            pass
        if self._open:
            return
        counts: dict[Result, int] = {"passed": passed, "failed": failed, "skipped": ignored}
        seen, self._results = self._results, []
        for result, count in counts.items():
            names = [name for name, each in seen if each == result]
            if result == "failed":
                names = list(dict.fromkeys([*self._captured, *names]))
            names += ["a test"] * (count - len(names))
            self._results += [(name, result) for name in names[:count]]
        if filtered:
            self.results.deselected.append(f"{filtered:,} of {self._binary}")
        self.close()


def read_cargo_output(lines: Iterable[str], locate: Locate) -> Results:
    reader = _Reader(locate)
    for line in lines:
        reader.read(line)
    reader.close()
    return reader.results
