import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.site import block, codes, reply
from truegreen.docs.responses.loose_json import read_values

A, B, C = (f"{digit * 8}-0000-4000-8000-123456789abc" for digit in "abc")
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"


def holds(site, shown, live, options="", status=200):
    site.api.answers["GET /n"] = reply(status, live)
    report = site.check(block("curl $BASE/n", shown, options))
    assert codes(report) in ([], ["body-mismatch"], ["unexpected-status"])
    return report.verdict == "green"


@pytest.mark.parametrize(
    ("shown", "live", "other"),
    [
        ('{"a": 1}', {"a": 1.0, "b": 2}, {"a": 2}),
        ('{"a": 1}', {"a": 1}, {"a": True}),
        ('{"a": false}', {"a": False}, {"a": 0}),
        ('{"a": "1"}', {"a": "1"}, {"a": 1}),
        ('{"a": null}', {"a": None}, {}),
        ('{"a": {"b": []}}', {"a": {"b": []}}, {"a": {"b": [1]}}),
        ('{"a": 12345678901234567890}', {"a": 12345678901234567890}, {"a": 12345678901234567891}),
        ("[1, 2]", [1, 2], [2, 1]),
        ("[1, 2]", [1, 2], [1, 2, 3]),
        ("[1, 2]", [1, 2], [1]),
        ("[1, ...]", [1, 2, 3], [2, 1]),
        ("[1, ..., 1]", [1, 1], [1]),
        ("[..., 3]", [1, 2, 3], [3, 2]),
        (
            '[…, {"a": 2}, {"a": 3}, "..."]',
            [{"a": 2}, {"a": 1}, {"a": 2}, {"a": 3}],
            [{"a": 3}, {"a": 2}],
        ),
        ("[..., 1, ..., 2, ...]", [0, 1, 0, 2], [2, 1]),
        ('["…", 3]', [1, 2, 3], [3, 2]),
        ('{"a": "..."}', {"a": "text"}, {"b": "text"}),
        ('{"a": "1a2b3c..."}', {"a": B}, {"a": "no hash"}),
        ('{"a": "...a...b"}', {"a": "ab"}, {"a": "b"}),
        ('{"hint": "run curl -s localhost/n"}', {"hint": "run curl -s localhost/n"}, {"hint": ""}),
        ('{"a": ...}', {"a": [1]}, {"b": 1}),
        ('{"a": "..."}', {"a": 1}, {}),
        ('{"a": {...}, "b": [...]}', {"a": {"x": 1}, "b": []}, {"a": [], "b": []}),
        ('{"a": "one ... four"}', {"a": "one two four"}, {"a": "one two five"}),
        ('{"a": "ab...bc"}', {"a": "abbc"}, {"a": "abc"}),
        ('{"a": "x...y...z"}', {"a": "x1y2z"}, {"a": "x12z"}),
        ('{\n"a": 1, // why\n/* b */ "b": 2,\n...\n}', {"a": 1, "b": 2}, {"a": 1, "b": 3}),
        ('{"a": 1}\n{"a": 2}', b'{"a":1}\n{"a":2}\n', b'{"a":1}\n'),
        ('{"a": 1}\n...', b'data: {"a":1}\n\ndata: {"a":2}\n\n', b'data: {"a":2}\n\n'),
        ('{"a": 1}', {"a": 1}, b'{"a":1}{"a":1}'),
        ("{}", {"a": 1}, b"<html>"),
        ("{...}", {}, b""),
        (f'{{"a": "{A}"}}', {"a": B}, {"a": "a" * 36}),
        (f'{{"a": "see /n/{A}."}}', {"a": f"see /n/{B}."}, {"a": f"see /m/{B}."}),
        (f'{{"a": "{A}", "b": "{A}"}}', {"a": B, "b": B}, {"a": B, "b": C}),
        (
            '{"a": "2020-01-01T00:00:00Z"}',
            {"a": "2026-05-06T07:08:09.1+02:00"},
            {"a": "2026-05-06"},
        ),
        (
            '{"a": "2020-01-01T00:00:00Z", "b": "2020-01-01T00:00:00Z"}',
            {"a": "2026-01-01T00:00:00Z", "b": "2027-01-01T00:00:00Z"},
            {"a": 1, "b": 2},
        ),
        (f'{{"a": "{JWT}"}}', {"a": JWT.replace("c2l", "xyz")}, {"a": "nope"}),
        ('{"a": "0123456789abcdef"}', {"a": "f" * 16}, {"a": "f" * 15}),
        ('{"a": "0123456789abcde"}', {"a": "0123456789abcde"}, {"a": "f" * 15}),
        ('{"id": 1}', {"id": 7}, {"id": "7"}),
        ('{"user_id": "u1"}', {"user_id": "u2"}, {"user_id": ""}),
        (f'{{"id": "{A}"}}', {"id": B}, {"id": "7"}),
        ('{"id": 1, "paid": 1}', {"id": 2, "paid": 1}, {"id": 2, "paid": 2}),
        ('{"url": "/n/1", "id": 1}', {"url": "/n/7", "id": 7}, {"url": "/n/8", "id": 7}),
        ('{"id": 1, "owner": {"id": 1}}', {"id": 2, "owner": {"id": 3}}, {"id": 2, "owner": None}),
    ],
)
def test_subset(site, shown, live, other):
    assert holds(site, shown, live)
    assert not holds(site, shown, other)


