"""Shown JSON with its differences put right. Its layout stays, and comments keep their members."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from itertools import takewhile
from typing import Any

from truegreen.docs.responses.find_ids import id_owner
from truegreen.docs.responses.json_diff import ABSENT, Difference
from truegreen.docs.responses.json_layout import Layout, Slot
from truegreen.docs.responses.json_paths import JsonPath
from truegreen.docs.responses.loose_json import JsonNode, read_values
from truegreen.docs.responses.volatile import shape_of

# Turns a live scalar into what may be written. It is also given the scalar's path, and the shown
# value that it replaces, which is `ABSENT` if there is none.
Present = Callable[[Any, JsonPath, Any], Any]
# More values than any page or report takes. The rest of a huge answer is not looked at.
_MOST_VALUES = 2**16


def rewritten(text: str, differences: list[Difference], present: Present) -> str:
    """The JSON `text` with the live value, as `present` gives it, at each of `differences`."""
    return _Rewriter(text, differences, present).text_of(_parsed(text), ())


@lru_cache(maxsize=1)
def _parsed(text: str) -> JsonNode:
    """Parse a body, cached because it is rewritten twice: for `--update`, and for the diff."""
    return read_values(text)[0]


class _Rewriter:
    def __init__(self, text: str, differences: list[Difference], present: Present) -> None:
        self._text = text
        self._present = present
        self._changed = {each.path: each for each in differences}
        self._added: dict[JsonPath, list[Difference]] = defaultdict(list)
        self._removed_samples: dict[tuple[JsonPath, str | None], list[str]] = defaultdict(list)
        for each in self._changed.values():
            if each.live is ABSENT and isinstance(each.shown, str):
                self._removed_samples[each.path[:-1], shape_of(each.shown)].append(each.shown)
            if each.shown is ABSENT:
                self._added[each.path[:-1]].append(each)
        self._touched = {each.path[:n] for each in differences for n in range(len(each.path))}
        indent = re.search(r"[{\[]\n([ \t]+)", text)
        self._indent = indent[1] if indent else None
        self._values_left = _MOST_VALUES

    def text_of(self, node: JsonNode, path: JsonPath) -> str:
        if change := self._changed.get(path):
            return self._dumped(self._presented(change), self._margin(node.start))
        if path not in self._touched:
            return self._text[node.start : node.end]
        if not node.members:
            added = {each.path[-1]: self._presented(each) for each in self._added[path]}
            value = added if isinstance(node.value, dict) else list(added.values())
            return self._dumped(value, self._margin(node.start))
        layout = Layout(self._text, node, is_root=not path)
        margin = self._margin(node.members[0].start)
        slots = self._in_place(node, path, layout, margin)
        if isinstance(node.value, list) and layout.has_comments:
            slots = self._following_items(node, path, layout, slots, margin) or slots
        return layout.joined(slots, margin)

    def _in_place(self, node: JsonNode, path: JsonPath, layout: Layout, margin: str) -> list[Slot]:
        """Each member that is left, where it was, and then the new ones."""
        slots, added = [], list(self._added[path])
        changes = (self._changed.get((*path, member.key)) for member in node.members)
        removed = sum(change is not None and change.live is ABSENT for change in changes)
        for member, slot in zip(node.members, layout.slots, strict=True):
            its_path = (*path, member.key)
            change = self._changed.get(its_path)
            if not (change and change.live is ABSENT):
                name = self._text[member.start : member.node.start]
                slots.append(slot.holding(name + self.text_of(member.node, its_path)))
            elif slot.has_comment and (renamed := _new_name(change, added, removed == 1)):
                added.remove(renamed)
                slots.append(slot.holding(self._new_member(renamed, margin, layout)))
        return slots + [Slot(self._new_member(each, margin, layout)) for each in added]

    def _following_items(
        self, node: JsonNode, path: JsonPath, layout: Layout, in_place: list[Slot], margin: str
    ) -> list[Slot]:
        """A list's new items, each with the comments that it had. Empty if no item has moved.

        Lists are compared by position, so one item more or less changes every item after it.
        """
        values = [(read_values(slot.text)[0].value or [...])[0] for slot in in_place]
        positions = defaultdict(list)
        for index, member in reversed(list(enumerate(node.members))):
            # In a list of numbers, such as a point, a comment describes the position.
            if type(member.node.value) not in (int, float):
                positions[_likeness(member.node.value)].append(index)
        sources = [each.pop() if (each := positions[_likeness(x)]) else None for x in values]
        if all(source in (None, index) for index, source in enumerate(sources)):
            return []
        return [
            Slot(self._dumped(_without_ids(value), margin, layout.is_inline))
            if source is None
            else layout.slots[source]
            for source, value in zip(sources, values, strict=True)
        ]

    def _new_member(self, added: Difference, margin: str, layout: Layout) -> str:
        key = added.path[-1]
        name = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
        return name + self._dumped(self._presented(added), margin, layout.is_inline)

    def _presented(self, change: Difference) -> Any:
        def walk(live: Any, path: JsonPath, shown: Any = ABSENT) -> Any:
            self._values_left -= 1
            if not isinstance(live, dict | list):
                return self._present(live, path, shown)
            members = live.items() if isinstance(live, dict) else enumerate(live)
            within_limit = takewhile(lambda _: self._values_left > 0, members)
            values = {key: walk(each, (*path, key)) for key, each in within_limit}
            return values if isinstance(live, dict) else list(values.values())

        return self._renamed_sample(change) or walk(change.live, change.path, change.shown)

    def _renamed_sample(self, added: Difference) -> str | None:
        """The page's own token or id, if its key was only renamed. Later commands may paste it."""
        shape = added.shown is ABSENT and isinstance(added.live, str) and shape_of(added.live)
        samples = self._removed_samples.get((added.path[:-1], shape), []) if shape else []
        return samples[0] if len(samples) == 1 else None

    def _dumped(self, value: Any, margin: str, is_inline: bool = False) -> str:
        indent = None if is_inline else self._indent
        text = json.dumps(_with_dots(value), indent=indent, ensure_ascii=False)
        return text.replace("\n", "\n" + margin)

    def _margin(self, offset: int) -> str:
        line = self._text[self._text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip())]


def _new_name(removed: Difference, added: list[Difference], is_alone: bool) -> Difference | None:
    """The new key that a removed one has become: the one with its value, or the only candidate."""
    alike = [each for each in added if type(each.live) is type(removed.shown)]
    candidates = [each for each in alike if each.live == removed.shown] or alike * is_alone
    return candidates[0] if len(candidates) == 1 else None


def _likeness(value: Any) -> str:
    """A key that is equal for two items which differ only in ids and volatile values."""
    if isinstance(value, dict):
        return repr([(key, _likeness(x)) for key, x in value.items() if id_owner(str(key)) is None])
    if isinstance(value, list):
        return repr(list(map(_likeness, value)))
    return (isinstance(value, str) and shape_of(value)) or repr(value)


def _without_ids(item: Any) -> Any:
    """Replace a new item's id with `...`. The id in it belongs to an item that has moved."""
    if not isinstance(item, dict):
        return item
    return {key: ... if id_owner(str(key)) == "" else each for key, each in item.items()}


def _with_dots(value: Any) -> Any:
    """A value that `json` can write: with the string `"..."` for Python's `...`."""
    if isinstance(value, dict):
        return {_with_dots(key): _with_dots(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_with_dots, value))
    return "..." if value is ... else value
