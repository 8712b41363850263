"""Other people's text, made safe to show."""

import re

# Controls other than tab and newline, line separators, direction overrides, and non-characters.
_UNSAFE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def printable(text: str) -> str:
    """Spell out as escapes whatever a terminal would obey or XML would refuse."""
    text = text.replace("\r\n", "\n")
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return text if text.isprintable() else printable(text).replace("\n", "\\n")
