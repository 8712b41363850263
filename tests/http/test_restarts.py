"""Ending a server, noticing that it has stopped, and starting its next instances early."""

import json
import os
import shlex
import socket
import sys
import time

import pytest

from tests.support.project import is_running, wait_until
from truegreen.core.config import Config
from truegreen.core.messages import Request
from truegreen.http.server_process import free_port
from truegreen.http.settings import TargetSettings
from truegreen.http.targets import open_target
from truegreen.http.transport import NoAnswer, Unavailable

PYTHON = shlex.quote(sys.executable)
# Leaves a file in ../starts, runs its argument, and answers with the value of the path.
SERVER = """
import json, os, signal, socket, sys, threading, time
from wsgiref.simple_server import make_server

def app(environ, start_response):
    start_response("200 OK", [])
    return [b"" if "control" in environ["PATH_INFO"] else json.dumps(eval(environ["PATH_INFO"][1:])).encode()]

def soon(action):
    threading.Timer(0.05, action).start()

if __name__ == "__main__":
    tmp, seen = sys.argv[1], []
    os.makedirs(f"../starts/{os.getpid()}")
    exec(sys.argv[2])
    server = make_server("127.0.0.1", int(os.environ["PORT"]), app)
    server.serve_forever(0.01)
    server.server_close()
    time.sleep(99)
"""  # noqa: E501


def served(project, at_start="", folder="{tmp}", **settings):
    project.write("web.py", SERVER)
    # The last command keeps `sh` from replacing itself with the server.
    command = f"{PYTHON} web.py {folder} {shlex.quote(at_start)}; exit $?"
    settings = TargetSettings(serve=command, **settings)
    return open_target(Config(project.root), settings, is_restarted_often=True)


def ask(target, expression):
    return json.loads(target.send(Request("GET", "/" + expression.replace(" ", "%20")), 10).body)


def starts(project):
    return os.listdir(project.root.parent / "starts")


def over_restarts(target, expression, times=3):
    with target:
        return [(start and target.restart()) or ask(target, expression) for start in range(times)]


@pytest.mark.parametrize("on_signal", ["time.sleep(0.2) or os._exit(0)", "None"])
def test_a_restart_waits_for_a_server_that_outlives_its_shell(project, on_signal):
    target = served(project, f"signal.signal(15, lambda *_: {on_signal})", folder=".")
    assert over_restarts(target, "seen.append(1) or seen", 2) == [[1]] * 2


def test_a_server_under_a_shell_has_time_to_shut_down(project):
    at_start = "signal.signal(15, lambda *_: time.sleep(0.2) or os.mkdir('saved') or os._exit(0))"
    with served(project, at_start, folder=".") as target:
        target.wait()
    assert (project.root / "saved").exists()


def test_a_server_that_closes_what_it_inherits_has_time_to_shut_down_too(project):
    project.write("web.py", SERVER)
    at_start = (
        "os.closerange(3, 1024); "
        "signal.signal(15, lambda *_: time.sleep(0.2) or os.mkdir('saved') or os._exit(0))"
    )
    settings = TargetSettings(serve=f"exec {PYTHON} web.py . {shlex.quote(at_start)}")
    with open_target(Config(project.root), settings) as target:
        target.wait()
    assert (project.root / "saved").exists()


def test_later_instances_start_while_the_first_is_in_use_and_all_end(project):
    with served(project, prestart=2) as target:
        folders = [ask(target, "os.mkdir(tmp + '/a') or tmp")]
        wait_until(lambda: len(starts(project)) == 3)
        early = starts(project)
        for _ in range(2):
            target.restart()
            pid, files, port = ask(target, "[os.getpid(), os.listdir(tmp), server.server_port]")
            assert (str(pid) in early, files) == (True, [])
            assert target.base_url == f"http://127.0.0.1:{port}"
            folders.append(ask(target, "tmp"))
    assert not any(map(os.path.exists, folders))
    assert not any(map(is_running, starts(project)))


def test_a_spare_is_replaced_before_it_is_ready(project):
    waits_for_a_third = "while len(os.listdir('../starts')) == 2: time.sleep(0.01)"
    with served(project, waits_for_a_third, prestart=1) as target:
        target.wait()
        early = wait_until(lambda: len(found := starts(project)) == 2 and found)
        target.restart()
        assert str(ask(target, "os.getpid()")) in early


@pytest.mark.parametrize("restarts", [0, 1, 4])
def test_no_more_instances_start_than_are_expected(project, restarts):
    with served(project) as target:
        target.expect_restarts(restarts)
        ports = {
            (start and target.restart()) or ask(target, "server.server_port")
            for start in range(restarts + 1)
        }
        time.sleep(0.5)
    assert len(ports) == len(starts(project)) == restarts + 1


@pytest.mark.skipif(sys.platform != "linux", reason="open files and sockets are read from /proc")
@pytest.mark.parametrize(
    ("at_start", "settings"),
    [
        ("open('state', 'w').close()", {}),
        ("it = open('../state', 'a')", {}),
        ("it = socket.create_connection(('127.0.0.1', OTHER))", {}),
        ("", {"folder": "."}),
        ("", {"prestart": 0}),
        ("", {"before_start": "true"}),
    ],
)
def test_a_server_that_may_share_state_starts_only_in_its_turn(project, at_start, settings):
    with socket.create_server(("127.0.0.1", 0)) as other:
        at_start = at_start.replace("OTHER", str(other.getsockname()[1]))
        ports = over_restarts(served(project, at_start, **settings), "server.server_port")
    assert (len(set(ports)), len(starts(project))) == (1, 3)


def test_an_instance_sees_what_the_one_before_it_saved_in_the_project(project):
    project.write("saved", "")
    target = served(project, "saved = open('saved').read()")
    assert over_restarts(target, "open('saved', 'a').write('x') and saved") == ["", "x", "xx"]


def test_an_instance_that_failed_beside_another_is_started_again_alone(project):
    target = served(project, f"second = socket.create_server(('127.0.0.1', {free_port()}))")
    assert over_restarts(target, "seen.append(1) or seen") == [[1]] * 3


@pytest.mark.parametrize(
    ("kind", "way"),
    [
        ("serve", "soon(lambda: os._exit(0))"),
        ("serve", "soon(server.shutdown)"),
        ("app", "soon(lambda: os._exit(0))"),
    ],
)
def test_a_target_that_stops_after_its_answer_is_noticed_and_can_be_restarted(project, kind, way):
    project.write("web.py", SERVER)
    app = TargetSettings(app="web:app")
    with (
        served(project, folder=".") if kind == "serve" else open_target(Config(project.root), app)
    ) as target:
        assert (ask(target, "1"), target.has_stopped()) == (1, False)
        ask(target, way)
        wait_until(target.has_stopped)
        assert target.has_failed
        target.restart()
        assert (ask(target, "1"), target.has_stopped(), target.has_failed) == (1, False, False)


def test_a_request_that_only_gets_no_answer_has_not_stopped_the_server(project):
    at_start = "import wsgiref.handlers as h; h.BaseHandler.handle_error = lambda self: None"
    with served(project, at_start, folder=".") as target:
        with pytest.raises(NoAnswer) as raised:
            ask(target, "1/0")
        assert (raised.value.code, target.has_stopped()) == ("no-answer", False)


def test_a_target_that_never_came_up_has_not_stopped(project):
    with served(project, "sys.exit(3)") as target:
        with pytest.raises(Unavailable, match="exited with code 3"):
            target.wait()
        assert (target.has_failed, target.has_stopped()) == (True, False)
