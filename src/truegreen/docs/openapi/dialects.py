"""The schemas of OpenAPI 2, 3.0 and 3.1 as one dialect: JSON Schema 2020-12.

Only the part that a given value reaches is translated. A recursive schema is thus no problem, a
huge description costs nothing, and the result has no `$ref` that could lead to the network.
"""

from collections.abc import Iterator
from typing import Any, Literal

from truegreen.docs.openapi.nodes import ApiNode

Direction = Literal["request", "response"]
# A place in a value. `None` is any position in an array.
Place = tuple[str | None, ...]

_TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")
_COMPOSING = frozenset({"$ref", "allOf", "anyOf", "oneOf"})


def branches(schema: ApiNode) -> Iterator[ApiNode]:
    """The schema, and each one that it is made of by `$ref`, `allOf`, `anyOf` or `oneOf`."""
    waiting, seen = [schema], set()
    while waiting:
        node = waiting.pop()
        if node.problem or node.identity not in seen:
            seen.add(node.identity)
            yield node
            waiting += [x for key in ("oneOf", "anyOf", "allOf") for x in _parts(node, key)][::-1]


def _parts(schema: ApiNode, keyword: str) -> list[ApiNode]:
    """The subschemas under `keyword`. A `$ref` counts as part of `allOf`, so its siblings apply."""
    if not isinstance(schema.value, dict) or _COMPOSING.isdisjoint(schema.value):
        return []
    listed = schema.get(keyword)
    count = len(listed) if isinstance(listed, list) else 0
    parts = [schema.written(keyword).written(index) for index in range(count)]
    is_reference = keyword == "allOf" and isinstance(schema.get("$ref"), str)
    return [schema.followed(), *parts] if is_reference else parts


class Translation:
    """Translates a schema to `json_schema`, as far as validating one value needs it.

    Each subschema is under `$defs`, by its index in `nodes`. The result checks types, allowed
    values, numeric bounds and required fields. An example's ids and text are made up, so `format`,
    `pattern` and lengths are left out.
    """

    def __init__(self, schema: ApiNode, value: Any, direction: Direction, is_partial: bool) -> None:
        self.nodes: list[ApiNode] = []
        self._direction = direction
        self._is_partial = is_partial
        self._definitions: dict[str, Any] = {}
        self._references: dict[object, Any] = {}
        self.json_schema = self._reference(schema, [value], ()) | {"$defs": self._definitions}

    def _reference(self, node: ApiNode, values: list[Any], place: Place) -> dict[str, Any]:
        """Translate `node` once for the `values` at `place`, and return a `$ref` to the result."""
        key = node.identity, place, node.problem
        if key not in self._references:
            name = str(len(self.nodes))
            self.nodes.append(node)
            # A schema that is made of itself adds nothing the second time.
            self._references[key] = {}
            self._definitions[name] = self._translate(node, values, place)
            self._references[key] = {"$ref": f"#/$defs/{name}"}
        return dict(self._references[key])

    def _translate(self, node: ApiNode, values: list[Any], place: Place) -> dict[str, Any]:
        if not isinstance(node.value, dict):
            return {}
        schema = _scalar_rules(node.value)
        if objects := [each for each in values if isinstance(each, dict)]:
            schema |= self._object_rules(node, objects, place)
        items = [item for each in values if isinstance(each, list) for item in each]
        if items and "prefixItems" not in node.value:
            schema["items"] = self._reference(node.written("items"), items, (*place, None))
        parts = [self._reference(each, values, place) for each in _parts(node, "allOf")]
        # The branches of a `oneOf` often overlap by mistake, which is no fault of an example.
        for keyword in ("anyOf", "oneOf"):
            if choices := [self._reference(each, values, place) for each in _parts(node, keyword)]:
                parts.append({"anyOf": choices})
        schema |= {"allOf": parts} if parts else {}
        is_nullable = True in (node.value.get("nullable"), node.value.get("x-nullable"))
        return {"anyOf": [{"type": "null"}, schema]} if is_nullable else schema

    def _object_rules(self, node: ApiNode, objects: list[Any], place: Place) -> dict[str, Any]:
        by_name: dict[str, list[Any]] = {}
        for each in objects:
            for name, value in each.items():
                by_name.setdefault(name, []).append(value)
        properties = {
            name: self._reference(schema, values, (*place, name))
            for name, values in by_name.items()
            if (schema := member_schema(node, name)).value is not None
        }
        names = [] if self._is_partial else required_names(node, self._direction)
        return {"properties": properties, "required": names}


def member_schema(schema: ApiNode, name: str) -> ApiNode:
    """The schema that an object's own keywords give to its member `name`, as it is written."""
    declared = schema.written("properties").written(name)
    is_other = declared.value is None and schema.get("patternProperties") is None
    if is_other and isinstance(schema.get("additionalProperties"), dict):
        return schema.written("additionalProperties")
    return declared


def required_names(schema: ApiNode, direction: Direction) -> list[str]:
    """The fields that a schema requires, less `readOnly` ones in a request.

    Likewise, a `writeOnly` field is not required of a response.
    """
    exempt = "readOnly" if direction == "request" else "writeOnly"
    names = dict.fromkeys(str(each.value) for each in schema["required"].elements())
    return [
        name
        for name in names
        if not any(x.get(exempt) is True for x in branches(schema["properties"].written(name)))
    ]


def _scalar_rules(written: dict[str, Any]) -> dict[str, Any]:
    """The keywords that we check, less any whose value is not of the kind that it should be."""
    rules: dict[str, Any] = {}
    types = written.get("type")
    # YAML reads an unquoted `null` in a list of types as no string.
    types = [each or "null" for each in types] if isinstance(types, list) else [types]
    if types and all(each in _TYPES for each in types):
        rules["type"] = list(dict.fromkeys(types))
    if "const" in written:
        rules["enum"] = [written["const"]]
    elif written.get("enum") and isinstance(written["enum"], list):
        rules["enum"] = written["enum"]
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if type(written.get(bound)) in (int, float):
            # Before 3.1, `exclusiveMinimum` is a flag on `minimum`.
            rules[exclusive if written.get(exclusive) is True else bound] = written[bound]
        if type(written.get(exclusive)) in (int, float):
            rules[exclusive] = written[exclusive]
    return rules
