"""The records that a page's own requests created, as far as the answers show it.

A write is sent to a live id only if that id is here, so every doubt counts against "created". A
POST may be a search or a login, and a new record names old ones, such as its owner.
"""

from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Any

from truegreen.core.content import readable_body
from truegreen.core.messages import SAFE_METHODS, Exchange, Request, Response, header
from truegreen.core.secrets import is_secret_name
from truegreen.core.word_shapes import name_words
from truegreen.docs.responses.find_ids import (
    id_owner,
    is_plural,
    is_unique,
    is_wrapper,
    segments_of,
    singular,
)
from truegreen.docs.responses.live_json import live_values

_CREATING_VERBS = frozenset({"create", "created", "new", "add", "insert", "copy", "clone", "fork"})
_SIGN_UPS = ("register", "signup")
# A POST to one of these often answers with the user who logged in.
_LOGINS = frozenset(map(singular, ("session", "token", "login", "signin", "auth")))
# What a 202 starts, and names in a key such as `task_id`.
_BACKGROUND_WORK = frozenset(map(singular, ("task", "job", "operation", "run", "batch", "upload")))
_LINKS = ("url", "uri", "href", "self", "link", "location")
_LONGEST_READ = 2**20

# The records above one in a path: {"project": "2"} for `/projects/2/issues`.
Parents = dict[str, str]


class NewRecords:
    """The ids of the records that the page has created, and that it may therefore change."""

    def __init__(self) -> None:
        # By collection and id.
        self._records: dict[tuple[str, str], Parents] = {}
        # Those of them for which the answer leaves no doubt.
        self._certain: set[tuple[str, str]] = set()
        # Ids and credentials that mean the same wherever they are pasted.
        self._unique: set[str] = set()
        self._existing: set[tuple[str, str]] = set()

    def copy(self) -> "NewRecords":
        other = NewRecords()
        other._records, other._certain = dict(self._records), set(self._certain)
        other._unique, other._existing = set(self._unique), set(self._existing)
        return other

    def note_existing(self, collection: str, live: str) -> None:
        """Record an id as seen, so that a later 200 with it does not count as creating it."""
        self._existing.add((collection, live))

    def add(self, exchanges: list[Exchange], carry: Collection[str]) -> None:
        """Record what a step's requests created. The keys in `carry` hold ids too."""
        for request, response in exchanges:
            is_new = response.status in (201, 202) or request.method == "POST"
            if is_new and response.status // 100 == 2 and request.method not in SAFE_METHODS:
                self._add(request, response, {each.rpartition(".")[2] for each in carry})

    def has(self, live: str, named: str | None, found_in: str, target: str) -> bool:
        """Whether a request to `target` that pastes `live` means one of these records.

        `named` is the collection that the request names before the id, if it does, and `found_in`
        is the collection that the id was shown in.
        """
        if live in self._unique:
            return True
        if named and (named, live) in self._records:
            its, asked = self._records[named, live], _parents_in(segments_of(target))
            # Some servers number a parent's children from 1, so the parents have to agree too.
            return all(asked.get(name, its[name]) == its[name] for name in its if name != named)
        return not (named and live.isdecimal()) and (found_in, live) in self._certain

    def _add(self, request: Request, response: Response, carry: set[str]) -> None:
        segments, status = segments_of(request.target), response.status
        collection, names_a_creation = _created_by(segments)
        is_announced = status == 201 or (status == 202 and request.method == "POST")
        is_certain = (is_announced or names_a_creation) and collection not in _LOGINS
        parents, body = _parents_in(segments), _json_of(response)

        def keep(name: str, live: str, is_sure: bool) -> None:
            is_in_request = live in (segments[-1], parents.get(name))
            if not is_in_request and (is_announced or (name, live) not in self._existing):
                self._records[name, live] = parents
                self._certain.update([(name, live)] if is_sure else ())
                self._unique.update([live] if is_sure and is_unique(live) else ())

        if is_announced and (location := header(response.headers, "location")):
            keep(*_linked(location), is_certain)
        for name, record, is_named_new in _records_in(body, collection, _batch_sizes(request)):
            for its_name, live, is_own_id in _ids_of(record, name, carry, status == 202):
                is_work = its_name in _BACKGROUND_WORK and status == 202
                keep(its_name, live, is_own_id and (is_certain or is_named_new or is_work))
        self._unique.update(_credentials_in(body))


