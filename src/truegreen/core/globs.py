"""Path patterns in config."""

import re
from collections.abc import Callable, Iterable

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def path_matcher(patterns: Iterable[str], *, contents: bool = True) -> Callable[[str], bool]:
    """`*` stays in one folder, `**` spans any. With `contents`, a folder matches all it holds."""
    choices = "|".join(map(_translate, patterns))
    if not choices:
        return lambda path: False
    pattern = re.compile(f"(?:{choices})(?:/.*)?" if contents else choices, re.DOTALL)
    return lambda path: pattern.fullmatch(path) is not None


def _translate(pattern: str) -> str:
    pattern = pattern.strip().removeprefix("./").strip("/")
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", "**" if pattern in ("", ".") else pattern)
    return "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)
