"""An odd response is read if curl reads it, with the same body."""

import random
import socket
import subprocess
import threading

import pytest

from tests.support.tools import require
from truegreen.http.response_reader import ResponseReader
from truegreen.http.transport import NoAnswer

STATUS = b"HTTP/1.1 200 OK\r\n"
LENGTH = b"Content-Length: 2\r\n"
CHUNKED = b"Transfer-Encoding: chunked\r\n"
HEADERS = [
    b"Content-Length: 2\r\n",
    b"Content-Length: 2, 02\r\n",
    b"Content-Length: 1\r\n",
    b"Content-Length: +2\r\n",
    b"Content-Length:\r\n",
    b"Content-Length : 1\r\n",
    b"X-A: a \r\n  b\r\n\tc\r\n",
    b"X A: a\r\n",
    b"X-\xc3\xa9: \xff\x01\x7f\r\n",
    b"X-A: a\0b\r\n",
    b"X-A: a\rb\r\n",
    b"no colon\r\n",
    b"Transfer-Encoding: identity\r\n",
]
STATUSES = [
    b"HTTP/1.1 200OK",
    b"http/1.0 200",
    b"HTTP/1.1 204 X",
    b"HTTP/1.1 099 X",
    b"HTTP/1.2 200",
]
CHUNKS = [
    b"2\r\nok0\r\n\r\n",
    b"0x2\r\nok\r\n0\r\n\r\n",
    b"1;a=b\r\no\r\n001\r\nk\r\n0\r\n\r\n",
    b"2 \r\nok\r\n0\r\n\r\n",
    b"2\nok\n0\n\n",
    b"2\r\nok\r\n0\r\nA: b\r\n\r\n",
    b"2\r\nok\r\n0\r\n",
]
ANSWERS = [
    *(STATUS + LENGTH + each + b"\r\nok" for each in HEADERS),
    *(each + b"\r\n" + LENGTH + b"\r\nok" for each in STATUSES),
    *(STATUS + CHUNKED + b"\r\n" + each for each in CHUNKS),
    STATUS + LENGTH + CHUNKED * 2 + b"\r\n2\r\nok\r\n0\r\n\r\n",
    b"HTTP/1.1 100 Continue\r\n\r\n" + STATUS + b"\r\nok",
]


def read(*pieces):
    reader = ResponseReader("GET", None)
    try:
        for piece in filter(None, pieces):
            if not reader.is_done:
                reader.feed(piece)
        if not reader.is_done:
            reader.feed_end()
    except NoAnswer:
        return None
    return reader.response()


def body_by_curl(answer):
    def reply():
        with listener.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=reply, daemon=True).start()
        url = f"127.0.0.1:{listener.getsockname()[1]}"
        done = subprocess.run([require("curl"), "-qs", "--noproxy", "*", url], capture_output=True)
    return None if done.returncode else done.stdout


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: repr(answer[-40:]))
def test_curl_is_the_oracle_wherever_the_bytes_are_split(answer):
    whole = read(answer)
    assert (whole and whole.body) == body_by_curl(answer)
    chance = random.Random(answer)
    for _ in range(20):
        first, second = sorted(chance.sample(range(len(answer)), 2))
        assert read(answer[:first], answer[first:second], answer[second:]) == whole


def test_a_folded_header_is_one_line_and_a_repeated_one_is_kept():
    response = read(STATUS + LENGTH * 2 + b"X-A: a \r\n  b\r\n\tc\r\n\r\nok")
    assert response.headers == [("Content-Length", "2")] * 2 + [("X-A", "a b c")]
