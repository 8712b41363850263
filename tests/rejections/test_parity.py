import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from tests.support.catalogue import CALC, HEAD, adopted, classified, codes, verdicts
from truegreen.rejections.backends.requests import build_request
from truegreen.rejections.settings import EndpointSettings
from truegreen.report import render

REFERENCE = 'reference = { call = "builtins:int", rejects = ["ValueError"] }'
SUBJECT = 'subject = { call = "calc:evaluate" }'


def against(project, reference, trigger="x", more=""):
    gate = adopted(project, CALC, HEAD.replace(REFERENCE, f"reference = {reference}") + more)
    gate.edit("not a number", "rejection", trigger)
    return gate


@pytest.mark.parametrize(
    ("kind", "trigger", "verdict", "overall"),
    [
        ("rejection", "+x", "parity", "green"),
        ("rejection", "+1", "wrong_rejection", "red"),
        ("rejection", "1", "stale_catalogue", "red"),
        ("divergence", "+1", "divergence_confirmed", "green"),
        ("divergence", "1", "divergence_resolved", "red"),
        ("divergence", "+x", "divergence_closed", "red"),
        ("rejection", "²", "hard_error", "unmeasured"),
        ("divergence", "²", "hard_error", "unmeasured"),
    ],
)
def test_every_verdict(project, kind, trigger, verdict, overall):
    gate = classified(project)
    gate.diverge("plus", trigger) if kind == "divergence" else gate.edit("plus", kind, trigger)
    report = gate.parity()
    assert (report.verdict, verdicts(report)[trigger]) == (overall, verdict)
    assert [each.line for each in report.findings] == ([] if verdict == "parity" else [9])


def test_the_json_form_has_one_case_for_each_trigger(project):
    gate = classified(project)
    gate.classify("not a number", "rejection", trigger="-1", also=True)
    result = project.json("rejections", "parity")
    site = gate.entry("not a number")["site"]
    cases = [each["verdict"] for each in result.report["cases"] if each["site"] == site]
    assert (result.exit_code, cases) == (1, ["parity", "wrong_rejection"])
    assert {"title": "reference's answer", "text": "-1"} in result.findings()[0]["details"]


def test_no_cases_or_only_divergences_prove_nothing(project):
    gate = adopted(project, CALC)
    assert (gate.parity().verdict, codes(gate.parity())) == ("unmeasured", ["no-cases"])
    gate.diverge("plus", "+1")
    assert (gate.parity().verdict, codes(gate.parity())) == ("unmeasured", ["no-cases"])


def test_a_head_with_no_cases_is_not_hidden_by_another(project):
    gate = classified(project)
    project.write("other/a.py", "")
    gate.configure(f"{HEAD}[rejections.heads.other]{HEAD.replace('calc/', 'other/')}")
    assert codes(gate.parity()) == ["no-cases"]


def test_an_entry_that_yields_no_case_is_red(project):
    gate = classified(project)
    gate.edit("empty", "rejection")
    assert codes(gate.parity()) == ["bad-entry"]


@pytest.mark.parametrize(
    "change",
    [
        ('control = "1"', ""),
        ('control = "1"', 'control = "+1"'),
        ("builtins:int", "ipaddress:ip_address"),
        ("builtins:int", "gone:away"),
        (REFERENCE, ""),
        (REFERENCE, 'reference = { command = "exit 1", rejects = [1] }'),
        (REFERENCE, 'reference = { command = ["./gone"], rejects = [1] }'),
        ('control = "1"', 'control = "1"\nreset = "false"'),
    ],
)
def test_without_an_accepted_control_nothing_is_parity(project, change):
    gate = classified(project)
    gate.configure(HEAD.replace(*change))
    report = gate.parity()
    assert (report.verdict, codes(report)) == ("unmeasured", ["control-failed"])
    assert set(verdicts(report).values()) == {"hard_error"}


SULKING = """
hurt = []

def evaluate(text):
    if hurt or not text.isdigit():
        hurt.append(text)
        raise ValueError(text)
"""


@pytest.mark.parametrize(
    ("reset", "verdict"), [("", "hard_error"), ("oracle:hurt.clear", "parity")]
)
def test_a_reference_that_a_trigger_breaks_needs_a_reset(project, reset, verdict):
    project.write("oracle.py", SULKING)
    reference = f'{{ call = "oracle:evaluate", rejects = ["ValueError"], reset = "{reset}" }}'
    report = against(project, reference).parity()
    assert verdicts(report) == {"x": verdict}
    assert report.verdict == ("green" if reset else "unmeasured")


