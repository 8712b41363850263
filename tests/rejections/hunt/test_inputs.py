"""Tokens, mutants and seeds."""

from random import Random

from hypothesis import given
from hypothesis import strategies as st

from truegreen.rejections.hunt.mutator import Mutator, reductions
from truegreen.rejections.hunt.seeds import literals_of_tests
from truegreen.rejections.hunt.tokens import TokenKinds, tokens_of

texts = st.text(st.sampled_from("ab1 \n'\"(é\0"), max_size=30)


@given(texts)
def test_tokens_join_to_the_text_and_reductions_are_shorter(text):
    assert "".join(tokens_of(text)) == text
    assert all(len(each) < len(text) for each in reductions(text))


@given(texts, texts, st.integers())
def test_any_text_can_be_mutated(text, other, seed):
    mutator = Mutator(Random(seed), TokenKinds(["ab"]), ["ab", "7"], "\n")
    mutator.learn(tokens_of(other))
    mutator.learn_provocation(tokens_of(other), tokens_of(text), None)
    mutator.provoke(text)
    assert len({mutator.mutate(text, ["3"], lambda: other) for _ in range(40)}) > 5


def test_an_edit_that_made_a_wrong_rejection_is_repeated_elsewhere():
    mutator = Mutator(Random(0), TokenKinds(["show", "sum"]), [], "\n")
    assert mutator.provoke("sum(x)") is None
    mutator.learn_provocation(tokens_of("show 3"), tokens_of("show 3!"), None)
    assert {mutator.provoke("sum(x)") for _ in range(30)} == {"sum(x!)", "sum(x !)"}


def test_seeds_come_from_tests_in_both_languages_and_from_no_other_file(project):
    project.write("tests/cases.py", "A = b'bytes'\nclient.expire('key', -5, nx=True)")
    project.write("a_test.go", 'package a\nimport "testing"\nvar x = []string{"a\\tb", `raw`}')
    project.write("test_broken.py", "'lost' (:")
    project.write("main.py", "'source'")
    found = literals_of_tests(project.root, ["main.py"], TokenKinds([]))
    assert sorted(found) == ["a\tb", "bytes", "expire key -5 nx", "key", "key -5 nx", "raw"]