def _created_by(segments: list[str]) -> tuple[str, bool]:
    """The collection that a POST to this path adds to, and whether the path says that it adds."""
    *above, last = segments
    if singular(last) in map(singular, _SIGN_UPS):
        return "user", True
    if (name := _without_verb(last)) is not None:
        return name or singular(next(filter(str.isalpha, reversed(above)), "")), True
    # `/users/details` is an action on users, not a collection.
    return singular(last) or "/", is_plural(last) and not any(map(is_plural, above[-1:]))


def _without_verb(name: str) -> str | None:
    """`note` for `createNote`, "" for `create`, and `None` if the name has no such verb."""
    words = name_words(name)
    nouns = [word for word in words if word not in _CREATING_VERBS]
    return singular("".join(nouns)) if len(nouns) < len(words) else None


def _parents_in(segments: list[str]) -> Parents:
    return {singular(name): its_id for name, its_id in pairwise(segments) if is_plural(name)}


def _records_in(
    value: Any, collection: str, batch_sizes: set[int], is_named_new: bool = False, depth: int = 0
) -> Iterator[tuple[str, dict[str, Any], bool]]:
    """The objects that an answer is about, with their collection and whether a key calls them new.

    A list counts only if the request sent as many objects: some apps answer with all they hold.
    """
    if isinstance(value, list) and len(value) in batch_sizes:
        yield from ((collection, each, is_named_new) for each in value if isinstance(each, dict))
    elif isinstance(value, dict):
        yield collection, value, is_named_new
        if depth > 3 or any(id_owner(key) == "" for key in value):
            return
        for key, inner in value.items():
            if (name := _without_verb(key)) is not None:
                yield from _records_in(inner, name or collection, batch_sizes, True, depth + 1)
            elif is_wrapper(key) or singular(key) == collection:
                yield from _records_in(inner, collection, batch_sizes, is_named_new, depth + 1)


def _ids_of(
    record: dict[str, Any], collection: str, carry: set[str], is_accepted: bool
) -> Iterator[tuple[str, str, bool]]:
    """Each value that may name the record, with its collection and whether it is plainly its id."""
    for key, value in record.items():
        if type(value) not in (str, int):
            continue
        live, owner = str(value), id_owner(key)
        if owner in ("", collection) or (owner is None and key in (*carry, "uuid", "guid")):
            yield collection, live, True
        elif is_accepted and owner in _BACKGROUND_WORK:
            yield owner, live, True
        elif key.lower() in _LINKS or singular(key) in (f"{collection}url", f"{collection}eurl"):
            yield *_linked(live), True
        elif owner is None and is_unique(live):
            yield collection, live, False


def _linked(url: str) -> tuple[str, str]:
    """The collection and the id that a link such as `/notes/7` ends in."""
    *_, collection, live = "", *segments_of(url)
    return singular(collection), live


def _credentials_in(value: Any, depth: int = 0) -> Iterator[str]:
    """The tokens that a POST was issued. Those in a list are a listing of older ones."""
    for key, inner in value.items() if isinstance(value, dict) and depth < 3 else ():
        if isinstance(inner, str) and not inner.isdecimal() and is_secret_name(key):
            yield inner
        yield from _credentials_in(inner, depth + 1)


def _batch_sizes(request: Request) -> set[int]:
    """The lengths of the lists of objects that a request sent, at the top of its body."""
    if b"[" not in (request.body or b""):
        return set()
    [sent, *_] = live_values((request.body or b"")[:_LONGEST_READ]) or [None]
    lists = sent.values() if isinstance(sent, dict) else [sent]
    return {len(each) for each in lists if isinstance(each, list) and dict in map(type, each)}


def _json_of(response: Response) -> Any:
    body = readable_body(response)
    return ((len(body) <= _LONGEST_READ and live_values(body)) or [None])[0]
