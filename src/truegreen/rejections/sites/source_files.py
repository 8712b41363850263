"""Selects, reads and caches the source files of a scan."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path

from msgspec import Struct

from truegreen.core.cache import Analyses
from truegreen.core.files import read_bytes, relative
from truegreen.core.findings import Finding, Refusal
from truegreen.core.git import project_files
from truegreen.core.globs import path_matcher
from truegreen.source.language import language, language_name
from truegreen.source.model import SourceModule, TooComplex, Unparsable

_UNDECODABLE = re.compile("[\udc80-\udcff]")


class _ParsedFile(Struct, array_like=True):
    module: SourceModule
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


def files_naming(root: Path, word: str, first: Sequence[str] = ()) -> Iterator[str]:
    """The files that hold a word, among `first` and then the project's sources, less tests."""
    whole_word = re.compile(rb"(?<!\w)%b(?!\w)" % re.escape(word.encode(errors="replace")))
    for path in chain(first, _all_sources(root)):
        with suppress(Refusal):
            if whole_word.search(read_bytes(root / path, path)):
                yield path


def _all_sources(root: Path) -> Iterator[str]:
    yield from select_files(root, ["."])[0]


def _without_tests(paths: Iterable[str], asked_for: str) -> Iterator[str]:
    named = set(asked_for.split("/"))
    for path in paths:
        if name := language_name(path):
            *folders, file_name = path.split("/")
            skipped = language(name).SKIPPED_FOLDERS.intersection(folders) - named
            if not skipped and not language(name).is_test(file_name):
                yield path


class SourceFiles:
    """The scanned files, and any other file of the project that they turn out to rely on."""

    def __init__(self, root: Path, paths: Sequence[str], helpers: Sequence[str]) -> None:
        self.root = root
        self.name = root.name
        self._helpers = helpers
        self.modules: dict[str, SourceModule] = {}
        self._listing = cache(self._list_folder)
        self.findings: list[Finding] = []
        contents = ((path, self.content(path)) for path in paths)
        name = f"sites {sorted(helpers)}"
        parsed = Analyses(root, name, contents, partial(_read, helpers), _ParsedFile)
        for path, parsed_file in parsed.results.items():
            self._keep(path, parsed_file)

    def names_in(self, folder: str) -> frozenset[str]:
        return self._listing(folder)

    def module(self, path: str) -> SourceModule:
        if path not in self.modules:
            folder, file_name = os.path.split(path)
            content = self.content(path) if file_name in self.names_in(folder) else b""
            self._keep(path, _read(self._helpers, path, content))
        return self.modules[path]

    def _list_folder(self, folder: str) -> frozenset[str]:
        with suppress(OSError, ValueError):
            return frozenset(filter(_may_be_named, os.listdir(f"{self.root}/{folder}")))
        return frozenset()

    def content(self, path: str) -> bytes:
        try:
            return read_bytes(f"{self.root}/{path}", path)
        except Refusal as refusal:
            cause = refusal.finding
            self.findings.append(Finding(cause.code, "unmeasured", cause.message, path))
            return b""

    def _keep(self, path: str, parsed_file: _ParsedFile) -> None:
        self.modules[path] = parsed_file.module
        if parsed_file.problem:
            self.findings.append(parsed_file.problem)


def _may_be_named(name: str) -> bool:
    """Whether an import could name this file or folder."""
    is_text = name.isascii() or not _UNDECODABLE.search(name)
    return is_text and name[0] != "." and name != "__pycache__"


def _read(helpers: Sequence[str], path: str, content: bytes) -> _ParsedFile:
    name = language_name(path) or ""
    try:
        return _ParsedFile(language(name).read(content, helpers) if content else SourceModule())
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
    return _ParsedFile(SourceModule(), problem)


def past_a_limit(path: str, reason: str) -> Finding:
    fix = "split it up, or leave it out of the sources"
    return Finding("limit-exceeded", "unmeasured", f"not scanned: {reason}", path, fix=fix)
