"""Applying edits to a page, keeping every other byte."""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from http import HTTPStatus
from itertools import groupby
from pathlib import Path

from truegreen.core.files import read_bytes, write_atomic
from truegreen.core.findings import Refusal
from truegreen.docs.model import Edit, StepResult
from truegreen.docs.pages import Page
from truegreen.docs.read.page_recipes import read_recipes, rules_for
from truegreen.docs.settings import DocsSettings

_BOM = "\ufeff"


class _Misplaced(Exception):
    """The page's lines are not the block's, as in an HTML `<pre>` with entities."""


def update_pages(
    root: Path, settings: DocsSettings, pages: Mapping[str, Page], results: list[StepResult]
) -> tuple[list[StepResult], list[str]]:
    """The steps that were put right, and the lines of the diff."""
    updated: list[StepResult] = []
    diff: list[str] = []
    for path, its_results in groupby(results, lambda result: result.path):
        page = pages[path]
        rows, settled = _edited(page, settings, list(its_results))
        if settled:
            _write(root, page, "".join(rows))
            updated += settled
            diff += [f"--- a/{path}", f"+++ b/{path}", *_hunks(_lines_of(page), rows)]
    return updated, diff


def _lines_of(page: Page) -> list[str]:
    text = page.text
    return re.findall(r".*\n|.+" if "\n" in text else r"[^\r]*\r|[^\r]+", text)


def _hunks(lines: list[str], rows: list[str]) -> Iterator[str]:
    """The changed lines are known, and difflib is slow on a page of many like ones."""
    shift = 0
    for is_changed, group in groupby(range(len(lines)), lambda index: lines[index] != rows[index]):
        if is_changed:
            indexes = list(group)
            old = [lines[index].rstrip("\r\n") for index in indexes]
            new = "".join(rows[index] for index in indexes).splitlines()
            yield f"@@ -{indexes[0] + 1},{len(old)} +{indexes[0] + shift + bool(new)},{len(new)} @@"
            yield from [f"-{line}" for line in old] + [f"+{line}" for line in new]
            shift += len(new) - len(old)


def _edited(
    page: Page, settings: DocsSettings, results: list[StepResult]
) -> tuple[list[str], list[StepResult]]:
    rows, settled = _applied(page, results)
    if _outline(Page(page.path, "".join(rows).encode()), settings) == _outline(page, settings):
        return rows, settled
    if len(results) == 1:
        return [], []
    # Some response would read as a fence, a command or a marker. Find out which.
    middle = len(results) // 2
    halves = (_edited(page, settings, half)[1] for half in (results[:middle], results[middle:]))
    return _applied(page, [result for half in halves for result in half])


def _applied(page: Page, results: list[StepResult]) -> tuple[list[str], list[StepResult]]:
    """Gives what stands in the place of each line: it may now be several, or none."""
    lines = _lines_of(page)
    # A last line with no line end has one for as long as lines may be added after it.
    lent = "" if _around(lines[-1], "")[1] else _around(lines[0], "")[1]
    lines[-1] += lent
    settled = []
    for result in results:
        changes: dict[int, str] = {}
        try:
            for edit in sorted(result.edits, key=lambda each: each.is_status):
                changes |= _changes(edit, lines, changes)
        except _Misplaced:
            continue
        for index, line in changes.items():
            lines[index] = line
        settled.append(result)
    last = max(index for index, line in enumerate(lines) if line)
    lines[last] = lines[last].removesuffix(lent)
    return lines, settled


def _changes(edit: Edit, lines: list[str], pending: dict[int, str]) -> dict[int, str]:
    index = edit.line - 1
    old, new = edit.old.split("\n"), edit.new.split("\n")
    if index + len(old) > len(lines):
        raise _Misplaced
    if edit.is_status or edit.is_inside:
        line = pending.get(index, lines[index])
        return {index: _with_status(line, edit) if edit.is_status else _with_value(line, edit)}
    places = [
        _around(line, text) for line, text in zip(lines[index : index + len(old)], old, strict=True)
    ]
    margin = next(
        (
            prefix
            for (prefix, _), text in zip(places[::-1], old[::-1], strict=False)
            if text.strip()
        ),
        "",
    )
    if len(new) > len(old) == 1 and margin.strip(" \t>#"):
        raise _Misplaced
    ending = places[0][1]
    rows = [""] * len(old)
    for kind, start, end, new_start, new_end in SequenceMatcher(
        None, old, new, autojunk=False
    ).get_opcodes():
        if kind == "equal":
            rows[start:end] = [
                row + line
                for row, line in zip(
                    rows[start:end], lines[index + start : index + end], strict=True
                )
            ]
            continue
        prefixes = [places[0][0] if number == 0 else margin for number in range(new_start, new_end)]
        added = "".join(
            f"{prefix}{text}{ending}"
            for prefix, text in zip(prefixes, new[new_start:new_end], strict=True)
        )
        rows[min(start, len(old) - 1)] += added
    return dict(enumerate(rows, index))


def _around(line: str, text: str) -> tuple[str, str]:
    """What stands before `text` on its line, and the line's end."""
    bare = line.rstrip("\r\n")
    if not bare.endswith(text):
        raise _Misplaced
    return bare[: len(bare) - len(text)], line[len(bare) :]


def _with_status(line: str, edit: Edit) -> str:
    phrases = {str(status.value): status.phrase for status in HTTPStatus}
    phrase = re.escape(phrases.get(edit.old, "\0"))
    *_, found = (
        None,
        *re.finditer(
            rf"(?:->[ \t]*|(?:HTTP(?:/[\d.]+)?|Status:) +)({edit.old})( (?i:{phrase})\b)?", line
        ),
    )
    if found is None:
        raise _Misplaced
    words = f" {phrases[edit.new]}" if found[2] and edit.new in phrases else ""
    return line[: found.start(1)] + edit.new + words + line[found.end() :]


def _with_value(line: str, edit: Edit) -> str:
    before, found, after = line.rpartition(edit.old) if edit.old else ("", "", "")
    if not found:
        raise _Misplaced
    return before + edit.new + after


def _outline(page: Page, settings: DocsSettings) -> list[object]:
    """All that an update must not change: the commands, and what is wrong around them."""
    return [
        (
            [
                (re.sub(r"#[^'\"\n]*->.*|# *[{\[].*", "", step.source), step.expected.shown is None)
                for step in recipe.steps
            ],
            len(recipe.actions),
            [finding.code for finding in recipe.findings],
        )
        for recipe in read_recipes(page, rules_for(page, settings))
    ]


def _write(root: Path, page: Page, text: str) -> None:
    if read_bytes(root / page.path, page.path) != page.content:
        message = "the page changed during the run, so it was not rewritten"
        raise Refusal("unwritable-file", message, path=page.path, fix="run the update again")
    bom = _BOM if page.content.startswith(_BOM.encode()) else ""
    write_atomic(root / page.path, (bom + text).encode())
