"""What the differential test cannot see: standard error, limits, and a target that has moved."""

import re
from urllib.parse import urlencode

import pytest

from tests.curl.replay import MemoryFiles, replay
from tests.support.recorder import BODY
from truegreen.core.messages import Response, header
from truegreen.curl.invocation import plan
from truegreen.curl.redirects import DEFAULT_REDIRECTS, MAX_REDIRECTS
from truegreen.curl.transfers import perform
from truegreen.curl.urls import Origin

BASE = "http://localhost:8000"
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 44\r\n\r\n"


def answered(status, *headers):
    return f"{BASE}/answer/{status}/x?{urlencode(headers)}"


@pytest.mark.parametrize(("flags", "is_told"), [("-f", True), ("-sf", False), ("-sSf", True)])
def test_fail_drops_the_body_and_says_why(flags, is_told):
    performed = replay([flags, answered(404)])
    assert (performed.exit_code, performed.stdout) == (22, b"")
    assert (performed.stderr == b"curl: (22) The requested URL returned error: 404\n") == is_told
    assert performed.finals[0][1].status == 404


def test_verbose_shows_both_heads_on_standard_error():
    performed = replay(["-v", f"{BASE}/x", "-d", "a"])
    lines = performed.stderr.decode().splitlines()
    assert lines[:2] == ["> POST /x HTTP/1.1", "> Host: localhost:8000"]
    assert {"> Content-Length: 1", "< HTTP/1.1 200 OK"} <= set(lines)
    assert performed.stdout == BODY


def test_finals_hold_the_last_exchange_of_each_url():
    performed = replay(["-L", f"{BASE}/r302", f"{BASE}/x"])
    assert [request.target for request, _ in performed.exchanges] == ["/r302", "/dest", "/x"]
    assert [request.target for request, _ in performed.finals] == ["/dest", "/x"]


@pytest.mark.parametrize(
    ("options", "followed"),
    [
        ([], DEFAULT_REDIRECTS),
        (["--max-redirs", "2"], 2),
        (["--max-redirs", "-1"], MAX_REDIRECTS),
        (["--max-redirs", "99999"], MAX_REDIRECTS),
    ],
)
def test_a_redirect_loop_ends(options, followed):
    performed = replay(["-L", *options, answered(302, ("Location", "#again"))])
    assert (len(performed.exchanges), performed.exit_code) == (followed + 1, 47)
    assert f"({followed})" in performed.error


def test_the_sender_is_told_where_a_redirect_goes():
    seen = []

    def send(origin, request, transfer, is_redirect):
        seen.append((origin, is_redirect))
        return Response(200) if is_redirect else Response(302, [("location", "//other/")])

    perform(plan(["-L", BASE], MemoryFiles()), send, MemoryFiles())
    assert seen == [
        (Origin("http", "localhost", 8000), False),
        (Origin("http", "other", None), True),
    ]


@pytest.mark.parametrize("is_same", [True, False])
def test_logins_follow_a_redirect_only_to_the_same_server(is_same):
    url = answered(308, ("Location", "http://127.0.0.1:5/y"), ("Set-Cookie", "s=1; Path=/"))
    performed = replay(
        ["-L", "-b", "", url], defaults=["Authorization: t"], same_server=lambda *_: is_same
    )
    headers = performed.finals[0][0].headers
    sent = header(headers, "authorization"), header(headers, "cookie")
    assert sent == (("t", "s=1") if is_same else (None, None))


