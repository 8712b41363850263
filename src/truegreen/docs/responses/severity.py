"""How much a difference in JSON proves: that the page is wrong, or only that the data differs."""

import re
from collections.abc import Sequence
from functools import cache, partial
from itertools import combinations, islice
from typing import Any, Literal

from truegreen.docs.responses.echoed_values import EchoedValues, describes_a_value
from truegreen.docs.responses.find_ids import id_owner, reads_as_word
from truegreen.docs.responses.json_diff import ABSENT, TYPE_NAMES, Difference
from truegreen.docs.responses.json_layout import is_enumeration
from truegreen.docs.responses.json_paths import JsonPath, value_at
from truegreen.docs.responses.parse import Shown

# `wrong`: the page is wrong whatever data the server holds.
# `state`: the page is wrong, unless an earlier write on it has not taken effect.
# `data`: the server lacks the data that the page shows.
# `sample`: the structure held, and the page shows other data.
Severity = Literal["wrong", "state", "data", "sample"]
Sort = Literal["value", "type", "missing", "extra", "items"]

# The ends of keys, in lower case: those that hold one of a few words, and those that hold a name.
_CHOICE_KEY = r"(?:status|state|type|kind|mode|role|level|phase|result|outcome|action)$"
_NAME_KEY = (
    r"(?:name|title|user|login|host|author|owner|branch|label|description|text|message|content"
    r"|slug|handle|city|country|region|zone|version|os|arch|platform|by|token|secret|password|key)$"
)
# Objects under these keys usually have data for keys.
_MAP_KEY = (
    r"(?i:distribution|counts|labels|tags|annotations|metadata|headers|env|map|facets|synonyms)$"
    r"|(?:^|_)(?:by|per)(?:_|[A-Z])|[a-z](?:By|Per)(?:[A-Z]|$)"
)
# An object with another value under one of these is another kind of thing, with other keys.
_DISCRIMINATORS = ("type", "kind", "@type", "__typename")
_MOST_COMPARED = 20


def sort_of(difference: Difference) -> Sort:
    shown, live = difference.shown, difference.live
    if shown is ABSENT or live is ABSENT:
        is_item = isinstance(difference.path[-1], int)
        return "items" if is_item else "missing" if live is ABSENT else "extra"
    return "value" if TYPE_NAMES[type(shown)] == TYPE_NAMES[type(live)] else "type"


def are_words(key: str, shown: str, live: str) -> bool:
    """Whether two texts read as choices from a fixed set, such as `enqueued` and `failed`."""
    if (owner := id_owner(key)) is not None:
        return reads_as_word(shown, owner) and reads_as_word(live, owner)
    if re.search(_CHOICE_KEY, key.lower()):
        word = r"[A-Za-z][A-Za-z_.-]{0,39}(?: [A-Za-z]+)?"
    elif re.search(_NAME_KEY, key.lower()):
        return False
    else:
        word = r"[a-z][A-Za-z_-]{0,39}|[A-Z][A-Z_]{1,39}"
    return not describes_a_value(shown) and all(re.fullmatch(word, each) for each in (shown, live))


def rate_value(key: str, shown: Any, live: Any, *, is_echoed: bool) -> Severity:
    """Rate two different values of one type. `is_echoed` is whether the request determines it."""
    if is_echoed:
        return "wrong"
    is_word = isinstance(shown, str) and are_words(key, shown, live)
    return "state" if isinstance(shown, bool) or is_word else "sample"


