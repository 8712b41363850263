"""`match = "auto"`: an unmarked step is red only for what is wrong whatever the server's data."""

import json

import pytest

from tests.support.site import block, codes, reply

RED, DATA, SAMPLE = "fail", "needs-data", "sample-differs"


def example(command, shown=None):
    shown = json.dumps(shown) if isinstance(shown, dict | list) else shown
    response = f"```json\n{shown}\n```\n\n" if shown else ""
    return f"```sh\n{command}\n```\n\n{response}"


def outcomes(report):
    """`RED`, or else the code, of each finding that is not green."""
    return [RED if x.outcome == RED else x.code for x in report.findings if x.blocks_green]


def verdict_on(site, shown, live, command="curl localhost/things"):
    site.api.answers |= dict.fromkeys(["GET /things", "POST /things"], reply(200, live))
    site.api.answers["GET /things/books"] = reply(200, live)
    return outcomes(site.check(example(command, shown), all=True))


@pytest.mark.parametrize(
    ("shown", "live", "expected"),
    [
        ({"n": 1}, {"n": 1, "more": 2}, []),
        ({"timestamps": [1594370496905]}, {"timestamps": [1798913178010]}, []),
        ({"sizes": [1594370496905]}, {"sizes": [1798913178010]}, [SAMPLE]),
        ({"n": 1}, {"n": 2}, [SAMPLE]),
        ({"version": "1.0"}, {"version": "2.3.1"}, [SAMPLE]),
        ({"name": "ann"}, {"name": "bob"}, [SAMPLE]),
        ({"note": "Buy milk"}, {"note": "Call home"}, [SAMPLE]),
        ({"ended": None}, {"ended": "never"}, [SAMPLE]),
        ({"n": "<number>"}, {"n": 2}, [SAMPLE]),
        ({"tags": ["a", "b"]}, {"tags": ["c"]}, [SAMPLE]),
        ({"rows": [{"on": True}]}, {"rows": [{"on": False}]}, [SAMPLE]),
        ({"rows": [{"a": 1, "b": 1}]}, {"rows": [{"a": 1}, {"a": 1, "b": 1}]}, [SAMPLE]),
        ({"rows": [{"type": "a", "x": 1}]}, {"rows": [{"type": "b", "y": 1}]}, [SAMPLE]),
        ({"rows": [[1, "a"]]}, {"rows": [["b", 2]]}, [SAMPLE]),
        ({"rows": [{"a": 1}]}, {"rows": []}, [DATA]),
        ({"n": 1, "series": [1]}, {"n": 1}, [DATA]),
        ({"by": {"ann": {"n": 1}}}, {"by": {}}, [DATA]),
        ({"dbs": {"a": {"n": 1}, "b": {"n": 2}}}, {"dbs": {"c": {"n": 3}}}, [DATA]),
        ({"10.0.0.1:80": {"n": 1}}, {"10.0.0.2:80": {"n": 1}}, [DATA]),
        ({"n": 1}, b"", [DATA]),
        ({"errorCode": 100, "message": "Key expired"}, {"value": "a"}, [DATA]),
        ({"n": 1}, {"n": "1"}, [RED]),
        ({"n": 1, "m": 2}, {"n": 1}, [RED]),
        ({"runs": 1, "good": 1}, {"total": 1, "passed": 1}, [RED]),
        ({"items": [{"a": 1}]}, {"results": []}, [RED]),
        ({"rows": [{"score": 1, "a": 1}]}, {"rows": [{"rank": 1, "a": 2}]}, [RED]),
        ({"data": {"a": 1}}, {"a": 1}, [RED]),
        ({"a": 1}, {"data": {"a": 1}, "status": "ok"}, [RED]),
        ([], {"results": [], "total": 0}, [RED]),
        ([{"a": 1}], {"results": [{"a": 1}]}, [RED]),
        ({"model_id": "large-v3"}, {"model_id": "tiny-v1"}, [RED]),
        ('{"roles": ["admin", // may delete\n"viewer"]}', {"roles": ["viewer"]}, [RED]),
        ({"done": True}, {"done": False}, [RED]),
        ({"status": "enqueued"}, {"status": "queued"}, [RED]),
        ({"n": 1}, b"<p>Hello</p>", [RED]),
    ],
)
def test_a_difference_in_the_body(site, shown, live, expected):
    assert verdict_on(site, shown, live) == expected


@pytest.mark.parametrize(
    ("command", "shown", "live"),
    [
        ("curl 'localhost/things?page_size=2'", {"pageSize": 20}, {"pageSize": 2}),
        ("curl localhost/things/books", {"name": "movies"}, {"name": "books"}),
        ("""curl localhost/things --json '{"title": "A b"}'""", {"title": "A b"}, {"title": "x y"}),
        ("curl localhost/things -d 'q=big cat'", {"query": "big dog"}, {"query": "big cat"}),
    ],
)
def test_a_value_that_the_request_determines_is_red_also_for_shape(site, command, shown, live):
    assert verdict_on(site, shown, live, command) == [RED]
    assert outcomes(site.check(all=True, match="shape")) == [RED]
    assert verdict_on(site, shown, live) == [SAMPLE]
    assert site.check(all=True, match="shape").verdict == "green"


