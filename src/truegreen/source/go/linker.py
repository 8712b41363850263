"""Resolving Go's references to functions, constants and variables."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, cached_property

from truegreen.source.language import SourceTree
from truegreen.source.model import SourceModule, Symbol, last_name
from truegreen.source.texts import Text

_MODULE = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t]*module[ \t]+"?([^\s"]+)', re.MULTILINE)


def is_test(file_name: str) -> bool:
    return file_name.endswith("_test.go")


class GoLinker:
    def __init__(self, modules: Mapping[str, SourceModule], project: SourceTree) -> None:
        self._modules = modules
        self._project = project
        self._scanned_folders = {posixpath.dirname(path) for path in modules}
        self._package = cache(self._read_package)
        self._folder = cache(self._find_folder)

    def targets(self, path: str, reference: str) -> Sequence[Symbol]:
        owner, is_member, member = reference.rpartition(":")
        name = f"{owner}.{member}" if is_member else reference
        if found := self._find(path, name, is_scanned=True):
            return found
        first, is_dotted, _ = reference.partition(".")
        if not is_member and (not is_dotted or first in self._project.module(path).imports):
            return ()
        # An interface, an embedded type or a value of unknown type: any method may be meant.
        member = last_name(reference)
        methods = self._methods.get(member, ())
        if member[0].isupper():
            return methods
        return [each for each in methods if posixpath.dirname(each.path) == posixpath.dirname(path)]

    def aliases(self, function: Symbol) -> set[str]:
        return {last_name(function.name)}

    def values(self, path: str, reference: str) -> Sequence[tuple[str, Text]]:
        found = self._find(path, reference, is_scanned=False)
        texts = [(x.path, self._project.module(x.path).constants.get(x.name)) for x in found]
        return [(each, text) for each, text in texts if text]

    def lineage(self, path: str, reference: str) -> Sequence[str]:
        return ()

    def _find(self, path: str, name: str, *, is_scanned: bool) -> list[Symbol]:
        """Files for different platforms may each define the name."""
        module, folder = self._project.module(path), posixpath.dirname(path)
        alias, _, rest = name.partition(".")
        if rest and alias in module.imports:
            name, folders = rest, [self._folder(folder, module.imports[alias][0])]
        else:
            folders = [folder, *(self._folder(folder, each) for each in module.wildcard_imports)]
        return [
            symbol
            for each in folders
            if each is not None and (each in self._scanned_folders or not is_scanned)
            for symbol in self._package(each).get(name, ())
        ]

    def _read_package(self, folder: str) -> dict[str, list[Symbol]]:
        found = defaultdict(list)
        for file_name in sorted(self._project.names_in(folder)):
            if file_name.endswith(".go") and not is_test(file_name) and file_name[0] not in "._":
                path = posixpath.join(folder, file_name)
                module = self._project.module(path)
                for name in (*module.functions, *module.constants):
                    found[name].append(Symbol(path, name))
        return found

    def _find_folder(self, importer: str, imported: str) -> str | None:
        """The folder of an imported package, if it is in the importer's own module."""
        root = importer
        while "go.mod" not in self._project.names_in(root):
            if not root:
                # With no module to go by, take the scanned folder in which the path ends.
                fits = [x for x in self._scanned_folders if f"/{imported}".endswith(f"/{x}")]
                return max(fits, default=None, key=len)
            root = posixpath.dirname(root)
        declared = _MODULE.search(self._project.content(posixpath.join(root, "go.mod")))
        module = declared[1].decode(errors="replace") if declared else ""
        # The standard library's paths do not start with the name of its module.
        start = "" if module == "std" else f"{module}/"
        if not f"{imported}/".startswith(start):
            return None
        return posixpath.join(root, imported[len(start) :]).rstrip("/")

    @cached_property
    def _methods(self) -> dict[str, list[Symbol]]:
        found = defaultdict(list)
        for path, module in self._modules.items():
            for name in module.functions:
                if "." in name:
                    found[last_name(name)].append(Symbol(path, name))
        return found
