"""Finding the claimed value in a page's text, and comparing it with a real value."""

import json
import re
from contextlib import suppress
from datetime import timedelta

_NUMBER = (
    r"[-+−]?(?:0[xob][\da-fA-F_]+|(?:\d{1,3}(?:,\d{3})+|\d[\d_]*)(?:\.\d+)?(?:e[-+]?\d+)?|\.\d+)"
)
_NUMBER_WORDS = re.findall(
    r"\w+",
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty",
)
_SECONDS = {
    name: seconds
    for names, seconds in {
        "ns": 1e-9,
        "us µs": 1e-6,
        "ms millisecond milliseconds": 0.001,
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hour hours": 3600,
        "d day days": 86400,
        "w week weeks": 604800,
    }.items()
    for name in names.split()
}
_UNIT = rf"(?:{'|'.join(_SECONDS)}|[kmgt]i?b|b|bytes|%|x|px)"
_SPAN = r"(?<!`)(`++)((?:(?!\1).)+)\1|<code>([^<]*)</code>"
_QUOTED = r"""(?<!\w)(?:"[^"]*"|'[^']*'|“[^”]*”)"""
# Punctuation and closing tags, which may stand between a value and its comment.
_TRAILING = r"(?:[\s*_.,;:)|]|</(?!code)\w+>)*+"
# How far before the comment a number may stand, as in "12 error codes".
_MOST_WORDS = 4
# Beyond this, a number no longer fits a float.
_LONGEST_NUMBER = 200


def written_before(before: str, real: object) -> str | None:
    """The claimed value at the end of `before`. Only a number may have words after it."""
    text = before.rstrip().rpartition("\n\n")[2][-500:]
    # Text before an earlier comment belongs to that comment.
    text = re.split(r"-->|\*/\}", text)[-1].replace("\n", " ")
    is_amount = isinstance(real, int | float | timedelta) and not isinstance(real, bool)
    words = list(re.finditer(rf"{_SPAN}|{_QUOTED}|\||(?:(?!<code>)[^\s`|])+", text))
    words = [word for word in words if word[0] == "|" or not re.fullmatch(_TRAILING, word[0])]
    if words and words[-1][0] == "|":
        words.pop()
    texts = [_text_of(word) for word in words]
    if words and words[-1][0].endswith(("`", "</code>")):
        return texts[-1]
    for index in reversed(range(len(words))[-1 - _MOST_WORDS :] if is_amount else ()):
        if words[index][0] == "|":
            break
        if re.match(_NUMBER, texts[index]) or texts[index].lower() in _NUMBER_WORDS:
            unit = "".join(texts[index + 1 : index + 2])
            return f"{texts[index]} {unit}" if unit.lower() in _SECONDS else texts[index]
    return texts[-1] if texts and texts[-1] != "|" else None


def is_same(written: str, real: object) -> bool:
    bare = _unquoted(written)
    if real is None:
        return written.lower() in ("none", "null", "nil", "unset")
    if isinstance(real, bool):
        words = ("true", "yes", "on", "enabled") if real else ("false", "no", "off", "disabled")
        return bare.lower() in words
    if isinstance(real, int | float):
        # A plain number does not know its unit: it is the amount as written, or else seconds.
        amount = re.fullmatch(rf"(.*\d|\w+(?= )) ?{_UNIT}", bare, re.IGNORECASE)
        return real in (_number(bare), _seconds(bare), _number(amount[1]) if amount else None)
    if isinstance(real, timedelta):
        seconds = _seconds(bare)
        return seconds is not None and abs(seconds - real.total_seconds()) < 1e-6
    if isinstance(real, list | dict | set):
        return _is_same_collection(written, real)
    return str(real) in (written, bare)


def shown(real: object) -> str:
    """A real value, written for a message."""
    if isinstance(real, timedelta):
        return f"{real.total_seconds():.15g}s"
    return json.dumps(
        sorted(real) if isinstance(real, set) else real, ensure_ascii=False, default=str
    )


def _text_of(word: re.Match[str]) -> str:
    if word[2] or word[3] is not None:
        return (word[2] or word[3]).strip()
    if word[0] == "|":
        return word[0]
    return re.sub(rf"^(?:[*_(]|<\w+>)+|{_TRAILING}$", "", word[0])


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text


def _number(text: str) -> float | None:
    if text.lower() in _NUMBER_WORDS:
        return _NUMBER_WORDS.index(text.lower())
    if (len(text) <= _LONGEST_NUMBER and re.fullmatch(_NUMBER, text)) or text.lower() == "inf":
        digits = text.replace(",", "").replace("−", "-")
        # As in a file mode, a leading zero means octal.
        with suppress(ValueError):
            return int(digits, 8) if re.fullmatch(r"0\d{3}", digits) else int(digits, 0)
        with suppress(ValueError):
            return float(digits)
    return None


def _seconds(text: str) -> float | None:
    total = 0.0
    part = r"([\d.,]++|[a-z]++(?= )) ?([a-zµ]++) ?"
    if not re.fullmatch(f"(?:{part})+", text.lower()):
        return _number(text)
    for amount, unit in re.findall(part, text.lower()):
        if (number := _number(amount)) is None or unit not in _SECONDS:
            return None
        total += number * _SECONDS[unit]
    return total


def _is_same_collection(written: str, real: list[object] | dict[str, object] | set[str]) -> bool:
    """Compare with a collection written as in JSON or Python, or a list written as `a, b`."""
    if isinstance(real, dict):
        inner = re.fullmatch(r"\{(.*)\}", written)
        pairs = [_split(item, ":") for item in _split(inner[1], ",")] if inner else [[]]
        claimed = {_unquoted(pair[0]): ":".join(pair[1:]) for pair in pairs if pair}
        has_keys = all(pairs) and claimed.keys() == real.keys()
        return has_keys and all(is_same(claimed[key], real[key]) for key in real)
    inner = re.fullmatch(r"[\[({](.*)[\])}]", written)
    items = _split(inner[1] if inner else written, ",")
    if isinstance(real, set):
        return set(map(_unquoted, items)) == real
    return len(items) == len(real) and all(map(is_same, items, real))


def _split(text: str, separator: str) -> list[str]:
    """Split at each `separator` outside quotes and brackets."""
    parts, depth = [""], 0
    for token in re.findall(rf"{_QUOTED}|.", text):
        depth += (token in "[({") - (token in "])}")
        if token == separator and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in (parts if parts[-1].strip() else parts[:-1])]
