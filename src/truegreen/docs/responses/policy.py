"""The matching policy: which shown values may stand for which live ones."""

from collections.abc import Callable
from string import digits
from typing import Any

from truegreen.docs.model import RecipeOptions
from truegreen.docs.responses.find_ids import (
    Identity,
    collection_at,
    collection_of,
    id_owner,
    is_small,
    is_wrapper,
    reads_as_word,
    segments_of,
)
from truegreen.docs.responses.id_bindings import Binding, IdBindings
from truegreen.docs.responses.json_paths import JsonPath, key_at, selector
from truegreen.docs.responses.volatile import (
    epoch_unit,
    has_dots,
    names_a_digest,
    pairs_in,
    shape_of,
    volatile_in,
)


class Policy:
    """Decides, for one step, which differences between a shown and a live response count.

    Only this class reads the matching options. `target` is the request's path and query, and
    `is_alias(shown, live)` tells whether a shown origin is the docs' name for a live one.
    """

    def __init__(
        self,
        options: RecipeOptions,
        ids: IdBindings,
        target: str,
        is_alias: Callable[[str, str], bool],
    ) -> None:
        self.ids = ids
        self.is_shape_only = options.match == "shape"
        self.is_exact = options.match == "exact"
        self._options = options
        self._target = target
        self._is_alias = is_alias
        self._carry = selector(options.carry) if options.carry else None

    def is_ignored(self, path: JsonPath) -> bool:
        return bool(self._options.ignore) and selector(self._options.ignore)(path)

    def is_header_ignored(self, name: str) -> bool:
        return self.is_shape_only or name in map(str.lower, self._options.ignore)

    def is_unordered(self, path: JsonPath) -> bool:
        unordered = self._options.unordered
        return unordered if isinstance(unordered, bool) else selector(unordered)(path)

    def is_id(self, path: JsonPath) -> bool:
        """Whether the key at `path` holds an id, by its name or because `carry` says so."""
        key = path[-1]
        return (isinstance(key, str) and id_owner(key) is not None) or self._is_carried(path)

    def is_literal(self, shown: Any, path: JsonPath) -> bool:
        """Whether a shown value has to come back as it is, so that a match is real evidence."""
        is_volatile = (isinstance(shown, str) and shape_of(shown)) or epoch_unit(
            shown, key_at(path)
        )
        return not (shown is None or is_volatile or self._is_generated_id(shown, path))

    def agree(self, shown: Any, live: Any, path: JsonPath) -> bool:
        """Whether a shown scalar may stand for a live one of the same JSON type. Binds ids."""
        if self._is_generated_id(shown, path) or self._is_new_counter(shown, live, path):
            return self._ids_agree(str(shown), str(live), path)
        if shown != live and (unit := epoch_unit(shown, key_at(path))):
            return unit == epoch_unit(live, key_at(path)) and self._may_vary(("", str(shown)))
        if type(shown) is not str or (shown == live and not volatile_in(shown)):
            return bool(shown == live)
        if self._texts_agree(shown, live, path):
            return True
        # The text may hold a bound id that has no volatile shape, as `/notes/1` does.
        carried = self.ids.carried(shown, volatile_in(shown))
        return carried != shown and self._texts_agree(carried, live, path)

    def carry_token(self, shown: Any, live: Any, path: JsonPath) -> None:
        """Bind a shown token to a live value of another shape, which `shape` has let pass.

        Otherwise a later step would send the page's own token, and prove nothing of the live one.
        """
        if isinstance(shown, str) and shape_of(shown) in ("jwt", "uuid", "hex"):
            self._bind(("", shown), live, path)

    def carry_ignored(self, shown: Any, live: Any, path: JsonPath) -> None:
        """Bind an id that `ignore` lets pass, if the page has just created its record.

        Otherwise a later step would paste the shown id, and so reach some other record.
        """
        collection = collection_at(path, self._target) if self.is_id(path) else None
        if collection and self.ids.created.has(str(live), collection, collection, ""):
            self.agree(shown, live, path)

    def _is_carried(self, path: JsonPath) -> bool:
        """Whether `carry` names the key at `path`, or the list that it is an item of."""
        is_item = type(path[-1]) is int and len(path) > 1
        return bool(self._carry and (self._carry(path) or (is_item and self._carry(path[:-1]))))

    def _is_generated_id(self, shown: Any, path: JsonPath) -> bool:
        """Whether it is an id that the server makes up, as opposed to a name such as `free`."""
        if type(shown) not in (str, int) or not self.is_id(path):
            return False
        if type(shown) is int or has_dots(shown) or self._is_carried(path):
            return True
        return not reads_as_word(shown, collection_at(path, self._target))

    def _is_new_counter(self, shown: Any, live: Any, path: JsonPath) -> bool:
        """Whether an id that reads as a name is really a counter.

        `gpt-4` is a name, but `ticket-4` is a counter if this run has just made `ticket-9`.
        """
        if shown == live or type(shown) is not str or not self.is_id(path):
            return False
        is_numbered_alike = shown.rstrip(digits) == live.rstrip(digits) not in (shown, live)
        collection = collection_at(path, self._target)
        return is_numbered_alike and self.ids.created.has(live, collection, collection, "")

    def _ids_agree(self, shown: str, live: str, path: JsonPath) -> bool:
        if has_dots(shown):
            return bool(live)
        is_other_shape = shown != live and shape_of(shown) not in (None, shape_of(live))
        if is_other_shape or not (shown and live):
            return shown == live
        if not is_small(shown):
            return self._bind(("", shown), live, path)
        if not self._bind((collection_at(path, self._target), shown), live, path):
            return False
        if len(path) == 3 and path[-1] == "id":
            # In `{"created": {"id": 7}}` the outer key may only wrap the request's own record.
            collection = collection_of(self._target)
            self.ids.bind((collection, shown), Binding(live, collection, "id"))
        return True

    def _texts_agree(self, shown: str, live: str, path: JsonPath) -> bool:
        shape = shape_of(shown)
        is_one_value = shape and shape == shape_of(live)
        pairs = [(shape, shown, live)] if shape and is_one_value else pairs_in(shown, live)
        return pairs is not None and all(self._pair_agrees(*each, path, shown) for each in pairs)

    def _pair_agrees(self, shape: str, shown: str, live: str, path: JsonPath, text: str) -> bool:
        """Compare two volatile values of one shape. `text` is the shown string around them."""
        if shape == "origin":
            return shown == live or self._is_alias(shown, live)
        if shape.endswith("time"):
            # Authors paste one sample time all over a page, so a time is never bound.
            return shown == live or self._may_vary(("", shown))
        is_constant = shape == "hex" and self._is_constant_hex(shown, live, path, text)
        if is_constant and ("", shown) not in self.ids.bound:
            return shown.lower() == live.lower()
        return self._bind(("", shown), live, path)

    def _is_constant_hex(self, shown: str, live: str, path: JsonPath, text: str) -> bool:
        """Whether hex digits are a long number or a digest, which are results and not tokens."""
        if shown.isdecimal() and live.isdecimal():
            # In a link, a long number is an id.
            return f"/{shown}" not in text
        key, label = key_at(path), text[: text.find(shown)][-16:]
        # As in `sha256:2cf2...`, and in the bare answer to `GET /sha256/hello`.
        names = [key, label] if key and not is_wrapper(key) else [label, *segments_of(self._target)]
        return any(map(names_a_digest, names))

    def _may_vary(self, identity: Identity) -> bool:
        """Whether a shown value may come back as another: not under `exact`, nor if it was sent."""
        return not (self.is_exact or identity in self.ids.typed)

    def _bind(self, identity: Identity, live: str, path: JsonPath) -> bool:
        """Bind a shown value to `live`. False if it is bound to another, or must not vary."""
        is_listed = int in map(type, path[1:])
        if binding := self.ids.bound.get(identity):
            # An id that only shared a position in one list may well be itself in another.
            return binding.live == live or (binding.is_listed and is_listed and identity[1] == live)
        if identity[1] != live and not self._may_vary(identity):
            return False
        collection = collection_at(path, self._target)
        self.ids.bind(identity, Binding(live, collection, key_at(path), is_listed))
        return True
