"""Shown JSON with its differences put right, and every other character as it was."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from truegreen.docs.responses.json_diff import ABSENT, Difference
from truegreen.docs.responses.json_paths import Path
from truegreen.docs.responses.loose_json import Member, Node, read_values

# Makes a live value fit for a page. It is given the key that the value stands under.
Present = Callable[[Any, str], Any]


def rewritten(text: str, differences: list[Difference], present: Present) -> str:
    return _Rewriter(text, differences, present).node(read_values(text)[0], ())


class _Rewriter:
    def __init__(self, text: str, differences: list[Difference], present: Present) -> None:
        self._text = text
        self._present = present
        self._changed = {each.path: each.live for each in differences}
        self._added: dict[Path, list[Difference]] = defaultdict(list)
        for each in differences:
            if each.shown is ABSENT:
                self._added[each.path[:-1]].append(each)
        self._touched = {each.path[:n] for each in differences for n in range(len(each.path))}
        indent = re.search(r"[{\[]\n([ \t]+)", text)
        self._indent = indent[1] if indent else None

    def node(self, node: Node, path: Path) -> str:
        text = self._text
        if path in self._changed:
            return self._dumped(self._changed[path], path, self._margin(node.start))
        if path not in self._touched:
            return text[node.start : node.end]
        if not node.members:
            added = {each.path[-1]: each.live for each in self._added[path]}
            value = added if isinstance(node.value, dict) else list(added.values())
            return self._dumped(value, path, self._margin(node.start))
        opening = text[node.start : node.members[0].start]
        closing = text[node.members[-1].node.end : node.end]
        pieces = self._members(node, path, opening)
        if not pieces:
            return opening[:1] + closing[-1:]
        return opening + "".join(pieces[:-1]) + closing

    def _members(self, node: Node, path: Path, opening: str) -> list[str]:
        """The text of each member that is left, and after it what separates it from a next."""
        text, members = self._text, node.members
        margin = self._margin(members[0].start)
        separator = "\n" if not path else f",\n{margin}" if "\n" in opening else ", "
        pieces = []
        for member, following in zip(members, [*members[1:], None], strict=True):
            if self._changed.get((*path, member.key)) is not ABSENT:
                gap = text[member.node.end : following.start] if following else separator
                pieces += [self._member(member, path), gap]
        for each in self._added[path]:
            key = each.path[-1]
            name = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
            value = self._dumped(each.live, each.path, margin, is_inline="\n" not in separator)
            pieces += [name + value, separator]
        return pieces

    def _member(self, member: Member, path: Path) -> str:
        name = self._text[member.start : member.node.start]
        return name + self.node(member.node, (*path, member.key))

    def _dumped(self, live: Any, path: Path, margin: str, is_inline: bool = False) -> str:
        key = next((step for step in reversed(path) if isinstance(step, str)), "")
        indent = None if is_inline else self._indent
        text = json.dumps(self._present(live, key), indent=indent, ensure_ascii=False)
        return text.replace("\n", "\n" + margin)

    def _margin(self, offset: int) -> str:
        line = self._text[self._text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip())]