def test_a_key_that_echoes_the_request_in_one_place_may_be_a_sample_in_another(site):
    shown, live = ({"new": {"ttl": 5}, "old": {"ttl": old}} for old in (3, 5))
    assert verdict_on(site, shown, live, "curl localhost/things -d ttl=5") == [SAMPLE]
    assert site.check(all=True, match="shape").verdict == "green"


def test_a_list_or_an_earlier_value_that_the_page_sent_is_red(site):
    post = """curl localhost/things --json '{"tags": ["a"], "title": "A b"}'"""
    assert verdict_on(site, {"tags": ["b"]}, {"tags": ["a"]}, post) == [RED]
    later = f"{post}\n```\n\n```sh\ncurl localhost/things"
    assert verdict_on(site, {"title": "A b"}, {"title": "C d"}, later) == [RED]


def test_red_wins_and_leads_the_message(site):
    verdict_on(site, {"a": 1, "b": 2, "c": 3, "d": True}, {"a": 0, "b": 0, "c": 0, "d": False})
    [finding] = site.check(all=True).findings
    assert finding.code == "body-mismatch"
    assert finding.message.startswith("$.d is shown as true, observed false; $.a")


def test_a_marker_or_another_match_vouches_for_the_values(site):
    assert verdict_on(site, {"n": 1}, {"n": 2}) == [SAMPLE]
    assert outcomes(site.check(all=True, match="subset")) == [RED]
    assert outcomes(site.check(block("curl $BASE/things", '{"n": 1}'), match="auto")) == [RED]


@pytest.mark.parametrize(
    ("shown", "live", "expected"),
    [
        ({"title": "b"}, {"hits": [{"title": "a"}, {"title": "b"}], "n": 2}, []),
        ([{"title": "a"}], {"hits": [{"title": "a"}], "n": 1}, []),
        ({"hits": [{"title": "a"}]}, {"all": [{"hits": [{"title": "a"}]}], "n": 1}, []),
        ({"title": "c"}, {"hits": [{"title": "a"}], "n": 1}, [SAMPLE]),
        ({"title": "a"}, {"hits": [], "n": 0}, [DATA]),
        ({"title": "a"}, {"hits": [{"name": "a"}], "n": 1}, [RED]),
        ({"part": 1}, b'{"part": 1}\n{"part": 2}\n', []),
        ({"part": 1}, b'{"chunk": 1}\n{"chunk": 2}\n', [RED]),
    ],
)
def test_a_fragment_or_the_start_of_a_stream(site, shown, live, expected):
    assert verdict_on(site, shown, live) == expected
    assert site.check(block("curl $BASE/things", json.dumps(shown))).verdict == "red"


@pytest.mark.parametrize(("shown", "expected"), [("15", []), ("16", [SAMPLE]), ('"a"', [RED])])
def test_a_page_may_show_only_the_value_that_its_query_asks_for(site, shown, expected):
    live = {"rows": [1], "count": 15}
    assert verdict_on(site, shown, live, "curl localhost/things?extra=count") == expected
    assert verdict_on(site, shown, live) == [RED]


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (404, {"error": "no note has this id"}, DATA),
        (409, {"error": "taken"}, DATA),
        (410, None, DATA),
        (412, None, DATA),
        (503, None, DATA),
        (400, {"message": "Index `books` not found."}, DATA),
        (500, {"error": "admin APIs disabled"}, DATA),
        (200, {"results": [{"statement_id": 0, "error": "database not found: a"}]}, DATA),
        (200, {"error": "not executed"}, "error-in-body"),
        (200, {"errors": [{"message": "Cannot query field `a`"}], "data": None}, RED),
        (401, {"error": "who are you?"}, "needs-login"),
        (403, None, "needs-login"),
        (404, {"error": "none"}, RED),
        (405, {"error": "not found"}, RED),
        (400, {"error": "invalid JSON"}, RED),
        (400, {"error": "required field `name` not found"}, RED),
        (415, None, RED),
        (422, {"detail": [{"msg": "Input should be a number"}]}, RED),
        (500, b"Internal Server Error", RED),
        (500, {"error": "connect ECONNREFUSED 127.0.0.1:6379"}, DATA),
        (500, {"error": "could not resolve http://mirror.test/books"}, DATA),
        (500, {"error": "context deadline exceeded"}, DATA),
        (400, {"error": "cannot add peer: dial tcp 192.0.2.1:80: no route to host"}, DATA),
        (405, {"error": "connection refused"}, RED),
        (500, {"error": "could not resolve the field `title`"}, RED),
    ],
)
def test_an_answer_that_was_not_expected(site, status, body, expected):
    site.api.answers["GET /notes/7"] = reply(status, body)
    assert outcomes(site.check(example("curl localhost/notes/7"), all=True)) == [expected]


@pytest.mark.parametrize("live", [{"error": None, "n": 1}, {"errors": []}, {"error": "a", "n": 1}])
def test_a_result_beside_an_error_key_is_green(site, live):
    assert verdict_on(site, None, live) == []


def test_an_error_that_the_page_shows_is_green_and_in_other_words_a_sample(site):
    assert verdict_on(site, {"error": "too late"}, {"error": "too late"}) == []
    site.api.answers["GET /things"] = reply(400, {"error": "name is blank"})
    page = example("curl localhost/things", {"error": "name is required"})
    assert outcomes(site.check(page, all=True)) == [SAMPLE]


