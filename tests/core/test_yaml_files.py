import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from truegreen.core.findings import Refusal
from truegreen.core.yaml_files import load_yaml


def test_only_what_yaml_1_2_calls_a_number_or_a_boolean_is_one():
    text = "[no, on, 2026-12-01, 1:30, 007, 12e45, '1', !!str 2, true, 12, 1.5, ~, !ENV x]"
    assert load_yaml(text, "a.yaml").value == [
        *["no", "on", "2026-12-01", "1:30", "007", "12e45", "1", "2"],
        *[True, 12, 1.5, None, "x"],
    ]


def test_entries_have_lines_and_a_missing_one_has_its_parents():
    document = load_yaml("# top\r\nclaims:\r\n  - id: A\r\n    200: x\r\n  - id: B\r\n", "a.yaml")
    assert document.line_of("claims", 0, "200") == 4
    assert document.line_of("claims", 1, "doc") == 5


def test_merged_keys_give_way_to_the_mappings_own():
    value = load_yaml("a: &a {x: 1, y: 2}\nb: {x: 3, <<: *a}\n---\n", "a.yaml").value
    assert value["b"] == {"x": 3, "y": 2}


def test_of_several_merged_mappings_the_first_wins_and_a_quoted_key_merges_nothing():
    value = load_yaml("a: {<<: [{x: 1}, {x: 2, y: 2}]}\nb: {'<<': {x: 1}}\n", "a.yaml").value
    assert value == {"a": {"x": 1, "y": 2}, "b": {"<<": {"x": 1}}}


DOUBLING = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))
DEEPENING = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))


@pytest.mark.parametrize(
    ("text", "code", "line", "cause"),
    [
        ("a: 1\nb: 2\na: 3\n", "bad-thing", 3, "already set on line 1"),
        ("a: 1\n\tb: 2\n", "bad-thing", 2, "not valid YAML"),
        ("a: é\nb: \x07\n", "bad-thing", 2, "not valid YAML"),
        ("a: 1\n---\nb: 2\n", "bad-thing", 2, "more than one"),
        ("a: &a [*a]\n", "bad-thing", 1, "no finished value"),
        ("[1]: 2\n", "bad-thing", 1, "single value"),
        ("<<: 1\n", "bad-thing", 1, "merge"),
        ("[" * 150, "limit-exceeded", 1, "100 levels"),
        (DOUBLING, "limit-exceeded", 19, "aliases"),
        (DEEPENING, "limit-exceeded", 100, "100 levels"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_line_and_cause(text, code, line, cause):
    with pytest.raises(Refusal, match=cause) as caught:
        load_yaml(text, "a.yaml", "bad-thing")
    assert (caught.value.finding.code, caught.value.finding.place) == (code, f"a.yaml:{line}")


WORDS = st.text("abcno :#-\n'é")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner),
    max_leaves=10,
)


@given(VALUES)
def test_what_pyyaml_writes_reads_back(value):
    assert load_yaml(yaml.safe_dump(value), "a.yaml").value == value
