from textwrap import dedent
from unittest.mock import ANY

import pytest

from tests.support.markup import bare_blocks
from truegreen.markup.blocks import CodeBlock, InlineClaim, Marker, Prose
from truegreen.markup.formats import read_inline_claims


def read(text, path="a.md"):
    return bare_blocks(dedent(text).removeprefix("\n"), path)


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
    assert bare_blocks(page, path) == [CodeBlock(3, "[\n  1]\n", "json", "Response")]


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
    assert bare_blocks(page, "a.md") == [CodeBlock(2, "curl a?b&c\n", "sh")]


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
        "<!-- doccheck-ignore -->",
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


@pytest.mark.parametrize("comment", ["<!-- doccheck", "{/* doccheck"])
def test_an_unclosed_marker_does_not_open_the_next_block(comment):
    kinds = [type(block) for block in read(f"{comment}\n```\ncurl a\n```\n")]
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


@pytest.mark.parametrize(
    ("between", "text"),
    [
        ("\n- Text\n\n", "Text"),
        ("\n***\n", "***"),
        (" Text\n", "Text"),
        ("\n<!-- a comment --> Text\n", "<!-- a comment --> Text"),
        ("\n{a}\n", "{a}"),
    ],
)
def test_whatever_readers_see_stays_between_a_marker_and_code(between, text):
    blocks = bare_blocks(f"<!-- doccheck -->{between}```\ncurl a\n```\n", "a.md")
    assert [type(block) for block in blocks] == [Marker, Prose, CodeBlock]
    assert blocks[1].text == text


def test_a_rule_is_a_block_of_its_own():
    assert read("***\n***\n") == [Prose(1, "***"), Prose(2, "***")]


@pytest.mark.parametrize("before", ["    curl a\n", "Title\n=====\n", "~~~\n~~~\n"])
def test_a_marker_straight_after_a_block_is_not_part_of_it(before):
    line = before.count("\n") + 1
    blocks = bare_blocks(f"{before}<!-- doccheck --> Text\n", "a.md")
    assert blocks[1:] == [Marker(line, "doccheck", ""), Prose(line, "Text")]


def test_a_marker_that_starts_indented_code_is_only_text():
    assert bare_blocks("    <!-- doccheck -->\n", "a.md") == [CodeBlock(1, "<!-- doccheck -->\n")]


def test_a_claim_is_no_block_and_leaves_its_paragraph_whole():
    page = "It is `5`<!-- doccheck default=a:B --> seconds."
    assert read(page) == [Prose(1, page)]
    assert read_inline_claims(page, "a.md") == [
        InlineClaim(1, "default=a:B", "It is `5`", "a.md", ANY)
    ]


@pytest.mark.parametrize(
    ("comment", "name"),
    [("<!-- docchek default=a:B -->", "docchek"), ("<!-- doccheck default=a:B", "doccheck")],
)
def test_a_misspelt_or_unclosed_claim_is_reported_as_a_marker(comment, name):
    assert Marker(1, name, "default=a:B") in read(f"It is 5 {comment}\n")
    assert read_inline_claims(f"It is 5 {comment}\n", "a.md") == []


@pytest.mark.parametrize(
    ("info", "language", "title"),
    [
        ('title="Response"', "", 'title="Response"'),
        ("js{1,3}", "js", "{1,3}"),
        ('{ .json title="Response" }', "json", 'title="Response"'),
    ],
)
def test_an_info_string_is_a_language_and_a_title(info, language, title):
    assert read(f"```{info}\n1\n```\n") == [CodeBlock(2, "1\n", language, title)]


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("- ```\n  a\n    b\n\tc\n  ```\n", "a\n  b\nc\n"),
        ("- ```\n  curl a \\\n\t> out.json\n  ```\n", "curl a \\\n> out.json\n"),
        ("> ```\n> curl a \\\n>\t> out.json\n> ```\n", "curl a \\\n> out.json\n"),
        ("~~~\na\rb\n~~~\n", "a\rb\n"),
    ],
)
def test_code_keeps_what_is_written_after_a_split_tab_or_around_a_lone_return(page, text):
    assert bare_blocks(page, "a.md") == [CodeBlock(2, text)]
