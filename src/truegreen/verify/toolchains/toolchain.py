"""What verify asks of a language: how to find its modules, run their steps, and tell its tests."""

import re
from collections.abc import Collection
from pathlib import Path
from posixpath import split
from typing import ClassVar

from truegreen.verify.format_drift import Drift
from truegreen.verify.project import Module
from truegreen.verify.results.model import Results
from truegreen.verify.step_run import StepRun

# Keys of `Toolchain.checks_in` beside the names of steps: tests that live inside a source file,
# and what says which tests exist without being separable from the build.
INLINE_TESTS, TEST_LAYOUT = "inline tests", "test layout"
# For `env_filters`: the whole value.
WHOLE_VALUE = r"(?s)\S.*"


class Toolchain:
    """The steps for one module. A step that runs nothing is `not-configured`."""

    # Without this program no step can run.
    program: ClassVar[str | None] = None
    manifests: ClassVar[tuple[str, ...]] = ()
    suffixes: ClassVar[tuple[str, ...]] = ()
    # Patterns for paths that can only be a test's, and for a test's title in its source.
    test_files: ClassVar[str] = r"(?!)"
    test_titles: ClassVar[str] = r"(?!)"
    # Patterns for the names of config files, with the steps that each can change.
    config_files: ClassVar[dict[str, tuple[str, ...]]] = {}
    # A pattern for the names of files that hold both checks and something else.
    mixed_files: ClassVar[str] = r"(?!)"
    # Variables that can narrow a test run, with a pattern for the parts that do.
    env_filters: ClassVar[dict[str, str]] = {}
    # A module's test run may cover the modules inside it, so those wait for it.
    runs_nested_tests: ClassVar[bool] = False
    # The tests use what the build step wrote, and one module's build may use another's.
    needs_build: ClassVar[bool] = False

    def __init__(self, module: Module) -> None:
        self.module = module

    @classmethod
    def find_folders(cls, root: Path, files: Collection[str]) -> set[str]:
        """The folders that may be modules."""
        places = (split(path) for path in files if path.endswith(cls.manifests))
        return {folder or "." for folder, name in places if name in cls.manifests}

    @staticmethod
    def stands_alone(root: Path, folder: str, outer: list[str]) -> bool:
        """Whether such a folder is a module, given the modules around it, nearest first."""
        return True

    def has_work(self) -> bool:
        """False if the manifest is only there for another language's tools."""
        return True

    @classmethod
    def is_test_file(cls, path: str, text: str) -> bool:
        return re.search(cls.test_files, path) is not None

    @classmethod
    def titles_in(cls, text: str) -> list[str]:
        """The titles of the tests that a file's text declares."""
        return [found[found.lastindex or 0] for found in re.finditer(cls.test_titles, text, re.M)]

    @classmethod
    def checks_in(cls, name: str, text: str) -> dict[str, object]:
        """For one of the `mixed_files`: the part of it that decides each step."""
        return {}

    @classmethod
    def graft(cls, name: str, text: str, donor: str) -> str:
        """One of the `mixed_files`, with its checks replaced by those of another version."""
        return donor

    @classmethod
    def checkout_environment(
        cls, modules: list[Module], inherited: dict[str, str]
    ) -> dict[str, str]:
        """The variables that make a scratch checkout run its own source, not the worktree's."""
        return {}

    def script_lines(self) -> dict[str, str]:
        """By step: the shell line that the module's manifest gives for it."""
        return {}

    def lints_in_tests(self) -> bool:
        """Whether the linters run as a part of the test step, and not as `vet`."""
        return False

    def other_checks(self) -> dict[str, str]:
        """Checkers that the module configures and that no step runs, each with its command."""
        return {}

    def build(self, step: StepRun) -> None:
        """Compile the module."""

    def vet(self, step: StepRun) -> None:
        """Run its linters."""

    def test(self, step: StepRun) -> Results | None:
        """Run its tests. `None` if an outer module has already run them all."""
        raise NotImplementedError

    def format(self, step: StepRun) -> Drift:
        """Find the files that its formatter would change."""
        return Drift()