@pytest.mark.parametrize(
    ("options", "shown", "live", "other"),
    [
        ("match=exact", '{"a": 1}', {"a": 1}, {"a": 1, "b": 2}),
        ("match=exact", '{"a": 1, ...}', {"a": 1, "b": 2}, {"a": 2}),
        ("match=exact", f'{{"id": 1, "a": "{A}"}}', {"id": 1, "a": A}, {"id": 1, "a": B}),
        ("match=exact", '{"id": 1}', {"id": 1}, {"id": 2}),
        ("match=shape", '[{"a": 1}]', [{"a": 2}, {"a": 3}], [{"a": 2}, {"a": "3"}]),
        ("match=shape", '[1, "a"]', ["b", "c", 2], []),
        ("ignore=a", '{"x": {"a": 1}}', {"x": {"a": 2}}, {"x": {"a": "2"}}),
        ("ignore=a", '{"a": [1]}', {"a": []}, {}),
        (
            "ignore=x.a",
            '{"x": [{"a": 1}], "a": 1}',
            {"x": [{"a": 2}], "a": 1},
            {"x": [{"a": 2}], "a": 2},
        ),
        ("ignore=$.x[0]", '{"x": [1, 1]}', {"x": [2, 1]}, {"x": [1, 2]}),
        (
            "ignore=x[*].a",
            '{"x": [{"a": 1, "b": 1}]}',
            {"x": [{"a": 2, "b": 1}]},
            {"x": [{"a": 1, "b": 2}]},
        ),
        (
            "unordered=a",
            '{"a": [1, 2], "b": [1, 2]}',
            {"a": [2, 1], "b": [1, 2]},
            {"a": [1, 2], "b": [2, 1]},
        ),
        ("unordered", "[1, 1, 2]", [2, 1, 1], [2, 2, 1]),
        ("unordered", "[1, 2]", [2, 1], [2, 1, 3]),
        ("unordered", "[1, 2, ...]", [3, 2, 1], [2]),
        ("unordered", '[{}, {"a": 1}]', [{"a": 1}, {"a": 2}], [{"a": 3}, {"a": 2}]),
        (
            "unordered",
            '[{"a": 1}, {}, {"a": 1}]',
            [{"a": 1}, {"a": 2}, {"a": 1}],
            [{"a": 1}, {}, {}],
        ),
        ("carry=refs", '{"refs": ["a"]}', {"refs": ["b"]}, {"refs": [1]}),
        ("carry=slug", '{"slug": "a"}', {"slug": "b"}, {"slug": None}),
    ],
)
def test_options(site, options, shown, live, other):
    assert holds(site, shown, live, options)
    assert not holds(site, shown, other, options)


@pytest.mark.parametrize(
    ("shown", "status", "is_excused"),
    [
        ('{"error": "gone"}', 404, True),
        ('{"error": "gone"}', 302, True),
        ('{"error": "gone"}', 500, False),
        ('{"error": "other"}', 404, False),
        ('{"error": ..., "id": 1, "none": null}', 404, False),
        ("{...}", 404, False),
    ],
)
def test_only_a_literal_excuses_an_error_and_never_a_5xx(site, shown, status, is_excused):
    assert holds(site, shown, {"error": "gone", "id": 2, "none": None}, status=status) == is_excused


@pytest.mark.parametrize("options", ["match=shape", "unordered"])
def test_nested_arrays_are_not_tried_again_at_each_depth(site, options):
    shown = "[0, " * 60 + "1" + "]" * 60
    assert not holds(site, shown, json.loads(shown.replace("1", '"1"')), options)


def test_an_error_before_the_last_url_is_not_hidden(site):
    assert codes(site.check(block("curl $BASE/a $BASE/ok # -> 200"))) == ["unexpected-status"]


