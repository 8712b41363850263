"""The sites and callers that an earlier scan found, as far as they still hold."""

from collections.abc import Collection, Mapping
from pathlib import Path

from msgspec import Struct

from truegreen.core.cache import Store
from truegreen.rejections.sites.edits import Stale, stale_after
from truegreen.rejections.sites.files import SourceFiles, Surroundings
from truegreen.rejections.sites.finding import InFile
from truegreen.rejections.sites.model import Caller
from truegreen.rejections.sites.program import Called
from truegreen.source.model import Symbol

# So few files or functions are sooner linked again than all is written anew.
_FEW = 10


class _Snapshot(Struct, array_like=True):
    keys: dict[str, bytes]
    surroundings: Surroundings
    in_files: dict[str, InFile]
    # Many functions share a caller, so each is stored once and named by its index.
    callers: list[Caller]
    functions: list[tuple[str, str, list[str], list[int]]]


class EarlierScan:
    def __init__(self, root: Path, name: str, files: SourceFiles, implied: Collection[str]) -> None:
        self._store = Store(root, name, _Snapshot)
        self._files = files
        self.in_files: dict[str, InFile] = {}
        self.called: dict[Symbol, Called] = {}
        snapshot = self._store.load()
        if snapshot and (stale := self._stale_since(snapshot, implied)):
            self._keep(snapshot, stale)

    def replace(self, in_files: dict[str, InFile], called: Mapping[Symbol, Called]) -> None:
        linked = len(in_files) - len(self.in_files) + len(called.keys() - self.called.keys())
        if self.in_files and linked < _FEW:
            return
        callers = {id(caller): caller for each in called.values() for caller in each.callers}
        index = dict(zip(callers, range(len(callers)), strict=True)).__getitem__
        functions = [
            (function.path, function.name, each.aliases, list(map(index, map(id, each.callers))))
            for function, each in called.items()
        ]
        keys, seen = self._files.keys, self._files.seen
        self._store.save(_Snapshot(keys, seen, in_files, list(callers.values()), functions))

    def _stale_since(self, snapshot: _Snapshot, implied: Collection[str]) -> Stale | None:
        files = self._files
        if snapshot.keys.keys() != files.keys.keys() or not files.resume(snapshot.surroundings):
            return None
        before = {}
        for path, key in snapshot.keys.items():
            if key != files.keys[path]:
                if (module := files.earlier(key)) is None:
                    return None
                before[path] = module
        return stale_after(before, files.modules, implied)

    def _keep(self, snapshot: _Snapshot, stale: Stale) -> None:
        for path, found in snapshot.in_files.items():
            if stale.files.isdisjoint(found.origins):
                self.in_files[path] = found
        caller = snapshot.callers.__getitem__
        for path, name, aliases, callers in snapshot.functions:
            if stale.names.isdisjoint(aliases):
                self.called[Symbol(path, name)] = Called(aliases, tuple(map(caller, callers)))
