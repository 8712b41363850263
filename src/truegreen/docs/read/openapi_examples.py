"""The examples that an OpenAPI operation has, and the request that they add up to."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode

from msgspec import Struct

from truegreen.core.messages import Headers
from truegreen.docs.openapi.description import ANY_VALUE, Operation
from truegreen.docs.openapi.nodes import ApiNode

_DELIMITERS = {"spaceDelimited": " ", "ssv": " ", "pipeDelimited": "|", "pipes": "|", "tsv": "\t"}


class Example(Struct, frozen=True, eq=False):
    """A request's or a response's body."""

    node: ApiNode
    schema: ApiNode
    media_type: str
    # Its key under `examples`. A request and a response with the same name belong together.
    name: str = ""
    # Empty for a request.
    status: str = ""

    @property
    def is_json(self) -> bool:
        is_any = self.media_type == "*/*" and not isinstance(self.node.value, str)
        return "json" in self.media_type or is_any

    @property
    def is_text(self) -> bool:
        """Whether it is the body as written, which authors also do for JSON."""
        value = self.node.value
        return isinstance(value, str) and (not self.is_json or value.lstrip()[:1] in ("{", "["))

    @property
    def is_readable(self) -> bool:
        return not self.node.problem and (self.is_json or self.is_text)

    @property
    def text(self) -> str:
        value = self.node.value
        return str(value) if self.is_text else json.dumps(value, ensure_ascii=False, default=str)


class ExampleRequest(Struct, frozen=True):
    target: str
    headers: Headers
    body: str | None


class Incomplete(Exception):
    """The description does not give all that the request needs. The message says what it lacks."""


def request_examples(operation: Operation) -> list[Example]:
    bodies = operation.request_bodies.items()
    return [each for media_type, body in bodies for each in _examples(body, media_type, "")]


def response_examples(operation: Operation) -> list[Example]:
    return [
        each
        for status in operation.responses
        for media_type, body in operation.response_bodies(status).items()
        for each in _examples(body, media_type, status)
    ]


def _examples(body: ApiNode, media_type: str, status: str) -> Iterator[Example]:
    schema, named = body.written("schema"), body["examples"]
    if body["example"].value is not None:
        yield Example(body["example"], schema, media_type, "", status)
    elif named[media_type].value is not None:
        # OpenAPI 2 keys its examples by media type.
        yield Example(named[media_type], schema, media_type, "", status)
    elif named.items():
        for name, each in named.items():
            if each.problem or each["value"].value is not None:
                yield Example(
                    each if each.problem else each["value"], schema, media_type, name, status
                )
    elif (node := _schema_example(body["schema"])).value is not None:
        yield Example(node, schema, media_type, "", status)


def _schema_example(schema: ApiNode) -> ApiNode:
    return schema["example"] if schema["example"].value is not None else schema["examples"][0]


def has_parameter_example(operation: Operation) -> bool:
    return any(_example_of(each, "") is not None for each in operation.parameters)


def build_request(operation: Operation, body: Example | None, name: str) -> ExampleRequest:
    """The request with the examples called `name`, or else the first of each. Raises `Incomplete`.

    An optional parameter is sent only with an example of that name, since the response that is
    shown is seldom the one for every filter at once.
    """
    path, query, headers = operation.path, list[tuple[str, str]](), Headers()
    for parameter in operation.parameters:
        if parameter.problem:
            raise Incomplete("one of its parameters cannot be read")
        key, place = str(parameter["name"].value), parameter["in"].value
        is_required = place == "path" or parameter["required"].value is True
        if not (is_required or (name and parameter["examples"][name].value is not None)):
            continue
        value = _value_of(parameter, name)
        if place == "path":
            path = path.replace(f"{{{key}}}", quote(_joined(value, ","), safe=",:@"))
        elif place == "query":
            query += _query_pairs(key, value, parameter)
        else:
            text = _joined(value, ",")
            headers.append(("Cookie", f"{key}={text}") if place == "cookie" else (key, text))
    if unfilled := re.search(r"\{(.*?)\}", path):
        raise Incomplete(f"the parameter `{unfilled[1]}` has no example")
    if body is None and operation.request_body["required"].value is True:
        raise Incomplete("its body has no example")
    # A fragment only tells apart two operations that have one path.
    target = _server(operation) + path.partition("#")[0]
    if query:
        target += ("&" if "?" in target else "?") + urlencode(query, quote_via=quote, safe=",:")
    if body:
        headers.append(
            ("Content-Type", "application/json" if "*" in body.media_type else body.media_type)
        )
    return ExampleRequest(target, headers, _body_text(body) if body else None)


def _server(operation: Operation) -> str:
    """The start of the request's URL: the base path, and the host if it has its own `servers`."""
    base = next(iter(operation.base_paths), "")
    if ANY_VALUE in base:
        raise Incomplete("a variable in its server's URL has no default")
    own = operation.node["servers"][0]["url"].value or operation.item["servers"][0]["url"].value
    host = re.match(r"https?://[^/]*", str(own or ""))
    return host[0] + base if host else base


def _example_of(parameter: ApiNode, name: str) -> Any:
    named = parameter["examples"]
    nodes = [named[name]["value"], parameter["example"], parameter["x-example"]]
    nodes += [
        *(each["value"] for _, each in named.items()[:1]),
        _schema_example(parameter["schema"]),
    ]
    return next((each.value for each in nodes if each.value is not None), None)


def _value_of(parameter: ApiNode, name: str) -> Any:
    """The value to send for a parameter: its example, its default or its only allowed value."""
    schema = parameter["schema"] if parameter["schema"].value else parameter
    only = schema["enum"][0].value if len(schema["enum"].elements()) == 1 else None
    for value in (
        _example_of(parameter, name),
        schema["default"].value,
        schema["const"].value,
        only,
    ):
        if value is not None:
            return value
    raise Incomplete(f"the parameter `{parameter['name'].value}` has no example")


def _query_pairs(key: str, value: Any, parameter: ApiNode) -> list[tuple[str, str]]:
    """Encode a query parameter by its `style` and `explode`, or OpenAPI 2's `collectionFormat`."""
    is_swagger = parameter["type"].value is not None
    style = parameter["collectionFormat" if is_swagger else "style"].value
    style = str(style or ("csv" if is_swagger else "form"))
    explode = parameter["explode"].value
    is_exploded = style in ("form", "multi") if explode is None else explode
    if isinstance(value, dict) and style == "deepObject":
        return [(f"{key}[{inner}]", _joined(each, ",")) for inner, each in value.items()]
    if isinstance(value, dict) and is_exploded:
        return [(inner, _joined(each, ",")) for inner, each in value.items()]
    if isinstance(value, list) and is_exploded:
        return [(key, _joined(each, ",")) for each in value]
    return [(key, _joined(value, _DELIMITERS.get(style, ",")))]


def _joined(value: Any, delimiter: str) -> str:
    if isinstance(value, dict):
        value = [each for pair in value.items() for each in pair]
    if isinstance(value, list):
        return delimiter.join(_joined(each, delimiter) for each in value)
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _body_text(example: Example) -> str:
    value = example.node.value
    if example.node.problem:
        raise Incomplete("it cannot be read")
    if "urlencoded" in example.media_type and isinstance(value, dict):
        lists = ((key, each if isinstance(each, list) else [each]) for key, each in value.items())
        return urlencode([(key, _joined(one, ",")) for key, each in lists for one in each])
    if example.media_type.startswith("multipart/") or not example.is_readable:
        raise Incomplete(f"it is not the `{example.media_type}` body as it would be sent")
    return example.text
