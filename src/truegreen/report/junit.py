"""The report as JUnit XML: a test case for each finding, and for each thing that passed."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from truegreen.core.findings import Report
from truegreen.core.wording import clipped
from truegreen.report import Style
from truegreen.report.elements import Markup, element
from truegreen.report.terminal import closing_line, finding_text

Result = Literal["failure", "error", "skipped"]

_RESULTS: dict[str, Result] = {"fail": "failure", "unmeasured": "error", "xfail": "skipped"}
_LONGEST_NAME = 200


class _Case(Struct):
    name: str
    path: str | None = None
    line: int | None = None
    # `None` is a pass.
    result: Result | None = None
    code: str | None = None
    message: str = ""
    text: str | None = None
    seconds: float = 0


def render(report: Report, style: Style) -> str:
    cases = [*_from_findings(report), *_without_findings(report)]
    # In the order of the pages, so that recipes with one name are numbered alike in every run.
    cases.sort(key=lambda case: (case.path or "", case.line or 0))
    cases += _verdict_if_untold(report, cases)
    results = Counter(case.result for case in cases)
    totals = {
        "tests": len(cases),
        "failures": results["failure"],
        "errors": results["error"],
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }
    notes = [finding_text(each) for each in report.findings if each.outcome == "note"]
    parts = [
        element("properties", element("property", name="verdict", value=report.verdict)),
        *_test_cases(report.gate, cases),
        element("system-out", "\n\n".join([*notes, closing_line(report)])),
    ]
    lines = Markup("\n" + "\n".join(parts) + "\n")
    name = f"truegreen {report.gate}"
    suite = element("testsuite", lines, name=name, skipped=results["skipped"], **totals)
    document = f'<?xml version="1.0" encoding="UTF-8"?>\n{element("testsuites", suite, **totals)}\n'
    # As ASCII it is the UTF-8 that it says it is, whatever the encoding of stdout.
    return document.encode("ascii", "xmlcharrefreplace").decode()


def _from_findings(report: Report) -> Iterator[_Case]:
    # A recipe keeps its name when it fails, so that CI can show its history.
    recipes = report.extra.get("recipes", ())
    commands = {(each["path"], each["line"]): each["command"] for each in recipes}
    for each in report.findings:
        if each.outcome != "note":
            name = commands.get((each.path, each.line)) or f"{each.code}: {each.message}"
            result = "error" if report.verdict == "refused" else _RESULTS[each.outcome]
            text = finding_text(each)
            yield _Case(name, each.path, each.line, result, each.code, each.message, text)


def _without_findings(report: Report) -> Iterator[_Case]:
    for recipe in report.extra.get("recipes", ()):
        if recipe["outcome"] in ("pass", "skipped"):
            result: Result | None = None if recipe["outcome"] == "pass" else "skipped"
            yield _Case(recipe["command"], recipe["path"], recipe["line"], result)
    # The steps of `docs --list` are another thing, and none of them ran.
    for step in report.extra.get("steps", ()) if report.gate == "verify" else ():
        if step["status"] in ("pass", "not-configured"):
            name = f"{step['name']} {step['toolchain']} {step['folder']}".removesuffix(" .")
            result = None if step["status"] == "pass" else "skipped"
            yield _Case(name, result=result, message=step["status"], seconds=step["seconds"])
    for case in report.extra.get("cases", ()):
        if case["verdict"] == "parity":
            yield _Case(f"{case['site']}: {case['trigger_query']}", case["path"], case["line"])


def _verdict_if_untold(report: Report, cases: list[_Case]) -> list[_Case]:
    """CI reads a file with no failure and no error as green, and so an empty one too."""
    results = {case.result for case in cases}
    needed: Result | None
    if report.exit_code:
        needed = "failure" if report.exit_code == 1 else "error"
    else:
        needed = "skipped" if report.verdict == "done" else None
    if needed in results:
        return []
    return [_Case("verdict", result=needed, code=report.verdict, message=closing_line(report))]


def _test_cases(gate: str, cases: list[_Case]) -> Iterator[Markup]:
    seen: Counter[tuple[str, str]] = Counter()
    for case in cases:
        group, name = case.path or gate, clipped(" ".join(case.name.split()), _LONGEST_NAME)
        # Some services keep only one of the cases that share a name.
        seen[group, name] += 1
        yield element(
            "testcase",
            case.result and element(case.result, case.text, type=case.code, message=case.message),
            classname=group,
            name=name if seen[group, name] == 1 else f"{name} ({seen[group, name]})",
            file=case.path,
            line=case.line,
            time=f"{case.seconds:.3f}",
        )
