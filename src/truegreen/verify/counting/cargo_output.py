"""Reading `cargo test`. On stable Rust its text is the only channel there is."""

import re
from collections.abc import Callable, Iterable

from truegreen.verify.counting.ledger import Case, Ledger, Result

_BINARY = re.compile(r"\s+(?:Running (?:unittests )?(.+) \(.*/(.+)-\w+\)|Doc-tests (\S+))$")
_RUNNING = re.compile(r"running (\d+) tests?$")
_TEST = re.compile(r"test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b")
_CAPTURED = re.compile(r"---- (.+) stdout ----$")
_SUMMARY = re.compile(
    r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured; (\d+) filtered"
)
_SIGNAL = re.compile(r"\s+process didn't exit successfully: .*\(signal: \d+, (SIG\w+)")
_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP")
_RESULTS: dict[str, Result] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}

Locate = Callable[[str], tuple[str | None, int | None]]


class _Reader:
    def __init__(self, locate: Locate) -> None:
        self.ledger = Ledger()
        self._locate = locate
        self._binary = "tests"
        # Between a `running N tests` and its summary: N, the results so far, and failures' output.
        self._expected: int | None = None
        self._results: list[tuple[str, Result]] = []
        self._captured: dict[str, list[str]] = {}
        self._capturing: list[str] | None = None

    def read(self, line: str) -> None:
        if (found := _SUMMARY.search(line)) and self._is_ours(found):
            self._summarise(*map(int, found.groups()))
        elif found := _CAPTURED.match(line):
            self._capturing = self._captured.setdefault(found[1], [])
        elif self._capturing is not None:
            self._capturing.append(line)
        elif found := _BINARY.match(line):
            self.close()
            self._binary = f"{found[3]} doc" if found[3] else f"{found[2]} {found[1]}"
        elif (found := _RUNNING.match(line)) and self._expected is None:
            self._expected = int(found[1])
        elif (found := _TEST.match(line)) and self._expected is not None:
            self._results.append((found[1], _RESULTS[found[2]]))
        elif (found := _SIGNAL.match(line)) and found[1] in _FROM_OUTSIDE:
            self.ledger.killed.append(self._binary)
        elif found:
            self.ledger.errors.append(Case(self._binary, "failed", output=line.strip()))

    def close(self) -> None:
        """A binary that announced its tests and never summed them up did not reach its end."""
        if self._expected is not None:
            self.ledger.planned.append(self._binary)
        for name, result in self._results:
            output = "\n".join(self._captured.get(name, ())).partition("\nfailures:\n")[0]
            # A doctest's name holds its line, which moves with every edit above it.
            stable = self.ledger.unique(f"{self._binary}: " + re.sub(r" \(line \d+\)", "", name))
            self.ledger.add(Case(stable, result, *self._locate(output), output))
        self._expected, self._results, self._captured, self._capturing = None, [], {}, None

    def _is_ours(self, summary: re.Match[str]) -> bool:
        """A test that runs another test binary prints that one's summary too."""
        return sum(map(int, summary.groups()[:4])) == self._expected

    def _summarise(self, passed: int, failed: int, ignored: int, _: int, filtered: int) -> None:
        """The summary has the true counts: a child process can print into any test's line."""
        counts: dict[Result, int] = {"passed": passed, "failed": failed, "skipped": ignored}
        seen, self._results = self._results, []
        for result, count in counts.items():
            names = [name for name, each in seen if each == result]
            if result == "failed":
                names = list(dict.fromkeys([*self._captured, *names]))
            names += ["a test"] * (count - len(names))
            self._results += [(name, result) for name in names[:count]]
        if filtered:
            self.ledger.deselected.append(f"{filtered:,} of {self._binary}")
        self._expected = None
        self.close()


def read_cargo_output(lines: Iterable[str], locate: Locate) -> Ledger:
    reader = _Reader(locate)
    for line in lines:
        reader.read(line)
    reader.close()
    return reader.ledger
