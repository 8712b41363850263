"""A small notes API, as a WSGI app with no dependencies.

`app` does what docs/ says. `drifted` is the same API after a careless release.
"""

import json
import re
import uuid
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs

TOKEN = "dev-token"
MAX_TITLE_LENGTH = 80

Environ = dict[str, Any]
Answer = tuple[int, Any]


class Notes:
    def __init__(self, has_drifted: bool = False) -> None:
        self._notes: dict[str, dict[str, Any]] = {}
        self._has_drifted = has_drifted

    def __call__(self, environ: Environ, start_response: Callable[..., object]) -> Iterable[bytes]:
        status, body = self._route(environ)
        headers = [] if body is None else [("Content-Type", "application/json")]
        if status == 201:
            headers.append(("Location", f"/notes/{body['id']}"))
        start_response(f"{status} {HTTPStatus(status).phrase}", headers)
        return [] if body is None else [json.dumps(body).encode()]

    def _route(self, environ: Environ) -> Answer:
        method, path = environ["REQUEST_METHOD"], environ["PATH_INFO"]
        if (method, path) == ("GET", "/health"):
            return 200, {"status": "ok"}
        if environ.get("HTTP_AUTHORIZATION") != f"Bearer {TOKEN}":
            return 401, {"error": "a bearer token is required"}
        if (method, path) == ("POST", "/notes"):
            return self._create(environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0)))
        if (method, path) == ("GET", "/notes"):
            return self._search(parse_qs(environ["QUERY_STRING"]).get("tag", []))
        found = re.fullmatch("/notes/([^/]+)", path)
        if not found or found[1] not in self._notes:
            return 404, {"error": "no such note"}
        if method == "DELETE":
            del self._notes[found[1]]
            return 204, None
        return (200, self._notes[found[1]]) if method == "GET" else (405, {"error": "not allowed"})

    def _create(self, body: bytes) -> Answer:
        try:
            given = json.loads(body)
            title = given["title"]
        except (ValueError, KeyError, TypeError):
            return 422, {"error": "a note needs a title"}
        if len(title) > MAX_TITLE_LENGTH:
            return 422, {"error": "the title is too long"}
        note = {
            "id": str(uuid.uuid4()),
            "title": title,
            "tags": given.get("tags", []),
            "done": "no" if self._has_drifted else False,
            "created": datetime.now(UTC).isoformat(),
        }
        self._notes[note["id"]] = note
        return 201, note

    def _search(self, tags: list[str]) -> Answer:
        notes = [note for note in self._notes.values() if set(tags) <= set(note["tags"])]
        return 200, {"count": len(notes), "notes": notes}


app = Notes()
drifted = Notes(has_drifted=True)
