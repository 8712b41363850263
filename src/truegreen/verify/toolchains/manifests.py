"""Reading a project's own settings files.

One that is broken is never a reason to refuse: the tool that owns it fails on it, as a step.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from truegreen.core.config import parse_toml
from truegreen.core.findings import Refusal


def read_if_there(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""


def read_toml(path: Path) -> dict[str, Any]:
    return toml_table(read_if_there(path))


def toml_table(text: str) -> dict[str, Any]:
    try:
        return parse_toml(text, "")
    except Refusal:
        return {}


def table_in(table: object, *keys: str) -> dict[str, Any] | None:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else None


def value_at(table: dict[str, Any], key: str) -> object:
    """The value of a dotted key, or `None`."""
    *path, last = key.split(".")
    return (table_in(table, *path) or {}).get(last)


def graft_toml(text: str, donor: str, keys: Iterable[str]) -> str:
    """`text` with the donor's value, or lack of one, for each dotted key."""
    import tomlkit

    table, other = toml_table(text), toml_table(donor)
    for key in keys:
        *path, last = key.split(".")
        if (value := value_at(other, key)) is None:
            (table_in(table, *path) or {}).pop(last, None)
            continue
        inner = table
        for name in path:
            inner[name] = table_in(inner, name) or {}
            inner = inner[name]
        inner[last] = value
    return tomlkit.dumps(table)


def files_in_depfiles(depfiles: Iterable[Path], folder: Path) -> set[str]:
    """The sources that compilers list in make-style `.d` files. Paths may start at `folder`."""
    words = {
        word
        for path in depfiles
        for word in re.findall(r"(?:\\ |[^\s\\])+", read_if_there(path))
        if not word.endswith(":")
    }
    return {os.path.join(folder, word.replace("\\ ", " ")) for word in words}