@pytest.mark.parametrize(
    ("request_", "shown", "live"),
    [
        (f"$BASE/n/{A}", {"id": A}, {"id": B}),
        ("$BASE/n/1", {"id": 1}, {"id": 2}),
        ("$BASE/n/1", {"data": {"id": 1}}, {"data": {"id": 2}}),
        ("$BASE/n/abc", {"id": "abc"}, {"id": "xyz"}),
        ("$BASE/n -d '{\"user_id\": 5}'", {"user_id": 5}, {"user_id": 6}),
        ('$BASE/n -d \'{"id": "my note"}\'', {"id": "my note"}, {"id": "other"}),
        (
            "$BASE/n -d at=2020-01-01T00:00:00Z",
            {"at": "2020-01-01T00:00:00Z"},
            {"at": "2021-01-01T00:00:00Z"},
        ),
        (
            "$BASE/n -d at=2020-01-01T00%3A00%3A00Z",
            {"at": "2020-01-01T00:00:00Z"},
            {"at": "2021-01-01T00:00:00Z"},
        ),
    ],
)
def test_a_value_that_the_page_sent_must_come_back(site, request_, shown, live):
    site.api.answer = lambda _: reply(200, live)
    assert codes(site.check(block(f"curl {request_}", json.dumps(shown)))) == ["body-mismatch"]
    site.api.answer = lambda _: reply(200, shown)
    assert site.check().verdict == "green"


def test_pasted_ids_carry_over_and_stay_bound(site):
    site.api.answers |= {
        "POST /notes": reply(201, {"id": B}),
        f"GET /notes/{B}": [reply(200, {"id": B}), reply(200, {"id": C})],
    }
    fetch = block(f"curl $BASE/notes/{A}", f'{{"id": "{A}"}}')
    page = block("curl -X POST $BASE/notes", f'{{"id": "{A}"}}') + fetch + fetch
    page += block(f"""curl "$BASE/x?a={A}&b=x{A}" -d '{{"ref":"{A}"}}' # -> 404""")
    assert [(each.code, each.line) for each in site.check(page).findings] == [("body-mismatch", 21)]
    last = site.api.sent()[-1]
    assert (last.target, last.body) == (f"/x?a={B}&b=x{A}", f'{{"ref":"{B}"}}'.encode())


def test_a_small_integer_carries_only_within_its_collection(site):
    site.api.answers["POST /categories"] = reply(201, {"id": 7})
    page = block("""curl $BASE/categories -d '{"size": 1}'""", '{"id": 1}')
    page += block(
        """curl "$BASE/categories/1/users/1?page=1" -d '{"size": 1, "category_id": 1}' # -> 404"""
    )
    assert site.check(page).verdict == "green"
    last = site.api.sent()[-1]
    assert (last.target, last.body) == (
        "/categories/7/users/1?page=1",
        b'{"size": 1, "category_id": 7}',
    )


def test_a_number_in_location_is_an_id(site):
    site.api.answers["POST /notes"] = reply(201, Location="/notes/7")
    page = block("curl -i -X POST $BASE/notes", "HTTP/1.1 201 Created\nLocation: /notes/1")
    page = page.replace("json", "http")
    assert site.check(page + block("curl $BASE/notes/1 # -> 404")).verdict == "green"
    assert site.api.targets()[-1] == "GET /notes/7"
    assert codes(site.check(page.replace("/notes/1", "/users/1"))) == ["header-mismatch"]


def test_events_are_compared_with_their_names(site):
    site.api.answers["GET /n"] = reply(200, b'event: a\ndata: {"n":"b c"}\n\n')
    page = block("curl $BASE/n", 'event: a\ndata: {"n": "b c"}', language="")
    assert site.check(page).verdict == "green"
    assert site.check(page.replace("b c", "bc")).verdict == "red"
    assert site.check(page.replace(": a", ": z")).verdict == "red"


def test_a_captured_id_is_live_already(site):
    site.api.answers["POST /notes"] = [reply(201, {"id": 7}), reply(201, {"id": 1})]
    page = block("curl -X POST $BASE/notes", '{"id": 1}')
    site.check(
        page + block("ID=$(curl -X POST $BASE/notes | jq .id)\ncurl $BASE/notes/$ID # -> 404")
    )
    assert site.api.targets()[-1] == "GET /notes/1"


def test_two_steps_that_show_one_sample_time_do_not_bind_it(site):
    site.api.answers["GET /n"] = [
        reply(200, {"id": A, "at": f"202{n}-01-01T00:00:00Z"}) for n in (6, 7)
    ]
    page = block("curl $BASE/n", f'{{"id": "{A}", "at": "2020-01-01T00:00:00Z"}}') * 2
    assert site.check(page + block("curl $BASE/ok?t=2020-01-01T00:00:00Z # -> 200")).findings == []
    assert site.api.targets()[-1] == "GET /ok?t=2020-01-01T00:00:00Z"


def test_urls_match_whichever_port_the_target_got(site):
    live = {"next": f"{site.api.url}/n?page=2"}
    assert holds(site, '{"next": "http://localhost:8000/n?page=2"}', live)
    assert holds(site, '{"next": "$BASE/n?page=2"}', live)
    assert not holds(site, '{"next": "http://localhost:8000/n?page=3"}', live)
    assert not holds(site, '{"next": "https://cdn.acme.dev/n?page=2"}', live)
    assert not holds(site, '{"next": "http://localhost:8000/n"}', {"next": "http://localhost:1/n"})


