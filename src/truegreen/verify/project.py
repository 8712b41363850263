"""What the steps of one run share: the project's files, its modules and room to work in."""

import threading
from pathlib import Path
from posixpath import dirname

from msgspec import Struct, field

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
    # How many modules of the same toolchain are around it.
    depth: int = 0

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
    # In a scratch checkout: the project whose installed packages it borrows, and the variables
    # that make each step use the checkout's own source.
    origin: Config | None = None
    env: dict[str, str] = {}
    # If set, other test files need not run. A runner that cannot select files runs them all.
    only: frozenset[str] | None = None
    # Set on Ctrl-C, which only the main thread receives, to end the other threads' commands.
    interrupted: threading.Event = field(default_factory=threading.Event)


def ancestors(path: str) -> list[str]:
    """The folders above a relative path, nearest first, ending with `.`."""
    found = []
    while path != ".":
        path = dirname(path) or "."
        found.append(path)
    return found


def is_inside(path: str, folder: str) -> bool:
    """Whether a relative path is `folder` or lies below it."""
    return folder == "." or f"{path}/".startswith(f"{folder}/")


def folders_up_to(start: Path, top: Path) -> list[Path]:
    return [folder for folder in (start, *start.parents) if folder.is_relative_to(top)]
