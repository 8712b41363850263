"""Calls are planned before the replay. Each step must still be sent as if planned in its turn."""

import json

import pytest

from tests.support.site import block, codes, reply
from truegreen.docs.clients.curl import CurlClient


def test_a_step_is_planned_once_and_before_the_first_request(site, api, monkeypatch):
    plan, sent, sent_before = CurlClient.plan, [], {}
    api.answers["GET /ok"] = lambda request: sent.append(request) or reply(200)

    def noted(client, arguments, around):
        sent_before.setdefault(arguments[-1].partition("?")[2], []).append(len(sent))
        return plan(client, arguments, around)

    monkeypatch.setattr(CurlClient, "plan", noted)
    report = site.check(block("curl $BASE/ok?a # -> 200\ncurl $BASE/ok?b # -> 200"))
    assert (codes(report), sent_before["a"], sent_before["b"]) == ([], [0], [0])


def test_a_step_gets_the_variable_and_the_files_of_its_turn(site, api):
    api.answers["POST /v2/ok"] = api.answers["POST /ok"] = reply(200, {}, Set_Cookie="seen=1")
    site.project.write("body", "old")
    commands = """
        curl $BASE/ok -c jar -d @body # -> 200
        echo new > body
        curl $BASE/ok -b jar -d @body # -> 200
        BASE=http://localhost/v2
        curl $BASE/ok -d last # -> 200
    """
    assert codes(site.check(block(commands))) == []
    sent = [(each.target, each.body, dict(each.headers).get("Cookie")) for each in api.sent()]
    assert sent == [("/ok", b"old", None), ("/ok", b"new", "seen=1"), ("/v2/ok", b"last", None)]


def test_the_same_words_with_other_input_get_a_plan_of_their_own(site, api):
    api.answers["GET /it"] = api.answers["POST /it"] = reply(200, {})
    site.check(block("echo one | http $BASE/it # -> 200\nhttp $BASE/it # -> 200"))
    assert api.targets() == ["POST /it", "GET /it"]


@pytest.mark.parametrize(
    ("first", "answer", "expected"),
    [
        ("-X POST $BASE/notes", reply(201, {"id": 9}), ["POST /notes", "DELETE /notes/9"]),
        ("-X POST $BASE/notes", reply(500, {}), ["POST /notes"]),
        ("$BASE/notes", reply(200, {"id": 9}), ["GET /notes"]),
    ],
)
def test_a_write_that_was_planned_early_follows_the_answer_before_it(
    site, api, first, answer, expected
):
    api.answers["POST /notes"] = api.answers["GET /notes"] = answer
    page = block(f"curl {first}", json.dumps({"id": 4}))
    site.check(page + block("curl -X DELETE $BASE/notes/4 # -> 204"))
    assert api.targets() == expected
