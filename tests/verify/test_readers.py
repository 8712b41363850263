"""Runners' output, cut short or mixed with what tests print, never reads as more than it was."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from truegreen.verify.counting.cargo_output import read_cargo_output
from truegreen.verify.counting.go_events import Declared, declared_in, read_go_events
from truegreen.verify.counting.junit import read_junit
from truegreen.verify.counting.ledger import Ledger
from truegreen.verify.filters import take_out_filters

RESULTS = st.lists(st.sampled_from(["pass", "fail", "skip"]), min_size=1, max_size=6)
NOISE = st.text(st.characters(exclude_characters="\n"), max_size=20)


def nowhere(*_):
    return None, None


def tallies(ledger):
    return [len(ledger.named(result)) for result in ("passed", "failed", "skipped")]


def cargo_lines(results, noise=""):
    words = {"pass": "ok", "fail": "FAILED", "skip": "ignored"}
    counts = [results.count(each) for each in words]
    return [
        "     Running unittests src/lib.rs (target/debug/deps/m-1a2b)",
        f"running {len(results)} tests",
        *(f"test t{n} ... {noise}{words[result]}" for n, result in enumerate(results)),
        "test result: ok. {} passed; {} failed; {} ignored; 0 measured; 0 filtered out".format(
            *counts
        ),
    ]


def go_ledger(results, keep=None):
    events = [
        {"Action": action, "Package": "m", "Test": f"Test{n}"}
        for n, result in enumerate(results)
        for action in ("run", result)
    ]
    events.append({"Action": "fail" if "fail" in results else "pass", "Package": "m"})
    declared = {"m": Declared([f"Test{n}" for n in range(len(results))])}
    return read_go_events(map(json.dumps, events[:keep]), declared, False, nowhere)[0]


def go_failures(*events):
    fields = ("Action", "Test", "Output")
    lines = [json.dumps(dict(zip(fields, each, strict=False), Package="m")) for each in events]
    ledger = read_go_events(lines, {}, False, nowhere)[0]
    return {case.name: case.output for case in ledger.failures}


def test_a_go_test_that_failed_once_has_failed():
    events = [("output", "TestA", "=== RUN   TestA\n"), ("output", "TestA", "clue\n")]
    events += [("fail", "TestA"), ("run", "TestA"), ("pass", "TestA"), ("pass", "")]
    assert go_failures(*events) == {"m.TestA": "clue\n"}


@pytest.mark.parametrize(("child", "blamed"), [("pass", "m.TestA"), ("fail", "m.TestA/b")])
def test_a_go_parent_is_blamed_only_for_its_own_failure(child, blamed):
    assert [*go_failures((child, "TestA/b"), ("fail", "TestA"), ("pass", ""))] == [blamed]


def test_cargo_names_a_failure_whose_line_was_broken_into():
    lines = cargo_lines(["pass", "fail"], "noise ")
    lines[-1:-1] = ["---- t1 stdout ----", "clue", cargo_lines(["pass"] * 7)[-1]]
    [case] = read_cargo_output(lines, nowhere).failures
    assert (case.name, case.output) == ("m src/lib.rs: t1", "clue")


@given(RESULTS, NOISE)
def test_cargo_s_counts_survive_output_in_its_lines(results, noise):
    ledger = read_cargo_output(cargo_lines(results, noise), nowhere)
    assert tallies(ledger) == [results.count(each) for each in ("pass", "fail", "skip")]
    assert ledger.unfinished == []


def test_the_summary_of_a_binary_that_a_test_starts_is_not_the_test_s_own():
    outer, inner = cargo_lines(["pass", "pass"]), cargo_lines(["pass"])
    assert read_cargo_output(outer[:3] + inner[1:], nowhere).unfinished == ["m src/lib.rs"]
    assert tallies(read_cargo_output(outer[:3] + inner[1:] + outer[3:], nowhere)) == [2, 0, 0]


def test_the_next_binary_cannot_end_one_that_exited_even_if_cargo_is_quiet():
    lines = cargo_lines(["pass"])
    assert read_cargo_output(lines[1:2] + lines[1:], nowhere).unfinished


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        ("-run=A -race --test.skip=B -short", ["-race"]),
        (
            "'-run=A B' -ldflags=-s -cover -mod=mod -mod=vendor",
            ["-ldflags=-s", "-cover", "-mod=vendor"],
        ),
    ],
)
def test_only_filters_are_taken_out_of_goflags(flags, kept):
    environment = {"GOFLAGS": flags}
    take_out_filters(environment, "custom")
    assert environment["GOFLAGS"].split() == kept


@given(RESULTS, st.data())
def test_output_that_is_cut_short_is_unfinished(results, data):
    whole = go_ledger(results)
    assert (whole.unfinished, whole.errors) == ([], [])
    assert tallies(whole) == [results.count(each) for each in ("pass", "fail", "skip")]
    assert go_ledger(results, data.draw(st.integers(0, 2 * len(results)))).unfinished
    lines = cargo_lines(results)[: data.draw(st.integers(2, len(results) + 2))]
    assert read_cargo_output(lines, nowhere).unfinished


@given(st.lists(NOISE))
def test_noise_holds_no_test(lines):
    assert read_cargo_output(lines, nowhere).cases == {}
    assert read_go_events(lines, {}, False, nowhere)[0].cases == {}
    assert declared_in(lines).tests == []
    ledger = Ledger()
    with suppress(ValueError):
        read_junit("".join(lines).encode(errors="replace"), "junit.xml", ledger)
    assert ledger.cases == {}