@pytest.mark.parametrize(
    "page",
    [
        block('curl $BASE/n\n{"n": 1}'),
        block('curl $BASE/n\n\nResponse:\n{\n  "n": 1\n}\n\n# next'),
        block('curl $BASE/n\n# Response:\n# {\n#   "n": 1\n# }'),
        block('curl $BASE/n # => {"n": 1}'),
        block('curl $BASE/n # -> 200 {"n": 1}'),
        block('$ curl $BASE/n \\\n>   -s\n{"n": 1}'),
        block("$ curl $BASE/n | jq .n\n1"),
        block("$ curl -i $BASE/n | grep -i '^x-n:'\nX-N: 1"),
        block(
            '$ curl -i $BASE/n | tail -n 1 | python3 -m json.tool | head -2\n{\n  "n": 1'
        ).replace("{\n", "...\n"),
        block('curl $BASE/n | jq "{m: .n}"', '{"m": 1}'),
        block("N=$(curl $BASE/n | jq .n)", '{"n": 1}'),
        block("curl -o out.json $BASE/n", '{"n": 1}'),
        block("curl -w '\\n%{http_code}' $BASE/n", '{"n": 1}'),
        block("curl -i $BASE/n", '{"n": 1}', language=""),
        block(
            "curl $BASE/n",
            'HTTP/1.1 200 Fine\nDate: never\nContent-Length: 9\n\n{"n": 1}',
            language="http",
        ),
        block(
            "curl -I -X GET $BASE/n",
            "HTTP/2 200\ncontent-type: application/json\n...\nx-n: 1",
            language="",
        ).replace("-I -X GET", "-i"),
        block("curl $BASE/n", "HTTP/1.1 200 OK", language="http") + '```json\n{"n": 1}\n```\n',
        block(
            "$ curl -v $BASE/n\n*   Trying 127.0.0.1...\n> GET /n HTTP/1.1\n>\n< HTTP/1.1 200 OK\n<"
            ' Server: x\n<\n* Connection #0 left intact\n{"n": 1}'
        ),
        block("curl $BASE/n") + 'If the request succeeds:\n\n```json\n{"n": 1}\n```\n',
        block("curl $BASE/n")
        + '```python\nget("/n")\n```\n\nResponse:\n\n```json\n{"n": 1}\n```\n',
        block("curl $BASE/n")
        + '```go\nGet("/n")\n```\n\n```json title="Response"\n{"n": 1}\n```\n',
        block("curl $BASE/n") + '### Response\n\n#### 200 OK\n\n```json\n{"n": 1}\n```\n',
        block("curl $BASE/n")
        + '**Response**\n\nStatus: 200\n\nIn full:\n\n```json\n{"n": 1}\n```\n',
        block('curl $BASE/n\n#> {"n": 1}'),
        block('curl $BASE/n | jq "[.n]" # [1]'),
        block('curl $BASE/n\nsleep 0\n{"n": 1}'),
        block("curl $BASE/n", '{"n": 1}', "response=text", "yaml"),
        block("$ curl -i $BASE/n\nHTTP/1.1 200 OK\n\n...1}"),
        block("$ curl -w ' %{http_code}' $BASE/n\n...1}"),
        block('$ curl $BASE/n\n{"n": 1}%'),
        block("curl $BASE/n", 'HTTP 200 OK\n\n{"n": 1}', language=""),
        block("curl $BASE/n | jq .n", "1", language=""),
        block("curl $BASE/n") + 'The request returns the config:\n\n```json\n{"n": 1}\n```\n',
        block("curl $BASE/n") + '#### Response\n\nIn full.\n\n```json\n{"n": 1}\n```\n',
        block("curl $BASE/n\ncurl $BASE/ok", '{"n": 1}\n{"ok": true}'),
        block("curl $BASE/ok\ncurl $BASE/n", '{"n": 1}'),
        block(
            "curl -i $BASE/n\ncurl -i $BASE/a",
            'HTTP/1.1 200 OK\n\n{"n": 1}\nHTTP/1.1 404 Not Found',
            language="",
        ),
        block("curl $BASE/n | jq .n", "1", "response=text", "text"),
    ],
)
def test_each_way_of_showing_a_response_is_compared(site, page):
    site.api.answers["GET /n"] = reply(200, {"n": 1}, X_N="1")
    assert site.check(page).findings == []
    site.api.answers["GET /n"] = reply(200, {"n": 2}, X_N="2")
    assert codes(site.check()) in (["body-mismatch"], ["header-mismatch"])