def test_an_outage_in_the_middle_ends_the_run_and_withdraws_its_agreements(project):
    gate = classified(project)
    command = (
        "echo >> asked; test -e down && exit 9; read t;"
        " case $t in 1) ;; x) exit 4;; *) touch down; exit 9;; esac"
    )
    gate.replace(
        REFERENCE, f'reference = {{ command = "{command}", rejects = [4] }}', "truegreen.toml"
    )
    gate.edit("empty", "rejection", "x", also=[{"class": "rejection", "trigger_query": ""}])
    report = gate.parity()
    assert codes(report) == ["control-failed", "hard-error"]
    assert (report.counts["hard_error"], project.read("asked").count("\n")) == (4, 4)


@pytest.mark.parametrize(
    ("rejects", "verdict"),
    [
        ("json.JSONDecodeError", "parity"),
        ("json.decoder.JSONDecodeError", "parity"),
        ("ValueError", "parity"),
        ("DecodeError", "hard_error"),
        ("yaml.JSONDecodeError", "hard_error"),
    ],
)
def test_only_a_listed_type_is_a_rejection(project, rejects, verdict):
    gate = against(project, f'{{ call = "json:loads", rejects = ["{rejects}"] }}')
    assert verdicts(gate.parity()) == {"x": verdict}


@pytest.mark.parametrize(
    ("otherwise", "verdict"),
    [
        ("exit 4", "parity"),
        ("sleep 60 & exit 4", "parity"),
        ("exit 0", "wrong_rejection"),
        ("exit 1", "hard_error"),
        ("kill -9 $$", "hard_error"),
        ("sleep 60", "hard_error"),
        ("yes", "hard_error"),
    ],
)
def test_a_command_answers_with_its_exit_code(project, otherwise, verdict):
    command = f"grep -qx 1 && exit; {otherwise}"
    gate = against(project, f'{{ command = "{command}", rejects = [4] }}', "$(touch run)")
    assert verdicts(gate.parity(timeout="1s")) == {"$(touch run)": verdict}
    assert not (project.root / "run").exists()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        query = parse_qs(urlsplit(self.path).query)
        self.server.seen.append((self.command, urlsplit(self.path).path, query))
        is_control = query.get("q", ["1"]) == ["1"]
        self.send_response(200 if is_control and "/shut" not in self.path else self.server.status)
        self.end_headers()
        self.wfile.write(f"you sent {self.headers.get('X-Pass')}".encode())

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.status = [], 400
        server.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


QUERY = 'endpoints.query = { path = "/query", params = { q = "{trigger}" } }\n'


def test_over_http_only_400_and_422_reject(project, server):
    gate = against(project, f'{{ url = "{server.url}" }}', more=QUERY)
    expected = {400: "parity", 422: "parity", 200: "wrong_rejection", 299: "wrong_rejection"}
    for server.status in (*expected, 300, 401, 403, 404, 429, 500, 503):
        assert verdicts(gate.parity()) == {"x": expected.get(server.status, "hard_error")}
    gate.replace("{ url", "{ rejects = [503], url", "truegreen.toml")
    assert gate.parity().verdict == "green"
    server.status = 400
    assert gate.parity().verdict == "unmeasured"


def test_fixed_parameters_and_a_reset_request_are_sent(project, server):
    reference = f'{{ url = "{server.url}", params = {{ time = 5 }}, reset = "POST /reset" }}'
    assert against(project, reference, "a&b=c #", QUERY).parity().verdict == "green"
    sent = ("GET", "/query", {"time": ["5"], "q": ["a&b=c #"]})
    assert server.seen[2:4] == [("POST", "/reset", {}), sent]


def test_each_endpoint_in_use_needs_its_control(project, server):
    more = QUERY + QUERY.replace("query", "shut") + 'endpoint = "query"'
    gate = against(project, f'{{ url = "{server.url}" }}', more=more)
    assert gate.parity().verdict == "green"
    gate.edit("plus", "rejection", "+", endpoint="shut")
    assert verdicts(gate.parity()) == {"x": "parity", "+": "hard_error"}


def test_a_token_from_the_environment_is_sent_and_never_shown(project, server, monkeypatch):
    reference = f'{{ url = "{server.url}", headers = {{ X-Pass = "${{PLANTED}}" }} }}'
    gate = against(project, reference, more=QUERY)
    assert gate.parity().verdict == "refused"
    monkeypatch.setenv("PLANTED", "hunter2hunter2")
    server.status = 200
    text = render(gate.parity(), "json")
    assert "you sent ***" in text and "hunter2" not in text


