"""Words to options and their values, split as curl splits them. Nothing here raises."""

from collections.abc import Sequence
from functools import lru_cache

from truegreen.curl.catalogue import BY_LETTER, NAMES, NEGATABLE, WITH_VALUE

# An option's long name, and its value or whether it is switched on. A bare word is a `url`.
Argument = tuple[str, str | bool]
# Stand-ins for a name, where the value is the word at fault.
UNKNOWN = "unknown option"
LACKS_VALUE = "lacks a value"
EXPANDED = "expands variables"


def split(words: Sequence[str]) -> list[Argument]:
    arguments: list[Argument] = []
    remaining = iter(words)
    for word in remaining:
        if word[:1] != "-":
            arguments.append(("url", word))
        elif word == "--":
            arguments += [("url", each) for each in remaining]
        else:
            given, name = _option(word)
            arguments += given
            if name:
                following = next(remaining, None)
                arguments[-1] = (LACKS_VALUE, word) if following is None else (name, following)
    return arguments


@lru_cache(maxsize=256)
def _option(word: str) -> tuple[list[Argument], str | None]:
    """The options in a word, and the name of the last one if the next word is its value."""
    given = _long(word) if word[1:2] == "-" else _bundle(word)
    name, value = given[-1]
    return given, name if value is True and (name in WITH_VALUE or name == EXPANDED) else None


def _long(word: str) -> list[Argument]:
    name, equals, value = word[2:].partition("=")
    if name in NAMES:
        return [(name, value if equals and name in WITH_VALUE else True)]
    if name.startswith("no-") and name[3:] in NEGATABLE:
        return [(name[3:], False)]
    if name.startswith("expand-") and name[7:] in NAMES:
        return [(EXPANDED, True if name[7:] in WITH_VALUE and not equals else value)]
    return [(UNKNOWN, word)]


def _bundle(word: str) -> list[Argument]:
    """`-sSL`, or `-sXPUT`: the first letter that takes a value takes the rest of the word."""
    arguments: list[Argument] = []
    for end, letter in enumerate(word[1:], 2):
        name = BY_LETTER.get(letter)
        if name is None:
            break
        if name in WITH_VALUE:
            return [*arguments, (name, word[end:] or True)]
        arguments.append((name, True))
    else:
        return arguments or [(UNKNOWN, word)]
    return [(UNKNOWN, word)]
