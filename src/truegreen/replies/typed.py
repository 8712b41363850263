"""`into=`: the answer as a dataclass, a msgspec struct, a pydantic model or the like."""

import sys
from collections.abc import Collection
from contextlib import suppress
from importlib import import_module
from typing import Any, get_args, get_type_hints

import msgspec
from msgspec.inspect import type_info

from truegreen.replies.candidates import Candidate
from truegreen.replies.choice import Pick, choose
from truegreen.replies.errors import Invalid
from truegreen.replies.keys import require_key

_FIELDS_SET = "model_fields_set"


def convert(
    reply: str, keys: Collection[str], pick: Pick, strict: bool, into: Any, prompt: str
) -> Any:
    telling = keys or _telling_fields(into)
    chosen = choose(reply, telling, pick, strict, prompt)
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
        if _needs_pydantic(into, []):
            return import_module("pydantic").TypeAdapter(into).validate_python(chosen.value)
        return msgspec.convert(chosen.value, into, str_keys=True, dec_hook=_by_pydantic)
    except (ValueError, RecursionError) as error:
        name = into.__name__ if isinstance(into, type) else into
        raise Invalid.at(reply, chosen.start, f"not a valid {name}: {error}") from error


def _needs_pydantic(kind: Any, seen: list[object]) -> bool:
    """Whether a type holds constraints that msgspec would pass over without a word.

    msgspec hands pydantic's models to `_by_pydantic`, but builds its dataclasses itself, and
    ignores its annotations.
    """
    if any(kind is each for each in seen) or hasattr(kind, "model_validate"):
        return False
    seen.append(kind)
    library = type(kind).__module__.partition(".")[0]
    if hasattr(kind, "__pydantic_validator__") or library in ("pydantic", "annotated_types"):
        return "pydantic" in sys.modules
    inner = list(get_args(kind))
    if isinstance(kind, type):
        with suppress(NameError):
            inner += get_type_hints(kind, include_extras=True).values()
    return any(_needs_pydantic(each, seen) for each in inner)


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
