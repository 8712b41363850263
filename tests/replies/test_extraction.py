"""replies.jsonl and the cases below are model-written and model-labelled."""

import json
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import pydantic
import pytest

from truegreen.replies import (
    Ambiguous,
    EmptyPlan,
    ExtractError,
    Invalid,
    Malformed,
    NoJSON,
    Truncated,
    extract_json,
)

CASES = [
    json.loads(line) for line in Path(__file__).with_name("replies.jsonl").read_text().splitlines()
]
ERROR_OF_KIND = {
    "duplicate_keys": Malformed,
    "nan": Malformed,
    "no_json": NoJSON,
    "truncated": Truncated,
}


def fenced(body, tag="json"):
    return f"```{tag}\n{body}\n```\n"


ANALYSIS = fenced('{"why": "low fuel"}')


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_labelled_replies(case, strict):
    if case["expect"] is None or (strict and case["needs_repair"]):
        error = Malformed if case["needs_repair"] else ERROR_OF_KIND.get(case["kind"], ExtractError)
        with pytest.raises(error):
            extract_json(case["reply"], case["keys"], strict=strict)
    else:
        value = extract_json(case["reply"], case["keys"], strict=strict)
        assert json.dumps(value) == json.dumps(case["expect"])


@pytest.mark.parametrize(
    "reply",
    [
        # Reasoning
        '<THINK>{"a": 0}</THINK>{"a": 1}',
        '<think>{"a": 0}</think>So.<thinking>{"a": 2}</thinking>{"a": 1}',
        '{"a": 1}\n<think>Or {"a": 0}?</think>',
        '{"a": 1}\n<think>Or {"a": 0}, since',
        '<think>I have {"a": "half a str</think>\n{"a": 1}',
        '<think>```python\nx = [</think>{"a": 1}',
        'Try {"a": 0}, or {"a": "half\n</think>\n{"a": 1}',
        'Try {"a": 0} or {"a": [</think>{"a": 1}',
        'Try {"a": 0}\n```python\nx = 1\n</think>\n```json\n{"a": 1}\n```',
        'Try\n```json\n{"a": 0}\n```\n</think>\n{"a": 1}',
        'Try\n```json\n{"a": 0}\nNo. </think> {"a": 1}',
        'No `<think>` tag is needed: {"a": 1}. Nor is `</think>`.',
        '{"a": 1}\n' + fenced("<think>\nhm\n</think>", "xml"),
        '{"a": 1}\n' + fenced('text.split("</think>")', "python"),
        # Fences
        'I will use a ```json fence and ``` marks.\n```json\n{"a": 1}\n```',
        'Wrap it in ``` marks? No: {"a": 1}',
        '````json\n{"a": 1}\n````',
        '```json title="plan.json"\n{"a": 1}\n```',
        '```json\n{"b": 0}\n{"a": 1}\n```',
        '```json\n{"a": 1}\nThat is all.',
        '```json\n{"b": 0}\n```json\n{"a": 1}\n```',
        '```json {"b": 0} ``` then\n```json\n{"a": 1}\n```',
        '```json{"a": x}``` oops ```json{"a": 1}```',
        '```\n// the plan\n{"a": 1}\n```',
        '- ```json\n  {"a": 1}\n  ```',
        'Result: `{"a": 1}`',
        'Result: ```{"a": 1}```',
        '{"a": 1}\n```',
        '{"b": 0}\n```\nPlan:\n```json\n{"a": 1}\n```',
        'Not ```python x = {"a": 0}``` but {"a": 1}',
        'Code: ```python\nx = {"a": 0}\n```\nAnswer: {"a": 1}',
        fenced('x = {"a": 0}', "") + '{"a": 1}',
        '~~~python\nx = """\n```\n{"a": 0}\n"""\n~~~\n{"a": 1}',
        "````markdown\n" + fenced('{"a": 0}') + '````\n{"a": 1}',
        '```markdown\nFor example:\n```json\n{"a": 0}\n```\n{"a": 1}',
        'It was {"a": 0}.\n' + fenced('{"a": 1}', ""),
        fenced('{"b": 0}', "") + 'So: {"a": 1}',
        'Plan: ```json\n{"a": 1}\n```\n```python',
        '```python\nx = {"a": 0}```\n{"a": 1}',
        '```python x = {"a": 0}\n```\n{"a": 1}',
        'No fence here: ```\nbut {"a": 1}',
        '```json\n{"b": 0}\n```Next\n```json\n{"a": 1}\n```',
        # A second attempt
        fenced('{"a": "half') + "Sorry.\n" + fenced('{"a": 1}'),
        fenced('{"a": [1, 2') + "Sorry.\n" + fenced('{"a": 1}'),
        '```json\n{"a": 0,\n```json\n{"a": 1}\n```',
        '{"a": 0, ... no, wait.\n\nHere: {"a": 1}',
        fenced('{"a": oops}', "") + 'I mean {"a": 1}',
        fenced('{"a": 1}') + '```json\n{"words": 2',
        'It was {"a": 0,\n' + fenced('{"a": 1}'),
        # Prose
        'Open with { and close later: {"a": 1}',
        'The mark "{" opens it: {"a": 1}',
        'In the range [0, 5) we get {"a": 1}',
        "It's [here](docs.md), isn't it: {'a': 1}",
        '\'Tis done.\n```\n {"a": 1}\n```',
        '"Done", I say: {"a": 1}',
        '{"a": 1 # the count\n}',
        '{\u00a0"a": 1}',
    ],
)
def test_the_answer_is_found(reply):
    assert extract_json(reply, ["a"]) == {"a": 1}


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        # A part of something broken
        ('{"x": oops, "inner": {"a": 1}}', Malformed),
        ('{"x": oops, "s": "}", "inner": {"a": 1}, "y": 2}', Malformed),
        ('{x: 1, inner: {"a": 1}, y: 2}', Malformed),
        ('[oops, {"a": 1}]', Malformed),
        ('[\n{"x": oops},\n\n{"a": 1},\n2]', Malformed),
        ('"first": {"a": 1}, "second": {"a": 2}, "third": 3}', Malformed),
        ('{"a": {"b": 1}}, "c": 2}', Malformed),
        (fenced('{"a": {"b": 1}}, "c": 2}'), Malformed),
        (fenced('{"a": 1},\n{"a": 2}'), Malformed),
        (fenced('"plan": {"a": 1}'), Malformed),
        (fenced('{"x": oops,\n"y":\n\n{"a": 1}}'), Malformed),
        (fenced('{"doc": "Use:\n```json\n{"a": 1}\n```\n"}'), ExtractError),
        ('{"outer": {"a": 1}, "more": [', Truncated),
        ('{"x": NaN, "outer": {"a": 1}, "more": [', Truncated),
        ('{"tip": "drop </think> {\'a\': 1} and', Truncated),
        ('{"s": "x\n}", "t": oops, "inner": {"a": 1}, "y": 2}', Malformed),
        # Something in place of the answer
        (ANALYSIS + fenced('{"a": oops}'), Malformed),
        (ANALYSIS + fenced("{a: 1}"), Malformed),
        (fenced('{"a": oops}') + ANALYSIS, Malformed),
        (ANALYSIS + fenced('{"a": [1, 2'), Truncated),
        (ANALYSIS + '```json\n{"unrel', Truncated),
        (ANALYSIS + 'Plan: {"a": [', Truncated),
        (ANALYSIS + "```json\n", Truncated),
        (ANALYSIS + "``", Truncated),
        (ANALYSIS + "<think>Now for", Truncated),
        ('It was {"a": 0}. Now:\n```json\n{"a": 1', Truncated),
        ('It was {"a": 0}. Now:\n```\n{"a": 1', Truncated),
        ('It was {"a": 0}. Now:\n```js', Truncated),
        ('It was {"a": 0}. Now:\n' + fenced('{"a": oops}'), Malformed),
        ('It was {"a": 0}. Now:\n' + fenced('{"a": oops}', ""), Malformed),
        ('Try {"a": 0} or {"a": "half </think> {"a": 1}', ExtractError),
        ('<think>{"x": "</think>"} or {"a": 0}, but', Truncated),
        (fenced('{"a": 1}', "python"), NoJSON),
        (fenced('{"a": 1}', "jsonnet"), NoJSON),
        ("As [1] shows, rows[0] and rows['x'] differ.\n- [ ] Ask\n[2] A book", NoJSON),
        ('It was {"a": 0}. Now:\n```\n{"first": 1', Truncated),
        ('It was {"a": 0}. Now: ```json\nplan = {"a": 1}\n```', Malformed),
        ("```", Truncated),
        (fenced("1 + 1"), Malformed),
        ("As shown in [1]", NoJSON),
        # Repairs that would guess
        ('{"a": 1, "\\u0061": 2}', Malformed),
        ('{"a": 1, "a": "\\u003a"}', Malformed),
        ('{"a": {"b": 1, "b": 1}}', Malformed),
        ('{"a": 1e999}', Malformed),
        ('{"a": 007}', Malformed),
        ('{"a": 1 "b": 2}', Malformed),
        ('{"a" 1}', Malformed),
        ('{"a": [1,, 2]}', Malformed),
        ('{"a": [,]}', Malformed),
        ('{"a": [1}}', Malformed),
        ('{"a": "C:\\dir"}', Malformed),
        ('{"a": "say "hi" now"}', Malformed),
        ("{“a”: 1}", Malformed),
    ],
)
def test_no_value_is_better_than_a_wrong_one(reply, error):
    with pytest.raises(error):
        extract_json(reply, ["a"])


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        (" 42\n", 42),
        ('<think>Hm.</think> "a {} b"', "a {} b"),
        ("Hm.</think>null", None),
        (fenced("false"), False),
        (fenced("-1.5", ""), -1.5),
        ("The primes are [2, 3, 5].", [2, 3, 5]),
        ("Matches: [7]", [7]),
        ("Matches\n[7]\n", [7]),
        ('As [1] shows, it is {"a": 1}.', {"a": 1}),
        (r"""{'a': 'it\'s', "b": "it\'s \\'"}""", {"a": "it's", "b": "it's \\'"}),
    ],
)
def test_without_keys_any_value_will_do(reply, value):
    assert repr(extract_json(reply)) == repr(value)


