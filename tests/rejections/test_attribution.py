import os
import subprocess

import pytest

from tests.support.catalogue import CALC, HEAD, adopted, codes
from tests.support.project import is_running, wait_until
from tests.support.tools import require

ERROR = "class CalcError(Exception):\n    pass\n"
INNER = 'def inner(text):\n    raise CalcError("the inner message")\n'


def outcome(gate, site, trigger="x", check=None, **fields):
    gate.edit(site, "rejection", trigger, **fields)
    report = gate.check(**check or {})
    assert report.counts["triggers"] >= 1
    return codes(report)


def test_a_trigger_must_reach_its_own_site(project):
    gate = adopted(project, CALC)
    assert outcome(gate, "not a number", "x") == []
    assert outcome(gate, "not a number", "1") == ["trigger-missed"]
    assert outcome(gate, "not a number", "+1") == ["trigger-missed"]
    assert gate.entry("plus")["site"] in gate.check().findings[0].message


def test_sites_that_share_a_message_are_told_apart(project):
    arms = "".join(f'    if text == "{w}": raise CalcError("syntax error")\n' for w in "ab")
    gate = adopted(project, f"{ERROR}def evaluate(text):\n{arms}")
    assert outcome(gate, "-2", "b") == []
    assert outcome(gate, "-2", "a") == ["trigger-missed"]


CAUGHT = "    try:\n        inner(text)\n    except CalcError as error:\n"


@pytest.mark.parametrize(
    "body",
    [
        f'{CAUGHT}        raise CalcError("outer") from error',
        f'{CAUGHT}        raise CalcError("outer") from None',
        f'{CAUGHT}        kept = str(error)\n    raise CalcError(f"outer: {{kept}}")',
        f'{CAUGHT}        kept = [error]\n    raise CalcError("outer", kept)',
        f"{CAUGHT}        kept = str(error)[4:]\n    import client; client.fail(CalcError, kept)",
        "    from concurrent.futures import ThreadPoolExecutor\n"
        "    ThreadPoolExecutor().submit(inner, text).result()",
    ],
)
def test_an_error_that_is_caught_and_passed_on_still_counts(project, body):
    project.write("client.py", "def fail(kind, text):\n    raise kind(text)\n")
    gate = adopted(project, f"{ERROR}{INNER}def evaluate(text):\n{body}\n")
    assert outcome(gate, "inner") == []


@pytest.mark.parametrize(
    "ending",
    ['raise CalcError("other")', 'raise CalcError("the inner message")', "int(text)", "return 1"],
)
def test_an_error_that_was_swallowed_does_not_count(project, ending):
    source = f"{ERROR}{INNER}def evaluate(text):\n{CAUGHT}        pass\n    {ending}\n"
    head = HEAD.replace('"calc:evaluate"', '"calc:evaluate", rejects = ["CalcError", "ValueError"]')
    gate = adopted(project, source, head)
    own = next(each["site"] for each in gate.entries() if ":inner#" in each["site"])
    assert outcome(gate, own) == ["trigger-missed"]


@pytest.mark.parametrize(
    ("source", "site"),
    [
        ("def evaluate(text):\n    raise CalcError", "evaluate"),
        ('def make():\n    return CalcError("made")\ndef evaluate(t):\n    raise make()', "make"),
        ('KEPT = CalcError("kept")\ndef evaluate(text):\n    raise KEPT', "kept"),
        ('def fail(m):\n    raise CalcError(m)\ndef evaluate(t):\n    fail("helped")', "helped"),
        ('def evaluate(text):\n    yield 1\n    raise CalcError("lazy")', "lazy"),
        ('async def evaluate(text):\n    yield 1\n    raise CalcError("both")', "both"),
        ('async def evaluate(text):\n    raise CalcError(\n        "late"\n    )', "late"),
        ('def evaluate(t):\n    raise CalcError("one") if t == "y" else CalcError("two")', "two"),
        (
            'class P:\n    @staticmethod\n    def go(t): raise CalcError("go")\nevaluate = P.go',
            "go",
        ),
    ],
)
def test_each_way_to_build_an_error_is_watched(project, source, site):
    gate = adopted(project, f"{ERROR}{source}\n", HEAD + 'helpers = ["fail"]')
    assert outcome(gate, site) == []


