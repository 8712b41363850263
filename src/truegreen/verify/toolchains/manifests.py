"""Reading a project's own settings files.

One that is broken is never a reason to refuse: the tool that owns it fails on it, as a step.
"""

from pathlib import Path
from typing import Any

from truegreen.core.config import parse_toml
from truegreen.core.findings import Refusal


def read_if_there(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return parse_toml(read_if_there(path), path.name)
    except Refusal:
        return {}


def table_in(table: object, *keys: str) -> dict[str, Any] | None:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else None