def test_the_answer_for_an_unknown_path_is_red_unless_the_route_is_seen_to_work(site):
    def unknown(request):
        return reply(404, f"Cannot GET {request.target} (ref {len(request.target)})".encode())

    site.api.answers |= {f"GET {path}": unknown for path in ("/.truegreen-control", "/notes/7")}
    page = example("curl localhost/notes/7")
    [finding] = site.check(page, all=True).findings
    assert (finding.outcome, finding.message[:35]) == (RED, "there is no route for GET /notes/7;")
    site.api.answers |= dict.fromkeys(["GET /notes/1", "GET /notes"], reply(200, {}))
    for working in "/notes/1", "/notes":
        assert outcomes(site.check(page + example(f"curl localhost{working}"), all=True)) == [DATA]
    unsent = example("curl localhost/notes -d $UNSET")
    assert outcomes(site.check(unsent + page, all=True)) == ["undefined-variable", "blocked"]


def test_an_id_that_only_shared_a_position_in_one_list_may_be_itself_in_another(site):
    site.api.answers["GET /books"] = [reply(200, [{"id": 1}]), reply(200, [{"id": 1}, {"id": 2}])]
    lists = [{"id": 2}], [{"id": 1}, {"id": 2}]
    page = "".join(example("curl localhost/books", each) for each in lists)
    assert outcomes(site.check(page, all=True)) == []


@pytest.mark.parametrize(
    ("name", "text", "marker"),
    [
        ("a.md", "```sh\n%s\n```\n", '`<!-- doccheck skip="reason" -->`'),
        ("a.mdx", "```sh\n%s\n```\n", '`{/* doccheck skip="reason" */}`'),
        ("a.rst", "::\n\n    %s\n", '`.. doccheck skip="reason"`'),
    ],
)
def test_a_fix_shows_a_marker_as_its_page_writes_one(site, name, text, marker):
    site.project.write(name, text % "gzip -c a | curl localhost/ok -d @-")
    [finding] = site.check(example("curl localhost/ok"), all=True).findings
    assert marker in finding.fix


SHOP = example("""curl localhost/shops --json '{"id": "acme"}'""")
ORDERS = example("curl localhost/shops/acme/orders")


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (ORDERS + SHOP, [DATA]),
        (SHOP + example("curl -X DELETE localhost/shops/acme") + ORDERS, [DATA]),
        (SHOP + ORDERS, [RED]),
        (ORDERS + SHOP.replace("acme", "other"), [RED]),
        (ORDERS + SHOP + example("curl localhost/shops/gone"), [RED, DATA]),
    ],
)
def test_the_usual_404_proves_nothing_under_a_record_that_is_not_there(site, page, expected):
    site.api.answers |= {"POST /shops": reply(201), "DELETE /shops/acme": reply(204)}
    site.api.answers["GET /shops/gone"] = reply(404, {"error": "no such shop"})
    assert outcomes(site.check(page, all=True)) == expected


def test_the_page_that_creates_a_missing_parent_is_named(site):
    site.api.answers["POST /shops"] = reply(201)
    site.project.write("shops.md", SHOP)
    [finding] = site.check(ORDERS, all=True).findings
    assert finding.fix.startswith("shops.md:2 would create it")


@pytest.mark.parametrize(
    "template",
    ["```\n{status}\n```\n\n```json\n{body}\n```\n", "```json\n{status}\n\n{body}\n```\n"],
)
@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        ("200 OK", '{"ok": true}', []),
        ("201 CREATED", '{"ok": true}', ["status-mismatch"]),
        ("200 OK", '{"fine": true}', ["body-mismatch"]),
    ],
)
def test_a_response_may_start_with_a_bare_status(site, template, status, body, expected):
    page = example("curl localhost/ok") + template.format(status=status, body=body)
    assert codes(site.check(page, all=True)) == expected


def test_an_error_page_that_starts_like_a_status_is_text(site):
    page = example("curl localhost/ok") + "```\n404 Not Found\n\nIt is not here.\n```\n"
    assert codes(site.check(page, all=True)) == ["response-not-compared"]


@pytest.mark.parametrize(
    ("intro", "code"),
    [("Example with a filter:", "response-not-compared"), ("Example response:", "body-mismatch")],
)
def test_json_that_is_introduced_as_another_example_is_not_taken_for_the_response(
    site, intro, code
):
    page = example("curl localhost/ok") + f'{intro}\n\n```json\n{{"filter": 1}}\n```\n'
    assert codes(site.check(page, all=True)) == [code]


def test_an_unknown_path_that_is_taken_for_a_record_proves_nothing(site):
    def unknown(request):
        return reply(404, {"reason": f"no such index [{request.target[1:]}]"})

    site.api.answers |= {f"GET {path}": unknown for path in ("/.truegreen-control", "/books")}
    assert outcomes(site.check(example("curl localhost/books"), all=True)) == [DATA]


