"""`extract_json`, with a fast path for replies that hold only flawless JSON."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, TypeVar, overload

from msgspec.json import Decoder, Encoder

from truegreen.replies.keys import has_key, key_list

if TYPE_CHECKING:
    from truegreen.replies.choice import Pick

T = TypeVar("T")

_decode = Decoder().decode
_encode = Encoder().encode
_PICKS = ("first", "last", "only")
_FENCE = "```json\n"


@overload
def extract_json(
    reply: str,
    keys: Collection[str] = (),
    *,
    pick: "Pick" = ...,
    strict: bool = ...,
    into: type[T],
    prompt: str = ...,
) -> T: ...


@overload
def extract_json(
    reply: str,
    keys: Collection[str] = (),
    *,
    pick: "Pick" = ...,
    strict: bool = ...,
    into: None = None,
    prompt: str = ...,
) -> Any: ...


def extract_json(
    reply: str,
    keys: Collection[str] = (),
    *,
    pick: "Pick" = "first",
    strict: bool = False,
    into: Any = None,
    prompt: str = "",
) -> Any:
    """The JSON value that is a model's answer. Raises an `ExtractError` where none can be trusted.

    The answer is the first candidate with one of `keys` at its top level, or, if there is none,
    the first candidate. `strict` allows nothing but JSON. `into` validates and converts the value.
    Given the `prompt`, JSON that the reply only quotes from it is passed over.
    """
    if pick not in _PICKS:
        raise ValueError(f"pick is {pick!r}, and must be one of {_PICKS}")
    keys = key_list(keys)
    if into is None and not prompt and (values := _plain_values(reply)):
        if len(values) == 1:
            return values[0]
        if pick == "first":
            return next((value for value in values if has_key(value, keys)), values[0])
    from truegreen.replies import choice

    reply = reply.removeprefix("\ufeff")
    if into is None:
        return choice.choose(reply, keys, pick, strict, prompt).value
    from truegreen.replies import typed

    return typed.convert(reply, keys, pick, strict, into, prompt)


def _plain_values(reply: str) -> list[Any]:
    """The values of the usual reply: flawless JSON, alone or in fences with plain prose around.

    Anything else gives none, and takes the scan, which finds the same at several times the cost.
    """
    prose, *blocks = reply.split(_FENCE)
    if not blocks:
        return _flawless([reply])
    bodies = []
    for block in blocks:
        body, _, after = block.rpartition("\n```")
        bodies.append(body)
        prose += after
    if "{" in prose or "[" in prose or "<" in prose or "~" in prose:
        return []
    if "`" in prose and ("``" in prose or prose[-1] == "`"):
        return []
    return _flawless(bodies)


def _flawless(bodies: list[str]) -> list[Any]:
    values = []
    for body in bodies:
        try:
            value = _decode(body)
            # A repeated key loses a colon on the way back, unless an escaped one makes up for it.
            if body.count(":") != _encode(value).count(b":") or ("\\" in body and "\\u003" in body):
                return []
        except (ValueError, RecursionError):
            return []
        values.append(value)
    return values
