import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rejections.sites.programs import HARMLESS, WIDENING, WIDENING_THE_REST, generate
from truegreen.rejections.sites import SiteEvidence, widened

pytestmark = pytest.mark.parametrize("language", ["python", "go"])

chances = st.randoms(use_true_random=True)
harmless_edits = st.lists(st.sampled_from(list(HARMLESS)), max_size=5)


@pytest.fixture
def facts(scanned, monkeypatch):
    monkeypatch.setenv("TRUEGREEN_NO_CACHE", "1")

    def compare(before, after):
        [old] = scanned({before.file_name: before.text}).sites
        found = scanned({after.file_name: after.text})
        [new] = found.sites
        assert new.key == old.key
        stored = msgspec.json.decode(msgspec.json.encode(old.evidence), type=SiteEvidence)
        return widened(stored, new.evidence, found)

    return compare


@settings(max_examples=150)
@given(chance=chances, edits=harmless_edits)
def test_harmless_edits_never_widen(facts, language, chance, edits):
    before = after = generate(chance, language)
    for name in edits:
        after = HARMLESS[name](after, chance)
    assert facts(before, after) == []


@pytest.mark.parametrize("edit", [*WIDENING, *WIDENING_THE_REST])
@settings(max_examples=15)
@given(chance=chances, edits=harmless_edits)
def test_widening_edits_always_widen_even_among_harmless_ones(facts, language, edit, chance, edits):
    before = generate(chance, language)
    while edit in WIDENING_THE_REST and before.position == "arm":
        before = generate(chance, language)
    after = (WIDENING | WIDENING_THE_REST)[edit](before, chance)
    # A caller that is gone takes its edit with it, and renamed twins can pass for each other.
    for name in [each for each in edits if each not in ("remove a caller", "rename a caller")]:
        after = HARMLESS[name](after, chance)
    assert facts(before, after)


@settings(max_examples=40)
@given(chance=chances)
def test_layout_and_comments_leave_the_evidence_as_it_is(scanned, language, chance):
    program = generate(chance, language)
    [before] = scanned({program.file_name: program.text}).sites
    restyled = HARMLESS["reformat and comment"](program, chance)
    [after] = scanned({program.file_name: restyled.text}).sites
    assert after.evidence == before.evidence
