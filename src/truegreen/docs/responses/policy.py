"""The matching policy: which shown values may stand for which live ones."""

from collections.abc import Callable
from typing import Any

from truegreen.docs.model import RecipeOptions
from truegreen.docs.responses.find_ids import Identity, collection_of, is_small, singular
from truegreen.docs.responses.id_bindings import IdBindings
from truegreen.docs.responses.json_paths import Path, selector
from truegreen.docs.responses.volatile import SHORTEST, has_dots, pairs_in, shape_of, volatile_in

# Keys that wrap a resource without saying what it is.
_WRAPPERS = frozenset(map(singular, ("data", "item", "result", "value", "record", "node", "edge")))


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
        self._is_carried = selector(options.carry) if options.carry else None

    def is_ignored(self, path: Path) -> bool:
        return bool(self._options.ignore) and selector(self._options.ignore)(path)

    def is_header_ignored(self, name: str) -> bool:
        return self.is_shape_only or name in map(str.lower, self._options.ignore)

    def is_unordered(self, path: Path) -> bool:
        unordered = self._options.unordered
        return unordered if isinstance(unordered, bool) else selector(unordered)(path)

    def is_id(self, path: Path) -> bool:
        key = path[-1]
        if isinstance(key, str) and (key[-3:].lower() in ("id", "_id")):
            return True
        is_carried = self._is_carried
        return bool(
            is_carried
            and (is_carried(path) or (type(key) is int and len(path) > 1 and is_carried(path[:-1])))
        )

    def is_literal(self, shown: Any, path: Path) -> bool:
        """Whether it says more than a type."""
        is_volatile = isinstance(shown, str) and shape_of(shown)
        return not (shown is None or is_volatile or self.is_id(path))

    def agree(self, shown: Any, live: Any, path: Path, owner: Any) -> bool:
        """The two are of one JSON type. `owner` is the shown id of the object that they are in."""
        is_text = type(shown) is str
        if (is_text or type(shown) is int) and self.is_id(path):
            return self._ids_agree(str(shown), str(live), path)
        if not is_text or (shown == live and len(shown) < SHORTEST):
            return bool(shown == live)
        if self._texts_agree(shown, live, path, owner):
            return True
        # Such as `/notes/1`. A volatile value has just been held to its binding.
        carried = self.ids.carried(shown, volatile_in(shown))
        return carried != shown and self._texts_agree(carried, live, path, owner)

    def _ids_agree(self, shown: str, live: str, path: Path) -> bool:
        if has_dots(shown):
            return bool(live)
        if not (shown and live) or (
            shown != live and shape_of(shown) not in (None, shape_of(live))
        ):
            return shown == live
        if not is_small(shown):
            return self._holds(("", shown), live)
        scope = self._collection(path)
        if not self._holds((scope, shown), live):
            return False
        if len(path) == 3 and path[-1] == "id":
            # `{"created": {"id": 7}}` may well be what the request's collection holds.
            self.ids.bind((collection_of(self._target), shown), live)
        return True

    def _collection(self, path: Path) -> str:
        *outer, key = [step for step in path if isinstance(step, str)] or ["id"]
        if len(key) > 3 and key[-3:].lower() == "_id":
            return singular(key[:-3])
        names = [name for name in map(singular, outer) if name not in _WRAPPERS]
        return names[-1] if names else collection_of(self._target)

    def _texts_agree(self, shown: str, live: str, path: Path, owner: Any) -> bool:
        shape = shape_of(shown)
        pairs = (
            [(shape, shown, live)] if shape and shape == shape_of(live) else pairs_in(shown, live)
        )
        return pairs is not None and all(self._pair_holds(*each, path, owner) for each in pairs)

    def _pair_holds(self, shape: str, shown: str, live: str, path: Path, owner: Any) -> bool:
        if shape == "origin":
            return shown == live or self._is_alias(shown, live)
        if not shape.endswith("time"):
            return self._holds(("", shown), live)
        # Pages show one time for many things, so it is held to its own field of its own object.
        if not self._holds((f"{owner}.{path[-1]}", shown), live, sent_as=("", shown)):
            return False
        self.ids.bind(("", shown), live)
        return True

    def _holds(self, identity: Identity, live: str, sent_as: Identity | None = None) -> bool:
        ids = self.ids
        if identity in ids.bound:
            return ids.bound[identity] == live
        if identity[1] != live and (self.is_exact or (sent_as or identity) in ids.sent):
            return False
        ids.bind(identity, live)
        return True
