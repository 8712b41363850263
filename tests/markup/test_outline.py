"""A page's links, headings and ids."""

import pytest

from truegreen.markup.formats import read_outline


@pytest.mark.parametrize(
    ("path", "page", "links"),
    [
        ("a.mdx", "{/* [x](b.md) */}\n", []),
        ("a.md", "{/* [x](b.md) */}\n", [(1, "b.md")]),
        ("a.md", "<div>\n[x](b.md)\n</div>\n", []),
        ("a.md", "<Tab>\n[x](b.md)\n</Tab>\n", [(2, "b.md")]),
        ("a.mdx", '- <Card\n    href="b.md"\n  />\n', [(2, "b.md")]),
        (
            "a.rst",
            "See :doc:`guide` and\n:ref:`this <label>`.\n",
            [(1, ":doc:`guide`"), (2, ":ref:`this <label>`")],
        ),
        ("a.rst", ".. image:: logo.*\n", [(1, "logo.*")]),
        ("a.rst", "See `the guide`_.\n", []),
        ("a.rst", "A :class:`list <typing.List>`.\n", []),
        ("a.rst", "See `this <guide_>`_ and `that <https://example.com>`_.\n", []),
        ("a.rst", ".. _label:\n\n.. _alias: `the guide`_\n", []),
        ("a.rst", ".. figure:: a.png\n\n   See `this <b.md>`_.\n", [(1, "a.png"), (3, "b.md")]),
    ],
)
def test_a_link_is_what_the_format_renders_as_one(path, page, links):
    assert sorted(read_outline(page, path).links) == links


@pytest.mark.parametrize(
    ("page", "ids"),
    [
        ("# Title {#own}\n", ["own"]),
        ("# Title [#own]\n", ["own"]),
        ("(own)=\n# Title\n", ["own"]),
        ("Write `{#own}`.\n", []),
        ('<h2 id="own">Title</h2>\n', ["own"]),
        ('<a class="other" name="own"></a>\n', ["own"]),
        ('<p name="other"></p> <abbr name="other"></abbr>\n', []),
    ],
)
def test_an_id_is_found_on_a_page_with_nothing_else(page, ids):
    assert read_outline(page, "a.md").ids == ids


@pytest.mark.parametrize(
    "include", ['--8<-- "b.md"', "::: app.models", "{!b.md!}", "<!--@include: ./b.md-->"]
)
def test_an_include_is_found_on_a_page_with_nothing_else(include):
    assert read_outline(f"{include}\n", "a.md").has_includes
    assert not read_outline(f"`{include}`\n", "a.md").has_includes


@pytest.mark.parametrize(
    ("path", "page", "headings"),
    [
        ("a.md", "# `GET /notes` and [more](b.md)\n", ["GET /notes and more"]),
        ("a.HTML", "# Text\n\n    <h2>Title</h2>\n", ["Title"]),
        ("a.rst", "Go\n==\n\nC\n-\n\n=======\n Title\n=======\n", ["Go", "C", "Title"]),
    ],
)
def test_a_heading_is_the_text_that_readers_see(path, page, headings):
    assert read_outline(page, path).headings == headings
