"""Commands with the requests that bash 5.2 and curl 8.23 sent for them."""

import json
from pathlib import Path

import pytest

from tests.shell.pages import run_page
from tests.support.recorder import comparable

LINES = (Path(__file__).parents[1] / "curl/curl.jsonl").read_text("utf-8").splitlines()


@pytest.mark.parametrize("case", list(map(json.loads, LINES)), ids=lambda case: case["command"])
def test_a_page_sends_what_bash_and_curl_sent(case, project, recorder):
    for name, content in case["files"].items():
        project.write(name, content.encode())
    requests, unsent = run_page(project, recorder, case["command"])
    defaults = [["host", f"127.0.0.1:{recorder.port}"], ["user-agent", "curl/8.23.0"]]
    sent = list(map(comparable, requests))
    for request in sent:
        request["headers"] = sorted(each for each in request["headers"] if each not in defaults)
    assert sent == case["requests"]
    assert [finding.outcome for finding in unsent] == ([] if sent else ["fail"])
