"""What the commands around curl leave behind for it."""

import pytest

from tests.support.site import block, codes

GOOD = block("curl $BASE/ok # -> 200")


def prompted(*commands):
    return block("\n".join(f"$ {command}" for command in commands))


@pytest.mark.parametrize(
    "command",
    [
        "A=new | cat",
        "A=new python app.py",
        "for B in A; do :; done",
        "alias ll='ls -l'",
        "cd",
        "sleep",
        '"$PYTHON" app.py',
        "# curl comes next",
    ],
)
def test_a_command_that_leaves_a_variable_as_it_was(site, command):
    page = prompted("A=ok", command, "curl $BASE/$A # -> 200")
    assert (site.check(page).findings, site.api.targets()) == ([], ["GET /ok"])


@pytest.mark.parametrize(
    "command",
    [
        "unset B A",
        "true || A=new",
        "A=$(echo new)",
        "if true; then A=$(echo 1 | jq .); fi",
        "A=new?a=1&b=2",
        "A=$B$(date)",
    ],
)
def test_a_command_that_leaves_a_variable_unknown(site, command):
    page = prompted("A=ok", command, "curl $BASE/$A # -> 200")
    assert (codes(site.check(page)), site.api.sent()) == (["undefined-variable"], [])
    assert site.list().extra["steps"][0]["needs"] == "A"


@pytest.mark.parametrize(
    "command", ["grep -i x a", "sed s/old/new/ a", "python app.py < a", "(cd sub; ls)"]
)
def test_a_command_that_leaves_a_file_as_it_was(site, command):
    site.project.write("a", "old")
    site.project.write("sub/a", "other")
    site.check(prompted(command, "curl $BASE/x -d @a # -> 404"))
    assert [each.body for each in site.api.sent()] == [b"old"]


@pytest.mark.parametrize(
    "command",
    [
        "true; > a",
        "jq -n 1 > a",
        "head -n 1 > a",
        "python make.py > a 2> /dev/null",
        "for n in 1 2; do echo new >> a; done",
        "test -f a || echo new > a",
        "echo new(er) > a",
    ],
)
def test_a_command_that_leaves_a_file_unknown(site, command):
    site.project.write("a", "old")
    report = site.check(prompted(command, "curl $BASE/x -d @a # -> 404"))
    assert (codes(report), site.api.sent()) == (["unsupported"], [])


@pytest.mark.parametrize(
    ("rest", "sent"),
    [
        ("; curl $BASE/ok", ["GET /ok"]),
        ("&& A=1 && curl $BASE/ok", []),
        ("&& sleep 0 && cd sub && curl $BASE/ok", []),
    ],
)
def test_a_failure_stops_a_chain_of_and_and_to_its_end(site, rest, sent):
    site.check(block(f"curl -f $BASE/gone {rest} # -> 200"))
    assert site.api.targets() == ["GET /gone", *sent]


def test_curl_may_be_named_by_its_path(site):
    assert site.check(block("/usr/bin/curl $BASE/ok # -> 200")).verdict == "green"


@pytest.mark.parametrize(
    ("commands", "code"),
    [
        ("curl 'open", "broken-command"),
        ("curl $BASE/ok?a=1&b=2", "broken-command"),
        ("A=$(curl $BASE/ok\xa0-s)", "broken-command"),
        ("if true; then curl $BASE/ok\xa0-s; fi", "broken-command"),
        ("curl.exe $BASE/ok", "unsupported"),
        ("A=$(curl.exe $BASE/ok)", "unsupported"),
        ("curl $BASE/ok ^", "unsupported"),
        ("$ false || curl $BASE/ok", "unsupported"),
        ('echo "curl $BASE/ok" | sh', "unsupported"),
        ('docker exec app sh -c "curl $BASE/ok"', "unsupported"),
        ("Here's one: curl $BASE/ok\nand that's all", "unsupported"),
    ],
)
def test_curl_that_would_not_run_as_written_is_not_sent(site, commands, code):
    assert (codes(site.check(block(commands) + GOOD)), site.api.targets()) == ([code], ["GET /ok"])


@pytest.mark.parametrize(
    ("commands", "sources"),
    [
        ("curl $BASE/a &&\ncurl $BASE/b", ["curl $BASE/a &&", "curl $BASE/b"]),
        ("curl $BASE/a \\\n  && curl $BASE/b", ["curl $BASE/a \\", "  && curl $BASE/b"]),
        ("curl $BASE/a && ls", ["curl $BASE/a && ls"]),
        ("curl \\\n  $BASE/a; ls", ["curl \\\n  $BASE/a; ls"]),
        ("cd a &&\ncurl $BASE/a; ls", ["curl $BASE/a; ls"]),
    ],
)
def test_a_step_is_quoted_by_the_lines_that_it_stands_on(site, commands, sources):
    report = site.check(f"```sh\n{commands}\n```\n", all=True, transcript=True)
    assert [each["command"] for each in report.extra["recipes"]] == sources
