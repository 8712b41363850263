"""What a project meets when it first sets the gate up, or brings a catalogue along."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.catalogue import CALC, HEAD, Gate, adopted, classified, codes
from truegreen import api

PARSER = """
class ParseError(Exception):
    @classmethod
    def too_deep(cls):
        return cls("nested too deeply")

class Parser:
    def complain(self, message):
        raise ParseError(f"{message} at line {self.line}")

    def require(self, value):
        if not value:
            raise ParseError(f"missing {value}")

    def parse(self, a, b, c):
        self.require(a), self.require(b), self.require(c)
        self.complain("expected a name"), self.complain(f"bad {b}"), self.complain("no end")
        self.complain(c)
        raise ParseError.too_deep()
"""
GO = """
package lib

import "fmt"

func errorf(format string, values ...any) error { return fmt.Errorf(format, values...) }

func Lower(q string) []error { return []error{errorf("a b"), errorf("c d"), errorf("e %s", q)} }
"""


def scan(project, **options):
    return api.scan_rejections(api.load_config(project.root), ["."], **options)


def test_scan_suggests_the_functions_that_raise_the_message_they_are_given(project):
    project.write("p.py", PARSER)
    project.write("lib/a.go", GO)
    notes = [each.message for each in scan(project).findings if each.code == "suggested-helper"]
    assert [each.split()[0] for each in notes] == ["`errorf`", "`complain`"]
    assert "suggested-helper" not in codes(scan(project, helpers=["errorf", "complain"]), "note")


def test_a_class_method_builds_an_error_and_no_callee_passes_for_a_message(project):
    project.write("p.py", PARSER)
    sites = scan(project, helpers=["complain"]).extra["sites"]
    assert (sites[0]["function"], sites[0]["message"]) == (
        "ParseError.too_deep",
        "nested too deeply",
    )
    assert [each["message"] for each in sites[-2:]] == ["(text not known)"] * 2


def test_an_exported_function_may_be_cited_while_code_outside_the_head_calls_it(project):
    project.write("go.mod", "module m")
    project.write("lib/a.go", GO)
    project.write("lib/a_test.go", 'package lib\nfunc test() { Lower("") }')
    project.write("main.go", 'package main\nimport "m/lib"\nfunc main() { lib.Lower("x") }')
    gate = Gate(project, head='sources = ["lib/"]')
    gate.update()
    gate.edit("errorf", "internal", rationale="Lower() drops these errors")
    assert gate.check().verdict == "green"
    project.write("main.go", "package main\nfunc Lower() {}\nfunc main() { Lower() }")
    assert codes(gate.check()) == ["citation-broken"]
    project.write("e2e/a_test.go", 'package e2e\nimport "m/lib"\nfunc f() { lib.Lower("x") }')
    assert gate.check().verdict == "green"


def test_one_misspelt_error_type_is_refused_and_loses_no_entry(project):
    source = (
        CALC.replace('CalcError("empty', 'InputError("empty') + "class InputError(OSError): ..."
    )
    head = HEAD.replace('["CalcError"]', '["CalcError", "InputError"]')
    gate = adopted(project, source, head)
    gate.edit("empty", "rejection", "")
    before = gate.files()
    gate.configure(head.replace("InputError", "InputErorr"))
    for report in (gate.update(), gate.check(), gate.parity()):
        assert (report.exit_code, "`InputError`" in report.findings[0].fix) == (2, True)
    assert gate.files() == before


def test_a_listed_type_that_hides_nothing_or_is_no_longer_raised_is_let_be(project):
    gate = classified(project)
    gate.configure(HEAD.replace('["CalcError"]', '["CalcError", "LibraryError"]'))
    assert gate.check().verdict == "green"
    project.write("calc/more.py", "class LibraryError(Exception): ...\ndef f(): raise OSError")
    assert gate.check().verdict == "green"


def test_a_misspelt_helper_is_refused_if_it_would_drop_entries(project):
    head = 'sources = ["calc/"]\nhelpers = ["complain"]'
    gate = adopted(project, PARSER, head)
    gate.configure(head.replace("complain", "complian"))
    assert codes(gate.update()) == ["bad-config"]


def test_guard_and_parses_may_be_commands(project):
    guard = 'test \\"$TRUEGREEN_TRIGGER $(cat)\\" != \\"1 [0]\\" || { echo empty input; exit 4; }'
    checks = f'guard = {{ command = "{guard}", rejects = [4] }}\n'
    checks += 'parses = { command = ["grep", "-qv", "?"], rejects = [1] }'
    gate = adopted(project, CALC, HEAD + checks)
    assert gate.classify("empty", "rejection", trigger="1", guard_values=[0]).verdict == "done"
    missed = gate.classify("empty", "rejection", trigger="1", guard_values=[1])
    malformed = gate.classify("not a number", "rejection", trigger="?")
    assert (codes(missed), codes(malformed)) == (["trigger-missed"], ["trigger-malformed"])
    gate.configure(HEAD + 'guard = { command = "true" }')
    assert codes(gate.check()) == ["bad-config"]


APP = """
from calc import CalcError, evaluate