class Severities:
    """Rates the differences between a shown response and the live JSON values.

    `sent` is the step's own request, and `earlier` are the writes that its page sent before it.
    With `is_other_record`, the answer's values count as little as those of a list's item.
    """

    def __init__(
        self,
        shown: Shown,
        live: list[Any],
        sent: EchoedValues,
        earlier: Sequence[EchoedValues],
        is_other_record: bool,
    ) -> None:
        self._shown = shown.values or []
        self._is_enumeration = cache(partial(is_enumeration, shown.body))
        self._sent = sent
        self._earlier = earlier
        self._is_item = is_other_record or len(live) > 1
        self._live_at: dict[tuple[str | None, ...], list[Any]] = {(): [live]}

    def of(self, difference: Difference) -> Severity:
        path, sort = difference.path, sort_of(difference)
        if self._is_in_sent_list(path) or self._is_in_enumeration(path):
            return "wrong"
        if sort == "items":
            return "sample" if any(self._live(path[:-1])) else "data"
        if sort == "extra" or self._is_in_other_kind(path):
            return "sample"
        if sort == "missing":
            return self._missing(path, difference.shown)
        if sort == "type":
            return self._other_type(path, difference.shown, difference.live)
        return self._other_value(path, difference.shown, difference.live)

    def _other_value(self, path: JsonPath, shown: Any, live: Any) -> Severity:
        if self._is_in_list(path):
            return "sample"
        key = str(path[-1]) if len(path) > 1 else ""
        if describes_a_value(shown):
            return "sample"
        if live == "" and id_owner(key) is not None:
            return "data"
        is_echoed = self._sent.determines(key, shown, live, self._shown)
        # A number that was sent earlier may have moved on since, as a time to live does.
        earlier = self._earlier if isinstance(shown, str) and not is_echoed else ()
        if any(each.sent_as(key, shown) or each.sent_as(key, live) for each in earlier):
            return "state"
        return rate_value(key, shown, live, is_echoed=is_echoed)

    def _other_type(self, path: JsonPath, shown: Any, live: Any) -> Severity:
        if describes_a_value(shown):
            return "sample"
        if len(path) == 1 and live is None:
            return "state"
        if shown is None or live is None:
            # A field that may be null is so for some records and not for others.
            if not self._is_in_list(path) and self._sent.sent_as(str(path[-1]), shown or live):
                return "wrong"
            return "data" if isinstance(shown, dict | list) else "sample"
        if self._is_in_list(path):
            kinds = {TYPE_NAMES[type(each)] for each in self._live(path)}
            is_cell = isinstance(path[-1], int) and isinstance(path[-2], int) and len(path) > 2
            if TYPE_NAMES[type(shown)] in kinds or (is_cell and not isinstance(shown, dict | list)):
                return "sample"
        return "wrong"

    def _missing(self, path: JsonPath, shown: Any) -> Severity:
        if self._live(path):
            # Another item of the list has the key, so it is optional.
            return "sample"
        owner = self._shown_at(path[:-1])
        lives = [each for each in self._live(path[:-1]) if isinstance(each, dict)]
        if not any(lives) or _has_data_for_keys(path[:-1], owner, lives[0]):
            return "data"
        if not (isinstance(shown, dict | list) and shown):
            return "wrong"
        # A collection may be left out when it is empty. Beside another of its type, it is renamed.
        unshown = [value for live in lives for key, value in live.items() if key not in owner]
        is_renamed = any(type(value) is type(shown) for value in unshown)
        is_unwrapped = isinstance(shown, dict) and any(
            key in lives[0] for key in shown.keys() - owner.keys()
        )
        return "wrong" if is_renamed or is_unwrapped else "data"

    def _is_in_list(self, path: JsonPath) -> bool:
        return self._is_item or any(isinstance(step, int) for step in path[1:])

    def _is_in_sent_list(self, path: JsonPath) -> bool:
        """Whether `path` leads into a list that the request sent, so that its items are known."""
        end = next((n for n, step in enumerate(path) if n and isinstance(step, int)), 0)
        if end < 2:
            return False
        lists = [self._shown_at(path[:end]), *self._live(path[:end])[:1]]
        return any(each and self._sent.sent_as(str(path[end - 1]), each) for each in lists)

    def _is_in_enumeration(self, path: JsonPath) -> bool:
        """Whether `path` is an item of a list that names a fixed set of words, such as roles."""
        is_item = len(path) > 1 and isinstance(path[-1], int) and any(self._live(path[:-1]))
        return is_item and self._is_enumeration(path[:-1])

    def _is_in_other_kind(self, path: JsonPath) -> bool:
        for end in range(1, len(path)):
            owner = self._shown_at(path[:end])
            for key in _DISCRIMINATORS if isinstance(owner, dict) else ():
                kinds = self._live((*path[:end], key))
                if key in owner and key != path[end] and kinds and owner[key] not in kinds:
                    return True
        return False

    def _shown_at(self, path: JsonPath) -> Any:
        return value_at(self._shown, path)

    def _live(self, path: JsonPath) -> list[Any]:
        """The live values at `path`, where a position stands for every position of its list."""
        place = tuple(step if isinstance(step, str) else None for step in path)
        if place not in self._live_at:
            parents, key = self._live(path[:-1]), place[-1]
            self._live_at[place] = (
                [item for each in parents if isinstance(each, list) for item in each]
                if key is None
                else [each[key] for each in parents if isinstance(each, dict) and key in each]
            )
        return self._live_at[place]


def _has_data_for_keys(path: JsonPath, shown: dict[Any, Any], live: dict[str, Any]) -> bool:
    """Whether an object is a map from names to like things, and not a record with fixed fields."""
    if isinstance(path[-1], str) and re.search(_MAP_KEY, path[-1]):
        return True
    keys = [key for key in shown if isinstance(key, str) and key not in live]
    if all(re.search(r"^\d|[ :/]|\w@|\d{4}", key) for key in keys):
        return True
    values = [value for key, value in [*shown.items(), *live.items()] if key is not ...]
    if len(values) < 3 or len({type(each) for each in values}) > 1:
        return False
    if isinstance(values[0], list) and len(keys) > 1 and live.keys().isdisjoint(shown):
        return True
    # Lists are compared by their first items.
    records = [each[0] if isinstance(each, list) and each else each for each in values]
    return all(isinstance(each, dict) for each in records) and all(
        2 * len(one.keys() & other.keys()) > min(len(one), len(other))
        for one, other in combinations(islice(records, _MOST_COMPARED), 2)
    )
