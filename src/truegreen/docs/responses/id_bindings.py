"""What a page has sent, and which live values its shown ids stand for."""

from collections import defaultdict
from collections.abc import Collection
from urllib.parse import unquote

from truegreen.core.messages import Request, to_text
from truegreen.docs.responses.find_ids import (
    Identity,
    collection_of,
    is_one_token,
    mentions,
    words_in,
)

_LONGEST_SEARCHED = 2**20


class IdBindings:
    def __init__(self) -> None:
        self.bound: dict[Identity, str] = {}
        # How often a shown value was bound to a different live one.
        self.moves = 0
        self.sent = SentValues()
        self._moved_words: set[str] = set()
        self._shown_for: dict[str, Identity] = {}

    def copy(self) -> "IdBindings":
        other = IdBindings()
        for identity, live in self.bound.items():
            other.bind(identity, live)
        return other

    def bind(self, identity: Identity, live: str) -> None:
        if identity not in self.bound:
            self.bound[identity] = live
            if live != identity[1]:
                self.moves += 1
                self._moved_words.update(words_in(identity[1])[:1])
                self._shown_for[live] = identity

    def forget_since(self, size: int) -> None:
        """Undoes the bindings of a comparison that was only a trial."""
        while len(self.bound) > size:
            self.bound.popitem()

    def shown_for(self, live: str) -> str:
        """The page's own name for a live value, if it has one that holds everywhere."""
        scope, shown = identity = self._shown_for.get(live, ("", live))
        return shown if not scope and self.bound.get(identity) == live else live

    def carried(self, text: str, live: Collection[str] = ()) -> str:
        """`text` with the live value wherever it pastes a shown one."""
        if not self.moves or self._moved_words.isdisjoint(words_in(text)):
            return text
        pieces, position = [], 0
        for identity, start, end in mentions(text, None):
            if identity in self.bound and identity[1] not in live and start >= position:
                pieces += [text[position:start], self.bound[identity]]
                position = end
        return "".join([*pieces, text[position:]])


class SentValues:
    """Few requests ever need a close reading, so they are only indexed by their words."""

    def __init__(self) -> None:
        self._unindexed: list[tuple[Request, Collection[str]]] = []
        self._requests: list[tuple[str, str, Collection[str]]] = []
        self._unread_by_word: dict[str, list[int]] = defaultdict(list)
        self._read: dict[int, set[Identity]] = {}
        self._spelled_out: set[Identity] = set()

    def add(self, request: Request, live: Collection[str]) -> None:
        """The page does not spell out what is `live`, so a later likeness to that is chance."""
        self._unindexed.append((request, live))

    def __contains__(self, identity: Identity) -> bool:
        for request, live in self._unindexed:
            text = _as_text(request)
            for word in set(words_in(text)):
                self._unread_by_word[word].append(len(self._requests))
            self._requests.append((text, request.target, live))
        self._unindexed.clear()
        value = identity[1]
        if not is_one_token(value):
            return any(value in text for text, _, _ in self._requests)
        for number in self._unread_by_word.pop(words_in(value)[0], ()):
            self._read_closely(number)
        latest = self._read.get(len(self._requests) - 1, ())
        return identity in self._spelled_out or identity in latest

    def _read_closely(self, number: int) -> None:
        if number not in self._read:
            text, target, live = self._requests[number]
            found = self._read[number] = {
                each for each, _, _ in mentions(text, collection_of(target))
            }
            self._spelled_out.update(each for each in found if each[1] not in live)


def _as_text(request: Request) -> str:
    body = to_text((request.body or b"")[:_LONGEST_SEARCHED])
    lines = [request.target, *(f"{name}: {value}" for name, value in request.headers), body]
    text = "\n".join(lines)
    return f"{text}\n{unquote(text)}" if "%" in text else text
