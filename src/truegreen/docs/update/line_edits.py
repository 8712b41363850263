"""Applying edits to the lines of one file, keeping every other byte."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from http import HTTPStatus
from itertools import groupby

from truegreen.core.files import decode
from truegreen.docs.model import Edit

_BOM = "\ufeff"
_PHRASES = {str(status.value): status.phrase for status in HTTPStatus}


class Misplaced(Exception):
    """The file's lines are not the text that was read, as in an HTML `<pre>` with entities."""


class EditedFile:
    """A file's lines, and for each the text that now stands in its place: no line, one or more."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self.original = content
        text = decode(content, path)
        self._lines: list[str] = re.findall(
            r".*\n|.+" if "\n" in text else r"[^\r]*\r|[^\r]+", text
        )
        # Lines may be added after a last line that has no line end, so it borrows one.
        self._borrowed = "" if _line_end(self._lines[-1]) else _line_end(self._lines[0])
        self._lines[-1] += self._borrowed
        self._rows = list(self._lines)

    def changes(self, edits: Iterable[Edit]) -> dict[int, str]:
        """The new text of the lines that one step's edits touch, by index. Raises `Misplaced`."""
        changes: dict[int, str] = {}
        # A body may share its line with a status, and is found by the end of the original line.
        for edit in sorted(edits, key=lambda each: each.is_status):
            index = edit.line - 1
            if index + edit.old.count("\n") >= len(self._lines):
                raise Misplaced
            line = changes.get(index, self._lines[index])
            if edit.is_status or edit.is_inside:
                changes[index] = (_with_status if edit.is_status else _with_value)(line, edit)
            else:
                changes |= dict(enumerate(_with_body(self._lines, edit), index))
        return changes

    def apply(self, changes: dict[int, str]) -> None:
        for index, text in changes.items():
            self._rows[index] = text

    @property
    def content(self) -> bytes:
        bom = _BOM if self.original.startswith(_BOM.encode()) else ""
        return (bom + "".join(self._rows).removesuffix(self._borrowed)).encode()

    def diff(self) -> Iterator[str]:
        """A unified diff with no context. The changed lines are known, so difflib is not needed."""
        lines, rows, shift = self._lines, self._rows, 0
        yield from (f"--- a/{self.path}", f"+++ b/{self.path}")
        for is_changed, group in groupby(range(len(lines)), lambda n: lines[n] != rows[n]):
            if is_changed:
                indexes = list(group)
                old = [lines[index].rstrip("\r\n") for index in indexes]
                new = "".join(rows[index] for index in indexes).splitlines()
                first = indexes[0]
                yield f"@@ -{first + 1},{len(old)} +{first + shift + bool(new)},{len(new)} @@"
                yield from [f"-{line}" for line in old] + [f"+{line}" for line in new]
                shift += len(new) - len(old)


def _with_body(lines: list[str], edit: Edit) -> list[str]:
    """What stands in place of each line of a body. New lines get the margin of the old ones."""
    old, new = edit.old.split("\n"), edit.new.split("\n")
    own = lines[edit.line - 1 : edit.line - 1 + len(old)]
    if len(old) == len(new) == 1:
        return [_with_value(own[0], edit)]
    prefixes = [_prefix(line, text) for line, text in zip(own, old, strict=True)]
    # The first line may start after a command or a label, so the last says most.
    margins = [prefix for prefix, text in zip(prefixes, old, strict=True) if text.strip()]
    margin, ending = "".join(margins[-1:]), _line_end(own[0])
    if len(old) == 1 and margin.strip(" \t>#"):
        raise Misplaced

    def written(number: int) -> str:
        return f"{margin if number else prefixes[0]}{new[number]}{ending}"

    rows = [""] * len(old)
    for kind, start, end, *added in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal":
            rows[start:end] = [rows[index] + own[index] for index in range(start, end)]
        else:
            rows[min(start, len(old) - 1)] += "".join(map(written, range(*added)))
    return rows


def _line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _prefix(line: str, text: str) -> str:
    """What stands before `text`, which has to end the line."""
    bare = line.rstrip("\r\n")
    if not bare.endswith(text):
        raise Misplaced
    return bare[: len(bare) - len(text)]


def _with_status(line: str, edit: Edit) -> str:
    """`line` with its last claim of the old status replaced, and any reason phrase after it."""
    phrase = re.escape(_PHRASES.get(edit.old, "\0"))
    status = rf"({edit.old})\b( (?i:{phrase})\b)?"
    claims = list(re.finditer(rf"(?:->[ \t]*|(?:HTTP(?:/[\d.]+)?|Status:) +){status}", line))
    # In a heading or a sentence the number stands alone.
    claims = claims or list(re.finditer(rf"(?<![\w./-]){status}", line))
    if not claims:
        raise Misplaced
    found = claims[-1]
    words = f" {_PHRASES[edit.new]}" if found[2] and edit.new in _PHRASES else ""
    return line[: found.start(1)] + edit.new + words + line[found.end() :]


def _with_value(line: str, edit: Edit) -> str:
    before, found, after = line.rpartition(edit.old) if edit.old else ("", "", "")
    if not found:
        raise Misplaced
    return before + edit.new + after