def test_two_sites_on_one_line_are_told_apart(project):
    source = 'def evaluate(t):\n    raise CalcError("one") if t == "y" else CalcError("two")\n'
    assert outcome(adopted(project, ERROR + source), "one") == ["trigger-missed"]


@pytest.mark.parametrize("fault", ["1 / 0", "__import__('os')._exit(0)", "while True: pass"])
def test_a_crash_or_a_hang_is_unmeasured_and_hides_nothing(project, fault):
    broken = f'    if text == "?":\n        {fault}\n    if not text:'
    gate = adopted(project, CALC.replace("    if not text:", broken))
    gate.edit("empty", "rejection", "?")
    found = outcome(gate, "not a number", "1", check={"timeout": "1s"})
    assert found == ["hard-error", "trigger-missed"]


@pytest.mark.parametrize("subject", ['subject = { call = "gone:evaluate" }', ""])
def test_a_subject_that_is_absent_is_reported_once(project, subject):
    gate = adopted(project, CALC, HEAD.replace('subject = { call = "calc:evaluate" }', subject))
    gate.edit("empty", "rejection", "")
    assert outcome(gate, "not a number") == ["hard-error"]
    assert gate.check().verdict == "unmeasured"


def test_an_interpreter_that_does_not_work_is_unmeasured(project):
    gate = adopted(project, CALC)
    gate.replace("[debts]", 'python = "false"\n[debts]', "truegreen.toml")
    assert outcome(gate, "not a number") == ["hard-error"]


@pytest.mark.parametrize("parameters", ["values", "trigger, values"])
def test_guard_values_need_an_accepted_trigger_and_a_guard_that_rejects(project, parameters):
    guard = f'def guard({parameters}):\n    if 0 in values:\n        raise CalcError("zero")\n'
    gate = adopted(project, CALC + guard, HEAD + 'guard = "calc:guard"')
    assert outcome(gate, "zero", "1", guard_values=[0]) == []
    assert gate.parity().extra["cases"][0]["subject"] == "rejects"
    assert outcome(gate, "zero", "1", guard_values=[2]) == ["trigger-missed"]
    assert codes(gate.parity()) == ["stale-catalogue"]
    gate.edit("zero", "")
    assert "trigger-missed" in outcome(gate, "not a number", "x", guard_values=[0])


@pytest.mark.parametrize(
    ("parses", "found"),
    [
        ("builtins:str.isalpha", []),
        ("builtins:str.isdigit", ["trigger-malformed"]),
        ("builtins:float", ["trigger-malformed"]),
        ("gone:parse", ["hard-error"]),
    ],
)
def test_parses_proves_that_a_trigger_is_well_formed(project, parses, found):
    gate = adopted(project, CALC, HEAD + f'parses = "{parses}"')
    assert outcome(gate, "not a number") == found
    assert (gate.check().verdict == "red") == (found == ["trigger-malformed"])