def test_an_outage_is_unmeasured(project, server):
    gate = against(project, f'{{ url = "{server.url}" }}', more=QUERY)
    server.shutdown()
    server.server_close()
    assert codes(gate.parity()) == ["control-failed"]


APP = """
import json, os
from urllib.parse import parse_qs
from calc import CalcError, evaluate

def app(environ, start_response):
    try:
        status, body = "200 OK", evaluate(parse_qs(environ["QUERY_STRING"]).get("q", [""])[0])
    except CalcError as error:
        status, body = "400 Bad Request", BODY
    start_response(status, [])
    return [json.dumps(body).encode()]

if __name__ == "__main__":
    from wsgiref.simple_server import make_server
    make_server("127.0.0.1", int(os.environ["PORT"]), app).serve_forever()
"""


@pytest.mark.parametrize(
    ("subject", "body"),
    [
        ('app = "web:app"', '"no"'),
        ('app = "web:app"', "str(error)"),
        ('serve = "python web.py"', '{"errors": [str(error)]}'),
    ],
)
def test_an_http_subject_reaches_its_sites(project, subject, body):
    project.write("web.py", APP.replace("BODY", body))
    source = CALC.replace("not a number", "not a “number”")
    gate = adopted(project, source, HEAD.replace(SUBJECT, f"subject = {{ {subject} }}") + QUERY)
    gate.edit("not a", "rejection", "x")
    assert (gate.check().verdict, gate.parity().verdict) == ("green", "green")
    gate.edit("not a", "rejection", "+x")
    assert codes(gate.check()) == ["trigger-missed"]


def test_a_trigger_stays_in_its_place_in_a_request():
    trigger = '../a b?c=d&e="f"\r\n{trigger}é'

    def built(**settings):
        return build_request(EndpointSettings(**settings), trigger, {}, {})

    first, segment = built(path="/v1/{trigger}").target[1:].split("/")
    assert (first, unquote(segment), "?" in segment) == ("v1", trigger, False)
    request = built(json={"q": ["{trigger}"], "n": 1})
    assert (request.method, json.loads(request.body)) == ("POST", {"q": [trigger], "n": 1})
    form = built(method="post", params={"q": "{trigger}", "on": True})
    assert (form.target, parse_qs(form.body.decode())) == ("/", {"q": [trigger], "on": ["true"]})
    assert built(body="{trigger}").body == trigger.encode()


def test_a_missing_control_is_not_taken_for_empty_input(project):
    reference = 'reference = { call = "shlex:split", rejects = ["ValueError"] }'
    head = HEAD.replace(REFERENCE, reference).replace('control = "1"', "")
    gate = adopted(project, CALC.replace('raise CalcError("empty input")', "return 0"), head)
    gate.edit("not a number", "rejection", "'")
    assert codes(gate.parity()) == ["control-failed"]


def test_an_app_is_reset_in_its_own_process(project):
    project.write("oracle.py", SULKING)
    app = APP.replace("calc import CalcError, evaluate", "oracle import evaluate")
    project.write("web.py", app.replace("CalcError", "ValueError").replace("BODY", "0"))
    gate = against(project, '{ app = "web:app", reset = "oracle:hurt.clear" }', more=QUERY)
    assert gate.parity().verdict == "green"


def test_a_reference_that_is_down_does_not_hide_a_trigger_that_is_accepted(project):
    gate = classified(project)
    gate.replace("builtins:int", "gone:away", "truegreen.toml")
    gate.edit("empty", "rejection", "2")
    report = gate.parity()
    assert (report.verdict, codes(report)) == ("red", ["control-failed", "stale-catalogue"])
    assert verdicts(report) == {"2": "stale_catalogue", "x": "hard_error", "+1": "hard_error"}


def test_the_report_names_the_silent_side_an_empty_answer_and_the_sites_left_out(project):
    gate = against(project, '{ command = "! grep -q y", rejects = [4] }')
    gate.edit("plus", "rejection", "+y")
    gate.edit("empty", "rejection", "²")
    text = render(gate.parity())
    assert '"+y" got no answer from the reference' in text
    assert '"²" got no answer from the subject' in text
    assert "reference's answer:\n    | (empty)" in text
    assert "1 site unclassified" in text
