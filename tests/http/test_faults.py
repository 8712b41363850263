"""Servers that misbehave, byte by byte."""

import gzip
import select
import socket
import struct
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from truegreen.core.config import Config
from truegreen.core.content import MAX_RESPONSE_BYTES, decoded_body
from truegreen.core.messages import Request, Response
from truegreen.http.settings import TargetSettings
from truegreen.http.targets import open_target
from truegreen.http.transport import NoAnswer, TimedOut

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
GET, POST = Request("GET", "/"), Request("POST", "/", body=b"once")


@contextmanager
def serving(behave, tmp_path):
    """`behave(connection, number)` answers a request, and gives whether to stay connected."""
    received = []

    def serve():
        with suppress(OSError):
            while True:
                connection, _ = listener.accept()
                with connection, suppress(OSError):
                    while data := connection.recv(65536):
                        received.append(data.split()[0].decode())
                        if not behave(connection, len(received)):
                            break

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        settings = TargetSettings(url=f"127.0.0.1:{listener.getsockname()[1]}")
        with open_target(Config(tmp_path), settings) as target:
            yield target, received


@pytest.mark.parametrize(
    "answer",
    [
        b"",
        b"SSH-2.0-OpenSSH\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Le",
        b"HTTP/1.1 abc OK\r\n\r\n",
        b"HTTP/1.1 100 Continue\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nok",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\nok\r\n0\r\n\r\n",
        b"HTTP/1.1 200 OK\r\n" + b"X-A: a\r\n" * 200_000,
    ],
    ids=lambda answer: repr(answer[-24:]),
)
def test_what_is_not_a_whole_response_is_no_answer(answer, tmp_path):
    with (
        serving(lambda connection, _: connection.sendall(answer), tmp_path) as (target, _),
        pytest.raises(NoAnswer),
    ):
        target.send(GET, 10)


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.0 200 OK\r\n\r\nok",
        b"HTTP/1.1 200\nContent-Length: 2\n\nok",
        b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK,
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\no\r\n1;a=b\r\nk\r\n0\r\n\r\n",
        OK + b"HTTP/1.1 500 Stray\r\nContent-Length: 0\r\n\r\n",
    ],
)
def test_what_curl_accepts_is_read(answer, tmp_path):
    with serving(lambda connection, _: connection.sendall(answer), tmp_path) as (target, _):
        for _ in range(2):
            response = target.send(GET, 10)
            assert (response.status, response.body) == (200, b"ok")


def test_a_reset_is_no_answer(tmp_path):
    def reset(connection, _):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    with serving(reset, tmp_path) as (target, _), pytest.raises(NoAnswer):
        target.send(GET, 10)


def test_the_timeout_is_for_the_whole_answer(tmp_path):
    def drip(connection, _):
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            connection.sendall(b"x")
            time.sleep(0.01)

    with serving(drip, tmp_path) as (target, _), pytest.raises(TimedOut):
        target.send(GET, 0.2)


def test_a_dropped_connection_repeats_a_read_but_never_a_write(tmp_path):
    def drop_the_third(connection, number):
        return number != 3 and connection.sendall(OK) is None

    with serving(drop_the_third, tmp_path) as (target, received):
        target.send(GET, 10), target.send(GET, 10)
        with pytest.raises(NoAnswer):
            target.send(POST, 10)
        assert received == ["GET", "GET", "POST"]
    with serving(drop_the_third, tmp_path) as (target, _):
        assert [target.send(GET, 10).status for _ in range(3)] == [200] * 3


def test_a_server_that_closes_without_saying_so_gets_each_write_once(tmp_path):
    with serving(lambda connection, _: connection.sendall(OK), tmp_path) as (target, received):
        assert [target.send(POST, 10).status for _ in range(20)] == [200] * 20
        assert len(received) == 20


def test_a_stream_is_read_by_events_and_left(tmp_path):
    def stream(connection, _):
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n: ping\n\n")
        while True:
            connection.sendall(b"event: a\ndata: 1\n\n")

    with serving(stream, tmp_path) as (target, _):
        assert target.send(GET, 10, stream=2).body == b": ping\n\n" + b"event: a\ndata: 1\n\n" * 2


def test_a_response_past_the_limit_is_refused(tmp_path):
    def flood(connection, _):
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            connection.sendall(bytes(2**20))

    with serving(flood, tmp_path) as (target, _), pytest.raises(NoAnswer, match="limit"):
        target.send(GET, 60)


def test_the_limit_holds_for_a_decompressed_body_too():
    packed = gzip.compress(bytes(MAX_RESPONSE_BYTES + 1), 1)
    with pytest.raises(ValueError, match="limit"):
        decoded_body(Response(200, [("Content-Encoding", "gzip")], packed))


def numbered(connection, number):
    connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n%d" % number)
    return True


