"""`into=`: the answer as a dataclass, a msgspec struct, a pydantic model or the like."""

from collections.abc import Collection
from typing import Any

import msgspec
from msgspec.inspect import type_info

from truegreen.replies.candidates import Candidate
from truegreen.replies.choice import Pick, choose
from truegreen.replies.errors import Invalid
from truegreen.replies.keys import require_key

_FIELDS_SET = "model_fields_set"


def convert(reply: str, keys: Collection[str], pick: Pick, strict: bool, into: Any) -> Any:
    telling = keys or _telling_fields(into)
    chosen = choose(reply, telling, pick, strict)
    require_key(chosen.value, keys)
    result = _converted(reply, chosen, into)
    # Defaults would turn any other object into a plausible result. pydantic knows its own aliases.
    if chosen.value and isinstance(chosen.value, dict) and not getattr(result, _FIELDS_SET, None):
        require_key(chosen.value, telling)
    return result


def _converted(reply: str, chosen: Candidate, into: Any) -> Any:
    try:
        if hasattr(into, "__pydantic_validator__"):
            return _by_pydantic(into, chosen.value)
        return msgspec.convert(chosen.value, into, str_keys=True, dec_hook=_by_pydantic)
    except (ValueError, RecursionError) as error:
        name = into.__name__ if isinstance(into, type) else into
        raise Invalid.at(reply, chosen.start, f"not a valid {name}: {error}") from error


def _telling_fields(into: Any) -> list[str]:
    """The keys by which to know the answer: the type's required fields, or else all of them."""
    if hasattr(into, "__pydantic_fields__"):
        declared = into.__pydantic_fields__.items()
        fields = {each.alias or name: each.is_required() for name, each in declared}
    else:
        fields = {
            each.encode_name: each.required for each in getattr(type_info(into), "fields", ())
        }
    return [name for name, is_required in fields.items() if is_required] or list(fields)


def _by_pydantic(kind: Any, value: Any) -> Any:
    if kind is object:
        return value
    if not hasattr(kind, "__pydantic_validator__"):
        raise NotImplementedError(f"JSON cannot be converted into {kind!r}")
    return kind.__pydantic_validator__.validate_python(value)
