"""Per-file analyses, remembered by content outside the user's tree. A cache changes no result."""

import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec

from truegreen.core.files import write_atomic
from truegreen.core.findings import Refusal
from truegreen.core.parallel import cores, parallel_map

R = TypeVar("R")

# Below this much input, a fork costs more than it saves.
_WORTH_FORKING = 200_000


def analyse_files(
    root: Path,
    name: str,
    contents: Mapping[str, bytes],
    analyse: Callable[[str, bytes], R],
    shape: type[R],
) -> dict[str, R]:
    """`analyse(path, content)` for each file: from the cache, or else on every core.

    `name` has to tell apart all else that the result depends on, such as options.
    """
    location = cache_location(root, name)
    stored = _load(location)
    keys = {
        path: sha256(os.fsencode(path) + b"\0" + data).digest() for path, data in contents.items()
    }
    missing = [path for path, key in keys.items() if key not in stored]
    # Dealt out from the largest down, the shares come out nearly even.
    missing.sort(key=lambda path: -len(contents[path]))
    is_large = sum(len(contents[path]) for path in missing) > _WORTH_FORKING
    fresh = parallel_map(
        lambda path: _pack(analyse(path, contents[path])), missing, cores() if is_large else 1
    )
    stored.update((keys[path], packed) for path, packed in zip(missing, fresh, strict=True))
    if missing and location:
        kept = {key: stored[key] for key in keys.values()}
        # A run on a few files keeps the others' results, until most of those are out of date.
        _save(location, stored if len(stored) < 2 * len(kept) + 1000 else kept)
    decoder = msgspec.msgpack.Decoder(shape)
    return {path: decoder.decode(stored[key]) for path, key in keys.items()}


_pack = msgspec.msgpack.Encoder().encode


def cache_location(root: Path, name: str) -> Path | None:
    if os.environ.get("TRUEGREEN_NO_CACHE"):
        return None
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(home, "truegreen", sha256(os.fsencode(f"{root}\0{name}")).hexdigest()[:32])


def _seal(payload: bytes) -> bytes:
    """Covers the payload and the code that made it, so that damage or an upgrade is a miss."""
    digest = sha256(sys.version.encode())
    for folder, folders, names in os.walk(Path(__file__).parent.parent):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            status = os.stat(f"{folder}/{name}")
            digest.update(f"{name} {status.st_size} {status.st_mtime_ns}".encode())
    digest.update(payload)
    return digest.digest()


def _load(location: Path | None) -> dict[bytes, bytes]:
    with suppress(OSError):
        data = location.read_bytes() if location else b""
        if data and data[:32] == _seal(data[32:]):
            return msgspec.msgpack.decode(data[32:], type=dict[bytes, bytes])
    return {}


def _save(location: Path, entries: dict[bytes, bytes]) -> None:
    payload = _pack(entries)
    with suppress(Refusal):
        write_atomic(location, _seal(payload) + payload)