def test_a_front_end_that_answers_for_an_api_path_is_red(site):
    paths = ("/.truegreen-control", "/api/old", "/dashboard")
    site.api.answers |= {f"GET {path}": reply(200, b"<!DOCTYPE html><p>App") for path in paths}
    assert outcomes(site.check(example("curl localhost/api/old"), all=True)) == [RED]
    assert site.check(example("curl localhost/dashboard"), all=True).verdict == "green"


ROUTED_APP = """
from fastapi import FastAPI, HTTPException
app = FastAPI()

@app.get("/notes/{id}")
def note(id: int):
    raise HTTPException(404)

@app.get("/crash")
def crash():
    raise KeyError("user not found")
"""


def test_the_router_tells_a_missing_record_from_a_missing_route(site):
    site.project.write("routed.py", ROUTED_APP)
    page = "".join(example(f"curl localhost/{path}") for path in ("notes/7", "note/7", "crash"))
    assert outcomes(site.check(page, all=True, url=None, app="routed:app")) == [DATA, RED, RED]


def guarded(request):
    return reply(200 if ("Authorization", "Bearer good") in request.headers else 401, {})


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("", "-H 'Authorization: Bearer good'", [RED]),
        ("-H 'X-Api-Key: good'", "-H 'Authorization: Bearer good'", [RED]),
        ("-H 'Authorization: Bearer YOURS'", "-H 'Authorization: Bearer good'", ["needs-login"]),
        ("", "", ["needs-login"] * 2),
    ],
)
def test_a_401_is_red_only_if_other_steps_show_what_is_missing(site, first, second, expected):
    site.api.answers["GET /me"] = guarded
    site.project.write("z.md", example(f"curl localhost/me {second}"))
    assert outcomes(site.check(example(f"curl localhost/me {first}"), all=True)) == expected


def test_docs_that_leave_the_credential_out_by_habit_need_a_login(site):
    site.api.answers["GET /me"] = guarded
    page = example("curl localhost/me -H 'Authorization: Bearer good'")
    assert (
        outcomes(site.check(page + example("curl localhost/me") * 5, all=True))
        == ["needs-login"] * 5
    )
    assert outcomes(site.check(page * 20 + example("curl localhost/me") * 5, all=True)) == [RED] * 5


@pytest.mark.parametrize(
    ("command", "answer", "expected"),
    [
        ("curl localhost/a -d a=1", reply(403, {"message": "Directory not empty"}), DATA),
        ("curl localhost/a -d password=secret", reply(401), "needs-login"),
    ],
)
def test_a_refusal_that_the_credential_would_not_lift_is_not_red(site, command, answer, expected):
    site.api.answers |= {"GET /me": guarded, "POST /a": answer}
    page = example("curl localhost/me -H 'Authorization: Bearer good'") + example(command)
    assert outcomes(site.check(page, all=True)) == [expected]


def test_a_key_that_a_failed_write_would_have_added_is_blocked(site):
    site.api.answers |= {"PUT /doc": reply(409), "GET /doc": reply(200, {"a": 1})}
    write = example("""curl -X PUT localhost/doc --json '{"year": 1}'""")
    for key, expected in ("year", "blocked"), ("month", RED):
        page = write + example("curl localhost/doc", {"a": 1, key: 1})
        assert outcomes(site.check(page, all=True)) == [DATA, expected]


def test_a_number_is_not_held_to_the_request_where_the_page_echoes_it_elsewhere(site):
    shown, live = ({"new": {"ttl": 5}, "old": {"ttl": left}} for left in (3, 5))
    assert verdict_on(site, shown, live, "curl localhost/things -d ttl=5") == [SAMPLE]


def test_a_claimed_401_is_red_only_if_the_target_has_a_login(site):
    page = example("curl localhost/ok # -> 401")
    assert outcomes(site.check(page, all=True)) == ["needs-login"]
    site.api.answers["GET /me"] = guarded
    assert outcomes(site.check(page + example("curl localhost/me # -> 401"), all=True)) == [RED]


@pytest.mark.parametrize(
    ("write", "answer", "first"),
    [
        ("curl localhost/notes -d a=$UNSET", reply(201), ["undefined-variable"]),
        ("curl localhost/notes -d a=1", reply(422, {"error": "b is required"}), [RED]),
        ("curl localhost/notes -d a=1", reply(202), []),
    ],
)
def test_a_failure_after_a_write_that_did_not_take_effect_is_blocked(site, write, answer, first):
    site.api.answers |= {"POST /notes": answer, "GET /notes/1": reply(404, {"error": "no note"})}
    site.api.answers["GET /job"] = reply(200, {"state": "running", "left": 1})
    reads = example("curl localhost/notes/1") + example("curl localhost/job", {"state": "done"})
    renamed = example("curl localhost/job", {"remaining": 1, "state": "running"})
    report = site.check(example(write) + reads + renamed, all=True)
    assert outcomes(report) == [*first, "blocked", "blocked", RED]
    site.api.answers["POST /notes"] = reply(201)
    assert outcomes(site.check(all=True, vars={"UNSET": "1"})) == [DATA, RED, RED]


def test_a_value_that_another_page_has_set_is_not_red(site):
    site.api.answers["PUT /settings"] = reply(200)
    site.project.write("a.md", example("""curl -X PUT localhost/settings --json '{"on": false}'"""))
    assert verdict_on(site, {"on": True}, {"on": False}) == [SAMPLE]
    assert verdict_on(site, {"on": False}, {"on": True}) == [RED]


