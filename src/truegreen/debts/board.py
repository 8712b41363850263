"""A Markdown task list as a tracker."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

import pyromark

from truegreen.core.files import read_text
from truegreen.core.findings import Refusal
from truegreen.debts.tracker import Unreachable, normalised

# The first word, less the punctuation around it: `[GAP-7]`, `GAP-7:`, `#12`.
_ID = re.compile(r"\s*[\[(]?(#?\w(?:[\w./#-]*\w)?)")


class Board:
    def __init__(self, root: Path, name: str) -> None:
        self._root = root
        self._name = name

    def objection(self, item: str) -> str | None:
        ticked = self._ticked.get(normalised(item))
        if ticked is None:
            return f"is not on {self._name}"
        return f"is closed on {self._name}" if ticked else None

    def close(self) -> None:
        """Nothing stays open."""

    @cached_property
    def _ticked(self) -> dict[str, bool]:
        try:
            return board_items(read_text(self._root / self._name, self._name))
        except Refusal as refusal:
            raise Unreachable(str(refusal)) from None


def board_items(text: str) -> dict[str, bool]:
    """Whether each id is ticked. One that is listed both ways counts as ticked.

    Parsed as Markdown, so that an item in a code block or a comment tracks nothing.
    """
    tasks: list[tuple[bool, list[str]]] = []
    words: list[str] = []
    # Pasted from a web page, a task has no-break spaces, and Markdown then sees no task.
    spaced = text.replace("\xa0", " ")
    event: Any
    for event in pyromark.events(spaced, options=pyromark.Options.ENABLE_TASKLISTS):
        match event:
            case {"TaskListMarker": ticked}:
                words = []
                tasks.append((ticked, words))
            case {"Text": word} | {"Code": word}:
                words.append(word)
            case "SoftBreak" | "HardBreak" | {"End": "Item" | "Paragraph"} | {"Start": "Item"}:
                words = []
    items: dict[str, bool] = {}
    for ticked, words in tasks:
        if found := _ID.match("".join(words)):
            item = normalised(found[1])
            items[item] = ticked or items.get(item, False)
    return items
