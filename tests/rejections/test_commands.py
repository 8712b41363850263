import datetime as dt
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.catalogue import CALC, HEAD, Gate, adopted, classified, codes
from truegreen import api
from truegreen.debts.rule import today

EXAMPLE = Path(__file__).parents[2] / "examples/calc"


def test_the_worked_example_prints_what_its_page_shows(project):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    steps = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", project.read("README.md"), re.MULTILINE)
    assert len(steps) == 12
    for command, shown in steps:
        options = {"cwd": project.root, "env": os.environ | {"PATH": path}, "text": True}
        done = subprocess.run(command, shell=True, capture_output=True, **options)
        assert done.returncode == ("rejections: red" in shown), done.stdout + done.stderr
        for line in shown.splitlines():
            assert line in done.stdout


def test_scan_needs_no_config(project):
    project.write("calc/__init__.py", CALC)
    result = project.json("rejections", "scan", "calc", "--prefix", "unknown")
    (site,) = result.report["sites"]
    assert (result.exit_code, result.report["verdict"], site["line"]) == (0, "done", 15)
    assert re.fullmatch(r"calc/__init__.py:convert#[0-9a-f]{8}", site["site"])
    assert site["evidence"]["guard"][0] in project.run("rejections", "scan").stdout
    assert project.json("rejections", "scan", "gone").exit_code in (2, 3)


def test_scan_reads_a_path_in_a_head_as_that_head(project):
    Gate(project)
    project.write("calc/other.py", 'def f():\n    raise KeyError("not ours")\n')
    project.write("tool.py", 'def f():\n    raise KeyError("outside")\n')

    def heads(*paths, cwd="."):
        return [
            s["head"] for s in project.json("rejections", "scan", *paths, cwd=cwd).report["sites"]
        ]

    assert heads() == heads("__init__.py", cwd="calc") == ["calc"] * 4
    assert heads("calc/other.py", "tool.py") == [None]


@pytest.mark.parametrize(
    ("site", "kind", "options", "code"),
    [
        ("calc/__init__.py:17", "rejection", {"trigger": "1"}, "trigger-missed"),
        ("calc/__init__.py:17", "rejection", {"trigger": "y", "issue": 1}, "bad-entry"),
        ("calc/__init__.py:17", "divergence", {"trigger": "-1"}, "bad-entry"),
        ("calc/__init__.py:17", "internal", {}, "bad-entry"),
        ("calc/__init__.py:17", "internal", {"rationale": "so", "also": True}, "bad-entry"),
        ("calc/other.py:17", "rejection", {"trigger": "y"}, "unknown-site"),
        ("calc/__init__.py:16", "rejection", {"trigger": "y"}, "unknown-site"),
        ("calc/__init__.py:convert", "rejection", {"trigger": "y"}, "unknown-site"),
    ],
)
def test_classify_writes_nothing_that_is_wrong(project, site, kind, options, code):
    gate = classified(project)
    before = gate.files()
    report = gate.call(api.classify_rejection, site, kind, **options)
    assert (report.verdict, codes(report), gate.files()) == ("refused", [code], before)


def test_classify_never_resets_a_date_or_raises_the_ceiling(project):
    gate = classified(project)
    long_ago = str(today() - dt.timedelta(80))
    gate.diverge("plus", "+1", since=long_ago)
    gate.classify("plus", "divergence", trigger="+2", issue="GAP-1")
    assert gate.entry("plus")["since"] == long_ago
    site = gate.entry("not a number")["site"]
    project.run(
        "rejections", "classify", site, "--as=divergence", "--trigger=-1", "--issue=7", "--also"
    )
    debt = {
        "class": "divergence",
        "trigger_query": "-1",
        "tracking_issue": 7,
        "since": str(today()),
    }
    assert gate.entry("not a number")["also"] == [debt]
    assert "ceiling-exceeded" in codes(gate.check())
    gate.classify("not a number", "rejection", trigger="-1")
    entry = gate.entry("not a number")
    assert entry["trigger_query"] == "x"
    assert entry["also"] == [{"class": "rejection", "trigger_query": "-1"}]


TESTS = """
import pytest
import calc
from calc import CalcError, evaluate

@pytest.mark.parametrize("text", ["long word", "x", "+1"])
def test_rejected(text):
    with pytest.raises(CalcError):
        evaluate(text)

def test_patched(monkeypatch):
    convert = calc.convert
    monkeypatch.setattr(calc, "convert", lambda text, kind: convert(text, "float"))
    with pytest.raises(CalcError):
        evaluate("1")
"""


@pytest.mark.parametrize("arguments", [[], ["-n", "2"]])
def test_harvest_keeps_the_shortest_input_that_reaches_a_site_by_itself(project, arguments):
    gate = Gate(project)
    project.write("test_calc.py", TESTS)
    project.write("conftest.py", "import calc\n")
    gate.update()
    gate.edit("plus", "rejection", "+mine")
    result = project.run("rejections", "harvest", "--json", "--", *arguments)
    assert (result.exit_code, result.report["counts"]["harvested"]) == (0, 1)
    assert result.codes("note") == ["disagreement-kept", "harvested", "not-harvested"]
    triggers = {each["message"]: each.get("trigger_query") for each in gate.entries()}
    assert {k: v for k, v in triggers.items() if v} == {
        "not a number: {}": "x",
        "leading plus": "+mine",
    }


