"""The shell's redirects, pipes and lists around curl."""

import pytest

from tests.support.site import block, codes, reply

OK = b'{"ok": true}'


@pytest.mark.parametrize(
    ("commands", "body"),
    [
        ("echo old > f\necho new > f", b"new\n"),
        ("curl $BASE/ok > f 2>/dev/null", OK),
        ("curl -v $BASE/ok > f", OK),
        ("curl -v $BASE/ok 2>&1 > f", OK),
        ("curl -v $BASE/ok 2> 1 | tail -n 99 > f", OK),
        ("curl -v $BASE/ok | tail -n 99 > f", OK),
        ("curl -v $BASE/ok 2>&1 | grep -o 'GET /ok' > f", b"GET /ok\n"),
        ("curl $BASE/ok > g | tail > f", b""),
        ("echo one | tail > f", b"one\n"),
        ("cat < /dev/null > f", b""),
        ("cat > f <<EOF\nEOF", b""),
    ],
)
def test_a_file_holds_what_the_shell_would_put_in_it(site, commands, body):
    report = site.check(block(f"{commands}\ncurl $BASE/x --data-binary @f # -> 404"))
    assert (report.verdict, site.api.sent()[-1].body) == ("green", body)


@pytest.mark.parametrize("redirect", ["> f 2>&1", "&> f"])
def test_both_streams_may_go_to_one_file(site, redirect):
    site.check(block(f"curl -v $BASE/ok {redirect}\ncurl $BASE/x --data-binary @f # -> 404"))
    body = site.api.sent()[-1].body
    assert body.startswith(b"> GET /ok") and body.endswith(OK)


def test_what_is_piped_into_curl_is_its_body(site):
    site.check(block("printf a | cat | curl $BASE/x -d @- # -> 404"))
    assert site.api.sent()[0].body == b"a"


@pytest.mark.parametrize(
    ("commands", "code"),
    [
        ("curl $BASE/ok 0> f", "unsupported"),
        ("curl $BASE/ok 2< page.md", "unsupported"),
        ("curl $BASE/ok >&2", "unsupported"),
        ("curl $BASE/ok 2>&-", "unsupported"),
        ("echo a > f | curl $BASE/ok -d @-", "unsupported"),
        ("A=1 | curl $BASE/ok -d @-", "unsupported"),
        ("date | curl $BASE/ok -d @-", "unsupported"),
        ("curl $BASE/ok | > f", "unsupported"),
        ('OUT=\ncurl $BASE/ok > "$OUT"', "broken-command"),
        ("OUT=\ncurl $BASE/ok 2> $OUT", "broken-command"),
        ('curl $BASE/ok -d @- < ""', "broken-command"),
        ("curl $BASE/ok -d @missing", "broken-command"),
        ("curl $BASE/ok -d @../missing", "unsupported"),
        ("curl $BASE/ok -d '@~/missing'", "unsupported"),
        ("curl $BASE/ok -d @$NUL", "broken-command"),
        ("echo $NOPE > f\ncurl $BASE/ok -d @f", "undefined-variable"),
        ("echo text | jq . > f\ncurl $BASE/ok -d @f", "blocked"),
        ("A=old\nA=$(echo text | jq .)\ncurl $BASE/$A", "blocked"),
        ("A=$(< page.md | jq .)\ncurl $BASE/$A", "undefined-variable"),
    ],
)
def test_a_step_whose_input_or_output_cannot_be_had_is_not_sent(site, commands, code):
    report = site.check(block(f"{commands} # -> 200"), vars={"NUL": "a\0b"})
    assert (codes(report), site.api.sent()) == ([code], [])


def test_a_capture_that_is_not_sent_takes_the_old_value_away(site):
    page = block("A=ok\nA=$(curl --digest $BASE/ok)\ncurl $BASE/$A # -> 200")
    assert (codes(site.check(page)), site.api.sent()) == (["unsupported", "blocked"], [])


def test_curl_that_gives_up_is_red_and_captures_nothing(site):
    site.api.answers["GET /loop"] = reply(302, Location="/loop")
    command = "curl -L --max-redirs 1 -w ok $BASE/loop"
    assert codes(site.check(block(f"{command} # -> 302"))) == ["broken-command"]
    assert codes(site.check(block(f"A=$({command}) # -> 302\ncurl $BASE/$A"))) == ["blocked"]


@pytest.mark.parametrize(
    ("skipped", "use", "code"),
    [
        ("A=new", "$A", "blocked"),
        ("A=$(curl $BASE/ok)", "$A", "blocked"),
        ("A=$(echo 1 | jq .)", "$A", "blocked"),
        ("sleep 0\ncd sub\necho new > f", "@f", "blocked"),
        ("A=$(date)", "$A", "undefined-variable"),
        ("sed -i s,o,n, f", "@f", "unsupported"),
    ],
)
def test_what_a_skipped_block_would_have_set_has_no_value(site, skipped, use, code):
    page = block("A=old\necho old > f") + block(skipped, options='skip="later"')
    report = site.check(page + block(f"curl $BASE/x -d {use} # -> 404"))
    assert (codes(report), site.api.sent()) == ([code], [])


def test_a_value_that_is_replaced_no_longer_counts_against_the_limit(site, monkeypatch):
    monkeypatch.setattr("truegreen.docs.session.store.MAX_HELD", 500)
    page = block(f"A={'a' * 100}\n" * 10 + "curl $BASE/x -d $A # -> 404")
    assert site.check(page).verdict == "green"
