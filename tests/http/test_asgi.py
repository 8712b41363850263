"""An app is called as the ASGI specification says, and as uvicorn calls it."""

import asyncio
import json
import socket
import threading
from pathlib import Path

import pytest
import uvicorn

from truegreen.core.config import Config
from truegreen.core.messages import Request
from truegreen.http.in_process import in_process
from truegreen.http.settings import TargetSettings
from truegreen.http.targets import open_target
from truegreen.http.transport import NoAnswer, TimedOut


def start(status=200, length=None):
    headers = [] if length is None else [(b"content-length", b"%d" % length)]
    return {"type": "http.response.start", "status": status, "headers": headers}


def body(data=b"", more=False):
    return {"type": "http.response.body", "body": data, "more_body": more}


CUT_OFF = None
CRASHED = (500, b"Internal Server Error")
# What the app does in turn, where a number is a pause, and what a client gets.
SCRIPTS = {
    "chunks": ([start(), body(b"a", True), body(b"b")], (200, b"ab")),
    "stated-length": ([start(length=2), body(b"a", True), body(b"b")], (200, b"ab")),
    "slow-error": ([start(503), body(b"a", True), 0.3, body(b"b")], (503, b"ab")),
    "nothing": ([], CRASHED),
    "crash": ([ValueError], CRASHED),
    "body-first": ([body(b"a"), start(), body(b"b")], CRASHED),
    "other-start": ([start() | {"type": "websocket.http.response.start"}, body(b"a")], CRASHED),
    "crash-within": ([start(), body(b"a", True), ValueError], CUT_OFF),
    "unfinished": ([start(), body(b"a", True)], CUT_OFF),
    "unknown-message": ([start(), {"type": "websocket.send"}], CUT_OFF),
    "second-start": ([start(404), start(), body(b"a")], CUT_OFF),
    "start-after-the-end": ([start(500), body(b"a"), start(), body(b"b")], (500, b"a")),
    "too-short": ([start(length=2), body(b"a")], CUT_OFF),
    "too-long": ([start(length=2), body(b"abc")], CUT_OFF),
    "too-long-later": ([start(length=2), body(b"a", True), body(b"bc")], CUT_OFF),
    "crash-afterwards": ([start(), body(b"a"), ValueError], (200, b"a")),
}
OTHERS = {
    "busy-afterwards": [start(), body(b"a"), 600],
    "error-then-crash": [start(500), body(b"a"), 0, ValueError],
    "hang": [600],
}


async def app(scope, receive, send):
    assert scope["type"] == "http"
    name = scope["path"].split("/")[1]
    if name == "echo":
        seen = {key: repr(scope[key]) for key in ("path", "raw_path", "query_string", "headers")}
        seen["body"] = repr((await receive())["body"])
        steps = [start(), body(json.dumps(seen).encode())]
    else:
        steps = OTHERS.get(name) or SCRIPTS[name][0]
    for step in steps:
        if step is ValueError:
            raise ValueError("planted")
        await (send(step) if isinstance(step, dict) else asyncio.sleep(step))


@pytest.fixture(scope="module")
def served():
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", loop="none", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        settings = TargetSettings(url=f"127.0.0.1:{listener.getsockname()[1]}")
        with open_target(Config(Path()), settings) as target:
            yield target
        server.should_exit = True
        thread.join()


@pytest.fixture
def called():
    with in_process(app, 10, 0) as target:
        yield target


def outcome(target, request):
    try:
        response = target.send(request, 5)
    except TimedOut:
        raise
    except NoAnswer:
        return CUT_OFF
    finally:
        target.hang_up()
    return response.status, response.body


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_client_gets_what_it_gets_from_uvicorn(called, served, name):
    request = Request("GET", f"/{name}")
    assert outcome(called, request) == outcome(served, request) == SCRIPTS[name][1]


@pytest.mark.parametrize("data", [None, b"sent"])
def test_the_app_is_given_what_uvicorn_gives_it(called, served, data):
    headers = [("Host", "shop.test"), ("X-A", "é"), ("X_A", "2")]
    request = Request("POST", "/echo/caf%C3%A9%2F?q=a%20b", headers, data)
    assert outcome(called, request) == outcome(served, request) != CUT_OFF


def test_the_body_of_a_head_request_has_no_length_to_exceed(called):
    response = called.send(Request("HEAD", "/too-long"), 5)
    assert (response.status, response.body, response.crash) == (200, b"", None)


def test_an_answer_does_not_wait_for_what_the_app_does_afterwards(called):
    assert called.send(Request("GET", "/crash-afterwards"), 5).crash is None
    assert called.send(Request("GET", "/busy-afterwards"), 5).body == b"a"


def test_a_500_has_the_traceback_that_follows_it(called):
    assert "planted" in called.send(Request("GET", "/error-then-crash"), 5).crash


def test_an_endless_stream_that_never_waits_lets_the_next_request_in():
    sent = []

    async def endless(scope, receive, send):
        assert scope["type"] == "http"
        await send(start())
        while len(sent) < 10_000:
            sent.append(await send(body(b"a\n", True)))

    with in_process(endless, 10, 0) as target:
        assert [target.send(Request("GET", "/"), 5, stream=1).body for _ in "ab"] == [b"a\n"] * 2
    assert len(sent) < 10_000


def test_requests_that_hang_do_not_make_the_app_stuck(called):
    for _ in range(4):
        with pytest.raises(TimedOut):
            called.send(Request("GET", "/hang"), 0.1)
    assert called.send(Request("GET", "/chunks"), 5).status == 200


async def wrapper(*arguments):
    await app(*arguments)


class Middleware:
    async def __call__(self, *arguments):
        await app(*arguments)


@pytest.mark.parametrize("wrapped", [wrapper, Middleware(), lambda a, b, c: app(a, b, c)])
def test_an_app_is_known_for_asgi_through_a_wrapper(wrapped):
    with in_process(wrapped, 10, 0) as target:
        assert outcome(target, Request("GET", "/chunks")) == (200, b"ab")
