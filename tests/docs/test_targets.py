import os
import shlex
import signal
import socket
import subprocess
import sys

import pytest

from tests.support.project import COMMAND, is_running, wait_until
from tests.support.site import block, codes
from truegreen.api import load_config
from truegreen.api.docs import docs_settings, open_docs
from truegreen.docs.pages import select_pages
from truegreen.http.in_process import in_process

PYTHON = shlex.quote(sys.executable)
APP = """
import asyncio, os, subprocess, sys, time
hits = 0

def app(environ, start_response):
    global hits
    hits += 1
    path = environ["PATH_INFO"]
    if path == "/exit":
        os._exit(0)
    if path == "/hang":
        child = subprocess.Popen(["sleep", "600"])
        with open("pids.tmp", "w") as file:
            file.write(f"{os.getpid()} {child.pid}")
        os.rename("pids.tmp", "pids")
        time.sleep(600)
    start_response("200 OK", [("Content-Length", "99")] if path == "/short" else [])
    return [b'{"hits": %d}' % hits]

def factory():
    return app

async def asgi(scope, receive, send):
    if scope["type"] == "lifespan":
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        open("shut-down", "w").close()
        return await send({"type": "lifespan.shutdown.complete"})
    if scope["path"] == "/hang":
        await asyncio.sleep(600)
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "more_body": scope["path"] == "/short"})

async def unstartable(scope, receive, send):
    await send({"type": "lifespan.startup.failed", "message": "no database"})

if __name__ == "__main__":
    from wsgiref.simple_server import make_server
    make_server("127.0.0.1", int(os.environ["PORT"]), app).serve_forever()
"""
TARGETS = [{"app": "web:app"}, {"serve": f"{PYTHON} web.py"}]
GOOD = block("curl $BASE/ # -> 200")


@pytest.fixture
def check(site):
    site.project.write("web.py", APP)
    return lambda page=GOOD, **overrides: site.check(page, url=None, **overrides)


def test_a_factory_is_called_and_the_tree_is_left_as_it_was(check, project, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    assert check(app="web:factory()").verdict == "green"
    assert sorted(os.listdir(project.root)) == ["page.md", "truegreen.toml", "web.py"]


def test_an_asgi_lifespan_is_ended(check, project):
    assert check(app="web:asgi").verdict == "green"
    assert (project.root / "shut-down").exists()


@pytest.mark.parametrize("app", ["nowhere:app", "web:nothing", "web:hits", "web", "web:factory"])
def test_a_reference_to_no_app_is_refused(check, app):
    report = check(app=app)
    assert (codes(report), report.exit_code) == (["bad-app"], 2)


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ({"app": "broken:app"}, "no_such_package"),
        ({"app": "quits:app"}, "exited with code 0"),
        ({"app": "web:unstartable"}, "no database"),
        ({"serve": "echo bad flag; exit 7"}, "bad flag"),
        ({"serve": "true"}, "exited with code 0"),
        ({"serve": "echo waiting; sleep 600", "start_timeout": "300ms"}, "waiting"),
    ],
)
def test_a_target_that_does_not_start_is_unmeasured_once_with_its_cause(
    check, project, target, cause
):
    project.write("broken.py", "import no_such_package")
    project.write("quits.py", "import os; os._exit(0)")
    report = check(GOOD * 3, **target)
    assert (codes(report), report.exit_code) == (["target-unavailable"], 3)
    assert cause in repr(report.findings[0])


def test_a_port_that_something_else_holds_is_not_taken_for_the_server(check, api):
    report = check(block("curl $BASE/ok # -> 200"), serve="sleep 600", port=api.port)
    assert (codes(report), api.take()) == (["target-unavailable"], [])


def test_a_server_that_is_not_running_is_unmeasured(site):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        report = site.check(GOOD, url=f"http://127.0.0.1:{unused.getsockname()[1]}")
    assert (codes(report), report.exit_code) == (["target-unavailable"], 3)


def test_another_machine_needs_consent(site):
    # A page with no request, so that nothing is contacted whatever the outcome.
    assert codes(site.check("No recipes.", url="http://api.invalid")) == ["remote-target"]
    assert codes(site.check(url="http://api.invalid", allow_remote=True)) == ["nothing-checked"]


@pytest.mark.parametrize("target", TARGETS)
def test_a_target_that_dies_is_not_green(check, target):
    assert codes(check(GOOD + block("curl $BASE/exit # -> 200") + GOOD, **target)) == [
        "target-unavailable"
    ]


@pytest.mark.parametrize("target", [*TARGETS, {"app": "web:asgi"}])
def test_a_response_that_is_cut_off_is_unmeasured(check, target):
    assert codes(check(block("curl $BASE/short # -> 200") + GOOD, **target)) == ["no-answer"]


