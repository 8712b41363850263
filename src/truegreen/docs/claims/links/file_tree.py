"""The files and folders that links can lead to, with each folder listed once."""

import os
import posixpath
from collections.abc import Iterable
from pathlib import Path

from truegreen.core.files import relative
from truegreen.core.git import find_git_root

_DEEPEST = 100


class Tree:
    """The repository around the project. Paths are normalised, and relative to the project root.

    Names are looked up in listings, so that letter case counts on every file system.
    """

    def __init__(self, root: Path, pages: Iterable[str]) -> None:
        self.root = root
        top = find_git_root(root) or root
        for folder in {posixpath.dirname(page) for page in pages if page.startswith("../")}:
            # The user named a page outside the project, so its repository counts too.
            outer = Path(os.path.normpath(root / folder))
            top = Path(os.path.commonpath([top, find_git_root(outer) or outer]))
        self._top = top
        self.top = relative(top, root)
        self._listings: dict[str, dict[str, bool]] = {}

    def is_folder(self, path: str) -> bool | None:
        """True for a folder, false for a file, and `None` if there is nothing at `path`."""
        folder, _, name = path.rpartition("/")
        if name in (".", ".."):
            return None if self.is_above(path) else True
        return self.listing(folder or ".").get(name)

    def listing(self, folder: str) -> dict[str, bool]:
        """Each name in a folder, and whether it is a folder too."""
        if folder not in self._listings:
            self._listings[folder] = self._list(folder)
        return self._listings[folder]

    def is_above(self, path: str) -> bool:
        """Whether `path` leaves the repository through `..`."""
        return path.split("/").count("..") > self.top.count("..")

    def is_outside(self, path: str) -> bool:
        """Whether `path` leaves the repository through a symbolic link."""
        return not Path(os.path.realpath(self.root / path)).is_relative_to(self._top)

    def folders_above(self, page: str) -> list[str]:
        """The page's folder, then each parent up to the top of the repository."""
        folders = [posixpath.dirname(page) or "."]
        while folders[-1] != self.top:
            folders.append(posixpath.normpath(f"{folders[-1]}/.."))
        return folders

    def _list(self, folder: str) -> dict[str, bool]:
        path = f"{self.root}/{folder}"
        if folder.count("/") > _DEEPEST or not self.is_folder(folder):
            return {}
        if os.path.islink(path) and self.is_outside(folder):
            return {}
        try:
            with os.scandir(path) as entries:
                return {
                    entry.name: entry.is_dir()
                    for entry in entries
                    if not entry.is_symlink() or os.path.exists(entry.path)
                }
        except OSError:
            return {}
