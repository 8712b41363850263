"""Code that is not in an ordinary fence, and what the page says around a block."""

import pytest

from truegreen.markup.blocks import CodeBlock, Marker, Prose
from truegreen.markup.formats import read_blocks
from truegreen.markup.inline_code import inline_code


def code_in(page, path="a.md"):
    return [block for block in read_blocks(page, path) if isinstance(block, CodeBlock)]


@pytest.mark.parametrize("path", ["a.md", "a.mdx"])
@pytest.mark.parametrize(
    ("page", "line", "text", "language"),
    [
        ("```curl a?b&c > d```", 1, "curl a?b&c > d", ""),
        ("Run:\n```bash curl a```\nDone.", 2, "curl a", "bash"),
        ("- ```curl a```", 1, "curl a", ""),
        ("> ```curl a```", 1, "curl a", ""),
        ("```curl -X POST \\\n  a\n```", 1, "curl -X POST \\\n  a", ""),
        ("<code>\ncurl a?b&amp;c\n\ncurl d\n</code>", 2, "curl a?b&c\n\ncurl d", ""),
        ("Run:\n\n<code>curl a</code>\n\nDone.", 3, "curl a", ""),
        ("1. Do\n   ```sh\ncurl a\n   ```\n2. Done", 3, "curl a", "sh"),
        ("- Do\n  ```sh\n  curl -d '{\n}' a\n  ```", 3, "curl -d '{\n}' a", "sh"),
        (
            '<CodeBlock language="bash">\n{`curl a \\\\\n\n -i`}\n</CodeBlock>',
            2,
            "curl a \\\n\n -i",
            "bash",
        ),
        ('<pre><code className="language-sh">{`curl \\${A}`}</code></pre>', 1, "curl ${A}", "sh"),
        (
            '<Code\n  code={`curl -d \'{"a": "<b>"}\' a`}\n  lang="sh"\n/>',
            2,
            """curl -d '{"a": "<b>"}' a""",
            "sh",
        ),
        ("1. Do\n\n   <Code>\n   {`curl a\ncurl b`}\n   </Code>", 4, "curl a\ncurl b", ""),
    ],
)
def test_code_that_a_reader_sees_as_a_block_is_one(path, page, line, text, language):
    block, last = code_in(f"{page}\n\n```\nlast\n```\n", path)
    assert (block.line, block.text.rstrip(), block.language, block.closed) == (
        line,
        text,
        language,
        True,
    )
    assert (last.line, last.text) == (page.count("\n") + 4, "last\n")


@pytest.mark.parametrize(
    "page",
    [
        "Run ```curl a``` first.",
        "<td>\n<code>max age</code>\n</td>",
        "<a href={`${base}/a`} />",
        "<!--\n```curl a```\n-->",
    ],
)
def test_other_code_is_not_a_block(page):
    assert code_in(page, "a.mdx") == []


def test_an_unclosed_fence_in_a_list_does_not_take_in_the_next():
    first, second = code_in("- a\n  ```\n  b\n\nText\n\n```sh\nc\n```\n")
    assert (first.closed, second.text) == (False, "c\n")


@pytest.mark.parametrize(
    ("path", "page", "found"),
    [
        (
            "a.md",
            "Run `a`,\nor ``b ` c`` or\n<code>d &amp; e</code>.",
            [(1, "a"), (2, "b ` c"), (3, "d & e")],
        ),
        ("a.md", "| a |\n|---|\n| `b` \\` |", [(3, "b")]),
        ("a.rst", "Title\n=====\n\nRun ``a``\nor :command:`b`.", [(4, "a"), (5, "b")]),
    ],
)
def test_inline_code_is_found_with_its_line(path, page, found):
    prose = [block for block in read_blocks(page, path) if isinstance(block, Prose)]
    spans = [span for each in prose for span in inline_code(each)]
    assert [(span.line, span.text) for span in spans] == found
    assert {span.path for span in spans} == {path}


def test_a_block_has_the_heading_and_sentence_that_introduce_it():
    page = "## Create\n\nIt is easy. Send, e.g. With\ncurl:\n\n```\na\n```\n"
    page += "```\nb\n```\n### 201\n```\nc\n```"
    assert [(block.heading, block.intro) for block in code_in(page)] == [
        ("Create", "Send, e.g. With curl:"),
        ("", ""),
        ("201", ""),
    ]
    assert code_in("=====\nReply\n=====\n\n::\n\n   a\n", "a.rst")[0].heading == "Reply"


@pytest.mark.parametrize(
    ("intro", "info", "name"),
    [
        ("", 'json title="data/a.json"', "data/a.json"),
        ("", "json a.json", "a.json"),
        ("", "json [a.json]", "a.json"),
        ("", "json:a.json", "a.json"),
        ("Save this as `a.json`:", "json", "a.json"),
        ("Put the following in a file named **my.data.csv**.", "", "my.data.csv"),
        ("Create a file called `a.json` with this content:", "", "a.json"),
        ("where `a.json` contains:", "", "a.json"),
        ("`a.json`:", "", "a.json"),
        ("", 'json title="Response from api.example.com is this"', ""),
        ("Upload `a.json` with curl:", "sh", ""),
        ("Save the response to `a.json`:", "sh", ""),
        ("Create an index from `a.json`:", "sh", ""),
    ],
)
def test_a_block_knows_the_file_that_it_shows(intro, info, name):
    assert code_in(f"{intro}\n\n```{info}\n1\n```\n")[0].file_name == name


def test_an_httpdomain_endpoint_is_a_request_line_that_takes_no_marker():
    page = ".. doccheck\n\n.. http:put:: /a/(int:id)\n\n   .. code:: sh\n\n      curl a\n"
    signature, marker, example = read_blocks(page, "a.rst")
    assert (signature.line, signature.text, signature.language) == (3, "PUT /a/{id}\n", "http")
    assert (type(marker), example.text) == (Marker, "curl a\n")


def test_an_http_example_is_a_request_and_its_response():
    page = ".. http:example:: curl wget\n\n   GET /a HTTP/1.1\n   Host: b\n\n\n   HTTP/1.1 200 OK\n"
    assert [(block.line, block.text) for block in code_in(page, "a.rst")] == [
        (3, "GET /a HTTP/1.1\nHost: b\n"),
        (7, "HTTP/1.1 200 OK\n"),
    ]


def test_a_fence_of_rest_is_read_as_rest():
    page = "Text\n\n```{eval-rst}\n.. doccheck\n\n.. code:: sh\n\n   curl a\n```\n"
    _, marker, block = read_blocks(page, "a.md")
    assert (marker.line, block.line, block.text, block.path) == (4, 8, "curl a\n", "a.md")


@pytest.mark.parametrize(
    ("content", "texts"),
    [('GET /a\n{"b": 1}', ['GET /a\n{"b": 1}\n']), ("Some text.", []), ("a\n```\nb\n```", ["b\n"])],
)
def test_a_liquid_capture_may_hold_code(content, texts):
    page = f"{{% capture step %}}\n{content}\n{{% endcapture %}}\n"
    assert [block.text for block in code_in(page)] == texts
