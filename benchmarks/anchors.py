"""Checking links against lychee. `TRUEGREEN_BENCH_PAGES` names a folder of real pages to add."""

import json
import os
import random
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import TRUEGREEN, Comparison, empty_cache, run, tool

PAGES = 650
SECTIONS = 16
# One page in this many has a link that is broken.
BROKEN_EVERY = 25
WORDS = ["the", "route", "sends", "each", "request", "to", "an", "upstream", "`timeout`", "**if**"]


def cases(scratch: Path) -> Iterator[Comparison]:
    site = _site(scratch / "site", PAGES)
    yield from _against_lychee(f"Anchors in {PAGES} generated pages, 12 MB", site, PAGES)
    if real := os.environ.get("TRUEGREEN_BENCH_PAGES"):
        copy = shutil.copytree(real, scratch / "real", symlinks=True)
        sizes = [page.stat().st_size for page in copy.rglob("*.md")]
        work = f"Anchors in {len(sizes)} real pages, {sum(sizes) / 1e6:.0f} MB"
        yield from _against_lychee(work, copy, None)
    large = _site(scratch / "large", 10 * PAGES)
    yield Comparison(
        "Anchors in 120 MB of pages",
        "the same on 12 MB",
        _at_first(partial(_ours, large, 10 * PAGES)),
        _at_first(partial(_ours, site, PAGES)),
        goal=12,
        rounds=3,
    )


def _against_lychee(work: str, folder: Path, pages: int | None) -> Iterator[Comparison]:
    ours, theirs = partial(_ours, folder, pages), partial(_lychee, folder, pages)
    yield Comparison(f"{work}, at first", "lychee", ours, theirs, goal=2, prepare=empty_cache)
    yield Comparison(f"{work}, on a rerun", "lychee", ours, theirs, goal=0.5)


def _at_first(work: Callable[[], None]) -> Callable[[], None]:
    def cold() -> None:
        empty_cache()
        work()

    return cold


def _ours(folder: Path, pages: int | None) -> None:
    command = [TRUEGREEN, "docs", "**/*.md", "--only", "anchors", "--json"]
    report = json.loads(run(command, folder, exits=(0, 1)))
    broken = sum(each["code"] == "broken-anchor" for each in report["findings"])
    _confirm(report["counts"]["anchors"], broken, pages)


def _lychee(folder: Path, pages: int | None) -> None:
    options = ["--offline", "--include-fragments", "--no-progress", "--format", "json"]
    command = [tool("lychee"), *options, "--extensions", "md", "--root-dir", folder, "."]
    report = json.loads(run(command, folder, exits=(0, 2)))
    _confirm(report["successful"] + report["errors"], report["errors"], pages)


def _confirm(checked: int, broken: int, pages: int | None) -> None:
    """`pages` is how many were generated. Of real ones, only that links were checked is known."""
    planted = pages and pages // BROKEN_EVERY
    if not checked or (pages and (checked, broken) != (pages * SECTIONS + planted, planted)):
        raise RuntimeError(f"{checked} links were checked, and {broken} found broken")


def _site(folder: Path, pages: int) -> Path:
    chance = random.Random(0)
    for number in range(pages):
        sections = [_section(each, chance.randrange(pages), chance) for each in range(SECTIONS)]
        broken = "" if number % BROKEN_EVERY else f"See [what was here](#removed-{number}).\n"
        page = folder / _name(number)
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(f"# Page {number}\n\n{''.join(sections)}{broken}")
    return folder


def _name(number: int) -> str:
    return f"part-{number // 25}/page-{number}.md"


def _section(number: int, other_page: int, chance: random.Random) -> str:
    """A heading, prose, two links, a table and a request, in about the shares of real API docs."""

    def words(count: int) -> str:
        return " ".join(chance.choices(WORDS, [9] * 8 + [3, 1], k=count))

    rows = "".join(f"| `option_{row}` | string | {words(9)} |\n" for row in range(4))
    fields = "".join(f'  "field_{row}": "{words(3)}",\n' for row in range(7))
    return (
        f"## Step {number}: set `option` & go\n\n{words(40)}.\n{words(20)}.\n\n"
        f"- See [the other page](../{_name(other_page)}#step-{number}-set-option--go).\n"
        f"- See [the standard](https://example.com/spec/{other_page}#{number}).\n\n"
        f"| Name | Type | Meaning |\n|---|---|---|\n{rows}\n"
        f"```sh\ncurl http://127.0.0.1:9080/routes/{number} -X PUT -d '{{\n{fields}}}'\n```\n\n"
    )
