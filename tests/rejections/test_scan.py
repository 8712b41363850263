"""Which files and filters `scan` uses, and how it lists a site."""

import pytest

from tests.support.catalogue import CALC, Gate, codes
from truegreen import api

MIXED = """
def f(a):
    if a == 1: raise KeyError("calc: key")
    if a == 2: raise OSError("calc: os")
    if a == 3: raise KeyError("other: key")
"""


@pytest.mark.parametrize(
    ("flags", "message"),
    [({}, "calc: key"), ({"errors": ["OSError"]}, "calc: os"), ({"prefix": "other"}, "other: key")],
)
def test_a_flag_stands_in_for_its_key_of_the_head(project, flags, message):
    gate = Gate(project, MIXED, 'sources = ["calc/"]\nerrors = ["KeyError"]\nprefix = "calc"')
    sites = gate.call(api.scan_rejections, **flags).extra["sites"]
    assert [each["message"] for each in sites] == [message]


def test_without_data_the_sites_are_only_listed(project):
    gate = Gate(project)
    report = gate.call(api.scan_rejections, with_data=False)
    assert (report.listing, report.extra) == (gate.call(api.scan_rejections).listing, {})


def test_a_head_with_no_files_is_named(project):
    report = Gate(project, head='sources = ["clac/"]').call(api.scan_rejections)
    assert (report.verdict, codes(report)) == ("unmeasured", ["no-sources"])
    assert report.findings[0].message.endswith("for calc")


@pytest.mark.parametrize(
    ("path", "verdict", "found"),
    [
        ("calc/__init__.py", "done", []),
        ("calc/again.py", "done", ["no-site"]),
        ("calc/broken.py", "unmeasured", ["unparsable-source"]),
    ],
)
def test_a_path_in_a_head_gets_only_its_own_findings(project, path, verdict, found):
    gate = Gate(project, CALC)
    project.write("calc/again.py", "def f():\n    raise\n")
    project.write("calc/broken.py", "def (:\n")
    report = gate.call(api.scan_rejections, [path])
    assert (report.verdict, [each.code for each in report.findings]) == (verdict, found)
    assert report.counts["files"] == 1


@pytest.mark.parametrize(("callers", "more"), [("abc", ""), ("abcde", " and 2 more")])
def test_a_site_is_listed_with_its_message_guard_and_first_callers(project, callers, more):
    source = 'def f(x):\n    if x:\n        raise OSError(f"bad {x}")\n'
    project.write("m.py", source + "".join(f"def {name}(): f(1)\n" for name in callers))
    report = api.scan_rejections(api.load_config(project.root))
    assert report.listing == [
        f"m.py:3: {report.extra['sites'][0]['site']}",
        "    message  bad {}",
        "    guard    if x",
        f"    callers  m.py:a, m.py:b, m.py:c{more}",
    ]


def test_a_helper_is_idle_also_where_an_error_has_its_name(project):
    gate = Gate(
        project, "def f(): raise OSError('x')", 'sources = ["calc/"]\nhelpers = ["a.OSError"]'
    )
    gate.update(adopt=True)
    assert "idle-helper" in codes(gate.check(), "note")
