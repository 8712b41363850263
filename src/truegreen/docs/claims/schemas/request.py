"""How a request differs from the operation that describes it."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, unquote

from msgspec import Struct

from truegreen.core.messages import Request, to_text
from truegreen.docs.claims.routes.described import parameter_names
from truegreen.docs.message_parts import media_type_of
from truegreen.docs.openapi.description import Operation, json_schema_in
from truegreen.docs.openapi.dialects import branches, required_names
from truegreen.docs.openapi.nodes import ApiNode
from truegreen.docs.openapi.schemas import (
    LEFT_OUT,
    Violation,
    is_left_to_reader,
    unknown_names,
    violations,
)
from truegreen.docs.responses.live_json import values_in
from truegreen.docs.responses.loose_json import read_values
from truegreen.docs.run.prepare import UNKNOWN


class _Field(Struct, frozen=True):
    """A query parameter or a form's field, as the description declares it."""

    node: ApiNode
    schema: ApiNode
    is_required: bool


def request_violations(operation: Operation, request: Request) -> Iterator[Violation]:
    path, _, query = request.target.replace(UNKNOWN, LEFT_OUT).partition("?")
    parameters = operation.parameters
    yield from (Violation("", each) for each in parameters if each.problem)
    declared = _fields(parameters, "path")
    for name, text in _path_values(operation.path, path).items():
        # A word in capitals, as in `/tasks/UID`, is for the reader to fill in.
        if name in declared and not re.fullmatch("[A-Z_]+", text):
            yield from _text_violations(name, [text], declared[name].schema)
    given = parse_qs(query, keep_blank_values=True)
    for name in _key_names(operation.root):
        given.pop(name, None)
    if not any(each.problem for each in parameters):
        owner = operation.node.written("parameters")
        yield from _field_violations("query parameter", given, _fields(parameters, "query"), owner)
    yield from _body_violations(operation, request)


def _path_values(template: str, path: str) -> dict[str, str]:
    """The value of each parameter. The path may start with a base path that the template lacks."""
    pattern = "([^/]+)".join(map(re.escape, re.split(r"\{[^{}]*\}", template.rstrip("/"))))
    found = re.search(f"{pattern}/?$", path)
    values = map(unquote, found.groups() if found else ())
    return dict(zip(parameter_names(template), values, strict=False))


def _key_names(root: ApiNode) -> list[str]:
    """The query parameters that carry an API key. No operation lists those."""
    schemes = root["components"]["securitySchemes"].items() + root["securityDefinitions"].items()
    return [str(each["name"].value) for _, each in schemes if each["in"].value == "query"]


def _fields(parameters: list[ApiNode], where: str) -> dict[str, _Field]:
    return {
        # In OpenAPI 2 a parameter is its own schema.
        str(each["name"].value): _Field(
            each,
            each if each["type"].value else each.written("schema"),
            each["required"].value is True,
        )
        for each in parameters
        if each["in"].value == where
    }


def _body_violations(operation: Operation, request: Request) -> Iterator[Violation]:
    described = operation.request_body
    if described.problem:
        yield Violation("", described)
    if not request.body:
        if described["required"].value is True:
            yield Violation("the description requires a body", described, "missing")
        return
    text = to_text(request.body).replace(UNKNOWN, LEFT_OUT)
    media_type = media_type_of(request.headers)
    # curl calls any `-d` a form, and many servers read JSON whatever it is called.
    if text.lstrip()[:1] in ("{", "[") or "json" in media_type:
        schema = json_schema_in(operation.request_bodies, media_type)
        values = values_in(text) or _loose_values(text)
        if schema and len(values) == 1:
            yield from violations(schema, values[0], "request")
    elif media_type == "application/x-www-form-urlencoded" and "=" in text:
        yield from _form_violations(operation, media_type, parse_qs(text, keep_blank_values=True))
    elif media_type == "multipart/form-data":
        names = re.findall(r'(?im)^Content-Disposition: form-data; name="([^"]*)"', text)
        yield from _form_violations(operation, media_type, {name: [LEFT_OUT] for name in names})


def _loose_values(text: str) -> list[Any]:
    """The values in a body that has `...` or comments in it."""
    loose, error = read_values(text)
    return [] if error else list(loose.value)


def _form_violations(
    operation: Operation, media_type: str, given: dict[str, list[str]]
) -> Iterator[Violation]:
    declared, owner = _fields(operation.form_parameters, "formData"), operation.node
    if body := operation.request_bodies.get(media_type):
        owner = body["schema"]
        nodes = list(branches(body.written("schema")))
        if any(each.problem or each["additionalProperties"].value for each in nodes):
            return
        required = required_names(owner, "request")
        for name, schema in (item for each in nodes for item in each["properties"].items()):
            declared[name] = _Field(schema, schema, name in required)
    if declared:
        yield from _field_violations("form field", given, declared, owner)


def _field_violations(
    what: str, given: dict[str, list[str]], declared: dict[str, _Field], owner: ApiNode
) -> Iterator[Violation]:
    # A parameter that is an object may be spread over names that we cannot know.
    spread = {
        name
        for name, field in declared.items()
        if field.node["style"].value != "deepObject" and "object" in _types(field.schema)
    }
    stems = set(map(_stem, declared))
    unknown = [name for name in given if _stem(name) not in stems and not is_left_to_reader(name)]
    if unknown and not spread:
        yield unknown_names(what, unknown, declared, owner)
    for name in filter(declared.__contains__, given):
        yield from _text_violations(name, given[name], declared[name].schema)
    for name, field in declared.items():
        if field.is_required and name not in spread and _stem(name) not in map(_stem, given):
            message = f"the description requires the {what} `{name}`, which is missing"
            yield Violation(message, field.node, "missing")


def _stem(name: str) -> str:
    """A field's name without brackets: `filter` for `filter[age]` and `filter[]`."""
    return name.partition("[")[0]


def _types(schema: ApiNode) -> set[str]:
    written = [each["type"].value for each in branches(schema)]
    return {str(x) for each in written for x in (each if isinstance(each, list) else [each])}


def _text_violations(name: str, texts: list[str], schema: ApiNode) -> list[Violation]:
    """Validate a value from a URL or a form. It is only text, so any reading that fits will do."""
    types = _types(schema)
    if "object" in types or "" in texts:
        return []
    readings: list[Any] = [_as_json(texts[-1]), texts[-1]]
    if "array" in types:
        items = [item for text in texts for item in re.split(r"[,| \t]", text)]
        readings = [list(map(_as_json, items)), items, texts, *readings]
    if "boolean" in types and texts[-1] in ("0", "1"):
        return []
    first, *others = readings
    found = violations(schema, first, "request", name=name)
    return found if found and all(violations(schema, each, "request") for each in others) else []


def _as_json(text: str) -> Any:
    values = values_in(text.lower() if text in ("True", "False") else text)
    return values[0] if values and len(values) == 1 else text