@pytest.mark.parametrize(
    "after",
    [
        'Save this as `config.json`:\n\n```json\n{"n": 1}\n```',
        'The request body:\n\n```json\n{"n": 1}\n```',
        'To get a shorter response, send this:\n\n```json\n{"n": 1}\n```',
        '```json title="settings.json"\n{"n": 1}\n```',
        'The stored object looks like this:\n\n```json\n{"n": 1}\n```',
        'The upstream service receives:\n\n```json\n{"n": 1}\n```',
    ],
)
def test_what_is_plainly_not_the_response_is_noted(site, after):
    report = site.check(block("curl $BASE/ok # -> 200") + after + "\n")
    assert (report.verdict, codes(report, "note")) == ("green", ["response-not-compared"])


@pytest.mark.parametrize(
    "after",
    [
        'One.\n\nTwo.\n\n```json\n{"n": 1}\n```',
        "```text\npong\n```",
        '```python\nget("/n")\n```\n\n```json\n{"n": 1}\n```',
        "Response:\n\n```js\n{ n: 1 }\n```",
        '### Svar\n\n```json\n{"n": 1}\n```',
    ],
)
def test_what_may_be_the_response_and_is_not_compared_is_unmeasured(site, after):
    report = site.check(block("curl $BASE/ok # -> 200") + after + "\n")
    assert (report.verdict, codes(report)) == ("unmeasured", ["response-not-compared"])
    settled = block("curl $BASE/ok # -> 200", options="response=none") + after + "\n"
    assert site.check(settled).findings == []


def test_a_new_section_is_not_the_response(site):
    assert (
        site.check(
            block("curl $BASE/ok # -> 200") + '## Types\n\n```json\n{"n": 1}\n```\n'
        ).findings
        == []
    )


@pytest.mark.parametrize(
    "shown",
    [
        '{"ok": true',
        '{"ok": yes}',
        '{"ok": true "a": 1}',
        "{ok: true}",
        '{"ok": true} and so on',
        "[" * 200 + "]" * 200,
    ],
)
def test_a_response_that_cannot_be_read_is_red(site, shown):
    assert codes(site.check(block("curl $BASE/ok # -> 200", shown))) == ["unreadable-response"]


@pytest.mark.parametrize(
    ("head", "code"),
    [
        ("HTTP/1.1 201 Created", "status-mismatch"),
        ("HTTP/1.1 200 OK\nX-Gone: 1", "header-mismatch"),
        ("HTTP/1.1 200 OK\nContent-Type: text/html", "header-mismatch"),
        ("HTTP/1.1 200 OK\nContent-Type: application/json; charset=latin-1", "header-mismatch"),
        ("HTTP/1.1 302 Found\nLocation: /a\n\nHTTP/1.1 200 OK", "status-mismatch"),
    ],
)
def test_a_shown_head_is_a_claim(site, head, code):
    assert codes(site.check(block("curl -i $BASE/ok", head, language="http"))) == [code]


def test_a_status_line_excuses_a_5xx_and_a_redirect_is_shown_hop_by_hop(site):
    site.api.answers |= {"GET /down": reply(503), "GET /old": reply(301, Location="/ok")}
    page = block("curl -i $BASE/down", "HTTP/1.1 503 Unavailable", language="http")
    page += block(
        "curl -iL $BASE/old",
        'HTTP/1.1 301 Moved\nLocation: /ok\n\nHTTP/1.1 200 OK\n\n{"ok": true}',
        language="http",
    )
    assert site.check(page).verdict == "green"


def test_a_compressed_body_is_compared_as_curl_prints_it(site):
    site.api.answers["GET /n"] = reply(200, gzip.compress(b'{"n": 1}'), Content_Encoding="gzip")
    assert site.check(block("curl --compressed $BASE/n", '{"n": 1}')).verdict == "green"


def test_a_filter_that_fails_for_the_reader_is_red(site):
    assert codes(site.check(block("curl -i $BASE/ok | jq . # -> 200"))) == ["broken-command"]


def test_fail_if_catches_an_error_inside_a_200(site):
    site.api.answers |= {"GET /q": reply(200, {"errors": ["no"]}), "GET /list": reply(200, [1])}
    assert codes(site.check(block("curl $BASE/q # -> 200"), fail_if=".errors")) == ["error-in-body"]
    documented = block("curl $BASE/q", '{"errors": ["no"]}') + block(
        "curl $BASE/list $BASE/ok # -> 200"
    )
    assert site.check(documented, fail_if=".errors").verdict == "green"
    assert site.check(fail_if=".errors |").verdict == "refused"


def test_a_mismatch_gives_the_path_the_request_and_a_diff(site):
    site.api.answers["GET /n"] = reply(200, {"items": [{"name": "a", "size": 2}]})
    [finding] = site.check(
        block("curl $BASE/n", '{\n  "items": [{\n    "title": "a",\n    "size": 1\n  }]\n}')
    ).findings
    assert (
        finding.message
        == "$.items[0].title is shown, but not in the response; $.items[0].size is shown as 1, "
        "observed 2; $.items[0].name is in the response, but not shown"
    )
    details = {each.title: each.text for each in finding.details}
    assert details["request"].startswith("GET /n\n")
    assert '-    "size": 1\n+    "size": 2,\n+    "name": "a"' in details["diff"]


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(st.text().filter(lambda key: key not in ("...", "…")), inner)
    ),
    max_leaves=12,
)


