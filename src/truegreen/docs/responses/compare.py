"""Comparing a shown response with a live one: its body, then its headers."""

import re
from typing import Any

from msgspec import Struct

from truegreen.core.messages import Request, Response, to_text
from truegreen.docs.responses.echoed_values import EchoedValues
from truegreen.docs.responses.find_ids import is_small
from truegreen.docs.responses.fragments import candidates, could_be_in_empty_list, may_be_fragment
from truegreen.docs.responses.json_diff import ABSENT, Difference, Matcher
from truegreen.docs.responses.live_json import live_values
from truegreen.docs.responses.parse import Head, Shown, ShownHeader
from truegreen.docs.responses.policy import Policy

_PART_OF_THE_ANSWER = (
    r"content-(?:type|location|range|disposition)|location|link|allow|www-authenticate|set-cookie"
    r"|.*(?:total|count|page|cursor).*"
)
_NOT_COMPARED = frozenset(
    ("date", "server", "etag", "content-length", "transfer-encoding", "connection", "keep-alive")
)


def depends_on_set_up(header: str) -> bool:
    """Whether a header may be absent only because of a proxy, a middleware or a setting."""
    return not re.fullmatch(_PART_OF_THE_ANSWER, header)


class Mismatch(Struct, gc=False):
    """How a live body differs from the shown one.

    If `differences` is empty, the body is other text, or is not JSON at all.
    """

    printed: bytes
    differences: list[Difference] = []
    # The live JSON values that the differences are in: a fragment, if the page shows one.
    live: list[Any] = []
    # Whether the page seems to show items of a list that is empty.
    lacks_items: bool = False
    # The key that a filter took the printed text from.
    key: str = ""


class Comparison:
    """Compares one step's shown response with its answer, under a matching policy.

    With `allows_parts`, the page may show only a fragment or the start of a stream, and may show a
    header that a proxy would add.
    """

    def __init__(self, policy: Policy, request: Request, *, allows_parts: bool) -> None:
        self._policy = policy
        self._sent = EchoedValues(request)
        self._allows_parts = allows_parts
        self._literals: list[tuple[Any, Any]] = []

    @property
    def matched_a_literal(self) -> bool:
        """Whether the body matched a fixed value, and not only ids, times or `...`."""
        return any(self._policy.is_literal(*each) for each in self._literals)

    def body(self, shown: Shown, printed: bytes, key: str = "") -> Mismatch | None:
        """Compare the shown body with what was printed. `None` if they agree.

        `key` is the JSON key that a filter took the printed value from.
        """
        if shown.values is None:
            agrees = self._text_agrees(shown.body, to_text(printed), key)
            return None if agrees else Mismatch(printed, key=key)
        values, live = shown.values, live_values(printed)
        if live is None:
            return Mismatch(printed)
        if self._allows_parts and len(live) > len(values) and ... not in values:
            live = live[: len(values)]
        bound = len(self._policy.ids.bound)
        mismatch = self._json(values, live, printed)
        if mismatch and self._allows_parts and len(values) == len(live) == 1:
            return self._fragment(values, mismatch, bound)
        return mismatch

    def _json(self, shown: list[Any], live: list[Any], printed: bytes) -> Mismatch | None:
        matcher = Matcher(self._policy, self._sent)
        matcher.compare(shown, live)
        self._literals = matcher.literals
        return Mismatch(printed, matcher.differences, live) if matcher.differences else None

    def _fragment(self, shown: list[Any], whole: Mismatch, bound: int) -> Mismatch | None:
        """Compare with the part of the response that fits best. Only it may bind ids."""
        live = whole.live[0]
        # As for `?fields=count`, after which a page shows only the count.
        asked = (
            [live[key] for key in live if self._sent.asks_for(key)]
            if isinstance(live, dict)
            else []
        )
        is_part = may_be_fragment(shown[0], live)
        if not (is_part or asked):
            return whole
        misfits = []
        for part in [*asked, *(candidates(shown[0], live) if is_part else ())]:
            self._policy.ids.forget_since(bound)
            mismatch = self._json(shown, [part], whole.printed)
            if mismatch is None:
                return None
            misfits += [mismatch] if type(part) is type(shown[0]) else []
        self._policy.ids.forget_since(bound)
        whole.lacks_items = is_part and could_be_in_empty_list(shown[0], live)
        return min(misfits if is_part else [*misfits, whole], key=_misfit, default=whole)

    def headers(self, head: Head, response: Response) -> list[tuple[ShownHeader, str | None]]:
        """The shown headers that do not hold, each with its live value if it has one."""
        wrong = []
        for shown in head.headers:
            name = shown.name.lower()
            live = [value for each, value in response.headers if each.lower() == name]
            if name in _NOT_COMPARED or self._is_header_ignored(name, is_present=bool(live)):
                continue
            choices = [*live, ", ".join(live)] if len(live) > 1 else live
            if not any(self._header_agrees(name, shown.value, value) for value in choices):
                wrong.append((shown, choices[-1] if choices else None))
        return wrong

    def _is_header_ignored(self, name: str, *, is_present: bool) -> bool:
        if not self._policy.is_header_ignored(name):
            return False
        return is_present or (self._allows_parts and depends_on_set_up(name))

    def _header_agrees(self, name: str, shown: str, live: str) -> bool:
        if name == "content-type":
            shown_parts, live_parts = (
                re.sub(r'[\s"]', "", each.lower()).split(";") for each in (shown, live)
            )
            if shown_parts[0] == live_parts[0] and set(shown_parts) <= {*live_parts, ""}:
                return True
        (shown_path, _, shown_id), (live_path, _, live_id) = (
            shown.rpartition("/"),
            live.rpartition("/"),
        )
        if name == "location" and is_small(shown_id) and live_id.isdecimal():
            # What was just created, by the number that it got.
            key = f"{shown_path.rpartition('/')[2]}_id"
            agree = self._policy.agree
            return agree(shown_path, live_path, (0, name)) and agree(shown_id, live_id, (0, key))
        return self._policy.agree(shown, live, (0, name.replace("-", "_")))

    def _text_agrees(self, shown: str, live: str, key: str) -> bool:
        shown, live = _tidy(shown), _tidy(live)
        if self._policy.is_shape_only:
            return bool(live)
        is_one_value = len(shown.split()) == len(live.split()) == 1 and live != "null"
        is_one_value = is_one_value and (shown[0] == '"') == (live[0] == '"')
        path = (0, key if is_one_value else "")
        if is_one_value:
            shown, live = shown.strip('"'), live.strip('"')
        self._literals = [(shown, path)] if shown.strip(".… \n") else []
        return self._policy.agree(shown, live, path)


def _misfit(mismatch: Mismatch) -> tuple[int, int]:
    """A sort key for how badly a part fits a fragment: missing keys first, then all differences."""
    lacking = sum(x.live is ABSENT and isinstance(x.path[-1], str) for x in mismatch.differences)
    return lacking, len(mismatch.differences)


def _tidy(text: str) -> str:
    """Drop indents, trailing spaces and blank lines, which pages do not keep faithfully."""
    lines = filter(None, map(str.strip, text.splitlines()))
    return "\n".join(map(_compact_event, lines))


def _compact_event(line: str) -> str:
    """Remove the spaces between JSON tokens in a `data:` line of an event stream."""
    if not re.match(r"data: ?[{\[]", line):
        return line
    return re.sub(r'("(?>[^"\\]|\\.)*+")|\s+', r"\1", line)
