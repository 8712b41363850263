"""Volatile values, such as UUIDs and times, and matching text that holds them or `...`."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from truegreen.core.word_shapes import name_words

# No volatile value is shorter than this.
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
# Two dots count too, except in a path (`../a`) or a range (`1..5`).
_DOTS = r"\.{3,}|…|(?<![/\\])\.\.(?![/\\])(?!(?<=\d\.\.)[\d=])"
_TIME_WORDS = (
    r"at|ts|(?:date|[acm])?time|timestamps?|date|epoch|now|since|until|deadline|exp|iat|nbf|reset"
    r"|created|updated|modified|deleted|started|finished|completed|issued|seen"
    r"|expires|expiry|expiration"
)
_TIME_UNITS = r"on|in|ms|millis|milliseconds|s|secs?|seconds|unix|utc"
_DIGEST_WORDS = r"digest|checksum|hash|fingerprint|sha|shasum|md|crc|blake"
# A skeleton is a text with this non-character, and one more for the shape, in place of each
# volatile value.
_MARK = "\ufdd0"

# A shape, a shown value of it, and the live value in its place.
Pair = tuple[str, str, str]


@cache
def _pattern() -> re.Pattern[str]:
    choices = "|".join(f"(?P<{name}>{shape})" for name, shape in _SHAPES.items())
    return re.compile(f"(?<![A-Za-z0-9])(?:{choices})(?![A-Za-z0-9])")


def shape_of(text: str) -> str | None:
    """The kind of volatile value that the whole of `text` is, such as `uuid`, or `None`."""
    found = _pattern().fullmatch(text) if len(text) >= SHORTEST else None
    return found.lastgroup if found and found.lastgroup != "origin" else None


@lru_cache(maxsize=1024)
def volatile_in(shown: str) -> frozenset[str]:
    """The volatile values in a shown text. Cached, since a page shows one record many times."""
    return frozenset(found[0] for found in _pattern().finditer(shown))


def has_dots(text: str) -> bool:
    """Whether a shown string leaves something out."""
    return "…" in text or (".." in text and re.search(_DOTS, text) is not None)


def epoch_unit(value: Any, key: object) -> str | None:
    """`s` or `ms` for a Unix time from 2001 on, under a key that names a time. Otherwise `None`."""
    if type(value) is str and len(value) in (10, 13) and value.isdecimal():
        value = int(value)
    if type(value) not in (int, float) or value < 1e9 or not _names_a_time(str(key)):
        return None
    return "s" if value < 1e10 else "ms" if 1e12 <= value < 1e13 else None


@lru_cache(maxsize=1024)
def _names_a_time(key: str) -> bool:
    pattern = rf"\b(?:{_TIME_WORDS})(?: (?:{_TIME_UNITS}))*$(?<! in)"
    return re.search(pattern, " ".join(name_words(key))) is not None


def names_a_digest(name: str) -> bool:
    """Whether a name such as `sha256` or `content_hash` says that its value is computed.

    The hash of a password is salted, so it differs on every run.
    """
    words = " ".join(name_words(name))
    return bool(re.search(rf"\b(?:{_DIGEST_WORDS})\b", words)) and "pass" not in words


def pairs_in(shown: str, live: str) -> list[Pair] | None:
    """The volatile values in `shown`, each with its live one. `None` if the rest differs."""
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
    """Compare without skeletons, for dots that cut a volatile value short: `2026-01-01T...`."""
    is_cut_hex = re.fullmatch(rf"(?=.*\d)[0-9a-f-]{{4,}}(?:{_DOTS})[0-9a-f-]*", shown, re.I)
    if is_cut_hex and shape_of(live) in ("uuid", "hex"):
        return True
    return _placed(_pieces(shown), live) is not None


def _skeleton(text: str) -> tuple[str, list[tuple[str, str]]]:
    """Replace each volatile value with a mark. Returns the text, and each shape and value."""
    values = []

    def mark(found: re.Match[str]) -> str:
        values.append((found.lastgroup or "", found[0]))
        return _MARK + chr(ord(_MARK) + (found.lastindex or 0))

    return _pattern().sub(mark, text.replace(_MARK, "\ufffd")), values


def _pieces(shown: str) -> list[str]:
    """The pieces of text between dots, without the blanks next to the dots."""
    pieces = re.split(_DOTS, shown) if has_dots(shown) else [shown]
    if len(pieces) == 1:
        return pieces
    return [pieces[0].rstrip(), *(piece.strip() for piece in pieces[1:-1]), pieces[-1].lstrip()]


def _placed(pieces: list[str], live: str) -> list[int] | None:
    """The offset of each piece in `live`, which the first must start and the last must end."""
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
    """For each mark in the pieces, the index of the mark in `live` that it was placed on."""
    before = counted = 0
    for piece, offset in zip(pieces, offsets, strict=True):
        before += live.count(_MARK, counted, offset)
        counted = offset
        yield from range(before, before + piece.count(_MARK))
