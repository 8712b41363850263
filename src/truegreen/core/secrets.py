"""Keeping secrets out of reports, logs and rewritten pages."""

import re
from base64 import b64decode, b64encode, urlsafe_b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from urllib.parse import quote, quote_plus, unquote_plus

from msgspec.structs import replace

from truegreen.core.findings import Detail, Finding
from truegreen.core.messages import to_bytes

MASK = "***"

_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|(?<![a-z])pwd(?=[\"'=])"
    r"|(?:api|access|private|secret)[-_"
    r" ]?key|credentials?)(?:[-_]?(?:id|key|value|hash|confirm\w{0,5})|\d)?"
)
# In each of these, the last group that took part is a secret.
_IN_HEADERS = (
    r"\b(?:authorization|cookie)\\?[\"']?[ \t]*:[ \t]*(?:\\?[\"'])?"
    r"(?:(?:bearer|basic|token|digest|apikey)[ \t]+)?+((?:[^\r\n\"'\\=]|=\"[^\"\s]*\"|=)+)",
)
_IN_URLS = (r"://[^\s/:@'\"]{0,256}:([^\s/'\"]{1,1024})@",)
_IN_OPTIONS = (
    r"(?<!\S)(?:-[a-z]{0,8}u[ \t]*|--user[ \t=]+)[\"']?[^\s:'\"]{0,256}:([^\s'\"]+)",
    r"--oauth2-bearer[ \t=]+[\"']?([^\s'\"]+)",
    r"(?<!\S)(?:-b|--cookie)[ \t]+(?:'([^'=]{1,256}=[^']*)'|\"([^\"=]{1,256}=[^\"]*)\"|(\w+=\S+))",
)
_UNDER_NAMES = (
    rf"{_NAME}\\\"\s*:\s*\\\"((?:[^\"\\]|\\[^\"])+)",
    rf"{_NAME}[\"']?[ \t]*[:=][ \t]*(?:\"((?:[^\"\\\n]|\\.)+)|'([^'\n]+)|([^\s\"'&,;{{}}\[\]\\]+))",
    rf"{_NAME}>([^<>]{{1,1024}})</",
    rf"{_NAME}s?\"\s*:\s*\[\s*(\"[^\[\]{{}}]{{1,65536}}\")\s*\]",
    rf"name=\"[^\"]{{0,64}}{_NAME}\"\r?\n\r?\n([^\r\n]+)",
)
# A text that has none of the hints is not searched for those places.
_PLACES = {
    _IN_HEADERS: ("authorization", "cookie"),
    _IN_URLS: ("@",),
    _IN_OPTIONS: (" -", "\t-", "\n-", "--"),
    _UNDER_NAMES: ("token", "secret", "pass", "pwd", "key", "credential"),
}
# What stands where a secret would, and gives nothing away.
_NOT_SECRET = re.compile(r"(?:\$[{(]?\w+\}?|\$\(.*|null|true|false|\*+|\.\.\.|…)\s*", re.IGNORECASE)
# A shorter secret is masked only as a whole word, or it would blot out ordinary text.
_DISTINCTIVE = 8
_MANY_FORMS = 200


def is_secret_name(name: str) -> bool:
    return re.search(f"(?:{_NAME}|authorization|cookie)$", name, re.IGNORECASE) is not None


class Masker:
    """Masks what stands in a secret's place, and values that it knows wherever they turn up."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._forms: dict[int, set[str]] = {}
        self._known = list(secrets)

    def add(self, secret: str) -> None:
        self._known.append(secret)

    def learn(self, text: str) -> None:
        """Remember the secrets in `text`."""
        self._known += _secrets_in(text)

    def mask(self, text: str) -> str:
        self._catch_up()
        for form in self._forms_in(text):
            if len(form) >= _DISTINCTIVE:
                text = text.replace(form, MASK)
            else:
                text = re.sub(rf"(?<![^\W_]){re.escape(form)}(?![^\W_])", MASK, text)
        for place in _places(text):
            text = place.sub(_blot, text)
        return text

    def mask_finding(self, finding: Finding) -> Finding:
        return replace(
            finding,
            message=self.mask(finding.message),
            fix=finding.fix and self.mask(finding.fix),
            source=finding.source and self.mask(finding.source),
            details=tuple(Detail(each.title, self.mask(each.text)) for each in finding.details),
        )

    def _catch_up(self) -> None:
        while self._known:
            if secret := self._known.pop().strip():
                self._add_forms(secret)

    def _add_forms(self, secret: str) -> None:
        if secret not in self._forms.get(len(secret), ()):
            # A WSGI app that echoes a header reads its bytes as Latin-1.
            for form in _encodings(secret) | _encodings(to_bytes(secret).decode("latin-1")):
                self._forms.setdefault(len(form), set()).add(form)

    def _forms_in(self, text: str) -> Iterator[str]:
        """The longest first. Past a point, trying each place is quicker than trying each form."""
        for length, forms in sorted(self._forms.items(), reverse=True):
            if len(forms) < _MANY_FORMS:
                yield from [form for form in forms if form in text]
            else:
                yield from forms.intersection(text[at : at + length] for at in range(len(text)))


def _places(text: str) -> list[re.Pattern[str]]:
    folded = f" {text.casefold()}"
    hinted = [places for places, hints in _PLACES.items() if any(map(folded.__contains__, hints))]
    return [place for places in hinted for place in _compiled(places)]


@cache
def _compiled(places: tuple[str, ...]) -> list[re.Pattern[str]]:
    return [re.compile(place, re.IGNORECASE) for place in places]


def _blot(found: re.Match[str]) -> str:
    group = found.lastindex or 0
    if _NOT_SECRET.fullmatch(found[group]):
        return found[0]
    start, end = found.span(group)
    return found.string[found.start() : start] + MASK + found.string[end : found.end()]


def _secrets_in(text: str) -> Iterator[str]:
    """Guessed secrets. Very short ones are left to be masked by their place alone."""
    for place in _places(text):
        for found in place.finditer(text):
            value = found[found.lastindex or 0]
            values = [value, unquote_plus(value)]
            if "cookie" in found[0][:8].lower():
                values = re.findall(
                    r'(?:^|; )(?!path|domain|same|expires|max)[^=;]+="?([^;"]+)', value, re.I
                )
            elif value.startswith('"'):
                values = re.findall('"([^"]+)"', value)
            elif "basic " in found[0].lower():
                with suppress(ValueError):
                    values.append(b64decode(value).decode().partition(":")[2])
            yield from (
                each for each in values if len(each) > 3 and not _NOT_SECRET.fullmatch(each)
            )


def _encodings(secret: str) -> set[str]:
    import json
    from html import escape

    raw = to_bytes(secret)
    forms = {secret, quote(raw), quote(raw, safe=""), quote_plus(raw), escape(secret)}
    forms |= {re.sub("%..", lambda code: code[0].lower(), form) for form in forms}
    forms |= {json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]}
    forms |= {repr(secret)[1:-1], secret.replace("/", "\\/")}
    if len(raw) >= _DISTINCTIVE:
        forms.add(raw.hex())
        # In longer base64 a value starts at one of three offsets; its edges mix with neighbours.
        for encode in (b64encode, urlsafe_b64encode):
            forms.add(encode(raw).decode())
            for offset, skipped in ((0, 0), (1, 2), (2, 3)):
                whole = (offset + len(raw)) * 8 // 6
                forms.add(encode(bytes(offset) + raw).decode()[skipped:whole])
    return forms
