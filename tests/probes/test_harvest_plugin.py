"""What the harvest's plugin notes while a project's tests call a watched function."""

import asyncio
import json
import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec

import pytest

CALC = """
def check(text):
    if "bad" in str(text):
        ValueError("the site")

def parse(*values):
    return check(values)

def twice(text):
    return twice(text[1:]) if text.startswith("-") else check(text)

async def later(text):
    return check(text)

def last(*values):
    return values[-1]

class Parser:
    def __init__(self, text=""):
        check(text)

    @staticmethod
    def static(text):
        return check(text)

    @classmethod
    def bound(cls, text):
        return check(text)

parser = Parser()
"""


@pytest.fixture
def noted(project, tmp_path, monkeypatch):
    """Gives the triggers for the site: those that stand alone, and those with earlier calls."""

    def run(watch, test, convert=None, keeps_history=False):
        marks = {str(project.write("calc.py", CALC)): [["a", 3, 3, "call", "ValueError", []]]}
        project.write("shop.py", "from calc import *")
        watches = [["head", watch, convert, keeps_history]]
        plan = {"marks": marks, "cache": None, "importable": [], "watches": watches}
        (tmp_path / "plan").write_text(json.dumps(plan))
        monkeypatch.setenv("TRUEGREEN_HARVEST", str(tmp_path))
        # A way to forbid an import, and so no module.
        monkeypatch.setitem(sys.modules, "forbidden", None)
        plugin = module_from_spec(spec := find_spec("truegreen.probes.harvest_plugin"))
        spec.loader.exec_module(plugin)
        shop = import_module("shop")
        plugin.pytest_collection()
        test(shop)
        plugin.pytest_sessionfinish()
        (path,) = tmp_path.glob("*.json")
        found = json.loads(path.read_text())
        assert found["problems"] == []
        return [each.get("a", []) for each in found["heads"]["head"][1:]]

    return run


@pytest.mark.parametrize(
    ("watch", "test"),
    [
        ("calc:parse", lambda shop: shop.parse(1, "bad", "other")),
        ("calc:parse", lambda shop: shop.parse(b"bad")),
        ("calc:later", lambda shop: asyncio.run(shop.later("bad"))),
        ("calc:Parser", lambda shop: shop.Parser(text="bad")),
        ("calc:Parser.static", lambda shop: shop.parser.static("bad")),
        ("calc:Parser.bound", lambda shop: shop.Parser.bound("bad")),
        ("calc:parser.bound", lambda shop: shop.parser.bound("bad")),
    ],
)
def test_the_first_text_given_to_any_kind_of_function_is_the_trigger(noted, watch, test):
    assert noted(watch, test) == [[["bad"]], []]


def test_what_a_function_passes_to_itself_is_not_the_test_s_input(noted):
    assert noted("calc:twice", lambda shop: shop.twice("--bad")) == [[["--bad"]], []]


def test_a_trigger_function_picks_the_text_and_what_is_no_short_text_is_passed_over(noted):
    def test(shop):
        for value in ("picked", None, ["a"], "x" * 100_000):
            shop.parse("bad", value)

    assert noted("calc:parse", test, convert="calc:last") == [[["picked"]], []]


@pytest.mark.parametrize(("keeps_history", "calls"), [(True, [["set", "bad"]]), (False, [])])
def test_earlier_calls_are_kept_only_if_they_can_be_joined(noted, keeps_history, calls):
    def test(shop):
        shop.parse("set"), shop.parse("bad")

    assert noted("calc:parse", test, keeps_history=keeps_history) == [[["bad"]], calls]
