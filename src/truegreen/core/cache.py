"""Per-file analyses, remembered by content outside the user's tree. A cache changes no result."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from msgspec import Raw

from truegreen.core.files import write_atomic
from truegreen.core.findings import Refusal
from truegreen.core.parallel import cores, parallel_map

R = TypeVar("R")

# Below this much input, a fork costs more than it saves.
_WORTH_FORKING = 200_000
MAX_CACHE_BYTES = 512 * 2**20
_LONGEST_UNUSED = 30 * 24 * 3600
_ENCODER = msgspec.msgpack.Encoder()


class Analyses(Generic[R]):
    """`analyse(path, content)` for each file: from the cache, or else on every core.

    `name` has to tell apart all else that the result depends on, such as options.
    """

    def __init__(
        self,
        root: Path,
        name: str,
        contents: Iterable[tuple[str, bytes]],
        analyse: Callable[[str, bytes], R],
        shape: type[R],
    ) -> None:
        # A few new results go to a file of their own, which spares rewriting all the others.
        bulk, latest = (Store(root, name + end, dict[bytes, Raw]) for end in ("", " latest"))
        stored, added = bulk.load() or {}, latest.load() or {}
        # Each stands for a file's path and content.
        keys: dict[str, bytes] = {}
        missing = {}
        for path, content in contents:
            keys[path] = digest(os.fsencode(path) + b"\0", content)
            if keys[path] not in stored and keys[path] not in added:
                missing[path] = content
        for path, packed in _analyse_all(missing, analyse):
            added[keys[path]] = Raw(packed)
        stored |= added
        if missing and 20 * len(added) > len(stored):
            kept = {key: stored[key] for key in keys.values()}
            # A run on a few files keeps the others' results, until most of those are out of date.
            bulk.save(stored if len(stored) < 2 * len(kept) + 1000 else kept)
            added = {}
        if missing:
            latest.save(added)
            _prune()
        decode = msgspec.msgpack.Decoder(shape).decode
        self.results = {path: decode(stored[key]) for path, key in keys.items()}


def _analyse_all(
    contents: dict[str, bytes],
    analyse: Callable[[str, bytes], object],
) -> Iterator[tuple[str, bytes]]:
    def packed(path: str) -> bytes:
        return _ENCODER.encode(analyse(path, contents[path]))

    # Dealt out from the largest down, the shares come out nearly even.
    paths = sorted(contents, key=lambda path: -len(contents[path]))
    is_large = sum(len(contents[path]) for path in paths) > _WORTH_FORKING
    yield from zip(paths, parallel_map(packed, paths, cores() if is_large else 1), strict=True)


def cache_location(root: Path, name: str) -> Path | None:
    if os.environ.get("TRUEGREEN_NO_CACHE"):
        return None
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(home, "truegreen", sha256(os.fsencode(f"{root}\0{name}")).hexdigest()[:32])


class Store(Generic[R]):
    """A file with one value. Its seal covers the code too, so damage or an upgrade is a miss."""

    def __init__(self, root: Path, name: str, shape: type[R]) -> None:
        self._location = cache_location(root, name)
        self._shape = shape

    def load(self) -> R | None:
        with suppress(OSError):
            data = memoryview(self._location.read_bytes() if self._location else b"")
            if self._location and data[:32] == digest(_code_version(), data[32:]):
                # Pruning goes by this time. A cache that cannot be written can still be read.
                with suppress(OSError):
                    os.utime(self._location)
                return msgspec.msgpack.decode(data[32:], type=self._shape)
        return None

    def save(self, value: R) -> None:
        if self._location:
            data = bytearray(32)
            _ENCODER.encode_into(value, data, 32)
            data[:32] = digest(_code_version(), memoryview(data)[32:])
            with suppress(Refusal, OSError):
                # It holds parts of the user's files.
                self._location.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_atomic(self._location, data, durable=False)


def _prune() -> None:
    """Delete what no run has used for a month, and then the oldest files above the size limit."""
    location = cache_location(Path(), "")
    with suppress(OSError):
        paths = location.parent.rglob("*") if location else []
        files = [(path.stat(), path) for path in paths if path.is_file()]
        size = 0
        for status, path in sorted(files, key=lambda each: -each[0].st_mtime):
            size += status.st_size
            if size > MAX_CACHE_BYTES or time.time() - status.st_mtime > _LONGEST_UNUSED:
                path.unlink()


@cache
def _code_version() -> bytes:
    lines = [sys.version]
    for folder, folders, names in os.walk(Path(__file__).parent.parent):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            status = os.stat(f"{folder}/{name}")
            lines.append(f"{name} {status.st_size} {status.st_mtime_ns}")
    return "\n".join(lines).encode()


def digest(head: bytes, body: bytes | memoryview = b"") -> bytes:
    hashed = sha256(head)
    hashed.update(body)
    return hashed.digest()
