"""Finding secrets in text by where they stand: in a header, a URL, an option or a named field."""

import re
from collections.abc import Iterator
from functools import cache

from truegreen.core.secret_signs import (
    SECRET_FORMATS,
    Sign,
    is_placeholder,
    is_secret,
    names_secrets,
    sign_of,
)
from truegreen.core.word_shapes import looks_random

# In a match of any of these patterns, the last group that took part is the secret.
_IN_HEADERS = (
    r"(?i)\b(?:authorization|cookie)\\?[\"']?[ \t]*:[ \t]*(?:\\?[\"'])?"
    r"(?>(?:bearer|basic|token|digest|apikey)[ \t]+)?+((?:[^\r\n\"'\\=]|=\"[^\"\s]*\"|=)+)",
)
_IN_URLS = (r"://[^\s/:@'\"]{0,256}:([^\s/'\"]{1,1024})@",)
_IN_OPTIONS = (
    r"(?i)(?<!\S)(?:-[a-z]{0,8}u[ \t]*|--user[ \t=]+)[\"']?[^\s:'\"]{0,256}:([^\s'\"]+)",
    # Some APIs take the key as the user name.
    r"(?<!\S)(?:-[a-zA-Z]{0,8}u[ \t]*|--user[ \t=]+)[\"']?((?=[\w-]{0,40}\d)[\w-]{16,}):",
    r"(?<!\S)(?:-a|--auth)[ \t=]+[\"']?[\w.@-]{1,256}:([^\s'\"/]+)",
    r"--oauth2-bearer[ \t=]+[\"']?([^\s'\"]+)",
    r"(?<!\S)(?:-b|--cookie)[ \t]+(?:'([^'=]{1,256}=[^']*)'|\"([^\"=]{1,256}=[^\"]*)\"|(\w+=\S+))",
)
_IN_FORMATS = (f"({SECRET_FORMATS})",)
# A text is searched with some patterns only if it has one of their hints, in lower case.
_HINTS = {
    _IN_HEADERS: ("authorization", "cookie"),
    _IN_URLS: ("@",),
    _IN_OPTIONS: (" -", "\t-", "\n-", "--"),
    _IN_FORMATS: (
        "$",
        "pbkdf2",
        "scrypt",
        "eyj",
        "-----",
        "gh",
        "pat",
        "xox",
        "k_",
        "sk-",
        "whsec",
        "aiza",
        "kia",
        "sia",
    ),
}

# A name and what joins it to its value: in JSON, YAML, a header, a query, XML or a multipart form.
_NAME = (
    r"(?<![\w-])((?:(?i:api|access|private|secret) )?[\w-]++)"
    r"""(?:(\\?["'])?\]?[ \t]*(=>|:=|==|[:=])[ \t]*|(>)(?=[^<>]{1,1024}</)|"\r?\n\r?\n"""
    r"""|",\s*"value"\s*:\s*)"""
)
# A value in escaped, double, single or no quotes (groups 1 to 4), or an opening bracket (5).
_VALUE = (
    r"""\\"((?:[^"\\]|\\[^"])+)|"((?:[^"\\\n]|\\.)+)|'([^'\n]+)|([^\s"'&,;{}\[\]\\]+)|\s*([{\[])"""
)
_JSON_TOKEN = r"""(?:"((?>[^"\\\n]|\\.)*+)"|'([^'\n]*+)')(\s*:)?|[{}\[\]]"""
_LONG_TOKEN = r"""[\s\["'\\]{0,40}[\w+/=.~-]{20}"""
_TYPES_AND_KEYWORDS = r"str|bytes|int|bool|string|number|await|new|not|self|nil|Optional|Annotated"
_LONGEST_CONTAINER = 2**16
_LONGEST_WITH_FIELDS = 512


