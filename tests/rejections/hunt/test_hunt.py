"""What `hunt` finds, and what it makes of backends that misbehave."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from tests.support.catalogue import CALC, HEAD, Gate, adopted, classified, codes
from tests.support.project import COMMAND, wait_until
from tests.support.tools import require
from truegreen import api

REFERENCE = 'reference = { call = "builtins:int", rejects = ["ValueError"] }'
FAITHFUL = """
class CalcError(Exception):
    pass


def evaluate(text):
    BEFORE
    try:
        return int(text)
    except ValueError:
        raise CalcError("not a number") from None
"""
LOGGING = FAITHFUL.replace("BEFORE", "print(ascii(text), file=open('log', 'a'))")


def hunt(gate, inputs=600, **options):
    return gate.call(api.hunt_rejections, inputs=inputs, **options)


def found(report, code):
    return [each for each in report.findings if each.code == code]


def faithful(project, before="pass", head=HEAD):
    return Gate(project, FAITHFUL.replace("BEFORE", before), head)


def test_it_reports_each_wrong_site_once_with_a_shrunk_input_and_writes_nothing(project):
    Gate(project)
    project.write("test_calc.py", 'CASES = ["+123456", "1_000_000"]')
    result = project.json("rejections", "hunt", "--inputs", 600)
    plus, number = result.findings()
    assert (result.exit_code, result.codes()) == (1, ["wrong-rejection"] * 2)
    assert (plus["line"], plus["site"].partition("#")[0]) == (9, "calc/__init__.py:evaluate")
    assert (plus["trigger"][0], len(plus["trigger"]), len(number["trigger"])) == ("+", 2, 2)
    assert int(plus["trigger"]) is not None and not number["trigger"].isdigit()
    assert result.report["summary"].endswith("3 of 4 sites reached")
    assert [each["reached"] for each in result.report["sites"]] == [True, True, False, True]
    assert not (project.root / "rejections").exists()


def test_a_faithful_subject_is_done_and_not_green(project):
    report = hunt(faithful(project))
    assert (report.verdict, report.findings, report.counts["inputs"]) == ("done", [], 600)


def test_a_head_with_one_side_is_named_as_left_out(project):
    gate = faithful(project, head=HEAD + '[rejections.heads.lone]\nsources = ["calc/"]')
    assert "lone not hunted" in hunt(gate, 5).summary


def test_words_and_numbers_of_a_guard_lead_to_its_site(project):
    before = "if text.endswith('48213') or len(text) > 77: raise CalcError('odd')"
    gate = faithful(project, f"{before}\n    if len(text) > 60: raise CalcError('long')")
    assert len(found(hunt(gate, 6000), "wrong-rejection")) == 2


def test_a_seed_gives_the_same_inputs_in_the_same_order(project):
    Gate(project, LOGGING)
    logs = []
    for number, seed in enumerate((5, 5, 6)):
        options = {"env": {"PYTHONHASHSEED": str(number)}}
        project.run("rejections", "hunt", "--inputs", 700, "--seed", seed, **options)
        logs.append(project.read("log"))
        (project.root / "log").unlink()
    assert logs[0] == logs[1] != logs[2]


def test_the_time_ends_the_search(project):
    assert hunt(faithful(project), inputs=None, time="300ms").verdict == "done"


def test_the_corpus_is_tried_and_skipped_input_goes_to_neither_side(project):
    head = HEAD.replace("builtins:int", "calc:evaluate").replace("ValueError", "CalcError")
    gate = Gate(project, LOGGING, head + "hunt.skip = ['7']")
    project.write("lines.txt", b"\xef\xbb\xbffirst\r\n\r\nsecond\r\nwith 7\r\n")
    project.write("folder/deep/one", "two\nlines\n")
    report = hunt(gate, corpus=["lines.txt", "folder"])
    sent = project.read("log").splitlines()
    assert [sent.count(ascii(each)) for each in ("first", "second", "two\nlines")] == [2, 2, 2]
    assert not [line for line in sent if "7" in eval(line)]
    assert report.counts["skipped"] > 0


@pytest.mark.parametrize(
    ("arguments", "config", "code"),
    [
        (["--corpus", "gone"], HEAD, "unreadable-file"),
        (["--corpus", "empty"], HEAD, "bad-usage"),
        (["--time", "soon"], HEAD, "bad-usage"),
        (["--inputs", "0"], HEAD, "bad-usage"),
        ([], HEAD + "hunt.skip = ['(']", "bad-config"),
        ([], HEAD.replace(REFERENCE, ""), "bad-config"),
    ],
)
def test_bad_usage_is_refused(project, arguments, config, code):
    Gate(project, head=config)
    project.write("empty", "")
    result = project.json("rejections", "hunt", *arguments)
    assert (result.exit_code, result.codes()) == (2, [code])


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("[][0]", "IndexError"),
        ("__import__('os')._exit(9)", "exited with code 9"),
        ("__import__('time').sleep(99)", "no answer within"),
        ("bytearray(2**33)", "MemoryError"),
    ],
)
def test_a_crash_costs_one_input_and_the_hunt_goes_on(project, fault, said):
    before = f"if text == 'boom': {fault}\n    if text == '+5': raise CalcError('plus')"
    gate = faithful(project, before)
    project.write("corpus", "boom\n+5\n")
    report = hunt(gate, 60, corpus=["corpus"], timeout="1s")
    [crash], [wrong] = found(report, "subject-crashed"), found(report, "wrong-rejection")
    assert (crash.trigger, crash.outcome, wrong.trigger) == ("boom", "fail", "+5")
    assert said in crash.details[0].text
    assert crash.line == (6 if said in ("IndexError", "MemoryError") else None)


def test_a_slow_answer_is_no_hang(project):
    gate = faithful(project, "if text == 'slow': __import__('time').sleep(1.6)")
    report = hunt(gate, 3, timeout="20s", corpus=[project.write("corpus", "slow")])
    assert (report.verdict, codes(report, "note")) == ("done", ["not-reproduced"])


def test_input_that_the_reference_does_not_answer_is_no_evidence(project):
    project.write(
        "oracle.py", "def read(text): return {'1': 1}[text] if text != 'x' else int(text)"
    )
    source = CALC.replace("    if not text:", "    assert text != '2'\n    if not text:")
    gate = Gate(project, source, HEAD.replace("builtins:int", "oracle:read"))
    report = hunt(gate, 200, corpus=[project.write("corpus", "x\n2")])
    assert (report.verdict, report.findings, report.counts["unanswered"]) == ("done", [], 198)


def test_a_reference_whose_rejects_never_fits_is_unmeasured(project):
    report = hunt(faithful(project, head=HEAD.replace("ValueError", "ValueErr")), 100)
    [finding] = report.findings
    assert (report.exit_code, finding.code) == (3, "hard-error")
    assert any("ValueError" in each.text for each in finding.details)


def test_a_function_named_with_a_dot_gets_the_right_form(project):
    [finding] = hunt(faithful(project, head=HEAD.replace("builtins:int", "json.loads"))).findings
    assert finding.details[0].text.endswith("write module:function")


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ('control = "1"', 'control = "x"', "control-failed"),
        ("builtins:int", "gone:read", "control-failed"),
        (
            'builtins:int", rejects = ["ValueError"] }\ncontrol = "1"',
            'a:b", rejects = ["E"] }',
            "hard-error",
        ),
        (
            'builtins:int", rejects = ["ValueError"] }\ncontrol = "1"',
            'math:sqrt", rejects = ["TypeError"] }',
            "control-failed",
        ),
    ],
)
def test_a_side_that_does_not_work_is_unmeasured(project, old, new, code):
    report = hunt(Gate(project, head=HEAD.replace(old, new)), 100)
    assert (report.exit_code, set(codes(report))) == (3, {code})


def test_without_a_control_the_first_input_that_both_accept_serves(project):
    report = hunt(Gate(project, head=HEAD.replace('control = "1"', "")), 2000)
    assert set(codes(report)) == {"wrong-rejection"}


STATEFUL = """
seen = []
def clear(): seen.clear()
"""


def test_a_rejection_that_needs_earlier_input_is_not_red(project):
    before = "seen.append(text)\n    if 'x' in seen and text != '1': raise CalcError('sulking')"
    source = FAITHFUL.replace("BEFORE", before) + STATEFUL
    gate, corpus = Gate(project, source), [project.write("corpus", "x\n2\n")]
    report = hunt(gate, 100, corpus=corpus)
    assert (report.verdict, codes(report, "note")) == ("done", ["not-reproduced"])
    gate.configure(HEAD.replace('evaluate" }', 'evaluate", reset = "calc:clear" }'))
    assert hunt(gate, 100, corpus=corpus).findings == []


def test_a_subject_that_an_input_breaks_is_started_again(project):
    before = "seen.append(text)\n    if 'x' in seen: raise CalcError('broken')"
    gate = Gate(project, FAITHFUL.replace("BEFORE", before) + STATEFUL)
    report = hunt(gate, 100, corpus=[project.write("corpus", "x\n2\n")])
    assert (report.verdict, report.findings) == ("done", [])


def test_wrong_acceptances_are_one_note(project):
    report = hunt(faithful(project, "if text.isalpha(): return 0"))
    [note] = report.findings
    assert (report.verdict, note.code, note.trigger.isalpha()) == ("done", "wrong-acceptance", True)
    assert f"accepts {report.counts['wrong_acceptances']} inputs" in note.message


def test_a_divergence_excuses_its_own_site_only(project):
    report = hunt(classified(project), corpus=[project.write("corpus", "+2\n-2")])
    outcomes = [(each.line, each.outcome) for each in report.findings if each.line]
    assert outcomes == [(9, "xfail"), (17, "fail")]


def test_an_internal_site_is_red_if_well_formed_input_is_rejected_there(project):
    gate = faithful(project)
    gate.update()
    gate.edit("not a number", "internal", rationale="callers pass digits")
    [finding] = hunt(gate).findings
    assert (finding.code, finding.outcome, finding.line) == ("internal-reached", "fail", 10)
    gate.configure(HEAD + 'parses = "builtins:int"')
    assert hunt(gate, 200).findings == []


HELPED = """
class CalcError(Exception):
    pass


