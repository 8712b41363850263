"""What marks a value as a secret: the name that it stands under, its own shape, or both."""

import re
from enum import Enum
from functools import lru_cache

from truegreen.core.word_shapes import looks_random, name_words

# The patterns for names are matched against a name's words, joined by spaces.
_KEY_KINDS = (
    "api|access|private|secret|signing|auth|master|admin|subscription|licen[sc]e|encryption|hmac"
    "|app|client|consumer|shared|session|service|deploy|webhook"
)
_SECRET_NAME = (
    rf"(?:token|secret|passw(?:or)?d|pass ?phrase|credentials?|authorization|cookie"
    rf"|\b(?:jwt|otp|phpsessid|j?session ?id|(?:recovery|backup) code)|(?<= )(?:pass|pat|pwd)"
    rf"|(?:{_KEY_KINDS}) ?key)"
    r"(?: ?(?:id|key|value|hash|confirm\w*|pem|base|b|hex|raw|plain|string|\d+))*$"
)
_SUSPECT_NAME = r"\b(?:keys?|auth|bearer|session|sid|pat|sig|signature|salt|seed|nonce|pin)$"
_PUBLIC_NAME = (
    r"\b(?:u{0,2}ids?|guid|digest|checksum|hash|fingerprint|sha|md|etag|rev|revision|commit|version"
    r"|cursor|boundary|traceparent|match|(?:public|idempotency|cache|primary|foreign|sort) key)"
    r"(?: \d+)?$"
)
# Inside `{"token": {...}}`, these keys hold the token itself.
_CONTENT_NAME = r"(?:value|data|raw|plain|plaintext|access|refresh|current|new|key|code|pin|)"

# Formats that are credentials wherever they stand.
SECRET_FORMATS = (
    r"(?<![\w-])eyJ[\w-]{4,}+\.[\w-]{4,}+\.[\w-]{4,}+"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----[\w\s+/=\\:,]*+"
    r"(?:-----END [A-Z ]{1,40}-----)?"
    r"|(?<![\w-])(?:(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_(?:live|test)_|whsec_|AIza)"
    r"[\w-]{12,}+|sk-(?=[\w-]{0,40}\d)[\w-]{20,}+|A[KS]IA[A-Z0-9]{16}\b)"
    # Salted hashes of passwords: crypt's, Werkzeug's, Django's and CouchDB's.
    r"|(?:\$(?:2[abxy]|argon2\w*|scrypt|pbkdf2[\w-]*|[156y])\$|(?<![\w-])-?(?:pbkdf2|scrypt)[:_-])"
    r"(?=[^\s\"']{0,60}[$,])[\w$./+=:,-]{20,}+"
)
_PLACEHOLDER = (
    r"(?i)(?:\$|\$[{(]?\w+\}?|\$\(.*|<[a-z _-]+>|\{+ ?[a-z_.]+ ?\}+|your[_-][a-z_-]+"
    r"|null|none|undefined|true|false|\*+(?: \(.*)?|\.{2,}|…)\s*"
)
# An app's complaint about a secret, as in `{"password": "is too short"}`.
_COMPLAINT = (
    r"(?i)(?:[\w.,'-]+ ){0,30}?(?:required|invalid|missing|expired|incorrect|revoked|malformed"
    r"|(?:must|should|cannot|can't|may not|does not|is not|is too|too) \w+)\b[\w .,:;!'()-]*"
)
_SHORTEST_UNNAMED = 20


class Sign(Enum):
    """What a name says about its value."""

    SECRET = "secret"
    # `tokens` holds secrets, or a count.
    SECRETS = "secrets"
    # `key` holds a secret only if the value looks like one.
    SUSPECT = "suspect"
    # Ids and digests look random, and are no secret.
    PUBLIC = "public"
    NONE = "none"


@lru_cache(maxsize=4096)
def sign_of(name: str) -> Sign:
    words = " ".join(name_words(name[-100:]))
    if re.search(_SECRET_NAME, words):
        return Sign.SECRET
    # `PASS` and `PWD` in capitals are a test's outcome and a folder.
    if re.search(_SECRET_NAME, words.removesuffix("s")) or name in ("pass", "pwd"):
        return Sign.SECRETS
    if re.search(_PUBLIC_NAME, words):
        return Sign.PUBLIC
    return Sign.SUSPECT if re.search(_SUSPECT_NAME, words) else Sign.NONE


def is_secret_name(name: str) -> bool:
    """Whether a field, header or variable with this name holds a secret, whatever its value."""
    return sign_of(name) is Sign.SECRET


def names_secrets(name: str) -> bool:
    """Whether an object or a list with this name holds secrets, as `token` and `api_keys` do."""
    return sign_of(name) in (Sign.SECRET, Sign.SECRETS)


def is_placeholder(value: str) -> bool:
    """Whether `value` stands where a secret would, and gives nothing away: `$TOKEN`, `null`."""
    return not value or re.fullmatch(_PLACEHOLDER, value) is not None


def is_secret(name: str, value: str, *, is_inside_secret: bool = False) -> bool:
    """Whether the `value` under `name` is a secret. `is_inside_secret` is for nested values."""
    sign = sign_of(name)
    if is_placeholder(value):
        return False
    if is_inside_secret and re.fullmatch(_CONTENT_NAME, name.lower()):
        sign = Sign.SECRETS
    if sign is Sign.SECRET or (sign is Sign.SECRETS and not re.fullmatch(r"[\d.]+", value)):
        return not re.fullmatch(_COMPLAINT, value[:500])
    if re.search(SECRET_FORMATS, value):
        return True
    if sign is Sign.SUSPECT or (is_inside_secret and sign is Sign.NONE):
        return looks_random(value) or bool(
            re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[\w+=-]{12,}", value)
        )
    # With no name to go by, a UUID, a path or a file name is taken for an id.
    is_id = re.search(r"^/|\.\w{1,5}$|[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-", value)
    return sign is Sign.NONE and not is_id and looks_random(value, _SHORTEST_UNNAMED)
