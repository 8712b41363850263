"""How the time of each report format grows with the run."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Comparison
from truegreen.core.findings import Detail, Finding, Report
from truegreen.report import FORMATS, Style, render

_DIFF = ' {\n-  "id": 1,\n+  "id": "1",\n }'


def cases(scratch: Path) -> Iterator[Comparison]:
    large, small = _report(20_000), _report(2_000)
    for form in FORMATS:
        yield Comparison(
            f"`--format {form}`, 20,000 recipes of which a tenth fail",
            "itself, on 2,000",
            partial(_draw, large, form),
            partial(_draw, small, form),
            goal=12,
            rounds=3,
        )


def _report(size: int) -> Report:
    recipes = [
        {
            "path": f"docs/page{number // 20}.md",
            "line": number % 20 + 1,
            "command": f"curl localhost:8000/notes/{number}",
            "outcome": "pass" if number % 10 else "fail",
            "request": f"GET /notes/{number}\nAccept: */*",
            "response": '200\ncontent-type: application/json\n\n{"id": "1"}',
            "diff": None if number % 10 else _DIFF,
        }
        for number in range(size)
    ]
    details = (Detail("diff", _DIFF),)
    findings = [
        Finding("body-mismatch", "fail", "$.id differs", x["path"], x["line"], details=details)
        for x in recipes[::10]
    ]
    return Report("docs", "red", findings, extra={"recipes": recipes})


def _draw(report: Report, form: str) -> None:
    if render(report, form, Style(verbosity=1)).count("$.id differs") < len(report.findings):
        raise RuntimeError(f"{form} left findings out")
