"""Raw HTTP blocks on a page: what is sent, what is only a signature, and what is refused."""

from urllib.parse import unquote

import pytest

from tests.support.site import codes, reply
from truegreen.core.messages import header

CREATED = '```http\nHTTP/1.1 201 Created\n\n{"name": "Ann"}\n```\n\n'


def fence(text, language="http"):
    return f"```{language}\n{text}\n```\n\n"


def run(site, page, **overrides):
    site.api.answers["POST /users"] = reply(201, {"name": "Ann"})
    return site.check(page, **{"all": True, "only": ["recipes"]} | overrides)


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("GET /a HTTP/1.1\nHost: localhost:8000", ("GET /a", None, None)),
        ("GET http://localhost:8000/a?b=1#c", ("GET /a?b=1", None, None)),
        ("GET localhost:8000/a", ("GET /a", None, None)),
        ("GET /a\n  ?b=1\n  &c=2", ("GET /a?b=1&c=2", None, None)),
        ('GET /a?q="é x"&k=["b"] HTTP/1.1', ("GET /a?q=%22%C3%A9%20x%22&k=[%22b%22]", None, None)),
        ("GET /$metadata?$top=1", ("GET /$metadata?$top=1", None, None)),
        ('GET _search\n{"q": 1}', ("GET /_search", "application/json", b'{"q": 1}')),
        ('PUT books\n{"q": 1} // one', ("PUT /books", "application/json", b'{"q": 1} ')),
        ('POST /s\n{"q": """a\n"b"""}', ("POST /s", "application/json", b'{"q": "a\\n\\"b"}')),
        (
            'POST _bulk\n{"a": 1}\n{"b": 2}',
            ("POST /_bulk", "application/x-ndjson", b'{"a": 1}\n{"b": 2}\n'),
        ),
        (
            'POST /a\n\n{"n": {"$gt": "${x}"}}',
            ("POST /a", "application/json", b'{"n": {"$gt": "${x}"}}'),
        ),
        ("POST /a\n\nb=1\n&c=2", ("POST /a", "application/x-www-form-urlencoded", b"b=1&c=2")),
        (
            "PUT /a\nContent-Type: text/plain\nContent-Length: 99\n\n200 apples",
            ("PUT /a", "text/plain", b"200 apples"),
        ),
        ("PUT /a\nContent-Type: text/csv\n\n< ./rows.csv", ("PUT /a", "text/csv", b"a,b\n")),
        ("POST /a\nX-A: 1", ("POST /a", None, b"")),
        ("POST /a\nX-A: 1\n\nGood morning", ("POST /a", None, b"Good morning")),
        (
            "POST /a\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nGET /inner\n--b--",
            ("POST /a", "multipart/mixed; boundary=b", b"--b\r\n\r\nGET /inner\r\n--b--\r\n"),
        ),
        (
            "@host = http://localhost:8000\n@id = 7\n\nGET {{host}}/a/{{ id }}",
            ("GET /a/7", None, None),
        ),
    ],
)
def test_what_is_sent(site, text, sent):
    site.project.write("rows.csv", "a,b\n")
    run(site, fence(text))
    [request] = site.api.sent()
    content_type = header(request.headers, "content-type")
    assert (f"{request.method} {request.target}", content_type, request.body) == sent


@pytest.mark.parametrize(
    "text",
    [
        "DELETE /things/{id}",
        "DELETE /things/1 HTTP/1.1",
        "POST /things",
        "GET /things/:id",
        "GET /things/<id>",
        "GET /things/THING_ID",
        "GET /things{?page}",
        "GET /things      List things\nPOST /things     Make one",
        "GET /things 200 12ms",
        "DELETE FROM things",
        "GET key",
        "Our API has\nGET /things",
    ],
)
def test_a_signature_or_other_text_is_not_sent_and_does_not_block_green(site, text):
    report = run(site, fence("GET /ok") + "## More\n\n" + fence(text, "text"))
    assert (report.verdict, site.api.targets()) == ("green", ["GET /ok"])


