"""The functions that a rationale relies on."""

import re
from collections.abc import Iterable

from truegreen.rejections.sites.model import Scan

_NAME = re.compile(r"(`?)([^\W\d]\w*(?:\.[^\W\d]\w*)*)(\(?)")


def citations(found: Scan, rationale: str, remembered: Iterable[str] = ()) -> tuple[str, ...]:
    """The functions that the prose names, sorted. A remembered one counts though it is gone."""
    known = set(remembered)
    names = {match[2] for match in _NAME.finditer(rationale)}
    return tuple(sorted(name for name in names if name in known or _uses(found, name)))


def broken_citation(found: Scan, name: str) -> str | None:
    """Why a rationale can no longer rely on the function `name`, if that is so."""
    uses = _uses(found, name)
    if not uses:
        return f"`{name}` no longer exists"
    return None if any(uses) else f"nothing calls `{name}`"


def _uses(found: Scan, name: str) -> list[bool]:
    return [used for each, used in found.functions.items() if f".{each}".endswith(f".{name}")]
