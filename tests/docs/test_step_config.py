"""`settle`, `[[docs.steps]]`, `retry`, a step that stops the server, and parts of a run."""

import sys

import pytest

from tests.support.site import Api, block, codes, reply

QUEUED = "```sh\ncurl localhost/jobs -d a\n```\n\n```sh\ncurl localhost/result\n```\n"
SETTLE = {"get": "/queue", "until": ".left == 0"}


@pytest.fixture
def queue(site):
    """The result is there once the queue has been asked three times."""
    left = [3]

    def poll(request):
        left[0] -= 1
        return reply(200, {"left": left[0]})

    site.api.answers |= {
        "POST /jobs": reply(202),
        "GET /queue": poll,
        "GET /result": lambda _: reply(404, {"error": "not yet"}) if left[0] else reply(200),
    }
    return site


def test_settle_waits_for_a_write_that_was_answered_202(queue):
    assert codes(queue.check(QUEUED, all=True)) == ["blocked"]
    report = queue.check(all=True, settle=SETTLE)
    assert (report.verdict, report.counts["requests"]) == ("green", 2)
    assert queue.api.targets()[2:] == ["POST /jobs", *["GET /queue"] * 3, "GET /result"]


def test_settle_may_be_a_command(queue):
    fetch = (
        "import os, urllib.request as u; [u.urlopen(os.environ['BASE'] + '/queue') for _ in 'abc']"
    )
    report = queue.check(QUEUED, all=True, settle=f'{sys.executable} -c "{fetch}"')
    assert report.verdict == "green"


@pytest.mark.parametrize(
    "settle", [SETTLE | {"get": "/gone"}, SETTLE | {"until": "false"}, "exit 1"]
)
def test_a_settle_that_fails_is_reported_once(queue, settle):
    page = block("curl $BASE/jobs -d a # -> 202") * 2
    assert codes(queue.check(page, settle=settle, timeout="300ms")) == ["settle-failed"]


def test_a_settle_filter_that_cannot_run_is_refused(queue):
    assert codes(queue.check(QUEUED, all=True, settle=SETTLE | {"until": ".a ="})) == ["bad-config"]


STEPS = "```sh\ncurl localhost/ok\ncurl localhost/secret\ncurl localhost/secret -H 'X-A: $A'\n```\n"


def test_a_rule_claims_a_status_for_the_steps_that_it_covers(site):
    site.api.answers["GET /secret"] = reply(401)
    rule = {"page": "*.md", "request": "GET /secret", "status": 401}
    assert site.check(STEPS, all=True, steps=[rule]).verdict == "green"
    narrow = site.check(all=True, steps=[rule | {"contains": "X-A"}])
    assert [(each.code, each.line) for each in narrow.findings] == [("needs-login", 3)]
    assert codes(site.check(all=True, steps=[rule | {"status": 418}])) == ["needs-login"] * 2


def test_a_rule_skips_one_step_also_if_it_lacks_a_value(site):
    page = "```sh\ncurl localhost/ok\ncurl -XDELETE $BASE/a/$ID\ncurl -XDELETE $BASE/a/1\n```\n"
    report = site.check(page, all=True, steps=[{"request": "DELETE /a/*", "skip": "slow"}])
    assert (report.verdict, report.counts["skipped"]) == ("green", 2)
    assert site.api.targets() == ["GET /ok"]


def test_a_rule_sets_the_match_and_one_that_covers_nothing_is_noted(site):
    site.api.answers["GET /n"] = reply(200, {"n": 2})
    page = '```sh\ncurl localhost/n\n```\n\n```json\n{"n": 1}\n```\n'
    rules = [{"request": "GET /n", "match": "shape"}, {"page": "other.md", "skip": "no"}]
    report = site.check(page, all=True, steps=rules)
    assert (report.verdict, codes(report, "note")) == ("green", ["idle-glob"])


def test_a_rule_has_to_choose_its_steps(site):
    assert codes(site.check(STEPS, steps=[{"status": 200}])) == ["bad-config"]


@pytest.mark.parametrize(
    ("answer", "is_retried"),
    [
        (reply(400, {"error": "invalid JSON"}), False),
        (reply(405), False),
        (reply(400, {"error": "index not found"}), True),
        (reply(404), True),
        (reply(503), True),
    ],
)
def test_retry_stops_at_an_answer_that_waiting_cannot_change(site, answer, is_retried):
    site.api.answers["POST /a"] = [answer, reply(200)]
    report = site.check(block("curl $BASE/a -d x # -> 200", options="retry=20s"))
    assert (report.verdict == "green", len(site.api.sent())) == (is_retried, 1 + is_retried)