def app(environ, start_response):
    open("seen", "w").write(environ["QUERY_STRING"])
    status, text = "200 OK", environ["PATH_INFO"][1:]
    try:
        evaluate(text)
    except CalcError:
        HANDLER
    start_response("400 Bad Request" if len(text) > 3 else status, [])
    return [b"no"]
"""
SERVED = HEAD.replace('call = "calc:evaluate"', 'app = "web:app"')


def test_params_take_values_from_the_environment_and_a_trigger_does_not(project, monkeypatch):
    project.write("web.py", APP.replace("HANDLER", "pass"))
    own = 'params = { a = ["${ONE}"], q = "${trigger}" }'
    more = f'params.t = "${{ONE}}s"\nendpoints.q = {{ path = "/{{trigger}}", {own} }}'
    gate = adopted(project, CALC, SERVED + more)
    gate.edit("not a number", "rejection", "${ONE}")
    assert codes(gate.check()) == ["bad-config"]
    monkeypatch.setenv("ONE", "17")
    gate.check()
    assert project.read("seen") == "t=17s&a=17&q=%24%24%7BONE%7D"


@pytest.mark.parametrize(
    ("handler", "expected"),
    [
        ("pass", ["trigger-missed"]),
        ("print('words are fine too')", ["trigger-missed"]),
        ("text = text.lower()", ["trigger-ambiguous"]),
        ("status = '400 Bad Request'", []),
    ],
)
def test_an_error_that_an_app_swallows_is_not_reached(project, handler, expected):
    project.write("web.py", APP.replace("HANDLER", handler))
    gate = adopted(project, CALC, SERVED + 'endpoints.q.path = "/{trigger}"')
    gate.edit("not a number", "rejection", "words")
    assert codes(gate.check()) == expected


@pytest.mark.parametrize("callers", [["Lower"], []])
def test_a_catalogue_in_the_format_of_cerberus_is_taken_over_whole(project, callers):
    project.write("lib/a.go", GO)
    gate = Gate(project, head='sources = ["lib/"]')
    gate.update()
    [own] = gate.entries()
    gate.shards()[0].unlink()
    claim = {"class": "internal", "rationale": "only wraps"}
    evidence = {"guard": ["past returning if err != nil"], "callers": callers}
    project.write(
        "rejections/lib__a.go.json", json.dumps({"entries": [own | claim | {"evidence": evidence}]})
    )
    gate.configure('sources = ["go.go"]')
    project.write("go.go", 'package m\nimport "errors"\nvar E = errors.New("other")')
    assert (codes(gate.update()), list(gate.files())) == (["no-sites"], ["lib__a.go.json"])
    gate.configure('sources = ["lib/"]')
    assert codes(gate.update(), "note") == []
    assert (gate.entries(), list(gate.files())) == ([own | claim], ["lib+a.go.json"])
    gate.replace("func Lower", 'func More() { errorf("") }\nfunc Lower', "lib/a.go")
    assert "evidence-moved" in codes(gate.check())


def test_a_catalogue_of_release_0_1_0_is_green_and_stays_as_it_is(project):
    shutil.copytree(Path(__file__).parent / "release_0_1_0", project.root, dirs_exist_ok=True)
    config = api.load_config(project.root)
    assert api.check_rejections(config).verdict == api.check_parity(config).verdict == "green"
    report = api.update_rejections(config)
    assert (report.counts["written"], report.findings) == (0, [])
    assert report.extra["classes"] == {
        "rejection": 3,
        "divergence": 0,
        "internal": 2,
        "unclassified": 1,
    }
