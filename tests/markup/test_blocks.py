from textwrap import dedent

import pytest

from truegreen.markup.blocks import CodeBlock, Marker, Prose
from truegreen.markup.reading import read_blocks


def read(text, path="a.md"):
    return read_blocks(dedent(text).removeprefix("\n"), path)


def code_in(text, path="a.md"):
    return [block for block in read(text, path) if isinstance(block, CodeBlock)]


def test_a_page_is_a_flat_run_of_blocks():
    page = """
        ---
        title: Notes
        ---
        # Notes

        1. Create one:

           <!-- DocCheck retry=5s
                match=shape -->
           <!-- prettier-ignore -->
           ```Bash title="Request"
           curl $BASE/notes \\
             -d a=1
           ```

        Then:

            curl $BASE/notes
    """
    assert read(page) == [
        Prose(4, "# Notes", is_heading=True),
        Prose(6, "Create one:"),
        Marker(8, "DocCheck", "retry=5s match=shape"),
        CodeBlock(12, "curl $BASE/notes \\\n  -d a=1\n", "bash", 'title="Request"'),
        Prose(16, "Then:"),
        CodeBlock(18, "curl $BASE/notes\n"),
    ]


@pytest.mark.parametrize(
    ("path", "opener", "indent", "closer"),
    [
        ("a.md", '=== "Response"', "    ", ""),
        ("a.md", '??? success "Response"', "    ", ""),
        ("a.md", "/// tab | Response", "", "///"),
        ("a.md", ":::note[Response]", "", ":::"),
        ("a.md", "<details><summary>Response</summary>", "", "</details>"),
        ("a.md", '{{% tab name="Response" %}}', "", "{{% /tab %}}"),
        ("a.md", '{% tab title="Response" %}', "", "{% endtab %}"),
        ("a.md", "````{tab-item} Response", "", "````"),
        ("a.mdx", '<TabItem value={a > b} label="Response">', "      ", "</TabItem>"),
        ("a.mdx", "<ResponseExample>", "", "</ResponseExample>"),
    ],
)
def test_a_wrapper_gives_its_title_and_is_otherwise_not_there(path, opener, indent, closer):
    page = f"{opener}\n{indent}```json\n{indent}[\n{indent}  1]\n{indent}```\n{closer}\n"
    assert read_blocks(page, path) == [CodeBlock(3, "[\n  1]\n", "json", "Response")]


@pytest.mark.parametrize(
    "page",
    [
        "{{< highlight sh >}}\ncurl a?b&c\n{{< /highlight >}}\n",
        "{% highlight sh %}\ncurl a?b&c\n{% endhighlight %}\n",
        '{{< tab header="" lang="sh" >}}\ncurl a?b&c\n{{< /tab >}}\n',
        '<pre><code class="language-sh">\n<b>curl</b> a?b&amp;c\n</code></pre>\n',
        "```{.sh}\ncurl a?b&c\n```\n",
        "```{code-block} sh\ncurl a?b&c\n```\n",
        "-\t```sh\n\tcurl a?b&c\n\t```\n",
        "```sh\rcurl a?b&c\r```\r",
    ],
)
def test_each_way_to_write_a_block_gives_the_same_one(page):
    assert read_blocks(page, "a.md") == [CodeBlock(2, "curl a?b&c\n", "sh")]


@pytest.mark.parametrize(
    "page",
    [
        "Term\n:   Text\n\n    ```\n    curl a\n    ```\n",
        "> !!! note\n>     Text\n>\n>     ```\n>     curl a\n>     ```\n",
        "> Text\n>\n> <details>\n> ```\n> curl a\n> ```\n> </details>\n",
    ],
)
def test_a_dialect_is_read_in_definitions_and_quotes(page):
    assert code_in(page) == [CodeBlock(5, "curl a\n")]


def test_the_module_lines_of_mdx_are_not_prose():
    page = "import Tabs from '@theme/Tabs';\n\n{/*\n```\nhidden\n```\n*/}\n\nText\n"
    assert read(page, "a.mdx") == [Prose(9, "Text")]


@pytest.mark.parametrize(
    ("page", "closed"),
    [
        ("```\ncurl a\n```", True),
        ("```\n```\n", True),
        ("~~~\ncurl a\n~~~~  \n", True),
        ("```\ncurl a\n", False),
        ("```\ncurl a", False),
        ("```", False),
        ("````\ncurl a\n```\n", False),
        ("- ```\n  curl a\n\nText\n", False),
        ("> ```\n> curl a\n>\n", False),
    ],
)
def test_a_fence_knows_whether_it_closed(page, closed):
    assert [block.closed for block in code_in(page)] == [closed]


@pytest.mark.parametrize("path", ["a.md", "a.mdx", "a.rst"])
@pytest.mark.parametrize(
    "comment",
    [
        "<!--doccheck-->",
        "<!--   DOCCHECK   -->",
        "<!--- doccheck --->",
        "<!--\u00a0doccheck -->",
        "<!— doccheck —>",
        "<!-- doc check -->",
        "<!-- docs-check -->",
        "<!-- dockcheck -->",
        "<!-- doccheck:skip -->",
        "<!-- /doccheck -->",
        "{/* doccheck */}",
        "{{/* doccheck */}}",
        "[//]: # (doccheck)",
        ".. doccheck",
        ".. doccheck::",
    ],
)
def test_a_marker_or_a_near_miss_is_reported_in_every_format(comment, path):
    blocks = read(f"Text\n\n{comment}\n", path)
    assert [block.line for block in blocks if isinstance(block, Marker)] == [3]


@pytest.mark.parametrize(
    "text",
    ["<!-- doctest -->", "<!-- docker -->", "<!-- check -->", "doccheck", "Wait... doccheck runs."],
)
def test_other_comments_and_words_are_not_markers(text):
    assert not any(isinstance(block, Marker) for block in read(text))


def test_an_unclosed_marker_does_not_open_the_next_block():
    kinds = [type(block) for block in read("<!-- doccheck\n```\ncurl a\n```\n")]
    assert kinds[:2] == [Marker, Prose]


@pytest.mark.parametrize("around", ["<!-- old\n%s\n", "<script>\n%s\n</script>", "```sh %s\n```"])
def test_a_marker_that_the_parser_swallows_is_still_reported(around):
    assert any(isinstance(block, Marker) for block in read(around % "<!-- doccheck -->"))


def test_rst_has_directives_literal_blocks_and_comments():
    page = """
        Notes
        =====

        .. doccheck match=shape

        .. code-block:: bash
           :caption: Request

           curl $BASE/notes \\
             -d a=1

        It answers::

          {"id": 1}

        .. doccheck

        Then run::

        $ curl $BASE/notes

        .. a comment

           curl hidden
    """
    assert read(page, "a.rst") == [
        Prose(1, "Notes\n=====", is_heading=True),
        Marker(4, "doccheck", "match=shape"),
        CodeBlock(9, "curl $BASE/notes \\\n  -d a=1\n", "bash", "Request"),
        Prose(12, "It answers::"),
        CodeBlock(14, '{"id": 1}\n'),
        Marker(16, "doccheck", ""),
        CodeBlock(20, "$ curl $BASE/notes\n"),
    ]
