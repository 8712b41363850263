"""A new target for each page, against starting a server around Hurl; and the loop of `--watch`."""

import json
import subprocess
from base64 import b64encode
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import TRUEGREEN, Comparison, run, server, tool
from benchmarks.notes_api import STEPS_PER_PAGE, write_project
from benchmarks.pages import Exchange, replay, run_hurl, write_site
from benchmarks.replay import UVICORN

_PAGES = 12
_ETCD_OPTIONS = (
    "--data-dir {tmp}/data --listen-peer-urls http://127.0.0.1:0"
    " --listen-client-urls http://127.0.0.1:{port} --advertise-client-urls http://127.0.0.1:{port}"
)


def cases(scratch: Path) -> Iterator[Comparison]:
    site = write_project(scratch / "notes", _PAGES)
    yield Comparison(
        f"{_PAGES} pages with `fresh`, `--app` on FastAPI",
        "for each page: start uvicorn, run Hurl, stop it",
        partial(replay, site, "--fresh", "--app", "fast:app"),
        partial(_server_for_each_page, site, f"{UVICORN} fast:app", None),
        goal=0.2,
        rounds=3,
    )
    yield from _watch(site)
    site = write_site(scratch / "etcd", [list(_etcd_page()) for _ in range(_PAGES)])
    etcd = f"{tool('etcd')} {_ETCD_OPTIONS}"
    yield Comparison(
        f"{_PAGES} pages with `fresh`, `--serve` on etcd",
        "for each page: start etcd, run Hurl, stop it",
        partial(replay, site, "--fresh", "--serve", etcd, "--ready", "/health"),
        partial(_server_for_each_page, site, etcd, "/health"),
        goal=0.5,
        # etcd waits for a random time before it elects itself.
        rounds=5,
    )


def _server_for_each_page(site: Path, command: str, ready: str | None) -> None:
    for file in sorted(site.glob("*.hurl")):
        with server(command, site, ready) as url:
            run_hurl(site, url, file.name)


def _watch(site: Path) -> Iterator[Comparison]:
    page, options = site / "docs/0005.md", ["--app", "fast:app", "--json"]
    command = [TRUEGREEN, "docs", "--watch", "--quiet", *options]
    with subprocess.Popen(command, cwd=site, stdout=subprocess.PIPE, text=True) as watch:

        def save() -> None:
            page.write_text(page.read_text() + "\nOne more sentence.\n")
            _require_one_page(watch.stdout.readline())

        try:
            assert json.loads(watch.stdout.readline())["verdict"] == "green"
            yield Comparison(
                "`--watch` on FastAPI, from a save to its verdict",
                "a plain run of that page",
                save,
                lambda: _require_one_page(run([TRUEGREEN, "docs", page, *options], site)),
                goal=0.1,
            )
        finally:
            watch.terminate()


def _require_one_page(printed: str) -> None:
    report = json.loads(printed)
    assert (report["verdict"], report["counts"]["requests"]) == ("green", STEPS_PER_PAGE)


def _etcd_page() -> Iterator[Exchange]:
    """The revisions that it shows hold only on a new server."""
    for index, name in enumerate(("colour", "size", "weight")):
        key, value = b64encode(name.encode()).decode(), b64encode(b"unknown").decode()
        revision = str(2 * index + 2)
        stored = {"key": key, "value": value}
        put = {"header": {"revision": revision}}
        found = {"kvs": [stored | {"mod_revision": revision, "version": "1"}], "count": "1"}
        yield Exchange(f"Store the {name}", "POST", "/v3/kv/put", stored, 200, put)
        yield Exchange(f"Read the {name}", "POST", "/v3/kv/range", {"key": key}, 200, found)
        gone = {"deleted": "1"}
        yield Exchange(f"Delete the {name}", "POST", "/v3/kv/deleterange", {"key": key}, 200, gone)
