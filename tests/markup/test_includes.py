import pytest
from hypothesis import given
from hypothesis import strategies as st

from truegreen.markup.blocks import CodeBlock, Marker, Prose, UnreadInclude
from truegreen.markup.formats import read_blocks
from truegreen.markup.include_syntax import IncludeRule
from truegreen.markup.includes import read_with_includes

FILES = {
    "docs/part.mdx": "Text\n\n```sh\ncurl part\n```\n",
    "docs/part.md": "Text\n\n```sh\ncurl part\n```\n",
    "snippets/root.mdx": "```sh\r\ncurl root\r\n```\r\n",
    "docs/part.rst": "Run::\n\n   curl part\n\n.. more\n\nOr::\n\n   curl more\n",
    "docs/a.sh": "curl one\n# --8<-- [start:two]\ncurl two\n# --8<-- [end:two]\ncurl three\n",
    "docs/b.sh": "curl b\n",
    "docs/a.req": "GET /a HTTP/1.1\n",
    "docs/a.resp": "HTTP/1.1 200 OK\n",
    "samples.yaml": "# Samples\none: |-\n  curl \\\n    one\ntwo: curl two\nlist: []\n",
}
RULES = [IncludeRule(r'<Sample id="(\w+)" */>', "samples.yaml"), IncludeRule(r"@@(\S+)")]
B = [("docs/b.sh", 1, "curl b\n")]
TWO = [("docs/a.sh", 3, "curl two\n")]


def read(page, path="docs/page.md", files=FILES):
    return read_with_includes(page, path, files.get, RULES)


def code(blocks):
    assert not [each for each in blocks if isinstance(each, UnreadInclude)]
    return [(x.path, x.line, x.text) for x in blocks if isinstance(x, CodeBlock)]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("import P from './part.mdx'\n\n<P />", [("docs/part.mdx", 4, "curl part\n")]),
        (
            "import R from '/snippets/root.mdx';\n\n<R\n  a={1}\n/>",
            [("snippets/root.mdx", 2, "curl root\n")],
        ),
        (
            'import R from "@site/snippets/root.mdx"\n\nSee <R></R>.',
            [("snippets/root.mdx", 2, "curl root\n")],
        ),
        ('<Snippet file="root.mdx" />', [("snippets/root.mdx", 2, "curl root\n")]),
        ("import b from '!!raw-loader!./b.sh'\n\n<CodeBlock>{b}</CodeBlock>", B),
        ("import b from './b.sh?raw'\n\n<Code code={b} />", B),
        ('--8<-- "docs/part.md"', [("docs/part.md", 4, "curl part\n")]),
        ('```sh\n--8<-- "b.sh"\n```', B),
        ('=== "Tab"\n\n    ```sh\n    --8<-- "docs/a.sh:two"\n    ```', TWO),
        ('```sh\n--8<-- "docs/a.sh:3:3"\n```', TWO),
        ("--8<--\nb.sh\n; a.sh\na.sh:two\n--8<--", B + TWO),
        ('```sh\nA=1\n--8<-- "b.sh"\n```', [("docs/page.mdx", 2, "A=1\ncurl b\n")]),
        ('{{< readfile file="b.sh" code="true" lang="sh" >}}', B),
        ('{{% readfile "/docs/part.md" %}}', [("docs/part.md", 4, "curl part\n")]),
        ("```{literalinclude} a.sh\n:lines: 3\n```", TWO),
        ('<Sample id="one" />', [("samples.yaml", 3, "curl \\\n  one\n")]),
        ('1. Run\n   <Sample id="two"/>', [("samples.yaml", 5, "curl two\n")]),
        ('<Tab><Sample id="two"/></Tab>', [("samples.yaml", 5, "curl two\n")]),
        ("@@b.sh", B),
    ],
)
def test_markdown_includes_are_followed(page, expected):
    *included, last = code(read(f"{page}\n\n```\nlast\n```\n", "docs/page.mdx"))
    assert included == expected
    assert last == ("docs/page.mdx", page.count("\n") + 4, "last\n")


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (".. include:: part.rst\n   :end-before: .. more", [("docs/part.rst", 3, "curl part\n")]),
        (".. include:: /part.rst\n   :start-line: 5", [("docs/part.rst", 9, "curl more\n")]),
        (".. include:: b.sh\n   :code: sh", B),
        (".. note::\n\n   .. literalinclude:: b.sh", B),
        (".. literalinclude:: a.sh\n   :start-after: start:two\n   :end-before: end:two", TWO),
        (".. literalinclude:: a.sh\n   :start-at: curl two\n   :lines: 1", TWO),
        (".. include:: <isonum.txt>", []),
        (
            ".. http:example:: curl\n   :request: a.req\n   :response: a.resp",
            [("docs/a.req", 1, "GET /a HTTP/1.1\n"), ("docs/a.resp", 1, "HTTP/1.1 200 OK\n")],
        ),
    ],
)
def test_rest_includes_are_followed(page, expected):
    assert code(read(f"{page}\n", "docs/page.rst")) == expected


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("a.mdx", '{/* <Sample id="one" /> */}\n'),
        ("a.mdx", '{/*\n\n<Sample id="one" />\n\n*/}\n'),
        ("a.md", '<!--\n<Sample id="one" />\n-->\n'),
        ("a.md", 'Write `<Sample id="one" />` there.\n'),
        ("a.md", ';--8<-- "docs/b.sh"\n'),
        ("a.mdx", "import P from './docs/part.mdx'\n\n```jsx\n<P\n/>\n```\n"),
        ("a.mdx", "import P from './docs/part.mdx'\n\nText\n"),
        ("a.rst", "Write::\n\n   .. include:: docs/part.rst\n"),
        ("a.rst", "..\n   .. include:: docs/part.rst\n"),
    ],
)
def test_an_include_that_is_only_quoted_or_commented_out_is_not_followed(path, page):
    assert read(page, path) == read_blocks(page, path)


