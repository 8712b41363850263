"""Replaying recipes, against Hurl and against bash with curl."""

import json
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.harness import TRUEGREEN, Comparison, empty_cache, run, tool
from benchmarks.notes_api import STEPS_PER_PAGE, write_project

PAGES = 100
_WITH_UVICORN = "start uvicorn, run Hurl, stop it"
_UVICORN = [sys.executable, "-m", "uvicorn", "--log-level", "error"]
_BARE = ("--app", "bare:app")


def cases(scratch: Path) -> Iterator[Comparison]:
    site, small = write_project(scratch / "site", PAGES), write_project(scratch / "small", 1)
    for name, app, goal in (("a bare ASGI app", "bare:app", 0.5), ("FastAPI", "fast:app", 0.65)):
        ours, theirs = partial(_ours, site, "--app", app), partial(_served_hurl, site, app)
        yield from _twice(f"2,000 requests, `--app` on {name}", _WITH_UVICORN, ours, theirs, goal)
    with _server(site, "bare:app") as url:
        ours = partial(_ours, site, "--url", url)
        yield from _twice("2,000 requests, `--url`", "Hurl", ours, partial(_hurl, site, url), 1)
        ours, theirs = partial(_ours, small, "--url", url), partial(_curl, small, url)
        yield Comparison("20 requests, `--url`", "bash and curl", ours, theirs, 0.75, rounds=21)
    serve = " ".join([*_UVICORN, "bare:app", "--port", "{port}"])
    ours, theirs = partial(_ours, site, "--serve", serve), partial(_served_hurl, site, "bare:app")
    yield Comparison("2,000 requests, `--serve`", _WITH_UVICORN, ours, theirs)
    yield from _other_ways(scratch, site)
    large = write_project(scratch / "large", 10 * PAGES)
    ours, theirs = partial(_ours, large, *_BARE), partial(_ours, site, *_BARE)
    yield Comparison("20,000 requests", "the same on 2,000", ours, theirs, 12, rounds=3)


def _twice(
    work: str, peer: str, ours: partial[None], theirs: partial[None], goal: float
) -> Iterator[Comparison]:
    yield Comparison(work, peer, ours, theirs, goal)
    yield Comparison(f"{work}, with no cache", peer, ours, theirs, goal, prepare=empty_cache)


def _other_ways(scratch: Path, site: Path) -> Iterator[Comparison]:
    def beside_the_command(way: str, ours: partial[object], **options: object) -> Comparison:
        plain = partial(_ours, site, *_BARE)
        return Comparison(
            f"2,000 requests, {way}", "the plain command", ours, plain, rounds=3, **options
        )

    call = (
        "import truegreen.api as t; assert t.check_docs(app='bare:app').counts['requests'] == 2000"
    )
    yield beside_the_command("the Python API", partial(run, [sys.executable, "-c", call], site))
    tested = write_project(scratch / "tested", PAGES)
    (tested / "truegreen.toml").write_text('[docs]\napp = "bare:app"\n')
    yield beside_the_command("pytest", partial(_pytest, tested))
    yield beside_the_command("`--jobs 2`", partial(_ours, site, *_BARE, "--jobs", "2"))
    yield beside_the_command("`--list`", partial(run, [TRUEGREEN, "docs", "--list"], site))
    for form in ("text", "junit", "github", "html"):
        command = [TRUEGREEN, "docs", *_BARE, "--format", form]
        yield beside_the_command(f"`--format {form}`", partial(run, command, site))
    drifted = scratch / "drifted"

    def drift() -> None:
        shutil.rmtree(drifted, ignore_errors=True)
        write_project(drifted, PAGES, shown_done=True)

    update = partial(_ours, drifted, *_BARE, "--update")
    yield beside_the_command("`--update` of every response", update, prepare=drift)


def _ours(folder: Path, *options: str) -> None:
    report = json.loads(run([TRUEGREEN, "docs", *options, "--json"], folder))
    expected = STEPS_PER_PAGE * len(list(folder.glob("*.hurl")))
    assert report["counts"]["bodies_compared"] == report["counts"]["requests"] == expected


def _pytest(folder: Path) -> None:
    others = ("xdist", "hypothesispytest", "rerunfailures", "anyio", "cacheprovider")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--truegreen",
        *(f"-pno:{each}" for each in others),
    ]
    assert f"{PAGES} passed" in run(command, folder)


def _hurl(folder: Path, url: str) -> None:
    """Without `--test` it keeps the order of its files, as a replay does."""
    files = sorted(folder.glob("*.hurl"))
    run([tool("hurl"), "--no-output", "--variable", f"base={url}", *files], folder)


def _served_hurl(folder: Path, app: str) -> None:
    with _server(folder, app) as url:
        _hurl(folder, url)


def _curl(folder: Path, url: str) -> None:
    output = run(["env", f"BASE={url}", "bash", "requests.sh"], folder)
    assert output.count('"done"') == STEPS_PER_PAGE


@contextmanager
def _server(folder: Path, app: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    with subprocess.Popen([*_UVICORN, app, "--port", str(address[1])], cwd=folder) as server:
        try:
            while server.poll() is None and not _accepts(address):
                time.sleep(0.005)
            yield f"http://127.0.0.1:{address[1]}"
        finally:
            server.terminate()


def _accepts(address: tuple[str, int]) -> bool:
    with socket.socket() as connection:
        return connection.connect_ex(address) == 0