@given(JSON, st.sampled_from([None, 0, 2]))
def test_loose_json_reads_all_json_as_json_does(value, indent):
    root, error = read_values(json.dumps(value, indent=indent))
    assert (root.value, error) == ([value], None)


@pytest.mark.parametrize("options", ["ignore=X-N", "match=shape"])
def test_a_header_whose_value_is_not_compared_still_has_to_be_there(site, options):
    page = block("curl -i $BASE/n", "HTTP/1.1 200 OK\nX-N: 1", options, "http")
    site.api.answers["GET /n"] = [reply(200, X_N="2"), reply(200)]
    assert [site.check(page).verdict for _ in range(2)] == ["green", "red"]


def test_fail_if_is_for_answers_that_pass_for_a_success(site):
    site.api.answers |= {
        "GET /bad": reply(400, {"errors": [1]}),
        "GET /q": reply(200, {"errors": [1], "n": 1}),
    }
    assert site.check(block("curl $BASE/bad # -> 400"), fail_if=".errors").verdict == "green"
    assert codes(site.check(block("curl $BASE/q", '{"n": 1}'), fail_if=".errors")) == [
        "error-in-body"
    ]


def test_a_claimed_error_may_be_meant_for_every_url(site):
    assert site.check(block("curl $BASE/a $BASE/b # -> 404")).verdict == "green"


def test_a_shown_url_stands_for_its_own_service_only(site):
    site.api.answers["GET /n"] = reply(200, {"url": f"{site.api.url}/n"})
    page = block("curl $BASE/n", '{"url": "http://api.example.com/n"}')
    assert site.check(page).verdict == "green"
    services = {"other": {"serve": "exit 1", "hosts": ["api.example.com:80"]}}
    assert site.check(page, services=services).verdict == "red"


@pytest.mark.parametrize(
    ("shown", "live", "pasted", "sent"),
    [
        ('{"created": {"id": 1}}', {"created": {"id": 7}}, "/notes/1", "/notes/7"),
        ('{"a": {"b": {"id": 1}}}', {"a": {"b": {"id": 7}}}, "/notes/1", "/notes/1"),
        ('{"number": 1}', {"number": 7}, "/notes/1", "/notes/7"),
        ('{"id": 100000}', {"id": 7}, "/n?after=100000", "/n?after=7"),
        ('{"id": 99999}', {"id": 7}, "/n?after=99999", "/n?after=99999"),
        ('{"id": "a1"}', {"id": "b2"}, "/n/a1.json?a1=a1x", "/n/b2.json?a1=a1x"),
    ],
)
def test_where_an_id_is_carried_to(site, shown, live, pasted, sent):
    site.api.answers["POST /notes"] = reply(201, live)
    site.check(
        block("curl -X POST $BASE/notes", shown, "carry=number")
        + block(f'curl "$BASE{pasted}" # -> 404')
    )
    assert site.api.targets()[-1] == f"GET {sent}"


def test_the_next_recipe_is_never_taken_for_a_response(site):
    page = "```\ncurl $BASE/ok\n```\n\n```\ncurl $BASE/gone\n```\n"
    assert codes(site.check(page, all=True, pages=[{"glob": "*", "response": "text"}])) == [
        "unexpected-status"
    ]


def test_only_the_very_next_block_is_taken_as_text(site):
    page = (
        block("curl $BASE/ok # -> 200", options="response=text")
        + "```\n```\n\nOutput:\n\n```\nother\n```\n"
    )
    assert codes(site.check(page)) == ["response-not-compared"]
    page = block("curl $BASE/ok | jq . # -> 200", "some words", language="")
    assert codes(site.check(page)) == ["response-not-compared"]


GREEN, BODY, UNREADABLE = [], ["body-mismatch"], ["unreadable-response"]
METER = "  % Total    % Received % Xferd  Average Speed   Time    Time     Time  Current"


