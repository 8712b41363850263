"""An app is called as PEP 3333 says."""

import itertools
import sys
from wsgiref.validate import validator

import pytest

from truegreen.core.content import MAX_RESPONSE_BYTES
from truegreen.core.messages import Request
from truegreen.http.in_process import in_process
from truegreen.http.transport import NoAnswer

TEXT = [("Content-Type", "text/plain")]
GET = Request("GET", "/")


def ask(app, request=GET, **options):
    with in_process(app, 10, 0) as target:
        return target.send(request, 10, **options)


def answering(chunks, headers=(), status="200 OK"):
    def app(environ, start_response):
        start_response(status, list(headers))
        return chunks

    return app


def failing_after(*chunks):
    yield from chunks
    raise ValueError("planted")


@pytest.mark.filterwarnings("error")
def test_the_environ_is_valid_and_holds_the_request():
    seen = {}

    def app(environ, start_response):
        seen.update(environ, body=environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))
        start_response("201 Created", TEXT)(b"written, ")
        return [b"returned"]

    headers = [*TEXT, ("X-A", "1"), ("X_A", "forged"), ("x-a", "2")]
    response = ask(validator(app), Request("POST", "/caf%C3%A9?q=a%20b", headers, b"sent"))
    assert (response.status, response.reason, response.crash) == (201, "Created", None)
    assert response.body == b"written, returned"
    expected = {
        "PATH_INFO": "/café".encode().decode("latin-1"),
        "QUERY_STRING": "q=a%20b",
        "CONTENT_TYPE": "text/plain",
        "HTTP_HOST": f"127.0.0.1:{seen['SERVER_PORT']}",
        "HTTP_X_A": "1,2",
        "body": b"sent",
    }
    assert {name: seen[name] for name in expected} == expected


@pytest.mark.parametrize("rest", [[b"a"], itertools.repeat(b"a\n"), failing_after(b"")])
def test_the_iterable_is_closed_however_the_response_ends(rest):
    closed = []

    class Chunks:
        def __iter__(self):
            return iter(rest)

        def close(self):
            closed.append(True)

    ask(answering(Chunks()), stream=1)
    assert closed == [True]


@pytest.mark.parametrize(
    ("method", "status", "headers", "body"),
    [
        ("GET", "200 OK", [("Age", "1")], b"abc"),
        ("GET", "200 OK", [("Content-Length", "2")], b"ab"),
        ("GET", "200 OK", [("Content-Length", "some")], b"abc"),
        ("HEAD", "200 OK", [("Content-Length", "99")], b""),
        ("GET", "204 No Content", [], b""),
        ("GET", "304 Not Modified", [("Content-Length", "99")], b""),
    ],
)
def test_the_body_is_what_a_client_would_read(method, status, headers, body):
    assert ask(answering([b"abc"], headers, status), Request(method, "/")).body == body


@pytest.mark.parametrize(("method", "stream"), [("GET", 1), ("HEAD", None)])
def test_a_stream_is_left_once_enough_is_read(method, stream):
    response = ask(answering(failing_after(b"a\n")), Request(method, "/"), stream=stream)
    assert (response.status, response.crash) == (200, None)


def test_a_head_request_sees_a_crash_before_the_first_bytes():
    assert ask(answering(failing_after(b"")), Request("HEAD", "/")).status == 500


def test_a_response_past_the_limit_is_refused():
    chunks = failing_after(bytes(MAX_RESPONSE_BYTES), b"x")
    with pytest.raises(NoAnswer, match="limit") as raised:
        ask(answering(chunks))
    assert raised.value.finding().details == ()


def never_starts(environ, start_response):
    return []


def starts_late(environ, start_response):
    yield b"early"
    start_response("200 OK", TEXT)


def starts_twice(environ, start_response):
    start_response("404 Not Found", TEXT)
    start_response("200 OK", TEXT)
    return [b"a"]


@pytest.mark.parametrize(
    "app", [never_starts, starts_late, starts_twice, answering(["text"]), lambda *_: sys.exit()]
)
def test_an_app_that_breaks_the_protocol_gives_a_500(app):
    response = ask(app)
    assert (response.status, response.body) == (500, b"Internal Server Error")
    assert response.crash


def test_empty_chunks_may_come_before_the_start():
    def app(environ, start_response):
        yield b""
        start_response("200 OK", TEXT)
        yield b"a"

    assert ask(app).body == b"a"


def test_a_crash_within_the_body_cuts_it_off_and_shows_its_traceback():
    with pytest.raises(NoAnswer, match="cut off") as raised:
        ask(answering(failing_after(b"a")))
    assert "ValueError: planted" in raised.value.finding().details[0].text


def test_a_crash_on_closing_leaves_an_empty_response_as_it_was():
    class Chunks(list):
        def close(self):
            raise ValueError("planted")

    assert ask(answering(Chunks(), status="202 Accepted")).status == 202


def recovering_after(chunk, with_error=True):
    def app(environ, start_response):
        start_response("200 OK", TEXT)
        try:
            yield from failing_after(chunk)
        except ValueError:
            start_response("503 Sorry", TEXT, sys.exc_info() if with_error else None)
            yield b"sorry"

    return app


def test_an_error_handler_may_replace_the_status_only_until_the_body_begins():
    response = ask(recovering_after(b""))
    assert (response.status, response.body) == (503, b"sorry")
    for with_error, cause in [(True, "planted"), (False, "twice")]:
        with pytest.raises(NoAnswer, match="cut off") as raised:
            ask(recovering_after(b"a", with_error))
        assert cause in raised.value.output.splitlines()[-1]
