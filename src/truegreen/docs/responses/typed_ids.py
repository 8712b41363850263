"""Ids that a page's author typed into its requests. Responses must give these back unchanged."""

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


class TypedIds:
    """The set of ids in all the requests that a page has sent so far.

    Finding the ids in a request is slow and rarely needed. So requests are indexed by their words,
    and parsed only when one of those words is asked about.
    """

    def __init__(self) -> None:
        self._unindexed: list[tuple[Request, Collection[str]]] = []
        self._requests: list[tuple[str, str, Collection[str]]] = []
        self._unparsed_by_word: dict[str, list[int]] = defaultdict(list)
        self._parsed: dict[int, set[Identity]] = {}
        self._typed_by_author: set[Identity] = set()

    def add(self, request: Request, captured: Collection[str]) -> None:
        """Record a sent request.

        The author never typed its `captured` values, so the same text in a later example is a
        coincidence. They count as sent only for this request's own response.
        """
        self._unindexed.append((request, captured))

    def __contains__(self, identity: Identity) -> bool:
        for request, captured in self._unindexed:
            text = _as_text(request)
            for word in set(words_in(text)):
                self._unparsed_by_word[word].append(len(self._requests))
            self._requests.append((text, request.target, captured))
        self._unindexed.clear()
        value = identity[1]
        if not is_one_token(value):
            return any(value in text for text, _, _ in self._requests)
        for number in self._unparsed_by_word.pop(words_in(value)[0], ()):
            self._parse(number)
        latest = self._parsed.get(len(self._requests) - 1, ())
        return identity in self._typed_by_author or identity in latest

    def _parse(self, number: int) -> None:
        if number not in self._parsed:
            text, target, captured = self._requests[number]
            found = {identity for identity, _, _ in mentions(text, collection_of(target))}
            self._parsed[number] = found
            self._typed_by_author.update(each for each in found if each[1] not in captured)


def _as_text(request: Request) -> str:
    body = to_text((request.body or b"")[:_LONGEST_SEARCHED])
    lines = [request.target, *(f"{name}: {value}" for name, value in request.headers), body]
    text = "\n".join(lines)
    return f"{text}\n{unquote(text)}" if "%" in text else text
