"""Pages built from pieces whose meaning is known, in containers nested at random."""

from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truegreen.markup.blocks import CodeBlock, Marker
from truegreen.markup.formats import read_blocks


@dataclass
class Line:
    text: str
    # "marker" for one that has to be reported, "code" for a line of a code block.
    role: str = ""
    copied: str = ""


def lines(*texts):
    return [Line(text) for text in texts]


def code(texts, indent=""):
    return [Line(indent + text, "code", text) for text in texts]


def indented(content, first, rest):
    return [
        Line((rest if index else first) + line.text, line.role, line.copied)
        for index, line in enumerate(content)
    ]


def joined(pieces):
    return [line for piece in pieces for line in [*piece, Line("")]][:-1]


NAMES = ["doccheck", "DocCheck", "doc-check", "doc_check", "docchek", "doccheck retry=5s"]
CODE_LINES = st.lists(
    st.sampled_from(
        [
            "curl $BASE/é # -> 200",
            "<!-- doccheck -->",
            "{/* doccheck */}",
            ".. doccheck",
            "# a comment",
            "<Tabs>",
            "</Tab>",
            "!!! note",
            "- item",
            "> more",
            '{"a": `b`}',
        ]
    ),
    min_size=1,
    max_size=3,
)


def markdown_leaves(comment):
    marker = st.sampled_from(NAMES).map(lambda name: comment % name)
    fence = st.builds(
        lambda fence, info, texts: [Line(fence + info), *code(texts), Line(fence)],
        st.sampled_from(["```", "~~~", "````"]),
        st.sampled_from(["", "sh", 'bash title="x"']),
        CODE_LINES,
    )
    return st.one_of(
        fence,
        st.builds(lambda text, block: [Line(text, "marker"), *block], marker, fence),
        marker.map(lambda text: [Line(text, "marker")]),
        marker.map(lambda text: [Line(f"Some text {text} and more.", "marker")]),
        marker.map(lambda text: lines(f"Write `{text}` first.")),
        st.sampled_from([lines("## Título"), lines("Two", "lines."), lines("| a |", "|---|")]),
    )


def wrapped(opener, closer, indent, gap):
    return lambda content: [
        *lines(opener, *gap),
        *indented(content, indent, indent),
        *lines(*gap, *closer),
    ]


def prefixed(first, rest):
    return lambda content: indented([*lines("Text.", ""), *content], first, rest)


LISTS = [prefixed("- ", "  "), prefixed("1. ", "   "), prefixed("*   ", "    ")]
QUOTE = prefixed("> ", "> ")
MKDOCS = [
    wrapped(opener, [], "    ", gap)
    for opener in ('=== "curl"', "!!! note", '??? example "Title"')
    for gap in ([], [""])
]
COMPONENTS = [
    wrapped(opener, [closer], indent, gap)
    for opener, closer in [("<Tabs>", "</Tabs>"), ('<Tab title="a > b">', "</Tab>")]
    for indent in ("", "  ", "    ")
    for gap in ([], [""])
]
SHORTCODES = [
    wrapped(opener, [closer], "", gap)
    for opener, closer in [
        ("{{< tabs >}}", "{{< /tabs >}}"),
        ('{{% alert title="x" %}}', "{{% /alert %}}"),
        (":::tip", ":::"),
        ("<details>", "</details>"),
    ]
    for gap in ([], [""])
]
RST_LEAVES = st.one_of(
    st.builds(
        lambda opener, texts: [*lines(*opener, ""), *code(texts, "   ")],
        st.sampled_from(
            [[".. code-block:: sh"], [".. code:: sh", "   :name: x"], ["Run this::"], ["::"]]
        ),
        CODE_LINES,
    ),
    st.sampled_from(NAMES).map(lambda name: [Line(f".. {name}", "marker")]),
    st.sampled_from(NAMES).map(lambda name: [Line(f"Text <!-- {name} -->", "marker")]),
    st.sampled_from([lines("Write ``.. doccheck`` first."), lines("Title", "=====")]),
)
DIRECTIVES = [wrapped(name, [], "   ", [""]) for name in (".. tabs::", ".. only:: html")]


def pages(leaves, containers):
    def nest(inner):
        content = st.lists(inner, min_size=1, max_size=3).map(joined)
        return st.builds(lambda wrap, each: wrap(each), st.sampled_from(containers), content)

    return st.lists(st.recursive(leaves, nest, max_leaves=5), max_size=4).map(joined)


HTML_LEAVES = markdown_leaves("<!-- %s -->")
FORMATS = {
    "commonmark.md": pages(HTML_LEAVES, [*LISTS, QUOTE]),
    "mkdocs.md": pages(HTML_LEAVES, [*LISTS, QUOTE, *MKDOCS]),
    "hugo.md": pages(HTML_LEAVES, [*LISTS, QUOTE, *SHORTCODES]),
    "page.mdx": pages(markdown_leaves("{/* %s */}"), [*LISTS, QUOTE, *COMPONENTS]),
    "page.rst": pages(RST_LEAVES, [*LISTS, *DIRECTIVES]),
}


@pytest.mark.parametrize("path", FORMATS)
@settings(max_examples=150)
@given(data=st.data(), ending=st.sampled_from(["\n", "\r\n"]))
def test_markers_and_code_are_found_on_their_lines_and_nowhere_else(path, data, ending):
    page = data.draw(FORMATS[path])
    text = "".join(line.text.rstrip() + ending for line in page)
    blocks = read_blocks(text, path)
    markers = [block.line for block in blocks if isinstance(block, Marker)]
    found = {
        number: copied
        for block in blocks
        if isinstance(block, CodeBlock) and block.closed
        for number, copied in enumerate(block.text.splitlines(), block.line)
    }
    numbered = list(enumerate(page, 1))
    assert markers == [number for number, line in numbered if line.role == "marker"], text
    assert found == {number: line.copied for number, line in numbered if line.role == "code"}, text


SCRAPS = st.sampled_from(
    [
        *("\n", "\n", "\n", "\n\n", "```\n", "```sh\n", "```sh a\n", "````\n", "~~~\n", "`", "\t"),
        *("<!-- doccheck -->\n", '<!-- doccheck skip="a" -->\n', "<!-- doccheck count=a -->"),
        *(" ", "    ", "text", "text\n", "# ", "- ", "> ", "---", "===", "|", "**a", "é", "[a]: "),
        *("<div>", "</div>", "<!--", "-->", "{/*", "*/}", ".. ", "doccheck", "::", "!!! note\n"),
    ]
)
ANY_TEXT = st.lists(SCRAPS, max_size=25).map("".join)


@pytest.mark.parametrize("path", ["a.md", "a.mdx", "a.rst"])
@settings(max_examples=200)
@given(text=ANY_TEXT)
def test_each_line_of_code_is_the_end_of_its_line_on_the_page(path, text):
    page = text.split("\n")
    for block in read_blocks(text, path):
        if isinstance(block, CodeBlock):
            for number, copied in enumerate(block.text.splitlines(), block.line):
                assert page[number - 1].endswith(copied)
