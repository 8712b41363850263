"""What `harvest` replays, and what it makes of a run that goes wrong."""

import pytest

from tests.support.catalogue import CALC, HEAD, Gate, adopted, codes
from truegreen import api

SUBJECT = 'subject = { call = "calc:evaluate" }'
WATCH = 'harvest.watch = "calc:evaluate"\n'
TESTS = """
import calc, pytest

def test_rejected():
    for text in ("+1", "x"):
        with pytest.raises(calc.CalcError):
            calc.evaluate(text)
"""


@pytest.fixture(autouse=True)
def _tests(project, monkeypatch):
    project.write("test_calc.py", TESTS)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def harvest(gate):
    report = gate.call(api.harvest_rejections)
    return report, sorted(filter(None, (each.get("trigger_query") for each in gate.entries())))


def test_no_test_is_run_while_a_source_is_broken(project):
    gate = Gate(project)
    project.write("calc/broken.py", "def (:\n")
    project.write("conftest.py", "open('ran', 'w').close()")
    assert codes(harvest(gate)[0]) == ["unparsable-source"]
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize("head", [WATCH, 'subject = { command = "true", rejects = [1] }'])
def test_a_harvest_needs_a_subject_and_a_function_to_watch(project, head):
    report, _ = harvest(Gate(project, head=f'sources = ["calc/"]\n{head}'))
    assert (report.verdict, codes(report)) == ("refused", ["bad-config"])


def test_a_run_that_is_cut_short_is_unmeasured_and_keeps_what_it_saw(project):
    project.write("test_calc.py", f"{TESTS}\ndef test_stop():\n    pytest.exit('stop')\n")
    report, triggers = harvest(Gate(project))
    assert (report.exit_code, codes(report), triggers) == (3, ["harvest-incomplete"], ["+1", "x"])


def test_a_trigger_function_that_fails_on_one_call_leaves_the_harvest_unmeasured(project):
    project.write("adapter.py", "def as_trigger(text): return {'x': 'x'}[text]")
    project.write("test_calc.py", f"{TESTS}\ndef test_failing():\n    assert False\n")
    report, triggers = harvest(Gate(project, head=HEAD + 'harvest.trigger = "adapter:as_trigger"'))
    assert (report.exit_code, codes(report), triggers) == (3, ["harvest-incomplete"], ["x"])
    assert "tests-failed" in codes(report, "note")


def test_a_subject_that_is_down_ends_the_replay(project):
    report, triggers = harvest(Gate(project, head=HEAD.replace("calc:", "gone:") + WATCH))
    assert (report.exit_code, triggers) == (3, [])
    assert [each.code for each in report.findings] == ["hard-error"]


def test_what_someone_writes_while_the_tests_run_is_kept(project):
    gate = adopted(project, CALC)

    def progress(step):
        if step == "running the tests":
            gate.edit("plus", "rejection", "+mine")

    assert gate.call(api.harvest_rejections, progress=progress).counts["harvested"] == 1
    assert gate.entry("plus")["trigger_query"] == "+mine"


def test_a_subject_with_nothing_to_replay_is_not_started(project):
    subject = 'subject = { app = "gone:app", headers = { X = "${NOT_SET_ANYWHERE}" } }'
    head = f'{HEAD.replace(SUBJECT, subject)}{WATCH}endpoints.q.path = "/{{trigger}}"'
    project.write("test_calc.py", "import calc\ndef test():\n    calc.evaluate('1')\n")
    assert harvest(Gate(project, head=head))[0].verdict == "done"


LOGGING = """
def app(environ, start_response):
    with open("asked", "a") as log:
        print(environ["PATH_INFO"], file=log)
    start_response("200 OK", [])
    return []
"""


def test_an_open_sites_input_goes_once_to_each_endpoint_the_default_first(project):
    project.write("web.py", LOGGING)
    endpoints = 'endpoint = "b"\nendpoints = { a.path = "/a/{trigger}", b.path = "/b/{trigger}" }'
    head = HEAD.replace(SUBJECT, 'subject.app = "web:app"') + WATCH + endpoints
    gate = adopted(project, CALC, head)
    gate.edit("plus", "internal", rationale="so")
    gate.configure(f'{head}\n[rejections.heads.other]\nsources = ["calc/"]')
    assert codes(harvest(gate)[0], "note") == ["not-harvested"]
    assert project.read("asked").split() == ["/b/x", "/a/x"]