@pytest.mark.parametrize("app", ["web:app", "web:asgi"])
def test_the_run_goes_on_after_a_request_that_hangs(check, app):
    report = check(block("curl -m 0.2 $BASE/hang # -> 200\ncurl $BASE/ # -> 201"), app=app)
    assert codes(report) == ["no-answer", "status-mismatch"]


def test_a_server_that_is_stuck_does_not_cost_every_step_its_timeout(check):
    report = check(block("curl $BASE/hang # -> 200") + GOOD * 50, timeout="200ms", **TARGETS[1])
    assert codes(report) == ["no-answer"] * 3 + ["target-unavailable"]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_child_survives_a_signal(check, project, target, number):
    project.write("page.md", block("curl $BASE/hang # -> 200"))
    [(kind, value)] = target.items()
    with subprocess.Popen(
        [*COMMAND, "docs", f"--{kind}", value], cwd=project.root, stderr=subprocess.PIPE
    ) as run:
        wait_until((project.root / "pids").exists)
        run.send_signal(number)
        assert b"Traceback" not in run.communicate()[1]
    assert run.returncode == (-number if number == signal.SIGKILL else 128 + number)
    wait_until(lambda: not any(map(is_running, project.read("pids").split())))


@pytest.mark.parametrize("target", [["--app", "web:app"], ["--serve", f"{PYTHON} web.py {{tmp}}"]])
def test_no_fork_and_no_early_server_survives_a_kill(check, project, target):
    project.write(
        "web.py", f"import os\nos.environ.get('PORT') and os.mkdir(f'../pid{{os.getpid()}}')\n{APP}"
    )
    for name in "abc":
        project.write(f"{name}.md", block("curl $BASE/hang # -> 200"))
    with subprocess.Popen([*COMMAND, "docs", "--fresh", *target], cwd=project.root) as run:
        wait_until((project.root / "pids").exists)
        pids = project.read("pids").split()
        parent = subprocess.check_output(["ps", "-o", "ppid=", "-p", pids[0]], text=True).strip()
        if "--serve" in target:
            wait_until(lambda: len(list(project.root.parent.glob("pid*"))) == 3)
            pids += [each.name[3:] for each in project.root.parent.glob("pid*")]
        run.kill()
    wait_until(lambda: not any(map(is_running, [parent, *pids])))


def test_fresh_restarts_the_target_and_runs_setup_again(check, project):
    project.write("login.md", GOOD)
    project.write("a.md", block("curl $BASE/", '{"hits": 2}'))
    page = block("curl $BASE/", '{"hits": 2}')
    assert codes(check(page, app="web:app", setup=["login.md"])) == ["body-mismatch"]
    assert check(page, app="web:app", setup=["login.md"], fresh=True).verdict == "green"


def test_fresh_cannot_restart_a_running_server(site):
    assert site.check(GOOD, fresh=True).verdict == "refused"


def test_jobs_have_a_target_each_and_keep_the_order_of_findings(check, project):
    for name in "abcd":
        project.write(
            f"{name}.md",
            block("curl $BASE/", f'{{"hits": {1 + (name > "b")}}}')
            if name < "d"
            else block("curl $BASE/ # -> 201"),
        )
    project.write("c.md", block("curl $BASE/ # -> 201"))
    result = project.json("docs", "--app", "web:app", "--jobs", "2")
    assert [(each["path"], each["code"]) for each in result.findings()] == [
        ("c.md", "status-mismatch"),
        ("d.md", "status-mismatch"),
    ]
    assert result.report["counts"]["requests"] == 4


RECORDING = """
import json, sys
seen = []

def answer(method, path):
    seen.extend([] if "control" in path else [f"{method} {path}"])
    if path.startswith("/fail"):
        print("log of", path, file=sys.stderr)
        return 500, b""
    return 200, json.dumps(seen if path == "/seen" else {"id": f"live{len(seen)}"}).encode()

def app(environ, start_response):
    status, body = answer(environ["REQUEST_METHOD"], environ["PATH_INFO"])
    start_response(f"{status} X", [])
    return [body]

async def asgi(scope, receive, send):
    import asyncio
    status, body = answer(scope["method"], scope["path"])
    await send({"type": "http.response.start", "status": status})
    await send({"type": "http.response.body", "body": body})
    if scope["path"] == "/late":
        await asyncio.sleep(0)
        await asyncio.sleep(0)
        seen.append("committed")

if __name__ == "__main__":
    import os
    from wsgiref.simple_server import make_server
    make_server("127.0.0.1", int(os.environ["PORT"]), app).serve_forever()
"""


def test_each_failure_has_its_own_part_of_the_log(site):
    site.project.write("log.py", RECORDING)
    report = site.check(
        GOOD + block("curl $BASE/fail1 # -> 200\ncurl $BASE/fail2"), url=None, app="log:app"
    )
    assert [each.details[-1].text for each in report.findings] == ["log of /fail1", "log of /fail2"]


