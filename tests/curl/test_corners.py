"""Chosen commands through real curl and through the replay: those that chance seldom draws."""

import shlex
import time
from urllib.parse import urlencode

import pytest

from tests.curl.oracle import STDIN, compare, real_curl
from tests.support.recorder import Recorder
from truegreen.core.step_errors import Broken

BASE = "http://localhost:8000"


@pytest.fixture(scope="module")
def curl():
    return real_curl()


@pytest.fixture
def both(curl, tmp_path):
    with Recorder() as recorder:

        def both(command, stdin=STDIN):
            words = shlex.split(command.replace("URL", f"{BASE}/x").replace("BASE", BASE))
            return compare(words, curl, recorder, tmp_path / "folder", stdin)

        yield both


def moved(location, status=302, base="BASE"):
    return f"{base}/answer/{status}/x?{urlencode({'Location': location})}"


def setting(*cookies, base="BASE"):
    return f"{base}/answer/200/x?{urlencode([('Set-Cookie', each) for each in cookies])}"


ADDRESSES = [
    "api",
    "api.test/x",
    "-g URL/{a}",
    "-- URL",
    "--include=no URL",
    "--path-as-is URL/../a",
    "--path-as-is URL/../a --url-query a=1",
    "URL/%2e%2e/a",
    "URL?a=1& --url-query b=2",
    "http://localhost:/x",
    "http://[::1]:8000/x -w %{url_effective}",
    "URL/[1-1]",
    "URL/[a-z:25]",
    "URL/[08-10]",
    "URL/[10-11] URL/[9-10]",
    "URL/{a,b} -o '#0-#1-#2'",
]
BODIES = [
    "URL --data-raw @b.txt",
    "URL -d @/dev/null",
    "URL -G -d a=1",
    "URL -X PATCH -d a",
    "URL -I",
    "BASE/ -T -",
    "BASE/ -T .",
    "URL URL -d @-",
    "URL URL -F a=1",
    "URL -F a=@-",
    "URL -F 'a\"b=1' --form-escape",
    "URL -F 'a=@p.PNG;filename=b'",
    "URL -F 'a=@b.txt;filename=@b'",
    "URL -F 'a=\tb'",
    "URL -F 'a=b;headers=X: 1'",
    "URL -F 'a=b;headers=Content-Disposition'",
    "URL -F 'a=b;headers=Content-Disposition: inline'",
    "URL -F 'a=b;type=a/b;headers=Content-Type: c/d'",
    "URL -F =b -H 'Content-Type: multipart/mixed'",
    "URL -d abc -H 'Content-Length: 3'",
    "URL -d a -H Transfer-Encoding:",
]
HEADERS = [
    "URL -H @h.txt",
    "URL -H Accept",
    "URL -H ';'",
    "URL -H ': a'",
    "URL -H 'A;:'",
    "URL -H 'A;b'",
    "URL -H 'Host: a' -H 'A: b' -H Accept:",
    "URL -H 'Host: a' -H 'A: 100-continue'",
    "URL -A ''",
    "URL -r 5",
    "URL -r 0",
    "URL -r 1-2",
    "URL -r -2",
    "URL -r a",
    "URL -r 1-2 -T -",
    "http://me@localhost/ -u :secret",
]
COOKIES = [
    "URL -b a=1 -b b=2 -b ' c=3'",
    "URL -b a=1 -H 'Cookie: b=2'",
    "URL -b jar.txt -j",
    "URL -b set.txt -c out",
    "URL -b '' -c out",
    "-L BASE/r302 -b a=1",
    f"{setting('j=2; Path=/')} URL -b jar.txt",
    f"{setting('s=1')} -c out",
    "BASE/r302 -c out",
    *(
        f"{setting(*cookies)} -c out"
        for cookies in [
            ["s=1", "s=2"],
            ["s=1; Domain=other.test"],
            ["s=\x01"],
            ["s=1; Domain=localhost"],
            ["s"],
            ["=1"],
            ["s=1; Path=a"],
            ["__Host-a=1; Secure; Path=/", "__Host-b=1; Secure; Path=/b"],
            ["__Secure-a=1; Secure", "__Secure-b=1"],
        ]
    ),
    f"{setting('s=1; Path=/; Max-Age=60')} URL -b ''",
    f"{setting('s=1; Secure', base='http://api.test')} -c out",
    f"{setting('s=1; Domain=api.test', base='http://a.api.test')} -c out",
    f"{setting('s=1; Path=/', base='http://api.test')} http://a.api.test/ -b ''",
    f"{setting('s=1; Domain=127.0.0.1', base='http://127.0.0.1')} -c out",
    f"{setting('s=1; Domain=api.test')} -H 'Host: API.test:1' -c out",
    f"{setting('s=1')} -H 'Host: [::1]:1' -c out",
    f"-L {moved('http://api.test/a')} -H 'Host: localhost' -b jar.txt",
]
REDIRECTS = [
    f"-L {moved('/dest', 201)}",
    f"-L {moved('/dest', 300)}",
    f"-L {moved('//api.test/y')}",
    f"-L {moved('?a=1')}",
    f"-L {moved('#a')} --max-redirs 1",
    f"-L {moved('mailto:a')}",
    f"-L {moved('http://localhost:x/')}",
    "-L BASE/r302 --max-redirs 0",
    "-L BASE/r302 --max-redirs -1",
    "-L --no-location BASE/r302",
    "--location-trusted --no-location-trusted BASE/r302",
    "-L BASE/r302 -T b.txt",
    "-L BASE/r303 -T b.txt",
    "-L BASE/r307 -T -",
    "-L BASE/r302 -d a --post302",
    "-L BASE/r302 -d a -X PUT",
    "--follow BASE/r302 -d a -X PUT",
    *(
        f"{options} {moved('http://api.test/')}"
        for options in [
            "-L -u a:b -b a=1",
            "-L --oauth2-bearer t",
            "-L -H 'Authorization: t' -H 'Cookie: a=1'",
            "--location-trusted -u a:b",
        ]
    ),
    f"-L -u a:b {moved('http://localhost:8001/')}",
    f"-L -u a:b {moved('http://localhost:80/', base='http://localhost')}",
]
OUTPUTS = [
    "--remote-name-all URL",
    "URL --remote-name-all BASE/y --no-remote-name-all BASE/z",
    "-T b.txt --remote-name-all URL",
    "URL --remote-name-all -H A:1 --data-raw a",
    "URL --out-null",
    "BASE/ -O",
    "URL -o out --output-dir sub",
    "URL -o - --output-dir sub",
    "URL -o out --next URL",
    "URL -I -X GET",
    "URL -i -D -",
    "URL -i -D - -o out",
    "BASE/gzip --compressed",
    "BASE/gzip",
    "-I --compressed BASE/answer/200/x?Content-Encoding=gzip",
    "-fi BASE/answer/400",
    "-f BASE/answer/404 URL",
    "-f --fail-early URL BASE/answer/404 URL",
    "-f BASE/answer/404 --next --fail-early URL",
    "URL -w %header{Content-Type}",
    "URL -w a%{onerror}b",
    "URL -w [%{redirect_url}]",
    f"{moved('mailto:a')} -w %{{redirect_url}}",
    "URL --no-version",
    "URL -m 5.5s",
]


