"""JSON in a block quote, and JSON that a reply only repeats from its prompt."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from truegreen.replies import DryRun, EmptyPlan, Executor, Malformed, Truncated, extract_json

PROMPT = 'Plan the next leg. Answer like this:\n```json\n{"orders": ["example"]}\n```'
values = st.recursive(
    st.integers() | st.text("a> \n{"), lambda inner: st.dictionaries(st.just("orders"), inner)
)


@given(values, st.sampled_from(["> ", ">", "  > > "]), st.sampled_from(["```json", "```", ""]))
def test_a_block_quote_changes_no_value(value, marker, fence):
    plan = {"fallback": {"orders": ["flee"]}, "orders": value}
    lines = [fence, *json.dumps(plan, indent=2).splitlines(), fence[:3]]
    reply = "Here:\n" + "".join(f"{marker}{line}\r\n" for line in lines)
    assert extract_json(reply, ["orders"], strict=True) == plan


def test_a_marker_in_a_string_is_text_unless_it_is_the_quotes_own():
    assert extract_json('{"a": "one\n> two"}') == {"a": "one\n> two"}
    assert extract_json('> {"a": "one\n> two"}') == {"a": "one\ntwo"}


def test_a_flaw_in_a_block_quote_keeps_its_place():
    with pytest.raises(Malformed) as caught:
        extract_json('> {\n>   "a": {"b": 1},\n>   "c": oops\n> }\n')
    assert (caught.value.line, caught.value.column) == (3, 10)


def run(reply, prompt=PROMPT):
    return Executor(DryRun(reply), ["orders"]).run(prompt)


@pytest.mark.parametrize("answer", ['```json\n{"orders": ["dock"]}\n```', '{"orders": ["dock"]}'])
def test_the_executor_passes_over_the_prompts_example(answer):
    assert run(f"You asked: {PROMPT}\nMine: {answer}") == {"orders": ["dock"]}


def test_an_echo_does_not_stand_in_for_an_answer():
    with pytest.raises(EmptyPlan, match="only quotes"):
        run(f"I do not understand this: {PROMPT}")
    with pytest.raises(EmptyPlan, match="only quotes"):
        run('{"orders": ["..."]}', 'Answer as {"orders": ["..."]}')
    with pytest.raises(Truncated):
        run(f'{PROMPT}\n```json\n{{"orders": ["do')


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ('Say {"orders": ["dock"]} or {"orders": ["sail"]}', 'I would say {"orders": ["dock"]}'),
        ('Say exactly {"orders": ["dock"]}', '```json\n{"orders": ["dock"]}\n```'),
        ('If all is well, say {"orders": []}', 'All is well here: {"orders": []}'),
    ],
)
def test_an_answer_that_the_prompt_offers_is_taken(prompt, reply):
    assert run(reply, prompt) == extract_json(reply)
