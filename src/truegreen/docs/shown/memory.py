"""What a page has sent, and which live values its shown ids stand for."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from truegreen.core.messages import Request, to_text
from truegreen.docs.shown.volatile import shape_of

# A scope and a value as text. Small integers repeat, so theirs is a collection; most have none.
Identity = tuple[str, str]

_TOKEN = r"""[^\s/?&=,;"'#{}\[\]\\:][^\s/?&=,;"'#{}\[\]\\]*"""
_OWNER = r"""(?:([A-Za-z][\w-]*)/|(?:([A-Za-z]\w*)_)?(?<![^\W_])id\\?["']?\s*[:=]\s*\\?["']?)\Z"""
_VALUE_START = r"""(?:[/="'\[,]|:[ \t]*|^|(?i:bearer|token) )\Z"""
_VALUE_END = r"""(?!=|\\?["']\s*:|[ \t]+[^\s,}\]])"""
_LONGEST_SEARCHED = 2**20


def is_small(value: str) -> bool:
    return len(value) < 6 and value.isdecimal()


@lru_cache(maxsize=1024)
def singular(name: str) -> str:
    """Only good enough to give `notes` and `note`, or `Categories` and `category`, one form."""
    name = name.lower().replace("-", "").replace("_", "")
    return name.removesuffix("s").removesuffix("e").removesuffix("i").removesuffix("y").rstrip("s")


def collection_of(target: str) -> str:
    """What a request is about: notes for `/notes/7` and `/notes/7/archive`."""
    segments = target.partition("?")[0].removesuffix(".json").strip("/").split("/")
    names = [each for each in segments if each.replace("-", "").replace("_", "").isalpha()]
    plurals = [name for name in names if name.endswith("s")]
    return singular((plurals or names or [""])[-1]) or "/"


class Memory:
    def __init__(self) -> None:
        self.bound: dict[Identity, str] = {}
        # How often a shown value was bound to a different live one.
        self.moves = 0
        self._unread: list[tuple[Request, Collection[str]]] = []
        self._latest: set[Identity] = set()
        self._latest_is_live: Collection[str] = ()
        self._sent: set[Identity] = set()
        self._texts: list[str] = []

    def copy(self) -> "Memory":
        other = Memory()
        other.bound, other.moves = dict(self.bound), self.moves
        return other

    def bind(self, identity: Identity, live: str) -> None:
        if identity not in self.bound:
            self.bound[identity] = live
            self.moves += live != identity[1]

    def forget_since(self, size: int) -> None:
        """Undoes the bindings of a comparison that was only a trial."""
        while len(self.bound) > size:
            self.bound.popitem()

    def note_sent(self, request: Request, live: Collection[str]) -> None:
        """The page does not spell out what is `live`, so a later likeness to that is chance."""
        self._unread.append((request, live))

    def was_sent(self, identity: Identity) -> bool:
        for request, live in self._unread:
            self._sent.update(each for each in self._latest if each[1] not in self._latest_is_live)
            self._texts.append(_as_text(request))
            found = _mentions(self._texts[-1], collection_of(request.target))
            self._latest, self._latest_is_live = {each for each, _, _ in found}, live
        self._unread.clear()
        value = identity[1]
        if not re.fullmatch(_TOKEN, value):
            return any(value in text for text in self._texts)
        return identity in self._latest or identity in self._sent

    def carried(self, text: str, live: Collection[str] = ()) -> str:
        """`text` with the live value wherever it pastes a shown one."""
        if not self.moves:
            return text
        pieces, position = [], 0
        for identity, start, end in _mentions(text, None):
            if identity in self.bound and identity[1] not in live and start >= position:
                pieces += [text[position:start], self.bound[identity]]
                position = end
        return "".join([*pieces, text[position:]])


def _as_text(request: Request) -> str:
    from urllib.parse import unquote

    body = to_text((request.body or b"")[:_LONGEST_SEARCHED])
    lines = [request.target, *(f"{name}: {value}" for name, value in request.headers), body]
    text = "\n".join(lines)
    return f"{text}\n{unquote(text)}" if "%" in text else text


def _mentions(text: str, own_collection: str | None) -> Iterator[tuple[Identity, int, int]]:
    """Each whole path segment or value, with its span."""
    value_end = re.compile(_VALUE_END)
    for token in re.finditer(_TOKEN, text):
        start = token.start()
        before = text[max(start - 64, 0) : start]
        # As in `/notes/7.json` and `/notes/7:cancel`.
        bare = re.sub(r"[.:][A-Za-z]+\Z", "", token[0]) if before[-1:] == "/" else token[0]
        for value in dict.fromkeys((token[0], bare)):
            span = start, start + len(value)
            if not is_small(value):
                is_whole = value_end.match(text, span[1]) and re.search(_VALUE_START, before)
                if is_whole or shape_of(value):
                    yield ("", value), *span
            elif owner := re.search(_OWNER, before, re.IGNORECASE):
                name = owner[1] or owner[2]
                if scope := singular(name) if name else own_collection:
                    yield (scope, value), *span
