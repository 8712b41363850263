"""What is red with no server, and the correct commands beside it that are not."""

import random
import subprocess

import pytest

from tests.support.site import codes

BROKEN = ["broken-command"]
JSON = "-H 'Content-Type: application/json'"


def reds(site, script, after=""):
    return codes(site.check(f"```sh\n{script}\n```\n\n{after}", all=True, url=None), "fail")


@pytest.mark.parametrize(
    "arguments",
    [
        f"""{JSON} -d '{{"a": 1,}}'""",
        """-d '{"a": 1 "b": 2}'""",
        """--json '{"a": 1} // why'""",
        f"{JSON} -d a=1",
        '-d "{"a": "b"}"',
        """-d '{"filter": "genre = 'horror'"}'""",
        "--data-urlencode 'q=SELECT * FROM a WHERE b='c''",
        '-d {"a":"$name"}',
        '-d "{\\"n\\": {\\"$gt\\": 1}}"',
        '--json @- <<EOF\n{"a": [1,]}\nEOF',
        "-x POST",
        "-H 'A: b'\n}'",
    ],
)
@pytest.mark.parametrize("url", ["localhost/a", "https://acme.dev/a", "$URL/a", "API_URL/<id>"])
def test_a_broken_command_is_red_whatever_its_host(site, url, arguments):
    assert reds(site, f"curl {url} {arguments}") == BROKEN


@pytest.mark.parametrize(
    "arguments",
    [
        """--json '{"a": 1, ...}'""",
        """--json '{"a": 1,}' # -> 400""",
        """--json '{"a": <count>, "b": '$B'}'""",
        """--json '{"a": COUNT}'""",
        """--json '{"a": 1}\n{"a": 2}'""",
        """--json '{"a": "two\nlines"}'""",
        """--json '{"a": "it'\\''s", "b": "'"$B"'", "c": '1', "d": "'x'"}'""",
        """-d '{job="a"}'""",
        "-d a='1',b='2'",
        "-H 'Content-Type: application/graphql' -d '{me: a}'",
        "--json @missing.json",
        "--json $BODY $OPTIONS",
        "-x proxy:3128",
        "-d 'a [...]",
        '-d "{""a"": 1}"',
    ],
)
@pytest.mark.parametrize("url", ["localhost/a", "http://$HOST:<port>/a"])
def test_a_correct_command_or_a_sketch_is_not_red(site, url, arguments):
    assert reds(site, f"curl {url} {arguments}") == []


@pytest.mark.parametrize(
    "script",
    ["""echo '{"a": 1,}' | http POST :8000/a""", 'POST /a HTTP/1.1\nHost: localhost\n\n{"a": 1,}'],
)
def test_the_body_is_checked_in_every_form(site, script):
    assert reds(site, script) == BROKEN
    assert reds(site, script.replace(",", "")) == []


def test_a_broken_body_is_not_sent_to_a_target(site):
    report = site.check("""```sh\ncurl localhost/ok -d '{"a": 1,}'\n```\n""", all=True)
    assert (codes(report), site.api.sent()) == (BROKEN, [])
    assert "a comma has nothing after it" in report.findings[0].message


@pytest.mark.parametrize(
    "shown",
    [
        '```json\n{"a": 1 "b": 2}\n```',
        "```http\nHTTP/1.1 200 OK\nContent-Type: application/json\n\n{a: 1}\n```",
    ],
)
def test_a_response_that_says_it_is_json_has_to_be(site, shown):
    assert reds(site, "curl localhost/a", shown) == ["unreadable-response"]
    assert reds(site, "curl localhost/a", '```json\n{"a": 1, ...}\n```') == []


_SCRIPTS = [
    ["for i in 1 2;", "do", "curl localhost/$i;", "done"],
    ["if true;", "then", "curl localhost/a;", "else", "echo no;", "fi"],
    ["while false;", "do", "if true;", "then", "curl localhost/a;", "fi;", "done"],
    ["export A='x", "y'", "\ncurl localhost/a"],
    ["cat > a <<EOF\nx", "\nEOF", "\ncurl localhost/a"],
    ['echo "a', 'b"', "\ncurl localhost/a"],
]


@pytest.mark.parametrize("seed", range(40))
def test_a_block_is_red_exactly_if_bash_refuses_it(site, seed):
    draw = random.Random(seed)
    pieces = draw.choice(_SCRIPTS)
    dropped = draw.choice([None, *(x for x in pieces[1:] if "curl" not in x)])
    script = " ".join(each for each in pieces if each != dropped).replace(" \n", "\n")
    checked = subprocess.run(["bash", "-n"], input=script, capture_output=True, text=True)
    # For a here-document with no end, bash only warns.
    assert bool(reds(site, script)) == bool(checked.returncode or checked.stderr), script
