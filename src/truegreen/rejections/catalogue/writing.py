"""Changing the catalogue in an order that loses nothing, wherever the process is killed."""

import fcntl
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from truegreen.core.files import write_atomic
from truegreen.rejections.catalogue import shards
from truegreen.rejections.catalogue.survey import Survey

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


def write(survey: Survey) -> int:
    """Bring the folder in line with the survey, and give the number of files that changed."""
    catalogue = survey.catalogue
    on_disk = dict(catalogue.files)
    wanted = survey.files()
    for files in (_bridge(survey), wanted):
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


def _bridge(survey: Survey) -> dict[str, bytes]:
    """Files in which whatever moves is in its new place, and still in its old one."""
    files = {}
    if survey.catalogue.baseline is not None:
        keys = survey.catalogue.baseline | survey.excused_keys()
        files[shards.BASELINE] = shards.render_baseline(keys)
    placed = survey.placed_entries()
    moves = [
        (row.stored, name)
        for row, (name, _) in zip(survey.rows, placed, strict=True)
        if row.stored and row.stored.shard.name != name
    ]
    receivers = {name for _, name in moves}
    placed += [(stored.shard.name, stored.entry) for stored, _ in moves]
    return files | shards.render_shards(each for each in placed if each[0] in receivers)
