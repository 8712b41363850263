"""An app is forked from one import only where that gives what a new process would."""

import json
import os
import signal
import sys
import textwrap

import pytest

from tests.support.project import is_running, wait_until
from truegreen.core.config import Config
from truegreen.core.messages import Request
from truegreen.http.settings import TargetSettings
from truegreen.http.targets import open_target
from truegreen.http.transport import TimedOut, Unavailable

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="apps are forked only on Linux")

# Answers with the process that imported it, and the value of the expression in the path.
APP = """
import json, os, subprocess, time
importer = os.getpid()
%s

def app(environ, start_response):
    value = eval(environ["PATH_INFO"][1:])
    start_response("200 OK", [])
    return [json.dumps([importer, value]).encode()]
"""


def opened(project, at_import="", reference="web:app", **settings):
    project.write("web.py", APP % textwrap.dedent(at_import))
    settings = TargetSettings(app=reference, **settings)
    return open_target(Config(project.root), settings, is_restarted_often=True)


def ask(target, expression, timeout=10):
    response = target.send(Request("GET", f"/{expression}"), timeout)
    assert response.status == 200, response.crash
    return json.loads(response.body)


def over_restarts(target, expression):
    """How often the app was imported, and the expression's value in each of three starts."""
    answers = []
    with target:
        for start in range(3):
            if start:
                target.restart()
            answers.append(ask(target, expression))
    return len({importer for importer, _ in answers}), [value for _, value in answers]


@pytest.mark.parametrize(
    "at_import",
    ["", "import fastapi; fastapi.FastAPI()", "import flask; flask.Flask('a')", "import sqlite3"],
)
def test_one_import_serves_every_start_with_its_memory_as_new(project, at_import, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    target = opened(project, f"{at_import}\nseen = []")
    assert over_restarts(target, "seen.append(1) or seen") == (1, [[1]] * 3)


def test_a_factory_runs_at_every_start(project):
    source = "def make():\n    open('../state', 'w').close()\n    return app"
    target = opened(project, source, "web:make()")
    expression = "[os.path.getsize('../state'), open('../state', 'a').write('x')][0]"
    assert over_restarts(target, expression) == (1, [0] * 3)


@pytest.mark.parametrize(
    ("at_import", "expression", "value"),
    [
        (
            "import threading; it = threading.Thread(target=time.sleep, args=[99]); it.start()",
            "it.is_alive()",
            True,
        ),
        ("it = open(__file__)", "it.read(1)", "i"),
        ("open('../state', 'w').close()", "[open('../state', 'a').write('x'), size()][1]", 1),
        ("os.system(': > ../state')", "[open('../state', 'a').write('x'), size()][1]", 1),
        (
            "import tempfile; it = tempfile.mkdtemp(dir='..')",
            "os.mkdir(it + '/a') or os.listdir(it)",
            ["a"],
        ),
        ("import mmap; it = mmap.mmap(-1, 1)", "[it.read(1).hex(), it.__setitem__(0, 1)][0]", "00"),
        (
            """
            import sqlite3
            def run(sql):
                it = sqlite3.connect("../db", isolation_level=None)
                return [it.execute(sql).fetchall(), it.close()][0]
            run("drop table if exists a"), run("create table a (b)")
            """,
            "run('insert into a values (1)') or run('select count(*) from a')",
            [[1]],
        ),
        ("import sys; sys.modules['psycopg'] = os", "1", 1),
    ],
    ids=["thread", "file", "write", "command", "folder", "mmap", "database", "native-driver"],
)
def test_an_import_with_effects_runs_again_at_every_start(project, at_import, expression, value):
    source = textwrap.dedent(at_import) + "\nsize = lambda: os.path.getsize('../state')"
    assert over_restarts(opened(project, source), expression) == (3, [value] * 3)


@pytest.mark.parametrize("path", ["saved", "data/saved", "../saved"])
@pytest.mark.parametrize("exists", [True, False])
def test_an_import_sees_what_the_start_before_it_saved(project, path, exists):
    project.write(path if exists else "data/other", "")
    source = f"saved = open({path!r}).read() if os.path.exists({path!r}) else ''"
    expression = f"open({path!r}, 'a').write('x') and saved"
    assert over_restarts(opened(project, source), expression)[1] == ["", "x", "xx"]


def test_random_numbers_repeat_only_if_the_app_seeds_them(project):
    for at_import, distinct in (("import random", 3), ("import random; random.seed(1)", 1)):
        imports, numbers = over_restarts(opened(project, at_import), "random.random()")
        assert (imports, len(set(numbers))) == (1, distinct)


def test_each_fork_finds_its_folder_empty(project):
    target = opened(project, "it = os.environ['DATA']", target_env={"DATA": "{tmp}"})
    assert over_restarts(target, "os.mkdir(it + '/a') or os.listdir(it)") == (1, [["a"]] * 3)


def test_an_edited_app_is_imported_again(project):
    with opened(project, "version = 1") as target:
        assert ask(target, "version")[1] == 1
        project.write("web.py", APP % "version = 22")
        target.restart()
        assert ask(target, "version")[1] == 22


def test_what_a_fork_starts_ends_with_it(project):
    with opened(project) as target:
        importer, pids = ask(target, "[os.getpid(), subprocess.Popen(['sleep', '99']).pid]")
        target.restart()
        wait_until(lambda: not any(map(is_running, pids)))
        assert ask(target, "1") == [importer, 1]
    assert not is_running(importer)


def test_a_fork_that_hangs_or_dies_is_reported_as_a_process_would_be(project):
    with opened(project) as target:
        with pytest.raises(TimedOut):
            ask(target, "time.sleep(99)", 0.2)
        with pytest.raises(Unavailable, match="exited with code 7") as raised:
            ask(target, "print('last words') or os._exit(7)")
        assert raised.value.output == "last words"
        target.restart()
        assert ask(target, "1")[1] == 1


def test_the_app_is_imported_again_if_the_process_that_imported_it_is_gone(project):
    with opened(project) as target:
        importer = ask(target, "1")[0]
        os.kill(importer, signal.SIGKILL)
        target.restart()
        assert ask(target, "1")[0] != importer
