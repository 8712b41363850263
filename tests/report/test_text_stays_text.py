import json
import re
from xml.etree import ElementTree

import pyromark
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.reports import HOSTILE, hostile
from truegreen.core.findings import Detail, Finding, Report
from truegreen.report import FORMATS, Style, render
from truegreen.report.github import add_job_summary
from truegreen.report.printable import printable


def runner_commands(log):
    """As GitHub's runner finds them: `::` at the start of a line, or else `##[` anywhere."""
    lines = re.split(r"\r\n|\r|\n", log)
    return [line for line in lines if line.lstrip().startswith("::") or re.search(r"##\w*\[", line)]


@pytest.mark.parametrize("verbosity", [-1, 0, 1])
@pytest.mark.parametrize("form", FORMATS)
def test_no_control_character_or_runner_command_gets_through(form, verbosity):
    text = render(hostile(), form, Style(verbosity=verbosity))
    assert text.replace("\n", "").isprintable()
    commands = runner_commands(text)
    if form == "github":
        ours = r"::(error|warning|notice) file=[^:,]+,line=1,title=truegreen verify%3A [a-z-]+::.+"
        assert len(commands) == 2 * (3 + verbosity)
        assert all(re.fullmatch(ours, each) for each in commands)
    else:
        assert commands == []


def test_the_only_escapes_on_a_terminal_are_our_colours():
    text = render(hostile(), "text", Style(colour=True, verbosity=1))
    assert re.sub(r"\x1b\[[\d;]+m|\n", "", text).isprintable()
    assert "\x1b[31m" in text
    assert r"\x1b[2J\x07\x00" in text


def test_json_gives_the_text_back_exactly():
    text = render(hostile(), "json")
    assert text.isascii()
    assert json.loads(text)["findings"][0]["details"] == [{"title": HOSTILE, "text": HOSTILE}]


@given(st.text(st.characters(), min_size=1) | st.just(HOSTILE))
def test_xml_gives_any_text_back(text):
    finding = Finding("x", "fail", text, text, 1, details=(Detail("body", text),))
    document = ElementTree.fromstring(render(Report("docs", "red", [finding]), "junit"))
    [failure] = document.iter("failure")
    assert failure.get("message") == printable(text)
    assert len(failure) == 0


def test_markdown_means_nothing_in_the_job_summary(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    add_job_summary(hostile())
    drawn = pyromark.html((tmp_path / "summary").read_text("utf-8"))
    assert set(re.findall(r"<(\w+)", drawn)) == {"h3", "pre"}
    assert "**b** [a](b)" in drawn