def fail(message):
    raise CalcError(f"calc: {message}")


def read(text):
    if text.startswith("+"):
        fail("leading plus")
    try:
        return int(text)
    except ValueError:
        fail("no number")


def evaluate(text):
    try:
        return read(text)
    except CalcError as error:
        raise CalcError(f"cannot evaluate: {error}") from error
"""


def test_neither_a_helper_nor_a_wrapper_is_blamed(project):
    gate = adopted(project, HELPED, HEAD + 'helpers = ["fail"]')
    for message in ("calc: {}", "cannot evaluate"):
        gate.edit(message, "internal", rationale="it only passes an error on")
    report = hunt(gate, corpus=[project.write("corpus", "+1")])
    assert [(each.code, each.line) for each in report.findings] == [("wrong-rejection", 11)]


CATCH_ALL = """
class CalcError(Exception):
    pass


def read(text):
    if text.startswith("+"):
        raise ValueError("leading plus")
    if text.startswith("-"):
        raise ValueError("leading minus")
    return int(text)


def evaluate(text):
    try:
        return read(text)
    except ValueError as error:
        raise CalcError(str(error))
"""


def test_a_site_that_passes_errors_on_says_how_to_see_behind_it(project):
    gate, corpus = Gate(project, CATCH_ALL), [project.write("corpus", "+1\n-1")]
    [merged] = hunt(gate, 20, corpus=corpus).findings
    assert "add their types to `errors`" in merged.fix
    gate.configure(HEAD.replace('["CalcError"]', '["CalcError", "ValueError"]'))
    apart = hunt(gate, 20, corpus=corpus).findings
    assert [(each.line, "`errors`" in each.fix) for each in apart] == [(7, False), (9, False)]


APP = """
from urllib.parse import unquote
from calc import CalcError, evaluate

