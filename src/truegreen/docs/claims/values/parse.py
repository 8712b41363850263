"""Finding the claimed value in a page's text, and comparing it with a real value."""

import json
import re
from datetime import timedelta

from truegreen.docs.claims.values.units import (
    NUMBER,
    NUMBER_WORDS,
    is_same_amount,
    is_unit,
    seconds,
)

_SPAN = r"(?<!`)(`++)((?:(?!\1).)+)\1|<code>([^<]*)</code>"
_QUOTED = r"""(?<!\w)(?:"[^"]*"|'[^']*'|“[^”]*”)"""
# Punctuation and closing tags, which may stand between a value and its comment.
_TRAILING = r"(?>[\s*_.,;:)|]|</(?!code)\w+>)*+"
# How far before the comment a number may stand, as in "12 error codes".
_MOST_WORDS = 4


def written_before(before: str, after: str, real: object) -> tuple[str, str] | None:
    """The claimed value at the end of `before`, and the same with any unit that follows it.

    Only a number may have words after it. Its unit may also stand `after` the comment.
    """
    text = before.rstrip().rpartition("\n\n")[2][-500:]
    # Text before an earlier comment belongs to that comment.
    text = re.split(r"-->|\*/\}", text)[-1].replace("\n", " ")
    is_amount = isinstance(real, int | float | timedelta) and not isinstance(real, bool)
    words = list(re.finditer(rf"{_SPAN}|{_QUOTED}|\||(?:(?!<code>)[^\s`|])+", text))
    words = [word for word in words if word[0] == "|" or not re.fullmatch(_TRAILING, word[0])]
    if words and words[-1][0] == "|":
        words.pop()
    texts = [_text_of(word) for word in words]
    next_word = "".join(re.findall(r"^[\s*_]*+(%|[^\W\d_]++(?!['’-]))", after))
    if words and words[-1][0].endswith(("`", "</code>")):
        return texts[-1], _with_unit(texts[-1], next_word if is_amount else "")
    for index in reversed(range(len(words))[-1 - _MOST_WORDS :] if is_amount else ()):
        if words[index][0] == "|":
            break
        if re.match(NUMBER, texts[index]) or texts[index].lower() in NUMBER_WORDS:
            whole = _with_unit(texts[index], [*texts, next_word][index + 1])
            # A duration such as "90 minutes" is one value.
            is_duration = index + 1 < len(texts) and seconds(whole) is not None
            return whole if is_duration else texts[index], whole
    return (texts[-1], texts[-1]) if texts and texts[-1] != "|" else None


def is_same(written: str, real: object, name: str = "") -> bool:
    """Whether the page's text means the value `real`.

    `name` is that of the variable or key that holds `real`. It may state a unit.
    """
    bare = _unquoted(written)
    if real is None:
        return written.lower() in ("none", "null", "nil", "unset")
    if isinstance(real, bool):
        words = ("true", "yes", "on", "enabled") if real else ("false", "no", "off", "disabled")
        return bare.lower() in words
    if isinstance(real, int | float):
        return is_same_amount(bare, real, name)
    if isinstance(real, timedelta):
        length = seconds(bare)
        return length is not None and abs(length - real.total_seconds()) < 1e-6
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


def _with_unit(amount: str, word: str) -> str:
    is_bare = re.fullmatch(NUMBER, amount) or amount.lower() in NUMBER_WORDS
    return f"{amount} {word}" if is_bare and is_unit(word) else amount


def _text_of(word: re.Match[str]) -> str:
    if word[2] or word[3] is not None:
        return (word[2] or word[3]).strip()
    if word[0] == "|":
        return word[0]
    return re.sub(rf"^(?:[*_(]|<\w+>)+|{_TRAILING}$", "", word[0])


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text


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
