"""Finding the definition that a Python name stands for, through imports and aliases."""

import posixpath
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from truegreen.source.language import SourceTree
from truegreen.source.model import SourceModule, Symbol
from truegreen.source.python.cyclic_cache import CyclicCache

# A value of which nothing is known. A module is a symbol with no name.
OPAQUE = Symbol("", "")
_PACKAGE = "__init__.py"


class Names:
    def __init__(self, modules: Mapping[str, SourceModule], project: SourceTree) -> None:
        self._project = project
        self._answers = CyclicCache()
        self._found: Mapping[Any, list[Symbol]] = self._answers.settled
        self._ancestors: Mapping[Any, list[Symbol]] = self._answers.settled
        self._starred = cache(self._find_starred)
        self._locate = cache(self._locate_from)
        self._bases = cache(self._import_roots)
        self._file = cache(self._find_file)
        tops = {base for path in modules for base in self._bases(_folder_of(path))[:1]}
        self._roots = sorted({"", "src", *tops})

    def find(self, path: str, name: str) -> Symbol:
        return self.find_all(path, name)[0]

    def find_all(self, path: str, name: str) -> list[Symbol]:
        """A name has several meanings where it is bound in several ways, as with a fallback."""
        return self._found.get((path, name)) or self._answers.work_out(
            (path, name), partial(self._find, path, name), [OPAQUE]
        )

    def is_class(self, symbol: Symbol) -> bool:
        return bool(symbol.path) and symbol.name in self._project.module(symbol.path).types

    def ancestors(self, symbol: Symbol) -> list[Symbol]:
        """A class, then its bases, each after all that derive from it."""
        return self._ancestors.get(symbol) or self._answers.work_out(
            symbol, partial(self._find_ancestors, symbol), [symbol]
        )

    def inherited(self, classes: list[Symbol], member: str) -> Symbol | None:
        for owner in classes:
            name = f"{owner.name}.{member}"
            if owner.path and _defines(self._project.module(owner.path), name):
                return self.find(owner.path, name)
        return None

    def _find_ancestors(self, symbol: Symbol) -> list[Symbol]:
        if not self.is_class(symbol):
            return [symbol]
        bases = self._project.module(symbol.path).types[symbol.name]
        above = [each for base in bases for each in self.ancestors(self._base(symbol, base))]
        return list(reversed(dict.fromkeys(reversed([symbol, *above]))))

    def _base(self, derived: Symbol, name: str) -> Symbol:
        # In `class Error(Error)`, the base is the one that was imported.
        if name == derived.name:
            return (self._imported(derived.path, name) or [Symbol("", name)])[0]
        return self.find(derived.path, name)

    def _find(self, path: str, name: str) -> list[Symbol]:
        module = self._project.module(path)
        found = [Symbol(path, name)] if name in module.functions or name in module.types else []
        if name in module.imports:
            found += self._imported(path, name)
        if text := module.constants.get(name):
            is_alias = text.kind == "name" and ":" not in text.value
            meant = self.find_all(path, text.value) if is_alias else [OPAQUE]
            found += [Symbol(path, name) if each == OPAQUE else each for each in meant]
        owner, _, member = name.rpartition(".")
        if owner and not found:
            found = [x for each in self.find_all(path, owner) for x in self._member(each, member)]
        if found:
            return found if len(found) == 1 else list(dict.fromkeys(found))
        for origin, its in self._starred(path) if module.wildcard_imports else ():
            is_there = name in its.imports or _defines(its, name)
            if is_there and _is_ours(found := self.find_all(origin, name)):
                return found
        return [Symbol("", name)]

    def _find_starred(self, path: str) -> list[tuple[str, SourceModule]]:
        """The files whose names reach this one through star imports, the last to do so first."""
        found: dict[str, SourceModule] = {}
        waiting = [path]
        while waiting:
            if (origin := waiting.pop()) and origin not in found:
                module = found[origin] = self._project.module(origin)
                waiting += [self._module(origin, each).path for each in module.wildcard_imports]
        return list(found.items())[1:]

    def _imported(self, path: str, name: str) -> list[Symbol]:
        module, found = self._project.module(path), []
        if name in module.imports:
            for source, member in (module.imports[name], *module.reimports.get(name, ())):
                origin = self._module(path, source)
                found += self._member(origin, member) if member else [origin]
        return found

    def _member(self, owner: Symbol, member: str) -> list[Symbol]:
        if not owner.path:
            return [Symbol("", f"{owner.name}.{member}") if owner.name else OPAQUE]
        if not owner.name:
            found = self.find_all(owner.path, member)
            if _is_ours(found) or not owner.path.endswith(_PACKAGE):
                return found
            inner = self._file(_folder_of(owner.path), member)
            return [Symbol(inner, "")] if inner else found
        if inherited := self.inherited(self.ancestors(owner), member):
            return [inherited]
        # The value of an enum's member is the constant that defines the member.
        is_text = self._project.module(owner.path).constants.get(owner.name) is not None
        return [owner if is_text and member == "value" else OPAQUE]

    def _module(self, path: str, source: str) -> Symbol:
        return self._locate(_folder_of(path), source)

    def _locate_from(self, folder: str, source: str) -> Symbol:
        name = source.lstrip(".")
        first, _, rest = name.partition(".")
        if source[0] != "." and first == self._project.name and self._exists(_PACKAGE):
            # The project's root is itself the package.
            bases, name = [""], rest
        elif name == source:
            bases = self._bases(folder) + self._roots
        else:
            above = posixpath.normpath(
                posixpath.join(folder, "../" * (len(source) - len(name) - 1))
            )
            bases = ["" if above == "." else above]
        files = [file for base in bases if (file := self._file(base, name))]
        # As in Python, a folder without `__init__.py` is a package only if nothing else fits.
        file = next(filter(self._exists, files), files[0] if files else None)
        return Symbol(file, "") if file else Symbol("", source.lstrip("."))

    def _import_roots(self, folder: str) -> list[str]:
        """The folders, from this one up, that may be on the import path."""
        above = self._bases(_folder_of(folder)) if folder else []
        return above if _PACKAGE in self._project.names_in(folder) else [folder, *above]

    def _find_file(self, folder: str, module: str) -> str | None:
        start = f"{folder}/" if folder else ""
        if not module:
            return start + _PACKAGE
        first, _, rest = module.partition(".")
        names = self._project.names_in(folder)
        is_package = first in names and self._exists(f"{start}{first}/{_PACKAGE}")
        if not rest and not is_package and f"{first}.py" in names:
            return f"{start}{first}.py"
        return self._file(start + first, rest) if first in names else None

    def _exists(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return name in self._project.names_in(folder)


def _is_ours(found: list[Symbol]) -> bool:
    return any(each.path for each in found)


def _folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def _defines(module: SourceModule, name: str) -> bool:
    return name in module.functions or name in module.constants or name in module.types