@pytest.mark.parametrize("tests", ["", "def test_nothing(): pass", TESTS + "import gone"])
def test_a_harvest_that_saw_no_call_is_unmeasured(project, tests):
    gate = Gate(project)
    project.write("test_calc.py", tests)
    report = gate.call(api.harvest_rejections)
    assert (report.verdict, codes(report), gate.files()) == (
        "unmeasured",
        ["harvest-incomplete"],
        {},
    )


def test_harvest_watches_a_class_without_changing_what_it_is(project):
    source = CALC + "class Number:\n    def __init__(self, text):\n        evaluate(text)\n"
    gate = Gate(project, source, HEAD.replace("calc:evaluate", "calc:Number"))
    test = "from calc import Number\ndef test():\n    assert isinstance(Number('1'), Number)\n"
    project.write("test_number.py", test + "    Number('x')\n")
    assert gate.call(api.harvest_rejections).counts["harvested"] == 1


STORE = """
class CalcError(Exception): ...

class Store:
    def __init__(self):
        self.names = set()

    def run(self, verb, name):
        if verb == "add" and name in self.names:
            raise CalcError("it exists")
        self.names.add(name)

def evaluate(script):
    store = Store()
    for line in script.split(";"):
        store.run(*line.split())

def as_trigger(store, verb, name):
    return f"{verb} {name}"
"""


def test_harvest_finds_the_earlier_calls_that_an_error_needs(project):
    watch = 'harvest = { watch = "calc:Store.run", trigger = "calc:as_trigger", separator = ";" }'
    gate = Gate(project, STORE, HEAD + watch)
    test = "import calc\ndef test():\n    s = calc.Store()\n    for n in 'abcb': s.run('add', n)\n"
    project.write("test_store.py", test)
    report = gate.call(api.harvest_rejections)
    assert codes(report, "note") == ["harvested", "tests-failed"]
    assert gate.entry("exists")["trigger_query"] == "add b;add b"
    assert gate.check().verdict == "green"


@pytest.mark.parametrize("subject", ["gone:evaluate", "calc:evaluate"])
def test_classify_keeps_a_good_trigger_when_the_new_one_gets_no_answer(project, subject):
    gate = classified(project)
    gate.configure(HEAD.replace("calc:evaluate", subject))
    before = gate.files()
    report = gate.classify("not a number", "rejection", trigger="²")
    assert (report.exit_code, codes(report), gate.files()) == (3, ["hard-error"], before)


def test_classify_without_a_subject_writes_a_claim_that_check_will_not_pass(project):
    gate = adopted(project, CALC, 'sources = ["calc/"]')
    report = gate.classify("not a number", "rejection", trigger="x")
    assert (report.verdict, codes(report, "note")) == ("done", ["hard-error"])
    assert gate.check().verdict == "unmeasured"


def test_a_site_may_be_named_from_the_working_directory(project):
    gate = adopted(project, CALC)
    project.write("__init__.py", "")
    key = gate.entry("not a number")["site"]
    for at, name in enumerate(["__init__.py:17", f"{project.root}/calc/__init__.py:17", key]):
        options = ["--as=rejection", f"--trigger=x{at}"]
        assert project.run("rejections", "classify", name, *options, cwd="calc").exit_code == 0
        assert gate.entry(key)["trigger_query"] == f"x{at}"


@pytest.mark.parametrize(
    ("fault", "said", "line"),
    [
        ("contrl = '1'", "unknown key `rejections.heads.second.contrl`", 16),
        ("prefix = 1", "rejections.heads.second.prefix: expected", 16),
        ("endpoints.a = {}\nendpoints.b.path = 1", "heads.second.endpoints.b.path: expected", 17),
        ("reset = 'POST /reset'", "rejections.heads.second: a `reset` that is a request", 10),
    ],
)
def test_a_fault_in_the_config_names_its_head(project, fault, said, line):
    gate = Gate(project, head=f"{HEAD}[rejections.heads.second]{HEAD}{fault}")
    (finding,) = gate.check().findings
    assert said in finding.message
    assert (finding.code, finding.line) == ("bad-config", line)


def test_harvest_says_when_pytest_is_missing(project):
    project.write("pytest.py", "raise SystemExit('No module named pytest')")
    (finding,) = Gate(project).call(api.harvest_rejections).findings
    assert (finding.outcome, "installed" in finding.fix) == ("unmeasured", True)


def test_scan_reads_go_that_gofmt_has_not_laid_out(project):
    source = """
        package m
        import "errors"
        const (first = "one"; second = "two")
        var (a = errors.New(first); b = errors.New(second) )
        var (c = errors.New("three")
            d = errors.New(`
        var (x = 1)
        `)
        )
    """
    project.write("m.go", source)
    sites = api.scan_rejections(api.load_config(project.root)).extra["sites"]
    found = [(each["line"], each["message"].strip()) for each in sites]
    assert found == [(4, "one"), (4, "two"), (5, "three"), (6, "var (x = 1)")]
