"""What the page says around a command: statuses, files, placeholders, and where a script stops."""

import subprocess

import pytest

from tests.support.site import block, codes, reply

STATUS, BODY = ["status-mismatch"], ["body-mismatch"]
COMMAND = "```sh\ncurl localhost:8000/ok\n```\n\n"
SHOWN = '\n\n```json\n{"ok": true}\n```\n'


def fence(text, info="sh"):
    return f"```{info}\n{text}\n```\n\n"


@pytest.mark.parametrize(
    "text",
    [
        "#### Response: `{}`" + SHOWN,
        "**Status: {}**" + SHOWN,
        "You should see an `HTTP/1.1 {}` response like this:" + SHOWN,
        '```json title="{}"\n{{"ok": true}}\n```\n',
        "It returns `{}`.\n",
    ],
)
def test_a_status_in_the_text_is_a_claim(site, text):
    page = COMMAND + text.replace("{{", "{").replace("}}", "}")
    assert codes(site.check(page.replace("{}", "201 Created"), all=True)) == STATUS
    assert site.check(page.replace("{}", "200 OK"), all=True).findings == []


@pytest.mark.parametrize(
    "text",
    [
        "This returns the first 201 results:" + SHOWN,
        "The response has `300` items:" + SHOWN,
        "A new one gives 201 Created. Otherwise the response is 200 OK:" + SHOWN,
        "If the id is unknown, it returns `404 Not Found`.\n",
        "It returns 404 for an unknown id.\n",
        "## Errors\n\nIt returns `404 Not Found`.\n",
        "This returns `404 Not Found`:\n\n" + fence("curl localhost:8000/gone # -> 404"),
    ],
)
def test_other_numbers_and_other_cases_are_no_claim(site, text):
    assert site.check(COMMAND + text, all=True).findings == []


def test_an_unmarked_block_may_write_its_status_with_any_arrow(site):
    assert codes(site.check(fence("curl localhost/ok\n# → 204 No Content"), all=True)) == STATUS
    assert site.check(fence("curl localhost/gone # => 404"), all=True).verdict == "green"


@pytest.mark.parametrize(
    "page", ["This call gives you JSON:\n\n" + COMMAND, COMMAND + "It returns JSON.\n"]
)
def test_returns_json_is_a_claim(site, page):
    assert site.check(page, all=True).findings == []
    site.api.answers["GET /ok"] = reply(200, b"<html>")
    assert codes(site.check(all=True)) == BODY
    assert site.check(page.replace("JSON", "JSON or HTML"), all=True).findings == []


@pytest.mark.parametrize("between", ["", "The body:\n\n"])
def test_a_status_line_after_the_command_and_a_body_below_are_one_response(site, between):
    page = block("$ curl -i $BASE/ok\nHTTP/1.1 200 OK") + between
    assert codes(site.check(page + fence('{"ok": 1}', "json"))) == BODY
    assert site.check(page + fence('{"ok": true}', "json")).findings == []


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (block("curl $BASE/ok", '{"ok": 1}', language="yaml"), BODY),
        (block("curl $BASE/ok # -> 200") + "### Antwort\n\n" + fence('{"ok": 1}', "json"), BODY),
        (block("curl $BASE/ok | jq .ok\n# => false"), BODY),
        (block("curl $BASE/ok | jq .ok # => true"), []),
        (block("curl $BASE/ok # -> 200\n# Output: fine"), ["response-not-compared"]),
        (block("curl $BASE/ok # -> 200\n# Get the result:\ncurl $BASE/ok"), []),
        (block("curl $BASE/ok # -> 200\n# Or with the tool\nmytool list"), []),
        (block("curl -v $BASE/ok # -> 200\n* Connected to localhost\n> GET /ok HTTP/1.1"), []),
        (block("curl $BASE/ok", '"ok": true'), []),
        (block("curl $BASE/ok", '"gone": 1,\n"ok": true'), BODY),
        (block("curl $BASE/ok", '{"ok": <boolean>, ..}'), []),
        (block("curl $BASE/ok | grep -q ok # -> 200"), []),
        (block("curl $BASE/ok | grep -q no # -> 200"), ["broken-command"]),
        (block("curl $BASE/ok | grep -q no || exit 1 # -> 200"), ["broken-command"]),
        (block("curl $BASE/ok | grep -q no || echo none # -> 200"), []),
    ],
)
def test_output_is_read_however_it_is_shown(site, page, expected):
    assert codes(site.check(page)) == expected


