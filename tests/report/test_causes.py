"""A docs report has one entry for each cause."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.reports import hostile
from truegreen.core.findings import Detail, Finding, Report
from truegreen.report import Style, render
from truegreen.report.causes import causes_of

SCREEN = 24


def unmeasured(number, cause="a", code="needs-data"):
    message, details = f"step {number} lacks {cause}", (Detail("response", "x\n" * 30),)
    place = f"p{number}.md", number + 1
    return Finding(code, "unmeasured", message, *place, f"make {cause}", "curl", details, cause)


def red(number, message="observed 400", source="curl /a", code="unexpected-status", cause=None):
    details = (Detail("response", "x\n" * 30),)
    return Finding(code, "fail", message, f"r{number}.md", 1, "mend it", source, details, cause)


def text(findings, **style):
    return render(Report("docs", "red", findings), "text", Style(**style))


def test_a_cause_has_a_count_a_few_places_and_one_fix():
    assert text([unmeasured(n) for n in range(6)]).splitlines()[:3] == [
        "p0.md:1: unmeasured[needs-data]: step 0 lacks a",
        "  6 in all, also at p1.md:2, p2.md:3 and 3 more",
        "  fix: make a",
    ]


def test_reds_come_first_and_the_likeliest_bugs_lead():
    findings = [unmeasured(1), red(1, code="broken-anchor"), red(2), red(3, code="broken-command")]
    expected = ["broken-command", "unexpected-status", "broken-anchor", "needs-data"]
    assert [each.code for each in causes_of(findings)] == expected
    assert text(findings).startswith("r3.md:1: fail[broken-command]")


def test_unlike_reds_with_one_message_stay_apart():
    findings = [red(1), red(2, source="curl /b"), red(3, source="curl  /a")]
    assert [each.places for each in causes_of(findings)] == [["r1.md:1", "r3.md:1"], ["r2.md:1"]]


def test_every_red_of_a_cause_is_named_with_any_message_of_its_own():
    findings = [red(n, cause="c") for n in range(9)] + [red(9, "observed 422", cause="c")]
    printed = text(findings)
    assert all(each.place in printed for each in findings)
    assert "r9.md:1: fail[unexpected-status]: observed 422" in printed
    assert printed.count("fix: mend it") == 1


def test_a_red_is_never_grouped_with_an_unmeasured_finding():
    findings = [unmeasured(1, "c", "unsupported"), red(1, code="unsupported", cause="c")]
    assert [each.outcome for each in causes_of(findings)] == ["fail", "unmeasured"]


@given(
    st.lists(st.tuples(st.integers(0, 40), st.integers(0, 5)), max_size=120),
    st.integers(0, 60),
)
def test_a_run_with_no_red_fits_one_screen(kinds, asides):
    findings = [unmeasured(n, f"c\n{cause}", f"k{code}") for n, (code, cause) in enumerate(kinds)]
    findings += [Finding(f"n{n}", ("note", "xfail")[n % 2], "a\nb") for n in range(asides)]
    assert len(text(findings).splitlines()) <= SCREEN


def test_causes_without_room_are_counted_by_code():
    findings = [unmeasured(n, f"c{n}") for n in range(40)]
    printed = text([*findings, unmeasured(40, "z", "sample-differs"), unmeasured(41, "c39")])
    assert "p39.md:40: unmeasured[needs-data]" in printed
    left = 40 - printed.count("fix:")
    assert f"unmeasured[needs-data]: {left} more with {left} causes, at " in printed
    assert "unmeasured[sample-differs]: 1 finding, at p40.md:41" in printed


def test_a_target_that_did_not_start_keeps_the_end_of_its_output():
    output = (Detail("output", "".join(f"line {n}\n" for n in range(50))),)
    dead = Finding("target-unavailable", "unmeasured", "it exited", details=output)
    printed = text([*(unmeasured(n // 2, f"c{n // 2}") for n in range(60)), dead])
    assert printed.startswith("unmeasured[target-unavailable]")
    assert "line 49" in printed
    assert len(printed.splitlines()) <= SCREEN


def test_verbose_and_json_keep_every_finding():
    findings = [unmeasured(n) for n in range(30)]
    assert text(findings, verbosity=1).count("fix: make a") == 30
    assert len(json.loads(render(Report("docs", "red", findings), "json"))["findings"]) == 30


def test_other_gates_are_not_grouped():
    report = Report("verify", "unmeasured", [unmeasured(n) for n in range(30)])
    assert render(report).count("fix: make a") == 30


@pytest.mark.parametrize("colour", [False, True])
def test_other_peoples_text_stays_text_in_a_summary(colour):
    printed = text(hostile().findings * 2, colour=colour)
    assert not any(line.lstrip().startswith("::") for line in printed.splitlines())
    assert "\x1b[2J" not in printed
    assert "##[" not in printed