@pytest.mark.parametrize(
    ("options", "shown", "live", "other"),
    [
        ("", "[1],\n[2]", b"[1]\n[2]", b"[1]"),
        ("", '{"a": 1}', b'data: {"a":1}\n\ndata: [DONE]\n\n', b"data: [DONE]\n\n"),
        ("", "...", [], b""),
        ("", '{"a": 0.12...}', {"a": 0.1234}, {}),
        ("", '{"a": 0.5,}', {"a": 0.5}, {"a": 0.25}),
        ("", "[1...]", [1, 2], [2]),
        ("", '{"a": 1 ...}', {"a": 1, "b": 2}, {"a": 2}),
        ("", '{... "a": 1}', {"a": 1, "b": 2}, {"a": 2}),
        ("", '{"a": 1, "...": "..."}', {"a": 1}, {"a": 2}),
        ("", '{"a": 1, ...: {...}}', {"a": 1}, {"a": 2}),
        ("", '{"a": 1, [...]}', {"a": 1}, {"a": 2}),
        ("", f"[\n{' ' * 20}12345678 // bytes\n]", [12345678], []),
        ("", '{"at": "2020-01-01T..."}', {"at": "2020-01-01T00:00:00Z"}, {"at": "2021-01-01T"}),
        ("", '{"id": ""}', {"id": ""}, {"id": "a"}),
        ("", '[{"id": "a..."}, {"id": "a..."}]', [{"id": "a1"}, {"id": "a2"}], [{"id": ""}] * 2),
        ("", '{"id": "***"}', {"id": "a"}, {"id": ""}),
        ("match=shape", "[1, ...]", [2, 3], [2, "a"]),
        ("unordered", "[1, 2, ...]", [2, 1], [2]),
        ("carry=slug", "1", 1, 2),
        ("carry=$[*]", "[1]", [2], ["2"]),
        ("ignore=$ref", '{"$ref": 1, "ref": 1}', {"$ref": 2, "ref": 1}, {"$ref": 1, "ref": 2}),
    ],
)
def test_looser_ways_of_writing_json(site, options, shown, live, other):
    assert holds(site, shown, live, options)
    assert not holds(site, shown, other, options)


@pytest.mark.parametrize(
    ("shown", "language", "expected", "notes"),
    [
        ('{"ok" true}', "json", UNREADABLE, 0),
        ("{1: true}", "json", UNREADABLE, 0),
        ('{["ok"]: true}', "json", UNREADABLE, 0),
        ('{"ok": yes}', "", UNREADABLE, 0),
        ('{\n  "ok": yes\n}', "", UNREADABLE, 0),
        ('{"ok": true} and so on', "", UNREADABLE, 0),
        ('{"ok": true}\n}', "", UNREADABLE, 0),
        ('{"ok": true}\nand so on', "json", UNREADABLE, 0),
        ('{"ok": true}\nand so on', "", GREEN, 1),
        ('{"ok": false}\nand so on', "", BODY, 1),
        ("In the log:\nHTTP/1.1 500 Error", "", ["response-not-compared"], 0),
        ("* one\n* two", "", ["response-not-compared"], 0),
        ("* Connected\n\n< HTTP/1.1 201 Created", "", ["status-mismatch"], 0),
        ("{ [5 bytes data]\n< HTTP/1.1 201 Created", "", ["status-mismatch"], 0),
        ("< HTTP/1.1 200 OK\n< X-Gone: 1", "", ["header-mismatch"], 0),
        ("HTTP/1.1 101 Switching Protocols", "", ["status-mismatch"], 0),
        (f"{METER}\nHTTP/1.1 201 Created", "", ["status-mismatch"], 0),
        ("HTTP/1.1 200 OK\n\n...true}", "json", GREEN, 0),
    ],
)
def test_how_much_of_a_block_is_read(site, shown, language, expected, notes):
    page = block("curl $BASE/ok # -> 200") + f"```{language}\n{shown}\n```\n"
    report = site.check(page)
    assert (codes(report), len(codes(report, "note"))) == (expected, notes)


@pytest.mark.parametrize(
    ("head", "text"),
    [
        ("HTTP/1.1 200 OK\n\n", "To do:\n* milk\n> tea"),
        ("", "It said:\n* Connected\n< HTTP/1.1 500 Error"),
        ("", "It said:\nHTTP/1.1 500 Error"),
    ],
)
def test_text_that_only_resembles_a_transcript_is_compared_whole(site, head, text):
    site.api.answers["GET /n"] = [reply(200, text.encode()), reply(200, text[:-1].encode())]
    page = block("curl $BASE/n # -> 200", head + text, "response=text", "text")
    assert [codes(site.check(page)) for _ in range(2)] == [GREEN, BODY]


def test_a_progress_meter_alone_shows_no_body(site):
    assert site.check(block("curl $BASE/ok # -> 200", METER)).verdict == "green"


def test_heads_without_bodies_are_hops_only_after_a_redirect(site):
    site.api.answers["GET /choose"] = reply(300, Location="/ok")
    page = block("curl -i $BASE/gone\ncurl -i $BASE/ok", "HTTP/1.1 404 X\n\nHTTP/1.1 200 OK")
    assert site.check(page).findings == []
    page = block("curl -iL $BASE/choose", "HTTP/1.1 300 X\n\nHTTP/1.1 200 OK")
    assert site.check(page).findings == []