@pytest.mark.parametrize("status", [b"400", b"500", b"200 OK\r\nConnection: close\r\nX:"])
def test_no_write_is_lost_to_a_server_that_hangs_up_after_an_answer(tmp_path, status):
    has_closed = threading.Event()

    def last_word(connection, number):
        if number != 3:
            return numbered(connection, number)
        connection.sendall(b"HTTP/1.1 %b X\r\nContent-Length: 0\r\n\r\n" % status)
        time.sleep(0.02)
        connection.close()
        return has_closed.set()

    with serving(last_word, tmp_path) as (target, _):
        for _ in range(3):
            target.send(GET, 10)
        assert has_closed.wait(10)
        assert target.send(POST, 10).body == b"4"


def always(answer):
    return lambda connection, _: connection.sendall(answer) is None


def test_what_is_not_http_is_named_without_waiting_for_more(tmp_path):
    with (
        serving(always(b"SSH-2.0-OpenSSH\r\n"), tmp_path) as (target, _),
        pytest.raises(NoAnswer, match="not valid HTTP"),
    ):
        target.send(GET, 5)


def test_a_read_is_not_repeated_on_a_new_connection_that_was_dropped(tmp_path):
    with serving(lambda *_: False, tmp_path) as (target, received):
        with pytest.raises(NoAnswer, match="without answering"):
            target.send(GET, 10)
        assert received == ["GET"]


@pytest.mark.parametrize(("second", "error"), [(b"", TimedOut), (OK[:-1], NoAnswer)])
def test_a_read_is_not_repeated_after_a_timeout_or_half_an_answer(tmp_path, second, error):
    def falter(connection, number):
        connection.sendall(second if number == 2 else OK)
        if number == 2 and not second and not select.select([connection], [], [], 3)[0]:
            connection.sendall(OK)
        return number != 2

    with serving(falter, tmp_path) as (target, _):
        target.send(GET, 10)
        with pytest.raises(error):
            target.send(GET, 10 if second else 0.05)


@pytest.mark.parametrize(
    ("method", "answer", "read"),
    [
        ("HEAD", OK.removesuffix(b"ok"), (200, "OK", b"")),
        (
            "GET",
            b"HTTP/1.1 101 Go\r\nUpgrade: websocket\r\nConnection: upgrade\r\n\r\n",
            (101, "Go", b""),
        ),
        ("GET", OK + b"HTTP/1.1 500 Stray\r\nContent-Length: 1\r\n\r\nx", (200, "OK", b"ok")),
    ],
)
def test_an_answer_ends_where_http_says_though_the_connection_stays(tmp_path, method, answer, read):
    with serving(always(answer), tmp_path) as (target, _):
        response = target.send(Request(method, "/"), 5)
    assert (response.status, response.reason, response.body) == read


def connections_used(tmp_path, answer, requests, before_last=lambda: None):
    """For each request, how many connections there had been."""
    seen, counts = [], []

    def note(connection, _):
        seen.append(connection)
        counts.append(len(set(seen)))
        return connection.sendall(answer) is None

    with serving(note, tmp_path) as (target, _):
        for request in requests[:-1]:
            target.send(request, 10)
        before_last()
        target.send(requests[-1], 10)
    return counts


@pytest.mark.parametrize(
    "answer",
    [
        OK + OK,
        b"HTTP/1.1 101 Go\r\n\r\n",
        OK.replace(b"200", b"500"),
        OK.replace(b"OK", b"OK\r\nConnection: close"),
    ],
)
def test_a_connection_is_left_after_a_stray_answer_a_switch_an_error_or_a_goodbye(tmp_path, answer):
    assert connections_used(tmp_path, answer, [GET, GET]) == [1, 2]


def test_a_write_needs_a_connection_that_has_stayed_open_and_has_not_been_idle(tmp_path):
    assert connections_used(tmp_path, OK, [GET, POST]) == [1, 2]
    assert connections_used(tmp_path, OK, [GET, GET, POST], lambda: time.sleep(0.6))[-1] > 1


CHUNKED = ("Transfer-Encoding", "chunked")


@pytest.mark.parametrize(
    ("headers", "body", "framing"),
    [
        ([], None, b"\r\n"),
        ([], b"", b"Content-Length: 0\r\n\r\n"),
        ([("content-length", "2")], b"ab", b"content-length: 2\r\n\r\nab"),
        ([CHUNKED], None, b"Transfer-Encoding: chunked\r\n\r\n"),
        ([CHUNKED], b"", b"Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n"),
        ([CHUNKED], b"x" * 10, b"Transfer-Encoding: chunked\r\n\r\na\r\nxxxxxxxxxx\r\n0\r\n\r\n"),
    ],
)
def test_a_body_is_framed_once_as_curl_frames_it(tmp_path, headers, body, framing):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        authority, received = f"127.0.0.1:{listener.getsockname()[1]}", []

        def answer():
            with listener.accept()[0] as connection:
                received.append(connection.recv(65536))
                connection.sendall(OK)

        with open_target(Config(tmp_path), TargetSettings(url=authority)) as target:
            threading.Thread(target=answer, daemon=True).start()
            target.send(Request("PUT", "/", headers, body), 5)
    assert received == [b"PUT / HTTP/1.1\r\nHost: %b\r\n%b" % (authority.encode(), framing)]
