"""`{a,b}` and `[1-3]` in a URL (src/tool_urlglob.c)."""

import re
from itertools import product
from math import prod

from truegreen.core.patterns import lazy_pattern
from truegreen.core.step_errors import Broken, Unsupported, quoted
from truegreen.curl.urls import MAX_URLS, is_ipv6, too_many_urls

_MAX_PIECES = 254
_GLOBOFF = "add `-g`, so that curl sends braces and brackets as they are"
_PIECE = lazy_pattern(
    r"""(?P<literal> (?> \\[][{}] | \[\] | [^][{}] )++ )
      | \{ (?P<set> (?> \\. | [^][{}] )++ ) \}
      | \[ (?P<range> [^]]*+ ) \]""",
    re.VERBOSE | re.DOTALL,
)
_RANGE = lazy_pattern(
    r"(?:(\d{1,18})-[ \t]*(\d{1,18})|([A-Za-z])-([!-~]))(?::(\d{1,18}))?", re.ASCII
)


def expand(pattern: str) -> list[tuple[str, tuple[str, ...]]]:
    """Each text that the pattern stands for, with what each of its globs gave."""
    pieces = _pieces(pattern)
    if prod(len(choices) for choices, _ in pieces) > MAX_URLS:
        raise too_many_urls()
    globs = [index for index, (_, is_glob) in enumerate(pieces) if is_glob]
    return [
        ("".join(chosen), tuple(chosen[index] for index in globs))
        for chosen in product(*(choices for choices, _ in pieces))
    ]


def filled(name: str, chosen: tuple[str, ...]) -> str:
    """An output file's name, with each `#1` replaced by what that glob gave."""

    def choice(found: re.Match[str]) -> str:
        return chosen[int(found[1]) - 1] if 0 < int(found[1]) <= len(chosen) else found[0]

    return re.sub("#([0-9]{1,9})", choice, name)


def _pieces(pattern: str) -> list[tuple[list[str], bool]]:
    pieces: list[tuple[list[str], bool]] = []
    position = 0
    while position < len(pattern):
        found = _PIECE.match(pattern, position)
        if not found or len(pieces) == _MAX_PIECES:
            raise _bad_glob(pattern[position:])
        position = found.end()
        if found["literal"]:
            pieces.append(([re.sub(r"\\([][{}])", r"\1", found[0])], False))
        elif found["set"]:
            pieces.append((_set(found["set"]), True))
        elif is_ipv6(found["range"]):
            pieces.append(([found[0]], False))
        else:
            pieces.append((_range(found["range"]), True))
    return pieces


def _set(text: str) -> list[str]:
    if re.match("<[^>]{1,64}>.", text):
        raise Unsupported("a named URL glob is not replayed")
    items = [
        re.sub(r"(?s)\\(.)", r"\1", item)
        for item in re.findall(r"(?s)((?>\\.|[^,])*+),", text + ",")
    ]
    # One item is a placeholder or a selector, and so is a list with quotes: nobody meant a glob.
    if len(items) < 2 or '"' in text or "'" in text or "%22" in text:
        raise Broken(
            f"curl takes {quoted('{' + text + '}')} for a glob, and strips its braces",
            f"if it is a placeholder, give it a value in `vars`; otherwise {_GLOBOFF}",
        )
    return items


def _range(text: str) -> list[str]:
    found = _RANGE.fullmatch(text)
    if not found:
        raise _bad_glob(f"[{text}]")
    low, high = (int(found[1]), int(found[2])) if found[1] else (ord(found[3]), ord(found[4]))
    step = int(found[5] or 1)
    if high < low or not 0 < step <= max(high - low, 1) or (found[3] and high - low > 25):
        raise _bad_glob(f"[{text}]")
    numbers = range(low, high + 1, step)
    if len(numbers) > MAX_URLS:
        raise too_many_urls()
    if found[3]:
        return [chr(number) for number in numbers]
    return [str(number).zfill(len(found[1])) for number in numbers]


def _bad_glob(text: str) -> Broken:
    return Broken(f"curl takes {quoted(text)} for a glob, and refuses it", _GLOBOFF)
