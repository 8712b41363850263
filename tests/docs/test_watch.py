"""`--watch`: what is checked again after each kind of save."""

import json
import queue
import signal
import subprocess
import threading
from contextlib import contextmanager

import pytest

from tests.support.project import COMMAND, is_running, wait_until
from tests.support.site import block, codes
from truegreen.api import load_config, watch_docs

# Keeps a file in the project, as many apps do.
APP = """
import json, os
hits = 0

def app(environ, start_response):
    global hits
    hits += "control" not in environ["PATH_INFO"]
    with open("store.json", "w") as store:
        json.dump(os.getpid(), store)
    start_response("200 OK", [])
    return [json.dumps({"hits": hits, "name": %r}).encode()]
"""
GOOD = block("curl $BASE/", '{"name": "shop"}')


def hits(count):
    return block("curl $BASE/", f'{{"hits": {count}}}')


@pytest.fixture(autouse=True)
def _shop(project):
    project.write("truegreen.toml", '[docs]\napp = "web:app"\n')
    project.write("web.py", APP % "shop")
    project.write("a.md", GOOD)
    project.write("b.md", GOOD * 2)


@contextmanager
def watching(project, **overrides):
    """Gives a function that waits for the next report, and returns its codes and its requests."""
    reports, stop = queue.Queue(), threading.Event()
    options = {"on_report": reports.put, "stop": stop, **overrides}
    thread = threading.Thread(target=watch_docs, args=[load_config(project.root)], kwargs=options)
    thread.start()

    def outcome(seconds=30):
        report = reports.get(timeout=seconds)
        return codes(report), report.counts.get("requests", 0)

    try:
        yield outcome
    finally:
        stop.set()
        thread.join()


def save(project, name, text):
    """As editors do: write a copy, then rename it."""
    project.write("../draft", text).rename(project.root / name)


def test_a_saved_page_is_replayed_alone_on_the_target_as_it_is(project):
    with watching(project) as outcome:
        assert outcome() == ([], 3)
        project.write("a.md", hits(4))
        assert outcome() == ([], 1)
        save(project, "a.md", hits(1))
        assert outcome() == (["body-mismatch"], 1)
        save(project, "new.md", hits(6))
        assert outcome() == ([], 1)


def test_with_fresh_a_saved_page_gets_a_new_target(project):
    with watching(project, fresh=True) as outcome:
        assert outcome() == ([], 3)
        for text in (hits(1), hits(1) + "More."):
            save(project, "a.md", text)
            assert outcome() == ([], 1)


@pytest.mark.parametrize("fresh", [False, True])
def test_an_edit_to_the_app_restarts_it_and_replays_every_page(project, fresh):
    with watching(project, fresh=fresh) as outcome:
        outcome()
        save(project, "web.py", APP % "store")
        assert outcome() == (["body-mismatch"] * 3, 3)
        save(project, "web.py", "not python")
        assert outcome() == (["target-unavailable"], 0)
        save(project, "web.py", APP % "shop")
        assert outcome() == ([], 3)


def test_a_write_that_meets_its_own_record_is_retried_on_a_restarted_target(project):
    project.write("web.py", (APP % "shop").replace('"200 OK"', '"409 X" if hits > 1 else "200 OK"'))
    project.write("a.md", page := "```sh\ncurl -X PUT $BASE/shop\n```\n")
    with watching(project, all=True, paths=["a.md"]) as outcome:
        assert outcome() == ([], 1)
        save(project, "a.md", f"{page}\nMore.\n")
        assert outcome() == ([], 1)


def test_what_the_target_writes_and_what_is_no_edit_start_no_run(project):
    with watching(project, exclude=["notes.md"]) as outcome:
        outcome()
        with pytest.raises(queue.Empty):
            outcome(0.3)
        for name in ("store.json", ".a.md.swp", "a.md~", "app.log", ".cache/a", "notes.md"):
            project.write(name, "1")
        (project.root / "b.md").unlink()
        with pytest.raises(queue.Empty):
            outcome(0.5)
        save(project, "settings.yaml", "a: 1")
        assert outcome() == ([], 1)


def test_a_target_that_writes_a_moment_after_each_run_is_not_replayed_for_ever(project):
    late = "threading.Timer(0.2, lambda: open('late.json', 'w').write('1')).start()"
    source = APP.replace("    global hits", f"    global hits\n    hits or {late}")
    project.write("web.py", "import threading" + source % "shop")
    with watching(project) as outcome:
        outcome()
        with pytest.raises(queue.Empty):
            for _ in range(5):
                outcome(1)


def test_a_saved_include_replays_the_pages_that_include_it(project):
    project.write("a.md", '--8<-- "part.md"\n')
    project.write("part.md", GOOD)
    with watching(project) as outcome:
        assert outcome() == ([], 3)
        save(project, "part.md", hits(4))
        assert outcome() == ([], 1)


def test_a_refusal_is_reported_and_the_watch_goes_on(project):
    with watching(project) as outcome:
        outcome()
        save(project, "truegreen.toml", "[docs")
        assert outcome() == (["bad-config"], 0)
        save(project, "a.md", GOOD + "More.")
        assert outcome() == (["bad-config"], 0)
        save(project, "truegreen.toml", '[docs]\napp = "web:app"\npaths = ["b.md"]\n')
        assert outcome() == ([], 2)


def test_an_edit_to_a_setup_page_starts_over(project):
    project.write("login.md", hits(1))
    with watching(project, setup=["login.md"]) as outcome:
        assert outcome() == ([], 4)
        save(project, "login.md", hits(1) + hits(2))
        assert outcome() == ([], 5)


def test_the_command_reports_each_check_and_ends_its_target_on_ctrl_c(project):
    command = [*COMMAND, "docs", "--watch", "--json", "--output", "report.json"]
    report = project.root / "report.json"
    with subprocess.Popen(command, cwd=project.root, stderr=subprocess.PIPE) as run:
        try:
            wait_until(report.exists)
            save(project, "a.md", hits(0))
            wait_until(lambda: json.loads(report.read_text())["verdict"] == "red")
        finally:
            run.send_signal(signal.SIGINT)
        assert b"Traceback" not in run.communicate()[1]
    assert run.returncode == 130
    assert not is_running(project.read("store.json"))


def test_a_page_that_its_own_earlier_writes_refuse_is_replayed_on_a_new_target(project):
    project.write("web.py", APP.replace('"200 OK"', '"200 OK" if hits < 2 else "400 Taken"') % "")
    project.write("a.md", block("curl $BASE/ -d a # -> 200"))
    with watching(project, paths=["a.md"]) as outcome:
        assert outcome() == ([], 1)
        project.write("a.md", project.read("a.md") + "Edited.\n")
        assert outcome() == ([], 1)
