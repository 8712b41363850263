import pytest

from truegreen.core.findings import Finding, judge


@pytest.mark.parametrize(
    ("outcomes", "held", "verdict"),
    [
        ([], 0, "unmeasured"),
        (["note", "xfail"], 0, "unmeasured"),
        (["note", "xfail"], 1, "green"),
        (["unmeasured"], 1, "unmeasured"),
        (["unmeasured", "fail"], 1, "red"),
    ],
)
def test_green_needs_a_claim_that_held_and_no_objection(outcomes, held, verdict):
    assert judge([Finding("code", each, "") for each in outcomes], held) == verdict


@pytest.mark.parametrize(
    ("path", "line", "place"), [("a.md", 3, "a.md:3"), ("a.md", None, "a.md"), (None, 3, "")]
)
def test_a_place_has_as_much_as_is_known(path, line, place):
    assert Finding("code", "fail", "", path, line).place == place
