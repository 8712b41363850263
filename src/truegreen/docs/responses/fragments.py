"""Finding the part of a response that a page shows, such as only `hits`, or one hit."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

# A page that leaves one of these out shows the wrong wrapper, not a fragment.
_ENVELOPES = frozenset({"data", "result", "response", "payload", "body", "item"})
_MOST_CANDIDATES = 200


def may_be_fragment(shown: Any, live: Any) -> bool:
    """Whether `shown` has content, and too little in common with `live` to be the whole of it."""
    return isinstance(live, dict | list) and bool(_content(shown)) and not _resembles(shown, live)


def candidates(shown: Any, live: Any) -> list[Any]:
    """The parts of `live` that have the outline of `shown`, the shallowest first."""
    envelope = [x for key, x in live.items() if _wraps(live, key)] if isinstance(live, dict) else []
    parts = (each for each in _parts(live) if not any(each is wrapped for wrapped in envelope))
    return list(islice((each for each in parts if _resembles(shown, each)), _MOST_CANDIDATES))


def could_be_in_empty_list(shown: Any, live: Any) -> bool:
    """Whether `live` has an empty list of which `shown` could be the items, or one item."""
    # An object with a list of records in it is a whole response, not an item.
    has_records = isinstance(shown, dict) and any(
        isinstance(each, list) and any(isinstance(item, dict) for item in each)
        for each in shown.values()
    )
    return not has_records and any(each == [] for each in _parts(live))


def _wraps(live: dict[str, Any], key: str) -> bool:
    return len(live) == 1 or (key in _ENVELOPES and isinstance(live[key], dict))


def _content(shown: Any) -> list[Any]:
    """An object's keys or an array's items, without any `...`."""
    is_container = isinstance(shown, dict | list)
    return [each for each in shown if each not in (..., "...", "…")] if is_container else []


def _resembles(shown: Any, live: Any) -> bool:
    content = _content(shown)
    if type(shown) is not type(live):
        return False
    if isinstance(shown, dict):
        return 2 * sum(key in live for key in content) >= len(content)
    if not (content and live):
        return False
    first = content[0]
    return _resembles(first, live[0]) if _content(first) else type(first) is type(live[0])


def _parts(value: Any) -> Iterator[Any]:
    """Each object and array inside `value`, breadth first."""
    queue = deque([value])
    while queue:
        container = queue.popleft()
        for each in container.values() if isinstance(container, dict) else container:
            if isinstance(each, dict | list):
                yield each
                queue.append(each)
