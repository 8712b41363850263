"""The docs gate, called from Python."""

from pathlib import Path

import pytest

from tests.support.site import block, codes
from truegreen.api import check_docs, list_docs


@pytest.fixture(autouse=True)
def pages(project, monkeypatch):
    project.write("a.md", "# A\n[a](#a)\n\n" + block("curl $BASE/a # -> 200"))
    project.write("login.md", "[a](#gone)\n\n" + block("curl $BASE/login # -> 200"))
    monkeypatch.chdir(project.root)


def test_the_project_is_found_from_the_working_directory_and_a_path_may_be_an_object():
    assert check_docs(only=["anchors"], paths=[Path("a.md")]).verdict == "green"


def test_a_setup_page_is_listed_once_and_first():
    steps = list_docs(setup=["login.md"]).extra["steps"]
    assert [step["path"] for step in steps] == ["login.md", "a.md"]


def test_a_run_does_not_both_update_and_write_a_baseline():
    assert codes(check_docs(only=["anchors"], update=True, baseline="GAP-1")) == ["bad-usage"]
