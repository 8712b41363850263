"""Which files a scan reads, and what it keeps of each."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from msgspec import Struct

from truegreen.core.cache import Analyses, digest
from truegreen.core.files import read_bytes, relative
from truegreen.core.findings import Finding, Refusal
from truegreen.core.git import project_files
from truegreen.core.globs import path_matcher
from truegreen.source.language import language, language_name
from truegreen.source.model import Module, TooComplex, Unparsable

_UNDECODABLE = re.compile("[\udc80-\udcff]")


class _Reading(Struct, array_like=True):
    module: Module
    problem: Finding | None = None


def select_files(root: Path, sources: Sequence[str]) -> tuple[list[str], list[Finding]]:
    """The source files, and a finding for each source that cannot be had."""
    found: set[str] = set()
    missing = []
    listing = cache(project_files)
    for source in sources:
        name = relative(root / source.strip(), root)
        if os.path.isfile(root / name):
            paths = [name]
        elif os.path.isdir(root / name):
            # A folder that is asked for by name is read even if git ignores it.
            paths = [f"{name}/{each}".removeprefix("./") for each in listing(root / name)]
        elif not (paths := list(filter(path_matcher([name]), listing(root)))):
            message = "no such file or folder, and no file matches"
            missing.append(Finding("missing-source", "unmeasured", message, name))
        found.update(_without_tests(paths, name))
    for path in [each for each in found if _UNDECODABLE.search(each)]:
        found.remove(path)
        missing.append(Finding("unreadable-file", "unmeasured", "its name is not UTF-8", path))
    return sorted(found), missing


def _without_tests(paths: Iterable[str], asked_for: str) -> Iterator[str]:
    named = set(asked_for.split("/"))
    for path in paths:
        if name := language_name(path):
            *folders, file_name = path.split("/")
            skipped = language(name).SKIPPED_FOLDERS.intersection(folders) - named
            if not skipped and not language(name).is_test(file_name):
                yield path


class Surroundings(Struct, array_like=True):
    """What linking has looked at besides the scanned files."""

    folders: dict[str, frozenset[str]] = {}
    # The digest of each file's content.
    files: dict[str, bytes] = {}


class SourceFiles:
    """The scanned files, and any other file of the project that they turn out to rely on."""

    def __init__(self, root: Path, paths: Sequence[str], helpers: Sequence[str]) -> None:
        self._root = root
        self.name = root.name
        self._helpers = helpers
        self.modules: dict[str, Module] = {}
        self.seen = Surroundings()
        self.findings: list[Finding] = []
        contents = ((path, self._content(path, self.findings)) for path in paths)
        name = f"sites {sorted(helpers)}"
        self._readings = Analyses(root, name, contents, partial(_read, helpers), _Reading)
        self.keys = self._readings.keys
        for path, reading in self._readings.results.items():
            self._keep(path, reading)

    def earlier(self, key: bytes) -> Module | None:
        reading = self._readings.earlier(key)
        return reading.module if reading else None

    def resume(self, seen: Surroundings) -> bool:
        """Whether all that an earlier scan looked at is the same. If so, it is looked at again."""
        problems: list[Finding] = []
        folders = {folder: self._listing(folder) for folder in seen.folders}
        files = {path: digest(self._content(path, problems)) for path in seen.files}
        if problems or Surroundings(folders, files) != seen:
            return False
        self.seen = seen
        for path in filter(language_name, files):
            self.module(path)
        return True

    def names_in(self, folder: str) -> frozenset[str]:
        if folder not in self.seen.folders:
            self.seen.folders[folder] = self._listing(folder)
        return self.seen.folders[folder]

    def content(self, path: str) -> bytes:
        content = self._content(path, self.findings)
        self.seen.files[path] = digest(content)
        return content

    def module(self, path: str) -> Module:
        if path not in self.modules:
            folder, file_name = os.path.split(path)
            content = self.content(path) if file_name in self.names_in(folder) else b""
            self._keep(path, _read(self._helpers, path, content))
        return self.modules[path]

    def _listing(self, folder: str) -> frozenset[str]:
        with suppress(OSError, ValueError):
            return frozenset(filter(_may_be_named, os.listdir(f"{self._root}/{folder}")))
        return frozenset()

    def _content(self, path: str, problems: list[Finding]) -> bytes:
        try:
            return read_bytes(f"{self._root}/{path}", path)
        except Refusal as refusal:
            cause = refusal.finding
            problems.append(Finding(cause.code, "unmeasured", cause.message, path))
            return b""

    def _keep(self, path: str, reading: _Reading) -> None:
        self.modules[path] = reading.module
        if reading.problem:
            self.findings.append(reading.problem)


def _may_be_named(name: str) -> bool:
    """No import means these, and tools make and remove them all the time."""
    is_text = name.isascii() or not _UNDECODABLE.search(name)
    return is_text and name[0] != "." and name != "__pycache__"


def _read(helpers: Sequence[str], path: str, content: bytes) -> _Reading:
    name = language_name(path) or ""
    try:
        return _Reading(language(name).read(content, helpers) if content else Module())
    except Unparsable as error:
        version = ".".join(map(str, sys.version_info[:2]))
        newer = f"; if its syntax is newer than Python {version}, run truegreen on a newer one"
        fix = f"correct the file{newer if name == 'python' else ''}"
        message = f"cannot be parsed, so its sites are unknown: {error}"
        problem = Finding("unparsable-source", "unmeasured", message, path, error.line, fix)
    except TooComplex as error:
        problem = past_a_limit(path, str(error))
    except RecursionError:
        problem = past_a_limit(path, "it is nested too deeply")
    return _Reading(Module(), problem)


def past_a_limit(path: str, reason: str) -> Finding:
    fix = "split it up, or leave it out of the sources"
    return Finding("limit-exceeded", "unmeasured", f"not scanned: {reason}", path, fix=fix)
