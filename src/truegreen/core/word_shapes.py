"""Telling text that a person wrote from text that a random generator made."""

import re
from functools import lru_cache

_RUN = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"
# The start of a long token says enough about it.
_EXAMINED = 128


@lru_cache(maxsize=4096)
def name_words(name: str) -> tuple[str, ...]:
    """The lower-case words and numbers of a name: `X-Api-Key`, `api_key` and `apiKey` alike."""
    return tuple(run.lower() for run in re.findall(_RUN, name))


def looks_random(text: str, shortest: int = 8) -> bool:
    """Whether `text` is one token of at least `shortest` characters that is not made of words.

    True for hex digests, UUIDs and base64, and for a prefixed key such as `sk_9s6XKzkNRiz8i3`.
    False for numbers, dates, versions, paths and names such as `getUserByIdV2`.
    """
    if len(text) < shortest or not re.fullmatch(r"[\w+/=.~-]+", text, re.ASCII):
        return False
    if re.search(r"(?i)(?=[\d-]{0,64}[a-f])(?:[0-9a-f]{16}|[0-9a-f]{8}-[0-9a-f]{4}-)", text):
        return True
    parts = [re.findall(_RUN, part) for part in re.findall(r"[A-Za-z0-9]+", text[:_EXAMINED])]
    noise = sum(len("".join(runs)) for runs in parts if _is_noise(runs))
    # In base64, `-`, `_`, `+` and `/` cut the noise into parts that may each pass for a name.
    letters = [run for runs in parts for run in runs if run.isalpha()]
    is_base64 = sum(run[0].isupper() for run in letters) >= 5 and _is_noise(letters)
    return noise >= min(0.4 * len(text), 16) or (
        is_base64 and len(text) >= 16 and not text.isupper()
    )


def _is_noise(runs: list[str]) -> bool:
    """Whether letters and digits with no separator between them are something other than words."""
    letters = [run for run in runs if run.isalpha()]
    total = sum(map(len, letters))
    # Short names are often abbreviations that nobody could pronounce: `xmlrpc`, `SSLv3`.
    if len(runs) <= 3 and total < 12:
        return False
    in_words = sum(len(run) for run in letters if _is_word(run))
    has_digits_throughout = len(runs) - len(letters) >= 3
    is_choppy = len(runs) >= 5 and sum(map(len, runs)) < 3 * len(runs)
    return has_digits_throughout or in_words < (0.9 if is_choppy else 0.6) * total


def _is_word(run: str) -> bool:
    run = run.lower()
    vowels = len(re.findall("[aeiouy]", run))
    is_unpronounceable = re.search("[^aeiouy]{6}|q[^ul]|[jvz][^aeiouys]", run)
    return len(run) > 1 and 5 * vowels >= len(run) - 2 and vowels > 0 and not is_unpronounceable
