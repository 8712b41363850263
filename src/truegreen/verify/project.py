"""What the steps of one run share: the project's files, its modules and room to work in."""

from pathlib import Path
from posixpath import dirname

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.durations import Duration
from truegreen.core.findings import Progress
from truegreen.verify.settings import VerifySettings


class Module(Struct, frozen=True):
    """A folder that one toolchain builds and tests as a unit."""

    toolchain: str
    # Relative to the project root.
    folder: str
    path: Path
    # Relative to the module: its files, and the folders of the toolchain's modules inside it.
    files: list[str] = []
    nested: list[str] = []
    # Another module of the toolchain is around it.
    has_outer: bool = False

    @property
    def label(self) -> str:
        return self.toolchain if self.folder == "." else f"{self.toolchain} in {self.folder}"

    def from_root(self, name: str) -> str:
        return name if self.folder == "." else f"{self.folder}/{name}"


class Project(Struct):
    """Paths are relative to the project root."""

    config: Config
    settings: VerifySettings
    # From the command line, so it outranks the settings.
    timeout: Duration | None
    top: Path
    # Every file that is neither ignored, excluded nor a fixture, and when it was last written.
    files: dict[str, int]
    untracked: set[str]
    # Kept from run to run, and never shared with another worktree.
    cache: Path
    # Emptied for each run.
    scratch: Path
    progress: Progress
    tools: dict[str, str] = {}
    # Test files that have been run, so that a workspace's members do not run them again.
    tested: set[str] = set()


def ancestors(folder: str) -> list[str]:
    """The folders above a relative one, nearest first, ending with `.`."""
    found = []
    while folder != ".":
        folder = dirname(folder) or "."
        found.append(folder)
    return found


def folders_up_to(start: Path, top: Path) -> list[Path]:
    return [folder for folder in (start, *start.parents) if folder.is_relative_to(top)]