@pytest.mark.parametrize(("status", "expected"), [(202, "blocked"), (200, RED)])
def test_a_state_may_wait_for_a_write_that_another_page_only_queued(site, status, expected):
    site.api.answers["POST /jobs"] = reply(status)
    site.project.write("a.md", example("curl -X POST localhost/jobs"))
    assert verdict_on(site, {"busy": False}, {"busy": True}) == [expected]
    assert verdict_on(site, {"busy": False}, {"working": False}) == [RED]


def test_missing_data_names_the_step_that_would_create_it(site):
    site.api.answers["GET /indexes/books"] = reply(404, {"message": "Index `books` not found."})
    site.api.answers["POST /indexes"] = reply(201)
    site.project.write("z.md", example("curl localhost/indexes -d uid=books"))
    [finding] = site.check(example("curl localhost/indexes/books"), all=True).findings
    assert finding.fix.startswith("z.md:2 would create it")


@pytest.mark.parametrize(
    ("header", "expected"),
    [("X-Version: 1.4", SAMPLE), ("Backoff: 10", SAMPLE), ("Location: /a", RED)],
)
def test_a_header_that_differs(site, header, expected):
    site.api.answers["GET /a"] = reply(200, X_Version="1.6")
    page = f"```console\n$ curl -i localhost/a\nHTTP/1.1 200 OK\n{header}\n```\n"
    assert outcomes(site.check(page, all=True)) == [expected]
    ignored = site.check(all=True, ignore=[header.partition(":")[0]])
    assert outcomes(ignored) == [RED] * (expected == RED)


def test_a_port_is_held_to_the_one_that_the_whole_docs_use(site):
    site.project.write("z.md", example("curl localhost:9090/ok") * 2)
    report = site.check(example("curl -X DELETE localhost:9091/ok"), all=True)
    assert (outcomes(report), site.api.targets()) == (["ambiguous-host"], ["GET /ok"] * 2)
    site.project.write("truegreen.toml", f'[docs]\nall = true\nurl = "{site.api.url}"\n')
    assert "ambiguous-host" in codes(site.check(paths=["page.md"]))
    assert site.api.targets() == []


def test_https_on_loopback_is_not_sent_to_a_plain_target(site):
    page = example("curl https://localhost:8443/ok")
    assert (outcomes(site.check(page, all=True)), site.api.targets()) == (["ambiguous-host"], [])
    assert site.check(all=True, hosts=["localhost:8443"]).verdict == "green"


def test_update_rewrites_only_what_is_red_and_is_offered_only_then(site):
    verdict_on(site, {"n": 1, "on": True}, {"n": 2, "on": False})
    assert "--update" in site.check(all=True).findings[0].fix
    site.check(all=True, update=True)
    assert '{"n": 1, "on": false}' in site.project.read("page.md")
    [finding] = site.check(all=True).findings
    assert (finding.code, "--update" in finding.fix) == (SAMPLE, False)


def test_shape_still_carries_a_token_that_has_lost_its_form(site):
    token = "eyJhbGci.eyJpZCI6MX0.c2lnbmF0dXJl"
    site.api.answers["GET /token"] = reply(200, {"token": "broken"})
    page = example("curl localhost/token", {"token": token})
    site.check(page + example(f"curl localhost/ok -H 'X-Token: {token}'"), all=True, match="shape")
    assert ("X-Token", "broken") in site.api.sent()[-1].headers


@pytest.mark.parametrize(("live", "expected"), [("/users/bob", SAMPLE), ("/members/ann", RED)])
def test_a_location_in_another_collection_is_red(site, live, expected):
    site.api.answers["GET /a"] = reply(200, Location=live)
    page = "```console\n$ curl -i localhost/a\nHTTP/1.1 200 OK\nLocation: /users/ann\n```\n"
    assert outcomes(site.check(page, all=True)) == [expected]


@pytest.mark.parametrize(("error", "expected"), [("no such table: a", DATA), ("a not found", RED)])
def test_a_crash_is_red_unless_the_database_is_not_set_up(site, error, expected):
    site.project.write("app.py", f"def app(environ, start): raise OSError({error!r})")
    report = site.check(example("curl localhost/a # -> 401"), all=True, url=None, app="app:app")
    assert outcomes(report) == [expected]
    assert report.findings[0].message.endswith(f"OSError: {error}")


def test_update_keeps_a_renamed_token_and_writes_no_password_hash(site):
    token, salted = "eyJhbGci.eyJpZCI6MX0.c2lnbmF0dXJl", "pbkdf2:sha256:10$wniwnK5k$6958aa01d96c"
    live = {"ok": 1, "access_token": token.replace("MX0", "Mn0"), "hash": salted}
    site.api.answers["GET /things"] = reply(200, live)
    page = example("curl localhost/things", {"ok": 1, "token": token})
    report = site.check(page + example("curl localhost/gone"), all=True, update=True)
    written = site.project.read("page.md")
    assert (f'"access_token": "{token}"' in written, "wniwnK5k" in written) == (True, False)
    assert "not-updated" in codes(report, "note")


