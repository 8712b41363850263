import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from truegreen.core.data_files import load_data_file
from truegreen.core.findings import Refusal

KEYS = st.sampled_from(["a", "b c", '"', "{", "é"])
VALUES = st.recursive(
    st.integers() | KEYS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=8
)


@given(before=VALUES, sibling=VALUES)
@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_the_line_of_a_value_is_the_one_that_holds_it(name, before, sibling):
    value = {"before": before, "list": [sibling, {"other": sibling, "wanted": 1}]}
    text = json.dumps(value, indent=1) if name == "a.json" else yaml.dump(value, sort_keys=False)
    file = load_data_file(text, name)
    assert file.value == value
    assert "wanted" in text.split("\n")[file.line_of("list", 1, "wanted") - 1]
    assert file.line_of("list", 1, "wanted", "absent") == file.line_of("list", 1, "wanted")


def test_a_literal_string_starts_below_its_key():
    file = load_data_file("a: one\r\nb: |- # why\r\n  two\r\n", "a.yaml")
    assert (file.first_line_of_text("a"), file.first_line_of_text("b")) == (1, 3)


def test_broken_json_is_refused_with_its_line():
    with pytest.raises(Refusal, match=r"a\.json:3: not valid JSON"):
        load_data_file('{\n"a": 1,\n"b": ]\n}', "a.json")
