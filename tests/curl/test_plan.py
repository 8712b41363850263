import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.curl.replay import MemoryFiles, replay
from truegreen.core.messages import header
from truegreen.core.step_errors import Broken, MissingFile, StepError, Unsupported
from truegreen.curl.catalogue import BY_LETTER, NAMES
from truegreen.curl.invocation import plan, urls_in
from truegreen.curl.urls import MAX_URLS, Origin, origin_of

URL = "http://localhost:8000/x"


def transfers(command, defaults=()):
    words = shlex.split(command.replace("URL", URL))
    return plan(words, MemoryFiles(f=b"content"), None, defaults).transfers


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("-s", "no URL"),
        ("''", "empty URL"),
        ("/notes", "no host"),
        ("http://localhost:PORT/x", "port"),
        ("http://localhost:65536/x", "port"),
        ("'http://<host>/x'", "host name"),
        ("http:////localhost/x", "slashes"),
        ("htp://localhost/x", "no protocol `htp`"),
        ("'URL?q=a b'", "space"),
        ("'URL\n'", "line break"),
        ("-G URL -d 'a=b c'", "space"),
        ("POST URL", "stray word `POST`"),
        ("URL -H Content-Type: application/json", "stray word `application/json`"),
        ("URL -X PUT data.json", "stray word `data.json`"),
        ("URL ' ' -s", "backslash"),
        ("–X POST URL", "typographic dash"),
        ("URL —data", "typographic dash"),
        ("URL -X", "lacks its value"),
        ("URL -sW", "no option `-sW`"),
        ("URL -", "no option `-`"),
        ("URL --no-data a", "no option"),
        ("URL -X 'GET '", "method name"),
        ("URL --retry many", "takes a number"),
        ("URL/{id}", "strips its braces"),
        ('\'URL?query=up{job="a",env="b"}\'', "strips its braces"),
        ("URL?f[a]=1", "for a glob, and refuses it"),
        ("URL/{a,{b,c}}", "refuses it"),
        ("URL/a}", "refuses it"),
        ("URL/[3-1]", "refuses it"),
        ("URL/[1-3:5]", "refuses it"),
        ("URL -H 'Content Type: a'", "header name"),
        ("URL -H 'A: 1\nB: 2'", "line break"),
        ("URL -A 'a\rb'", "line break"),
        ("URL -d abc -H 'Content-Length: 2'", "body has 3 bytes"),
        ("URL -F a", "no `=`"),
        ("URL -F a=1 -H Content-Type:", "no server can read"),
        ("URL -F a=1 -d b", "different method"),
        ("URL -I -d b", "different method"),
        ("URL -T f -d b", "different method"),
        ("URL -T f -T f", "more `-T` files"),
        ("URL @f", "stray word `@f`"),
        ("URL 1.2", "stray word"),
        ("URL -H ' ;'", "header name"),
        ("URL a.b.c.d", "stray word"),
        ("URL -d a -o ''", "empty `--output`"),
        ("URL --sillent", "no option `--sillent`"),
        ("URL -o a -o b --next URL", "more outputs"),
        ("\"URL/{'a','b'}\"", "strips its braces"),
        ("URL/{%22a%22,%22b%22}", "strips its braces"),
    ],
)
def test_what_would_fail_for_the_reader_is_broken(command, message):
    with pytest.raises(Broken, match=message):
        transfers(command)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("ftp://localhost/x", "protocol `ftp`"),
        ("ftp.example.com/x", "protocol `ftp`"),
        ("ws://localhost/x", "protocol `ws`"),
        ("file:///x", "protocol `file`"),
        ("--url @f", "from a file"),
        ("URL -u admin", "ask the reader"),
        ("URL -d @-", "type its input"),
        ("URL --expand-data {{a}}", "variables"),
        ("URL --expand-silent", "variables"),
        ("URL -w %{certs}", "certs"),
        ("URL -H Host:", "Host"),
        ("URL -d a -H Content-Length:", "Content-Length"),
        ("URL -d a -H 'Transfer-Encoding: gzip'", "chunked"),
        ("URL -F 'a=(;type=multipart/mixed'", "nested"),
        ("URL -F 'a=b;encoder=base64'", "encoder"),
        (f"URL/[0-{MAX_URLS}]", "limit of 1,000"),
        ("URL/[1-999999999999]", "limit of 1,000"),
        ("URL/[1-100]/[1-100]", "limit of 1,000"),
        ("URL/[1-600] URL/[1-600]", "limit of 1,000"),
        ("URL" + "/[1-1000]" * 4, "limit of 1,000"),
        ("URL/{<name>a,b}", "named URL glob"),
        ("URL -F 'a=b;headers=@f'", "headers"),
        ("URL -F 'a=b;headers=<f'", "headers"),
        ("URL -F '=)'", "nested"),
        ("URL --no-remote-name", "no-remote-name"),
        ("URL --basic --oauth2-bearer t", "negotiates"),
        ("URL -H 'Transfer-Encoding: chunked'", "with a body"),
        ("URL -w %{http_code", "write-out"),
        ("URL -w %header{a:all:,}", "write-out"),
        ("URL -w %output{stdout}", "write-out"),
    ],
)
def test_what_cannot_be_replayed_is_named(command, message):
    with pytest.raises(Unsupported, match=message):
        transfers(command)


