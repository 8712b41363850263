"""What a source language has to provide."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Protocol, cast

from truegreen.source.model import SourceModule, Symbol
from truegreen.source.texts import Text

LANGUAGES = {".py": "python", ".go": "go"}


class SourceTree(Protocol):
    """The files around the scanned ones, where constants and base types may be."""

    # Of the root folder.
    name: str

    def names_in(self, folder: str) -> frozenset[str]: ...

    def content(self, path: str) -> bytes: ...

    def module(self, path: str) -> SourceModule: ...


class Linker(Protocol):
    """Resolves the references that the file at `path` makes."""

    def targets(self, path: str, reference: str) -> Sequence[Symbol]:
        """The functions that may run, or the variable that is read, where this is used."""

    def aliases(self, function: Symbol) -> set[str]:
        """Every name in which a reference to a function may end."""

    def values(self, path: str, reference: str) -> Sequence[tuple[str, Text]]:
        """The texts that a constant may hold, each with the file that defines it."""

    def lineage(self, path: str, reference: str) -> Sequence[str]:
        """The names of a type and of its ancestors; none if this is not known to be a type."""


class Language(Protocol):
    # Folders that hold only tests or other people's code.
    SKIPPED_FOLDERS: frozenset[str]

    def is_test(self, file_name: str) -> bool: ...

    def read(self, content: bytes, helpers: Sequence[str]) -> SourceModule:
        """Raises `Unparsable` or `TooComplex`."""

    def literals(self, content: bytes) -> list[str]:
        """The strings that a file spells out, as inputs to try. Raises `Unparsable`."""

    def link(self, modules: Mapping[str, SourceModule], project: SourceTree) -> Linker: ...


def language_name(path: str) -> str | None:
    return LANGUAGES.get(path[path.rfind(".") :].lower())


@cache
def language(name: str) -> Language:
    return cast(Language, import_module(f"truegreen.source.{name}"))
