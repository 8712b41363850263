"""`python -m benchmarks [AREA...] [-k TEXT]` prints a table, and fails on a missed goal."""

import argparse
import os
import pkgutil
import sys
import tempfile
from contextlib import closing
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Comparison, Missing, Peak, measure, peak_megabytes


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(_areas()))
    parser.add_argument("-k", default="", metavar="TEXT", help="only work whose name holds this")
    arguments = parser.parse_args()
    # Users' programs start from cached bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| Work | Ours | Peer | Peer's time | Ratio | Goal |\n|---|---|---|---|---|---|")
    results = [_run_area(area, arguments.k) for area in arguments.areas or _areas()]
    return 0 if all(results) else 1


def _areas() -> list[str]:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    return [name for name in names if hasattr(import_module(f"benchmarks.{name}"), "cases")]


def _run_area(area: str, wanted: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        folder = Path(scratch, area).resolve()
        folder.mkdir()
        cases = import_module(f"benchmarks.{area}").cases(folder)
        try:
            with closing(cases):
                met = [_report(each) for each in cases if wanted in each.work]
        except Missing as missing:
            print(f"| {area}: not measured, {missing} | | | | | |")
            return False
    return all(met)


def _report(case: Comparison | Peak) -> bool:
    return _report_peak(case) if isinstance(case, Peak) else _report_time(case)


def _report_peak(peak: Peak) -> bool:
    size = peak_megabytes(peak)
    is_met = peak.goal is None or size <= peak.goal
    verdict = "" if peak.goal is None else f"{peak.goal:g} MB, {'met' if is_met else 'MISSED'}"
    print(f"| {peak.work} | {size:.0f} MB | | | | {verdict} |", flush=True)
    return is_met


def _report_time(comparison: Comparison) -> bool:
    ours, theirs = measure(comparison)
    goal = comparison.goal
    is_met = goal is None or ours <= max(
        goal * theirs, comparison.slack and theirs + comparison.slack
    )
    verdict = "" if goal is None else f"{goal:g}, {'met' if is_met else 'MISSED'}"
    cells = [comparison.work, _shown(ours), comparison.peer, _shown(theirs), f"{ours / theirs:.2f}"]
    print(f"| {' | '.join(cells)} | {verdict} |", flush=True)
    return is_met


def _shown(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


if __name__ == "__main__":
    sys.exit(main())
