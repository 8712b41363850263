"""The ids that a command or a request mentions."""

import re
from collections.abc import Iterator
from functools import lru_cache

from truegreen.docs.responses.volatile import shape_of

# A scope and a value as text. Small integers repeat, so theirs is a collection; most have none.
Identity = tuple[str, str]

_TOKEN = r"""[^\s/?&=,;"'#{}\[\]\\:][^\s/?&=,;"'#{}\[\]\\]*"""
_OWNER = r"""(?:([A-Za-z][\w-]*)/|(?:([A-Za-z]\w*)_)?(?<![^\W_])id\\?["']?\s*[:=]\s*\\?["']?)\Z"""
_VALUE_START = r"""(?:[/="'\[,]|:[ \t]*|^|(?i:bearer|token) )\Z"""
_VALUE_END = r"""(?!=|\\?["']\s*:|[ \t]+[^\s,}\]])"""


def is_small(value: str) -> bool:
    return len(value) < 6 and value.isdecimal()


@lru_cache(maxsize=1024)
def singular(name: str) -> str:
    """Only good enough to give `notes` and `note`, or `Categories` and `category`, one form."""
    name = name.lower().replace("-", "").replace("_", "")
    return name.removesuffix("s").removesuffix("e").removesuffix("i").removesuffix("y").rstrip("s")


def collection_of(target: str) -> str:
    """What a request is about: notes for `/notes/7` and `/notes/7/archive`."""
    segments = target.partition("?")[0].removesuffix(".json").strip("/").split("/")
    names = [each for each in segments if each.replace("-", "").replace("_", "").isalpha()]
    plurals = [name for name in names if name.endswith("s")]
    return singular((plurals or names or [""])[-1]) or "/"


def words_in(text: str) -> list[str]:
    """A text can mention a value only if it has the value's first word."""
    return re.findall(r"[\w-]+", text)


def is_one_token(value: str) -> bool:
    return bool(re.fullmatch(_TOKEN, value) and words_in(value))


def mentions(text: str, own_collection: str | None) -> Iterator[tuple[Identity, int, int]]:
    """Each whole path segment or value, with its span."""
    value_end = re.compile(_VALUE_END)
    for token in re.finditer(_TOKEN, text):
        start = token.start()
        before = text[max(start - 64, 0) : start]
        # As in `/notes/7.json` and `/notes/7:cancel`.
        bare = re.sub(r"[.:][A-Za-z]+\Z", "", token[0]) if before[-1:] == "/" else token[0]
        for value in dict.fromkeys((token[0], bare)):
            span = start, start + len(value)
            if not is_small(value):
                is_whole = value_end.match(text, span[1]) and re.search(_VALUE_START, before)
                if is_whole or shape_of(value):
                    yield ("", value), *span
            elif owner := re.search(_OWNER, before, re.IGNORECASE):
                name = owner[1] or owner[2]
                if scope := singular(name) if name else own_collection:
                    yield (scope, value), *span