@pytest.mark.parametrize("reply", ["```json\n42", '"a [1, 2] b', ANALYSIS + '```json\n{"a'])
def test_without_keys_any_cut_is_refused(reply):
    with pytest.raises(Truncated):
        extract_json(reply)


def test_a_number_in_a_sentence_is_not_json():
    with pytest.raises(NoJSON):
        extract_json("42 is the answer")


def test_a_broken_analysis_does_not_hide_that_the_plan_is_missing():
    assert extract_json(fenced('{"why": oops}') + ANALYSIS, ["a"]) == {"why": "low fuel"}


def test_a_language_left_open_at_the_end_is_no_cut_in_the_answer():
    assert extract_json('{"b": 1}\n```python\n', ["a"]) == {"b": 1}


def test_strict_allows_what_json_does():
    text = '["\u00a0\u2028", "\\\\\'"]'
    assert extract_json(fenced(text, "JSON"), strict=True) == json.loads(text)


def test_prose_is_no_candidate_beside_a_json_fence():
    assert extract_json(ANALYSIS + 'Not {"a": 1}.', ["a"]) == {"why": "low fuel"}


def test_one_key_may_be_a_string():
    assert extract_json('{"p": 0} {"plan": 1}', "plan") == {"plan": 1}


def test_pick():
    reply = fenced('{"a": 1}') + fenced('{"a": true}') + ANALYSIS
    assert extract_json(reply, ["a"], pick="last")["a"] is True
    assert extract_json(reply, pick="last") == {"why": "low fuel"}
    assert extract_json(reply, ["z"], pick="only") == {"a": 1}
    with pytest.raises(Ambiguous, match=r"line 5, .* at line 2"):
        extract_json(reply, ["a"], pick="only")
    with pytest.raises(ValueError, match="pick"):
        extract_json("{}", pick="best")


