"""Answers each path with what answers.json has for it."""

import json
from pathlib import Path


def app(environ, start_response):
    answers = json.loads(Path(__file__).with_name("answers.json").read_text())
    status, body = answers.get(environ["PATH_INFO"], [404, {"error": "no route"}])
    start_response(f"{status} X", [("Content-Type", "application/json")])
    return [json.dumps(body).encode()]
