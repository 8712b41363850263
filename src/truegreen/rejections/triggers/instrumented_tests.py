"""Runs the project's tests with its sites instrumented, to see which input reaches which."""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.findings import Refusal
from truegreen.core.interpreter import project_environment, project_python
from truegreen.core.process import Child, Log
from truegreen.core.worker import PROBES
from truegreen.rejections.backends.side import site_marks
from truegreen.rejections.settings import HarvestSettings
from truegreen.rejections.sites import Site

_PACKAGE = "_truegreen_probes"


class WatchedRun(Struct):
    exit_code: int
    output: str
    has_reported: bool = False
    calls: int = 0
    # By head and site: calls, of which the last made the site build an error.
    candidates: dict[tuple[str, str], list[list[str]]] = {}
    # Why a function could not be watched, with the traceback.
    problems: dict[str, str] = {}


def watch_tests(
    config: Config,
    watches: Mapping[str, HarvestSettings],
    sites: Sequence[Site],
    pytest_arguments: Sequence[str],
) -> WatchedRun:
    marks, cache = site_marks(config, sites)
    plan = {
        "marks": marks,
        "cache": cache,
        "importable": [str(config.root), str(config.root / "src")],
        "watches": [
            (head, each.watch, each.trigger, each.separator is not None)
            for head, each in watches.items()
        ],
    }
    with tempfile.TemporaryDirectory(prefix="truegreen-") as name:
        folder = Path(name)
        (folder / "plan").write_text(json.dumps(plan))
        (folder / _PACKAGE).symlink_to(PROBES)
        run = _run_pytest(config, folder, pytest_arguments)
        # xdist's workers each write their own.
        for path in folder.glob("*.json"):
            _add(run, path)
    return run


def _run_pytest(config: Config, folder: Path, arguments: Sequence[str]) -> WatchedRun:
    environment = project_environment(config)
    paths = filter(None, [str(folder), environment.get("PYTHONPATH")])
    environment.update(PYTHONPATH=os.pathsep.join(paths), TRUEGREEN_HARVEST=str(folder))
    # Unbuffered, pytest would make a system call for each dot.
    environment.pop("PYTHONUNBUFFERED", None)
    command = [
        project_python(config),
        "-m",
        "pytest",
        "-p",
        f"{_PACKAGE}.harvest_plugin",
        *arguments,
    ]
    with closing(Log()) as log:
        try:
            with Child(command, cwd=config.root, env=environment, stdout=log.file) as child:
                return WatchedRun(child.process.wait(), log.last_lines())
        except OSError as error:
            raise Refusal("missing-tool", f"cannot start {command[0]}: {error.strerror}") from None


def _add(run: WatchedRun, path: Path) -> None:
    seen = json.loads(path.read_text())
    run.has_reported = True
    run.problems.update(seen["problems"])
    for head, (calls, *tables) in seen["heads"].items():
        run.calls += calls
        for table in tables:
            for key, candidates in table.items():
                run.candidates.setdefault((head, key), []).extend(candidates)
