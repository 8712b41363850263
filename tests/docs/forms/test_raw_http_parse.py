"""The parser of raw requests, against requests written by a generator and against any text."""

import json

import h11
from hypothesis import given, settings
from hypothesis import strategies as st

from truegreen.core.message_text import request_head
from truegreen.core.step_errors import StepError
from truegreen.docs.clients.raw_http_parse import WrittenRequest, parse_requests
from truegreen.docs.clients.raw_http_request import build_request

quick = settings(max_examples=200, derandomize=True, deadline=None)
names = st.from_regex(r"[a-z][a-z0-9]{0,6}", fullmatch=True)
targets = st.builds(
    lambda path, query: "/" + "/".join(path) + ("?" + "&".join(query) if query else ""),
    st.lists(names, max_size=3),
    st.lists(st.builds("{}={}".format, names, names), max_size=3),
)
headers = st.lists(st.tuples(names.map("X-{}".format), names), max_size=3)
values = st.recursive(
    st.integers() | st.booleans() | st.text('ab #/é\n"{', max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)


@st.composite
def written_requests(draw):
    """The lines of a request in one of the usual styles, and what they say."""
    method, target = draw(st.sampled_from(["GET", "POST", "PUT", "DELETE"])), draw(targets)
    fields = draw(headers)
    has_body = method in ("POST", "PUT") and draw(st.booleans())
    body = json.dumps({"v": draw(values)}, indent=draw(st.sampled_from([None, 2])))
    line = f"{method} {target}"
    if draw(st.booleans()):
        line = line.replace("?", "\n    ?").replace("&", "\n    &")
    lines = [line + draw(st.sampled_from(["", " HTTP/1.1", " HTTP/2", "  "]))]
    lines += [f"{name}: {value}" for name, value in fields]
    lines += [*draw(st.sampled_from([[], [""], ["", ""]])), body] if has_body else []
    lines += draw(st.sampled_from([[], ["", "HTTP/1.1 200 OK", "", '{"a": 1}']]))
    lines += draw(st.sampled_from([[], [""], ["", "###", ""], ["", "# Next", "// one"]]))
    return "\n".join(lines), (method, target, fields, body if has_body else None)


@quick
@given(st.lists(written_requests(), min_size=1, max_size=4))
def test_each_request_of_a_block_is_read_as_it_was_written(requests):
    lines = "\n".join(text for text, _ in requests).split("\n")
    found = parse_requests(lines)
    assert [(x.method, x.target, x.headers, x.body) for x in found] == [x for _, x in requests]
    assert not any(each.problem or each.remark for each in found)
    assert [bool(x.response) for x in found] == ["200 OK" in text for text, _ in requests]
    assert all(lines[each.start].startswith(each.method) for each in found)


def body_as_received(data):
    """What a strict server reads, if `data` is one request and nothing more."""
    server = h11.Connection(h11.SERVER)
    server.receive_data(data)
    assert isinstance(server.next_event(), h11.Request)
    body = b""
    while isinstance(event := server.next_event(), h11.Data):
        body += event.data
    assert (type(event), server.trailing_data[0]) == (h11.EndOfMessage, b"")
    return body


PIECES = [
    *(
        "GET /a",
        "POST /b",
        "PUT _c/d",
        " HTTP/1.1",
        "\n",
        "\n",
        "\n\n",
        " ",
        "\r",
        "\0",
        "é",
        "?x=",
    ),
    *("A: b", "Host: h:1", "Host: [", "Content-Length: 9", "Content-Type: multipart/x; boundary=b"),
    *("{", "}", '"', '"""', "{id}", "...", "#", "# -> 200", "--b--", "@a=1", "a=b", "200 OK", "%"),
    *("HTTP/1.1 200 OK", "Response:", "http://", "Transfer-Encoding: chunked", "\t", "[", "\\"),
]


@settings(quick, max_examples=1500)
@given(st.sampled_from(PIECES[:3]), st.lists(st.sampled_from(PIECES), max_size=12))
def test_any_text_is_refused_or_becomes_exactly_one_valid_request(first, pieces):
    lines = (first + "".join(pieces)).split("\n")
    for each in parse_requests(lines):
        if not isinstance(each, WrittenRequest):
            continue
        assert 0 <= each.start < each.end <= len(lines)
        try:
            origin, request = build_request(
                each.method, each.target, each.headers, each.body, [], None
            )
        except StepError:
            continue
        body = request.body or b""
        assert body_as_received(request_head(origin, request) + body) == body
