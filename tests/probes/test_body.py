import pytest

from truegreen.probes.body import Body

EVENTS = [("Cache-Control", "no-cache"), ("Content-Type", "Text/Event-Stream; charset=utf-8")]


@pytest.mark.parametrize(
    ("headers", "kept", "rest"),
    [
        ([], b"\na\n\nb\n", b"c\n"),
        ([("Accept", "text/event-stream")], b"a\nb\n", b"c\n"),
        (EVENTS, b"data: a\r\ndata: b\r\n\r\n: ping\n\nid: 1\n\ndata\n\n", b"data: c\n\n"),
    ],
)
@pytest.mark.parametrize("size", [1, 99])
def test_two_lines_or_events_are_kept_however_they_arrive(headers, kept, rest, size):
    body, data = Body(99, 2, headers), kept + rest
    for at in range(0, len(data), size):
        body.add(data[at : at + size])
    assert (body.data, body.has_enough) == (kept, True)


def test_a_body_may_reach_the_limit_and_stops_growing_past_it():
    body = Body(2, None, [])
    body.add(b"ab")
    assert not body.is_too_large
    body.add(b"c")
    body.add(b"d")
    assert (body.data, body.is_too_large) == (b"abc", True)
