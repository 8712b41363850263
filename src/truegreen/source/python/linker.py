"""Resolving Python's references to functions, constants and types."""

import builtins
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, cached_property

from truegreen.source.language import SourceTree
from truegreen.source.model import SourceModule, Symbol, last_name, with_aliases
from truegreen.source.python.imports import OPAQUE, Names
from truegreen.source.texts import UNKNOWN, Text

_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")
_LOWER_CASE_ERRORS = frozenset(
    {"os.error", "re.error", "socket.error", "struct.error", "zlib.error"}
)
_PLAIN_TYPES = frozenset(
    {"str", "bytes", "bytearray", "int", "float", "list", "tuple", "dict", "set", "frozenset"}
)


class PythonLinker:
    def __init__(self, modules: Mapping[str, SourceModule], project: SourceTree) -> None:
        self._modules = modules
        self._project = project
        self._names = Names(modules, project)
        self._members = cache(self._find_members)

    def targets(self, path: str, reference: str) -> Sequence[Symbol]:
        if reference[0] == ":":
            return self._methods.get(reference[1:], ())
        owner, is_super, member = reference.partition("^")
        if is_super:
            return self._next_in_line(Symbol(path, owner), member)
        owner, is_member, member = reference.rpartition(":")
        if is_member:
            return self._members(self._names.find(path, owner), member)
        first, *others = self._names.find_all(path, reference)
        if first == OPAQUE:
            return self._methods.get(last_name(reference), ())
        if not others:
            return self._run_by(first)
        return list(dict.fromkeys(x for each in (first, *others) for x in self._run_by(each)))

    def _run_by(self, found: Symbol) -> Sequence[Symbol]:
        if not self._names.is_class(found):
            return [found]
        line = self._names.ancestors(found)
        return [each for name in _CONSTRUCTORS if (each := self._names.inherited(line, name))]

    def aliases(self, function: Symbol) -> set[str]:
        owner, _, name = function.name.rpartition(".")
        names = [name]
        if name in _CONSTRUCTORS:
            built = Symbol(function.path, owner)
            names += [last_name(each.name) for each in [built, *self._descendants.get(built, ())]]
        return with_aliases(names, self._other_names)

    def values(self, path: str, reference: str) -> Sequence[tuple[str, Text]]:
        owner, is_member, member = reference.rpartition(":")
        found = self._names.find(path, f"{owner}.{member}" if is_member else reference)
        text = found.path and self._project.module(found.path).constants.get(found.name)
        if not text:
            return []
        # Through `self`, a subclass may give another value.
        others = self._members(self._names.find(path, owner), member) if is_member else ()
        return [(found.path, text), *([(path, UNKNOWN)] if len(others) > 1 else [])]

    def lineage(self, path: str, reference: str) -> Sequence[str]:
        owner, is_member, member = reference.rpartition(":")
        if is_member and member == "__init__":
            found = self._names.find(path, owner)
        elif is_member:
            found = self._names.find(path, f"{owner}.{member}") if owner else OPAQUE
        else:
            found = self._names.find(path, reference)
        if found == OPAQUE:
            found = Symbol("", last_name(reference))
        if not self._names.is_class(found) and (found.path or not _is_class_name(found.name)):
            return []
        return [name for each in self._names.ancestors(found) for name in _with_builtin_bases(each)]

    def _find_members(self, owner: Symbol, member: str) -> Sequence[Symbol]:
        if not owner.path and owner.name in _PLAIN_TYPES:
            return ()
        line = self._names.ancestors(owner)
        # Anything with the right methods passes for a protocol.
        if not self._names.is_class(owner) or any(x.name.endswith("Protocol") for x in line):
            return self._methods.get(member, ())
        family = [owner, *self._descendants.get(owner, ())]
        found = {self._names.inherited(self._names.ancestors(each), member) for each in family}
        return sorted(each for each in found if each)

    def _next_in_line(self, owner: Symbol, member: str) -> Sequence[Symbol]:
        lines = map(self._names.ancestors, [owner, *self._descendants.get(owner, ())])
        found = {self._names.inherited(line[line.index(owner) + 1 :], member) for line in lines}
        return sorted(each for each in found if each)

    @cached_property
    def _methods(self) -> dict[str, list[Symbol]]:
        found = defaultdict(list)
        for path, module in self._modules.items():
            for name in module.functions:
                owner, _, member = name.rpartition(".")
                if owner in module.types:
                    found[member].append(Symbol(path, name))
        return found

    @cached_property
    def _other_names(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for module in self._modules.values():
            for alias, (_, name) in module.every_import():
                if alias != name:
                    found[name].append(last_name(alias))
            for alias, text in module.constants.items():
                if text.kind == "name":
                    found[last_name(text.value)].append(last_name(alias))
        return found

    @cached_property
    def _descendants(self) -> dict[Symbol, list[Symbol]]:
        found = defaultdict(list)
        for path, module in self._modules.items():
            for name in module.types:
                for ancestor in self._names.ancestors(Symbol(path, name))[1:]:
                    found[ancestor].append(Symbol(path, name))
        return found


def _is_class_name(full_name: str) -> bool:
    name = last_name(full_name).lstrip("_")
    return (name[:1].isupper() and not name.isupper()) or full_name in _LOWER_CASE_ERRORS


def _with_builtin_bases(symbol: Symbol) -> list[str]:
    builtin = None if symbol.path else getattr(builtins, symbol.name, None)
    bases = [each.__name__ for each in builtin.__mro__] if isinstance(builtin, type) else []
    return [last_name(symbol.name), *bases]
