"""The callers that the last scan found, as far as they still hold."""

from collections.abc import Collection, Mapping
from pathlib import Path

from msgspec import Struct

from truegreen.core.cache import Store
from truegreen.rejections.sites.edits import stale_names
from truegreen.rejections.sites.files import SourceFiles, Surroundings
from truegreen.rejections.sites.model import Caller
from truegreen.rejections.sites.program import Called
from truegreen.source.model import Symbol


class _Snapshot(Struct, array_like=True):
    keys: dict[str, bytes]
    surroundings: Surroundings
    # Many functions share a caller, so each is stored once and named by its index.
    callers: list[Caller]
    functions: list[tuple[str, str, list[str], list[int]]]


class RememberedCallers:
    def __init__(self, root: Path, name: str, files: SourceFiles) -> None:
        self._store = Store(root, name, _Snapshot)
        self._files = files
        self._is_current = False

    def load(self, implied: Collection[str]) -> dict[Symbol, Called]:
        snapshot = self._store.load()
        stale = self._stale_since(snapshot, implied) if snapshot else None
        if snapshot is None or stale is None:
            return {}
        self._is_current = snapshot.keys == self._files.keys
        caller = snapshot.callers.__getitem__
        return {
            Symbol(path, name): Called(aliases, tuple(map(caller, callers)))
            for path, name, aliases, callers in snapshot.functions
            if stale.isdisjoint(aliases)
        }

    def save(self, found: Mapping[Symbol, Called]) -> None:
        if self._is_current:
            return
        callers = {id(caller): caller for each in found.values() for caller in each.callers}
        index = dict(zip(callers, range(len(callers)), strict=True)).__getitem__
        functions = [
            (function.path, function.name, each.aliases, list(map(index, map(id, each.callers))))
            for function, each in found.items()
        ]
        files = self._files
        self._store.save(_Snapshot(files.keys, files.seen, list(callers.values()), functions))

    def _stale_since(self, snapshot: _Snapshot, implied: Collection[str]) -> set[str] | None:
        files = self._files
        if snapshot.keys.keys() != files.keys.keys() or not files.resume(snapshot.surroundings):
            return None
        before = {}
        for path, key in snapshot.keys.items():
            if key != files.keys[path]:
                if (module := files.earlier(key)) is None:
                    return None
                before[path] = module
        return stale_names(before, files.modules, implied)
