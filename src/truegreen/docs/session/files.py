"""The files that a page can see: those that it wrote, then the project's own."""

import os
from pathlib import Path

from truegreen.core.findings import Refusal
from truegreen.core.step_errors import MissingFile, StepError, Unsupported
from truegreen.docs.checkout_files import read_in_project
from truegreen.docs.session.store import NamedValues


class PageFiles:
    """Keeps what a page writes in memory, and reads any other file from the project."""

    def __init__(self, root: Path, page: str) -> None:
        self._root = root
        self.page = page
        # What the page writes never reaches the disk.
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
        """Make a file that the page wrote unusable, so that reading it raises `problem`.

        A file of the project stays usable, as it may be there to stand in for a download.
        """
        if os.path.normpath(name) in self.written:
            self.write(name, problem)

    def enter(self, folder: str) -> None:
        """Follow a `cd`. Earlier folders are still searched, as pages often enter the project."""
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
        usual = [os.path.dirname(self.page), ""]
        problem: StepError = MissingFile(name)
        for folder in [os.path.join(each, self._entered) for each in usual] + usual:
            try:
                return read_in_project(self._root, os.path.join(folder, name))
            except FileNotFoundError:
                problem = MissingFile(name)
            except Refusal as refusal:
                message = refusal.finding.message.replace(os.path.join(folder, name), name)
                problem = Unsupported(message, refusal.finding.fix)
                if "outside the project" not in message:
                    break
        if name.startswith("~"):
            raise Unsupported(f"`{name}` lies outside the project, so it is not read")
        raise problem
