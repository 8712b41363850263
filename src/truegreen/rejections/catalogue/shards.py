"""Reads and renders the catalogue's files. A shard holds the entries of one source file."""

import codecs
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from truegreen.core.files import decode, read_bytes, relative
from truegreen.core.findings import Finding, Outcome
from truegreen.rejections.catalogue import json_files
from truegreen.rejections.catalogue.entries import Entry, written_fields

T = TypeVar("T")

BASELINE = "baseline.json"
CEILING = "divergence-ceiling.json"
_LONGEST_NAME = 200


class _ShardFile(msgspec.Struct, forbid_unknown_fields=True):
    entries: list[Entry]


class _BaselineFile(msgspec.Struct, forbid_unknown_fields=True):
    sites: list[str]


class _CeilingFile(msgspec.Struct, forbid_unknown_fields=True):
    max_entries: Annotated[int, msgspec.Meta(ge=0)]


class Shard:
    def __init__(self, name: str, path: str, text: str) -> None:
        self.name = name
        self.path = path
        self.text = text

    @cached_property
    def lines(self) -> dict[str, int]:
        """Where each site is last named."""
        lines, line, offset = {}, 1, 0
        for found in re.finditer(r'"site"\s*:\s*("(?:[^"\\]|\\.)*")', self.text):
            line += self.text.count("\n", offset, found.start())
            offset = found.start()
            lines[json.loads(found[1])] = line
        return lines


class Stored(msgspec.Struct, frozen=True, eq=False):
    """An entry as it is on disk."""

    entry: Entry
    shard: Shard

    @property
    def key(self) -> str:
        return str(self.entry["site"]).strip()

    @property
    def head(self) -> str:
        return str(self.entry.get("head", ""))

    @property
    def line(self) -> int | None:
        return self.shard.lines.get(self.entry["site"])

    def finding(self, code: str, outcome: Outcome, message: str, fix: str | None = None) -> Finding:
        return Finding(code, outcome, message, self.shard.path, self.line, fix)


class Catalogue:
    """The folder's content. Refuses a file that it could not write back without loss."""

    def __init__(self, root: Path, folder: str) -> None:
        self.folder = root / folder
        self._root = root
        names = sorted(os.listdir(self.folder)) if self.folder.exists() else []
        self.files = {
            name: _normalised(read_bytes(self.folder / name, self.path_of(name)))
            for name in names
            # macOS leaves `._NAME` beside a file that it copies to a foreign disk.
            if name.endswith(".json") and not name.startswith("._")
        }
        self.baseline: set[str] | None = None
        if BASELINE in self.files:
            self.baseline = set(self._load(BASELINE, _BaselineFile)[0].sites)
        self.ceiling = 0
        if CEILING in self.files:
            self.ceiling = self._load(CEILING, _CeilingFile)[0].max_entries
        shards = (name for name in self.files if name not in (BASELINE, CEILING))
        self.entries = _without_copies(each for name in shards for each in self._entries(name))

    def path_of(self, name: str) -> str:
        return f"{self._shown_folder}/{name}"

    @cached_property
    def _shown_folder(self) -> str:
        return relative(self.folder, self._root)

    def _load(self, name: str, shape: type[T]) -> tuple[T, Shard]:
        path = self.path_of(name)
        text = decode(self.files[name], path)
        try:
            return msgspec.convert(json_files.parse(text, path), shape), Shard(name, path, text)
        except msgspec.ValidationError as error:
            raise json_files.refusal(f"not a file of the catalogue: {error}", path) from None

    def _entries(self, name: str) -> list[Stored]:
        content, shard = self._load(name, _ShardFile)
        for number, entry in enumerate(content.entries, 1):
            if not isinstance(entry.get("site"), str):
                raise json_files.refusal(f"entry {number} has no `site`", shard.path)
        return [Stored(entry, shard) for entry in content.entries]


def _normalised(data: bytes) -> bytes:
    """Git and editors may add CRLF and a BOM, and neither makes a file out of date."""
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def _without_copies(entries: Iterable[Stored]) -> list[Stored]:
    """Keeping both sides of a merge repeats entries. Only a person can choose between two."""
    kept: dict[tuple[str, str], Stored] = {}
    for each in entries:
        first = kept.setdefault((each.head, each.key), each)
        if first is each or not written_fields(each.entry):
            continue
        if not written_fields(first.entry):
            kept[each.head, each.key] = each
        elif written_fields(first.entry) != written_fields(each.entry):
            message = f"{each.key} has a second entry that differs from one in {first.shard.path}"
            raise json_files.refusal(message, each.shard.path, each.line)
    return list(kept.values())


def shard_name(source: str) -> str:
    """`calc/parser.py` has `calc+parser.py.json`. No two sources have the same."""
    name = re.sub(r"[%+]|^\.", lambda found: f"%{ord(found[0]):02X}", source).replace("/", "+")
    if len(os.fsencode(name)) > _LONGEST_NAME:
        name = f"{sha256(os.fsencode(source)).hexdigest()[:16]}%%{name[-40:]}"
    return f"{name}.json"


def render_shards(entries: Iterable[tuple[str, Entry]]) -> dict[str, bytes]:
    """Each shard's bytes, from entries paired with their shard's name."""
    shards = defaultdict(list)
    for name, entry in entries:
        shards[name].append(entry)
    for held in shards.values():
        held.sort(key=lambda entry: (entry["site"], str(entry.get("head"))))
    return {name: json_files.render({"entries": held}) for name, held in shards.items()}


def render_baseline(keys: Iterable[str]) -> bytes:
    return json_files.render({"sites": sorted(set(keys))})


def render_ceiling(limit: int) -> bytes:
    return json_files.render({"max_entries": limit})
