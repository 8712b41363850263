"""What site generators add to CommonMark, and the CommonMark around it."""

import pytest

from tests.support.markup import bare_blocks
from truegreen.markup.blocks import CodeBlock, Marker, Prose


def code_in(page, path="a.md"):
    return [block for block in bare_blocks(page, path) if isinstance(block, CodeBlock)]


def texts_in(page, path="a.md"):
    return [block.text for block in code_in(page, path)]


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("a.mdx", "    Text\n"),
        ("a.mdx", "<div>\n    Text\n</div>\n"),
        ("a.md", "<Tab>\n\n    Text\n\n</Tab>\n"),
        ("a.md", "<Tab>\n<Tab>\n\n    Text\n\n</Tab>\n</Tab>\n"),
        ("a.md", "<Tab>\n<div>\n</div>\n\n    Text\n\n</Tab>\n"),
        ("a.md", "<Tab>\n<br>\n\n    Text\n\n</Tab>\n"),
    ],
)
def test_mdx_and_components_have_no_indented_code(path, page):
    assert [(type(block), block.text) for block in bare_blocks(page, path)] == [(Prose, "Text")]


@pytest.mark.parametrize(
    "page",
    [
        "<details>\n\n    curl a\n\n</details>\n",
        "!!! note\n\n        curl a\n",
        "<Tab>\n</Tab>\n\n    curl a\n",
        "<Tab>\n</Tab><Tab>\n\n    curl a\n",
        "<Tab>\nText</Tab>\n\n    curl a\n",
        "<Tab>\n<b>Text</b></Tab>\n\n    curl a\n",
        '<Image src="a.png" />\n\n    curl a\n',
        "</Tab>\n\n    curl a\n",
        "<b>Text</b></Tab>\n\n    curl a\n",
        "<Tab>\n</Tab><Tab>\n\n    curl a\n",
        "<div>\n\nWith a `<Tab>`:\n\n    curl a\n\n</div>\n<Tab>\n</Tab>\n",
    ],
)
def test_outside_a_component_indented_text_is_code(page):
    assert texts_in(page) == ["curl a\n"]


def test_indented_code_may_show_a_fence_or_a_tag():
    page = "    ```\n    <a>\n      <b>\n\n!!! note\n\n    ```\n    curl a\n    ```\n"
    assert texts_in(page) == ["```\n<a>\n  <b>\n", "curl a\n"]


@pytest.mark.parametrize(
    ("path", "opener", "indent", "closer"),
    [
        ("a.mdx", "Text\n", "      ", ""),
        ("a.md", "<details>\n", "    ", "</details>"),
        ("a.md", "{{< tab >}}\n", "\t", "{{< /tab >}}"),
        ("a.md", "!!! note\n", "        ", ""),
        ("a.md", "<br>\n", "  ", ""),
        ("a.md", "- !!! note\n", "      ", ""),
        ("a.mdx", "10. <Tab>\n", "      ", "    </Tab>"),
        ("a.md", "Text\n<div>Text", "", "</div>"),
    ],
)
def test_a_fence_is_found_at_the_indent_that_its_wrapper_allows(path, opener, indent, closer):
    page = f"{opener}\n{indent}```sh\n{indent}curl a \\\n{indent}  -i\n{indent}```\n{closer}\n"
    assert code_in(page, path) == [CodeBlock(4, "curl a \\\n  -i\n", "sh")]


def test_a_line_of_code_may_be_indented_less_than_its_fence():
    page = "<Tab>\n    ```\n    a\n  b c\nd\n\n\t\te\n    ```\n</Tab>\n"
    assert texts_in(page, "a.mdx") == ["a\nb c\nd\n\n\te\n"]


def test_a_quote_may_start_on_the_line_of_its_bullet():
    page = "<br>\n\n10. > ```\n    > curl a\n    > ```\n"
    assert bare_blocks(page, "a.md") == [CodeBlock(4, "curl a\n")]


