"""Reading `go test -json`, against the tests that the source declares."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

import msgspec

from truegreen.verify.results.model import Case, Result, Results

# Told a package and some of its output, gives the file and line that the output points at.
Locate = Callable[[str, str], tuple[str | None, int | None]]

_RESULTS: dict[str, Result] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_KILLED = re.compile(r"^signal: (killed|terminated|interrupt|hangup)$", re.MULTILINE)
_FRAMING = re.compile(r"\s*(=== (RUN|PAUSE|CONT|NAME)|--- (PASS|FAIL|SKIP):) ")
_NOT_CODE = re.compile(r"""//.*|/\*(?s:.*?)\*/|`[^`]*`|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")
_TEST = re.compile(r"\bfunc\s+(Test|Fuzz)(\w*)\s*\(\s*(\w*)\s*\*\s*(?:\w+\.)?([TFM])\s*,?\s*\)")
_NEXT_DECLARATION = re.compile(r"\n(?:func|var|type)\b")


class _Event(msgspec.Struct, rename="pascal"):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""
    import_path: str = ""
    failed_build: str = ""


class Declared(msgspec.Struct):
    tests: list[str] = []
    # The tests whose bodies start subtests.
    parents: set[str] = set()
    # `TestMain` never uses its argument, so whatever looks like a test's result is only text.
    never_runs: bool = False


def declared_in(sources: Iterable[str]) -> Declared:
    declared = Declared()
    for source in sources:
        code = _NOT_CODE.sub(" ", source)
        for found in _TEST.finditer(code):
            prefix, rest, argument, kind = found.groups()
            end = _NEXT_DECLARATION.search(code, found.end())
            body = code[found.end() : end.start() if end else None]
            if kind != "M" and not rest[:1].islower():
                declared.tests.append(prefix + rest)
                if f"{argument}.Run(" in body:
                    declared.parents.add(prefix + rest)
            elif prefix + rest == "TestMain":
                declared.never_runs = argument not in set(re.findall(r"\w+", body)) - {"_"}
    return declared


class _Package:
    def __init__(self) -> None:
        # A test that has started and not ended has `None`. The package's own has the name "".
        self.outcomes: dict[str, Result | None] = {}
        self.output: defaultdict[str, list[str]] = defaultdict(list)
        self.failed_build = ""

    def enter(self, event: _Event) -> None:
        if event.action == "run":
            self.outcomes.setdefault(event.test, None)
        elif event.action in _RESULTS:
            if self.outcomes.get(event.test) != "failed":
                self.outcomes[event.test] = _RESULTS[event.action]
            if event.test and self.outcomes[event.test] != "failed":
                self.output.pop(event.test, None)
            self.failed_build = event.failed_build
        elif event.output and not _FRAMING.match(event.output):
            self.output[event.test].append(event.output)

    def text(self, *tests: str) -> str:
        return "".join(line for test in tests for line in self.output.get(test, ()))


def read_go_events(
    lines: Iterable[str], declared: dict[str, Declared], is_filtered: bool, locate: Locate
) -> tuple[Results, str, str]:
    """The results, what building printed, and what the tests that did not pass printed."""
    packages: defaultdict[str, _Package] = defaultdict(_Package)
    builds: defaultdict[str, str] = defaultdict(str)
    decoder = msgspec.json.Decoder(_Event)
    for line in lines:
        try:
            event = decoder.decode(line.encode(errors="replace"))
        except msgspec.DecodeError:
            builds[""] += f"{line}\n"
            continue
        if event.package:
            packages[event.package].enter(event)
        else:
            builds[event.import_path] += event.output
    results = Results()
    for name in dict.fromkeys([*declared, *packages]):
        package, expected = packages[name], declared.get(name, Declared())
        if expected.never_runs:
            package.outcomes = {"": package.outcomes.get("")}
        if is_filtered:
            _drop_empty_parents(package, expected)
        _enter_results(results, name, package, builds[package.failed_build], locate)
        missing = [f"{name}.{test}" for test in expected.tests if test not in package.outcomes]
        (results.deselected if is_filtered else results.planned).extend(missing)
    tested = "".join(each.text(*each.output) for each in packages.values())
    return results, "".join(builds.values()), tested


def _drop_empty_parents(package: _Package, declared: Declared) -> None:
    """go reports a parent as passed when `-run` or `-skip` has left it none of its subtests."""
    ran_nothing = "testing: warning: no tests to run" in package.text("")
    candidates = {*package.outcomes} if ran_nothing else declared.parents
    for test in candidates - {""} - (set() if ran_nothing else _parents(package.outcomes)):
        if package.outcomes.get(test) == "passed":
            del package.outcomes[test]


def _enter_results(
    results: Results, name: str, package: _Package, build: str, locate: Locate
) -> None:
    outcomes = package.outcomes
    parents = _parents(outcomes)
    blamed = _parents(test for test, result in outcomes.items() if result in ("failed", None))
    running = [test for test, result in outcomes.items() if test and result is None]
    for test, result in outcomes.items():
        if not test or not result:
            continue
        output = package.text(test)
        place = locate(name, output) if output else (None, None)
        case = Case(f"{name}.{test}", result, *place, output, title=test.partition("/")[0])
        if test not in parents:
            results.add(case)
        # A panic in a subtest is printed under its parent.
        elif result == "failed" and (output or test not in blamed):
            results.errors.append(case)
    results.planned += [f"{name}.{test}" for test in running]
    output = build + package.text(*running, "")
    if outcomes.get("") is None:
        results.planned.append(name)
    elif outcomes[""] == "failed" and _KILLED.search(output):
        results.killed.append(name)
    elif outcomes[""] == "failed" and [*outcomes.values()].count("failed") == 1:
        culprit = f"{name}.{running[-1]}" if running else name
        results.errors.append(Case(culprit, "failed", *locate(name, output), output))


def _parents(tests: Iterable[str]) -> set[str]:
    return {test[:index] for test in tests for index, mark in enumerate(test) if mark == "/"}
