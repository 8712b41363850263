"""Keeping secrets out of reports, logs and rewritten pages."""

import re
from base64 import b64decode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote_plus

from msgspec.structs import replace

from truegreen.core.findings import Detail, Finding
from truegreen.core.known_secrets import KnownSecrets
from truegreen.core.secret_places import secret_places
from truegreen.core.secret_signs import is_placeholder, is_secret_name
from truegreen.core.word_shapes import looks_random

__all__ = ["MASK", "Masker", "is_sample", "is_secret_name"]

MASK = "***"

# Sample passwords that are also everyday words of a report. They are masked only in their place.
_EVERYDAY = r"(?i)password|pass|secret|token|admin|root|test|user|guest|string|example|demo|bearer"
# A page's sample password or key: a short word, or a name such as `API_KEY`.
_SAMPLE = "[a-z]{1,6}|[A-Z]+(?:_[A-Z]+)+"
_COOKIE_VALUE = r'(?i)(?:^|; )(?!path|domain|same|expires|max)[^=;]+="?([^;"]+)'
_LONGEST_CACHED = 2000


class Masker:
    """Masks what stands in a secret's place, and the secrets that it knows wherever they are."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._known = KnownSecrets()
        # Indexing waits for the first text to mask, which most runs never have.
        self._unindexed = list(secrets)

    def add(self, secret: str) -> None:
        self._unindexed.append(secret)

    def suspect(self, value: str) -> None:
        """Add a likely secret, unless masking it everywhere would garble ordinary text."""
        if len(value) > 3 and not (is_placeholder(value) or re.fullmatch(_EVERYDAY, value)):
            self.add(value)

    def learn(self, text: str, *, is_from_page: bool = False) -> None:
        """Find the secrets in `text`, by place and by shape, and mask them from now on.

        A sample that a page gives as a password is masked only there, as it may be ordinary text.
        """
        for found, group in secret_places(text, by_shape=True):
            for value in _readings(found, group):
                if not (is_from_page and is_sample(value)):
                    self.suspect(value)

    def mask(self, text: str) -> str:
        while self._unindexed:
            if secret := self._unindexed.pop().strip():
                self._known.add(secret)
        spans = (_cached_spans if len(text) <= _LONGEST_CACHED else _placed_spans)(text)
        pieces, position = [], 0
        for start, end in sorted([*spans, *self._known.spans_in(text)]):
            if start >= position:
                pieces += [text[position:start], MASK]
            position = max(position, end)
        return "".join([*pieces, text[position:]])

    def mask_finding(self, finding: Finding) -> Finding:
        return replace(
            finding,
            message=self.mask(finding.message),
            fix=finding.fix and self.mask(finding.fix),
            source=finding.source and self.mask(finding.source),
            details=tuple(Detail(each.title, self.mask(each.text)) for each in finding.details),
            cause=finding.cause and self.mask(finding.cause),
        )


def is_sample(value: str) -> bool:
    """Whether a credential that a page has written out is plainly made up."""
    return re.fullmatch(_SAMPLE, value) is not None


def _placed_spans(text: str) -> tuple[tuple[int, int], ...]:
    return tuple(found.span(group) for found, group in secret_places(text))


# A report repeats its messages and fixes, and a step's text is masked again at the end of a run.
_cached_spans = lru_cache(maxsize=2048)(_placed_spans)


def _readings(found: re.Match[str], group: int) -> Iterator[str]:
    """The secrets that one place holds: each cookie's value, or a value and its decoded forms."""
    value, label = found[group], found[0][:40].lower()
    if label.startswith("cookie"):
        yield from re.findall(_COOKIE_VALUE, value)
        return
    yield from {value, unquote_plus(value), value.replace("\\n", "\n").replace("\\/", "/")}
    if label.startswith("authorization") and "basic " in label:
        with suppress(ValueError):
            user, _, password = b64decode(value).decode().partition(":")
            yield from [password, user] if looks_random(user, 12) or not password else [password]
