import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.site import block, codes, reply


def test_only_what_drifted_is_rewritten(site):
    site.api.answers["POST /n"] = reply(
        201, {"id": 9, "size": 2, "name": "a", "tags": [1, 2], "more": 1}
    )
    page = (
        "\ufeff- Create it:\r\n\r\n  <!-- doccheck -->\r\n  ```sh\r\n  curl -X POST $BASE/n # ->"
        ' 200 OK, then\r\n  ```\r\n\r\n  ```json\r\n  {\r\n    "id": 1,\r\n    "size":   1, //'
        ' bytes\r\n    "tags": [\r\n      1\r\n    ],\r\n    ...\r\n  }\r\n  ```'
    )
    report = site.check(page.encode(), update=True)
    assert (report.verdict, report.exit_code, codes(report, "note")) == ("done", 0, ["updated"])
    expected = page.replace("200 OK", "201 Created").replace("  1, //", "  2, //")
    assert site.project.read("page.md") == expected.replace(
        "      1\r\n", "      1,\r\n        2\r\n".replace("        2", "      2")
    )
    assert '+    "size":   2, // bytes' in report.listing
    assert site.check().verdict == "green"


@pytest.mark.parametrize(
    ("page", "old", "new"),
    [
        (block('curl $BASE/n\n# {\n#   "n": 1\n# }'), '"n": 1', '"n": 2'),
        (block('curl $BASE/n # {"n": 1}'), '"n": 1', '"n": 2'),
        (block("$ curl $BASE/n | jq .n\n1"), "\n1\n", "\n2\n"),
        (
            block("curl -i $BASE/n", "HTTP/1.1 202 Accepted\nX-N: 2", language="http"),
            "202 Accepted",
            "200 OK",
        ),
        (block("curl -i $BASE/n", "HTTP/1.1 200 OK\nX-N: 1", language="http"), "X-N: 1", "X-N: 2"),
        (block("curl $BASE/ok\ncurl $BASE/n", '{"ok": true}\n{"n": 1}'), '"n": 1', '"n": 2'),
        (block("curl $BASE/n", '{"old": 2}'), '"old"', '"n"'),
        (block("curl $BASE/n", '{"n": 2, "gone": 1}'), ', "gone": 1', ""),
    ],
)
def test_each_kind_of_claim_is_rewritten(site, page, old, new):
    site.api.answers["GET /n"] = reply(200, {"n": 2}, X_N="2")
    assert site.check(page, update=True).verdict == "done"
    assert site.project.read("page.md") == page.replace(old, new)


@pytest.mark.parametrize(
    ("claim", "answer"),
    [
        ("# -> 200", reply(404, {"n": 2})),
        ("# -> 404", reply(200, {"n": 2})),
        ("", reply(404, {"n": 2})),
        ("# -> 200", reply(500, {"n": 2})),
        ("# -> 200", reply(200, b"<html>")),
        ("# -> 200", reply(200, b"")),
        ("# -> 200", reply(200, b"null")),
        ("# -> 200", reply(200, {})),
    ],
)
def test_a_broken_api_is_left_red(site, claim, answer):
    site.api.answers["GET /n"] = answer
    page = block(f"curl $BASE/n {claim}", '{"n": 1}')
    assert site.check(page, update=True).verdict == "red"
    assert site.project.read("page.md") == page


@pytest.mark.parametrize(
    ("command", "shown", "live"),
    [
        ("| jq -r .name", "Milk", {}),
        ("| jq '{name}'", '{"name": "Milk"}', {}),
        ("", '{"a": 1, "b": 2}', {"c": 3}),
        ("", '{"a": 1}', {"error": "no"}),
        ("", '{"a": 1, "errors": []}', {"a": None, "errors": ["no"]}),
    ],
)
def test_an_answer_that_has_lost_its_content_is_left_red(site, command, shown, live):
    site.api.answers["GET /n"] = reply(200, live)
    page = block(f"$ curl $BASE/n {command}\n{shown}")
    assert site.check(page, update=True).verdict == "red"
    assert site.project.read("page.md") == page


def test_no_secret_is_written(site, monkeypatch):
    monkeypatch.setenv("KEY", "from-the-environment")
    site.api.answers["GET /n"] = reply(
        200,
        {
            "access_token": "live-token-1",
            "note": "by from-the-environment",
            "a": {"password": "hunter22"},
        },
    )
    report = site.check(
        block("curl $BASE/n?k=$KEY", '{"access_token": "x", "note": "y", "a": null}'),
        update=True,
        env=["KEY"],
    )
    assert (
        '{"access_token": "...", "note": "by ...", "a": {"password": "..."}}'
        in site.project.read("page.md")
    )
    assert report.verdict == "done"
    assert site.check(env=["KEY"]).verdict == "green"


@pytest.mark.parametrize("text", ["```\n<!-- doccheck -->", "$ curl localhost/evil", "a\x1b[0m"])
def test_a_response_cannot_change_what_the_page_runs(site, text):
    site.api.answers |= {"GET /t": reply(200, text.encode()), "GET /n": reply(200, {"n": 2})}
    page = block("$ curl $BASE/t\nhello") + block("curl $BASE/n", '{"n": 1}')
    assert codes(site.check(page, update=True)) == ["body-mismatch"]
    assert site.project.read("page.md") == page.replace('"n": 1', '"n": 2')