def test_a_password_that_is_a_short_word_is_masked_only_in_its_place(site):
    [finding] = site.check(example("curl -u ann:python localhost/sdk/python"), all=True).findings
    assert finding.source == "curl -u ann:*** localhost/sdk/python"


STREAM = b'{"status": "pulling"}\n{"error": "%s"}\n'


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (b"dial udp: network is unreachable", DATA),
        (b"disk is full", "error-in-body"),
        (b"invalid model name", RED),
    ],
)
@pytest.mark.parametrize("shown", [None, '{"status": "pulling"}'])
def test_a_stream_that_ends_in_an_error_is_not_green(site, shown, error, expected):
    assert verdict_on(site, shown, STREAM % error) == [expected]


def test_a_stream_that_recovers_from_an_error_is_green(site):
    assert verdict_on(site, None, b'{"error": "retrying"}\n{"status": "done"}\n') == []


def test_a_refusal_that_the_page_shows_blocks_nothing(site):
    site.api.answers["PUT /keys/a"] = reply(412, {"message": "Compare failed", "index": 17})
    site.api.answers["GET /keys/a"] = reply(200, {"locked": True})
    refused = example("curl -X PUT localhost/keys/a", {"message": "Compare failed", "index": 8})
    page = refused + example("curl localhost/keys/a", {"locked": False})
    assert outcomes(site.check(page, all=True)) == [SAMPLE, RED]


def test_a_header_of_a_shown_error_is_sample_data(site):
    site.api.answers["GET /a"] = answer = reply(404, {"error": "database not found"})
    answer.headers.append(("X-Version", "2.0"))
    shown = 'HTTP/1.1 404 Not Found\nX-Version: 1.4\n\n{"error": "database not found"}'
    assert outcomes(site.check(example("curl -i localhost/a", shown), all=True)) == [SAMPLE]


@pytest.mark.parametrize(
    ("login", "sent", "expected"),
    [
        (401, "-b session=abc", ["needs-login", "blocked"]),
        (401, "", ["needs-login", RED]),
        (200, "-b session=abc", [RED]),
    ],
)
def test_a_sample_cookie_after_a_refused_login_is_blocked(site, login, sent, expected):
    site.api.answers |= {"POST /login": reply(login), "GET /me": reply(200, {"ok": 1})}
    page = example("curl localhost/login -d 'name=ann&password=relax'")
    page += example(f"curl localhost/me {sent}", {"ok": 1, "via": "cookie"})
    assert outcomes(site.check(page, all=True)) == expected


@pytest.mark.parametrize(
    ("live", "between", "expected"),
    [
        ({"state": "leader", "n": 1}, "", [DATA, DATA]),
        ({"state": "chief", "n": 1}, "", [RED, RED]),
        ({"state": "leader", "count": 1}, "", [RED, RED]),
        ({"state": "leader", "n": 1}, example("curl localhost/things -d a=1"), [RED, RED]),
    ],
)
def test_a_read_that_is_shown_in_two_states(site, live, between, expected):
    site.api.answers |= {"GET /self": reply(200, live), "POST /things": reply(201)}
    follower = example("curl localhost/self", {"state": "follower", "n": 1, "received": 2})
    leader = example("curl localhost/self", {"state": "leader", "n": 1, "sent": 2})
    assert outcomes(site.check(follower + between + leader, all=True)) == expected


@pytest.mark.parametrize(("first_id", "expected"), [(61, [SAMPLE, DATA]), (1, [SAMPLE, RED])])
def test_a_record_that_only_heads_the_live_list_is_not_the_shown_one(site, first_id, expected):
    shown, live = {"id": 1, "type": "update"}, {"id": first_id, "type": "backup"}
    site.api.answers["GET /tasks"] = reply(200, {"results": [live]})
    site.api.answers[f"GET /tasks/{first_id}"] = reply(200, live)
    page = example("curl localhost/tasks", {"results": [shown]})
    page += example("curl localhost/tasks/1", shown)
    assert outcomes(site.check(page, all=True)) == expected


def test_an_ignored_id_of_a_new_record_is_still_carried(site):
    site.api.answers["POST /dumps"] = reply(202, {"taskUid": 7})
    site.api.answers["GET /tasks/7"] = reply(200, {"type": "dump"})
    page = example("curl -X POST localhost/dumps", {"taskUid": 1})
    page += example("curl localhost/tasks/1", {"type": "dump"})
    assert site.check(page, all=True, ignore=["taskUid"]).verdict == "green"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (reply(500, {"error": "no path at: apps"}), "blocked"),
        (reply(400, {"error": "bad JSON"}), RED),
    ],
)
def test_any_unsent_write_may_explain_an_error_that_is_not_about_the_request(
    site, answer, expected
):
    site.api.answers["POST /config/apps"] = answer
    page = example("curl localhost/load -d @site.json") + example("curl localhost/config/apps -d a")
    assert outcomes(site.check(page, all=True)) == ["missing-file", expected]


def test_a_missing_record_is_not_blamed_on_a_write_that_does_not_name_it(site):
    site.api.answers["POST /chat"] = reply(404, {"error": "model 'tiny' not found"})
    chat = example("""curl localhost/chat --json '{"model": "tiny"}'""")
    for name, expected in (("other", DATA), ("tiny", "blocked")):
        page = example(f"curl localhost/models/{name} -d @model.bin") + chat
        assert outcomes(site.check(page, all=True)) == ["missing-file", expected]


