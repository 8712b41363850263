"""Writes the catalogue's files in an order that loses no entry if the process is killed."""

import fcntl
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from truegreen.core.files import write_atomic
from truegreen.rejections.catalogue import shards
from truegreen.rejections.catalogue.regenerate import Inventory

# What `write_atomic` leaves when it is killed.
_DRAFTS = ".*.????????.tmp"


@contextmanager
def exclusively(root: Path) -> Iterator[None]:
    """Two commands that read, change and write at once would lose one's change."""
    descriptor = os.open(root, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def write(inventory: Inventory) -> int:
    """Bring the folder in line with the inventory, and give the number of files that changed."""
    catalogue = inventory.catalogue
    on_disk = dict(catalogue.files)
    wanted = inventory.files()
    for files in (_bridge(inventory), wanted):
        _write_changed(catalogue.folder, files, on_disk)
    emptied = on_disk.keys() - wanted.keys() - {shards.CEILING}
    for path in (*(catalogue.folder / name for name in emptied), *catalogue.folder.glob(_DRAFTS)):
        path.unlink()
    return len(emptied) + sum(data != catalogue.files.get(name) for name, data in wanted.items())


def _write_changed(folder: Path, files: Mapping[str, bytes], on_disk: dict[str, bytes]) -> None:
    for name, data in files.items():
        if on_disk.get(name) != data:
            write_atomic(folder / name, data)
            on_disk[name] = data


def _bridge(inventory: Inventory) -> dict[str, bytes]:
    """Files in which whatever moves is in its new place, and still in its old one."""
    files = {}
    if inventory.catalogue.baseline is not None:
        keys = inventory.catalogue.baseline | inventory.excused_keys()
        files[shards.BASELINE] = shards.render_baseline(keys)
    placed = inventory.placed_entries()
    moves = [
        (row.stored, name)
        for row, (name, _) in zip(inventory.rows, placed, strict=True)
        if row.stored and row.stored.shard.name != name
    ]
    receivers = {name for _, name in moves}
    placed += [(stored.shard.name, stored.entry) for stored, _ in moves]
    return files | shards.render_shards(each for each in placed if each[0] in receivers)
