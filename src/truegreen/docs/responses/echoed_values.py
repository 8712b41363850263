"""Values that one request's response should echo, whatever data the server holds."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, unquote

from truegreen.core.messages import Request, to_text
from truegreen.docs.message_parts import without_query
from truegreen.docs.responses.find_ids import id_owner
from truegreen.docs.responses.live_json import live_values

_LONGEST_BODY = 2**20
# A shorter text turns up by chance under other keys.
_DISTINCTIVE = 3
_PLACEHOLDER = r"<[^<>]+>|\{\{?[^{}]+\}\}?|string|number|integer|boolean|object|array"


def describes_a_value(shown: Any) -> bool:
    """Whether a shown value only describes the real one, as `"<your name>"` and `"string"` do."""
    return isinstance(shown, str) and re.fullmatch(_PLACEHOLDER, shown) is not None


class EchoedValues:
    """Tells whether a value is in one request's path, query or body.

    The request is parsed on first use, since most responses agree with their page.
    """

    def __init__(self, request: Request) -> None:
        self._request = request

    def determines(self, key: str, shown: Any, live: Any, whole: Any = None) -> bool:
        """Whether either value is one that was sent, or names the resource in the path.

        `whole` is all of the shown response. If that has the live value under this key in another
        place, the echo is there, and this place may hold something else, such as an older value.
        """
        if describes_a_value(shown):
            return False
        is_sent = any(self.sent_as(key, each) or self._names(key, each) for each in (shown, live))
        return is_sent and (key, live) not in members(whole)

    def sent_as(self, key: str, value: Any) -> bool:
        """Whether the request has this value under this key. In a query, all values are text."""
        text = str(value).lower() if isinstance(value, bool) else str(value)
        sent = self._fields.get(_folded(key), ())
        return any(each == text or (each == value and type(each) is type(value)) for each in sent)

    def asks_for(self, key: str) -> bool:
        """Whether a value in the query names this key, as `?include=tags,author` does."""
        query = parse_qsl(self._request.target.partition("?")[2])
        return any(key in value.split(",") for _, value in query)

    def _names(self, key: str, value: Any) -> bool:
        if isinstance(value, str) and len(value) >= _DISTINCTIVE:
            return value in self._texts or value in self._segments
        is_id = id_owner(key) is not None and type(value) in (int, str)
        return is_id and str(value) in self._segments

    @cached_property
    def _segments(self) -> set[str]:
        return set(map(unquote, filter(None, without_query(self._request.target).split("/"))))

    @cached_property
    def _texts(self) -> set[str]:
        return {each for sent in self._fields.values() for each in sent if isinstance(each, str)}

    @cached_property
    def _fields(self) -> dict[str, list[Any]]:
        body = (self._request.body or b"")[:_LONGEST_BODY]
        pairs: list[tuple[str, Any]] = [*parse_qsl(self._request.target.partition("?")[2])]
        values = live_values(body)
        pairs += members(values) if values else parse_qsl(to_text(body))
        fields: dict[str, list[Any]] = {}
        for key, value in pairs:
            fields.setdefault(_folded(key), []).append(value)
        return fields


def members(value: Any) -> Iterator[tuple[str, Any]]:
    """Each key and value in a JSON value, at any depth."""
    if isinstance(value, dict):
        yield from value.items()
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from members(each)


def _folded(key: str) -> str:
    """One spelling for `page_size`, `page-size` and `pageSize`."""
    return key.lower().replace("_", "").replace("-", "")
