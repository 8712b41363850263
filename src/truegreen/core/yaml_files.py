"""Strict YAML: one document, no duplicate keys, bounded size, and a line for every entry.

Scalars follow YAML 1.2, so `no`, `1:30` and dates are strings. So is every key. Tags construct
nothing.
"""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from truegreen.core.findings import Refusal

MAX_DEPTH = 100
# How many values aliases may add to a document.
MAX_ALIASED_VALUES = 1_000_000

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_WORDS |= {form(word): value for word, value in _WORDS.items() for form in (str.upper, str.title)}
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,99})|0x[0-9a-fA-F]{1,99}|0o[0-7]{1,99}")
_FLOAT = re.compile(
    r"[-+]?(?:(?:[0-9]*\.[0-9]+|[0-9]+\.)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+][0-9]+)"
)


class YamlDocument(Struct):
    value: Any
    # For each mapping and list, by its `id`, the line of each key or item.
    lines: dict[int, dict[str | int, int]]

    def line_of(self, *path: str | int) -> int:
        """The line of the entry at `path`, such as `"claims", 0, "id"`, or else of a parent."""
        line, value = 1, self.value
        for step in path:
            if step not in self.lines.get(id(value), ()):
                break
            line, value = self.lines[id(value)][step], value[step]
        return line


def load_yaml(text: str, shown_as: str, code: str = "bad-config") -> YamlDocument:
    """An empty document has the value `None`. What is wrong with one is refused under `code`."""
    import yaml

    events = yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    try:
        return _Builder(events, shown_as, code).document()
    except yaml.MarkedYAMLError as error:
        problem = ", ".join(filter(None, [error.context, error.problem]))
        line = error.problem_mark.line + 1 if error.problem_mark else None
    except yaml.reader.ReaderError as error:
        problem, line = error.reason, text.count("\n", 0, text.find(chr(error.character))) + 1
    raise Refusal(code, f"not valid YAML: {problem}", path=shown_as, line=line)


class _Builder:
    def __init__(self, events: Iterator[Any], shown_as: str, code: str) -> None:
        self._events = events
        self._shown_as = shown_as
        self._code = code
        self._lines: dict[int, dict[str | int, int]] = {}
        # Each anchor's value, how many values that holds, and how deep they go.
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._size = self._aliased = self._deepest = 0

    def document(self) -> YamlDocument:
        values: list[Any] = []
        for event in self._events:
            if _kind(event) == "DocumentStart":
                values.append(self._value(next(self._events), 0))
                if len(values) > 1 and values[-1] is not None:
                    raise self._refusal(event, "the file holds more than one YAML document")
        return YamlDocument(values[0] if values else None, self._lines)

    def _value(self, event: Any, depth: int) -> Any:
        kind = _kind(event)
        if kind == "Alias":
            return self._alias(event, depth)
        size, deepest, self._deepest = self._size, self._deepest, 0
        self._grow(event, 1, depth)
        if kind == "Scalar":
            value = _scalar(event)
        else:
            value = self._list(depth + 1) if kind == "SequenceStart" else self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size, self._deepest - depth
        self._deepest = max(deepest, self._deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise self._refusal(event, f"`*{event.anchor}` names no finished value above it")
        value, size, height = self._anchors[event.anchor]
        self._aliased += size
        self._grow(event, size, depth + height)
        return value

    def _grow(self, event: Any, size: int, depth: int) -> None:
        self._size += size
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            message = f"the YAML is nested deeper than the limit of {MAX_DEPTH} levels"
            raise self._refusal(event, message, "limit-exceeded")
        if self._aliased > MAX_ALIASED_VALUES:
            message = f"aliases add more than the limit of {MAX_ALIASED_VALUES:,} values"
            raise self._refusal(event, message, "limit-exceeded")

    def _list(self, depth: int) -> list[Any]:
        items: list[Any] = []
        lines = self._lines[id(items)] = {}
        while _kind(event := next(self._events)) != "SequenceEnd":
            lines[len(items)] = _line(event)
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        lines = self._lines[id(entries)] = {}
        merge = None
        while _kind(event := next(self._events)) != "MappingEnd":
            key = self._key(event, depth)
            if key in entries:
                raise self._refusal(event, f"the key `{key}` is already set on line {lines[key]}")
            lines[key], entries[key] = _line(event), self._value(next(self._events), depth)
            if key == "<<" and _is_plain(event):
                merge = event
        if merge:
            self._merge(merge, entries, lines)
        return entries

    def _key(self, event: Any, depth: int) -> str:
        key = self._value(event, depth)
        if isinstance(key, dict | list):
            raise self._refusal(event, "a key has to be a single value")
        return str(getattr(event, "value", key))

    def _merge(self, event: Any, entries: dict[str, Any], lines: dict[str | int, int]) -> None:
        merged, line = entries.pop("<<"), lines.pop("<<")
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, dict):
                raise self._refusal(event, "`<<` can only merge mappings")
            for key, value in source.items():
                entries.setdefault(key, value)
                lines.setdefault(key, line)

    def _refusal(self, event: Any, message: str, code: str | None = None) -> Refusal:
        return Refusal(code or self._code, message, path=self._shown_as, line=_line(event))


def _kind(event: object) -> str:
    return type(event).__name__.removesuffix("Event")


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _is_plain(event: Any) -> bool:
    return not getattr(event, "style", True) and event.tag != "tag:yaml.org,2002:str"


def _scalar(event: Any) -> object:
    text = event.value
    if not _is_plain(event):
        return text
    if _INTEGER.fullmatch(text):
        return int(text, 0)
    return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text, text)
