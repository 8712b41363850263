"""Reading one JSON value, with the slips that lose nothing.

JSON5 readers do not fit: they accept NaN and repeated keys, and refuse raw newlines in strings.
"""

import json
import math
import re
from typing import Any

MAX_DEPTH = 512
# Python's own limit: converting more digits takes quadratic time.
MAX_DIGITS = 4300

_GAP = re.compile(r"(?>\s++|(?://|#[ \t])[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z))*+")
_STRINGS = {
    quote: re.compile(rf"{quote}((?>[^{quote}\\]++|\\.)*+){quote}", re.S) for quote in "\"'"
}
_WORD = re.compile(r"[\w.+-]*")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*+)((?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?)")
_CONSTANTS = {"true": True, "false": False, "null": None}
_PYTHON_CONSTANTS = {"True": True, "False": False, "None": None}
_REQUOTED = {'"': '\\"', "\\'": "'"}
_CLOSERS = {"{": "}", "[": "]"}
_QUICK_FAILURES = 8


class Flaw(Exception):
    """The text is not a value. At the end of the text, that means it was cut off."""

    def __init__(self, position: int, problem: str) -> None:
        self.position = position
        self.problem = problem


class ValueReader:
    """After `read`, `position` is the value's end and `slip` its first departure from JSON."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._quick_failures = 0
        self.position = 0
        self.slip: Flaw | None = None

    def read(self, start: int) -> Any:
        self.position, self.slip = start, None
        self.skip_gap()
        # Each error of `json` counts the lines before it, so endless ones would be quadratic.
        if self._quick_failures < _QUICK_FAILURES and self._text.startswith(("{", "["), start):
            try:
                value, self.position = _STRICT.raw_decode(self._text, start)
                return value
            except (ValueError, RecursionError):
                self._quick_failures += 1
        return self._value(0)

    def skip_gap(self) -> str:
        """Pass spaces and comments, and give the next character."""
        gap = _GAP.match(self._text, self.position)
        if gap and gap[0]:
            if gap[0].strip(" \t\r\n"):
                self._note("a comment" if gap[0].strip() else "an unusual space")
            self.position = gap.end()
        return self._text[self.position : self.position + 1]

    def _value(self, depth: int) -> Any:
        opener = self.skip_gap()
        if opener not in _CLOSERS:
            return self._string() if opener in _STRINGS else self._word()
        if depth == MAX_DEPTH:
            raise Flaw(self.position, f"nested deeper than the limit of {MAX_DEPTH} levels")
        self.position += 1
        closer = _CLOSERS[opener]
        members: dict[str, Any] = {}
        items = []
        while self.skip_gap() != closer:
            if opener == "[":
                items.append(self._value(depth + 1))
            else:
                key = self._key(members)
                members[key] = self._value(depth + 1)
            if self.skip_gap() != closer:
                self._pass(",", f"`,` or `{closer}`")
                if self.skip_gap() == closer:
                    self._note("a trailing comma")
        self.position += 1
        return items if opener == "[" else members

    def _key(self, members: dict[str, Any]) -> str:
        start = self.position
        if self.skip_gap() not in _STRINGS:
            raise self._expected("a quoted key")
        key = self._string()
        self._pass(":", "`:`")
        if key in members:
            raise Flaw(start, f"duplicate key {key[:60]!r}")
        return key

    def _string(self) -> str:
        quote = self._text[self.position]
        found = _STRINGS[quote].match(self._text, self.position)
        if found is None:
            raise Flaw(len(self._text), "a string is never closed")
        inside = found[1]
        if quote == "'" or "\\'" in inside:
            inside = re.sub(r'\\.|"', lambda each: _REQUOTED.get(each[0], each[0]), inside)
            if quote == "'" or inside != found[1]:
                self._note("single quotes" if quote == "'" else "an escaped apostrophe")
        if not inside.isprintable() and re.search(r"[\x00-\x1f]", inside):
            self._note("a raw newline or control character in a string")
        try:
            value: str = _LOOSE.decode(f'"{inside}"') if "\\" in inside else inside
        except ValueError:
            raise Flaw(found.end() - 1, "the string that ends here has an unknown escape") from None
        self.position = found.end()
        return value

    def _word(self) -> Any:
        found = _WORD.match(self._text, self.position)
        word = found[0] if found else ""
        if word in _PYTHON_CONSTANTS:
            self._note(f"`{word}`")
            value: Any = _PYTHON_CONSTANTS[word]
        elif word in _CONSTANTS:
            value = _CONSTANTS[word]
        else:
            value = self._number(word)
        self.position += len(word)
        return value

    def _number(self, word: str) -> int | float:
        number = _NUMBER.fullmatch(word)
        if number is None:
            raise self._expected("a JSON value")
        if not number[1] and len(word.lstrip("-")) > MAX_DIGITS:
            raise Flaw(self.position, f"an integer is past the limit of {MAX_DIGITS:,} digits")
        try:
            return _finite(word) if number[1] else int(word)
        except ValueError:
            raise Flaw(self.position, "the number is too large") from None

    def _pass(self, mark: str, expected: str) -> None:
        if self.skip_gap() != mark:
            raise self._expected(expected)
        self.position += 1

    def _expected(self, what: str) -> Flaw:
        seen = self._text[self.position : self.position + 24].partition("\n")[0].rstrip()
        return Flaw(self.position, f"expected {what}, found {repr(seen) if seen else 'the end'}")

    def _note(self, what: str) -> None:
        self.slip = self.slip or Flaw(self.position, f"strict JSON does not allow {what}")


def _finite(word: str) -> float:
    if not math.isfinite(number := float(word)):
        raise ValueError(word)
    return number


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("duplicate key")
    return members


_STRICT = json.JSONDecoder(
    object_pairs_hook=_without_duplicates, parse_float=_finite, parse_constant=_finite
)
_LOOSE = json.JSONDecoder(strict=False)
