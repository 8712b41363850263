"""Backslash escapes, which `$'..'`, `echo -e` and `printf` each read in their own way."""

import re

from truegreen.core.messages import to_bytes, to_text
from truegreen.core.step_errors import Unsupported

_LETTERS = dict(zip(b"abeEfnrtv\\", b"\a\b\x1b\x1b\f\n\r\t\v\\", strict=True))
_NUMBERS = rb"x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}"


def ansi_c(text: str) -> str:
    """The text of `$'..'`. bash keeps C strings, so a null ends it."""
    return to_text(_unescaped(text, rb"""[0-7]{1,3}|['"?c]""").partition(b"\0")[0])


def echoed(text: str) -> bytes:
    return _unescaped(text, rb"0[0-7]{0,3}|c")


def formatted(text: str) -> bytes:
    return _unescaped(text, rb"""[0-7]{1,3}|['"?]""")


def _unescaped(text: str, own: bytes) -> bytes:
    return re.sub(rb"\\([abeEfnrtv\\]|%b|%b)" % (_NUMBERS, own), _meaning, to_bytes(text))


def _meaning(found: re.Match[bytes]) -> bytes:
    escape = found[1]
    kind = escape[:1]
    if kind.isdigit():
        return bytes([int(escape, 8) % 256])
    if kind == b"x":
        return bytes([int(escape[1:], 16)])
    if kind in b"uU" and (code := int(escape[1:], 16)) <= 0x10FFFF:
        return chr(code).encode("utf-8", "surrogatepass")
    if kind in b"cU":
        raise Unsupported(f"the escape `\\{escape.decode()}` is not replayed")
    return bytes([_LETTERS.get(escape[0], escape[0])])
