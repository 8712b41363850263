"""Reads the catalogue's JSON with a line for each error, and writes it in one fixed layout."""

import json
import re
from contextlib import suppress
from typing import Any

import msgspec

from truegreen.core.findings import Refusal

_CONFLICT = re.compile(r"^(?:<{7}|={7}|>{7}|\|{7})", re.MULTILINE)
_UNTOUCHED = "put it right by hand; no command changes the catalogue until then"


class _RepeatedKey(Exception):
    """A parser would keep one of the two values and lose the other."""


def render(value: object) -> bytes:
    try:
        # The standard library indents in Python, which takes ten times as long.
        with suppress(UnicodeEncodeError, msgspec.DecodeError):
            return msgspec.json.format(json.dumps(value, ensure_ascii=False).encode()) + b"\n"
        # msgspec takes no NaN and no lone surrogate. This writes one as its JSON escape.
        text = json.dumps(value, indent=2, ensure_ascii=False)
        return f"{text}\n".encode(errors="backslashreplace")
    except RecursionError:
        raise Refusal("limit-exceeded", "a value in the catalogue is nested too deeply") from None


def parse(text: str, path: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        if conflict := _CONFLICT.search(text):
            line = line_at(text, conflict.start())
            raise refusal("a merge conflict is unresolved", path, line) from None
        message = f"not valid JSON: {error.msg} at column {error.colno}"
        raise refusal(message, path, error.lineno) from None
    except _RepeatedKey as repeated:
        name = repeated.args[0]
        raise refusal(f"`{name}` is set twice in one object", path, _repeat_line(text)) from None
    except (RecursionError, ValueError):
        raise refusal("a value is nested too deeply, or a number is too long", path) from None


def refusal(message: str, path: str, line: int | None = None) -> Refusal:
    return Refusal("bad-shard", message, path=path, line=line or 1, fix=_UNTOUCHED)


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        seen: dict[str, Any] = {}
        for name, value in pairs:
            if seen.setdefault(name, value) != value:
                raise _RepeatedKey(name)
    return fields


def _repeat_line(text: str) -> int | None:
    objects: list[set[str]] = []
    for token in re.finditer(r'("(?:[^"\\]|\\.)*")(\s*:)?|[{}]', text):
        if token[0] == "{":
            objects.append(set())
        elif token[0] == "}":
            objects.pop()
        elif token[2] and token[1] in objects[-1]:
            return line_at(text, token.start())
        elif token[2]:
            objects[-1].add(token[1])
    return None
