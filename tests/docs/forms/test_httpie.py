"""HTTPie commands on a page, with the shell around them."""

import pytest

from tests.support.site import block, codes, reply
from truegreen.core.messages import header


def test_a_pipe_feeds_the_body_and_a_capture_gets_only_the_body(site):
    site.api.answers["POST /notes"] = reply(201, {"id": "n1"})
    site.api.answers["GET /notes/n1"] = reply(200, {"id": "n1"})
    commands = """
        ID=$(echo '{"a": 1}' | \\
            http POST $BASE/notes | jq -r .id)
        https $BASE/notes/$ID  # -> 200
    """
    assert site.check(block(commands)).verdict == "green"
    assert [each.body for each in site.api.sent()] == [b'{"a": 1}\n', None]


def test_the_head_that_a_terminal_shows_is_compared(site):
    page = block("$ http :8000/ok\nHTTP/1.1 200 OK\nContent-Type: application/json\n\n{}")
    assert site.check(page.replace("{}", '{"ok": true}')).verdict == "green"
    assert "header-mismatch" in codes(site.check(page.replace("application/json", "text/csv")))


def test_a_named_session_lasts_for_the_page_and_leaves_no_file(site):
    site.api.answers["POST /login"] = reply(204, Set_Cookie="sid=1; Path=/")
    commands = """
        http --session=me -a ann:pw POST :8000/login X-Team:docs  # -> 204
        http --session=me :8000/ok  # -> 200
        http :8000/ok  # -> 200
    """
    assert site.check(block(commands)).verdict == "green"
    sent = [
        [header(each.headers, name) for name in ("cookie", "x-team", "authorization")]
        for each in site.api.sent()[1:]
    ]
    assert sent == [["sid=1", "docs", "Basic YW5uOnB3"], [None, None, None]]
    assert not list(site.project.root.rglob("me.json"))


def test_only_check_status_stops_the_command_after_it(site):
    site.check(block("http :8000/gone && http :8000/ok # -> 200"))
    assert site.api.targets() == ["GET /gone", "GET /ok"]
    site.check(block("http --check-status :8000/gone && http :8000/ok # -> 200"))
    assert site.api.targets() == ["GET /gone"]


def test_follow_stays_on_the_targets(site):
    site.api.answers["GET /old"] = reply(302, Location="/ok")
    site.api.answers["GET /away"] = reply(302, Location="https://api.acme.dev/ok")
    assert site.check(block("http -F :8000/old # -> 200")).verdict == "green"
    assert site.check(block("http :8000/old # -> 302")).verdict == "green"
    assert "foreign-redirect" in codes(site.check(block("http -F :8000/away # -> 200")))


def test_a_download_is_a_file_for_later_commands(site):
    site.api.answers["GET /a.json"] = reply(200, {"a": 1})
    site.check(block("http -d :8000/a.json # -> 200\nhttp PUT :8000/b @a.json"))
    assert site.api.sent()[-1].body == b'{"a": 1}'


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("http :8000/ok name=Ann Lee", "broken-command"),
        ("http :8000/ok tags:=[a]", "broken-command"),
        ("http -X POST :8000/ok", "broken-command"),
        ("http :8000/ok photo@page.md", "broken-command"),
        ("echo a | http :8000/ok b=1", "broken-command"),
        ("http -a ann :8000/ok", "unsupported"),
        ("http -A digest -a a:b :8000/ok", "unsupported"),
        ("http --offline :8000/ok", "unsupported"),
        ("http --proxy=http:http://localhost:1 :8000/ok", "unsupported"),
        ("http POST :8000/ok [ITEM ...]", "unsupported"),
        ("http :8000/ok a[99999999]=1", "unsupported"),
        ("http -f :8000/ok photo@gone.png", "missing-file"),
    ],
)
def test_a_command_that_cannot_be_replayed_is_named_and_not_sent(site, command, code):
    report = site.check(f"```sh\nhttp :8000/ok\n{command}\n```\n", all=True)
    found = [(x.code, x.line) for x in report.findings if x.outcome != "note"]
    assert (found, site.api.targets()) == ([(code, 3)], ["GET /ok"])


@pytest.mark.parametrize(
    "text",
    ["http {\n  server {}\n}", "http is a protocol", "https only", "http --version", "http 1.1"],
)
def test_other_text_that_starts_with_http_is_no_example(site, text):
    report = site.check(f"```sh\nhttp :8000/ok\n```\n\n## More\n\n```\n{text}\n```\n", all=True)
    assert (report.verdict, report.counts["steps"]) == ("green", 1)


@pytest.mark.parametrize(
    "command",
    [
        "echo hello | http :8000/ok",
        "http :8000/$NOTE tags:=@tags.json",
        "http --session=me :8000/$NOTE",
        "http :8000/ok count:=$COUNT",
    ],
)
def test_plain_text_or_a_value_that_is_not_known_does_not_make_a_command_broken(site, command):
    assert "broken-command" not in codes(site.list(f"```sh\n{command}\n```\n", all=True))
