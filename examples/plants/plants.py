"""A small API for house plants, with no dependencies."""

import json
import time

STARTED = time.monotonic()
PLANTS = []


def app(environ, start_response):
    status, answer = respond(environ["REQUEST_METHOD"], environ["PATH_INFO"], environ)
    start_response(status, [("Content-Type", "application/json")])
    return [json.dumps(answer).encode()]


def respond(method, path, environ):
    if (method, path) == ("GET", "/status"):
        return "200 OK", {"version": "2.1.0", "uptime": time.monotonic() - STARTED}
    if (method, path) == ("GET", "/plants"):
        return "200 OK", {"plants": PLANTS}
    if (method, path) == ("POST", "/plants"):
        sent = json.loads(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))
        PLANTS.append({"id": len(PLANTS) + 1, "name": sent["name"], "water_every": 7})
        return "201 Created", PLANTS[-1]
    return "404 Not Found", {"error": "no such route"}
