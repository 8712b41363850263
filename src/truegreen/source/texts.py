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
    if all(part is UNKNOWN for part in parts):
        return UNKNOWN
    size = 1 + sum(part.size for part in parts)
    return Text(kind, value, parts, size) if size <= _MAX_SIZE else UNKNOWN


def either(choices: Iterable[Text]) -> Text:
    distinct: dict[Text, None] = {}
    for choice in choices:
        distinct.update(dict.fromkeys(choice.parts if choice.kind == "either" else (choice,)))
    return next(iter(distinct)) if len(distinct) == 1 else combined("either", distinct)