def test_a_glob_may_reach_the_limit():
    assert len(transfers(f"URL/[1-{MAX_URLS}]")) == MAX_URLS


@pytest.mark.parametrize(
    "second", ["localhost/y", "api:81", "10.0.0.1", "example.com/y", "[::1]", "http://api"]
)
def test_a_second_url_needs_no_scheme(second):
    assert len(transfers(f"URL {second}")) == 2


@pytest.mark.parametrize("option", ["-d @g", "-F a=@g", "-F 'a=<g'", "-T g", "-H @g", "--json @g"])
def test_a_missing_file_is_named(option):
    with pytest.raises(MissingFile) as caught:
        transfers(f"URL {option}")
    assert caught.value.name == "g"


@pytest.mark.parametrize("command", ["--version", "-V URL", "--help all", "-h", "--manual"])
def test_a_command_that_only_prints_sends_nothing(command):
    assert transfers(command) == []


def test_a_message_never_holds_part_of_a_long_word():
    with pytest.raises(Broken) as caught:
        transfers("URL " + "secret" * 100)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("options", "sent"),
    [
        ("URL", ["Bearer default"]),
        ("URL -H 'authorization: own'", ["own"]),
        ("URL -H Authorization:", []),
        ("URL -u a:b", ["Basic YTpi"]),
        ("http://a:b@localhost/x", ["Basic YTpi"]),
        ("URL --oauth2-bearer own", ["Bearer own"]),
    ],
)
def test_a_default_header_yields_to_the_command(options, sent):
    (transfer,) = transfers(options, ["Authorization: Bearer default"])
    headers = transfer.request.headers
    assert [value for name, value in headers if name.lower() == "authorization"] == sent


def test_a_default_header_replaces_one_that_curl_makes_up():
    (plain,), (json,) = (transfers(each, ["Accept: a/b"]) for each in ("URL", "URL --json 1"))
    assert [value for name, value in plain.request.headers if name == "Accept"] == ["a/b"]
    assert header(json.request.headers, "accept") == "application/json"


def test_host_and_length_are_left_to_the_transport():
    (plain,) = transfers("URL -X POST -H 'Content-Length: 0' -H 'Expect: 100-continue'")
    assert [name for name, _ in plain.request.headers] == ["User-Agent", "Accept"]
    assert plain.request.body == b""
    assert transfers("URL -X POST")[0].request.body is None
    (hosted,) = transfers("URL -H 'Host: a' -H 'Host: b'")
    assert hosted.request.headers[2:] == [("Host", "a")]


@pytest.mark.parametrize(
    ("options", "shows_headers"),
    [
        *((each, True) for each in ("-i", "-I", "-D -", "-D - -o /dev/null")),
        *((each, False) for each in ("", "-D heads", "-i -o out", "-O", "-o -")),
    ],
)
def test_a_transfer_tells_whether_it_prints_headers(options, shows_headers):
    (transfer,) = transfers(f"URL {options}")
    assert transfer.shows_headers == shows_headers


