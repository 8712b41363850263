"""Sending the live id where a command pastes a shown one, unless that could do harm.

A page that lists users and then deletes `/users/4711` must not delete whichever user happens to
head the live list. So a write gets a live id only for a record that this run created.
"""

import re
from collections.abc import Collection, Iterator
from urllib.parse import unquote_plus

from truegreen.core.messages import SAFE_METHODS, Request, to_text
from truegreen.core.secrets import is_secret_name
from truegreen.core.step_errors import Blocked
from truegreen.core.word_shapes import name_words
from truegreen.docs.responses.find_ids import (
    id_owner,
    mentions,
    owner_before,
    words_in,
)
from truegreen.docs.responses.id_bindings import Binding, IdBindings, LostId

_WRITE_IN_URL = r"(?i)[?&]_method=|/(?:delete|remove|destroy)(?![^/?])"
# Values under these names guard a write against conflicts or forgery. They do not choose a record.
_GUARDS = frozenset({"etag", "rev", "revision", "version", "updated", "modified", "csrf", "xsrf"})
_FIX = (
    "create the record earlier on the page or in `setup`; to use an existing one on purpose, "
    "capture its id: ID=$(curl ... | jq -r .id)"
)


def is_write(request: Request) -> bool:
    """Whether a request may change data: by its method, a method override or its path."""
    is_overridden = any("method-override" in name.lower() for name, _ in request.headers)
    return bool(
        request.method.upper() not in SAFE_METHODS
        or is_overridden
        or re.search(_WRITE_IN_URL, request.target)
    )


class PastedIds:
    """Replaces the shown ids in one step with live ones, and checks that this is safe.

    Values in `captured` came from a response, so they are live already and are left alone.
    """

    def __init__(self, ids: IdBindings, captured: Collection[str]) -> None:
        self._ids = ids
        self._captured = captured
        # Each shown id that was replaced, the collection named before it, and its binding.
        self._replaced: list[tuple[str, str | None, Binding]] = []
        self._lost: list[tuple[str, LostId]] = []

    def carry(self, text: str) -> str:
        """An argument or a body of the step, with live ids in place of shown ones."""
        ids = self._ids
        if ids.lost and not ids.lost.keys().isdisjoint(words_in(text)):
            self._lost += self._lost_in(text)
        for start, end, binding in ids.pasted_in(text, self._captured):
            self._replaced.append((text[start:end], owner_before(text, start), binding))
        return ids.carried(text, self._captured)

    def check(self, request: Request) -> None:
        """Raise `Blocked` if the request may reach a record that the page does not mean."""
        for shown, lost in self._lost:
            if lost.blocks_reads or is_write(request):
                raise Blocked(f"not sent: the live id for {shown} is unknown, as {lost.reason}")
        for shown, named, binding in self._replaced:
            if is_write(request) and not (
                self._ids.created.has(binding.live, named, binding.collection, request.target)
                or (_GUARDS.intersection(name_words(binding.key)) and id_owner(binding.key) is None)
                or _is_only_a_credential(binding.live, request)
            ):
                message = f"not sent: {shown} stands for a record that this run did not create, "
                raise Blocked(message + f"and this {request.method} could change it", _FIX)

    def _lost_in(self, text: str) -> Iterator[tuple[str, LostId]]:
        for (scope, shown), _, _ in mentions(text, None):
            lost = self._ids.lost.get(shown)
            is_open = (scope, shown) not in self._ids.bound and shown not in self._captured
            if lost and is_open and (not scope or scope in lost.collections):
                yield shown, lost


def _is_only_a_credential(live: str, request: Request) -> bool:
    """Whether `live` is only in headers that say who is asking, or which version they have."""
    others = [
        value
        for name, value in request.headers
        if not (is_secret_name(name) or name.lower().startswith("if-"))
    ]
    text = "\n".join([request.target, *others, to_text(request.body or b"")])
    return live not in text and live not in unquote_plus(text)