def test_only_in_mdx_does_a_fence_close_at_any_indent():
    assert code_in("```\na\n      ```\n", "a.mdx") == [CodeBlock(2, "a\n")]
    assert code_in("<div>\n```\na\n      ```\n```\n</div>\n") == [CodeBlock(3, "a\n      ```\n")]


@pytest.mark.parametrize(
    ("page", "block"),
    [
        ("```mdx-code-block\n<Tabs>\n```\n```\ncurl a\n```\n", CodeBlock(5, "curl a\n")),
        ("```{note}\n```sh\ncurl a\n```\n", CodeBlock(3, "curl a\n", "sh")),
    ],
)
def test_a_fence_that_holds_more_of_the_page_ends_at_a_bare_fence(page, block):
    assert bare_blocks(page, "a.md") == [block]


@pytest.mark.parametrize(
    ("page", "block"),
    [
        ("{{<code>}}\na\n{{</code>}}\n", CodeBlock(2, "a\n", "text")),
        (
            '{{< tab header="Response" lang="json" >}}\n1\n{{< /tab >}}\n',
            CodeBlock(2, "1\n", "json", "Response"),
        ),
        ("{% code %}\n```sh\na\n```\n{% endcode %}\n", CodeBlock(3, "a\n", "sh")),
        ('{{< code file="a.sh" >}}\n\n    a\n', CodeBlock(3, "a\n")),
    ],
)
def test_a_shortcode_is_code_if_it_closes_and_holds_no_fence(page, block):
    assert bare_blocks(page, "a.md") == [block]


@pytest.mark.parametrize(
    ("wrappers", "title"),
    [
        ('<Tab title="Response">\n<div>', "Response"),
        ('<Tab title="Response">\n:::tip', "Response"),
        ('<Tab title="Response">\n</Tab>', ""),
        ("{% tab title='Response' %}\n{% endtab %}", ""),
        (":::note[Response]\n:::", ""),
    ],
)
def test_a_title_lasts_until_its_wrapper_closes(wrappers, title):
    assert code_in(f"{wrappers}\n```\n1\n```\n") == [CodeBlock(4, "1\n", "", title)]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.md", "![Logo](logo.png)"),
        ("a.md", "export const a = <b>1</b>"),
        ("a.mdx", "it works"),
        ("a.mdx", "{/* a comment */} Text"),
        pytest.param("a.md", "<br>" * 1000 + "Text", id="after-many-tags"),
    ],
)
def test_text_that_starts_like_markup_is_text(path, text):
    assert bare_blocks(f"<br>\n\n{text}\n", path) == [Prose(3, text)]


def test_a_module_line_stands_at_the_margin_and_may_end_the_page():
    page = "- import 'notes.csv'\n\nexport const a = 1"
    assert bare_blocks(page, "a.mdx") == [Prose(1, "import 'notes.csv'")]


@pytest.mark.parametrize(
    ("page", "blocks"),
    [
        ("<pre>\na\n\nb\n</pre>\n", [CodeBlock(2, "a\n\nb\n")]),
        ("<div><pre>\na\n\nb\n</pre></div>\n", [CodeBlock(2, "a\n\nb\n")]),
        ("<b>Run</b> it:\n\n<pre>a</pre>\n", [Prose(1, "<b>Run</b> it:"), CodeBlock(3, "a")]),
        ("<b>Use</b> `<pre>`.\n", [Prose(1, "<b>Use</b> `<pre>`.")]),
    ],
)
def test_a_pre_is_code_among_other_tags(page, blocks):
    assert bare_blocks(page, "a.md") == blocks


@pytest.mark.parametrize(
    ("page", "kinds"),
    [
        ("<pre><!-- doccheck -->a</pre>\n", [Marker, CodeBlock]),
        ("<pre>a\nb <!-- doccheck --></pre>\n", [CodeBlock, Marker]),
        ("- <pre>\n<!-- doccheck -->\n", [CodeBlock, Marker]),
    ],
)
def test_a_marker_opens_a_pre_only_from_before_its_second_line(page, kinds):
    assert [type(block) for block in bare_blocks(page, "a.md")] == kinds