SERVER = """
import http.server, os, sys, threading

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/crash":
            os._exit(1)
        is_broken = self.path == "/bug" or self.server.is_broken
        self.send_response(404 if "control" in self.path else 500 if is_broken else 200)
        self.server.is_broken |= self.path == "/members"
        self.send_header("Content-Length", "0")
        self.end_headers()
        if self.path == "/-/quit":
            threading.Timer(0.1, os._exit, [0]).start()
    do_POST = do_GET

http.server.HTTPServer.is_broken = False
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


@pytest.mark.parametrize("stopping", ["-X POST localhost/-/quit", "localhost/crash"])
def test_a_step_that_stops_the_server_is_named_and_the_next_page_still_runs(site, stopping):
    site.project.write("server.py", SERVER)
    site.project.write("z.md", "```sh\ncurl localhost/ok\n```\n")
    page = f"```sh\ncurl localhost/ok\ncurl {stopping}\ncurl localhost/ok\n```\n"
    report = site.check(page, all=True, url=None, serve=f"{sys.executable} server.py {{port}}")
    assert [(each.code, each.place) for each in report.findings] == [
        ("target-unavailable", "page.md:3")
    ]
    states = [step["state"] for step in report.extra["steps"]]
    assert states == ["pass", "unmeasured", "unmeasured", "pass"]


@pytest.mark.parametrize(
    ("write", "read", "found", "states"),
    [
        ("members", "ok", ["target-unavailable"], ["unmeasured", "unmeasured", "pass"]),
        ("notes", "bug", ["unexpected-status"], ["pass", "fail", "pass"]),
        (
            "members",
            "ok # -> 500",
            ["target-unavailable", "blocked"],
            ["unmeasured", "pass", "unmeasured"],
        ),
    ],
)
def test_a_write_that_leaves_the_server_unready_is_named(site, write, read, found, states):
    site.project.write("server.py", SERVER)
    site.project.write("z.md", "```sh\ncurl localhost/ok\n```\n")
    page = f"```sh\ncurl -X POST localhost/{write}\ncurl localhost/{read}\n```\n"
    serve = f"{sys.executable} server.py {{port}}"
    report = site.check(page, all=True, url=None, serve=serve, ready="/health")
    assert (codes(report), [step["state"] for step in report.extra["steps"]]) == (found, states)


def test_some_pages_may_go_to_another_service(site):
    with Api() as admin:
        site.project.write("admin.md", block("curl $BASE/ok # -> 200\ncurl localhost:1/ok?b"))
        services, pages = {"admin": {"url": admin.url}}, [{"glob": "admin.md", "service": "admin"}]
        report = site.check(block("curl $BASE/ok?main # -> 200"), services=services, pages=pages)
        assert (report.verdict, admin.targets()) == ("green", ["GET /ok", "GET /ok?b"])
    assert site.api.targets() == ["GET /ok?main"]
    assert codes(site.check(pages=pages)) == ["bad-config"]


def test_with_no_target_all_that_needs_none_is_checked(site):
    good = site.check("```sh\ncurl localhost/ok\n```\n", all=True, url=None)
    assert (codes(good), good.exit_code) == (["no-target"], 3)
    broken = site.check("```sh\ncurl localhost/ok -d 'open\n```\n", all=True, url=None)
    assert (codes(broken), broken.exit_code) == (["broken-command"], 1)
    assert site.check(block("curl $BASE/ok # -> 200"), url=None).verdict == "refused"


def test_a_page_and_a_line_replays_up_to_that_step_and_shows_its_exchange(site):
    page = block("A=ok\ncurl $BASE/$A?1 # -> 200\ncurl $BASE/$A?2 \\\n  -s\ncurl -X DELETE $BASE/a")
    report = site.check(page, paths=["page.md:6"])
    assert (report.verdict, site.api.targets()) == ("green", ["GET /ok?1", "GET /ok?2"])
    assert {"page.md:5: pass", "> GET /ok?2", '< {"ok": true}'} <= set(report.listing)
    assert codes(site.check(paths=["page.md:99"])) == ["bad-usage"]


def test_a_shard_with_only_prose_passes_if_another_has_the_steps(site):
    site.project.write("prose.md", "# Prose\n")
    assert site.check(block("curl $BASE/ok # -> 200"), shard="2/2").verdict == "done"
    site.project.write("prose.md", "# Prose [a](page.md)\n")
    assert site.check(shard="2/2").verdict == "green"
    assert site.check("# No steps\n", shard="2/2").exit_code == 3