def test_last_prefers_a_fence_to_prose():
    assert extract_json(fenced('{"a": 1}', "") + 'Not {"a": 0}', ["a"], pick="last") == {"a": 1}


def test_only_allows_the_same_answer_twice():
    assert extract_json('{"a": 1, "b": 2} {"b": 2, "a": 1}', ["a"], pick="only")["b"] == 2


@pytest.mark.parametrize("pick", ["last", "only"])
def test_a_cut_may_hide_the_last_answer(pick):
    with pytest.raises(Truncated):
        extract_json(fenced('{"a": 1}') + '```json\n{"', ["a"], pick=pick)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (
            'Plan:\n```json\n{"a": 1,\n "b": NaN}\n```',
            "line 4, column 7: expected a JSON value, found 'NaN}'",
        ),
        ('{"a": 1, "a": 2}', "line 1, column 10: duplicate key 'a'"),
        ('{"a": "x', "line 1, column 9: the reply is cut off: a string is never closed"),
        (" \n", "the reply is empty"),
        ('<think>{"a": 1}</think> No.', "the reply holds no JSON outside its reasoning"),
        (
            "[" * 600 + "1," + "]" * 600,
            "line 1, column 513: nested deeper than the limit of 512 levels",
        ),
        (f"[{'9' * 4301}]", "line 1, column 2: an integer is past the limit of 4,300 digits"),
    ],
    ids=range(7),
)
def test_errors_say_what_and_where(reply, message):
    with pytest.raises(ExtractError) as raised:
        extract_json(reply)
    assert str(raised.value) == message