@pytest.mark.parametrize(
    ("refused", "live", "expected"),
    [(2, {"v": 1}, "needs-login"), (1, {"v": 1}, RED), (2, {"v": 1, "account": "bob"}, RED)],
)
def test_an_open_route_may_ignore_a_sample_credential(site, refused, live, expected):
    site.api.answers |= {"GET /notes": reply(401), "GET /hello": reply(200, live)}
    page = example("curl -u bob:azerty localhost/notes") * refused
    page += example("curl -u bob:azerty localhost/hello", {"v": 1, "user": "bob"})
    assert outcomes(site.check(page, all=True)) == [*["needs-login"] * refused, expected]


@pytest.mark.parametrize(("status", "expected"), [(412, [DATA, "blocked"]), (200, [RED])])
def test_a_tombstone_is_missing_only_because_the_delete_failed(site, status, expected):
    site.api.answers["DELETE /notes/1"] = reply(status)
    site.api.answers["GET /notes"] = reply(200, {"data": [{"n": 1, "text": "a"}]})
    page = example("curl -X DELETE localhost/notes/1")
    page += example("curl localhost/notes", {"data": [{"n": 1, "deleted": True}]})
    assert outcomes(site.check(page, all=True)) == expected


@pytest.mark.parametrize(
    ("error", "other", "expected"),
    [
        ("Directory not empty", 200, [DATA]),
        ("Directory not empty", 401, ["needs-login", "needs-login"]),
        ("Insufficient privileges", 200, ["needs-login"]),
    ],
)
def test_a_403_about_something_else_from_a_target_with_no_login(site, error, other, expected):
    site.api.answers |= {"GET /dir": reply(403, {"error": error}), "GET /a": reply(other)}
    page = example("curl localhost/dir") + example("curl localhost/a")
    assert outcomes(site.check(page, all=True)) == expected


UNFILLED = "undefined-variable"


@pytest.mark.parametrize(
    ("path", "options", "error", "expected"),
    [
        ("/users/USER_ID", "", "not a valid integer", UNFILLED),
        ("/users/:id", "", "not a valid integer", UNFILLED),
        ("/users/your-user-id", "", "not a valid integer", UNFILLED),
        ("/users/xxxx", "", "not a valid integer", UNFILLED),
        ("/users", "-G -d since=YYYY-MM-DD", "cannot parse since", UNFILLED),
        ("/users", "-d start=... -d a=1", "cannot parse start", UNFILLED),
        ("/users", """--json '{"team": "TEAM_ID"}'""", "bad uuid TEAM_ID", UNFILLED),
        ("/users/USER_ID", "-d a=1", "name is required", RED),
        ("/users", "-d team=TEAM_ID -d size=big", "cannot parse size", RED),
        ("/users", "-d state=IN_PROGRESS", "invalid value for state", RED),
        ("/users/me", "", "not a valid integer", RED),
    ],
)
def test_a_refusal_of_a_value_that_the_reader_is_to_replace(site, path, options, error, expected):
    for method in ("GET", "POST"):
        site.api.answers[f"{method} {path}"] = reply(422, {"error": error})
    page = example(f"curl localhost{path} {options}")
    assert outcomes(site.check(page, all=True)) == [expected]


def test_a_stand_in_that_the_target_takes_is_green(site):
    site.api.answers["GET /users/USER_ID"] = reply(200)
    assert site.check(example("curl localhost/users/USER_ID"), all=True).verdict == "green"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (reply(501, b"Enterprise only endpoint"), DATA),
        (reply(415, b"Prometheus is not enabled"), DATA),
        (reply(402, {"error": "upgrade"}), DATA),
        (reply(422, {"error": "value 'ann' is not unique"}), DATA),
        (reply(422, {"message": "Failed", "fields": {"a": ["has already been taken"]}}), DATA),
        (reply(422, {"message": "Failed", "fields": {"a": "not unique", "b": "required"}}), RED),
        (reply(500, b"the broker must be paused to delete"), DATA),
        (reply(501, b"Unsupported method ('GET')"), RED),
        (reply(415, b"Expected application/json"), RED),
    ],
)
def test_an_error_about_the_edition_a_setting_or_a_duplicate(site, answer, expected):
    site.api.answers["GET /a"] = answer
    assert outcomes(site.check(example("curl localhost/a"), all=True)) == [expected]


@pytest.mark.parametrize(("method", "expected"), [("GET", DATA), ("DELETE", RED)])
def test_a_204_where_the_page_shows_a_body(site, method, expected):
    site.api.answers[f"{method} /a"] = reply(204)
    page = example(f"curl -X {method} localhost/a", {"n": 1})
    assert outcomes(site.check(page, all=True)) == [expected]


@pytest.mark.parametrize(("tag", "expected"), [('\\"abc\\"', DATA), ("$TAG", RED)])
def test_a_conditional_request_with_a_sample_etag(site, tag, expected):
    site.api.answers["GET /a"] = reply(200)
    page = example(f'TAG=a\ncurl localhost/a -H "If-None-Match: {tag}" # -> 304')
    assert outcomes(site.check(page, all=True)) == [expected]


