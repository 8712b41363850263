"""Each step is sent in its turn, with what the steps before it delivered."""

import json
import time

import pytest

from tests.support.site import block, codes, reply
from truegreen.api import load_config
from truegreen.api.docs import docs_settings, open_docs
from truegreen.docs.pages import select_pages
from truegreen.http.in_process import in_process

UUIDS = "aaaaaaaa-aaaa-4aaa-8aaa-aaaaaaaaaaaa", "bbbbbbbb-bbbb-4bbb-8bbb-bbbbbbbbbbbb"
JWTS = "eyJshown.shown.shown", "eyJlive.live.live"
ANSWERS = {
    "/new": {"id": "live", "key": "live2", "uuid": UUIDS[1], "jwt": JWTS[1]},
    "/number": {"id": 654321},
    "/word": b"live",
    "/events": b"data: 1\n\ndata: 2\n\n",
}


class App:
    """Keeps the path, the body and the cookies of each request."""

    def __init__(self):
        self.seen = []

    def __call__(self, environ, start_response):
        path = environ["PATH_INFO"]
        if path == "/slow":
            time.sleep(0.05)
        if "control" not in path:
            parts = path, environ["wsgi.input"].read().decode(), environ.get("HTTP_COOKIE")
            self.seen.append(" ".join(filter(None, parts)))
        is_early = path == "/soon" and self.seen.count(path) < 2
        status = 302 if path == "/moved" else 404 if is_early or "control" in path else 200
        headers = [("Location", "/there"), ("Set-Cookie", "s=1"), ("X-Request-Id", "live")]
        headers += [("Content-Type", "text/event-stream")] if path == "/events" else []
        start_response(f"{status} X", headers)
        body = ANSWERS.get(path, {})
        return body.splitlines(True) if isinstance(body, bytes) else [json.dumps(body).encode()]


@pytest.fixture
def app():
    return App()


@pytest.fixture
def replay(project, app):
    def run(*blocks, **overrides):
        project.write("a.md", "".join(blocks))
        config = load_config(project.root)
        settings = docs_settings(config, overrides)
        selection = select_pages(config.root, settings)
        with in_process(app, 10, 0) as main, open_docs(config, settings, main) as gate:
            return gate.check(selection.pages, selection.covers)

    return run


def get(path, options=""):
    return block(f"curl $BASE/{path} # -> 200", options=options)


@pytest.mark.parametrize(
    ("path", "shown", "pasted", "live"),
    [
        ("new", '{"id": "abc123"}', "abc123", "live"),
        ("new", '{"\\u0069d": "abc123"}', "abc123", "live"),
        ("new", '{"id" /* new */ : "abc123"}', "abc123", "live"),
        ("new", '{"id": // new\n"abc123"}', "abc123", "live"),
        ("new", '{"id": //new\n"abc123"}', "abc123", "live"),
        ("new", '{"id": #new\n"abc123"}', "abc123", "live"),
        ("number", '{"id": 123456//new\n}', "123456", "654321"),
        ("number", '{"id": 123456...}', "123456", "654321"),
        ("new", "HTTP/1.1 200 OK\nX-Request-Id: abc123", "abc123", "live"),
        ("new", json.dumps({"uuid": UUIDS[0]}), *UUIDS),
        ("new", json.dumps({"jwt": JWTS[0]}), *JWTS),
    ],
)
def test_a_pasted_value_waits_for_the_answer_that_binds_it(replay, app, path, shown, pasted, live):
    first = block(f"curl -i $BASE/{path}", shown, language="")
    report = replay(first, get("between"), get(f"notes/{pasted}"))
    assert (codes(report), app.seen) == ([], [f"/{path}", "/between", f"/notes/{live}"])


def test_it_waits_for_each_of_several_ids(replay, app):
    numbered = block("curl $BASE/number", '{"id": 123456}')
    replay(numbered, block("curl $BASE/new", '{"id": "abc123"}'), get("notes/abc123"))
    assert app.seen == ["/number", "/new", "/notes/live"]


@pytest.mark.parametrize(
    ("first", "live"),
    [
        (block("curl $BASE/new", '{"key": "abc123"}', "carry=key"), "live2"),
        (block("curl $BASE/new | jq -r .id", "abc123", "response=text", "text"), "live"),
    ],
    ids=["carry", "filter"],
)
def test_it_waits_for_a_value_that_is_not_shown_under_id(replay, app, first, live):
    replay(first, get("notes/abc123"))
    assert app.seen == ["/new", f"/notes/{live}"]


@pytest.mark.parametrize(
    ("writing", "using", "sent"),
    [
        ("A=$(curl $BASE/word)", "-d $A", "/use live"),
        ("curl $BASE/word -o f", "-d @f", "/use live"),
        ("curl $BASE/word > f", "-d @f", "/use live"),
        ("curl $BASE/word | grep live > f", "-d @f", "/use live"),
        ("curl $BASE/word -D f", "-d @f", "/use HTTP/1.1 200"),
        ("curl $BASE/word -c f", "-b f", "/use s=1"),
    ],
)
def test_a_step_waits_for_the_variable_or_the_file_that_it_uses(replay, app, writing, using, sent):
    replay(block(f"A=old\necho old > f\n{writing} # -> 200\ncurl $BASE/use {using} # -> 200"))
    assert [each[: len(sent)] for each in app.seen] == ["/word", sent]


@pytest.mark.parametrize(
    ("first", "sent"),
    [
        (block("curl -f $BASE/soon && curl $BASE/guarded # -> 200"), ["/soon"]),
        (get("soon", "retry=30s"), ["/soon", "/soon"]),
        (get("moved -L"), ["/moved", "/there"]),
        (get("one $BASE/two"), ["/one", "/two"]),
        (get("skipped", 'skip="later"'), []),
    ],
    ids=["&&", "retry", "redirect", "two URLs", "skip"],
)
def test_a_step_that_sends_more_or_less_than_one_request_keeps_its_place(replay, app, first, sent):
    replay(first, get("next"))
    assert app.seen == [*sent, "/next"]


def test_a_stream_is_still_read_only_as_far_as_the_marker_says(replay):
    events = block("curl -N $BASE/events", "data: 1", "stream=1 response=text", "text")
    assert replay(events, get("next")).verdict == "green"


def test_the_next_page_is_prepared_in_its_own_shell(project, replay, app):
    project.write("f", "first")
    project.write("b/f", "second")
    project.write("b/page.md", get("use -d @f"))
    replay(get("use -d @f"))
    assert app.seen == ["/use first", "/use second"]


def test_requests_to_two_services_keep_their_order(replay, app, api):
    api.answers["GET /ok"] = lambda request: app.seen.append("other") or reply(200)
    other = block("curl localhost:1/ok # -> 200")
    services = {"other": {"url": api.url, "hosts": ["localhost:1"]}}
    replay(other * 4, get("slow"), other, services=services)
    assert app.seen == [*["other"] * 4, "/slow", "other"]


def test_a_step_for_a_target_that_is_not_configured_is_refused(site):
    services = {"other": {"url": site.api.url, "hosts": ["localhost:1"]}}
    assert codes(site.check(get("ok"), url=None, services=services)) == ["no-target"]
