import json
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from truegreen.replies import ExtractError, extract_json
from truegreen.replies.choice import choose
from truegreen.replies.value_reader import ValueReader

MARKUP = [
    *("```", "```json\n", "\n```\n", "~~~", "`", "<think>", "</think>", "\n</think>\n", "\n", " "),
    *("{", "}", "[", "]", '"', "'", "\\", ",", ":", "//", "/*", "*/", "# ", "1", "x", "null"),
    *("{'a': 0}", '{"a": 0}', "[0, 1]"),
]
markup = st.lists(st.sampled_from(MARKUP), max_size=8).map("".join)
prose = st.lists(st.sampled_from(MARKUP), max_size=2).map("".join)
texts = st.text(max_size=8) | markup
scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
)
values = st.recursive(
    scalars | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)
plans = st.builds(lambda rest, value: {"first": rest, "a": value}, values, values)
layouts = st.sampled_from([{}, {"indent": 2}, {"ensure_ascii": False, "separators": (",", ":")}])

FENCES = [
    ("```json\n", "\n```"),
    ("Here it is:\r\n```JSON\r\n", "\r\n```\r\nDone."),
    ("Inline ```json ", "``` and so on"),
    ("~~~json\n", "\n~~~"),
    ("1. Step\n\n   ````json5\n   ", "\n   ````\n"),
    ("```\n", "\n```"),
    ("```json\n", "\n"),
]
ALONE = [("", ""), ("\n", " \n")]
PROSE = [("For {name}, the answer is: ", " (see [1]).")]
REASONING = ["", '<think>Maybe {"a": 0}, or\n```json\n{"a": [\n</think>\n', '{"a": 0}? No.</think>']
ANALYSES = ['```json\n{"why": {"a": 0}}\n```\nPlan:\n', 'It was {"a": 0}.\n']


def same(one, other):
    return json.dumps(one) == json.dumps(other)


@given(values, layouts, st.sampled_from(REASONING), st.booleans())
def test_any_value_survives_any_wrapping(value, layout, reasoning, strict):
    for before, after in FENCES + ALONE + (PROSE if isinstance(value, dict | list) else []):
        reply = reasoning + before + json.dumps(value, **layout) + after
        assert same(extract_json(reply, strict=strict), value), reply


@given(plans, layouts, st.sampled_from(ANALYSES))
def test_a_plan_is_found_after_its_analysis(plan, layout, analysis):
    for before, after in FENCES[:5]:
        reply = analysis + before + json.dumps(plan, **layout) + after
        assert same(extract_json(reply, ["a"]), plan), reply


@settings(max_examples=20)
@given(plans | st.lists(values, max_size=3), layouts, st.sampled_from(REASONING))
def test_no_cut_off_answer_yields_a_value(value, layout, reasoning):
    answer = json.dumps(value, **layout)
    wrappings = [before for before, _ in FENCES + ALONE + PROSE]
    for before in [*wrappings, *(analysis + "```json\n" for analysis in ANALYSES)]:
        for cut in range(len(answer)):
            with pytest.raises(ExtractError):
                extract_json(reasoning + before + answer[:cut], ["a"])


@given(scalars | texts)
def test_no_cut_off_scalar_yields_a_value(value):
    answer = json.dumps(value)
    for cut in range(len(answer)):
        with pytest.raises(ExtractError):
            extract_json("```json\n" + answer[:cut])


@given(values, layouts)
def test_the_lenient_reader_agrees_with_json(value, layout):
    # The space keeps the standard library's reader out of it.
    reader = ValueReader(" " + json.dumps(value, **layout))
    assert same(reader.read(0), value)
    assert reader.slip is None


@given(plans)
def test_python_literals_come_back_exactly_or_not_at_all(plan):
    written = repr(plan)
    with suppress(*([ExtractError] if "\\x" in written or "\\U" in written else [])):
        assert same(extract_json(written, ["a"]), plan)


@settings(max_examples=300)
@example("~~~python\n", [({}, "")])
@example("```python\n", [({}, "")])
@example("", [({}, "\n[1,")])
@example("", [({}, "\n`")])
@given(prose, st.lists(st.tuples(values | plans, prose), min_size=1, max_size=3))
def test_the_shortcut_agrees_with_the_scan(before, blocks):
    reply = before + "".join(f"```json\n{json.dumps(value)}\n```{after}" for value, after in blocks)

    def outcome(extract):
        try:
            return json.dumps(extract())
        except ExtractError as error:
            return str(error)

    scanned = outcome(lambda: choose(reply, ["a"], "first", False).value)
    assert outcome(lambda: extract_json(reply, ["a"])) == scanned