@pytest.mark.parametrize(
    ("cookie", "sent"),
    [
        ("s=1; Path=/", "s=1"),
        ("s=1; Path=/; Max-Age=60", "s=1"),
        ("s=1; Path=/; Expires=Fri, 01-Jan-2100 00:00:00 GMT", "s=1"),
        ("s=1; Path=/; Expires=Mon, 01 Jan 2001 00:00:00 GMT", None),
        ("s=1; Path=/; Max-Age=-1", None),
        ("s=1; Path=/other", None),
        ("s=1; Path=/; Domain=other.test", None),
    ],
)
def test_a_jar_carries_cookies_to_a_later_command(cookie, sent):
    files = MemoryFiles()
    replay(["-b", "jar", "-c", "jar", answered(200, ("Set-Cookie", cookie))], files)
    request, _ = replay(["-b", "jar", f"{BASE}/x"], files).finals[0]
    assert header(request.headers, "cookie") == sent


@pytest.mark.parametrize(("domain", "sent"), [("api.test", "s=1"), ("test", None)])
def test_a_cookie_reaches_sibling_hosts_but_no_whole_suffix(domain, sent):
    url = answered(200, ("Set-Cookie", f"s=1; Path=/; Domain={domain}"))
    words = ["-b", "", url.replace("localhost", "a.api.test"), "http://b.api.test/"]
    assert header(replay(words).finals[1][0].headers, "cookie") == sent


def test_a_body_that_cannot_be_decompressed_is_an_error():
    performed = replay(["--compressed", answered(200, ("Content-Encoding", "gzip"))])
    assert (performed.exit_code, performed.stdout) == (61, b"")


def test_write_out_reports_times_and_addresses():
    text = "%{time_total} %{url_effective} %{redirect_url}"
    performed = replay(["-o", "/dev/null", "-w", text, f"{BASE}/r302"])
    assert re.fullmatch(rf"\d\.\d{{6}} {BASE}/r302 {BASE}/dest", performed.stdout.decode())


def sent_cookies(words, stdin=None):
    return header(replay(words, stdin=stdin).finals[-1][0].headers, "cookie")


def test_a_host_cookie_may_not_name_a_domain():
    url = answered(200, ("Set-Cookie", "__Host-a=1; Secure; Path=/; Domain=api.test"))
    url = url.replace(BASE, "https://api.test")
    assert sent_cookies(["-b", "", url, url]) is None


def test_a_secure_cookie_goes_over_https():
    jar = b"api.test\tFALSE\t/\tTRUE\t0\ts\t1\n"
    assert sent_cookies(["-b", "-", "https://api.test/"], jar) == "s=1"


@pytest.mark.parametrize(
    ("options", "stderr"),
    [
        ([], b""),
        (["-o", "/dev/stderr"], BODY),
        (["-w", "%{stderr}%{http_code}"], b"200"),
        (["-D", "%"], HEAD),
        (["-D", "/dev/stderr"], HEAD),
    ],
)
def test_what_goes_to_standard_error_makes_no_file(options, stderr):
    files = MemoryFiles()
    assert (replay([*options, BASE], files).stderr, files) == (stderr, {})


def test_silence_holds_across_next():
    assert replay(["-f", answered(404), "--next", "-s", BASE]).stderr == b""


@pytest.mark.parametrize(("reason", "shown"), [("Fine", b"200 Fine"), ("", b"200 OK")])
def test_a_status_line_has_the_servers_phrase_or_the_usual_one(reason, shown):
    files = MemoryFiles()
    performed = perform(plan(["-i", BASE], files), lambda *_: Response(200, [], b"", reason), files)
    assert performed.stdout == b"HTTP/1.1 " + shown + b"\r\n\r\n"


def test_a_host_header_stays_with_the_first_server():
    url = answered(302, ("Location", "http://api.test/"))
    performed = replay(["-L", "-H", "Host: a", url])
    assert [header(each.headers, "host") for each, _ in performed.exchanges] == ["a", None]


def test_a_redirect_to_the_named_server_keeps_the_port_as_it_is_written():
    url = answered(302, ("Location", "http://localhost:80/y")).replace(":8000", "", 1)
    words = ["-L", "--out-null", "-w", "%{url_effective}", url]
    assert replay(words, same_server=lambda *_: True).stdout == b"http://localhost:80/y"
