"""How a JSON value breaks a schema of the description."""

import json
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from truegreen.core.patterns import lazy_pattern
from truegreen.core.wording import clipped, some_of
from truegreen.docs.openapi.dialects import Direction, Translation, branches, member_schema
from truegreen.docs.openapi.nodes import ApiNode

if TYPE_CHECKING:
    from jsonschema_rs import Draft202012Validator, ValidationError

# What an author writes for the reader to fill in, or leaves out. It stands for any value.
_PLACEHOLDER = lazy_pattern(
    r"<[^<>]+>|\$?\{+[\w .-]+\}+|[$:]\w+|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|.*(?:\.\.\.|…).*", re.DOTALL
)
LEFT_OUT = "…"
_MAX_DEPTH = 40
_MOST_NAMES = 5
_TYPE_NAMES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}
_BOUNDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "more than",
    "exclusiveMaximum": "less than",
}


class Violation(Struct, frozen=True, eq=False):
    """One way in which an example breaks the description.

    If `node.problem` is set, it is instead a part of the description that could not be checked.
    """

    message: str
    # The place in the description that says otherwise.
    node: ApiNode
    kind: Literal["unknown", "missing", "value", "path", "method"] = "value"


def is_left_to_reader(value: object) -> bool:
    """Whether a value is a placeholder, such as `<id>` or `YOUR_KEY`, which fits any schema."""
    return isinstance(value, str) and _PLACEHOLDER.fullmatch(value) is not None


def violations(
    schema: ApiNode,
    value: Any,
    direction: Direction,
    *,
    is_partial: bool = False,
    allows_extra: bool = False,
    name: str = "",
) -> list[Violation]:
    """Each way in which `value`, called `name` in messages, breaks `schema`.

    Python's `...` in it stands for anything. If it `is_partial`, no field is required of it.
    JSON Schema allows fields that a schema does not list, but a misspelt field is the commonest
    mistake in an example. So such a field is a violation, unless `allows_extra`.
    """
    value = _plain(value, 0)
    translation = Translation(schema, value, direction, is_partial)
    validator = _validator(json.dumps(translation.json_schema))
    found = [
        *_unknown_fields([schema], value, name, allows_extra),
        *(_violation(x, translation, name) for x in _real_errors(validator.iter_errors(value))),
        *(Violation("", node) for node in translation.nodes if node.problem),
    ]
    # The items of an array often break the same rule.
    return list({(each.message, each.node.identity): each for each in found}.values())


def unknown_names(
    what: str, names: list[str], known: Iterable[str], node: ApiNode, place: str = ""
) -> Violation:
    """The violation for names that the description lacks, with any similar name that it has.

    `what` says what the `names` are, such as "field". `place` is the object that has them.
    """
    by_lower = {each.lower(): each for each in known}
    written = []
    for name in names[:_MOST_NAMES]:
        similar = get_close_matches(name.lower(), by_lower, 1, 0.75)
        hint = f" (it has `{by_lower[similar[0]]}`)" if similar else ""
        written.append(f"`{_place(place, [name])}`{hint}")
    listed = some_of(written + names[_MOST_NAMES:], _MOST_NAMES)
    return Violation(f"the description has no {what} {listed}", node, "unknown")


@lru_cache(maxsize=256)
def _validator(json_schema: str) -> "Draft202012Validator":
    # A large library, which most runs never need.
    from jsonschema_rs import Draft202012Validator

    return Draft202012Validator(json.loads(json_schema), offline=True)


def _plain(value: Any, depth: int) -> Any:
    """`value` as JSON that the validator takes, with a placeholder for what is left out."""
    if value is ... or depth > _MAX_DEPTH:
        return LEFT_OUT
    if isinstance(value, list):
        return [_plain(each, depth + 1) for each in value]
    if isinstance(value, dict):
        return {_plain(key, 0): _plain(each, depth + 1) for key, each in value.items()}
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return LEFT_OUT if isinstance(value, int | float) and not abs(value) < 1e300 else value


def _real_errors(errors: "Iterable[ValidationError]") -> "list[ValidationError]":
    """Drop errors about placeholders, and go into the nearest branch of each `anyOf`."""
    real = []
    for error in errors:
        value = error.instance
        if is_left_to_reader(value) or (error.kind.name == "required" and LEFT_OUT in value):  # type: ignore[operator]
            continue
        if error.kind.name != "anyOf":
            real.append(error)
            continue
        choices = [_real_errors(each) for each in error.kind.as_dict()["context"]]
        depth = len(error.instance_path)
        nearest = min(choices, key=partial(_distance, depth))
        # If no branch has the value's type, or each allows other values, no one of them is meant.
        real += [error] if any(_distance(depth, nearest)[:2]) else nearest
    return real