def test_endless_pieces_are_refused():
    with pytest.raises(Malformed, match="limit of 100,000 pieces"):
        extract_json("{} " * 100_001)


def test_values_at_the_limits_are_read():
    assert extract_json(f"[{'9' * 4300},]") == [10**4300 - 1]
    assert json.dumps(extract_json("[" * 512 + "1," + "]" * 512)) == "[" * 512 + "1" + "]" * 512


@dataclass
class DataPlan:
    steps: list[int]
    why: str = ""


class StructPlan(msgspec.Struct):
    steps: list[int]
    why: str = ""


class ArrayPlan(StructPlan, array_like=True):
    pass


class ModelPlan(pydantic.BaseModel):
    steps: list[int]
    why: str = ""


@pytest.mark.parametrize("kind", [DataPlan, StructPlan, ModelPlan])
def test_into(kind):
    assert extract_json(ANALYSIS + fenced('{"steps": [1]}'), into=kind) == kind(steps=[1])
    assert extract_json('[{"steps": []}]', into=list[kind]) == [kind(steps=[])]
    with pytest.raises(Invalid, match=rf"(?s)line 2, column 1: not a valid {kind.__name__}.*steps"):
        extract_json(fenced('{"steps": ["x"]}'), into=kind)


def test_defaults_do_not_make_a_plan_of_the_analysis():
    @dataclass
    class Plan:
        steps: list[int] = field(default_factory=list)

    assert extract_json(ANALYSIS + fenced('{"steps": [1]}'), into=Plan) == Plan([1])
    with pytest.raises(EmptyPlan):
        extract_json(ANALYSIS, ["steps"], into=Plan)
    with pytest.raises(EmptyPlan):
        extract_json(ANALYSIS, into=Plan)
    assert extract_json("{}", into=Plan) == Plan()


def test_a_model_is_known_by_its_aliases():
    class Plan(pydantic.BaseModel, populate_by_name=True):
        steps: list[int] = pydantic.Field([], alias="Steps")

    assert extract_json(ANALYSIS + fenced('{"Steps": [1]}'), into=Plan).steps == [1]
    assert extract_json('{"steps": [1]}', into=Plan).steps == [1]
    with pytest.raises(EmptyPlan):
        extract_json(ANALYSIS, into=Plan)