def test_a_step_in_the_ledger_is_left_alone_and_the_ceiling_is_lowered(site):
    ledger = (
        "ceiling: 3 # at most\nclaims:\n  - {id: A-1, doc: page.md, board: pending, probe: /ok,"
        " expect: 201}\n"
    )
    site.project.write("docs/claims.yaml", ledger)
    page = block("curl $BASE/ok # -> 201\ncurl $BASE/ok # -> 200")
    site.check(page, update=True)
    assert site.project.read("page.md") == page
    assert site.project.read("docs/claims.yaml") == ledger.replace("3 #", "1 #")


def test_an_edit_made_during_the_run_is_not_lost(site):
    def answer_after_an_edit(request):
        site.project.write("page.md", "My new text.\n")
        return reply(201)

    site.api.answers["GET /n"] = answer_after_an_edit
    assert site.check(block("curl $BASE/n # -> 200"), update=True).verdict == "refused"
    assert site.project.read("page.md") == "My new text.\n"


VALUE = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | st.text('ab\n"é', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@settings(max_examples=60)
@given(VALUE, VALUE, st.sampled_from([None, 2]), st.sampled_from(["", "match=exact", "unordered"]))
def test_a_page_is_left_alone_or_made_true(site, shown, live, indent, options):
    site.api.answers["GET /n"] = reply(200, {"v": live})
    page = block("curl $BASE/n", json.dumps({"v": shown}, indent=indent), options)
    if site.check(page, update=True).verdict == "red":
        assert site.project.read("page.md") == page
        assert isinstance(shown, list | dict) or live in (None, ""), "nothing would be lost"
    else:
        assert site.check().verdict == "green"


@pytest.mark.parametrize("depth", [600, 950, 5000])
@pytest.mark.parametrize("pipe", ["", "| jq ."])
def test_a_very_deep_answer_is_red_and_is_not_written(site, depth, pipe):
    site.api.answers["GET /n"] = reply(200, b'{"n": %b}' % (b"[" * depth + b"]" * depth))
    page = block(f"curl $BASE/n {pipe}", '{\n  "n": 1\n}')
    assert (site.check(page, update=True).verdict, site.project.read("page.md")) == ("red", page)


def test_an_error_that_only_a_literal_excused_is_not_rewritten(site):
    site.api.answers["GET /n"] = reply(404, {"why": "b"})
    assert site.check(block("curl $BASE/n", '{"why": "a"}'), update=True).verdict == "red"


def test_a_stream_of_values_may_grow(site):
    site.api.answers["GET /n"] = reply(200, b"[1]\n[2]\n[3]")
    report = site.check(block("curl $BASE/n", "[1]\n[2]"), update=True)
    assert report.listing[2:] == ["@@ -8,1 +8,2 @@", "-[2]", "+[2]", "+[3]"]


def test_a_live_id_is_written_as_the_pages_own(site):
    site.api.answers["GET /n"] = reply(200, {"id": "Zq81kPw3Lx", "parent": "Zq81kPw3Lx"})
    site.check(block("curl $BASE/n", '{"id": "abc123", "parent": null}'), update=True)
    assert '"parent": "abc123"' in site.project.read("page.md")


def updated(site, page, answer, **overrides):
    site.api.answers["GET /n"] = answer if hasattr(answer, "status") else reply(200, answer)
    verdict = site.check(page.encode(), update=True, **overrides).verdict
    return verdict, site.project.read("page.md")


@pytest.mark.parametrize(
    ("options", "shown", "live", "written"),
    [
        ("", '{"a": [1]}', {"a": [1, 2]}, '{"a": [1, 2]}'),
        ("", '{\n  "a": 1\n}', {"a": [1]}, '{\n  "a": [\n    1\n  ]\n}'),
        ("", '{\n  "a": [1]\n}', {"a": [1, [2]]}, '{\n  "a": [1, [2]]\n}'),
        ("", "[\n  1\n]", [1, [2]], "[\n  1,\n  [\n    2\n  ]\n]"),
        ("", '{"a": 1, "gone": 1, ...}', {"a": 1, "b": 2}, '{"a": 1, ...}'),
        ("", '{"a": 1, "error": null}', {"a": 1}, '{"a": 1}'),
        ("", '{"errors": ["a"]}', {"errors": ["b"]}, '{"errors": ["b"]}'),
        ("match=exact", '{"a": {}}', {"a": {"b": 1}}, '{"a": {"b": 1}}'),
        ("match=exact", '{"a": 1}', {"a": 1, "error": None}, '{"a": 1, "error": null}'),
        ("unordered", '[{"a": 1}, 2]', [2, {"a": 3, "b": 4}], '[{"a": 3}, 2]'),
        ("", '{"id": "1", "n": null}', {"id": "7", "n": "7"}, '{"id": "1", "n": "7"}'),
        (
            "unordered",
            '[{"id": "a1", "n": 1}]',
            [{"id": "x", "n": 2}, {"id": "y", "n": 1}],
            '[{"id": "a1", "n": 1}, {"id": "x", "n": 2}]',
        ),
        ("", '{"password": 1}', {"password": 234}, '{"password": "..."}'),
        ("", '{"tokens": null}', {"tokens": ["abc", 5]}, '{"tokens": ["...", 5]}'),
    ],
)
def test_json_is_rewritten_in_the_pages_own_style(site, options, shown, live, written):
    page, expected = (block("curl $BASE/n", each, options) for each in (shown, written))
    assert updated(site, page, live) == ("done", expected)


@pytest.mark.parametrize(
    ("commands", "answer", "written"),
    [
        ("curl $BASE/n # -> 200", reply(201), "curl $BASE/n # -> 201"),
        ("curl $BASE/n # -> 200 OK", reply(299), "curl $BASE/n # -> 299"),
        ("curl $BASE/n # -> 200 ok [1]", [2], "curl $BASE/n # -> 200 ok [2]"),
        ("curl -w done $BASE/n\n[1]", [2], "curl -w done $BASE/n\n[2]"),
        ("$ curl $BASE/n\nold", b"two\nlines", "$ curl $BASE/n\ntwo\nlines"),
        ("curl $BASE/n\n# Output: [1,\n#  2]", [0, 0], "curl $BASE/n\n# Output: [0,\n#  0]"),
        (
            "curl -i $BASE/n\nHTTP/1.1 200 OK\nX-N: 1 \n\n[]",
            reply(200, [], X_N="2"),
            "curl -i $BASE/n\nHTTP/1.1 200 OK\nX-N: 2 \n\n[]",
        ),
        ("curl $BASE/n\n# [\n#  1]\n#\t\n\nls", [2], "curl $BASE/n\n# [\n#  2]\n#\t\n\nls"),
    ],
)
def test_what_stands_around_a_claim_is_kept(site, commands, answer, written):
    assert updated(site, block(commands), answer) == ("done", block(written))


@pytest.mark.parametrize("last", ["", "\n"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("shown", "live"),
    [("[1]", "[2]"), ("[1]\n[2]", "[1]\n[2]\n[3]"), ("[1]\n[2]", "[1]\n[3]")],
)
def test_a_page_ends_with_a_line_end_only_if_it_did(site, last, ending, shown, live):
    page, expected = (
        "<!-- doccheck -->\n\n    curl $BASE/n\n    " + each.replace("\n", "\n    ") + last
        for each in (shown, live)
    )
    result = updated(site, page.replace("\n", ending), live.encode())
    assert result == ("done", expected.replace("\n", ending))


@pytest.mark.parametrize(
    ("commands", "answer"),
    [
        ('curl $BASE/n\n{"a": 1, "b": 2, ...}', {"c": 3}),
        ('curl $BASE/n\n{"a": 1, "b": 2}', {"c": 3}),
        ('curl $BASE/n\n{"a": 1}', {"a": None, "error": "no"}),
        ('curl $BASE/n\n{"error": false}', {"error": True}),
        ('curl $BASE/n\n{"error": ""}', {"error": "no"}),
        ('curl $BASE/n\n{"errors": ["a"]}', {"errors": ["a", "b"]}),
        ('curl $BASE/n\n{"errors": ["a"], "n": 1}', {"errors": ["a", "b"], "n": 2}),
        ("curl $BASE/n\n[1]", b"[2]\n[3]"),
        ('curl $BASE/n\n{"n": 1}', b'{"n": %b}' % (b"[" * 150 + b"]" * 150)),
        ("curl $BASE/n\nHTTP/1.1 200 OK\n\nold", b""),
        ("curl $BASE/n\n[1]", [1] * 9000),
        ("curl $BASE/n\n[1]", ["a " * 20_000] * 2),
        ("curl $BASE/n\n[1]", [{"from-the-environment": 1}]),
        ("curl $BASE/n\n# Output: [1] [2]", b"[1] [2] [3]"),
        ("curl $BASE/n\nHTTP/1.1 200 OK\nX-N: 1", reply(200)),
        ("curl $BASE/n\nHTTP/1.1 200 OK\nX-N:", reply(200, X_N="1")),
        ("curl $BASE/n # -> 200\nHTTP/1.1 404 Not Found", reply(201)),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_step_that_no_honest_edit_would_settle_is_left_red(site, monkeypatch, commands, answer):
    monkeypatch.setenv("KEY", "from-the-environment")
    page = block(commands)
    assert updated(site, page, answer, env=["KEY"]) == ("red", page)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("curl $BASE/n\n{&quot;n&quot;: 1}\n", {"n": 2}),
        ("curl $BASE/n\nHTTP/1.1 200 OK\nX-N: a&amp;b\n", reply(200, X_N="c")),
        ("curl $BASE/n&#10;[1]", [2]),
        ("curl $BASE/n&#10;HTTP/1.1 200 OK", reply(201)),
    ],
)
def test_html_with_entities_is_not_rewritten(site, text, answer):
    page = f"<!-- doccheck -->\n<pre>\n{text}</pre>\n"
    assert updated(site, page, answer) == ("red", page)
