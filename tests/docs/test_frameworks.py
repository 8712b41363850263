import shlex
import sys
from pathlib import Path

import pytest

from tests.support.site import block

APPS = Path(__file__).parents[1] / "support/apps"
PYTHON = shlex.quote(sys.executable)
SERVERS = {
    "flask_app": f"{PYTHON} -m flask --app flask_app run --port {{port}}",
    "fastapi_app": f"{PYTHON} -m uvicorn fastapi_app:app --port $PORT",
    "django_app": f"{PYTHON} django_app.py {{port}}",
}
PAGE = (
    block(
        """curl localhost:8000/notes --json '{"title": "Café"}' # -> 201""",
        '{"id": 1, "title": "Café"}',
    )
    + block(
        "curl 'localhost:8000/notes/1?q=a%20b%C3%A9' -H 'X-A: 1'",
        '{"id": 1, "q": "a bé", "x": "1"}',
    )
    + block("echo hi > a.txt\ncurl $BASE/upload -F f=@a.txt", '{"content": "hi\\n"}')
    + block("curl -L $BASE/old -H 'X-A: 2'", '{"x": "2"}')
    + block("curl $BASE/notes/7", '{"title": "Tea"}')
    + block("curl $BASE/boom # -> 200")
    + block("curl $BASE/missing\ncurl $BASE/notes/7 # -> 200")
    + block("curl -N $BASE/events", '{"n": 0}\n{"n": 1}', "stream=2")
)


@pytest.mark.parametrize("name", SERVERS)
def test_one_page_gives_the_same_findings_through_app_and_serve(project, name):
    project.write(f"{name}.py", (APPS / f"{name}.py").read_bytes())
    project.write("page.md", PAGE)
    called, served = (
        project.json("docs", "--app", f"{name}:app"),
        project.json("docs", "--serve", SERVERS[name]),
    )
    for result in (called, served):
        assert [(each["code"], each["message"]) for each in result.findings()] == [
            ("body-mismatch", '$.title is shown as "Tea", observed "Milk"'),
            ("status-mismatch", "claimed 200, observed 500"),
            ("unexpected-status", "no status is claimed, so it has to be 2xx, observed 404"),
        ]
    assert called.report["counts"] == served.report["counts"]
    assert "the planted bug" in called.findings()[1]["details"][-1]["text"]


def test_a_host_that_django_does_not_allow_is_named_as_the_cause(project):
    project.write(
        "web.py",
        (APPS / "django_app.py")
        .read_text()
        .replace(
            '["127.0.0.1"]', '["a"]\n,MIDDLEWARE=["django.middleware.common.CommonMiddleware"]'
        ),
    )
    project.write("page.md", block("curl $BASE/notes/7 # -> 200"))
    assert "allowed hosts" in project.json("docs", "--app", "web:app").findings()[0]["fix"]