def test_what_stands_before_an_include_applies_to_its_code():
    page = 'Try it:\n\n<!-- doccheck -->\n<Tab title="curl">\n<Sample id="two" />\n</Tab>\n'
    prose, marker, block = read(page)
    assert (type(prose), type(marker), marker.path) == (Prose, Marker, "docs/page.md")
    assert (block.title, block.intro, block.path) == ("curl", "Try it:", "samples.yaml")


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ('--8<-- "gone.md"', "no such file"),
        ('```sh\n--8<-- "gone"\n```', "no such file"),
        ('--8<-- "https://example.com/a.md"', "nothing is fetched"),
        ('--8<-- "a.sh:nine"', "no section `nine`"),
        ('--8<-- "a.sh:90:91"', "no such lines"),
        ('<Sample id="nine" />', "samples.yaml has no text"),
        ("<Sample id='one' />", "no `pattern`"),
        ('<Sample id="list" />', "samples.yaml has no text"),
        ("```{literalinclude} a.sh\n:lines: x\n```", "line numbers"),
    ],
)
def test_an_include_that_cannot_be_followed_says_why(page, reason):
    [unread] = read(f"\n{page}\n")
    assert (unread.path, unread.line) == ("docs/page.md", 2 + page.startswith("```sh"))
    assert reason in unread.reason


def test_a_missing_file_that_can_hold_no_example_is_passed_over():
    assert code(read('```python\n--8<-- "gone.py"\n```\n')) == []


def test_a_circle_of_includes_is_named():
    files = {"a.md": '--8<-- "b.md"', "b.md": '```\nb\n```\n--8<-- "a.md"'}
    block, unread = read(files["a.md"], "a.md", files)
    assert (block.text, unread.path, unread.line) == ("b\n", "b.md", 4)
    assert unread.reason.endswith("a.md -> b.md -> a.md")


def test_includes_that_multiply_stop_at_a_limit():
    files = {f"{n}.md": f"@@{n + 1}.md\n\n" * 9 for n in range(12)} | {"12.md": "Text"}
    blocks = read(files["0.md"], "0.md", files)
    assert "more than the limit" in blocks[-1].reason


SCRAPS = ["\n", "\n\n", "```\n", "`", "- ", "> ", "    ", "<!--", "-->", "text", "<Tab>", "::\n"]
SCRAPS += ["@@docs/b.sh ", '<Sample id="one"/>', '--8<-- "docs/b.sh"', ".. include:: docs/part.rst"]


@pytest.mark.parametrize("path", ["a.md", "a.mdx", "a.rst"])
@given(page=st.lists(st.sampled_from(SCRAPS), max_size=12).map("".join))
def test_no_placeholder_is_left_in_a_block(path, page):
    for block in read(page, path):
        assert "\ufdd0" not in getattr(block, "text", "")


def test_includes_in_a_fence_of_rest_are_followed():
    page = (
        "```{eval-rst}\n..  http:example:: curl\n    :request: a.req\n    :response: a.resp\n```\n"
    )
    assert [block.path for block in read(page)] == ["docs/a.req", "docs/a.resp"]
