"""Finds the catalogue's files that differ from what `update` would write, and says why."""

import json
from collections import defaultdict
from collections.abc import Iterator

from truegreen.core.findings import Detail, Finding
from truegreen.rejections.catalogue.regenerate import Inventory
from truegreen.rejections.catalogue.shards import BASELINE, CEILING, shard_name

_FIX = "run `truegreen rejections update`, and commit the result"
_FIRST_FIX = "run `truegreen rejections update`; with `--adopt`, today's sites need no class"


def stale_files(inventory: Inventory) -> Iterator[Finding]:
    catalogue, wanted = inventory.catalogue, inventory.files()
    names = sorted((wanted.keys() | catalogue.files.keys()) - {CEILING})
    names = [name for name in names if wanted.get(name) != catalogue.files.get(name)]
    changes = _changes(inventory) if names else {}
    for name in names:
        lines = changes.get(name, [])
        details = (Detail("diff", "\n".join(lines)),) if lines else ()
        cause = "the source has changed" if lines else _cause(name)
        message = f"this is not what `update` would write: {cause}"
        fix = _FIX
        if not catalogue.files:
            message, fix, details = "there is no catalogue yet", _FIRST_FIX, ()
        path = catalogue.path_of(name)
        yield Finding("catalogue-stale", "fail", message, path, fix=fix, details=details)


def _changes(inventory: Inventory) -> dict[str, list[str]]:
    changes = defaultdict(list)
    for each in inventory.dropped:
        changes[each.shard.name].append(f"- {each.key}")
    for row in inventory.rows:
        name, stored = shard_name(row.site.path), row.stored
        if stored and (stored.key, stored.shard.name) == (row.site.key, name):
            if stored.entry.get("evidence") != _as_json(row.entry["evidence"]):
                changes[name].append(f"  {stored.key} has other evidence")
            if stored.head != row.head:
                changes[name].append(f"  {stored.key} is in the head {row.head} now")
            continue
        if stored:
            changes[stored.shard.name].append(f"- {stored.key}")
        changes[name].append(f"+ {row.site.key}")
    return changes


def _as_json(value: object) -> object:
    return json.loads(json.dumps(value))


def _cause(name: str) -> str:
    return "the baseline can shrink" if name == BASELINE else "it was laid out or edited by hand"