def _distance(depth: int, errors: "list[ValidationError]") -> tuple[bool, bool, bool, int]:
    """How far a value is from a branch of `anyOf`, which gave `errors` for it.

    Farthest is a branch of another type, then one of other values, and then one with another tag
    in a member such as `kind`.
    """
    kinds = {(each.kind.name, len(each.instance_path) - depth) for each in errors}
    is_other_type = bool(kinds & {("type", 0), ("anyOf", 0)})
    return is_other_type, ("enum", 0) in kinds, ("enum", 1) in kinds, len(errors)


def _violation(error: "ValidationError", translation: Translation, name: str) -> Violation:
    keyword, value, details = error.kind.name, error.instance, error.kind.as_dict()
    node = translation.nodes[int(error.schema_path[1])]
    place = _place(name, error.instance_path)
    if keyword == "required":
        field = details["property"]
        message = f"the description requires `{_place(place, [field])}`, which is missing"
        return Violation(message, node.written("required"), "missing")
    shown = f"`{clipped(json.dumps(value, ensure_ascii=False), 200)}`"
    if keyword in _BOUNDS:
        wanted = f"{_BOUNDS[keyword]} {details['limit']}"
    elif options := [json.dumps(each) for each in _gathered(error, "options")]:
        wanted = "one of " + some_of(list(dict.fromkeys(options)), 8)
    else:
        shown = _a("null" if value is None else _TYPE_NAMES.get(type(value), "object"))
        wanted = " or ".join(map(_a, dict.fromkeys(_gathered(error, "types"))))
    subject = f"`{place}`" if place else "the body"
    return Violation(f"{subject} is {shown}, where the description has {wanted}", node)


def _gathered(error: "ValidationError", key: str) -> list[Any]:
    """The `types` or `options` that an error allows, in all the branches of an `anyOf`."""
    details = error.kind.as_dict()
    inner = (each for branch in details.get("context", ()) for each in branch)
    return [*details.get(key, ()), *(item for each in inner for item in _gathered(each, key))]


def _a(type_name: str) -> str:
    return (
        "null" if type_name == "null" else f"{'an' if type_name[0] in 'aio' else 'a'} {type_name}"
    )


def _place(start: str, steps: Iterable[str | int]) -> str:
    written = start + "".join("[*]" if isinstance(each, int) else f".{each}" for each in steps)
    return written.removeprefix(".")


def _unknown_fields(
    schemas: list[ApiNode], value: Any, place: str, allows_extra: bool
) -> Iterator[Violation]:
    """The members that none of `schemas` lists, in any of its branches, at any depth."""
    if not (schemas and isinstance(value, dict | list)):
        return
    nodes = list({x.identity: x for schema in schemas for x in branches(schema)}.values())
    if any(map(_takes_anything, nodes)):
        return
    if isinstance(value, list):
        items = [node.written("items") for node in nodes if node.get("items")]
        for item in value:
            yield from _unknown_fields(items, item, f"{place}[*]", allows_extra)
        return
    owners = [node for node in nodes if node["properties"].names]
    others = [node.get("additionalProperties") for node in nodes]
    is_open = any(x not in (None, False) for x in others) or (allows_extra and False not in others)
    is_open = is_open or not owners or any(node.get("patternProperties") for node in nodes)
    inner = {
        name: [x for node in nodes if (x := member_schema(node, name)).value is not None]
        for name in value
    }
    unknown = [name for name in value if not (inner[name] or is_left_to_reader(name))]
    if unknown and not is_open:
        known = (each for node in owners for each in node["properties"].names)
        yield unknown_names("field", unknown, known, owners[0].written("properties"), place)
    for name, member in value.items():
        yield from _unknown_fields(inner[name], member, _place(place, [name]), allows_extra)


def _takes_anything(schema: ApiNode) -> bool:
    """Whether it could not be read, or has a choice whose members are not spelled out."""
    choices = schema["anyOf"].elements() + schema["oneOf"].elements()
    shaping = {"properties", "items", "enum", "const", "required", "allOf", "anyOf", "oneOf"}
    return schema.problem is not None or any(
        each["type"].value in (None, "object")
        and not (isinstance(each.value, dict) and shaping & each.value.keys())
        for each in choices
    )