def test_an_edit_is_never_hidden_by_cached_code(project):
    gate = adopted(project, CALC)
    assert outcome(gate, "not a number") == []
    status = (project.root / "calc/__init__.py").stat()
    gate.replace('(text, "int")', '("11", "int")')
    os.utime(project.root / "calc/__init__.py", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "trigger-missed" in codes(gate.check())


GO = """
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
)

func parse(text string) error {
	switch text {
	case "a":
		return fmt.Errorf("invalid number %q at %d", text, 1)
	case "b":
		return fmt.Errorf("invalid %s", text)
	case "c":
		return errors.New("same words")
	case "d":
		return errors.New("same words")
	case "e":
		return fmt.Errorf("%s: %d", text, 1)
	case "invalid word":
		return fmt.Errorf("no such name as %s", text)
	}
	return nil
}

func run(text string) error {
	if err := parse(text); err != nil {
		return fmt.Errorf("cannot parse: %w", err)
	}
	return nil
}

func main() {
	text, _ := io.ReadAll(os.Stdin)
	if err := run(string(text)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(3)
	}
}
"""


def test_a_command_is_attributed_by_the_fragments_of_its_message(project):
    project.write("calc/main.go", GO)
    subprocess.run([require("go"), "build", "-o", "calc.bin", "calc/main.go"], cwd=project.root)
    head = 'sources = ["calc/"]\nsubject = { command = ["./calc.bin"], rejects = [3] }'
    gate = adopted(project, "", head)
    for site, trigger, found in [
        ("invalid number", "a", []),
        ("cannot parse", "a", []),
        ("invalid %s", "b", []),
        ("invalid %s", "a", ["trigger-ambiguous"]),
        ("invalid number", "b", ["trigger-missed"]),
        ("-2", "d", ["trigger-ambiguous"]),
        ("%s: %d", "e", ["trigger-ambiguous"]),
        ("invalid %s", "invalid word", ["trigger-missed"]),
        ("invalid number", "fine", ["trigger-missed"]),
    ]:
        before = gate.files()
        assert outcome(gate, site, trigger) == found, (site, trigger)
        for name, data in before.items():
            project.write(f"rejections/{name}", data)


def test_a_rejection_that_an_adapter_rewords_goes_to_the_last_error_built(project):
    adapter = "try:\n        calc.evaluate(text)\n    except calc.CalcError:\n        pass"
    project.write(
        "adapter.py", f"import calc\ndef go(text):\n    {adapter}\n    raise KeyError(1)\n"
    )
    gate = adopted(
        project, CALC, HEAD.replace('"calc:evaluate"', '"adapter:go", rejects = ["KeyError"]')
    )
    assert outcome(gate, "not a number", "x") == []
    assert outcome(gate, "not a number", "+") == ["trigger-missed"]
    assert outcome(gate, "not a number", "1") == ["trigger-missed"]


def test_an_error_built_at_import_does_not_vouch_for_a_swallowed_twin(project):
    kept = 'KEPT = CalcError("the inner message")\n'
    source = f"{ERROR}{kept}{INNER}def evaluate(text):\n{CAUGHT}        pass\n    raise KEPT\n"
    gate = adopted(project, source)
    own = next(each["site"] for each in gate.entries() if ":inner#" in each["site"])
    assert outcome(gate, own) == ["trigger-missed"]


def test_a_subject_that_runs_another_copy_of_the_source_is_known_by_its_message(project):
    project.write("installed.py", CALC)
    gate = adopted(project, CALC, HEAD.replace("calc:evaluate", "installed:evaluate"))
    assert outcome(gate, "not a number", "x") == []
    assert outcome(gate, "not a number", "+") == ["trigger-missed"]


def test_messages_that_overlap_are_ambiguous(project):
    source = """
        def evaluate(a, b):
            if a:
                raise ValueError(f"wanted {a}, found text")
            raise ValueError(f"wanted digits, found {b}")
    """
    head = """sources = ["calc/"]
        subject = { command = "echo wanted digits, found text; exit 1", rejects = [1] }"""
    assert outcome(adopted(project, source, head), "found text") == ["trigger-ambiguous"]


WORDED = """
def evaluate(text):
    if text == "a":
        raise ValueError(f'unknown unit <"{text}"> é')
    if text == "b":
        raise ValueError(f"unknown unit {text}")
    if text == "c":
        raise ValueError(r"write \\n for a newline")
    if text == "d":
        raise ValueError("leading plus")
    if text == "e":
        raise ValueError(f"{text}: {text}")
    raise ValueError(f"bad number {text}")
"""
ESCAPED = r'{"error": "unknown unit \u003c\"a\"\u003e \u00e9"}'


@pytest.mark.parametrize(
    ("site", "trigger", "output", "found"),
    [
        ("unit <", "a", ESCAPED, []),
        ("unit {}", "a", ESCAPED, ["trigger-ambiguous"]),
        ("newline", "c", r"write \n for a newline", []),
        ("newline", "c", r'msg="write \\n for a newline"', []),
        ("plus", '"leading plus"', r'bad number "\"leading plus\""', ["trigger-missed"]),
        ("plus", "leading plus!", "bad number leading plus", ["trigger-ambiguous"]),
        ("plus", "leading plus", "leading plus", ["trigger-ambiguous"]),
        ("bad number", "bad number 1", "error: bad number bad number 1", []),
    ],
)
def test_output_is_read_through_its_escapes_and_past_its_quotations(
    project, site, trigger, output, found
):
    project.write("output", output)
    head = 'sources = ["calc/"]\nsubject = { command = "cat output; exit 1", rejects = [1] }'
    assert outcome(adopted(project, WORDED, head), site, trigger) == found


@pytest.mark.parametrize(
    ("messages", "output", "found"),
    [
        (["{a}: {b}"], "x: y", ["trigger-ambiguous"]),
        (["bad", "{a} : - : {b}"], "x : - : bad", []),
        (["bad", "very bad"], "bad: very bad", ["trigger-ambiguous"]),
        (["ab cd", "cd ef"], "ab cd ef", ["trigger-ambiguous"]),
        (["bad"], "other words", ["trigger-missed"]),
    ],
)
def test_a_message_needs_words_that_no_other_site_explains(project, messages, output, found):
    source = "".join(f"def f{at}(a, b): raise OSError(f{x!r})\n" for at, x in enumerate(messages))
    head = f'sources = ["calc/"]\nsubject = {{ command = "echo {output}; exit 1", rejects = [1] }}'
    assert outcome(adopted(project, source, head), "f0") == found


def test_a_go_site_behind_a_python_subject_is_known_by_its_message(project):
    project.write("calc/main.go", GO)
    source = f"{ERROR}def evaluate(text):\n    raise CalcError(text[::-1])\n"
    gate = adopted(project, source)
    assert outcome(gate, "cannot parse", "x :esrap tonnac") == []


def test_a_guard_is_loaded_again_after_its_process_was_lost(project):
    guard = 'def guard(values):\n    values or __import__("os")._exit(0)\n'
    gate = adopted(project, CALC + guard, HEAD + 'guard = "calc:guard"')
    also = [{"class": "rejection", "trigger_query": "1", "guard_values": [1]}]
    assert outcome(gate, "plus", "1", guard_values=[], also=also) == [
        "hard-error",
        "trigger-missed",
    ]


def test_a_guard_in_a_table_rejects_as_the_subject_does(project):
    guard = 'def guard(values):\n    raise CalcError("zero")\n'
    head = HEAD.replace('errors = ["CalcError"]', 'guard = { call = "calc:guard" }')
    head = head.replace('"calc:evaluate"', '"calc:evaluate", rejects = ["CalcError"]')
    assert outcome(adopted(project, CALC + guard, head), "zero", "1", guard_values=[0]) == []


def test_a_module_that_cannot_be_imported_is_tried_once(project):
    project.write("broken.py", 'with open("imports", "a") as file:\n    file.write("x")\n1 / 0')
    gate = adopted(project, CALC, HEAD.replace("calc:evaluate", "broken:evaluate"))
    gate.edit("empty", "rejection", "")
    assert (outcome(gate, "not a number"), project.read("imports")) == (["hard-error"], "x")


WEB = """
import pathlib, subprocess
from calc import evaluate
pathlib.Path("pid").write_text(str(subprocess.Popen(["sleep", "20"]).pid))

def app(environ, start_response):
    start_response("400 Bad Request", [])
    return [b"not a number: x"]
"""
AS_APP = 'sources = ["calc/"]\nendpoints.q.path = "/{trigger}"\nsubject.app = "web:app"\n'


@pytest.mark.parametrize("head", [HEAD.replace("calc:evaluate", "web:evaluate"), AS_APP])
def test_what_a_subject_started_ends_with_the_check(project, head):
    project.write("web.py", WEB)
    gate = adopted(project, CALC, head)
    outcome(gate, "not a number")
    wait_until(lambda: not is_running(project.read("pid")), 5)


def test_an_app_gets_no_longer_to_start_than_its_start_timeout(project):
    project.write("web.py", f"import time\ntime.sleep(3)\n{WEB}")
    gate = adopted(project, CALC, AS_APP + 'subject.start_timeout = "0.1s"')
    assert outcome(gate, "not a number") == ["hard-error"]


def test_with_the_cache_turned_off_a_check_writes_nothing(project, monkeypatch):
    monkeypatch.setenv("TRUEGREEN_NO_CACHE", "1")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    gate = adopted(project, CALC)
    before = set(project.root.rglob("*"))
    assert (outcome(gate, "not a number"), set(project.root.rglob("*"))) == ([], before)


def test_a_command_has_answered_when_it_exits(project):
    command = "(sleep 3; echo not a number: x) & exit 1"
    head = f'sources = ["calc/"]\nsubject = {{ command = "{command}", rejects = [1] }}'
    assert outcome(adopted(project, CALC, head), "not a number") == ["trigger-missed"]