@pytest.mark.parametrize(
    "page",
    [
        fence("POST /users") + "Response:\n\n" + fence('{"name": "Ann"}', "json"),
        fence("POST /users") + CREATED,
        fence("POST /users  # -> 201"),
        fence('POST /users\n\n201 Created\n{"name": "Ann"}'),
    ],
)
def test_a_signature_with_a_response_is_sent(site, page):
    assert (run(site, page).verdict, site.api.targets()) == ("green", ["POST /users"])
    assert run(site, page.replace("201", "202").replace("name", "nom")).verdict == "red"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("DELETE /a/{id}\nAccept: */*", "undefined-variable"),
        ("GET /a\nAuthorization: Bearer {token}", "undefined-variable"),
        ("GET /a\nAuthorization: Bearer $TOKEN", "undefined-variable"),
        ("GET /a{?page,size}\nAccept: */*", "undefined-variable"),
        ("GET /a\nHost: {{host}}", "undefined-variable"),
        ("GET /a\nAuthorization: Bearer ey...", "unsupported"),
        ("POST /a\nContent-Length: 12", "unsupported"),
        ('POST /a\n\n{"a": 1, ...}', "unsupported"),
        ('POST /a\n\n{"a": string}', "unsupported"),
        ("POST /a\nContent-Type: image/png\n\n[binary data]", "unsupported"),
        (
            "POST /a\nTransfer-Encoding: chunked\nContent-Type: text/plain\n\n2\nab\n0",
            "unsupported",
        ),
        ("POST /a\nAccept application/json", "unsupported"),
        ("GET /a?q=two words", "unsupported"),
        ("GET /a\nHost: localhost:port", "broken-command"),
        ('POST /a\nContent-Type: application/json\n\n{"a": 1,}', "broken-command"),
        ("GET /a\nHost: api.acme.dev", "foreign"),
    ],
)
def test_a_request_that_cannot_be_read_is_named_and_not_sent(site, text, code):
    page = fence("GET /ok") + "## More\n\n" + fence(text) + "```http\nHTTP/1.1 200 OK\n```\n"
    report = run(site, page)
    found = [(x.code, x.path, x.line) for x in report.findings if x.outcome != "note"]
    assert (found, site.api.targets()) == ([(code, "page.md", 8)], ["GET /ok"])


@pytest.mark.parametrize(
    "page",
    [
        fence("GET /<db>/rows?size=2"),
        fence("GET /<db>/rows") + "One.\n\nTwo. The response:\n\n" + fence('{"a": 1}', "json"),
    ],
)
def test_a_get_with_sample_values_or_output_asks_for_its_parameter(site, page):
    assert "undefined-variable" in codes(run(site, page))
    run(site, page, vars={"db": "main"})
    assert [each.partition("?")[0] for each in site.api.targets()] == ["GET /main/rows"]


@pytest.mark.parametrize(
    ("path", "sent"), [("/ok?a=1", ["GET /ok?a=1"]), ("/other", ["GET /ok", "GET /other"])]
)
def test_a_bare_get_is_only_a_heading_if_the_next_example_calls_its_route(site, path, sent):
    page = fence("GET /ok") + "### Example\n\n" + fence(f"curl localhost{path}", "sh")
    site.check(page, all=True)
    assert site.api.targets() == sent


def test_json_in_a_query_may_have_spaces(site):
    site.check(fence('GET /ok?where={"a": {"$eq": 1}}'), all=True)
    [sent] = site.api.sent()
    assert (unquote(sent.target), sent.body or b"") == ('/ok?where={"a": {"$eq": 1}}', b"")


def test_a_body_may_open_on_the_request_line(site):
    site.check(fence('POST /notes {\n  "a": 1\n}'), all=True)
    assert [each.body for each in site.api.sent()] == [b'{\n  "a": 1\n}']


def test_a_bare_get_claims_only_its_route(site):
    site.api.answers["GET /find"] = reply(400, {"error": "q is required"})
    assert run(site, fence("GET /find")).verdict == "green"
    for text in ("GET /find?query=a", "GET /find  # -> 200", "GET /gone"):
        assert run(site, fence(text)).verdict == "red"


def test_a_path_parameter_takes_the_variable_of_its_name(site):
    run(site, fence("DELETE /a/{note-id}/:part\nAccept: */*"), vars={"note_id": 7, "part": "b"})
    assert site.api.targets() == ["DELETE /a/7/b"]


def test_each_request_in_a_block_has_its_own_response(site):
    text = 'POST /users\n\n{"a": 1}\n\nHTTP/1.1 201 Created\n\n###\nGET /ok\n\n{"ok": true}'
    assert run(site, fence(text)).verdict == "green"
    assert [each.body for each in site.api.sent()] == [b'{"a": 1}', None]
    report = run(site, fence(text.replace('"ok": true', '"fine": true')))
    assert [(x.code, x.line) for x in report.findings if x.outcome == "fail"] == [
        ("body-mismatch", 9)
    ]


def test_a_response_below_a_list_of_signatures_sends_no_write(site):
    report = run(site, fence("POST /users\nDELETE /users/1") + CREATED)
    assert ("unsupported" in codes(report), site.api.targets()) == (True, [])


@pytest.mark.parametrize(
    "between",
    [
        "Content-Type: application/json\n```\n\n",
        "```\n\nRequest body:\n\n",
        "```\n\n### Body\n\n| Field | Type |\n|---|---|\n| a | number |\n\n",
    ],
)
def test_a_body_may_stand_in_a_block_of_its_own(site, between):
    page = f"```http\nPOST /users\n{between}" + fence('{"a": 1}', "json") + CREATED
    assert run(site, page).verdict == "green"
    assert [each.body for each in site.api.sent()] == [b'{"a": 1}']


