import re
import subprocess

import pytest

from tests.curl.oracle import real_curl
from tests.curl.replay import replay
from truegreen.core.step_errors import Broken, Unsupported
from truegreen.curl.arguments import UNKNOWN, split
from truegreen.curl.catalogue import REFUSALS, WITH_VALUE

URL = "http://localhost/x"


def test_every_option_of_real_curl_is_known_with_its_letter_and_arity():
    listing = subprocess.check_output([real_curl(), "-q", "--help", "all"], text=True)
    options = re.findall(r"^ +(?:(-\S), )?(--\S+)( [<\[])?", listing, re.MULTILINE)
    assert len(options) > 250
    for letter, long, takes_value in options:
        (name, value), *rest = split([long, "word"])
        assert name != UNKNOWN, long
        assert (value == "word") == (bool(takes_value) and long != "--help"), long
        if letter:
            (short_name, _), *short_rest = split([letter, "word"])
            assert (short_name, short_rest) == (name, rest), letter


@pytest.mark.parametrize("name", sorted(REFUSALS))
def test_an_option_that_cannot_be_replayed_is_named(name):
    option = "--no-clobber" if name == "clobber" else f"--{name}"
    with pytest.raises(Unsupported, match=f"`{option}`"):
        replay([option, *["x"] * (name in WITH_VALUE), URL])


@pytest.mark.parametrize(
    "words",
    [
        ["-k", "--cacert", "ca.pem", "--resolve", "a:1:127.0.0.1", "--retry", "3", "--http2"],
        ["-N#4", "--connect-timeout", "2.5", "--no-progress-meter", "--proxy", "", "--no-digest"],
    ],
)
def test_options_for_the_connection_change_nothing(words):
    assert replay([*words, URL]) == replay([URL])


def test_an_unknown_option_is_not_taken_for_the_nearest():
    with pytest.raises(Broken, match="no option `--data-bin`") as caught:
        replay(["--data-bin", "a", URL])
    assert "--data-binary" in caught.value.fix
