"""What a test runner planned, and what became of it."""

from typing import Literal

from msgspec import Struct

Result = Literal["passed", "failed", "xfailed", "skipped"]


class Case(Struct, frozen=True):
    name: str
    result: Result
    # Relative to the project root.
    path: str | None = None
    line: int | None = None
    output: str = ""
    # It failed, was run again, and this is how that ended.
    is_flaky: bool = False
    # The name as the test's source spells it, without file, class or parameters.
    title: str = ""


class Results(Struct):
    # Leaf tests only.
    cases: dict[str, Case] = {}
    # Failures that belong to no leaf: a file that does not import, a parent's own check.
    errors: list[Case] = []
    # Tests, files and binaries that have to reach their end, and those that did.
    planned: list[str] = []
    ended: set[str] = set()
    deselected: list[str] = []
    # Test binaries that were killed from outside.
    killed: list[str] = []
    # Files that ran from outside this worktree in place of its own.
    foreign: list[str] = []
    # The source files that the tests loaded, as far as the toolchain can tell.
    loaded: set[str] = set()
    has_test_files: bool = False
    uses: dict[str, int] = {}

    def add(self, case: Case) -> None:
        """A failure stands, unless the runner says that it ran the test again."""
        earlier = self.cases.get(case.name)
        if earlier is None or earlier.result != "failed" or case.is_flaky:
            self.cases[case.name] = case

    def unique(self, name: str) -> str:
        """For runners that allow two tests one name."""
        count = self.uses[name] = self.uses.get(name, 0) + 1
        return name if count == 1 else f"{name} #{count}"

    def named(self, *results: Result) -> list[str]:
        return [name for name, case in self.cases.items() if case.result in results]

    @property
    def executed(self) -> list[str]:
        return self.named("passed", "failed", "xfailed")

    @property
    def failures(self) -> list[Case]:
        return [*self.errors, *(self.cases[name] for name in self.named("failed"))]

    @property
    def unfinished(self) -> list[str]:
        planned = dict.fromkeys(self.planned)
        return [name for name in planned if name not in self.cases and name not in self.ended]
