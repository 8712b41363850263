"""The docs of a real project, on its real server.

`TRUEGREEN_BENCH_SITE` names a folder whose truegreen.toml has a `serve` with `{port}` and `{tmp}`.
Real docs can make a server call out, so run this where there is only loopback.
"""

import json
import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Comparison, Missing, run

_CHECK = """
import json, sys, truegreen.api as api
report = api.check_docs(**json.loads(sys.argv[1]))
print(json.dumps([report.counts.get("requests"), [each.code for each in report.findings]]))
"""
_START_AND_STOP = """
from truegreen.api import load_config
from truegreen.docs.settings import DocsSettings
from truegreen.http.targets import open_target
config = load_config()
with open_target(config, config.section("docs", DocsSettings)) as server:
    server.wait()
"""


def cases(scratch: Path) -> Iterator[Comparison]:
    if not (named := os.environ.get("TRUEGREEN_BENCH_SITE")):
        raise Missing("TRUEGREEN_BENCH_SITE names no folder")
    site = Path(named).resolve()
    sent = _check(site)
    work = f"{site.name}, {sent} requests"
    floor = partial(run, [sys.executable, "-c", _START_AND_STOP], site)
    yield Comparison(work, "start its server and stop it", partial(_check, site), floor, rounds=3)
    fresh = partial(_check, site, fresh=True)
    yield Comparison(
        f"{work}, with `fresh`", "`prestart = 0`", fresh, partial(fresh, prestart=0), rounds=3
    )


def _check(site: Path, **settings: object) -> int:
    """How many requests were answered. Real docs are seldom green, but their server has to run."""
    sent, codes = json.loads(run([sys.executable, "-c", _CHECK, json.dumps(settings)], site))
    assert sent and "control-failed" not in codes, codes
    return sent
