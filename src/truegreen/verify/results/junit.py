"""Reading JUnit XML, the report of a test command that truegreen does not know."""

from xml.etree import ElementTree

from truegreen.verify.results.model import Case, Result, Results

_NOT_RUN = ("skipped", "notrun", "disabled", "ignored")


def read_junit(data: bytes, name: str, results: Results) -> None:
    """Raises `ValueError` for what is not XML."""
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(str(error)) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    cases = [_case(element, results) for element in root.iter("testcase")]
    for case in cases:
        results.add(case)
    # Totals never add a test, since anything can write `tests="100"`. They can give a loss away.
    has_failed = any(case.result == "failed" for case in cases)
    for suite in (*root.iter("testsuites"), *root.iter("testsuite")):
        admits_failure = _total(suite, "failures") or _total(suite, "errors") or _problems(suite)
        if admits_failure and not has_failed:
            has_failed = True
            output = "\n".join(map(_text, _problems(suite)))
            results.errors.append(Case(suite.get("name") or name, "failed", output=output))


def _case(element: ElementTree.Element, results: Results) -> Case:
    name = ".".join(filter(None, [element.get("classname"), element.get("name")])) or "a test"
    problems, skipped = _problems(element), element.find("skipped")
    result: Result = "passed"
    if problems or element.get("status", "").lower() in ("fail", "failed"):
        result = "failed"
    elif skipped is not None:
        result = "xfailed" if skipped.get("type") == "pytest.xfail" else "skipped"
    elif element.get("status", "").lower() in _NOT_RUN:
        result = "skipped"
    is_flaky = any(child.tag.startswith("flaky") for child in element)
    output, title = "\n".join(map(_text, problems)), element.get("name", "").partition("[")[0]
    if problems and not output:
        output = element.findtext("system-out", "")
    return Case(results.unique(name), result, output=output, is_flaky=is_flaky, title=title)


def _problems(element: ElementTree.Element) -> list[ElementTree.Element]:
    return [child for child in element if child.tag in ("failure", "error")]


def _text(problem: ElementTree.Element) -> str:
    return (problem.text or "").strip() or problem.get("message", "")


def _total(suite: ElementTree.Element, name: str) -> bool:
    return bool(suite.get(name, "").strip().strip("0"))
