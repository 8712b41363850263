"""String expressions, kept unevaluated until the constants of other files are known."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

# Past this many pieces a text is unknown: `a = a + a` doubles it with each line.
_MAX_SIZE = 256

Kind = Literal["literal", "name", "call", "join", "either", "format", "unknown"]


class Text(Struct, frozen=True, array_like=True, gc=False):
    kind: Kind
    # The literal, the reference that is named or called, or the style of format.
    value: str = ""
    parts: "tuple[Text, ...]" = ()
    size: int = 1


UNKNOWN = Text("unknown")


def combined(kind: Kind, parts: Iterable[Text], value: str = "") -> Text:
    parts = tuple(parts)
    if parts.count(UNKNOWN) == len(parts):
        return UNKNOWN
    size = 1 + sum([part.size for part in parts])
    return Text(kind, value, parts, size) if size <= _MAX_SIZE else UNKNOWN


def either(choices: list[Text]) -> Text:
    if len(choices) < 2:
        return choices[0] if choices else UNKNOWN
    distinct = {x: None for y in choices for x in (y.parts if y.kind == "either" else (y,))}
    return next(iter(distinct)) if len(distinct) == 1 else combined("either", distinct)
