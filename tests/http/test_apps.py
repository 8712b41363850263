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
        assert target.worker.call("routes.of_loaded_app", timeout=10) is None
