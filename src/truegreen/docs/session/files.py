"""The files that a page can see: those that it wrote, then the project's own."""

import os
from pathlib import Path

from truegreen.core.files import read_bytes
from truegreen.core.findings import Refusal
from truegreen.core.git import is_ignored
from truegreen.core.step_errors import MissingFile, StepError, Unsupported
from truegreen.docs.session.store import NamedValues


class PageFiles:
    def __init__(self, root: Path, page: str) -> None:
        self._root = root
        self.page = page
        # In memory only.
        self.written = NamedValues[bytes]()
        self._entered = ""
        self._from_disk: dict[str, bytes] = {}

    def read(self, name: str) -> bytes:
        content = self.written.get(os.path.normpath(name))
        if content is None and name not in self._from_disk:
            self._from_disk[name] = self._read_from_disk(name)
        return self._from_disk[name] if content is None else content

    def write(self, name: str, data: bytes | StepError) -> None:
        self.written.set(os.path.normpath(name), data)

    def outdate(self, name: str, problem: StepError) -> None:
        """A file of the project's own is left, as it may be there to stand in for a download."""
        if os.path.normpath(name) in self.written:
            self.write(name, problem)

    def enter(self, folder: str) -> None:
        """Pages often enter the project itself, so the usual places are still searched."""
        self._entered = os.path.join(self._entered, folder)[-1024:]
        self._from_disk.clear()

    def append(self, name: str, data: bytes) -> None:
        try:
            self.write(name, self.read(name) + data)
        except MissingFile:
            self.write(name, data)
        except StepError as problem:
            self.write(name, problem)

    def _read_from_disk(self, name: str) -> bytes:
        if "\0" in name + self._entered:
            raise MissingFile(name)
        root = self._root.resolve()
        usual = [(root / self.page).parent, root]
        for folder in [each / self._entered for each in usual] + usual:
            path = Path(os.path.realpath(folder / name))
            # Whether a file exists out there is not for a page to find out either.
            if path.is_relative_to(root) and os.path.lexists(path):
                return self._read_project_file(path, name, root)
        if name.startswith("~") or not path.is_relative_to(root):
            raise Unsupported(f"`{name}` lies outside the project, so it is not read")
        raise MissingFile(name)

    def _read_project_file(self, path: Path, name: str, root: Path) -> bytes:
        if ".git" in path.relative_to(root).as_posix().lower().split("/") or is_ignored(root, path):
            fix = "a reader's checkout would not have it; commit a sample for the docs"
            raise Unsupported(f"`{name}` is ignored by git, so it is not read", fix)
        try:
            return read_bytes(path, name)
        except Refusal as refusal:
            raise Unsupported(str(refusal)) from None