@pytest.mark.parametrize("match", ["auto", "shape"])
def test_an_error_where_the_page_shows_an_empty_one_is_never_green(site, match):
    page = example("curl localhost/join", {"error": "", "joined": 2})
    site.api.answers["GET /join"] = reply(200, {"error": "2 errors occurred", "joined": 0})
    assert codes(site.check(page, all=True, match=match)) == ["error-in-body"]
    site.api.answers["GET /join"] = reply(200, {"error": "", "joined": 2})
    assert site.check(page, all=True, match=match).verdict == "green"


def test_an_empty_id_is_missing_data(site):
    shown = {"EvalID": "d092fdc0-e1fd-2536-67d8-43af8ca798ac"}
    assert verdict_on(site, shown, {"EvalID": ""}) == [DATA]


def test_a_response_that_is_not_json_is_red_also_if_its_record_is_missing(site):
    site.api.answers["GET /a/1"] = reply(404, {"error": "item 1 not found"})
    page = example("curl localhost/a/1", '{"a": 1 "b": 2}')
    assert codes(site.check(page, all=True)) == ["unreadable-response"]


def test_lists_under_quite_other_names_are_data_unless_one_key_is_renamed(site):
    live = {"winnie": ["piglet"], "piglet": ["winnie"]}
    assert verdict_on(site, {"logan": ["xmen"], "wow": ["warcraft"]}, live) == [DATA]
    assert verdict_on(site, {"logan": ["xmen"]}, live) == [RED]
    assert verdict_on(site, {"winnie": ["piglet"], "wow": ["a"]}, live) == [RED]


def test_a_duplicate_is_not_blamed_on_a_write_that_failed(site):
    site.api.answers["PATCH /people/1"] = reply(412)
    site.api.answers["POST /people"] = reply(422, {"error": "name is not unique"})
    page = example("curl -X PATCH localhost/people/1") + example("curl localhost/people -d a")
    assert outcomes(site.check(page, all=True)) == [DATA, DATA]


def test_a_list_in_another_order_is_one_difference(site):
    assert verdict_on(site, {"kinds": ["a", "b"]}, {"kinds": ["b", "a"]}) == [SAMPLE]
    [finding] = site.check(all=True).findings
    assert finding.message == "$.kinds has the page's items in another order"


def test_each_example_may_show_its_own_payload_above_it(site):
    site.api.answers["POST /jobs"] = reply(200)
    request = "### Sample Request\n\n" + example("curl localhost/jobs --data @payload.json")
    page = "".join(f"### Sample Payload\n\n```json\n[{n}]\n```\n\n{request}" for n in (1, 2))
    page += f"### Sample Response\n\nSee the payload.\n\n```text\n\n```\n\n{request}"
    page += f"### Payload\n\n```json\n[1, ...]\n```\n\n{request}"
    assert outcomes(site.check(page, all=True)) == ["missing-file"] * 2
    assert [each.body for each in site.api.sent() if each.body] == [b"[1]", b"[2]"]


@pytest.mark.parametrize("save", ["-o backup.bin", "> backup.bin"])
@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (reply(200, b"contents"), []),
        (reply(500, b"it broke"), [RED, "blocked"]),
        (reply(200, {"error": "not executed"}), ["error-in-body", "blocked"]),
    ],
)
def test_an_error_that_was_saved_in_a_file_is_not_sent_on(site, save, answer, expected):
    site.api.answers |= {"GET /backup": answer, "PUT /backup": reply(200)}
    page = example(f"curl localhost/backup {save}") + example("curl -T backup.bin localhost/backup")
    report = site.check(page, all=True)
    assert outcomes(report) == expected
    assert report.counts["requests"] == (1 if expected else 2)


@pytest.mark.parametrize(
    ("download", "name"),
    [
        ("curl -O localhost/backup", "backup"),
        ("curl --output-dir old -o copy localhost/backup", "old/copy"),
        ("http --download localhost/backup", "backup"),
    ],
)
@pytest.mark.parametrize(
    ("body", "expected"),
    [({"n": 1}, []), ({"error": "not executed"}, ["error-in-body", "blocked"])],
)
def test_an_error_in_a_file_that_the_client_named_is_not_sent_on(
    site, download, name, body, expected
):
    site.api.answers |= {"GET /backup": reply(200, body), "PUT /backup": reply(200)}
    page = example(download) + example(f"curl -T {name} localhost/backup")
    assert outcomes(site.check(page, all=True)) == expected


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        (example("curl localhost/stats"), ["response-not-compared"]),
        (example("curl localhost/stats", {"n": 1}), [RED]),
        (example("curl localhost/things"), [RED]),
        (example("curl 'localhost/stats?format=csv'"), [RED]),
    ],
)
def test_one_response_below_a_request_and_its_variant_for_another_format(site, first, expected):
    def stats(request):
        return reply(200, b"n\n1\n" if "csv" in request.target else {"n": 1})

    site.api.answers |= dict.fromkeys(["GET /stats", "GET /things"], stats)
    page = first + example("curl 'localhost/stats?format=csv'", {"n": 1})
    assert outcomes(site.check(page, all=True)) == expected
