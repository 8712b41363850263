import ast
import re
from functools import cache
from pathlib import Path
from typing import get_args

import pytest

import truegreen
from truegreen.rejections import parity
from truegreen.rejections.triggers import attribution
from truegreen.report.explanations import explanations

PACKAGE = Path(truegreen.__file__).parent
PAGES = sorted((PACKAGE / "report/codes").glob("*.md"))
EXPLAINED = {each.code for each in explanations()}


@cache
def nodes():
    sources = PACKAGE.rglob("*.py")
    return [node for path in sources for node in ast.walk(ast.parse(path.read_bytes()))]


def name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def parameters(definition):
    """Of a function, or of a class's constructor."""
    if isinstance(definition, ast.FunctionDef):
        return [each.arg for each in definition.args.args if each.arg not in ("self", "cls")]
    for member in definition.body:
        if getattr(member, "name", "") == "__init__":
            return parameters(member)
    return [name_of(each.target) for each in definition.body if isinstance(each, ast.AnnAssign)]


def expressions_used_as_codes():
    """Whatever is passed or assigned to something named `code`."""
    positions = {}
    for node in nodes():
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and "code" in parameters(node):
            positions.setdefault(node.name, set()).add(parameters(node).index("code"))
    # A constructor is known by its class; `super().__init__` could be any.
    del positions["__init__"]
    for node in nodes():
        if isinstance(node, ast.Call):
            wanted = positions.get(name_of(node.func), ())
            yield from (each for at, each in enumerate(node.args) if at in wanted)
            yield from (each.value for each in node.keywords if each.arg == "code")
        elif isinstance(node, ast.Assign):
            target, value = node.targets[0], node.value
            pairs = zip(
                getattr(target, "elts", [target]), getattr(value, "elts", [value]), strict=False
            )
            yield from (each for name, each in pairs if name_of(name) == "code")


def literals(expression):
    if isinstance(expression, ast.IfExp):
        return literals(expression.body) | literals(expression.orelse)
    text = getattr(expression, "value", None)
    return {text} if isinstance(text, str) and re.fullmatch("[a-z][a-z0-9-]+", text) else set()


def test_every_code_in_the_source_is_explained():
    # Functions are known by name, and one `report` takes a gate where another has a code.
    emitted = set().union(*map(literals, expressions_used_as_codes())) - {"docs"}
    assert {"bad-usage", "debt-closed", "no-json", "wrong-rejection"} <= emitted
    assert not (missing := sorted(emitted - EXPLAINED)), f"explain in report/codes/: {missing}"


def test_codes_that_come_from_tables_are_explained():
    computed = {name.replace("_", "-") for name in parity._MEANINGS}
    assert (computed | set(get_args(attribution.Result))) - EXPLAINED == {"reached"}


def test_no_explanation_is_empty():
    assert all(each.text and each.area for each in explanations())


def test_the_manual_links_every_page_of_codes():
    index = (Path(__file__).parents[2] / "docs/reference/codes.md").read_text("utf-8")
    linked = re.findall(r"\(\.\./\.\./src/truegreen/report/codes/([\w-]+\.md)\)", index)
    assert sorted(linked) == [page.name for page in PAGES]


@pytest.mark.parametrize("written", ["debt-closed", "fail[debt-closed]:", "DEBT_CLOSED"])
def test_explain_prints_the_manuals_text(project, written):
    result = project.run("explain", written)
    title, text = result.stdout.split("\n\n", 1)
    assert (result.exit_code, title) == (0, "debt-closed (Debts)")
    assert f"### `debt-closed`\n\n{text}\n###" in (PACKAGE / "report/codes/debts.md").read_text()


def test_explain_lists_every_code(project):
    assert set(re.findall(r"[\w-]+", project.run("explain").stdout)) >= EXPLAINED


def test_an_unknown_code_is_refused_with_the_nearest(project):
    result = project.run("explain", "debt-close")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "the nearest is `debt-closed`" in result.stderr
