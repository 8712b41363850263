"""The example is green, and red for any change to what its docs show."""

import shutil
from pathlib import Path

import pytest

from truegreen.api import check_docs, load_config

EXAMPLE = Path(__file__).parents[2] / "examples/notes"
# Wraps the app, and changes one thing in the answer to the request with this number.
DRIFT = """
import json, os, notes
NUMBER, KIND, PATH = json.loads(os.environ["DRIFT"])
count = 0

def app(environ, start_response):
    global count
    count += 1
    head = []
    body = b"".join(notes.app(environ, lambda *started: head.extend(started)))
    status, headers = head
    if count == NUMBER and KIND == "status":
        status = f"{int(status[:3]) + PATH} Drifted"
    elif count == NUMBER and KIND == "header":
        headers = [(name, "/drifted" if name == PATH else value) for name, value in headers]
    elif count == NUMBER:
        parent = whole = json.loads(body)
        for step in PATH[:-1]:
            parent = parent[step]
        old = parent[PATH[-1]]
        if KIND == "gone":
            del parent[PATH[-1]]
        else:
            changed = {str: "drifted", bool: True, int: 99, list: []}
            parent[PATH[-1]] = changed[type(old)] if KIND == "value" else {}
        body = json.dumps(whole).encode()
    start_response(status, headers)
    return [body]
"""
SHOWN = {
    1: [["error"]],
    2: [["error"]],
    4: [["id"], ["title"], ["done"]],
    7: [["id"], ["tags"], ["tags", 1], ["created"]],
    8: [["count"], ["notes"], ["notes", 0, "id"], ["notes", 0, "title"]],
    9: [["tags", 0]],
}
DRIFTS = [
    *([number, "status", 1] for number in range(1, 8)),
    *([number, "status", 300] for number in (8, 9)),
    *([7, "header", name] for name in ("Location", "Content-Type")),
    *(
        [number, kind, path]
        for number, paths in SHOWN.items()
        for path in paths
        for kind in ("gone", "type", "value")
    ),
]


def test_the_example_is_green_and_its_drifted_app_is_red():
    config = load_config(EXAMPLE)
    assert check_docs(config).verdict == "green"
    [finding] = check_docs(config, app="notes:drifted").findings
    assert (finding.place, finding.code) == ("docs/quickstart.md:9", "body-mismatch")


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    root = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("drift") / "notes")
    (root / "drift.py").write_text(DRIFT)
    return load_config(root)


@pytest.mark.parametrize("drift", [[0, "status", 1], *DRIFTS], ids=str)
def test_each_status_key_type_and_value_that_the_docs_show_is_held(copy, monkeypatch, drift):
    monkeypatch.setenv("DRIFT", str(drift).replace("'", '"'))
    report = check_docs(copy, app="drift:app", only=["recipes"])
    assert report.verdict == ("red" if drift[0] else "green")
    assert "Traceback" not in repr(report.findings)