@pytest.mark.parametrize("command", ADDRESSES + BODIES + HEADERS + COOKIES + REDIRECTS + OUTPUTS)
def test_a_replay_does_what_curl_does(command, both):
    real, ours = both(command)
    assert ours == real


@pytest.mark.parametrize(
    ("command", "stdin"),
    [
        ("URL -b - -j", "localhost\tFALSE\t/\tFALSE\t4102444800\ts\t1\n"),
        ("URL -b -", "localhost\tFALSE\t/\tFALSE\t0\ts\t1\nlocalhost\tFALSE\t/\tFALSE\t0\ts\t2\n"),
        ("URL -b -", "localhost\tFALSE\t/\tFALSE\tsoon\ts\t1\n"),
        ("URL -b - -c out", "#localhost\tFALSE\t/\tFALSE\t0\ts\t1\n"),
        ("http://api.test/ -b -", "api.test\tFALSE\t/\tTRUE\t0\ts\t1\n"),
        ("http://127.0.0.1/ -b -", "Set-Cookie: s=1\n"),
        pytest.param("URL -b -", "localhost\tFALSE\t/\tFALSE\t0\ts\t" + "1" * 4096, id="long"),
        pytest.param("http://127.0.0.1/ -b -", "Set-Cookie: s=" + "1" * 4096, id="too long"),
        pytest.param("http://127.0.0.1/ -b -", "Set-Cookie: s=" + "1" * 4095, id="longest"),
        ("URL -H @-", "#A: 1\n"),
        ("-L BASE/r307 -T -", ""),
    ],
)
def test_a_replay_reads_its_input_as_curl_does(command, stdin, both):
    real, ours = both(command, stdin.encode())
    assert ours == real


def test_a_cookie_expires_by_its_own_time_zone(both):
    date = time.strftime("%a, %d %b %Y %H:%M:%S +0200", time.gmtime(time.time() + 86_400))
    real, ours = both(f"{setting(f's=1; Expires={date}')} -c out")
    assert ours == real


@pytest.mark.parametrize(
    "command",
    [
        "URL/a{",
        "URL/a[",
        "URL/a]",
        "URL/[2-1]",
        "URL/[1-3:0]",
        "URL/[1-3:5]",
        "URL/[A-a]",
        pytest.param("URL" + "a[1-1]" * 200, id="too many globs"),
        "-g http://[::1",
        "-g http://[::1]x80/",
        "-g http://[localhost]/",
        "'http://a<b/'",
        "URL --on-silent",
        "URL --beyond-data a",
        "URL --expand-nothing",
        "URL -m -1",
        "URL -m s",
        "URL -m 5.",
        "URL -m 99999999999999999999",
        "URL --retry 5s",
        "URL --max-redirs many",
    ],
)
def test_what_curl_refuses_is_broken(command, both):
    (sent, _, exit_code, _), ours = both(command)
    assert (sent, bool(exit_code), type(ours)) == ([], True, Broken)
