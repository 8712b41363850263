"""Runners' output, cut short or mixed with what tests print, never reads as more than it was."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from truegreen.verify.results.cargo_output import read_cargo_output
from truegreen.verify.results.go_events import Declared, declared_in, read_go_events
from truegreen.verify.results.junit import read_junit
from truegreen.verify.results.model import Results
from truegreen.verify.toolchains.go import Go

RESULTS = st.lists(st.sampled_from(["pass", "fail", "skip"]), min_size=1, max_size=6)
NOISE = st.text(st.characters(exclude_characters="\n"), max_size=20)


def nowhere(*_):
    return None, None


def tallies(results):
    return [len(results.named(result)) for result in ("passed", "failed", "skipped")]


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
    results = read_go_events(lines, {}, False, nowhere)[0]
    return {case.name: case.output for case in results.failures}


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
def test_cargo_s_counts_survive_output_in_its_lines(outcomes, noise):
    results = read_cargo_output(cargo_lines(outcomes, noise), nowhere)
    assert tallies(results) == [outcomes.count(each) for each in ("pass", "fail", "skip")]
    assert results.unfinished == []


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
    assert re.sub(Go.env_filters["GOFLAGS"], " ", flags).split() == kept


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
    results = Results()
    with suppress(ValueError):
        read_junit("".join(lines).encode(errors="replace"), "junit.xml", results)
    assert results.cases == {}


def test_cargo_s_tests_keep_their_names_and_those_of_a_test_s_child_are_left_out():
    outer, child = cargo_lines(["skip", "pass"]), cargo_lines(["pass"])[1:]
    child[1] = "test of_the_child ... ok"
    doctests = ["   Doc-tests m", "running 2 tests"]
    doctests += [f"test src/lib.rs - f (line {line}) ... ok" for line in (3, 9)]
    doctests += ["test result: ok. 2 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out"]
    results = read_cargo_output(outer[:3] + child + outer[3:] + doctests, nowhere)
    assert {name: case.result for name, case in results.cases.items()} == {
        "m src/lib.rs: t0": "skipped",
        "m src/lib.rs: t1": "passed",
        "m doc: src/lib.rs - f": "passed",
        "m doc: src/lib.rs - f #2": "passed",
    }
    assert results.deselected == ["4 of m doc"]


def test_a_test_binary_that_crashes_has_failed():
    crash = "  process didn't exit successfully: `m-1a2b` (signal: 6, SIGABRT: abort)"
    results = read_cargo_output([*cargo_lines(["pass"])[:2], crash], nowhere)
    assert ([case.name for case in results.failures], results.killed) == (["m src/lib.rs"], [])


def test_only_what_go_would_run_is_declared():
    source = """
        func TestMain(m *testing.M) { m.Run() }
        func Testify(t *testing.T) {}
        func Test(t *testing.T) {}
        func FuzzIt(f *testing.F) {}
    """
    assert declared_in([source]) == Declared(["Test", "FuzzIt"])


def go_read(events, declared=(), is_filtered=False):
    fields = ("Action", "Test", "Output")
    lines = [json.dumps(dict(zip(fields, each, strict=False), Package="m")) for each in events]
    return read_go_events(lines, {"m": Declared([*declared])}, is_filtered, nowhere)


@pytest.mark.parametrize(
    ("events", "failures"),
    [
        ([("output", "", "boom\n"), ("fail", "")], {"m": "boom\n"}),
        ([("run", "TestA"), ("output", "TestA", "boom\n"), ("fail", "")], {"m.TestA": "boom\n"}),
        ([("fail", "TestA"), ("fail", "")], {"m.TestA": ""}),
        (
            [("fail", "TestA/b"), ("output", "TestA", "panic\n"), ("fail", "TestA"), ("fail", "")],
            {"m.TestA": "panic\n", "m.TestA/b": ""},
        ),
    ],
)
def test_a_go_failure_is_laid_on_the_test_or_package_that_it_came_from(events, failures):
    assert go_failures(*events) == failures


def test_a_go_test_is_no_parent_of_one_with_a_longer_name():
    results = go_read([("pass", "TestA"), ("pass", "TestAB"), ("pass", "")])[0]
    assert results.executed == ["m.TestA", "m.TestAB"]


def test_a_go_subtest_that_never_ends_is_unfinished_and_not_counted():
    results = go_read([("run", "TestA/b"), ("pass", "TestB"), ("pass", "")])[0]
    assert (results.unfinished, [*results.cases]) == (["m.TestA/b"], ["m.TestB"])


@pytest.mark.parametrize("is_filtered", [False, True])
def test_a_declared_go_test_that_does_not_run_is_deselected_only_by_a_filter(is_filtered):
    events = [("pass", "TestA/b"), ("pass", "TestA"), ("pass", "")]
    results = go_read(events, ["TestA", "TestB"], is_filtered)[0]
    expected = ([], ["m.TestB"]) if is_filtered else (["m.TestB"], [])
    assert (results.unfinished, results.deselected) == expected


def test_what_a_passing_go_test_or_package_prints_is_no_kill_and_no_clue():
    events = [("output", "TestA", "noise\n"), ("pass", "TestA")]
    results, _, printed = go_read([*events, ("output", "", "signal: killed\n"), ("pass", "")])
    assert (results.killed, printed) == ([], "signal: killed\n")


def junit(text):
    results = Results()
    read_junit(text.encode(), "junit.xml", results)
    return results


@pytest.mark.parametrize(
    ("case", "result", "is_flaky"),
    [
        ("<testcase/>", "passed", False),
        ('<testcase status="fail"/>', "failed", False),
        ('<testcase><skipped type="pytest.skip"/></testcase>', "skipped", False),
        ('<testcase><skipped type="pytest.xfail"/></testcase>', "xfailed", False),
        ("<testcase><flakyFailure/><system-out/></testcase>", "passed", True),
    ],
)
def test_a_junit_case_has_the_result_that_its_writer_meant(case, result, is_flaky):
    [(name, found)] = junit(case).cases.items()
    assert (name, found.result, found.is_flaky) == ("a test", result, is_flaky)


@pytest.mark.parametrize(
    ("suite", "failures"),
    [
        ('<testsuite name="s" errors="1"><testcase/></testsuite>', {"s": ""}),
        ('<testsuite><error message="clue"/><testcase/></testsuite>', {"junit.xml": "clue"}),
        ('<testsuite name="s" errors="0" failures="0"/>', {}),
        (
            '<testsuite failures="1"><testcase/><testcase classname="c" name="n">'
            '<failure message="short">clue</failure></testcase></testsuite>',
            {"c.n": "clue"},
        ),
    ],
)
def test_a_junit_suite_is_blamed_only_for_a_failure_that_no_case_owns(suite, failures):
    assert {case.name: case.output for case in junit(suite).failures} == failures
