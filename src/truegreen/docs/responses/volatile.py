"""Values that differ from run to run, and text that has them in it."""

import re
from collections.abc import Iterator
from functools import cache

# The shortest that any of these shapes can be.
SHORTEST = 13

_SHAPES = {
    "uuid": r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    "time": r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(?:\.\d+)?(?:[Zz]|[+-]\d\d:?\d\d)",
    "local_time": r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(?:\.\d+)?",
    "http_time": r"[A-Z][a-z]{2}, \d\d[ -][A-Z][a-z]{2}[ -]\d{4} \d\d:\d\d:\d\d GMT",
    "jwt": r"eyJ[\w-]{4,}+\.[\w-]{4,}+\.[\w-]*+",
    "hex": r"(?<!\d\.)[0-9a-fA-F]{16,}+",
    "origin": r"https?://(?:[\w.-]++|\[[0-9a-f:]+\])(?::\d+)?|(?:localhost|127\.0\.0\.1):\d+"
    r"|\$BASE|\$\{BASE\}",
}
_DOTS = r"\.{3,}|…"
# Stands for a volatile value in a text's skeleton; the next character tells which shape.
_MARK = "\ufdd0"

# A shape, a shown value of it, and the live value in its place.
Pair = tuple[str, str, str]


@cache
def _pattern() -> re.Pattern[str]:
    choices = "|".join(f"(?P<{name}>{shape})" for name, shape in _SHAPES.items())
    return re.compile(f"(?<![A-Za-z0-9])(?:{choices})(?![A-Za-z0-9])")


def shape_of(text: str) -> str | None:
    found = _pattern().fullmatch(text) if len(text) >= SHORTEST else None
    return found.lastgroup if found and found.lastgroup != "origin" else None


def volatile_in(text: str) -> set[str]:
    return {found[0] for found in _pattern().finditer(text)}


def has_dots(text: str) -> bool:
    return "..." in text or "…" in text


def pairs_in(shown: str, live: str) -> list[Pair] | None:
    """The volatile values that correspond, if all else in the two texts agrees."""
    shown_skeleton, shown_values = _skeleton(shown)
    live_skeleton, live_values = _skeleton(live)
    pieces = _pieces(shown_skeleton)
    offsets = _placed(pieces, live_skeleton)
    if offsets is None:
        return [] if has_dots(shown) and _fits_as_written(shown, live) else None
    positions = list(_mark_positions(pieces, offsets, live_skeleton))
    return [
        (shape, value, live_values[position][1])
        for (shape, value), position in zip(shown_values, positions, strict=True)
    ]


def _fits_as_written(shown: str, live: str) -> bool:
    """Dots may cut a volatile value short, so that it is no longer recognised."""
    is_cut_hex = re.fullmatch(rf"(?=.*\d)[0-9a-f-]{{4,}}(?:{_DOTS})[0-9a-f-]*", shown, re.I)
    if is_cut_hex and shape_of(live) in ("uuid", "hex"):
        return True
    return _placed(_pieces(shown), live) is not None


def _skeleton(text: str) -> tuple[str, list[tuple[str, str]]]:
    values = []

    def mark(found: re.Match[str]) -> str:
        values.append((found.lastgroup or "", found[0]))
        return _MARK + chr(ord(_MARK) + (found.lastindex or 0))

    return _pattern().sub(mark, text.replace(_MARK, "\ufffd")), values


def _pieces(shown: str) -> list[str]:
    """The text between dots. Blanks around dots belong to what is left out."""
    pieces = re.split(_DOTS, shown) if has_dots(shown) else [shown]
    if len(pieces) == 1:
        return pieces
    return [pieces[0].rstrip(), *(piece.strip() for piece in pieces[1:-1]), pieces[-1].lstrip()]


def _placed(pieces: list[str], live: str) -> list[int] | None:
    """Where each piece stands in `live`: the first at its start, the last at its end."""
    if len(pieces) == 1:
        return [0] if pieces[0] == live else None
    end = len(live) - len(pieces[-1])
    position = len(pieces[0])
    if not (live.startswith(pieces[0]) and live.endswith(pieces[-1]) and position <= end):
        return None
    offsets = [0]
    for piece in pieces[1:-1]:
        offsets.append(live.find(piece, position, end))
        if offsets[-1] < 0:
            return None
        position = offsets[-1] + len(piece)
    return [*offsets, end]


def _mark_positions(pieces: list[str], offsets: list[int], live: str) -> Iterator[int]:
    before = counted = 0
    for piece, offset in zip(pieces, offsets, strict=True):
        before += live.count(_MARK, counted, offset)
        counted = offset
        yield from range(before, before + piece.count(_MARK))
