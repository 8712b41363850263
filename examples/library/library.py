"""A small API whose docs were written with no thought of being tested."""

import json
import time
from http import HTTPStatus

SHELVES = {}


def answer(method, path):
    match method, path.strip("/").split("/"):
        case "GET", ["status"]:
            return 200, {"version": "2.4.0", "uptime_ns": time.monotonic_ns()}
        case "GET", ["stats"]:
            return 200, {"shelves": len(SHELVES), "books": 0}
        case "GET", ["loans"]:
            return 200, {"loans": [], "overdue": 0}
        case "PUT", ["shelves", name]:
            SHELVES[name] = {"name": name, "is_public": True}
            return 201, SHELVES[name]
        case "GET", ["shelves", name] if name in SHELVES:
            return 200, SHELVES[name]
        case "GET", ["shelves", name]:
            return 404, {"error": f"shelf {name} not found"}
    return 404, {"error": "no such route"}


def app(environ, start_response):
    status, body = answer(environ["REQUEST_METHOD"], environ["PATH_INFO"])
    start_response(f"{status} {HTTPStatus(status).phrase}", [("Content-Type", "application/json")])
    return [json.dumps(body).encode()]
