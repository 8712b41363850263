"""Finding the definition that a Python name stands for, through imports and aliases."""

import posixpath
from collections.abc import Iterator, Mapping
from functools import cache

from truegreen.source.language import Project
from truegreen.source.model import Module, Symbol

# A value of which nothing is known. A module is a symbol with no name.
OPAQUE = Symbol("", "")
_PACKAGE = "__init__.py"


class Names:
    def __init__(self, modules: Mapping[str, Module], project: Project) -> None:
        self._project = project
        self._found: dict[tuple[str, str], Symbol] = {}
        self._ancestors: dict[Symbol, list[Symbol]] = {}
        self._locate = cache(self._locate_from)
        folders = {posixpath.dirname(path) for path in modules}
        self._roots = sorted({"", "src", *(next(self._bases(each), "") for each in folders)})

    def find(self, path: str, name: str) -> Symbol:
        if (path, name) not in self._found:
            # An import or an alias that leads back to itself finds this.
            self._found[path, name] = OPAQUE
            self._found[path, name] = self._find(path, name)
        return self._found[path, name]

    def is_class(self, symbol: Symbol) -> bool:
        return bool(symbol.path) and symbol.name in self._project.module(symbol.path).types

    def ancestors(self, symbol: Symbol) -> list[Symbol]:
        """A class, then its bases, each after all that derive from it."""
        if symbol not in self._ancestors:
            self._ancestors[symbol] = [symbol]
            if self.is_class(symbol):
                bases = self._project.module(symbol.path).types[symbol.name]
                found = [self._base(symbol, base) for base in bases]
                above = [each for base in found for each in self.ancestors(base)]
                last_first = dict.fromkeys(reversed([symbol, *above]))
                self._ancestors[symbol] = list(reversed(last_first))
        return self._ancestors[symbol]

    def inherited(self, classes: list[Symbol], member: str) -> Symbol | None:
        for owner in classes:
            name = f"{owner.name}.{member}"
            if owner.path and _defines(self._project.module(owner.path), name):
                return self.find(owner.path, name)
        return None

    def _base(self, derived: Symbol, name: str) -> Symbol:
        # In `class Error(Error)`, the base is the one that was imported.
        if name == derived.name:
            return self._imported(derived.path, name) or Symbol("", name)
        return self.find(derived.path, name)

    def _find(self, path: str, name: str) -> Symbol:
        module = self._project.module(path)
        if name in module.functions or name in module.types:
            return Symbol(path, name)
        if imported := self._imported(path, name):
            return imported
        if text := module.constants.get(name):
            is_alias = text.kind == "name" and ":" not in text.value
            found = self.find(path, text.value) if is_alias else OPAQUE
            return Symbol(path, name) if found == OPAQUE else found
        owner, _, member = name.rpartition(".")
        if owner:
            return self._member(self.find(path, owner), member)
        for source in reversed(module.wildcard_imports):
            if (origin := self._module(path, source)).path and self.find(origin.path, name).path:
                return self.find(origin.path, name)
        return Symbol("", name)

    def _imported(self, path: str, name: str) -> Symbol | None:
        source, member = self._project.module(path).imports.get(name, ("", ""))
        if not source:
            return None
        origin = self._module(path, source)
        return self._member(origin, member) if member else origin

    def _member(self, owner: Symbol, member: str) -> Symbol:
        if not owner.path:
            return Symbol("", f"{owner.name}.{member}") if owner.name else OPAQUE
        if not owner.name:
            found = self.find(owner.path, member)
            if found.path or not owner.path.endswith(_PACKAGE):
                return found
            inner = self._file(posixpath.dirname(owner.path), [member])
            return Symbol(inner, "") if inner else found
        if inherited := self.inherited(self.ancestors(owner), member):
            return inherited
        # The value of an enum's member is the constant that defines the member.
        is_text = self._project.module(owner.path).constants.get(owner.name) is not None
        return owner if is_text and member == "value" else OPAQUE

    def _module(self, path: str, source: str) -> Symbol:
        found = self._locate(posixpath.dirname(path), source)
        return Symbol(found, "") if found else Symbol("", source.lstrip("."))

    def _locate_from(self, folder: str, source: str) -> str | None:
        name = source.lstrip(".")
        parts = name.split(".") if name else []
        if name != source:
            above = posixpath.normpath(
                posixpath.join(folder, "../" * (len(source) - len(name) - 1))
            )
            return self._file("" if above == "." else above, parts)
        found = [self._file(base, parts) for base in (*self._bases(folder), *self._roots)]
        files = [each for each in found if each]
        # As in Python, a folder without `__init__.py` is a package only if nothing else fits.
        return next((each for each in files if self._exists(each)), files[0] if files else None)

    def _bases(self, folder: str) -> Iterator[str]:
        """The folders, from this one up, that may be on the import path."""
        while True:
            if _PACKAGE not in self._project.names_in(folder):
                yield folder
            if folder in ("", "/"):
                return
            folder = posixpath.dirname(folder)

    def _file(self, folder: str, parts: list[str]) -> str | None:
        for index, part in enumerate(parts, 1):
            names = self._project.names_in(folder)
            inner = posixpath.join(folder, part)
            is_module = index == len(parts) and f"{part}.py" in names
            if is_module and not (part in names and self._exists(f"{inner}/{_PACKAGE}")):
                return f"{inner}.py"
            if part not in names:
                return None
            folder = inner
        return posixpath.join(folder, _PACKAGE)

    def _exists(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        return name in self._project.names_in(folder)


def _defines(module: Module, name: str) -> bool:
    return name in module.functions or name in module.constants or name in module.types
