"""What a page's reference to a Python value can reach."""

import os
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec

import pytest

from truegreen.probes.values import cited

SHOP = """
import dataclasses, enum, os, sys, types

class Code(enum.IntEnum):
    GONE = 410

class Field:
    default = 3
    def __get__(self, instance, owner): return self
    def __set__(self, instance, value): ...

@dataclasses.dataclass(slots=True)
class Slotted:
    size: int = 5

class Client:
    LIMIT = 7
    def __init__(self, host, retries=2): ...

def nested(depth):
    return [nested(depth - 1)] if depth else 1

def numbers():
    yield 1

FIELD, NUMBERS, TEXT, PORTS = Field(), numbers(), "abc", [80, 443]
CODES = {"a": 1, 404: "missing", Code.GONE: "gone", 1.0: "float"}
FORM = types.SimpleNamespace(model_fields=["name"], size=4)
DEEP, TOO_DEEP = nested(10), nested(11)
TOO_LONG, HOLDS_ENVIRON = list(range(10_001)), [os.environ]
"""


def read(project, reference, is_counted=False):
    module, _, names = reference.partition(":")
    return cited(str(project.root), module, names.split("."), is_counted)


@pytest.mark.parametrize(
    ("names", "value"),
    [
        ("PORTS.1", 443),
        ("CODES.a", 1),
        ("CODES.404", "missing"),
        ("CODES.410", "gone"),
        ("FORM.size", 4),
        ("FIELD.default", 3),
        ("Client.LIMIT", 7),
        ("Client.retries", 2),
        ("Slotted.size", 5),
        ("DEEP", [[[[[[[[[[1]]]]]]]]]]),
    ],
)
def test_dots_reach_items_keys_attributes_and_defaults(project, names, value):
    project.write("shop.py", SHOP)
    assert read(project, f"shop:{names}") == (None, value)


@pytest.mark.parametrize(
    ("names", "problem"),
    [
        ("PORTS.2", "nothing is named"),
        ("TEXT.0", "nothing is named"),
        ("CODES.b", "nothing is named"),
        ("CODES.1", "nothing is named"),
        ("FORM.name", "nothing is named"),
        ("Client.host", "nothing is named"),
        ("sys.platform", "not part of the project"),
        ("NUMBERS.gi_frame.f_globals.TEXT", "not part of the project"),
        ("TOO_DEEP", "too large"),
        ("TOO_LONG", "too large"),
        ("HOLDS_ENVIRON", "too large"),
    ],
)
def test_a_reference_to_nothing_of_the_project_s_gives_no_value(project, names, problem):
    project.write("shop.py", SHOP)
    found, value = read(project, f"shop:{names}")
    assert (problem in found, value) == (True, None)


def test_a_package_s_program_is_not_run(project):
    project.write("shop/__main__.py", "SIZE = 1")
    assert read(project, "shop.__main__:SIZE") == ("there is no module named shop.__main__", None)


def test_a_package_that_lacks_a_dependency_is_not_said_to_lack_the_module(project):
    project.write("shop/__init__.py", "import not_installed")
    project.write("shop/config.py", "SIZE = 1")
    with pytest.raises(ModuleNotFoundError, match="not_installed"):
        read(project, "shop.config:SIZE")


def test_only_the_project_s_part_of_a_namespace_package_can_be_cited(project, monkeypatch):
    project.write("shop/own.py", "SIZE = 1")
    project.write("../elsewhere/shop/other.py", "SIZE = 2")
    project.write("env/site-packages/shop/installed.py", "SIZE = 3")
    for folder in ("../elsewhere", "env/site-packages"):
        monkeypatch.syspath_prepend((project.root / folder).resolve())
    values = [read(project, f"shop.{name}:SIZE")[1] for name in ("own", "other", "installed")]
    assert values == [1, None, None]


def test_a_module_without_a_file_is_not_the_project_s(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "virtual", module_from_spec(ModuleSpec("virtual", None)))
    for reference in ("sys:platform", "virtual:__name__"):
        assert "not part of the project" in read(project, reference)[0]


def test_an_interpreter_below_the_root_is_not_the_project_s():
    root = os.path.dirname(os.path.dirname(os.path.realpath(os.__file__)))
    assert "not part of the project" in cited(root, "string", ["digits"], False)[0]
