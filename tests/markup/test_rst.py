import pytest

from tests.support.markup import bare_blocks
from truegreen.markup.blocks import CodeBlock, Marker, Prose


def read(page):
    return bare_blocks(page, "a.rst")


def code_in(page):
    return [block for block in read(page) if isinstance(block, CodeBlock)]


@pytest.mark.parametrize(
    "hidden",
    [
        ".. a comment",
        "..",
        "..\n   Run::\n\n      curl hidden",
        ".. raw:: html\n\n   <hr>",
        ".. testsetup::\n\n   import os",
        ".. tip::",
    ],
)
def test_what_readers_do_not_see_is_no_block(hidden):
    page = f"{hidden}\n\n.. doccheck\n"
    assert read(page) == [Marker(page.count("\n"), "doccheck", "")]


@pytest.mark.parametrize(
    ("page", "line", "text"),
    [
        ("Text", 1, "Text"),
        (".. [1] A footnote.\n", 1, ".. [1] A footnote."),
        ("..\n\n   A quote.\n", 3, "A quote."),
        (".. note:: Text\n   goes on.\n", 1, ".. note:: Text\ngoes on."),
        (".. note::\n\n   Text\n", 3, "Text"),
        (".. note::\n   Text\n", 2, "Text"),
        (".. tabs::\n:Author: Ada\n", 2, ":Author: Ada"),
        (".. figure:: a.png\n   :alt: A\n", 1, ".. figure:: a.png"),
        (".. toctree::\n\n   guide\n", 1, ".. toctree::"),
        ("It was in\n1990. Or so.\n", 1, "It was in\n1990. Or so."),
        ("- Text\ngoes on.\n", 1, "- Text\ngoes on."),
        ("Text\n--\n", 1, "Text\n--"),
    ],
)
def test_what_readers_see_is_prose(page, line, text):
    assert read(page) == [Prose(line, text)]


def test_an_indented_block_is_code_only_after_two_colons():
    assert read("Run:\n\n   curl a\n") == [Prose(1, "Run:"), Prose(3, "curl a")]


@pytest.mark.parametrize(
    ("page", "blocks"),
    [
        ("::\n\n   curl a\n", [CodeBlock(3, "curl a\n")]),
        ("Text\n::\n\n   curl a\n", [Prose(1, "Text\n::"), CodeBlock(4, "curl a\n")]),
        ("Run::\n\n   curl a\n", [Prose(1, "Run::"), CodeBlock(3, "curl a\n")]),
        ("Run::\n   curl a\n", [Prose(1, "Run::"), CodeBlock(2, "curl a\n")]),
        ("Run::\n\nText\n", [Prose(1, "Run::"), Prose(3, "Text")]),
    ],
)
def test_a_literal_block_follows_its_paragraph(page, blocks):
    assert read(page) == blocks


@pytest.mark.parametrize(
    ("first", "second"), [("- ", "- "), ("+ ", "+ "), ("1. ", "2. "), ("(a) ", "(b) ")]
)
def test_a_literal_block_ends_where_the_text_of_its_list_item_goes_on(first, second):
    margin = " " * len(second)
    page = f"{first}Start.\n{second}Run::\n\n{margin}  curl a\n\n{margin}Done.\n"
    assert read(page)[2:] == [CodeBlock(4, "curl a\n"), Prose(6, "Done.")]


@pytest.mark.parametrize(
    "head",
    [
        ".. code:: sh\n   :linenos:\n\n",
        ".. code:: sh\n   :class: one\n      two\n\n",
        ".. code:: sh\n   :name: a\n",
        ".. code:: sh\n",
        "Text\n.. code:: sh\n\n",
        ".. figure:: a.png\n   :alt: A\n\n   Caption\n\n   .. code:: sh\n\n   ",
    ],
)
def test_code_starts_after_the_options_of_its_directive(head):
    assert code_in(f"{head}   curl a\n") == [CodeBlock(head.count("\n") + 1, "curl a\n", "sh")]


@pytest.mark.parametrize("page", [".. code:: sh", ".. code:: sh\n", ".. code:: sh\n\n"])
def test_an_empty_directive_may_end_the_page(page):
    assert read(page) == [CodeBlock(2, "", "sh")]


@pytest.mark.parametrize(
    ("written", "copied"),
    [
        ("   a\n\n     b\n", "a\n\n  b\n"),
        ("\ta\n\t\tb\n\t c\n", "a\n\tb\n c\n"),
        ("        a\n  \t b\n", "a\n b\n"),
    ],
)
def test_code_loses_only_the_indent_that_its_lines_share(written, copied):
    assert read(f"::\n\n{written}") == [CodeBlock(3, copied)]


@pytest.mark.parametrize(
    ("directive", "title"), [("group-tab", "Response"), ("dropdown", "Response"), ("only", "")]
)
def test_a_directive_that_shows_its_argument_titles_the_code_in_it(directive, title):
    page = f".. {directive}:: Response\n\n   .. code:: json\n\n      1\n"
    assert read(page) == [CodeBlock(5, "1\n", "json", title)]


def test_text_stays_between_a_marker_and_a_directive():
    page = ".. doccheck\n\nText\n\n.. code:: sh\n\n   curl a\n"
    assert [type(block) for block in read(page)] == [Marker, Prose, CodeBlock]


def test_a_comment_in_text_is_placed_after_its_paragraph():
    assert read("Text <!-- doccheck -->\n\n::\n\n   a\n")[1] == Marker(1, "doccheck", "")
    assert read("Text <!-- doccheck -->")[1:] == [Marker(1, "doccheck", "")]


@pytest.mark.parametrize(
    "comment",
    [
        ".. doccheck retry=5s\n   match=shape",
        ".. doccheck\n   retry=5s\n   match=shape",
        "..\n   doccheck retry=5s match=shape",
        "..\n   doccheck retry=5s\n   match=shape",
    ],
)
def test_a_marker_may_take_several_lines(comment):
    assert read(f"{comment}\n") == [Marker(1, "doccheck", "retry=5s match=shape")]
