"""Replaying a site on one target, against Hurl and against bash with curl."""

import json
import shlex
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import TRUEGREEN, Comparison, Peak, empty_cache, run, server
from benchmarks.notes_api import STEPS_PER_PAGE, requests_of, write_project
from benchmarks.pages import replay, run_hurl

UVICORN = f"{shlex.quote(sys.executable)} -m uvicorn --log-level error --port {{port}}"
_WITH_UVICORN = "start uvicorn, run Hurl, stop it"
# The least that any replay does: import the app, and call it with each request.
_APP_ALONE = """
import gc
gc.disable()
import asyncio, json, os, fast
gc.freeze()
gc.enable()

async def main():
    for method, target, body, status in json.load(open("requests.json")):
        async def receive():
            return {"type": "http.request", "body": body.encode()}
        async def send(message):
            assert message.get("status", status) == status
        path, _, query = target.partition("?")
        headers = [(b"content-type", b"application/json")]
        scope = dict(method=method, path=path, query_string=query.encode(), headers=headers)
        await fast.app(scope | {"type": "http"}, receive, send)

asyncio.run(main())
os._exit(0)
"""


def cases(scratch: Path) -> Iterator[Comparison | Peak]:
    site, small = write_project(scratch / "site", 100), write_project(scratch / "small", 1)
    work, theirs = "2,000 steps, `--app` on FastAPI", partial(_served_hurl, site, "fast:app")
    ours = partial(replay, site, "--app", "fast:app")
    yield Comparison(work, _WITH_UVICORN, ours, theirs, 0.65)
    yield Comparison(f"{work}, no cache", _WITH_UVICORN, ours, theirs, prepare=empty_cache)
    yield Comparison(
        f"{work}, `--jobs 2`", _WITH_UVICORN, partial(ours, "--jobs", "2"), theirs, 0.5
    )
    (site / "requests.json").write_text(json.dumps(requests_of(100)))
    alone = partial(run, [sys.executable, "-c", _APP_ALONE], site)
    yield Comparison("2,000 requests, FastAPI alone, not checked", _WITH_UVICORN, alone, theirs)
    theirs = partial(_served_hurl, site, "bare:app")
    for kind, target in (("--app", "bare:app"), ("--serve", f"{UVICORN} bare:app")):
        ours = partial(replay, site, kind, target)
        yield Comparison(f"2,000 steps, `{kind}` on a bare ASGI app", _WITH_UVICORN, ours, theirs)
    with server(f"{UVICORN} bare:app", site) as url:
        ours, theirs = partial(replay, site, "--url", url), partial(run_hurl, site, url)
        yield Comparison("2,000 steps, `--url`", "Hurl", ours, theirs)
        yield Comparison(
            "2,000 steps, `--url`, no cache", "Hurl", ours, theirs, prepare=empty_cache
        )
        yield Peak("2,000 steps, `--url`, memory", [TRUEGREEN, "docs", "--url", url], site, 60)
        ours, theirs = partial(replay, small, "--url", url), partial(_curl, small, url)
        yield Comparison("20 steps, `--url`", "bash and curl", ours, theirs, rounds=21)


def _served_hurl(folder: Path, app: str) -> None:
    with server(f"{UVICORN} {app}", folder) as url:
        run_hurl(folder, url)


def _curl(folder: Path, url: str) -> None:
    output = run(["env", f"BASE={url}", "bash", "requests.sh"], folder)
    assert output.count("[20") + output.count("[404]") == STEPS_PER_PAGE
