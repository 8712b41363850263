"""A small notes API, as a bare ASGI app and on FastAPI, and the requests that its docs make."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.pages import Exchange, write_site

STEPS_PER_PAGE = 20

_BARE = """
import json
from urllib.parse import parse_qsl

notes = {}

def answer(method, path, query, fields):
    slug = path.removeprefix("/notes").strip("/")
    if not slug and method == "POST":
        notes[fields["slug"]] = fields | {"done": False}
        return 201, notes[fields["slug"]]
    if not slug:
        found = [note for note in notes.values() if query["tag"] in note["tags"]]
        return 200, {"count": len(found), "notes": found}
    if slug not in notes:
        return 404, {"detail": "No such note"}
    if method == "DELETE":
        del notes[slug]
        return 204, None
    notes[slug] |= fields
    return 200, notes[slug]

async def app(scope, receive, send):
    if scope["type"] != "http":
        return
    fields = json.loads((await receive())["body"] or "{}")
    query = dict(parse_qsl(scope["query_string"].decode()))
    status, value = answer(scope["method"], scope["path"], query, fields)
    body = json.dumps(value).encode() if value else b""
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": body and headers})
    await send({"type": "http.response.body", "body": body})
"""
_FASTAPI = """
from fastapi import FastAPI, HTTPException
from pydantic import BaseModel

app = FastAPI()
notes = {}

class Note(BaseModel):
    slug: str
    title: str
    tags: list[str]
    done: bool = False

class Change(BaseModel):
    done: bool

class Found(BaseModel):
    count: int
    notes: list[Note]

@app.post("/notes", status_code=201)
async def create(note: Note) -> Note:
    notes[note.slug] = note
    return note

@app.get("/notes")
async def search(tag: str) -> Found:
    found = [note for note in notes.values() if tag in note.tags]
    return Found(count=len(found), notes=found)

@app.get("/notes/{slug}")
async def read(slug: str) -> Note:
    if slug not in notes:
        raise HTTPException(404, "No such note")
    return notes[slug]

@app.patch("/notes/{slug}")
async def change(slug: str, change: Change) -> Note:
    note = await read(slug)
    note.done = change.done
    return note

@app.delete("/notes/{slug}", status_code=204)
async def delete(slug: str) -> None:
    del notes[slug]
"""
_TOPICS = ("groceries", "travel", "reading", "garden")


def write_project(folder: Path, pages: int, form: str = "curl", is_stale: bool = False) -> Path:
    """Both apps and their docs. If the docs are `is_stale`, each note shown has a key too many."""
    write_site(folder, [list(_page(number, is_stale)) for number in range(pages)], form)
    (folder / "bare.py").write_text(_BARE)
    (folder / "fast.py").write_text(_FASTAPI)
    return folder


def requests_of(pages: int) -> list[tuple[str, str, str, int]]:
    """The method, target and body of each request in the docs, and the status of its answer."""
    exchanges = (each for number in range(pages) for each in _page(number, is_stale=False))
    return [(x.method, x.path, json.dumps(x.body) if x.body else "", x.status) for x in exchanges]


def _page(number: int, is_stale: bool) -> Iterator[Exchange]:
    """Each note is deleted again, so that a page can be replayed twice on one server."""
    for index, topic in enumerate(_TOPICS):
        slug = f"{topic}-{number}"
        path, fields = f"/notes/{slug}", {"slug": slug, "title": f"Plans for {topic}"}
        fields["tags"] = [topic, "home"]
        note = fields | {"done": False} | ({"colour": "grey"} if is_stale else {})
        done = note | {"done": True}
        yield Exchange(f"Create the {topic} note", "POST", "/notes", fields, 201, note)
        yield Exchange(f"Read the {topic} note", "GET", path, None, 200, note)
        yield Exchange(f"Finish the {topic} note", "PATCH", path, {"done": True}, 200, done)
        if index % 2:
            found = {"count": 1, "notes": [done]}
            yield Exchange(f"Search for {topic}", "GET", f"/notes?tag={topic}", None, 200, found)
        else:
            missing = {"detail": "No such note"}
            yield Exchange(f"Miss a {topic} note", "GET", f"{path}-old", None, 404, missing)
        yield Exchange(f"Delete the {topic} note", "DELETE", path, None, 204, None)