def test_what_an_app_does_after_its_response_is_over_before_the_next_request(site):
    site.project.write("log.py", RECORDING)
    page = GOOD + block("curl $BASE/late\ncurl $BASE/seen", '[..., "committed", "GET /seen"]')
    assert site.check(page, url=None, app="log:asgi").verdict == "green"


@pytest.mark.parametrize("app", ["web:app", "web:asgi"])
def test_a_hang_or_a_death_is_laid_at_its_own_step(check, app):
    page = GOOD * 2 + block("curl -m 0.3 $BASE/hang # -> 200") + GOOD * 2
    assert [(each.line, each.code) for each in check(page, app=app).findings] == [(13, "no-answer")]
    report = check(GOOD * 2 + block("curl $BASE/exit # -> 200") + GOOD * 40, app="web:app")
    assert [(each.line, each.code) for each in report.findings] == [(13, "target-unavailable")]


@pytest.mark.parametrize("option", [["--fresh"], ["--jobs", "2"]])
def test_a_setup_page_that_runs_again_is_reported_once(check, project, option):
    project.write("truegreen.toml", '[docs]\napp = "web:app"\nsetup = ["login.md"]\n')
    project.write("login.md", block("curl $BASE/ # -> 201"))
    for name in "ab":
        project.write(f"{name}.md", GOOD)
    assert project.json("docs", *option).codes() == ["status-mismatch"]


def test_fresh_starts_the_first_page_on_the_target_that_setup_used(check, project, api):
    project.write("login.md", block("curl localhost:1/ok # -> 200"))
    services = {"other": {"url": api.url, "hosts": ["localhost:1"]}}
    report = check(fresh=True, setup=["login.md"], services=services, **TARGETS[1])
    assert (report.verdict, api.targets()) == ("green", ["GET /ok"])


def test_no_target_is_opened_for_claims_that_need_none(site):
    page = "# Title\n\n[a](#title)\n"
    assert site.check(page, url=None, only=["anchors"], fresh=True).verdict == "green"
    assert site.check(block("curl $BASE/ok # -> 200"), only=["recipes"]).verdict == "green"


def test_an_app_object_stands_in_for_the_configured_target(site):
    def app(environ, start_response):
        start_response("200 OK", [])
        return []

    site.project.write("page.md", block("curl $BASE/only-here # -> 200"))
    site.project.write("truegreen.toml", f'[docs]\nurl = "{site.api.url}"\n')
    config = load_config(site.project.root)
    settings = docs_settings(config, {})
    selection = select_pages(config.root, settings)
    with in_process(app, 10, 0) as main, open_docs(config, settings, main) as gate:
        report = gate.check(selection.pages, selection.covers)
    assert (report.verdict, site.api.take()) == ("green", [])


def test_an_id_that_is_pasted_into_a_here_document_waits_for_its_answer(site):
    site.project.write(
        "web.py",
        """
        def app(environ, start_response):
            body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            start_response("404 X" if b"n1001" in body else "200 OK", [])
            return [b'{"id": "n2002"}']
        """,
    )
    page = GOOD * 2 + block("curl -X POST $BASE/notes", '{"id": "n1001"}')
    page += block("""curl $BASE/ -d @- <<EOF # -> 200\n{"note": "n1001"}\nEOF""")
    assert site.check(page, url=None, app="web:app").verdict == "green"


OWN_ADDRESS = """
import json, os
from wsgiref.simple_server import make_server
hits = 0

def app(environ, start_response):
    global hits
    hits += "control" not in environ["PATH_INFO"]
    link = f"http://127.0.0.1:{os.environ['PORT']}/next"
    is_moved = environ["PATH_INFO"] == "/moved"
    start_response("302 Found" if is_moved else "200 OK", [("Location", link)])
    return [json.dumps({"hits": hits, "link": link}).encode()]

make_server("127.0.0.1", int(os.environ["PORT"]), app).serve_forever()
"""


def test_servers_that_start_early_give_the_findings_of_plain_restarts(check, project):
    project.write("own.py", OWN_ADDRESS)
    project.write("login.md", block("LINK=$(curl $BASE/ | jq -r .link) # -> 200"))
    page = block("curl $LINK", '{"hits": 3, "link": "http://localhost:8000/next"}')
    page += block("curl -L $BASE/moved", '{"hits": 5}') + block("curl $BASE/", '{"link": "no"}')
    for name in "abc":
        project.write(f"{name}.md", page)
    settings = {
        "serve": f"{PYTHON} own.py {{tmp}}",
        "setup": ["login.md"],
        "before_page": f"{PYTHON} -c \"import urllib.request as it; it.urlopen('$BASE')\"",
    }
    early, plain = (check(page, fresh=True, prestart=count, **settings) for count in (3, 0))
    assert codes(early) == ["body-mismatch"] * 4
    assert early.findings == plain.findings
