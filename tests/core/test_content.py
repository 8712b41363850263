import gzip
import zlib

import pytest

from truegreen.core.content import decoded_body
from truegreen.core.messages import Response

TEXT = b"some words"


def decoded(encoding, body):
    return decoded_body(Response(200, [("Content-Encoding", encoding)], body))


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("identity", TEXT),
        ("deflate", zlib.compress(TEXT)),
        ("deflate", zlib.compress(TEXT, wbits=-15)),
        ("deflate, GZIP", gzip.compress(zlib.compress(TEXT), mtime=0)),
    ],
    ids=["identity", "zlib", "bare deflate", "two"],
)
def test_an_encoding_is_undone(encoding, body):
    assert decoded(encoding, body) == TEXT


def test_the_answer_to_head_names_an_encoding_and_has_no_body():
    assert decoded("gzip", b"") == b""


@pytest.mark.parametrize(
    ("encoding", "body", "cause"),
    [("br", TEXT, "not supported"), ("gzip", gzip.compress(TEXT)[:-4], "cut off")],
    ids=["unknown", "cut off"],
)
def test_a_body_that_cannot_be_decoded_whole_is_an_error(encoding, body, cause):
    with pytest.raises(ValueError, match=cause):
        decoded(encoding, body)
