"""Anchors, compared with those that the real generators give."""

import re

import markdown
import pytest
from docutils.nodes import make_id
from hypothesis import example, given, settings
from hypothesis import strategies as st

from truegreen.markup.formats import read_outline
from truegreen.markup.slugs import anchors, docutils_id

WORDS = ["step", "step_1", "step_2", "安装", "Straße", "O(n²)", "a & b", "é", "-", "`x.y`", "*it*"]
HEADINGS = st.builds(
    lambda words, ending: " ".join(words) + ending,
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=2),
    st.sampled_from(["", "", "", "[^note]", " {#step_1}", " {: .wide }"]),
)


@settings(max_examples=150)
@given(st.lists(HEADINGS, min_size=1, max_size=6))
@example(["安装", "配置", "step_1", "step_1", "Title[^note]"])
def test_mkdocs_anchors_are_those_of_python_markdown(headings):
    page = "".join(f"## {each}\n\n" for each in headings) + "Text[^note]\n\n[^note]: A note.\n"
    html = markdown.markdown(page, extensions=["toc", "attr_list", "footnotes"])
    real = {each for each in re.findall(r' id="([^"]*)"', html) if not re.match(r"fnref\d", each)}
    assert set(anchors(read_outline(page, "a.md"), "mkdocs")) == real


@settings(max_examples=300)
@given(st.text(st.characters(max_codepoint=0x24F) | st.sampled_from("安装²—"), max_size=8))
@example("Straße")
@example("".join(map(chr, range(0x80, 0x250))))
def test_rest_ids_are_those_of_docutils(name):
    assert docutils_id(name) == make_id(name)


# What github-slugger 2 gives.
@pytest.mark.parametrize(
    ("headings", "slugs"),
    [
        (["O(n²)", "½ cup"], ["on", "-cup"]),
        (["Custom {own}", "¿Qué es, José?"], ["custom-own", "qué-es-josé"]),
        (["安装", "हिन्दी", "Ⅳ", "Ⓐ", "a‿b", "🚀 Go"], ["安装", "हिन्दी", "ⅳ", "ⓐ", "a‿b", "-go"]),
        (["a", "a", "a-1", "a"], ["a", "a-1", "a-1-1", "a-2"]),
    ],
)
def test_github_anchors(headings, slugs):
    page = "".join(f"# {each}\n" for each in headings)
    assert anchors(read_outline(page, "a.md"), "github") == slugs
