"""What an id is: the keys that hold one, the values that can be one, and where text pastes one."""

import re
from collections.abc import Iterator
from functools import lru_cache

from truegreen.core.word_shapes import looks_random, name_words
from truegreen.docs.message_parts import without_query
from truegreen.docs.responses.json_paths import JsonPath
from truegreen.docs.responses.volatile import shape_of

# An id's scope and its text. Small numbers repeat from table to table, so their scope is the name
# of their collection. Any other id has the scope "".
Identity = tuple[str, str]

_ID_KEY = r"(?i:(?:(.*)[_-])?u?id)|(.*[a-z0-9])(?:Id|ID|Uid|UID)"
_TOKEN = r"""[^\s/?&=,;"'#{}\[\]\\:][^\s/?&=,;"'#{}\[\]\\]*"""
# What stands before a value and names it: `notes/`, `note_id=`, `"noteId": "`, HTTPie's `id:=`.
_LABEL = r"""(?:([A-Za-z][\w-]*)/|([\w-]+)\\?["']?\s*(?::=|==|[:=])\s*\\?["']?)\Z"""
_VALUE_START = r"""(?:[/="'\[,]|:[ \t]*|^|(?i:bearer|token) )\Z"""
_VALUE_END = r"""(?!=|\\?["']\s*:|[ \t]+(?!HTTP/)[^\s,}\]])"""
# An option with its value attached, as in `-uTOKEN:`.
_LOGIN_OPTION = r"^-[a-z]{0,8}?[ua](?=[^\s:]+:)"
# What authors type where any id could stand.
_STAND_IN = r"(?i)[<{$*\[]|^:|(?<![a-z])(?:abc[d-g]*|def|xyz|x{3,}|string|your|u?u?id)(?![a-z])"


@lru_cache(maxsize=4096)
def id_owner(key: str) -> str | None:
    """Whose id a key holds: `user` for `user_id` and `userId`, "" for `id`, `_id` and `uid`.

    `None` if the key holds no id.
    """
    found = re.fullmatch(_ID_KEY, key)
    return singular(found[1] or found[2] or "") if found else None


def reads_as_word(shown: str, collection: str) -> bool:
    """Whether a shown id is a name such as `free` or `eu-west-1`, and so the same on every run.

    A word with a number is a counter if it is plainly one: `u1`, `ORD-1001`, or `usr_7` for a user.
    """
    if not re.search(r"[^\W\d_]", shown) or re.search(_STAND_IN, shown) or is_unique(shown):
        return False
    if counter := re.fullmatch(r"(?!v\d)([A-Za-z][A-Za-z_-]*)(\d[\d_-]*)", shown):
        prefix, number = singular(counter[1]) or "s", counter[2]
        is_abbreviation = re.match(".*".join(prefix[:12]), collection)
        return not (len(prefix) == 1 or len(number) > 2 or is_abbreviation)
    # Too short for `looks_random`, but no word has digits in two places: `7f3a9c`, `cus_9s6x`.
    return not re.search(r"\d[A-Za-z]+\d|[A-Za-z]\d+[A-Za-z]+\d|(?<![A-Za-z\d])\d{4}", shown) or (
        len(name_words(shown)) > 3 and len(re.findall(r"[-_. /]", shown)) > 1
    )


def is_small(value: str) -> bool:
    """Whether an id is a number so short that other collections will have it too."""
    return len(value) < 6 and value.isdecimal()


def is_unique(value: str) -> bool:
    """Whether no other record, in any collection, would have this id."""
    return not value.isdecimal() and (shape_of(value) is not None or looks_random(value))


@lru_cache(maxsize=1024)
def singular(name: str) -> str:
    """A stem that `notes` and `note`, or `Categories` and `category`, have in common."""
    name = name.lower().replace("-", "").replace("_", "")
    return name.removesuffix("s").removesuffix("e").removesuffix("i").removesuffix("y").rstrip("s")


def is_plural(name: str) -> bool:
    return re.search("(?i)[^sui]s$", name) is not None


def is_wrapper(key: str) -> bool:
    """Whether a key wraps a record without saying what kind of record it is."""
    names = ("data", "item", "result", "value", "record", "node", "edge")
    return singular(key) in map(singular, names)


def segments_of(target: str) -> list[str]:
    return without_query(target).removesuffix(".json").strip("/").split("/")


def collection_of(target: str) -> str:
    """The collection that a request is about: notes for `/notes/7` and `/notes/7/archive`."""
    segments = segments_of(target)
    names = [each for each in segments if each.replace("-", "").replace("_", "").isalpha()]
    plurals = [name for name in names if name.endswith("s")]
    return singular((plurals or names or [""])[-1]) or "/"


def collection_at(path: JsonPath, target: str) -> str:
    """The collection of the id at `path`: named by its key, else an outer key, else the request."""
    *outer, key = [step for step in path if isinstance(step, str)] or ["id"]
    names = [singular(name) for name in outer if not is_wrapper(name)]
    return id_owner(key) or (names[-1] if names else collection_of(target))


def words_in(text: str) -> list[str]:
    """Split text into words. Text can mention an id only if it has the id's first word."""
    return re.findall(r"[\w-]+", re.sub(_LOGIN_OPTION, "", text))


def is_one_token(value: str) -> bool:
    return bool(re.fullmatch(_TOKEN, value) and words_in(value))


def mentions(text: str, own_collection: str | None) -> Iterator[tuple[Identity, int, int]]:
    """Each whole path segment or value in `text` that could be an id, with its start and end.

    A small number counts only if what stands before it names its collection. A bare `id=7` belongs
    to `own_collection`.
    """
    value_end = re.compile(_VALUE_END)
    for token in re.finditer(_TOKEN, text):
        for start, end, is_part in _readings(text, *token.span()):
            value = text[start:end]
            if is_small(value):
                owner = owner_before(text, start)
                if scope := own_collection if owner == "" else owner:
                    yield (scope, value), start, end
            elif (
                is_part
                or shape_of(value)
                or (value_end.match(text, end) and re.search(_VALUE_START, _before(text, start)))
            ):
                yield ("", value), start, end


def owner_before(text: str, start: int) -> str | None:
    """The collection that the text before a value names, as `notes/` and `note_id=` do."""
    label = re.search(_LABEL, _before(text, start))
    if label is None:
        return None
    return singular(label[1]) if label[1] else id_owner(label[2])


def _before(text: str, start: int) -> str:
    return text[max(start - 64, 0) : start]


def _readings(text: str, start: int, end: int) -> Iterator[tuple[int, int, bool]]:
    """The spans of a token that may be an id, longest first, and whether each is only a part."""
    yield start, end, False
    token = text[start:end]
    # As in `/notes/7.json` and `/notes/7:cancel`.
    if text[start - 1 : start] == "/" and (suffix := re.search(r"[.:][A-Za-z]+\Z", token)):
        yield start, start + suffix.start(), False
    # As in `-u TOKEN:x`, `-uTOKEN:` and `//user:TOKEN@host`.
    elif pair := re.fullmatch(rf"(?:{_LOGIN_OPTION})?([^:@]+):([^:@]*)(?:@[^@]+)?", token):
        spans = (pair.span(1), pair.span(2))
        yield from ((start + left, start + right, True) for left, right in spans if left < right)
