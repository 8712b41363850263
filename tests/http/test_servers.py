"""Where a server is looked for, what it is sent, and when it is ready."""

import errno
import os
import shlex
import socket
import sys
from pathlib import Path

import pytest

from tests.support.site import Api, reply
from truegreen.core.config import Config
from truegreen.core.durations import Duration
from truegreen.core.findings import Refusal
from truegreen.core.messages import Request
from truegreen.http.addresses import is_loopback
from truegreen.http.settings import TargetSettings
from truegreen.http.targets import open_target
from truegreen.http.transport import NoAnswer, Unavailable

GET = Request("GET", "/ok")


@pytest.fixture
def api():
    with Api() as server:
        yield server


def target_at(url, **settings):
    return open_target(Config(Path()), TargetSettings(url=url, **settings), patience=2)


def refuse_connections(monkeypatch):
    """Gives the addresses that are tried. These ports are not the tests' to listen on or call."""
    tried = []

    def refuse(address, timeout):
        tried.append((os.fsdecode(address[0]), address[1]))
        raise ConnectionRefusedError(errno.ECONNREFUSED, "Connection refused")

    monkeypatch.setattr(socket, "create_connection", refuse)
    return tried


@pytest.mark.parametrize(
    "host", ["a.LOCALHOST.", "127.0.0.1", "127.9.9.9", "0.0.0.0", "[::1]", "::"]
)
def test_this_machine_has_many_addresses(host):
    assert is_loopback(host)


@pytest.mark.parametrize("host", ["192.0.2.1", "0.0.0.1", "::2", "7f00::1", "localhost.example"])
def test_any_other_address_is_another_machine_s(host):
    assert not is_loopback(host)


@pytest.mark.parametrize(
    ("url", "addresses"),
    [
        ("127.0.0.2", [("127.0.0.2", 80)]),
        ("HTTPS://[::1]/api", [("::1", 443)]),
        ("http://shop.localhost:65535", [("127.0.0.1", 65535), ("::1", 65535)]),
    ],
)
def test_a_url_names_the_addresses_to_try(monkeypatch, url, addresses):
    tried = refuse_connections(monkeypatch)
    with (
        target_at(url) as target,
        pytest.raises(Unavailable, match=r"\d: Connection refused") as no,
    ):
        target.send(GET, 10)
    assert tried == addresses
    assert "start the server" in no.value.fix


@pytest.mark.parametrize("url", ["localhost:65536", "ftp://localhost", "http://me:pw@localhost"])
def test_a_url_that_is_not_plain_http_is_refused(url):
    with pytest.raises(Refusal, match="not a plain"):
        target_at(url)


def test_a_server_that_has_answered_may_come_back_after_a_refusal(api, monkeypatch):
    with target_at(api.url) as target:
        target.send(GET, 10)
        target.hang_up()
        with monkeypatch.context() as patch, pytest.raises(NoAnswer) as raised:
            refuse_connections(patch)
            target.send(GET, 10)
        assert (raised.value.code, target.send(GET, 10).status) == ("no-answer", 200)


def test_nothing_is_sent_until_ready_answers_2xx(api):
    api.answers["GET /v1/health"] = [reply(503), reply(300), reply(200)]
    with target_at(f"{api.url}/v1", ready="health") as target:
        target.send(GET, 10)
    assert api.targets() == ["GET /v1/health"] * 3 + ["GET /v1/ok"]


def test_a_server_has_its_start_timeout_to_get_ready(api):
    with (
        target_at(api.url, ready="/health", start_timeout=Duration(0.02)) as target,
        pytest.raises(Unavailable, match=r"not ready within 0\.02s"),
    ):
        target.wait()


def test_a_request_goes_under_the_prefix_once_unless_it_is_sent_as_it_is(api):
    inside = Request("GET", "/v1?a")
    with target_at(f"{api.url}/v1") as target:
        target.send(inside, 10), target.send(GET, 10), target.send(GET, 10, as_is=True)
    assert api.targets() == ["GET /v1?a", "GET /v1/ok", "GET /ok"]


SERVER = """
import os, sys
from wsgiref.simple_server import make_server
statuses = ["503 Starting"] * 2

def app(environ, start_response):
    start_response(statuses.pop() if statuses and environ["PATH_INFO"] == "/up" else "200 OK", [])
    return [f"{len(statuses)} {os.listdir(sys.argv[1])} {sys.argv[1]}".encode()]

make_server("127.0.0.1", int(os.environ["PORT"]), app).serve_forever()
"""


def test_a_served_command_is_waited_for_and_has_a_folder_for_as_long_as_it_runs(project):
    project.write("web.py", SERVER)
    settings = TargetSettings(serve=f"{shlex.quote(sys.executable)} web.py {{tmp}}", ready="/up")
    with open_target(Config(project.root), settings) as target:
        starting, files, folder = target.send(GET, 10).body.decode().split(" ", 2)
        assert (starting, files, os.path.isdir(folder)) == ("0", "[]", True)
    assert not os.path.exists(folder)
