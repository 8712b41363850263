"""`extract_json`."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, TypeVar, overload

from msgspec.json import Decoder, Encoder

if TYPE_CHECKING:
    from truegreen.replies.choosing import Pick

T = TypeVar("T")

_decode = Decoder().decode
_encode = Encoder().encode
_PICKS = ("first", "last", "only")
_FENCE = "```json\n"


@overload
def extract_json(
    reply: str, keys: Collection[str] = (), *, pick: "Pick" = ..., strict: bool = ..., into: type[T]
) -> T: ...


@overload
def extract_json(
    reply: str,
    keys: Collection[str] = (),
    *,
    pick: "Pick" = ...,
    strict: bool = ...,
    into: None = None,
) -> Any: ...


def extract_json(
    reply: str,
    keys: Collection[str] = (),
    *,
    pick: "Pick" = "first",
    strict: bool = False,
    into: Any = None,
) -> Any:
    """The JSON value that is a model's answer. Raises an `ExtractError` where none can be trusted.

    The answer is the first candidate with one of `keys` at its top level, or, if there is none,
    the first candidate. `strict` allows nothing but JSON. `into` validates and converts the value.
    """
    if pick not in _PICKS:
        raise ValueError(f"pick is {pick!r}, and must be one of {_PICKS}")
    if into is None and (value := _sole_value(reply)) is not None:
        return value
    from truegreen.replies import choosing

    reply, keys = reply.removeprefix("\ufeff"), key_list(keys)
    if into is None:
        return choosing.choose(reply, keys, pick, strict).value
    from truegreen.replies import typed

    return typed.convert(reply, keys, pick, strict, into)


def key_list(keys: Collection[str]) -> list[str]:
    """A string is one key, not its letters."""
    return [keys] if isinstance(keys, str) else list(keys or ())


def _sole_value(reply: str) -> Any:
    """The value of the usual reply, in which there is nothing to choose; otherwise `None`."""
    before, fence, rest = reply.partition(_FENCE)
    if fence:
        body, _, after = rest.rpartition("\n```")
        prose = before + after
        if "{" in prose or "[" in prose or "<" in prose or "~" in prose:
            return None
        if "`" in prose and ("``" in prose or prose[-1] == "`"):
            return None
    else:
        body = reply
    try:
        value = _decode(body)
        # A repeated key loses a colon on the way back. Only an escaped colon could make up for it.
        if body.count(":") == _encode(value).count(b":") and (
            "\\" not in body or "\\u003" not in body
        ):
            return value
    except (ValueError, RecursionError):
        pass
    return None
