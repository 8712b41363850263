"""A target's environment, the command before its start, and the services that it needs."""

import shlex
import sys

import pytest

from tests.support.project import is_running
from tests.support.site import block, codes

PYTHON = shlex.quote(sys.executable)
# A store that speaks no HTTP: it counts the connections that say something.
STORE = """
import os, signal, socket, sys, time

def log(event):
    print(event, file=open("../events", "a"), flush=True)

signal.signal(15, lambda *_: log("store ended") or os._exit(0))
print(os.getpid(), file=open("../pids", "a"), flush=True)
time.sleep(0.2)
log("store started")
listener, count = socket.create_server(("127.0.0.1", int(os.environ["PORT"]))), 0
while True:
    with listener.accept()[0] as connection:
        if (said := connection.recv(9)) == b"/quit":
            os._exit(4)
        if said:
            count += 1
            connection.sendall(b"%d" % count)
"""
APP = """
import atexit, json, os, signal, socket, sys, time

def log(event):
    print(event, file=open("../events", "a"), flush=True)

def app(environ, start_response):
    path, count = environ["PATH_INFO"], None
    if path in ("/count", "/quit"):
        with socket.create_connection(("127.0.0.1", int(os.environ["STORE"]))) as connection:
            connection.sendall(path.encode())
            said = connection.recv(9)
            time.sleep(0 if said else 0.2)
            count = int(said)
    start_response("200 OK", [])
    return [json.dumps({"count": count, "value": os.environ.get("VALUE")}).encode()]

log("app started")
atexit.register(log, "app ended")
if __name__ == "__main__":
    from wsgiref.simple_server import make_server
    signal.signal(15, lambda *_: log("app ended") or os._exit(0))
    make_server("127.0.0.1", int(os.environ["PORT"]), app).serve_forever()
"""
TARGETS = [{"app": "web:app"}, {"serve": f"{PYTHON} web.py"}]
NEED = {"serve": f"{PYTHON} store.py"}
FIRST = block("curl $BASE/count", '{"count": 1}')


@pytest.fixture
def check(site):
    site.project.write("store.py", STORE)
    site.project.write("web.py", APP)

    def check(page=FIRST, need=NEED, **overrides):
        settings = {"needs": {"store": need}, "target_env": {"STORE": "{store.port}"}, "url": None}
        return site.check(page, **settings | overrides)

    return check


def events(project):
    return project.read("../events").splitlines()


@pytest.mark.parametrize("target", TARGETS)
def test_a_needed_service_starts_before_the_target_and_ends_after_it(check, project, target):
    assert (
        check(before_start="echo migrated $((STORE > 0)) >> ../events", **target).verdict == "green"
    )
    assert events(project) == [
        "store started",
        "migrated 1",
        "app started",
        "app ended",
        "store ended",
    ]
    assert not is_running(project.read("../pids").strip())


@pytest.mark.parametrize("target", TARGETS)
def test_target_env_reaches_the_target_as_text(check, target):
    page = block("curl $BASE/", """{"value": "a '$(b)' {c}"}""")
    assert check(page, target_env={"VALUE": "a '$(b)' {c}"}, needs={}, **target).verdict == "green"
    assert codes(check(page, target_env={"VALUE": 1}, needs={}, **target)) == ["body-mismatch"]


@pytest.mark.parametrize(("is_fresh", "found"), [(True, []), (False, ["body-mismatch"])])
def test_fresh_restarts_a_needed_service_unless_it_says_not_to(check, project, is_fresh, found):
    project.write("a.md", FIRST)
    assert codes(check(need=NEED | {"fresh": is_fresh}, fresh=True, app="web:app")) == found


def test_each_job_has_needed_services_of_its_own(check, project):
    project.write("a.md", FIRST)
    config = f'[docs]\napp = "web:app"\ntarget_env.STORE = "{{db.port}}"\nneeds.db.serve = "{PYTHON} store.py"'  # noqa: E501
    project.write("truegreen.toml", config)
    project.write("b.md", FIRST)
    assert project.json("docs", "--jobs", "2").report["verdict"] == "green"


def test_a_ready_command_is_waited_for_and_before_page_gets_the_environment(check, project):
    need = {
        "serve": f"(sleep 0.5; touch {{tmp}}/ready) & {PYTHON} store.py",
        "ready_command": "test -e {tmp}/ready && grep -q started ../events",
    }
    before_page = 'test -e {store.tmp}/ready && test "$STORE" = {store.port}'
    assert check(need=need, before_page=before_page, app="web:app").verdict == "green"


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("settings", "message", "output"),
    [
        ({"need": {"serve": "echo no disk; exit 2"}}, "`store` exited with code 2", "no disk"),
        (
            {"need": {"serve": "echo hm; sleep 99", "start_timeout": "300ms"}},
            "nothing listens",
            "hm",
        ),
        ({"before_start": "echo no table; exit 1"}, "`before_start` exited", "no table"),
    ],
)
def test_a_target_is_not_started_without_what_it_needs(
    check, project, target, settings, message, output
):
    project.write("../events", "")
    report = check(FIRST * 2, **settings, **target)
    assert (codes(report), report.exit_code) == (["target-unavailable"], 3)
    assert message in report.findings[0].message
    assert output in repr(report.findings[0].details)
    assert "app started" not in events(project)


def test_an_error_for_want_of_a_needed_service_is_not_red(check):
    report = check(FIRST + block("curl $BASE/quit # -> 200") + FIRST, app="web:app")
    assert report.exit_code == 3
    assert "`store` exited with code 4" in repr(report.findings)


def test_the_main_target_may_name_the_port_of_another_service(check):
    services = {"admin": {"serve": f"{PYTHON} web.py", "hosts": ["localhost:1"]}}
    before_start = (
        f"{PYTHON} -c \"import socket; socket.create_connection(('127.0.0.1', {{admin.port}}))\""
    )
    assert check(services=services, before_start=before_start, app="web:app").verdict == "green"


def test_nothing_is_started_for_a_server_that_is_already_running(check, project, api):
    assert check(block("curl $BASE/ok # -> 200"), url=api.url).verdict == "green"
    assert not (project.root / "../events").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"need": {}}, "has no `serve`"),
        ({"target_env": {"STORE": "{stor.port}"}}, "names `stor`"),
        ({"need": {"serve": "run {store.port}"}}, "names `store`"),
        ({"target_env": {"A=B": "1"}}, "cannot be an environment variable"),
        ({"need": NEED | {"port": 1}, "jobs": 2}, "side by side"),
        ({"services": {"store": {"app": "web:app"}}}, "both a service and"),
    ],
)
def test_a_config_that_cannot_work_is_refused(check, settings, message):
    report = check(app="web:app", **settings)
    assert (codes(report), report.exit_code) == (["bad-config"], 2)
    assert message in report.findings[0].message
