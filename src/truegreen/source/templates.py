"""Evaluating texts to templates: literal pieces, with holes for the values."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, groupby, product
from math import prod

from msgspec import Struct

from truegreen.source.language import Linker, SourceTree
from truegreen.source.texts import Text

_MAX_CHOICES = 16
_MAX_LENGTH = 10_000

# In each, group 1 is an escape that stands for its own first character.
_FIELDS: Mapping[str, re.Pattern[str]] = {
    "braces": re.compile(r"(\{\{|\}\})|\{[^{}]*(?:\{[^{}]*\}[^{}]*)*\}"),
    "percent": re.compile(r"(%%)|%(?:\([^()]*\))?[-+ #0]*(?:\*|[1-9]\d*)?(?:\.[\d*]*)?[hlL]?\w"),
    "verbs": re.compile(r"(%%)|%[-+ #\d.*\[\]]*[a-zA-Z]"),
}


class Piece(Struct, frozen=True, gc=False):
    shown: str
    # What the piece puts in the finished text, if that is known.
    literal: str | None


Template = tuple[Piece, ...]

_HOLE = Piece("{}", None)
_NOTHING_KNOWN: tuple[Template, ...] = ((_HOLE,),)


def is_known(template: Template) -> bool:
    return any(piece is not _HOLE for piece in template)


def shown(template: Template) -> str:
    return "".join(piece.shown for piece in template)


def fragments(template: Template) -> tuple[str, ...]:
    runs = groupby(template, lambda piece: piece.literal is not None)
    texts = ("".join(piece.literal or "" for piece in run) for _, run in runs)
    return tuple(filter(None, texts))


class Templates:
    def __init__(self, linker: Linker, project: SourceTree) -> None:
        self._linker = linker
        self._project = project
        self._known: dict[tuple[str, Text], tuple[Template, ...]] = {}

    def of(self, path: str, text: Text) -> tuple[Template, ...]:
        """Each template that a text in the file at `path` may come to."""
        if text.kind == "literal":
            return ((Piece(text.value, text.value),),)
        if (path, text) not in self._known:
            # A constant or a function that is defined through itself finds this.
            self._known[path, text] = _NOTHING_KNOWN
            found = tuple(dict.fromkeys(self._evaluate(path, text)))
            if 0 < len(found) <= _MAX_CHOICES:
                self._known[path, text] = found
        return self._known[path, text]

    def _evaluate(self, path: str, text: Text) -> Iterator[Template]:
        parts = [self.of(path, part) for part in text.parts]
        if text.kind == "either":
            yield from chain(*parts)
        elif text.kind == "format":
            yield from (_formatted(template, text.value) for template in parts[0])
        elif text.kind == "join" and prod(map(len, parts)) <= _MAX_CHOICES:
            yield from map(_joined, product(*parts))
        elif text.kind == "name":
            for origin, value in self._linker.values(path, text.value):
                yield from self.of(origin, value)
        elif text.kind == "call":
            yield from self._returned(path, text.value)

    def _returned(self, path: str, reference: str) -> tuple[Template, ...]:
        owner, is_member, _ = reference.rpartition(":")
        if is_member and owner not in self._project.module(path).types:
            return ()
        targets = self._linker.targets(path, reference)
        if len(targets) != 1 or not targets[0].path:
            return ()
        origin, name = targets[0].path, targets[0].name
        returned = self._project.module(origin).functions.get(name)
        return self.of(origin, returned) if returned else ()


def _joined(templates: tuple[Template, ...]) -> Template:
    pieces: list[Piece] = []
    for is_plain, run in groupby(chain(*templates), lambda piece: piece.shown == piece.literal):
        if is_plain:
            text = "".join(piece.shown for piece in run)
            pieces.append(Piece(text, text))
        else:
            pieces += run
    is_short = len(pieces) + sum(len(piece.shown) for piece in pieces) <= _MAX_LENGTH
    return tuple(pieces) if is_short else (_HOLE,)


def _formatted(template: Template, style: str) -> Template:
    return tuple(each for piece in template for each in _split(piece, style))


def _split(piece: Piece, style: str) -> Iterator[Piece]:
    if piece.shown != piece.literal:
        yield piece
        return
    text, position = piece.shown, 0
    for field in _FIELDS[style].finditer(text):
        yield Piece(text[position : field.start()], text[position : field.start()])
        escaped = field[1] and field[1][0]
        # Go's format string is shown as it is written.
        yield Piece(field[0] if style == "verbs" else escaped or "{}", escaped)
        position = field.end()
    yield Piece(text[position:], text[position:])
