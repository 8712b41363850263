"""Searching text for known secrets, in each encoding that they may come back in."""

import re
from base64 import b64encode, urlsafe_b64encode
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator
from os.path import commonprefix
from urllib.parse import quote, quote_plus

from truegreen.core.messages import to_bytes

# A shorter secret is found only as a whole word, or it would blot out ordinary text.
_DISTINCTIVE = 8
# Up to this many prefixes, searching for each is quicker than looking up each position of a text.
_FEW_PREFIXES = 100
_WORD = r"[^\W_]+"


class KnownSecrets:
    """A search takes time in proportion to the text, however many secrets there are."""

    def __init__(self) -> None:
        self._added: set[str] = set()
        # The long forms by their first characters, each list sorted.
        self._by_prefix: dict[str, list[str]] = defaultdict(list)
        self._longest: dict[str, int] = {}
        # The short forms by their first word.
        self._by_word: dict[str, set[str]] = defaultdict(set)

    def add(self, secret: str) -> None:
        if secret in self._added:
            return
        self._added.add(secret)
        # A WSGI app that echoes a header reads its bytes as Latin-1.
        readings = {secret, to_bytes(secret).decode("latin-1")}
        for form in set().union(*map(_encodings, readings)):
            if len(form) < _DISTINCTIVE:
                self._by_word["".join(re.findall(_WORD, form)[:1])].add(form)
            else:
                prefix = form[:_DISTINCTIVE]
                insort(self._by_prefix[prefix], form)
                self._longest[prefix] = max(self._longest.get(prefix, 0), len(form))

    def spans_in(self, text: str) -> Iterator[tuple[int, int]]:
        """The start and end of each known secret in `text`. They may overlap."""
        for prefix in self._prefixes_in(text):
            start = text.find(prefix)
            while start >= 0:
                length = self._longest_at(text[start : start + self._longest[prefix]])
                if length:
                    yield start, start + length
                start = text.find(prefix, start + max(length - _DISTINCTIVE, 1))
        words = self._by_word.keys() & {"", *re.findall(_WORD, text)} if self._by_word else ()
        for form in (form for word in words for form in self._by_word[word]):
            whole = rf"(?<![^\W_]){re.escape(form)}(?![^\W_])"
            yield from (found.span() for found in re.finditer(whole, text))

    def _prefixes_in(self, text: str) -> set[str]:
        if len(self._longest) <= _FEW_PREFIXES:
            return {prefix for prefix in self._longest if prefix in text}
        ends = range(_DISTINCTIVE, len(text) + 1)
        return self._longest.keys() & [text[end - _DISTINCTIVE : end] for end in ends]

    def _longest_at(self, text: str) -> int:
        """The length of the longest form that `text` starts with, or 0."""
        forms = self._by_prefix[text[:_DISTINCTIVE]]
        while index := bisect_right(forms, text):
            nearest = forms[index - 1]
            if text.startswith(nearest):
                return len(nearest)
            text = commonprefix([text, nearest])  # noqa: RUF071 (they are not paths)
        return 0


def _encodings(secret: str) -> set[str]:
    import json
    from html import escape

    raw = to_bytes(secret)
    # Host names are printed in lower case.
    forms = {secret, secret.lower()}
    if not re.fullmatch(r"[\w.~-]+", secret, re.ASCII):
        quoted = {quote(raw), quote(raw, safe=""), quote_plus(raw)}
        forms |= quoted | {re.sub("%..", lambda code: code[0].lower(), form) for form in quoted}
        forms |= {json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]}
        forms |= {escape(secret), repr(secret)[1:-1], secret.replace("/", "\\/")}
    if len(raw) >= _DISTINCTIVE:
        forms.add(raw.hex())
        # In longer base64 a value starts at one of three offsets; its edges mix with neighbours.
        for encode in (b64encode, urlsafe_b64encode):
            forms.add(encode(raw).decode())
            for offset, skipped in ((0, 0), (1, 2), (2, 3)):
                whole = (offset + len(raw)) * 8 // 6
                forms.add(encode(bytes(offset) + raw).decode()[skipped:whole])
    return forms
