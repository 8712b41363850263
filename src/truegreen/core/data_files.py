"""JSON and YAML files as plain values, with the line of each value."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import Any

import msgspec

from truegreen.core.findings import Refusal
from truegreen.core.patterns import lazy_pattern

# The keys and indexes that lead from the top of a file to a value in it.
Keys = tuple[str | int, ...]

_MAX_JSON_DEPTH = 200
_JSON_GAP = lazy_pattern(r"[\s,:]*+")
_LITERAL_SCALAR = lazy_pattern(r"[:-] +(?:[&!]\S+ +)*\|[-+\d]*\s*(?:#.*)?$")


class DataFile:
    """A parsed file. `line_of(*keys)` is the line of an entry, or else of its nearest parent."""

    def __init__(self, name: str, text: str, value: Any, line_of: Callable[..., int]) -> None:
        self.name = name
        self.value = value
        self.line_of = line_of
        self._text = text

    def first_line_of_text(self, *keys: str | int) -> int:
        """Where a string starts: below its key if it is written after YAML's `|`."""
        line = self.line_of(*keys)
        return line + bool(_LITERAL_SCALAR.search("".join(self._lines[line - 1 : line])))

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")


@lru_cache(maxsize=16)
def load_data_file(text: str, name: str) -> DataFile:
    """The suffix of `name` tells the format, and without one the first character does.

    Several checks read the same large file, so the result is shared: do not change its value.
    """
    lower = name.lower()
    is_json = lower.endswith((".json", ".jsonc", ".json5"))
    if is_json or (not lower.endswith((".yaml", ".yml")) and text.lstrip().startswith("{")):
        return DataFile(name, text, _parse_json(text, name), _json_lines(text))
    # PyYAML takes a tenth of a small run to import.
    from truegreen.core.yaml_files import load_yaml

    document = load_yaml(text, name, "unreadable-file")
    return DataFile(name, text, document.value, document.line_of)


def _parse_json(text: str, name: str) -> Any:
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(text)
    # Comments and trailing commas are allowed, but the parser for them is slower.
    import pyjson5

    try:
        return pyjson5.decode(text, maxdepth=_MAX_JSON_DEPTH)
    except pyjson5.Json5Exception as error:
        offset = re.search(r"near (\d+)", error.message or "")
        line = text.count("\n", 0, int(offset[1])) + 1 if offset else None
        message = f"not valid JSON: {error.message}"
        raise Refusal("unreadable-file", message, path=name, line=line) from None


def _json_lines(text: str) -> Callable[..., int]:
    """Find lines on demand. Few are ever asked for, and the fast parser records none."""
    decode = json.JSONDecoder().raw_decode

    def skip_gap(offset: int) -> int:
        gap = _JSON_GAP.match(text, offset)
        return gap.end() if gap else offset

    @cache
    def entries(start: int) -> dict[str | int, tuple[int, int]]:
        """For the object or array at `start`, where each entry and its value start."""
        found: dict[str | int, tuple[int, int]] = {}
        offset = skip_gap(start + 1)
        # Decoding fails at a comment, after which lines are unknown.
        with suppress(ValueError, RecursionError, TypeError):
            while text[start] in "{[" and not text.startswith(("}", "]"), offset):
                key, end = decode(text, offset) if text[start] == "{" else (len(found), offset)
                found[key] = offset, skip_gap(end)
                offset = skip_gap(decode(text, skip_gap(end))[1])
        return found

    @cache
    def line_ends() -> list[int]:
        return [found.start() for found in re.finditer("\n", text)]

    def line_of(*keys: str | int) -> int:
        entry = value = skip_gap(0)
        for key in keys:
            if key not in entries(value):
                break
            entry, value = entries(value)[key]
        return bisect_left(line_ends(), entry) + 1

    return line_of
