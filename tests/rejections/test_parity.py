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


PICKY = '{ command = "grep -qx 1", rejects = [1] }'


def by_commands(project, reference=PICKY, subject=PICKY, more=""):
    head = f'sources = ["calc/"]\ncontrol = "1"\nsubject = {subject}\nreference = {reference}\n'
    gate = adopted(project, CALC, head + more)
    gate.edit("not a number", "rejection", "x")
    return gate


def test_parity_runs_an_entry_whose_site_is_gone_and_refuses_one_whose_head_is(project):
    gate = by_commands(project)
    gate.diverge("plus", "1")
    gate.replace('raise CalcError("leading plus")', "pass")
    assert codes(gate.parity()) == ["divergence-resolved"]
    gate.replace('"head": "calc"', '"head": "gone"', "rejections/calc+__init__.py.json")
    assert (gate.parity().verdict, codes(gate.parity())) == ("red", ["bad-entry"])


def test_parity_is_not_green_beside_a_broken_source_or_a_closed_item(project):
    gate = by_commands(project, '{ command = "grep -q 1", rejects = [1] }')
    gate.diverge("plus", "+1", tracking_issue="GAP-2")
    project.write("calc/broken.py", "def (:\n")
    assert codes(gate.parity()) == ["unparsable-source", "debt-closed"]


def test_a_subject_that_rejects_the_control_is_asked_nothing_more(project):
    gate = by_commands(project, subject='{ command = "echo >> asked; exit 1", rejects = [1] }')
    assert (codes(gate.parity()), project.read("asked")) == (["control-failed"], "\n")


def test_a_wrong_rejection_outlasts_a_control_that_fails_after_it(project):
    command = "test -e hurt && exit 1; grep -qx 1 || touch hurt"
    gate = by_commands(project, f'{{ command = "{command}", rejects = [1] }}')
    assert codes(gate.parity()) == ["control-failed", "wrong-rejection"]


@pytest.mark.parametrize("reset", ['["false"]', '["./gone"]'])
def test_a_reset_that_fails_is_no_rejection(project, reset):
    gate = by_commands(project, more=f"reset = {reset}")
    assert codes(gate.check()) == ["hard-error"]


def test_what_cannot_be_sent_or_started_is_no_rejection(project):
    gate = by_commands(project, subject='{ command = ["grep", "-qx", "1"], rejects = [1] }')
    gate.edit("plus", "rejection", "\ud800")
    assert verdicts(gate.parity()) == {"x": "parity", "\ud800": "hard_error"}
    gate.replace('"grep", "-qx"', '"./gone"', "truegreen.toml")
    assert set(codes(gate.check())) == {"hard-error"}


@pytest.mark.parametrize("otherwise", ["sleep 60", "head -c 1001 /dev/zero; exit 1"])
def test_a_command_past_a_limit_is_no_rejection(project, monkeypatch, otherwise):
    monkeypatch.setattr("truegreen.rejections.backends.command.MAX_RESPONSE_BYTES", 1000)
    gate = by_commands(project, f'{{ command = "grep -qx 1 && exit; {otherwise}", rejects = [1] }}')
    report = gate.parity(timeout="1s")
    assert verdicts(report) == {"x": "hard_error"}
    assert ("passed the limit" in render(report)) == ("zero" in otherwise)


class Unruly(Handler):
    def do_GET(self):
        if "hang-up" in self.path:
            return
        self.send_response(200 if self.path.endswith("=1") else 400)
        self.send_header("Content-Type", "text/html")
        if "garbled" in self.path:
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(b"<p>not a&#32;number: x")


def test_half_an_answer_is_no_rejection_and_a_page_is_read_as_text(project, server):
    server.RequestHandlerClass = Unruly
    gate = by_commands(project, subject=f'{{ url = "{server.url}" }}', more=QUERY)
    assert gate.check().verdict == "green"
    gate.edit("plus", "rejection", "hang-up")
    gate.edit("empty", "rejection", "garbled")
    assert verdicts(gate.parity()) == {
        "x": "parity",
        "hang-up": "hard_error",
        "garbled": "hard_error",
    }


def test_a_trigger_goes_to_its_own_endpoint_after_that_endpoints_control(project, server):
    other = QUERY.replace("query", "other").replace("params", 'control = "01", params')
    gate = by_commands(
        project, f'{{ url = "{server.url}" }}', more=f'{QUERY}{other}endpoint = "query"'
    )
    gate.replace("grep -qx", "grep -q", "truegreen.toml")
    gate.edit("plus", "rejection", "+", endpoint="other")
    assert verdicts(gate.parity()) == {"x": "parity", "+": "hard_error"}
    assert ("GET", "/other", {"q": ["01"]}) in server.seen
    gate.replace('endpoint = "query"', 'endpoint = "other"', "truegreen.toml")
    assert verdicts(gate.parity()) == {"x": "hard_error", "+": "hard_error"}
    assert ("GET", "/other", {"q": ["1"]}) not in server.seen


def test_a_function_can_reset_a_server_and_a_command_an_app(project, server):
    reference = f'{{ url = "{server.url}", reset = "os:getpid" }}'
    project.write("web.py", APP.replace("BODY", "0"))
    gate = by_commands(project, reference, '{ app = "web:app", reset = "true" }', QUERY)
    assert gate.parity().verdict == "green"


CURT = """
from calc import CalcError, evaluate

def app(environ, start_response):
    text = environ["QUERY_STRING"][2:]
    start_response("400 Bad Request", [("Content-Length", "2")])
    try:
        text == "silent" or evaluate(text)
    except CalcError as error:
        environ["error"] = error
    yield b"no"
"""


