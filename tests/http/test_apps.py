"""Loading an app, running it and ending it."""

import pytest

from tests.support.project import wait_until
from truegreen.core.config import Config
from truegreen.core.findings import Refusal
from truegreen.core.messages import Request
from truegreen.http.in_process import in_process
from truegreen.http.settings import TargetSettings
from truegreen.http.targets import open_target
from truegreen.http.transport import Unavailable
from truegreen.probes.app import load

GET = Request("GET", "/")
WEB = """
import asyncio, os, sys
done = []

def leave():
    open("left", "w").close()
    sys.exit()

async def app(scope, receive, send):
    assert scope["type"] == "http"
    path, loop = scope["path"], asyncio.get_running_loop()
    if path == "/die":
        os._exit(0)
    if path == "/quit":
        loop.call_soon(sys.exit)
        await asyncio.sleep(600)
    if path == "/stop":
        loop.stop()
        await asyncio.sleep(0.05)
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": " ".join([*done, path]).encode()})
    done.append(path)
    if path == "/leave":
        loop.call_soon(leave)
    if path == "/later":
        loop.call_later(0.05, os.mkdir, "later")
"""


def started(project, source=WEB):
    project.write("web.py", source)
    return open_target(Config(project.root), TargetSettings(app="web:app"))


@pytest.mark.parametrize("reference", ["json", "json: ", " :app", ".json:app"])
def test_a_reference_needs_a_module_and_an_attribute(reference):
    assert "module:attribute" in load(reference, 1, 1)


@pytest.mark.parametrize(("source", "is_missing"), [("import not_there", True), ("1 / 0", False)])
def test_another_interpreter_is_suggested_only_for_a_missing_module(project, source, is_missing):
    with started(project, source) as target, pytest.raises(Unavailable) as raised:
        target.wait()
    assert ("`python`" in (raised.value.fix or "")) == is_missing


def test_closing_what_is_no_app_leaves_another_app_s_lifespan_alone():
    events = []

    async def app(scope, receive, send):
        for _ in range(2):
            events.append((await receive())["type"])
            await send({"type": f"{events[-1]}.complete"})

    with in_process(app, 10, 0) as target:
        target.wait()
        with in_process("text", 10, 1) as other, pytest.raises(Refusal):
            other.wait()
        assert events == ["lifespan.startup"]
    assert events == ["lifespan.startup", "lifespan.shutdown"]


def test_background_work_goes_on_while_no_request_comes(project):
    with started(project) as target:
        target.send(Request("GET", "/later"), 10)
        wait_until((project.root / "later").exists, 5)
        assert target.send(GET, 10).body == b"/later /"


def test_background_work_of_the_lifespan_goes_on_before_the_first_request(project):
    source = """
import asyncio, os

async def app(scope, receive, send):
    await receive()
    asyncio.get_running_loop().call_later(0.1, os.mkdir, "later")
    await send({"type": "lifespan.startup.complete"})
    await receive()
    await send({"type": "lifespan.shutdown.complete"})
"""
    with started(project, source) as target:
        target.wait()
        wait_until((project.root / "later").exists, 5)
        assert target.recent_output() == ""


def test_an_exit_in_the_background_is_not_taken_for_the_next_answer(project):
    with started(project) as target:
        target.send(Request("GET", "/leave"), 10)
        wait_until((project.root / "left").exists, 5)
        assert target.send(GET, 10).body == b"/leave /"
        assert target.recent_output() == ""


def test_a_request_is_answered_though_the_app_stops_its_loop(project):
    with started(project) as target:
        assert target.send(Request("GET", "/stop"), 10).body == b"/stop"
        assert target.send(GET, 10).body == b"/stop /"


FORKS = """
import os, sys

def work():
    if not (pid := os.fork()):
        %s
    return b"%%d" %% (pid and os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))

def wsgi(environ, start_response):
    start_response("200 OK", [])
    return [environ["PATH_INFO"].encode(), work()]

async def asgi(scope, receive, send):
    assert scope["type"] == "http"
    body = scope["path"].encode() + work()
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": body})

work()
"""


@pytest.mark.parametrize("interface", ["wsgi", "asgi"])
@pytest.mark.parametrize(("in_child", "code"), [("sys.exit(3)", 3), ("1 / 0", 1), ("pass", 0)])
def test_a_process_that_the_app_forks_ends_and_answers_nothing(project, interface, in_child, code):
    with started(project, f"{FORKS % in_child}\napp = {interface}") as target:
        for path in ("/a", "/b", "/c"):
            assert target.send(Request("GET", path), 10).body == f"{path}{code}".encode()


def test_an_app_s_death_is_seen_though_a_process_that_it_forked_lives_on(project):
    source = f"import os, time\nos.fork() or time.sleep(99)\n{WEB}"
    with started(project, source) as target, pytest.raises(Unavailable, match="exited with code 0"):
        target.send(Request("GET", "/die"), 10)


@pytest.mark.parametrize("is_restarted_often", [False, True])
@pytest.mark.parametrize("reference", ["web:make()", "at_import:app"])
@pytest.mark.parametrize("loop", ["get_running_loop", "get_event_loop"])
def test_an_app_may_start_a_task_while_it_is_made(project, loop, reference, is_restarted_often):
    factory = f"""
async def note():
    done.append("task")

def make():
    asyncio.{loop}().create_task(note())
    return app
"""
    project.write("web.py", WEB + factory)
    project.write("at_import.py", "import web\napp = web.make()")
    settings = TargetSettings(app=reference)
    with open_target(
        Config(project.root), settings, is_restarted_often=is_restarted_often
    ) as target:
        assert target.send(GET, 10).body == b"task /"
        target.restart()
        assert target.send(GET, 10).body == b"task /"


def test_an_app_may_run_a_loop_of_its_own_while_it_is_imported(project):
    with started(project, f"{WEB}\nasyncio.run(asyncio.sleep(0))") as target:
        assert target.send(GET, 10).body == b"/"


@pytest.mark.parametrize("interface", ["wsgi", "asgi"])
@pytest.mark.parametrize(
    ("name", "value", "status"),
    [
        ("X A", "a", 500),
        ("X-A:", "a", 500),
        ("", "a", 500),
        ("X-A", "a\nb", 500),
        ("X-A", "a\r\n", 500),
        ("X-A", "a\0", 500),
        ("X_a.1", " a\tb: é", 200),
    ],
)
def test_a_header_that_servers_refuse_is_an_error(interface, name, value, status):
    def wsgi(environ, start_response):
        start_response("200 OK", [(name, value)])
        return []

    async def asgi(scope, receive, send):
        assert scope["type"] == "http"
        headers = [(name.encode(), value.encode())]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body"})

    with in_process({"wsgi": wsgi, "asgi": asgi}[interface], 10, 0) as target:
        response = target.send(GET, 10)
    assert (response.status, repr(name) in (response.crash or "")) == (status, status == 500)