def test_the_output_of_a_step_that_is_left_out_does_not_block(site):
    page = COMMAND + fence("curl https://acme.dev/a") + fence("pong", "text")
    assert site.check(page, all=True, foreign_hosts=["acme.dev"]).verdict == "green"


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("-oE 'a|ab|abc'", "abcab a"),
        ("-o -e run -e running", "running run"),
        ("-oiE '(x|xy)(z|yzw)?'", "XYZW xyz"),
        ("""-oP '"id":"\\K[^"]+'""", '{"id":"abc"}'),
    ],
)
def test_grep_o_prints_what_grep_does(site, options, text):
    real = subprocess.run(f"grep {options}", shell=True, input=text, capture_output=True, text=True)
    if real.returncode == 2:
        pytest.skip("this grep has no -P")
    site.api.answers["GET /t"] = reply(200, text.encode())
    assert site.check(block(f"$ curl $BASE/t | grep {options}\n{real.stdout}")).findings == []


SEND = block("curl $BASE/ok -X GET -d @note.json # -> 200")


@pytest.mark.parametrize(
    "page",
    [
        fence('{"a": 1}', 'json title="note.json"') + SEND,
        "Save this as `note.json`:\n\n" + fence('{"a": 1}', "json") + SEND,
        SEND + "where `note.json` contains:\n\n" + fence('{"a": 1}', "json"),
    ],
)
def test_a_block_that_is_shown_as_a_file_is_that_file(site, page):
    assert site.check(page).findings == []
    assert [each.body for each in site.api.sent()] == [b'{"a": 1}']


def test_each_command_reads_the_latest_version_of_a_file(site):
    site.check("".join(fence(n, 'json title="note.json"') + SEND for n in "12"))
    assert [each.body for each in site.api.sent()] == [b"1", b"2"]


@pytest.mark.parametrize(
    ("url", "name", "value"),
    [
        ("{{ api_url }}/ok", "{{ api_url }}", "localhost"),
        ("'{{api_url}}/ok'", "{{api_url}}", "localhost"),
        ("SEARCH_URL/ok", "SEARCH_URL", "localhost"),
        ("http://localhost/{note-id}", "{note-id}", "ok"),
        ("[CLIENT-URL]/ok", "[CLIENT-URL]", "localhost"),
    ],
)
def test_a_placeholder_in_a_url_is_neither_a_host_nor_a_glob(site, url, name, value):
    assert codes(site.check(fence(f"curl {url}"), all=True)) == ["undefined-variable"]
    assert site.list(all=True).extra["steps"][0]["needs"] == name
    assert site.check(all=True, vars={name: value}).verdict == "green"


def test_a_template_is_filled_by_its_name(site):
    page = fence("curl {{ api_url }}/ok")
    assert site.check(page, all=True, vars={"api_url": "localhost"}).verdict == "green"


def test_rdf_terms_are_no_placeholders(site):
    site.check(block('curl $BASE/ok -d "<my:a> <my:b>" # -> 404\ncurl $BASE/ok -u <user:password>'))
    assert [each.body for each in site.api.sent()] == [b"<my:a> <my:b>"]


DELETE = "curl -X DELETE $BASE/all # -> 404"


@pytest.mark.parametrize(
    ("script", "is_sent"),
    [
        ("set -e\ncurl -f $BASE/PATH", False),
        ("set -euo pipefail\ncurl -f $BASE/PATH | head -1", False),
        ("#!/bin/sh -e\nID=$(curl -f $BASE/PATH)", False),
        ("curl -f $BASE/PATH || exit 1", False),
        ("curl -f $BASE/PATH || { echo failed; exit 1; }", False),
        ("curl -f $BASE/PATH\nif [ $? -ne 0 ]; then exit 1; fi", False),
        ("curl -f $BASE/PATH\n[ $? -eq 0 ] || exit 1", False),
        ("set -e\ncurl $BASE/PATH", True),
        ("set -e\ncurl -f $BASE/PATH || true", True),
        ("set -e\nset +e\ncurl -f $BASE/PATH", True),
        ("curl $BASE/PATH || exit 1", True),
    ],
)
def test_no_request_is_sent_after_the_shell_would_have_stopped(site, script, is_sent):
    report = site.check(block(f"{script}\n{DELETE}".replace("PATH", "gone")))
    assert ("DELETE /all" in site.api.targets(), "blocked" not in codes(report)) == (is_sent,) * 2
    assert site.check(block(f"{script}\n{DELETE}".replace("PATH", "ok"))).verdict == "green"


@pytest.mark.parametrize(("start", "sent"), [("set -e", 1), ("#!/bin/bash\nset -e", 2)])
def test_an_exit_ends_the_page_unless_its_block_is_a_script(site, start, sent):
    site.check(block(f"{start}\ncurl -f $BASE/gone # -> 404") + block(DELETE))
    assert len(site.api.sent()) == sent