def test_an_app_is_not_credited_with_the_error_of_an_earlier_request(project):
    project.write("web.py", CURT)
    gate = by_commands(project, subject='{ app = "web:app" }', more=QUERY)
    further = {"class": "rejection", "trigger_query": "silent"}
    gate.edit("not a number", "rejection", "x", also=[further])
    assert codes(gate.check()) == ["trigger-missed"]


def test_a_status_that_an_app_gives_by_crashing_is_no_rejection(project):
    project.write("web.py", APP.replace("BODY", "1 / 0"))
    gate = by_commands(project, '{ app = "web:app", rejects = [500] }', more=QUERY)
    report = gate.parity()
    assert verdicts(report) == {"x": "hard_error"}
    assert "after a crash" in render(report) and "ZeroDivisionError" in render(report)


def test_a_header_cannot_hold_a_line_break(project, server):
    reference = f'{{ url = "{server.url}", headers = {{ X = "a\\r\\nY: b" }} }}'
    assert by_commands(project, reference, more=QUERY).parity().verdict == "refused"


def test_a_guard_is_not_asked_about_a_trigger_that_got_no_answer(project):
    more = 'guard = { call = "json:loads", rejects = ["ValueError"] }'
    gate = by_commands(project, subject='{ command = "grep -qx 1", rejects = [4] }', more=more)
    gate.edit("not a number", "rejection", "x", guard_values="y")
    assert codes(gate.parity()) == codes(gate.check()) == ["hard-error"]


SPELLED = r"""
import json

def first(text): return OSError("a “quoted” word")
def second(text): return OSError("write \\n here")

def app(environ, start_response):
    text = environ["QUERY_STRING"][2:]
    errors = {"first": first(text), "second": second(text), "last": OSError("dropped")}
    start_response("400 Bad Request", [])
    return [(json.dumps([str(errors[text])]) if text == "first" else str(errors[text])).encode()]
"""


def test_only_a_json_body_has_its_escapes_undone(project):
    gate = adopted(project, SPELLED, f'sources = ["calc/"]\nsubject.app = "calc:app"\n{QUERY}')
    for name in ("first", "second"):
        gate.edit(name, "rejection", name)
    assert gate.check().verdict == "green"


def test_a_token_that_is_written_in_the_config_is_not_shown(project, server):
    headers = '{ Authorization = "Bearer hunter2hunter2", X-Pass = "hunter2hunter2" }'
    gate = by_commands(project, f'{{ url = "{server.url}", headers = {headers} }}', more=QUERY)
    server.status = 200
    text = render(gate.parity(), "json")
    assert "you sent ***" in text and "hunter2" not in text


def test_parameters_join_a_query_in_the_path_and_keep_their_case():
    endpoint = EndpointSettings(path="/q?v=1", params={"q": "{trigger}", "of": ["A", "B"]})
    assert build_request(endpoint, "SELECT", {}, {}).target == "/q?v=1&q=SELECT&of=A&of=B"


@pytest.mark.parametrize(
    ("settings", "media_type"),
    [
        ({"json": ["{trigger}"]}, "application/json"),
        ({"body": "{trigger}"}, "text/plain; charset=utf-8"),
        ({"method": "PUT", "params": {"q": "{trigger}"}}, "application/x-www-form-urlencoded"),
        ({"params": {"q": "{trigger}"}}, None),
    ],
)
def test_a_body_is_sent_with_its_type(settings, media_type):
    request = build_request(EndpointSettings(**settings), "x", {}, {})
    assert dict(request.headers).get("Content-Type") == media_type


def test_each_case_is_sent_once_to_its_endpoint_or_the_default(project, server):
    more = f'{QUERY}{QUERY.replace("query", "other")}endpoint = "query"'
    gate = by_commands(project, f'{{ url = "{server.url}" }}', more=more)
    gate.edit("plus", "rejection", "+", endpoint="other")
    listed = {each["trigger_query"]: each["endpoint"] for each in gate.parity().extra["cases"]}
    assert listed == {"x": "query", "+": "other"}
    sent = sorted((path, *query["q"]) for _, path, query in server.seen)
    controls = [("/other", "1"), ("/query", "1")] * 2
    assert sent == sorted([("/other", "+"), ("/query", "x"), *controls])


def test_a_case_has_its_sites_key_of_today_or_else_the_stored_one(project):
    gate = by_commands(project)
    gate.edit("plus", "rejection", "+")
    renamed, gone = gate.entry("not a number")["site"], gate.entry("plus")["site"]
    gate.replace("convert", "to_number")
    gate.replace('raise CalcError("leading plus")', "pass")
    sites = [each["site"] for each in gate.parity().extra["cases"]]
    assert sites == [renamed.replace("convert", "to_number"), gone]


def test_a_head_with_no_reference_and_no_trigger_proves_nothing(project):
    assert codes(adopted(project, CALC, 'sources = ["calc/"]').parity()) == ["no-cases"]


def test_a_wrong_rejection_beside_a_divergence_is_not_called_no_case(project):
    gate = by_commands(project, '{ command = "true", rejects = [1] }')
    gate.diverge("plus", "+1")
    assert codes(gate.parity()) == ["wrong-rejection"]


@pytest.mark.parametrize(
    ("config", "flag", "verdict"),
    [("", False, "refused"), ("", True, "green"), ("allow_remote = true", False, "green")],
)
def test_a_remote_reference_needs_the_key_or_the_flag(
    project, server, monkeypatch, config, flag, verdict
):
    # Our own server stands in for a remote one.
    monkeypatch.setattr("truegreen.http.url_target.is_loopback", lambda host: False)
    gate = by_commands(project, f'{{ url = "{server.url}" }}', more=QUERY)
    gate.replace("[debts]", f"[rejections]\n{config}\n[debts]", "truegreen.toml")
    assert gate.parity(allow_remote=flag).verdict == verdict
