"""The other ways to run the docs gate, and how each grows with ten times the input."""

import json
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import TRUEGREEN, Comparison, Peak, run
from benchmarks.notes_api import STEPS_PER_PAGE, write_project
from benchmarks.pages import Exchange, replay, write_site

_APP = ("--app", "bare:app")
# The usual site has 200 steps.
_PAGES = 10
# Refuses each request, and repeats a token of its own.
_REFUSING_APP = """
import json, secrets

def app(environ, start_response):
    start_response("403 Forbidden", [("Content-Type", "application/json")])
    return [json.dumps({"token": secrets.token_urlsafe(16 + secrets.randbelow(200))}).encode()]
"""
_LARGE_APP = """
def app(environ, start_response):
    start_response("200 OK", [("Content-Type", "application/json")])
    row = b'{"id": %d, "title": "A note about nothing much", "tags": ["home", "work"]}'
    rows = range(680_000 if environ["PATH_INFO"] == "/notes" else 0)
    yield b'{"count": %d, "notes": [' % len(rows)
    yield from (b", " * bool(number) + row % number for number in rows)
    yield b"]}"
"""


def cases(scratch: Path) -> Iterator[Comparison | Peak]:
    for form in ("curl", "httpie", "http"):
        yield _growth(scratch / form, f"a replay of `{form}` examples", _replay, form=form)
    yield _growth(scratch / "offline", "the check with no server", _without_server)
    yield _growth(scratch / "list", "`--list`", partial(_command, "--list"))
    yield _growth(scratch / "learn", "`--learn`", _learn, is_stale=True)
    yield _growth(scratch / "update", "`--update`", _update, is_stale=True)
    yield _growth(scratch / "pytest", "pytest", _pytest)
    for form in ("junit", "html"):
        command = partial(_command, *_APP, "--format", form)
        yield _growth(scratch / form, f"`--format {form}`", command)
    small, large = (_refusing_site(scratch / f"refused{pages}", pages) for pages in (25, 250))
    yield Comparison(
        "5,000 failing steps, each with a token of its own",
        "the same on 500",
        partial(_all_refused, large),
        partial(_all_refused, small),
        goal=12,
        rounds=3,
    )
    shown = {"count": 680_000}
    site = write_site(scratch / "large", [[Exchange("List", "GET", "/notes", None, 200, shown)]])
    (site / "large.py").write_text(_LARGE_APP)
    yield Peak("A JSON answer of 55 MB, memory", [TRUEGREEN, "docs", "--app", "large:app"], site)


def _growth(
    folder: Path, name: str, work: Callable[[Path], object], **site: str | bool
) -> Comparison:
    small, large = folder / "small", folder / "large"

    def write_sites() -> None:
        """Before each round, since some modes write to them."""
        shutil.rmtree(folder, ignore_errors=True)
        write_project(small, _PAGES, **site)
        write_project(large, 10 * _PAGES, **site)

    ours, theirs = partial(work, large), partial(work, small)
    return Comparison(
        f"2,000 steps, {name}", "the same on 200", ours, theirs, 12, rounds=3, prepare=write_sites
    )


def _steps(site: Path) -> int:
    return STEPS_PER_PAGE * len(list(site.glob("docs/*.md")))


def _replay(site: Path) -> None:
    replay(site, *_APP)


def _command(*options_and_site: str | Path) -> None:
    *options, site = options_and_site
    assert "docs/0009.md" in run([TRUEGREEN, "docs", *options], site)


def _without_server(site: Path) -> None:
    report = json.loads(run([TRUEGREEN, "docs", "--json"], site, exits=[3]))
    assert len(report["steps"]) == _steps(site)


def _learn(site: Path) -> None:
    assert f"runs of {_steps(site):,} steps" in run([TRUEGREEN, "docs", *_APP, "--learn"], site)


def _update(site: Path) -> None:
    run([TRUEGREEN, "docs", *_APP, "--update"], site)
    assert not any("colour" in page.read_text() for page in site.glob("docs/*.md"))


def _pytest(site: Path) -> None:
    with (site / "truegreen.toml").open("a") as config:
        config.write('app = "bare:app"\n')
    others = ("xdist", "hypothesispytest", "rerunfailures", "anyio", "cacheprovider")
    command = [sys.executable, "-m", "pytest", "-q", "--truegreen", *(f"-pno:{x}" for x in others)]
    assert f"{_steps(site) // STEPS_PER_PAGE} passed" in run(command, site)


def _refusing_site(folder: Path, pages: int) -> Path:
    write_project(folder, pages)
    (folder / "bare.py").write_text(_REFUSING_APP)
    for page in folder.glob("docs/*.md"):
        page.write_text(page.read_text().replace("```bash", "<!-- doccheck -->\n```bash"))
    return folder


def _all_refused(site: Path) -> None:
    report = json.loads(run([TRUEGREEN, "docs", *_APP, "--json"], site, exits=[1]))
    assert report["counts"]["requests"] == _steps(site), report["counts"]
