"""Inputs on which the sides disagree, from `hunt --write` and `harvest` to a fix or a debt."""

import pytest

from tests.support.catalogue import CALC, HEAD, Gate, adopted, codes, verdicts
from truegreen import api

PLUS = '    if text.startswith("+"):\n        raise CalcError("leading plus")\n'
TESTS = """
import calc, pytest

@pytest.mark.parametrize("text", ["w", "x", "y", "z", "xx", "1_000"])
def test_rejected(text):
    with pytest.raises(calc.CalcError):
        calc.evaluate(text)
"""


@pytest.fixture
def gate(project):
    gate = adopted(project, CALC)
    gate.edit("plus", "rejection", "+", more_triggers=["+1", "+2"])
    gate.edit("not a number", "rejection", "x")
    return gate


def test_hunt_writes_agreements_as_triggers_and_keeps_disagreements(project):
    gate = adopted(project, CALC)
    gate.edit("not a number", "rejection", "mine")
    corpus = [project.write("corpus", "+1\n-1\n+x")]
    report = gate.call(api.hunt_rejections, inputs=300, corpus=corpus, write=True)
    assert (report.verdict, report.counts["classified"], report.counts["kept"]) == ("red", 2, 2)
    plus, number = gate.entry("plus"), gate.entry("not a number")
    assert (plus["trigger_query"], plus["more_triggers"]) == ("+", ["+1"])
    assert (number["trigger_query"], number["more_triggers"]) == ("mine", ["-1"])
    assert gate.check().verdict == "green"
    assert codes(gate.parity()) == ["wrong-rejection"] * 2
    before = gate.files()
    gate.call(api.hunt_rejections, inputs=300, write=True)
    assert gate.files() == before


def test_hunt_says_that_a_crash_is_not_kept(project):
    gate = adopted(
        project, CALC.replace("    if not text:", "    assert text != '7'\n    if not text:")
    )
    report = gate.call(api.hunt_rejections, inputs=9, corpus=[project.write("c", "7")], write=True)
    assert report.summary.endswith("kept, 1 failure with no site not kept")


def test_a_kept_input_outlives_the_fix_and_its_site(gate):
    gate.replace(PLUS, '    text = text.removeprefix("+")\n')
    [note] = gate.update().findings
    assert note.message.endswith(f"moved to {gate.entry('empty')['site']}")
    assert gate.entry("empty")["more_triggers"] == ["+1", "+2"]
    assert verdicts(gate.parity()) == {"+1": "parity", "+2": "parity", "x": "parity"}
    gate.replace('    text = text.removeprefix("+")\n', "")
    assert codes(gate.parity()) == ["wrong-rejection"] * 2


def test_a_kept_input_is_red_if_only_the_subject_accepts_it_and_needs_both_answers(gate):
    gate.edit("plus", "rejection", "+", more_triggers=["2"])
    gate.project.write("oracle.py", "def read(text): return {'1': 1}[text]")
    gate.configure(HEAD.replace("builtins:int", "oracle:read").replace("ValueError", "KeyError"))
    assert codes(gate.parity()) == ["wrong-acceptance"]
    gate.configure(HEAD.replace("builtins:int", "gone:read"))
    assert codes(gate.parity()) == ["control-failed"]


def test_classifying_a_divergence_files_a_kept_input_and_covers_the_rest(gate):
    gate.ceiling(1)
    assert gate.classify("plus", "divergence", issue="GAP-1").verdict == "done"
    entry = gate.entry("plus")
    assert (entry["trigger_query"], entry["more_triggers"]) == ("+", ["+2"])
    assert [each["trigger_query"] for each in entry["also"]] == ["+1"]
    assert (gate.parity().verdict, gate.parity().counts["divergence_confirmed"]) == ("green", 2)


@pytest.mark.parametrize("kept", ["+1", [1], [{"trigger_query": "+1", "endpoint": "gone"}]])
def test_malformed_more_triggers_are_a_bad_entry(gate, kept):
    gate.edit("plus", "rejection", "+", more_triggers=kept)
    assert codes(gate.check()) == codes(gate.parity()) == ["bad-entry"]


def test_adoption_files_todays_wrong_rejections_once(gate):
    gate.edit("not a number", "rejection", "-1")
    gate.edit("empty", "rejection", "")
    assert codes(gate.update(adopt=True, issue="GAP-1"), "note") == ["divergence-filed"] * 2
    assert b'"max_entries": 2' in gate.files()["divergence-ceiling.json"]
    assert (gate.check().verdict, gate.parity().verdict) == ("green", "green")
    assert codes(gate.update(adopt=True, issue="GAP-1")) == ["already-adopted"]
    assert codes(gate.update(issue="GAP-1")) == ["bad-usage"]


def test_adoption_files_nothing_while_the_reference_is_down(gate):
    before = gate.files()
    gate.configure(HEAD.replace("builtins:int", "gone:read"))
    assert (gate.update(adopt=True, issue="GAP-1").exit_code, gate.files()) == (3, before)


@pytest.mark.parametrize(
    ("head", "kept", "note"),
    [
        (HEAD, ["1_000"], "disagreement-kept"),
        (HEAD + "hunt.skip = ['_']", None, "harvested"),
        (HEAD.replace("builtins:int", "gone:read"), None, "reference-not-asked"),
    ],
)
def test_harvest_keeps_a_longer_input_that_the_reference_accepts(
    project, monkeypatch, head, kept, note
):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    project.write("test_calc.py", TESTS)
    gate = Gate(project, head=head)
    report = gate.call(api.harvest_rejections)
    entry = gate.entry("not a number")
    assert (report.verdict, codes(report, "note")[-1]) == ("done", note)
    assert (entry["trigger_query"], entry.get("more_triggers")) == ("w", kept)
