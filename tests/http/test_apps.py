"""Loading an app, giving it requests ahead of their turn, and ending it."""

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


def listening(paths):
    def app(environ, start_response):
        paths.append(environ["PATH_INFO"])
        start_response("200 OK", [])
        return []

    return in_process(app, 10, 0)


@pytest.mark.parametrize("reference", ["json", "json: ", " :app", ".json:app"])
def test_a_reference_needs_a_module_and_an_attribute(reference):
    assert "module:attribute" in load(reference, 1, 1)


@pytest.mark.parametrize(("source", "is_missing"), [("import not_there", True), ("1 / 0", False)])
def test_another_interpreter_is_suggested_only_for_a_missing_module(project, source, is_missing):
    with started(project, source) as target, pytest.raises(Unavailable) as raised:
        target.wait()
    assert ("`python`" in (raised.value.fix or "")) == is_missing


def test_only_a_small_request_to_a_started_app_is_taken_ahead_of_its_turn():
    paths, waited = [], []
    with listening(paths) as target:
        assert not target.queue(GET)
        target.wait()
        assert not target.queue(Request("POST", "/large", body=bytes(2**20)))
        assert target.queue(GET)
        target.send(GET, 10, meanwhile=lambda: waited.append(True))
    assert (paths, waited) == (["/"], [True])


@pytest.mark.parametrize("path", ["/die", "/quit"])
def test_an_app_that_has_stopped_takes_no_request_ahead_of_its_turn(project, path):
    with started(project) as target:
        with pytest.raises(Unavailable):
            target.send(Request("GET", path), 10)
        assert not target.queue(GET)


def test_closing_does_not_send_a_request_that_was_given_up():
    paths = []
    with listening(paths) as target:
        target.wait()
        assert target.queue(Request("DELETE", "/"))
    assert paths == []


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


def test_results_keep_their_order_though_the_app_stops_its_loop(project):
    with started(project) as target:
        target.wait()
        request = Request("GET", "/stop")
        assert target.queue(request)
        target.worker.queue("routes.of_loaded_app")
        assert target.send(request, 10).body == b"/stop"
        assert target.worker.result(10) is None
