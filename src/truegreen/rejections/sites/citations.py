"""Finds the functions that a rationale names, and checks that they are still called."""

import re
from collections.abc import Iterable

from truegreen.rejections.sites.model import Scan

_NAME = re.compile(r"(`?)([^\W\d]\w*(?:\.[^\W\d]\w*)*)(\(?)")
_SPELLED_LIKE_CODE = re.compile(r"[_.]|[a-z][A-Z]")


def citations(found: Scan, rationale: str, remembered: Iterable[str] = ()) -> tuple[str, ...]:
    """The functions that the prose names, sorted. A remembered one counts though it is gone."""
    known = set(remembered)
    cited = set()
    for tick, name, bracket in _NAME.findall(rationale):
        uses = found.functions.uses(name)
        # A plain word may be only a word, so it is not held against a function that nothing calls.
        is_code = tick or bracket or _SPELLED_LIKE_CODE.search(name)
        if name in known or any(uses) or (uses and is_code):
            cited.add(name)
    return tuple(sorted(cited))


def broken_citation(found: Scan, name: str) -> str | None:
    """Why a rationale can no longer rely on the function `name`, if that is so."""
    uses = found.functions.uses(name)
    if not uses:
        return f"`{name}` no longer exists"
    return None if any(uses) or found.functions.is_used_outside(name) else f"nothing calls `{name}`"
