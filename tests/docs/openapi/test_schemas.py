"""A value against a schema, in each of OpenAPI's dialects."""

import json
from pathlib import Path

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truegreen.docs.openapi.description import load_description
from truegreen.docs.openapi.schemas import violations

NAMED = {
    "Note": {"properties": {"title": {"type": "string"}, "parent": {"$ref": "#/named/Note"}}},
    "Loop": {"$ref": "#/named/Loop"},
    "Self": {"allOf": [{"$ref": "#/named/Self"}, {"type": "string"}]},
}
NOTE = {"$ref": "#/named/Note"}


def found(schema, value, direction="request", **options):
    text = json.dumps({"paths": {}, "named": NAMED, "schema": schema}, indent=1)
    node = load_description(Path(), "api.json", text).root.written("schema")
    return violations(node, value, direction, **options)


def tagged(tag, **properties):
    return {"properties": {"kind": {"const": tag}, **properties}}


@pytest.mark.parametrize(
    ("schema", "right", "wrong", "message"),
    [
        (NOTE, {"title": "a"}, {"titel": "a"}, "no field `titel` (it has `title`)"),
        (NOTE, {"parent": {"parent": {}}}, {"parent": {"parent": {"x": 1}}}, "`parent.parent.x`"),
        ({"items": NOTE}, [{"title": "a"}], [{"title": 1}, {"title": 2}], "`[*].title` is an int"),
        ({"type": "object"}, {"any": 1}, [], "the body is an array, where the description has an"),
        ({"required": ["a"]}, {"a": 1}, {}, "requires `a`"),
        ({"required": ["a"]}, {...: ...}, {"b": 1}, "requires `a`"),
        ({"type": "integer"}, "<id>", "7", "is a string"),
        ({"type": "integer"}, ..., 1.5, "is a number"),
        ({"enum": ["a", "b"]}, "YOUR_MODE", "c", 'is `"c"`, where the description has one of "a"'),
        ({"type": "string", "nullable": True}, None, 1, "has null or a string"),
        ({"type": "string", "x-nullable": True}, None, 1, "has null or a string"),
        ({"type": ["string", "null"]}, None, 1, "is an integer"),
        (NOTE | {"nullable": True}, None, {"title": None}, "`title` is null"),
        ({"minimum": 1, "exclusiveMinimum": True}, 2, 1, "more than 1"),
        ({"exclusiveMaximum": 5}, 4, 5, "less than 5"),
        ({"allOf": [NOTE, {"properties": {"a": {}}}]}, {"title": "", "a": 1}, {"b": 1}, "`b`"),
        (NOTE | {"properties": {"a": {}}}, {"title": "", "a": 1}, {"b": 1}, "`b`"),
        ({"additionalProperties": NOTE}, {"a": {"title": ""}}, {"a": {"b": 1}}, "`a.b`"),
        ({"oneOf": [{"type": "number"}, {"type": "integer"}]}, 1, "a", "a number or an integer"),
        (
            {"oneOf": [tagged("a", n={"type": "string"}), tagged("b", n={"type": "integer"})]},
            {"kind": "b", "n": 1},
            {"kind": "b", "n": "1"},
            "`n` is a string",
        ),
        ({"oneOf": [{"enum": ["a"]}, {"const": "b"}]}, "b", "c", 'one of "a", "b"'),
        (NOTE, {}, {"a": 1, "b": 1}, "no field `a`, `b`"),
        ({"$ref": "#/named/Self"}, "a", 1, "is an integer"),
    ],
)
def test_a_wrong_value_breaks_the_schema_and_a_right_one_does_not(schema, right, wrong, message):
    assert found(schema, right) == []
    [violation] = found(schema, wrong)
    assert message in violation.message


@pytest.mark.parametrize(
    "schema",
    [
        NOTE | {"additionalProperties": True},
        NOTE | {"patternProperties": {"^x": {}}},
        {"anyOf": [NOTE, {"type": "object"}]},
        {"type": "file", "required": True, "minimum": "1", "enum": 3, "allOf": 1, "properties": 2},
    ],
)
def test_an_open_or_malformed_schema_takes_any_field(schema):
    assert found(schema, {"x": 1}) == []


def test_extra_fields_may_be_allowed_unless_the_schema_forbids_them():
    assert found(NOTE, {"x": 1}, allows_extra=True) == []
    assert found(NOTE | {"additionalProperties": False}, {"x": 1}, allows_extra=True)


def test_a_read_only_field_is_required_only_of_a_whole_response():
    schema = {"required": ["id"], "properties": {"id": {"readOnly": True}}}
    assert found(schema, {}) == found(schema, {}, "response", is_partial=True) == []
    assert found(schema, {}, "response")


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        ("#/named/Loop", "leads back to itself"),
        ("#/named/Gone", "nothing there"),
        ("gone.yaml#/a", "there is no file gone.yaml"),
        ("../outside.yaml", "outside the project"),
    ],
)
def test_a_broken_reference_matters_only_to_a_value_that_reaches_it(reference, reason):
    schema = {"properties": {"a": {"$ref": reference}, "b": {}}}
    assert found(schema, {"b": 1}) == []
    [violation] = found(schema, {"a": {"any": 1}})
    assert reason in violation.node.problem.message


def test_odd_values_do_not_stop_the_check():
    deep = {}
    for _ in range(500):
        deep = {"parent": deep}
    assert found(NOTE, deep) == found({"items": {"minimum": 0}}, [10**400, "\udcff"]) == []


NAMES = st.sampled_from("ab")
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 3, 1.5, "x"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner),
    max_leaves=5,
)
SCHEMAS = st.recursive(
    st.sampled_from(
        [{"type": each} for each in ("null", "integer", "string", "array", "object")]
        + [{"enum": [0, "x"]}, {"minimum": 1}, {"required": ["a"]}]
    ),
    lambda inner: st.fixed_dictionaries(
        {},
        optional={
            "properties": st.dictionaries(NAMES, inner),
            "additionalProperties": inner,
            "items": inner,
            "anyOf": st.lists(inner, min_size=1, max_size=2),
            "allOf": st.lists(inner, min_size=1, max_size=2),
        },
    ),
    max_leaves=6,
)


@settings(max_examples=300)
@given(SCHEMAS, VALUES)
def test_the_translated_part_judges_a_value_as_the_whole_schema_does(schema, value):
    is_valid = not found(schema, value, allows_extra=True)
    assert is_valid == jsonschema_rs.is_valid(schema, value)
