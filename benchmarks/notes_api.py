"""One small API as a bare ASGI app and on FastAPI, and the same requests for each tool."""

import json
from pathlib import Path

STEPS_PER_PAGE = 20
TOKEN = "Authorization: Bearer dev-token"

_BARE = """
import json

async def app(scope, receive, send):
    if scope["type"] != "http":
        return
    if scope["method"] == "POST":
        status, note = 201, json.loads((await receive())["body"]) | {"done": False}
    else:
        number = scope["path"].rpartition("/")[2]
        status, note = 200, {"title": f"Note {number}", "tags": ["a", "b"], "done": False}
    body = json.dumps(note).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
"""
_FASTAPI = """
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()

class Note(BaseModel):
    title: str
    tags: list[str]
    done: bool = False

@app.post("/notes", status_code=201)
async def create(note: Note) -> Note:
    return note

@app.get("/notes/{number}")
async def read(number: int) -> Note:
    return Note(title=f"Note {number}", tags=["a", "b"])
"""


def write_project(folder: Path, pages: int, shown_done: bool = False) -> Path:
    """Pages, Hurl files and a shell script that make the same requests, half of them writes."""
    (folder / "docs").mkdir(parents=True)
    (folder / "bare.py").write_text(_BARE)
    (folder / "fast.py").write_text(_FASTAPI)
    (folder / "truegreen.toml").write_text('[docs]\npaths = ["docs"]\n')
    script = ["set -e"]
    for page in range(pages):
        numbers = range(page * STEPS_PER_PAGE, (page + 1) * STEPS_PER_PAGE)
        steps = "\n".join(_markdown(number, shown_done) for number in numbers)
        (folder / f"docs/{page:04}.md").write_text(f"# Notes\n\n{steps}")
        (folder / f"{page:04}.hurl").write_text("\n".join(map(_hurl, numbers)))
        script += [f"{_curl(number)} -f" for number in numbers]
    (folder / "requests.sh").write_text("\n".join(script) + "\n")
    return folder


def _note(number: int) -> dict[str, object]:
    return {"title": f"Note {number}", "tags": ["a", "b"]}


def _curl(number: int) -> str:
    if number % 2:
        return f'curl -s $BASE/notes/{number} -H "{TOKEN}"'
    return f"curl -s $BASE/notes -H \"{TOKEN}\" \\\n  --json '{json.dumps(_note(number))}'"


def _markdown(number: int, shown_done: bool) -> str:
    shown = json.dumps(_note(number) | {"done": shown_done}, indent=2)
    return (
        f"Work with note {number}:\n\n<!-- doccheck -->\n"
        f"```sh\n{_curl(number)} # -> {201 - number % 2}\n```\n\n```json\n{shown}\n```\n"
    )


def _hurl(number: int) -> str:
    request = f"GET {{{{base}}}}/notes/{number}\n{TOKEN}\n"
    if not number % 2:
        request = f"POST {{{{base}}}}/notes\n{TOKEN}\n{json.dumps(_note(number))}\n"
    checks = {"title": f'"Note {number}"', "tags[0]": '"a"', "tags[1]": '"b"', "done": "false"}
    asserts = "".join(f'jsonpath "$.{path}" == {value}\n' for path, value in checks.items())
    return f"{request}HTTP {201 - number % 2}\n[Asserts]\n{asserts}"
