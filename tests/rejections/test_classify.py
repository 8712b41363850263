"""Which part of an entry `classify` changes, and what it carries over."""

import pytest

from tests.support.catalogue import CALC, HEAD, adopted, codes
from truegreen import api

# With no subject, nothing is run.
BARE = """
sources = ["calc/"]
errors = ["CalcError"]
guard = "calc:guard"
endpoint = "a"
endpoints = { a = {}, b = {} }
"""


@pytest.fixture
def gate(project):
    return adopted(project, CALC, BARE)


def claims(gate):
    entry = gate.entry("plus")
    names = ("trigger_query", "endpoint", "guard_values")
    return [tuple(map(part.get, names)) for part in (entry, *entry.get("also", []))]


def test_also_adds_a_trigger_and_without_it_the_first_is_replaced(gate):
    for trigger in "xyz":
        gate.classify("plus", "rejection", trigger=trigger, also=True)
    assert [each[0] for each in claims(gate)] == ["x", "y", "z"]
    assert "entry-replaced" in codes(gate.classify("plus", "rejection", trigger="w"), "note")
    assert [each[0] for each in claims(gate)] == ["w", "y", "z"]


def test_one_trigger_on_two_endpoints_is_two_claims(gate):
    gate.classify("plus", "rejection", trigger="x", endpoint="a")
    gate.classify("plus", "rejection", trigger="x", endpoint="b", also=True)
    assert claims(gate) == [("x", "a", None), ("x", "b", None)]


def test_what_is_not_given_again_is_carried_over(gate):
    gate.classify("plus", "rejection", trigger="x", endpoint="b", guard_values=[1])
    gate.classify("plus", "rejection")
    assert claims(gate) == [("x", "b", [1])]
    gate.classify("plus", "rejection", endpoint="a", guard_values=[2])
    assert claims(gate) == [("x", "a", [2])]
    assert gate.classify("plus", "internal", rationale="so").verdict == "done"
    assert claims(gate) == [(None, None, None)]


def test_a_new_divergence_is_dated_and_told_of_the_ceiling(gate):
    report = gate.classify("plus", "divergence", trigger="x", issue="GAP-1")
    assert "ceiling-exceeded" in codes(report, "note")
    gate.ceiling(3)
    assert "ceiling-exceeded" not in codes(
        gate.classify("plus", "divergence", issue="GAP-1"), "note"
    )
    assert gate.check().extra["debts"][0]["days_left"] == 90
    # Only `update` lowers the ceiling, so room can be made for several divergences in a row.
    assert b"3" in gate.files()["divergence-ceiling.json"]


def test_an_also_that_is_no_list_is_not_overwritten(gate):
    gate.edit("plus", "rejection", "x", also=7)
    report = gate.classify("plus", "rejection", trigger="y", also=True)
    assert (codes(report), gate.entry("plus")["also"]) == (["bad-entry"], 7)


def test_a_rationale_that_cites_an_unused_function_is_refused(project):
    gate = adopted(project, CALC + "def vet(): ...\n", BARE)
    assert codes(gate.classify("plus", "internal", rationale="vet() does")) == ["citation-broken"]


def test_a_site_that_two_heads_share_needs_its_head(project):
    gate = adopted(project, CALC, f"{BARE}[rejections.heads.other]{BARE}")

    def classify(name, **options):
        return gate.call(api.classify_rejection, name, "internal", rationale="so", **options)

    for name in ("calc/__init__.py:9", "calc/__init__.py:x", f"calc/__init__.py:{'9' * 5000}"):
        assert codes(classify(name)) == ["unknown-site"]
    classify("calc/__init__.py:9", head="other")
    assert [each["head"] for each in gate.entries() if each["class"]] == ["other"]


def test_a_trigger_that_only_a_message_could_place_is_written_with_a_note(project):
    head = HEAD.replace('call = "calc:evaluate"', 'command = "echo twin; exit 1", rejects = [1]')
    source = 'def f(a):\n    if a: raise CalcError("twin")\n    raise CalcError("twin")\n'
    report = adopted(project, source, head).classify("-2", "rejection", trigger="x")
    assert (report.verdict, codes(report, "note")) == ("done", ["trigger-ambiguous"])


def test_a_trigger_that_reaches_its_site_is_written_quietly_and_counted(project):
    gate = adopted(project, CALC)
    assert gate.classify("plus", "rejection", trigger="+").findings == []
    counts = gate.check().counts
    assert (counts["reached"], counts["rejection"], counts["unclassified"]) == (1, 1, 3)


def test_a_claim_that_is_made_again_replaces_nothing(gate):
    gate.classify("plus", "internal", rationale="so")
    assert gate.classify("plus", "internal", rationale="so").findings == []


def test_only_a_divergence_past_the_ceiling_is_told_of_it(gate):
    def is_told(site, kind, **fields):
        return "ceiling-exceeded" in codes(gate.classify(site, kind, trigger="x", **fields), "note")

    gate.ceiling(1)
    assert not is_told("plus", "divergence", issue="GAP-1")
    assert is_told("empty", "divergence", issue="GAP-1")
    assert not is_told("not a number", "rejection")


def test_a_name_that_fits_no_one_site_is_answered_with_those_of_its_file(gate):
    def fix(name):
        return gate.call(api.classify_rejection, name, "internal", rationale="so").findings[0].fix

    empty, plus = gate.entry("empty")["site"], gate.entry("plus")["site"]
    assert all(key in fix("calc/__init__.py:evaluate") for key in (empty, plus))
    assert plus in fix(plus[:-1])
    assert "rejections scan" in fix(plus.replace("calc/", "clac/"))