def app(environ, start_response):
    text = unquote(environ["QUERY_STRING"][2:])
    assert text != "boom"
    if text == "die":
        __import__("os")._exit(1)
    try:
        status, body = "200 OK", evaluate(text if environ["PATH_INFO"] == "/b" else str(int(text)))
    except (CalcError, ValueError) as error:
        status, body = "400 Bad Request", error
    start_response("404 Not Found" if text == "lost" else status, [])
    return [str(body).encode()]

if __name__ == "__main__":
    import os, wsgiref.simple_server as server
    server.make_server("127.0.0.1", int(os.environ["PORT"]), app).serve_forever()
"""


@pytest.mark.parametrize("subject", ['app = "web:app"', f'serve = "{sys.executable} web.py"'])
def test_each_endpoint_of_an_http_subject_is_hunted_and_it_is_revived(project, subject):
    project.write("web.py", APP)
    endpoints = "".join(f'endpoints.{x} = {{ path = "/{x}?q={{trigger}}" }}\n' for x in "ab")
    head = HEAD.replace('call = "calc:evaluate"', subject) + f'endpoint = "a"\n{endpoints}'
    corpus = [project.write("corpus", "lost\nboom\ndie\n+1\n")]
    report = hunt(Gate(project, head=head), 12, corpus=corpus)
    assert {each.trigger for each in found(report, "subject-crashed")} == {"boom", "die"}
    assert ("+1", "b", 9) in [
        (x.trigger, x.endpoint, x.line) for x in found(report, "wrong-rejection")
    ]


def test_a_remote_url_is_refused_before_anything_is_sent(project, monkeypatch):
    monkeypatch.setattr("truegreen.http.url_target.is_loopback", lambda host: False)
    remote = 'reference = { url = "http://127.0.0.1:1", endpoints.q.path = "/{trigger}" }'
    report = hunt(Gate(project, LOGGING, HEAD.replace(REFERENCE, remote)))
    assert (codes(report), (project.root / "log").exists()) == (["remote-target"], False)


GO = """
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