@pytest.mark.parametrize(
    ("shown", "live", "expected"),
    [
        ("Vary: a, b", [("Vary", "a"), ("Vary", "b")], GREEN),
        ("Vary: b", [("Vary", "a"), ("Vary", "b")], GREEN),
        ("Vary: ...", [], ["header-mismatch"]),
        (
            "Content-Type: charset=utf-8",
            [("Content-Type", "a/b; charset=utf-8")],
            ["header-mismatch"],
        ),
    ],
)
def test_a_header_is_compared_with_each_live_one_and_with_all_joined(site, shown, live, expected):
    site.api.answers["GET /n"] = answer = reply(200)
    answer.headers.extend(live)
    assert codes(site.check(block("curl -i $BASE/n", f"HTTP/1.1 200 OK\n{shown}"))) == expected


def test_the_shape_of_text_is_that_there_is_some(site):
    site.api.answers["GET /n"] = [reply(200, b"bye"), reply(200)]
    page = block("$ curl $BASE/n\nhello", options="match=shape")
    assert [codes(site.check(page)) for _ in range(2)] == [GREEN, BODY]


@pytest.mark.parametrize(
    ("shown", "live", "expected"),
    [
        ("Not found", b"Not found", GREEN),
        ("...", b"Not found", ["unexpected-status"]),
        ('{"error": "..."}', {"error": "gone"}, ["unexpected-status"]),
        ('{"error": "gone"} and so on', {"error": "gone"}, ["unexpected-status"]),
        ('{"see": "https://docs.acme.dev"}', {"see": "https://docs.acme.dev"}, GREEN),
    ],
)
def test_dots_and_what_cannot_be_read_excuse_no_error(site, shown, live, expected):
    site.api.answers["GET /n"] = reply(404, live)
    assert codes(site.check(block(f"$ curl $BASE/n\n{shown}"))) == expected


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("curl $BASE/n", reply(200, b'HTTP/1.1 200 OK\r\n\r\n{"n": 1}')),
        ("curl $BASE/n", reply(200, gzip.compress(b'{"n": 1}'), Content_Encoding="gzip")),
        ("curl $BASE/n | jq .n", reply(200, {"n": 1})),
    ],
)
def test_a_body_that_the_reader_would_not_see_does_not_hold(site, command, answer):
    site.api.answers["GET /n"] = answer
    assert codes(site.check(block(command, '{"n": 1}'))) == BODY


@pytest.mark.parametrize(
    ("errors", "expected"), [([], GREEN), ([None], GREEN), ([None, "no"], ["error-in-body"])]
)
def test_one_result_of_fail_if_is_enough(site, errors, expected):
    site.api.answers["GET /n"] = reply(200, {"errors": errors})
    assert codes(site.check(block("curl $BASE/n # -> 200"), fail_if=".errors[]")) == expected


def test_an_error_that_is_shown_for_one_command_does_not_cover_another(site):
    site.api.answers["GET /n"] = reply(200, {"n": 1, "error": "no"})
    page = block("curl $BASE/n\ncurl $BASE/n", '{"n": 1}\n{"error": "no"}')
    assert codes(site.check(page, fail_if=".error")) == ["error-in-body"]


@pytest.mark.parametrize(
    "command",
    [
        """curl $BASE/ -d '{"id": 1}'""",
        """curl $BASE/notes -d '{"id": 1}'""",
        """curl $BASE/ok\ncurl $BASE/notes -d '{"name": "my note"}'""",
    ],
)
def test_an_id_that_a_body_chose_must_come_back(site, command):
    site.api.answer = lambda _: reply(200, {"id": "other" if "name" in command else 2})
    shown = '{"id": "my note"}' if "name" in command else '{"id": 1}'
    assert codes(site.check(block(command, shown))) == BODY


@pytest.mark.parametrize(
    ("pasted", "sent"),
    [("a1", "b2"), ("file=a1.json", "file=a1.json"), ("/a1.txt", "/c3"), ("/a1.json", "/b2.json")],
)
def test_an_id_is_carried_as_the_longest_whole_value(site, pasted, sent):
    site.api.answers["GET /n"] = reply(200, {"id": "b2", "file_id": "c3"})
    page = block("curl $BASE/n", '{"id": "a1", "file_id": "a1.txt"}', "carry=file_id")
    site.check(page + block(f"curl -X GET $BASE/x -d {pasted} # -> 404"))
    assert site.api.sent()[-1].body.decode() == sent


def test_an_id_that_jq_prints_in_quotes_is_carried_without_them(site):
    site.api.answers["GET /n"] = reply(200, {"id": "b2"})
    site.check(block('$ curl $BASE/n | jq .id\n"a1"\n$ curl $BASE/n/a1 # -> 404'))
    assert site.api.targets()[-1] == "GET /n/b2"


def test_pairing_items_in_any_order_has_a_limit(site, monkeypatch):
    monkeypatch.setattr("truegreen.docs.responses.json_diff.MAX_TRIALS", 3)
    site.api.answers["GET /n"] = reply(200, [3, 2, 1])
    assert codes(site.check(block("curl $BASE/n", "[1, 2, 3]", "unordered"))) == ["unsupported"]
