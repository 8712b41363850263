"""How a JSON value breaks a schema of the description."""

import json
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from truegreen.core.wording import clipped, some_of
from truegreen.docs.openapi.dialects import Direction, Translation, branches, member_schema
from truegreen.docs.openapi.nodes import Node

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError

# What an author writes for the reader to fill in, or leaves out. It stands for any value.
_PLACEHOLDER = re.compile(
    r"<[^<>]+>|\$?\{+[\w .-]+\}+|[$:]\w+|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|.*(?:\.\.\.|…).*", re.DOTALL
)
LEFT_OUT = "…"
_MAX_DEPTH = 40
_TYPE_NAMES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}
_BOUNDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "more than",
    "exclusiveMaximum": "less than",
}


class Violation(Struct, frozen=True, eq=False):
    """If `node.problem` is set, this is no violation but a part that could not be checked."""

    message: str
    # The place in the description that says otherwise.
    node: Node
    kind: Literal["unknown", "missing", "value", "path", "method"] = "value"
    # The field or parameter that is unknown or missing.
    name: str = ""


def is_placeholder(value: object) -> bool:
    return isinstance(value, str) and _PLACEHOLDER.fullmatch(value) is not None


def violations(
    schema: Node,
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
    # A large library, which most runs never need.
    import jsonschema_rs

    value = _plain(value, 0)
    translation = Translation(schema, value, direction, is_partial)
    validator = jsonschema_rs.Draft202012Validator(translation.json_schema, offline=True)
    found = [
        *_unknown_fields([schema], value, name, allows_extra),
        *(_violation(x, translation, name) for x in _real_errors(validator.iter_errors(value))),
        *(Violation("", node) for node in translation.nodes if node.problem),
    ]
    # The items of an array often break the same rule.
    return list({(each.message, each.node.identity): each for each in found}.values())


def unknown_name(what: str, name: str, known: Iterable[str], node: Node) -> Violation:
    """`what` is the field or parameter `name`, as a message calls it."""
    by_lower = {each.lower(): each for each in known}
    similar = [by_lower[each] for each in get_close_matches(name.lower(), by_lower, 1, 0.75)]
    hint = f" (it has `{similar[0]}`)" if similar else ""
    return Violation(f"the description has no {what}{hint}", node, "unknown", name)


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
        if is_placeholder(value) or (error.kind.name == "required" and LEFT_OUT in value):  # type: ignore[operator]
            continue
        if error.kind.name != "anyOf":
            real.append(error)
            continue
        choices = [_real_errors(each) for each in error.kind.as_dict()["context"]]
        nearest = min(choices, key=lambda errors: _distance(errors, len(error.instance_path)))
        is_other_type = _distance(nearest, len(error.instance_path))[0]
        real += [error] if is_other_type else nearest
    return real


def _distance(errors: "list[ValidationError]", depth: int) -> tuple[bool, bool, int]:
    """A branch of another type is the farthest. Then comes one with another tag, such as `kind`."""
    kinds = {(each.kind.name, len(each.instance_path) - depth) for each in errors}
    return bool(kinds & {("type", 0), ("anyOf", 0)}), ("enum", 1) in kinds, len(errors)


def _violation(error: "ValidationError", translation: Translation, name: str) -> Violation:
    keyword, value, details = error.kind.name, error.instance, error.kind.as_dict()
    node = translation.nodes[int(error.schema_path[1])]
    place = _place(name, error.instance_path)
    if keyword == "required":
        field = details["property"]
        message = f"the description requires `{_place(place, [field])}`, which is missing"
        return Violation(message, node.written("required"), "missing", field)
    shown = f"`{clipped(json.dumps(value, ensure_ascii=False), 200)}`"
    if keyword == "enum":
        wanted = "one of " + some_of([json.dumps(each) for each in details["options"]], 8)
    elif keyword in _BOUNDS:
        wanted = f"{_BOUNDS[keyword]} {details['limit']}"
    else:
        shown = _a("null" if value is None else _TYPE_NAMES.get(type(value), "object"))
        wanted = " or ".join(map(_a, dict.fromkeys(_wanted_types(error))))
    subject = f"`{place}`" if place else "the body"
    return Violation(f"{subject} is {shown}, where the description has {wanted}", node)


def _wanted_types(error: "ValidationError") -> list[str]:
    details = error.kind.as_dict()
    inner = (each for branch in details.get("context", ()) for each in branch)
    return [*details.get("types", ()), *(name for each in inner for name in _wanted_types(each))]


def _a(type_name: str) -> str:
    return (
        "null" if type_name == "null" else f"{'an' if type_name[0] in 'aio' else 'a'} {type_name}"
    )


def _place(start: str, steps: Iterable[str | int]) -> str:
    written = start + "".join("[*]" if isinstance(each, int) else f".{each}" for each in steps)
    return written.removeprefix(".")


def _unknown_fields(
    schemas: list[Node], value: Any, place: str, allows_extra: bool
) -> Iterator[Violation]:
    """The members that none of `schemas` lists, in any of its branches, at any depth."""
    if not (schemas and isinstance(value, dict | list)):
        return
    nodes = list({x.identity: x for schema in schemas for x in branches(schema)}.values())
    if any(map(_takes_anything, nodes)):
        return
    if isinstance(value, list):
        items = [node.written("items") for node in nodes if node.written("items").value]
        for item in value:
            yield from _unknown_fields(items, item, f"{place}[*]", allows_extra)
        return
    owners = [node for node in nodes if node["properties"].names]
    others = [node.written("additionalProperties").value for node in nodes]
    is_open = any(x not in (None, False) for x in others) or (allows_extra and False not in others)
    is_open = is_open or not owners or any(node["patternProperties"].value for node in nodes)
    for name, member in value.items():
        inner = [x for node in nodes if (x := member_schema(node, name)).value is not None]
        field = _place(place, [name])
        if not (inner or is_open or is_placeholder(name)):
            known = (each for node in owners for each in node["properties"].names)
            yield unknown_name(f"field `{field}`", name, known, owners[0].written("properties"))
        yield from _unknown_fields(inner, member, field, allows_extra)


def _takes_anything(schema: Node) -> bool:
    """Whether it could not be read, or has a choice whose members are not spelled out."""
    choices = schema["anyOf"].elements() + schema["oneOf"].elements()
    shaping = {"properties", "items", "enum", "const", "required", "allOf", "anyOf", "oneOf"}
    return schema.problem is not None or any(
        each["type"].value in (None, "object")
        and not (isinstance(each.value, dict) and shaping & each.value.keys())
        for each in choices
    )
