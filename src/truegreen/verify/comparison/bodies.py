"""Finding a test's text by its title, in any language, to tell a rename from a loss."""

import re
from collections.abc import Iterable
from difflib import unified_diff

from truegreen.verify.comparison.edits import CheckEdit

_DECLARATION = r"""(?:\b(?:def|func|fn) |\(\s*["'`]){title}(?![\w -])"""


def find_bodies(title: str, texts: Iterable[str | None]) -> set[str]:
    """For each test of that title: what follows the title, to the end of the indented block."""
    bodies = set()
    pattern = re.compile(_DECLARATION.format(title=re.escape(title)))
    for text in texts:
        for found in pattern.finditer(text) if title and text and title in text else ():
            line = found.string[found.string.rfind("\n", 0, found.start()) + 1 : found.start()]
            indent = len(line) - len(line.lstrip())
            end = re.compile(rf"\n[ \t]{{0,{indent}}}[^\s]").search(found.string, found.end())
            bodies.add("".join(found.string[found.end() : end.start() if end else None].split()))
    return bodies


def diff_of(edits: Iterable[CheckEdit], title: str = "") -> str:
    """The edits as a diff. If some hunks rewrite the test of this `title`, only those."""
    hunks = []
    for edit in edits:
        old, new = (_printable(text).splitlines() for text in (edit.before, edit.after))
        lines = "\n".join([*unified_diff(old, new, lineterm="", n=6)][2:])
        hunks += [f"{edit.path} {hunk}" for hunk in re.split(r"\n(?=@@ )", lines) if hunk]
    # Hunks that only add lines are mostly new tests, so they come last.
    hunks.sort(key=lambda hunk: "\n-" not in hunk)
    mention = re.compile(rf"^[ -].*(?<!\w){re.escape(title)}(?!\w)", re.MULTILINE)
    own = [hunk for hunk in hunks if title and "\n-" in hunk and mention.search(hunk)]
    return "\n".join(own or hunks)


def _printable(text: str | None) -> str:
    if text and ("\0" in text or len(text) > 2**20):
        return f"({len(text):,} characters that are not shown)"
    return text or ""