func unit(name string) error {
	switch name {
	case "ms", "s", "m":
		return nil
	}
	return fmt.Errorf("unknown unit %q", name)
}

func parse(text string) error {
	amount, name, ok := strings.Cut(text, " ")
	number, err := strconv.Atoi(amount)
	if !ok || err != nil {
		return errors.New("expected an amount and a unit")
	}
	if number == 4711 && len(os.Args) == 1 {
		return errors.New("the amount is reserved")
	}
	return unit(name)
}

func main() {
	text, _ := io.ReadAll(os.Stdin)
	if err := parse(string(text)); err != nil {
		fmt.Println(fmt.Errorf("duration: %w", err))
		os.Exit(3)
	}
}
"""


def test_a_planted_bug_in_a_go_command_is_found(project):
    project.write("main.go", GO)
    project.write("main_test.go", 'package main\nvar cases = []string{"15 ms", `2 h`}')
    subprocess.run([require("go"), "build", "-o", "d", "main.go"], cwd=project.root, check=True)
    project.write(
        "truegreen.toml",
        """
        [rejections.heads.duration]
        sources = ["main.go"]
        subject = { command = "./d", rejects = [3] }
        reference = { command = ["./d", "reference"], rejects = [3] }
        control = "1 s"
        """,
    )
    result = project.json("rejections", "hunt", "--inputs", 400, "--time", "5m")
    [finding] = result.findings()
    assert (finding["code"], finding["line"]) == ("wrong-rejection", 27)
    assert finding["trigger"].startswith("4711 ")
    assert result.report["summary"].endswith("4 of 4 sites reached")


def test_ctrl_c_reports_what_was_found_after_progress_on_a_terminal(project):
    Gate(project)
    ours, theirs = pty.openpty()
    command = [*COMMAND, "rejections", "hunt", "--json", "--time", "10m"]
    with subprocess.Popen(
        command,
        cwd=project.root,
        env=os.environ | {"TERM": "xterm"},
        stdout=subprocess.PIPE,
        stderr=theirs,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        try:
            wait_until(lambda: b"sites reached, 2 found" in os.read(ours, 65536), 120)
        finally:
            child.send_signal(signal.SIGINT)
        report = json.loads(child.stdout.read())
    os.close(ours), os.close(theirs)
    assert (child.returncode, report["summary"].endswith("; interrupted")) == (1, True)
    assert [x["code"] for x in report["findings"] if x["line"]] == ["wrong-rejection"] * 2