def test_keys_outrank_the_fields_of_the_type():
    reply = '{"steps": [1]} {"steps": [2], "why": "so"}'
    assert extract_json(reply, ["why"], into=DataPlan) == DataPlan([2], "so")


def test_into_a_container_takes_any_object_and_keys_that_are_numbers():
    assert extract_json('{"1": [null]}', into=dict[int, object]) == {1: [None]}
    assert extract_json('[[1], "so"]', into=ArrayPlan) == ArrayPlan([1], "so")
    with pytest.raises(NotImplementedError):
        extract_json("[1]", into=list[range])


def test_extracting_loads_no_http_client():
    program = (
        "import sys; from truegreen.replies import extract_json; extract_json('So {}');"
        "print({'httpx', 'http.client', 'ssl', 'socket', 'tenacity'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


WHY = {"why": 1}
PLAN = {"a": 1}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        # Prose outranks nothing, and the shortcut for plain replies must still read it.
        (ANALYSIS + 'Plan: {"a": 1', Truncated),
        (ANALYSIS + "Plan: [1, 2", Truncated),
        (ANALYSIS + '~~~json\n{"a": 1}\n~~~', PLAN),
        (ANALYSIS + "~~~json\n", Truncated),
        (ANALYSIS + "Plan: ```json ", Truncated),
        (ANALYSIS + "`", Truncated),
        # Where fences begin and end
        ('{"why": 1} as ```json is not needed', WHY),
        ('{"why": 1}\n```json {1) and', Truncated),
        ('{"why": 1}\n```json\n', Truncated),
        ('```\nx = ```{"a": 0}', NoJSON),
        ('```\ncode\n~~~\n{"a": 0}\n```\n{"a": 1}', PLAN),
        ('```\ncode {"a": 0}\n```\n{"a": 1}', PLAN),
        ('```\ncode\n```"s"', NoJSON),
        ('````python\n```\n{"a": 0}\n````', NoJSON),
        ('{"x": oops\n```\n{"a": 1}\n```', PLAN),
        ('{"a": oops} {"a": 1,,}', Malformed),
        ("fals", NoJSON),
        ("'Tis not JSON", NoJSON),
        ('So {"x": {"a": 0}}', {"x": {"a": 0}}),
        ('{"a": 1}\n```\n{"x": {"a": 0}}\n```', PLAN),
        ('{"a": 0} {"x": oops\n```\n{"a": 1}\n```', PLAN),
        ('```\n"open\n```\n```\ncode\n```\n" closed', NoJSON),
        ('```json\n{"a": [1\n```\n```json\n{"a": oops}\n```', Truncated),
        ('[1, 2]\n```\n{"a": 0}\n```\n```\n{"a": 0}\n```', {"a": 0}),
        ("```\n" + " " * 45 + '```json\n{"a": 0}', NoJSON),
        ('So ```"s"```', "s"),
        # Where broken JSON ends, and what it casts doubt on
        ('{"x": oops} {"a": 1}', PLAN),
        ('{"x": oops}\n```\n{"a": 1}\n```', PLAN),
        ('{"x": 1) {"a": 0}', Truncated),
        ('{"why": 1} {"x": oops}', WHY),
        ('{"why": 1}\n```\n{"x": oops}', WHY),
        ('{"why": 1}\n```\n{"x": oops}\n```json\n', Truncated),
        ('{"why": 1}\n```\n{"x": oops}\n```python\nx\n```', WHY),
        ('{"a": 1}\n```\n{"x": oops}\n```', PLAN),
        ('{"a": oops} {"a": ', Truncated),
        ('```json\n{"x": oops\n</think>{"a": 1}', PLAN),
        ('{"x": [1}, "a": {"a": 0}}', Malformed),
        ('{"x": "a\n] }", oops, "y": {"a": 0} x}', Malformed),
        ('{"x": "a\nb </think> {\'a\': 0}", oops}', Malformed),
        # What looks like the start of a scalar, or like a subscript
        ('"C:\\dir" holds {"a": 1}', PLAN),
        ('"Hm\n</think>{"a": 1}', PLAN),
        ('"Hm\n</think>[1, 2]', [1, 2]),
        ("the", NoJSON),
        ('json{"a": 1}', PLAN),
        ("结果[1, 2]", [1, 2]),
        ('```json\n{"a": "\\u003a", "a": 1}\n```', Malformed),
    ],
)
def test_the_edges_of_fences_and_of_broken_json(reply, expected):
    if isinstance(expected, type):
        with pytest.raises(expected):
            extract_json(reply, ["a"])
    else:
        assert extract_json(reply, ["a"]) == expected


