"""What bash cannot be asked: prompts, output and prose, and the commands that are not sent."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.shell.pages import run_page
from truegreen.core.step_errors import StepError
from truegreen.docs.clients import PROGRAMS
from truegreen.shell.expansion import Expander
from truegreen.shell.placeholders import Placeholders
from truegreen.shell.transcript import read_transcript
from truegreen.shell.words import MAX_NESTING


@pytest.fixture
def run(project, recorder):
    def run(script):
        requests, unsent = run_page(project, recorder, re.sub(r"\bURL", "localhost:8000", script))
        return [(each.target, each.body) for each in requests], unsent

    return run


@pytest.mark.parametrize(
    "prompt",
    [
        "$ ",
        "  % ",
        "shell> ",
        "me@box:~/app$ ",
        "[me@box app]# ",
        "(venv) $ ",
        "sh> $ ",
        "❯ ",
        "> ",
        "$",
    ],
)
def test_a_prompt_is_dropped(prompt, run):
    assert run(f"{prompt}curl URL/a") == ([("/a", None)], [])


@pytest.mark.parametrize(
    ("script", "body"),
    [
        ("$ curl URL/a \\\n> -d 'x\n> y'", b"x\ny"),
        ("$ curl URL/a -d @- <<EOF\n> x\n> EOF", b"x"),
        ("$ curl URL/a --data-binary @- <<EOF\n$ curl x\nEOF", b"$ curl x\n"),
        ("curl URL/a \\\n> out", None),
        ("curl URL/a\n--boundary\nA: b", None),
        ("It's as simple as this:\ncurl URL/a -d 'x'", b"x"),
        ("if you have no token\ncurl URL/a", None),
        ("curl is a tool (and a library).\ncurl URL/a", None),
        ("(controller,\n  curl / human operator)\ncurl URL/a", None),
        ('curl performs SSL checks by default, using a "bundle"\ncurl URL/a', None),
        ("apt-get install curl -y\ncurl URL/a", None),
        ("curl 8.23.0 (x86_64)\ncurl URL/a", None),
        ("$ curl URL/a\nA=(not run\n  % Total    % Received", None),
        ("echo 'run curl -s URL/b'\ncurl URL/a", None),
        ("for i in 1 2; do\n echo $i\ndone\ncurl URL/a", None),
        ("f() { echo; }\n(cd x)\ncase a in a) ;; esac\ncurl URL/a", None),
        ("echo x > in\ncurl URL/a -d @- <in 2>&1", b"x"),
        ("curl URL/a -d é", "é".encode()),
        ('curl URL/a -d "${U:-x y}"', b"x y"),
        ("curl URL/a -d ${U:-x -d y}", b"x&y"),
        ("curl URL/a -d ${U:-'x} y'\\;}", b"x} y;"),
        ("printf -- -x | curl URL/a -d @-", b"-x"),
        ("# curl URL/b\ncurl URL/a", None),
        ("curl URL/a -d '<a>b</a>'", b"<a>b</a>"),
        ("curl URL/a -d 'Map<String>'", b"Map<String>"),
        ("curl URL/a --cacert ~/ca.pem -d a*~$", b"a*~$"),
        ("curl URL/a -d '<http://a/b>'", b"<http://a/b>"),
        ("curl URL/a || true", None),
        ("curl URL/a -b ''", None),
        ("$ c'url' URL/a", None),
        ("A=`\ndate\n`\ncurl URL/a", None),
        ("A=a; export B=b C=$A\ncurl URL/a -d $C", b"a"),
        ("A=a # it's short\ncurl URL/a -d $A", b"a"),
        ("cat isn't needed\ncurl URL/a\ncat isn't needed", None),
        ("curl URL/a -d 'x\ny\n> z'", b"x\ny\n> z"),
        ("curl URL/a \\\n> -d x", b"x"),
        ("$ # curl\n -d a\n$ curl URL/a", None),
        ("$ case a in curl) true;; b|curl) true;; esac\n$ curl URL/a", None),
        ("curl URL/a |& grep id", None),
        ("curl URL/a -d {", b"{"),
        ("curl URL/a -d done;", b"done"),
        ("curl URL/a -d \u0663>f", "\u0663".encode()),
        ("curl URL/a -d a='b'c", b"a=bc"),
        ("for curl in a b; do true; done\ncurl URL/a", None),
        ("$ (cd .;); curl URL/a", None),
        ("export A=a\ncurl URL/a -d $A", b"a"),
        ("A=a; export B=$A\ncurl URL/a -d $B", b"a"),
        ("A=a B=$A\ncurl URL/a -d $B", b"a"),
        ("A=a\nA+=b\nA+=$A\ncurl URL/a -d $A", b"abab"),
    ],
)
def test_only_the_command_is_sent(script, body, run):
    assert run(script) == ([("/a", body)], [])


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("curl URL -d 'a", "single quote is never closed"),
        ('curl URL -d "a', "double quote is never closed"),
        ("curl URL -d $'a", "never closed"),
        ("curl URL -d ${A:-'}", "never closed"),
        ("curl URL/${A", "never closed"),
        ("curl URL -d @- <<EOF\na\n EOF", "here-document is never closed"),
        ("curl URL |", "cut off"),
        ("curl URL &&", "cut off"),
        ("curl URL ||", "cut off after `||`"),
        ("curl URL -d @- <<EOF\na\nEOF ", "has spaces around it"),
        ("curl URL -d $(date", "cut off inside `$(`"),
        ("$ for a in b; do curl URL", "cut off inside a loop"),
        ("curl URL -d “a”&b", "typographic quote"),
        ("curl (URL)", "unquoted `("),
        ("curl URL | jq)", "unquoted `)"),
        ("if true; then curl URL/f(x); fi", "unquoted `("),
        ("for a in b; do curl URL/a); done", "unquoted `)"),
        ("case a in a) curl URL/f(x);; esac", "unquoted `("),
        ("for a in b; do\n  time curl URL", "cut off"),
        ("curl URL -d “a”\n -s", "typographic quote"),
        ("curl URL\n\xa0\xa0-d a", "lacks its backslash"),
        ("curl URL\n\u3000-d a", "lacks its backslash"),
        ("curl - s api", "no option `-`"),
        ("curl URL \\ \n -d a", "follows the backslash"),
        ("curl URL \\ # why\n -d a", "follows the backslash"),
        ("curl URL\n  -d a", "lacks its backslash"),
        ("curl URL\n  --data a", "lacks its backslash"),
        ("curl URL\n| jq .", "lacks its backslash"),
        ("curl URL/?a=1&b=2", "unquoted `&`"),
        ("curl URL/f()", "unquoted `("),
        ("curl URL/f(x)", "unquoted `("),
        ("curl URL -d “a”", "typographic quote"),
        ("curl\xa0URL", "no-break space"),
        ("curl URL \\\n\xa0\xa0-d a", "no-break space"),
        ('curl URL -d {"a":1,"b":2}', "braces"),
        ("curl URL -d Map<String>", "two redirects"),
        ("curl POST localhost", "stray word"),
        ("curl a b URL", "stray word"),
        ("curl URL >", "no word after"),
        ("true\n&& curl URL", "starts with `&`"),
        ("echo a\n| curl URL -d @-", "starts with `|`"),
    ],
)
def test_what_would_fail_in_the_readers_shell_is_broken(script, message, run):
    sent, (finding,) = run(script)
    assert (sent, finding.code) == ([], "broken-command")
    assert message in finding.message


@pytest.mark.parametrize(
    "script",
    [
        "for i in 1 2; do\n  curl URL\ndone",
        "while true\ndo curl URL; done",
        "if true; then\n  curl URL\nfi",
        "f() {\n  curl URL\n}",
        "function f {\n  curl URL\n}",
        "(curl URL)",
        "curl URL &",
        "curl URL&",
        "curl URL &wait",
        "curl URL -d $( (date) )",
        "curl URL -d $( (date;) )",
        "curl URL -d $(\ndate\n)",
        "$ (f() { :; }; curl URL)",
        "case a in\n a) true;;\n b) curl URL;;\nesac",
        "false || curl URL",
        "seq 2 | xargs curl",
        "docker exec app \\\n  curl URL",
        "ssh box '\ncurl URL\n'",
        "$SUDO curl URL",
        "$(curl URL)",
        "`curl URL`",
        "CURL=curl\n$CURL http://URL",
        '"$CURL_BIN" -s URL',
        "$ ${curl} -s URL",
        "curl URL -d $(date)",
        "curl URL -d `date`",
        "curl URL -d @<(date)",
        "curl URL/{a,b}",
        'curl URL -d "$1"',
        "curl URL -d ${A%x}",
        "curl URL -d $'\\cA'",
        "curl URL -d home=~/x",
        "curl URL --noproxy *",
        "curl URL `\n -d a",
        "printf %5s a | curl URL -d @-",
        "printf -v a b | curl URL -d @-",
        "cat -n f | curl URL -d @-",
        "curl URL/" + "${A:-" * (MAX_NESTING + 1) + "}" * (MAX_NESTING + 1),
        "curl URL/" + "$(" * (MAX_NESTING + 1) + ")" * (MAX_NESTING + 1),
    ],
)
def test_curl_that_cannot_be_replayed_is_never_passed_over(script, run):
    sent, unsent = run(script)
    assert (sent, [finding.code for finding in unsent]) == ([], ["unsupported"])


@pytest.mark.parametrize(
    "script",
    [
        "curl URL/$A",
        "curl URL/${A:?}",
        "curl URL/<id>",
        'curl "$BASE/<id>"',
        "curl URL/a<id>",
        "curl URL/<name@host>/x",
        "curl URL -H 'Key: <your key>'",
        "A=old\nA=$(date)\ncurl URL/$A",
        "A=old\nA=it's new\nit's\ncurl URL/$A",
        "A=old\nA=$'\\cA'\ncurl URL/$A",
        "A=old\nexport A=new B=$A\ncurl URL/$B",
        "A=old\nexport A=new B=x${U:-$A}\ncurl URL/$B",
        "A=old\nif true; then A=new; fi\ncurl URL/$A",
    ],
)
def test_a_value_that_is_not_known_is_not_guessed(script, run):
    sent, unsent = run(script)
    assert (sent, [finding.code for finding in unsent]) == ([], ["undefined-variable"])


def test_an_open_quote_does_not_swallow_the_command_at_the_next_prompt(run):
    sent, unsent = run("$ echo it's\n$ curl URL/a\n$ echo it's")
    assert (sent, unsent) == ([("/a", None)], [])


def test_a_stray_space_after_a_backslash_spoils_only_its_own_command(run):
    sent, unsent = run("curl URL/a \\ \n -d x\ncurl URL/b")
    assert (sent, [finding.code for finding in unsent]) == ([("/b", None)], ["broken-command"])


def test_variables_cannot_grow_without_end(run):
    sent, (finding,) = run("A=x\n" + "A=$A$A$A$A\n" * 20 + "curl URL -d $A")
    assert sent == []
    assert "limit of 64 MiB" in finding.message


def test_a_statement_knows_the_line_of_each_offset_in_any_order():
    _, statement = read_transcript("\nif a; then\n b\n c\nfi\n", PROGRAMS)
    offsets = [statement.text.index(letter) for letter in "cab"]
    assert list(map(statement.line_at, offsets)) == [3, 1, 2]


@pytest.mark.parametrize(
    ("text", "comments"),
    [("curl a", []), ("curl a # b", ["# b"]), ("curl a # b\nc\n", ["# b"])],
)
def test_a_comment_ends_with_its_line_or_the_text(text, comments):
    assert [each.text for each in read_transcript(text, PROGRAMS)[1].comments] == comments


@pytest.mark.parametrize(
    ("text", "starts"),
    [
        ("$ env\nA=1", [0]),
        ("* Run curl -s localhost", []),
        ("$ echo 'a\nb\n$ A=1", [0, 2]),
    ],
)
def test_output_and_prose_start_no_statement(text, starts):
    assert [each.line for each in read_transcript(text, PROGRAMS)[1:]] == starts


def test_only_curl_can_lack_a_backslash():
    _, statement = read_transcript("$ ls\n-a\n", PROGRAMS)
    assert (statement.lines, statement.after) == (["$ ls"], ["-a"])


def test_a_block_of_commands_without_end_is_given_up():
    statements = read_transcript("curl <<a\n" * 200, PROGRAMS)
    assert "never closed" in str(statements[1].problem)
    assert "have no end" in str(statements[-1].problem)


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("<key> API_URL/x {{API_URL}} <API_URL>", "k u/x u u"),
        ("a<key>b", "akb"),
        (
            "MY_API_URL API_URLS $API_URL API_URL=1 key",
            "MY_API_URL API_URLS $API_URL API_URL=1 key",
        ),
        ('{"API_URL": "API_URL"}', '{"API_URL": "u"}'),
    ],
)
def test_placeholders_are_filled_only_where_they_stand_alone(text, filled):
    assert Placeholders({"key": "k", "API_URL": "u"}).fill(text) == filled


_PIECES = [
    *"\n\t '\"\\$`<>|&;(){}#=~*\xa0",
    "curl ",
    "A",
    "${A:-",
    "<<E\n",
    "E\n",
    "if ",
    "$ ",
    "-d",
]


@given(st.lists(st.sampled_from(_PIECES), max_size=25).map("".join))
def test_every_line_of_any_text_is_kept_once(text):
    statements = read_transcript(text + "\n", PROGRAMS)
    assert [line for each in statements for line in each.lines + each.after] == text.split("\n")
    expander = Expander({"A": "a b"}.get, Placeholders({}))
    for command in [c for each in statements for p in each.pipelines for c in p.commands]:
        try:
            arguments = expander.arguments(command.words)
        except StepError:
            continue
        assert all(type(argument) is str for argument in arguments)
