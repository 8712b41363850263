import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from truegreen.core.config import Config
from truegreen.debts.rule import Debt, judge_debts, today

TOKEN = "ghp_plantedPlantedPlanted"
OPEN = (200, {}, {"state": "open"})
CLOSED = [("debt-closed", "fail")]
UNREACHABLE = [("tracker-unreachable", "unmeasured")]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers))
        answers = self.server.answers.get(self.path, [(404, {}, {"message": "Not Found"})])
        status, headers, body = answers.pop(0) if len(answers) > 1 else answers[0]
        if status is None:
            return
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def github(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.answers = [], {"/api/v3/repos/o/r": [(200, {}, {"id": 1})]}
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("GITHUB_API_URL", f"{server.url}/api/v3/")
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        monkeypatch.setenv("no_proxy", "*")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def findings_for(root, *items):
    debts = [Debt(item, today().isoformat(), "shard") for item in items]
    config = Config(root, {"debts": {"github": "o/r"}})
    return judge_debts(config, debts, None, needs_tracker=True).findings


@pytest.fixture
def ask(github, tmp_path):
    def ask(*answers, items=("7",)):
        github.answers["/api/v3/repos/o/r/issues/7"] = list(answers)
        findings = findings_for(tmp_path, *items)
        assert "planted" not in repr(findings)
        return [(each.code, each.outcome) for each in findings]

    return ask


@pytest.mark.parametrize(("status", "said"), [(404, "GITHUB_TOKEN"), (410, "retired")])
def test_a_status_that_the_whole_repository_has_says_nothing_of_the_issue(
    github, ask, tmp_path, status, said
):
    github.answers["/api/v3/repos/o/r"] = [(status, {}, {})]
    assert ask((status, {}, {})) == UNREACHABLE
    assert said in findings_for(tmp_path, "7")[0].message


def test_an_open_issue_is_asked_for_once_with_the_token(github, ask):
    assert ask(OPEN, items=("7", "#7")) == []
    ((_, headers),) = github.seen
    assert headers["Authorization"] == f"Bearer {TOKEN}"
    assert headers["Accept"] == "application/vnd.github+json"


@pytest.mark.parametrize(
    "answer",
    [
        (200, {}, {"state": "closed"}),
        (200, {}, {"state": "open", "pull_request": {}}),
        (404, {}, {"message": "Not Found"}),
        (410, {}, {"message": "This issue was deleted"}),
    ],
)
def test_anything_but_an_open_issue_is_red(ask, answer):
    assert ask(answer) == CLOSED


def test_a_board_id_is_no_issue_and_is_never_put_in_a_url(github, ask):
    assert ask(OPEN, items=("../7",)) == CLOSED
    assert github.seen == []


@pytest.mark.parametrize(
    "answer",
    [
        (401, {}, {"message": f"Bad credentials {TOKEN}"}),
        (403, {"x-ratelimit-remaining": "0"}, {}),
        (429, {"retry-after": "60"}, {}),
        (202, {}, OPEN[2]),
        (200, {}, "<html>"),
        (200, {}, {"state": TOKEN}),
    ],
)
def test_a_refusal_is_unmeasured_and_ends_the_requests(github, ask, answer):
    assert ask(answer, items=("7", "8")) == UNREACHABLE * 2
    assert len(github.seen) == 1


def test_passing_faults_are_retried(github, ask):
    assert ask((502, {}, {}), (403, {"retry-after": "0"}, {}), OPEN) == []
    assert ask((503, {}, {})) == UNREACHABLE
    assert len(github.seen) == 6


def test_a_transferred_issue_is_followed_on_the_same_server_only(github, ask):
    github.answers["/repositories/1/issues/2"] = [(200, {}, {"state": "closed"})]
    assert ask((301, {"Location": f"{github.url}/repositories/1/issues/2"}, {})) == CLOSED
    github.seen.clear()
    other_name = f"http://localhost:{github.server_port}/repositories/1/issues/2"
    assert ask((301, {"Location": other_name}, {})) == UNREACHABLE
    assert len(github.seen) == 1
    assert ask((301, {"Location": "7"}, {})) == UNREACHABLE


@pytest.mark.parametrize("token", [f"{TOKEN}\n{TOKEN}", f"{TOKEN}é"])
def test_a_token_that_cannot_be_sent_is_not_printed(ask, monkeypatch, token):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    assert ask(OPEN) == UNREACHABLE


def test_a_short_retry_after_is_waited_out_and_only_after_an_error(github, ask, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    assert ask((429, {"retry-after": "5"}, {}), (200, {"retry-after": "1"}, OPEN[2])) == []
    assert (pauses, len(github.seen)) == ([5], 2)


def test_a_connection_that_is_dropped_is_tried_again(ask):
    assert ask((None, {}, {}), OPEN) == []


def test_a_server_that_is_down_is_unmeasured(github, ask):
    github.shutdown()
    github.server_close()
    assert ask(OPEN) == UNREACHABLE


@pytest.mark.parametrize(
    ("status", "headers", "reason"),
    [
        (429, {}, "429, the rate limit is used up"),
        (403, {"x-ratelimit-remaining": "0"}, "403, the rate limit is used up"),
        (403, {"retry-after": "60"}, "403, the rate limit is used up"),
        (403, {"x-ratelimit-remaining": "9"}, "403, check GITHUB_TOKEN"),
        (401, {"x-ratelimit-remaining": "0"}, "401, check GITHUB_TOKEN"),
        (451, {}, "451"),
    ],
)
def test_a_rate_limit_is_told_from_a_bad_token(github, tmp_path, status, headers, reason):
    github.answers["/api/v3/repos/o/r/issues/7"] = [(status, headers, {})]
    (finding,) = findings_for(tmp_path, "7")
    assert finding.message.endswith(f": status {reason}")


def test_without_an_address_the_public_api_is_asked(tmp_path, monkeypatch):
    asked = []

    def answer(transport, request):
        asked.append(str(request.url))
        return httpx.Response(200, json={"state": "open"})

    # In place of the network, so that nothing is sent.
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", answer)
    assert findings_for(tmp_path, "7") == []
    assert asked == ["https://api.github.com/repos/o/r/issues/7"]