@pytest.mark.parametrize(
    ("given", "seconds"), [("2", 2), ("0.5", 0.5), ("5s", 5), ("1m30", 1), ("0", None)]
)
def test_max_time(given, seconds):
    assert transfers(f"URL -m {given}")[0].max_time == seconds


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("HTTPS://u:p@API.test/a b", Origin("https", "api.test", None)),
        ("localhost:9180?u=http://other/", Origin("http", "localhost", 9180)),
        ("http://[::1]:80/{id}", Origin("http", "::1", 80)),
        ("http://other#@localhost", Origin("http", "other", None)),
        ("/notes", None),
        ("http://localhost:x", None),
        ("http://localhost:٨٠", None),
        pytest.param("http://localhost:" + "1" * 5000, None, id="a port of 5,000 digits"),
        ("http://localhost:00", Origin("http", "localhost", 0)),
        ("localhost:", None),
        ("é://localhost", None),
        ("1a://localhost", None),
        ("a_b://localhost", None),
        ("ftp", Origin("http", "ftp", None)),
    ],
)
def test_origin_of(url, origin):
    assert origin_of(url) == origin


def test_urls_are_found_in_a_command_that_cannot_be_planned():
    assert urls_in(["--digest", "-H", "a", "--nope", "--url", "b", "c", "-X"]) == ["b", "c"]
    assert urls_in(["--expand-data", "a", "b", "--expand-data=c", "d"]) == ["b", "d"]
    assert urls_in(["--expand-silent", "a"]) == ["a"]
    assert urls_in(["-s", "--", "-a", "b"]) == ["-a", "b"]


def test_an_unknown_option_is_given_the_nearest_long_name():
    for option, fix in [("--sillent", "did you mean `--silent`?"), ("-W", None)]:
        with pytest.raises(Broken) as caught:
            transfers(f"URL {option}")
        assert caught.value.fix == fix


def test_a_default_protocol_is_for_a_url_without_one():
    schemes = [each.origin.scheme for each in transfers("--proto-default HTTPS api:1 URL")]
    assert schemes == ["https", "http"]


def test_a_form_from_standard_input_goes_to_one_url_only():
    with pytest.raises(Unsupported, match="one URL only"):
        replay(["-F", "a=@-", URL, URL], stdin=b"in")


def test_a_null_in_a_header_file_is_broken():
    with pytest.raises(Broken, match="end it early"):
        replay(["-H", "@-", URL], stdin=b"A: b\0c")


@pytest.mark.parametrize(
    ("line", "sent"),
    [("Transfer-Encoding: chunked", "chunked"), ("Expect: more", "more"), ("Expect:", None)],
)
def test_a_framing_header_that_the_transport_would_not_add_is_kept(line, sent):
    (transfer,) = transfers(f"URL -d a -H '{line}'")
    assert header(transfer.request.headers, line.partition(":")[0].lower()) == sent


def test_removing_the_length_of_no_body_sends_none():
    assert transfers("URL -H Content-Length:")[0].request.body is None


_TEXT = st.text(" \t\n\"'%&,-./:;<=>?@[\\]{}#09az\xe9\udcff", max_size=12)
_WORDS = st.one_of(
    _TEXT,
    _TEXT.map((URL + "/").__add__),
    st.sampled_from([f"--{name}" for name in sorted(NAMES)]),
    st.sampled_from([f"-{letter}" for letter in BY_LETTER]),
)


@given(st.lists(_WORDS, max_size=6))
def test_any_words_give_a_problem_or_requests_that_stay_on_their_lines(words):
    urls_in(words)
    try:
        performed = replay([URL, *words], stdin=b"in")
    except StepError:
        return
    for request, _ in performed.exchanges:
        assert len(f"{request.method} {request.target}".split()) == 2
        assert not any("\n" in name + value for name, value in request.headers)
