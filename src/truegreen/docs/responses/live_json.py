"""The JSON values in what a command printed."""

import json
import re
from typing import Any

import msgspec

from truegreen.core.messages import to_text


def live_values(printed: bytes) -> list[Any] | None:
    """One value, several in a row, or those of an event stream; `None` if it is not JSON."""
    try:
        return [msgspec.json.decode(printed)]
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        text = to_text(printed).removeprefix("\ufeff").strip()
    if re.match(r"(?:data|event|id|retry)?:", text):
        events = re.findall(r"(?m)^data: ?(.*)", text)
        text = "\n".join(each for each in events if each.strip() != "[DONE]").strip()
    return values_in(text) or None


def values_in(text: str) -> list[Any] | None:
    decoder, blanks = json.JSONDecoder(), re.compile(r"\s*")
    values = []
    position = 0
    try:
        while (position := blanks.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            value, position = decoder.raw_decode(text, position)
            values.append(value)
    except (ValueError, RecursionError):
        return None
    return values
