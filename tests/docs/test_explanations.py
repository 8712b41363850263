"""What a finding about a step tells its reader."""

import pytest

from tests.support.site import block, reply


def finding_for(site, page, answer, **overrides):
    site.api.answers["GET /n"] = answer if hasattr(answer, "status") else reply(200, answer)
    [finding] = site.check(page, **overrides).findings
    return finding


def details_of(finding):
    return {each.title: each.text for each in finding.details}


@pytest.mark.parametrize(
    ("shown", "live", "said"),
    [
        ('{"n": 1}', b"", "the output is empty"),
        ('{"n": 1}', b"<html>", "the output is not JSON"),
        ("hello", b"bye", "the output is different text"),
        ('{"a b": 1}', {"a b": 2}, "$['a b'] is shown as 1, observed 2"),
        ("[1]", {}, "$ is shown as an array, observed an object"),
        ("[1, 2, 3, 4, 5]", [0] * 5, "observed 0; and 2 more"),
        ("[1]\n[2]", b"[0]\n[0]", "$[1][0] is shown as 2, observed 0"),
        ("[1]\n[2]", b"[1]\n[0]", "$[1][0] is shown as 2, observed 0"),
        ('{"password": 1}', {"password": 2}, "$.password is shown as 1, observed *** (a number)"),
        ("[1]\n[2]", b"{}\n[2]", "$ is shown as an array, observed an object"),
        ("[1]\n[2]", b"[1]", "$[1] is shown, but not in the response"),
    ],
)
def test_a_mismatch_says_where_and_how(site, shown, live, said):
    assert finding_for(site, block(f"$ curl $BASE/n\n{shown}"), live).message.endswith(said)


def test_a_filter_that_fails_is_named_as_the_cause(site):
    finding = finding_for(site, block("curl $BASE/n | jq .n", '{"a": 1}'), b"<html>")
    assert finding.message.startswith("the filter fails")
    assert finding.source == "curl $BASE/n | jq .n"


def test_text_gets_a_diff_and_what_is_no_json_is_shown_whole(site):
    text = details_of(finding_for(site, block("$ curl $BASE/n\nhello"), b"bye"))
    assert (text["diff"], list(text)) == ("-hello\n+bye", ["request", "diff"])
    html = details_of(finding_for(site, block("curl $BASE/n", "{}"), b"<html>"))
    assert (html["response"], list(html)) == ("200\n\n<html>", ["request", "response"])


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        (reply(302, Location="/a", X_Served_By="b"), "302\nlocation: /a"),
        (reply(404, b"a\0b"), "404\n\n(3 bytes, not text)"),
    ],
)
def test_a_response_is_shown_without_what_would_be_noise(site, answer, shown):
    finding = finding_for(site, block("curl $BASE/n # -> 200"), answer)
    assert details_of(finding)["response"] == shown


def test_a_header_that_is_gone_is_named_beside_all_the_live_ones(site):
    page = block("curl -i $BASE/n", "HTTP/1.1 200 OK\nX-Old: 1", language="http")
    finding = finding_for(site, page, reply(200, X_New="1"))
    assert finding.message == "X-Old is shown, but not in the response"
    assert "x-new: 1" in details_of(finding)["response"]


@pytest.mark.parametrize(
    ("status", "body", "is_named"),
    [(400, b"Invalid host header", True), (400, b"no", False), (404, b"DisallowedHost", False)],
)
def test_only_a_refusal_of_the_host_points_to_the_allowed_hosts(site, status, body, is_named):
    finding = finding_for(site, block("curl $BASE/n # -> 200"), reply(status, body))
    assert ("allowed hosts" in finding.fix) == is_named


def test_a_500_comes_with_the_traceback_or_else_the_log(site):
    site.project.write(
        "web.py",
        """
        import sys

        def app(environ, start_response):
            if environ["PATH_INFO"] == "/boom":
                raise ValueError("the planted bug")
            print("the log", file=sys.stderr)
            start_response(environ["PATH_INFO"][1:] + " X", [])
            return []
        """,
    )
    page = block("curl $BASE/boom # -> 200\ncurl $BASE/500\ncurl $BASE/404")
    findings = site.check(page, url=None, app="web:app").findings
    crash, logged, missing = (details_of(each).get("target's output") for each in findings)
    assert ("the planted bug" in crash, logged, missing) == (True, "the log", None)


@pytest.mark.parametrize(
    ("commands", "fix"),
    [
        ("curl $BASE/$KEY", 'KEY = "..."'),
        ("curl $BASE/<your-key>", '"<your-key>" = "..."'),
        ("A=$KEY\ncurl $BASE/$A", ' KEY = "..."'),
        ("A=<your-key>\ncurl $BASE/$A", ' A = "..."'),
    ],
)
def test_a_missing_value_comes_with_the_line_that_gives_it(site, commands, fix):
    finding = finding_for(site, block(f"{commands} # -> 200"), {})
    assert finding.fix.endswith(fix)
    assert finding.source.startswith("curl $BASE/")


def test_only_an_unmarked_step_that_is_unsupported_is_offered_exclude(site):
    page = block("curl --digest $BASE/ok # -> 200")
    page += "```sh\ncurl --digest $BASE/ok\ncurl POST $BASE/ok\n```\n"
    findings = site.check(page, all=True).findings
    assert ['exclude = ["page.md"]' in (each.fix or "") for each in findings] == [0, 1, 0]


@pytest.mark.parametrize(
    ("commands", "notes"),
    [
        ("A=$(curl $BASE/empty) # -> 200", ["the pipeline gives nothing"]),
        ("curl $BASE/ok | jq .renamed # -> 200", ["the pipeline gives null"]),
        ("A=$(curl $BASE/empty -w x | jq .) # -> 200", ["the filter fails on the response"]),
        ("curl $BASE/empty # -> 200", []),
        ("$ curl $BASE/ok | jq .renamed\nnull", []),
    ],
)
def test_a_pipeline_that_gives_nothing_is_noted_unless_the_page_shows_that(site, commands, notes):
    site.api.answers["GET /empty"] = reply(200)
    report = site.check(block(commands))
    assert report.verdict == "green"
    assert [each.message.partition(":")[0] for each in report.findings] == notes


def test_a_transcript_has_each_exchange_and_its_outcome(site):
    report = site.check(block("curl $BASE/ok # -> 200\ncurl $BASE/ok # -> 201"), transcript=True)
    passed, failed = report.extra["recipes"]
    assert (passed["outcome"], failed["outcome"]) == ("pass", "fail")
    assert passed["request"].startswith("GET /ok\n")
    assert passed["response"].endswith('{"ok": true}')


def test_before_page_that_does_not_end_is_stopped_at_the_timeout(site):
    page = block("curl $BASE/n # -> 200")
    finding = finding_for(site, page, {}, before_page="sleep 600", timeout="200ms")
    assert (finding.code, "within 0.2s" in finding.message) == ("before-page-failed", True)
    assert "code 4" in finding_for(site, page, {}, before_page="exit 4").message