def secret_places(text: str, *, by_shape: bool = False) -> Iterator[tuple[re.Match[str], int]]:
    """Each match that holds a secret, and the number of the group that is the secret.

    With `by_shape`, a long random string is one under nearly any name. That is too wide for logs,
    where such a string is usually the evidence.
    """
    folded = f" {text.casefold()}"
    for patterns, hints in _HINTS.items():
        for pattern in patterns if any(map(folded.__contains__, hints)) else ():
            for found in _compiled(pattern).finditer(text):
                group = found.lastindex or 0
                is_code = patterns is _IN_HEADERS and _is_code(text, found.start(), found.start(1))
                if not (is_code or is_placeholder(found[group])):
                    yield found, group
    yield from _named_secrets(text, by_shape)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def _named_secrets(text: str, by_shape: bool) -> Iterator[tuple[re.Match[str], int]]:
    searched_to = 0
    for label in _compiled(_NAME).finditer(text):
        name, start = label[1], label.end()
        sign = sign_of(name)
        if sign is Sign.PUBLIC or (
            sign is Sign.NONE and not (by_shape and _compiled(_LONG_TOKEN).match(text, start))
        ):
            continue
        if start < searched_to:
            continue
        # Without a separator the value is an XML element's text, or a line of a form.
        is_raw = label[4] or label[0][-1] == "\n"
        found = _compiled(r"([^<\r\n]+)" if is_raw else _VALUE).match(text, start)
        if found is None:
            continue
        group = found.lastindex or 0
        # In `key=key=key=...` each name's value is all the rest, so a long one is read only once.
        if group == 4 and len(found[group]) > _LONGEST_WITH_FIELDS:
            searched_to = found.end()
        if group == 5:
            for member, its_group in _secrets_inside(text, found.start(group), name):
                searched_to = member.end()
                yield member, its_group
        # The pattern for headers knows to keep the scheme in `Authorization: Bearer x`.
        elif label[3] == ":" and name.lower().endswith(("authorization", "cookie")):
            continue
        elif is_secret(name, found[group]) and not _is_code(
            text, label.start(), found.start(group)
        ):
            searched_to = found.end()
            yield found, group


def _secrets_inside(text: str, start: int, name: str) -> Iterator[tuple[re.Match[str], int]]:
    """The secrets in the object or list that opens at `start`. It may be cut short."""
    keys, key = [], name
    for token in _compiled(_JSON_TOKEN).finditer(text, start, start + _LONGEST_CONTAINER):
        group = 1 if token[1] is not None else 2
        if token[0] in "{[":
            keys.append(key)
        elif token[0] in "]}":
            key = keys.pop()
        elif token[3]:
            key = token[group]
        elif is_secret(key, token[group], is_inside_secret=any(map(names_secrets, keys))):
            yield token, group
        # Anything deeper is found again from its own name.
        if not 0 < len(keys) < 8:
            return


def _is_code(text: str, name_start: int, value_start: int) -> bool:
    """Whether an unquoted value is an expression in source code, as in a traceback."""
    label = text[name_start:value_start]
    value = _compiled(r"[A-Za-z_][\w.]{0,200}+([(\[\"]?)").match(text, value_start)
    is_bare = re.fullmatch(r"""[\w -]+(["']?)\]?[ \t]*[:=]+[ \t]*""", label)
    if not (value and is_bare) or looks_random(word := value[0].rstrip('(["')):
        return False
    before = text[max(name_start - 400, 0) : name_start]
    is_assignment = " = " in label
    is_argument = re.search(r"[(,] ?\Z", before) is not None
    is_expression = value[1] in ("(", "[") or re.fullmatch(r"\w+(?:\.[A-Za-z_]+)+", word)
    return bool(
        # After a quoted key, data would be quoted too.
        is_bare[1]
        or re.fullmatch(_TYPES_AND_KEYWORDS, word)
        or re.search(r'File "[^\n]*", line \d+[^\n]*\n +[^\n]*\Z', before)
        or ((is_assignment or is_argument) and (is_expression or names_secrets(word)))
        or (is_assignment and word.isalpha() and re.search(r"(?m)^>? {2,}[\w. ]*\Z", before))
    )