def test_a_block_that_may_be_the_body_or_the_response_is_not_guessed_at(site):
    report = run(site, fence("POST /users\nX-A: 1") + fence('{"a": 1}', "json"))
    assert ("unsupported" in codes(report), site.api.targets()) == (True, [])


ECHO = 'POST /users HTTP/1.1\nContent-Length: 9\nUser-Agent: HTTPie/0.9.2\n\n{"a": "1"}'


@pytest.mark.parametrize(
    "page",
    [
        fence("$ http -v :8000/users a=1", "sh") + fence(ECHO) + CREATED,
        fence(f"$ http -v :8000/users a=1\n{ECHO}\n\nHTTP/1.1 201 Created", "sh"),
        fence("http -v :8000/users a=1", "sh") + fence(f"{ECHO}\n\nHTTP/1.1 201 Created"),
        fence("curl -d a=1 $BASE/users", "sh")
        + "**HTTPie**\n\n"
        + fence("http -f :8000/users a=1", "sh")
        + "Or the same as a raw request:\n\n"
        + fence("POST /users\n\na=1")
        + CREATED,
    ],
)
def test_a_request_that_is_shown_twice_is_sent_once_and_keeps_its_response(site, page):
    assert (run(site, page).verdict, site.api.targets()) == ("green", ["POST /users"])
    assert codes(run(site, page.replace("201 Created", "204 No Content"))) == ["status-mismatch"]


def test_the_repeat_of_a_skipped_request_is_not_sent_in_its_place(site):
    marker = '<!-- doccheck skip="it costs money" -->\n'
    run(site, marker + fence("http -v :8000/users a=1", "sh") + fence(ECHO) + CREATED)
    assert site.api.targets() == []


def test_a_request_below_other_text_is_named_as_unread(site):
    report = run(site, fence("GET /ok") + "## More\n\n" + fence("Client sends\nPUT /a HTTP/1.1"))
    found = [(x.code, x.line) for x in report.findings if x.outcome != "note"]
    assert found == [("unread-example", 9)]


def test_response_none_leaves_a_response_in_the_block_uncompared(site):
    text = 'GET /ok  # -> 200\n\n{"fine": true}'
    assert run(site, "<!-- doccheck response=none -->\n" + fence(text)).verdict == "green"


def test_a_second_response_to_one_request_is_not_passed_over(site):
    text = "GET /ok\n\nHTTP/1.1 200 OK\n\nHTTP/1.1 404 Not Found"
    assert "response-not-compared" in codes(run(site, fence(text)), "note", "unmeasured")


def test_a_different_request_in_the_next_block_is_sent_too(site):
    run(site, fence("curl -d a=1 $BASE/users", "sh") + fence("http :8000/users", "sh"))
    assert site.api.targets() == ["POST /users", "GET /users"]


def test_httpdomain_sends_its_example_and_not_its_heading(site):
    page = """
        .. http:get:: /users

           **Example request**:

           .. sourcecode:: http

              GET /ok HTTP/1.1
              Host: example.com

           **Example response**:

           .. sourcecode:: http

              HTTP/1.1 200 OK

              {"ok": true}

        .. http:example:: curl httpie

           POST /users HTTP/1.1
           Content-Type: application/json

           {"a": 1}


           HTTP/1.1 201 Created
    """
    site.project.write("page.rst", page)
    assert (run(site, None).verdict, site.api.targets()) == ("green", ["GET /ok", "POST /users"])
    site.project.write("page.rst", page.replace("201 Created", "204 No Content"))
    assert codes(run(site, None)) == ["status-mismatch"]


@pytest.mark.parametrize(
    "written",
    [
        "<http://localhost:8000/ok>",
        "http://localhost:8000/ok",
        "`http://localhost:8000/ok`",
        "[http://localhost:8000/ok](http://localhost:8000/ok)",
        "```\nhttp://localhost:8000/ok\n```",
        "`GET /ok`",
    ],
)
def test_a_lone_url_is_sent_only_with_its_response(site, written):
    page = f"{written}\n\nResponse:\n\n" + fence('{"ok": true}', "json")
    assert (run(site, page).verdict, site.api.targets()) == ("green", ["GET /ok"])
    assert run(site, page.replace('"ok"', '"fine"')).verdict == "red"
    site.api.take()
    run(site, f"{written}\n\nSave this config:\n\n" + fence('{"ok": true}', "json"))
    run(site, f"See {written.strip('`').strip()} too.\n\n" + fence('{"ok": true}', "json"))
    assert site.api.targets() == []