def test_without_keys_a_broken_fence_does_not_hide_the_answer_before_it():
    assert extract_json('{"a": 1}\n```\n{"x": oops}\n```') == PLAN


def test_a_cut_in_prose_does_not_hide_the_last_fenced_answer():
    assert extract_json(fenced('{"a": 1}') + 'See {"b": ', ["a"], pick="last") == PLAN


def test_only_does_not_mind_the_order_of_keys():
    assert extract_json('{"b": 2, "a": 1} {"a": 1, "b": 2}', ["a"], pick="only")["b"] == 2


@pytest.mark.parametrize("value", ["True", "None", "'x'", r'"it\'s"'])
def test_each_slip_alone_is_refused_when_strict(value):
    assert "a" in extract_json(f'{{"a": {value}}}')
    with pytest.raises(Malformed):
        extract_json(f'{{"a": {value}}}', strict=True)


def test_strict_takes_unprintable_text_and_long_fractions():
    assert extract_json('```json\n"\u200b"\n```<', strict=True) == "\u200b"
    assert extract_json("{'a': 0.5" + "0" * 5000 + "}", None) == {"a": 0.5}


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ('json[{"a": 1}]', [PLAN]),
        ('```\n"C:\\dir\n```\n```\n"s"\n```', "s"),
        # A quote that the reasoning leaves open hides no fence.
        ('<think>{"a": "half</think>\n```\n42\n```', 42),
        ('<think>{"a": "half</think>\n```\n// the plan\n{"a": 1}\n```\nNot {"a": 0}', PLAN),
    ],
)
def test_what_comes_before_a_value_does_not_hide_it(reply, value):
    assert extract_json(reply) == value


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        ('<think>{"x" {"t": "</think>"} or {"a": 0}, but', Truncated),
        ('<think>{"x": "</think>7', ExtractError),
        ('{"why": 1}\n```\n"half', Truncated),
    ],
)
def test_a_cut_in_or_after_a_string_yields_no_value(reply, error):
    with pytest.raises(error):
        extract_json(reply)


def test_a_comment_that_spans_many_fences_is_read_once():
    with pytest.raises(NoJSON):
        extract_json("```\n/*\n```\n" * 20_000 + "*/ x")


def test_many_slips_late_in_a_long_reply_are_read():
    assert extract_json("." * 2_000_000 + "{'a': 1} " * 20_000) == PLAN


def test_only_json_with_slips_has_a_limit_on_its_depth():
    nested = "[" * 600 + "]" * 600
    assert json.dumps(extract_json(f"So: {nested}")) == nested


def test_a_pydantic_dataclass_is_held_to_its_constraints():
    @pydantic.dataclasses.dataclass
    class Plan:
        steps: pydantic.PositiveInt

    assert extract_json('{"steps": 1}', into=Plan) == Plan(1)
    with pytest.raises(Invalid):
        extract_json('{"steps": 0}', into=Plan)


def test_strict_points_at_the_first_slip():
    with pytest.raises(Malformed, match=r"line 1, column 2: .* single quotes"):
        extract_json("['a',\nTrue]", strict=True)
