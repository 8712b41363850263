"""Which values are ids, and where a pasted one is sent."""

import json

import pytest

from tests.support.site import block, codes, reply

A, B = (f"{digit * 8}-0000-4000-8000-123456789abc" for digit in "ab")
SHA, OTHER_SHA = "2cf24dba5fb0a30e" * 4, "9f86d081884c7d65" * 4


def holds(site, shown, live, path="/users", options=""):
    site.api.answers[f"GET {path}"] = reply(200, live)
    return site.check(block(f"curl $BASE{path}", json.dumps(shown), options)).verdict == "green"


def writes(site):
    return [each for each in site.api.targets() if not each.startswith("GET")]


@pytest.mark.parametrize(
    ("key", "shown", "live"),
    [
        ("id", "free", "starter"),
        ("id", "demo", B),
        ("id", "gpt-4", "gpt-5"),
        ("id", "en-US", "de-DE"),
        ("id", "v1", "v2"),
        ("id", "claude-3-5-sonnet-20240620", "other"),
        ("id", "Grüße", "Tschüss"),
        ("model_id", "large-v3", "tiny-v1"),
        ("region_id", "eu-west-1", "us-east-1"),
        ("error_id", "account_suspended", "not_found"),
        ("indexUid", "movies", "books"),
        ("paid", 1, 2),
        ("GRID", 1, 2),
        ("digest", SHA, OTHER_SHA),
        ("contentSha256", SHA, OTHER_SHA),
        ("image", f"sha256:{SHA}", f"sha256:{OTHER_SHA}"),
        ("wei", "1000000000000000000", "9999999999999999999"),
        ("size", 1700000000, 1800000000),
        ("expires_in", 1700000000, 1800000000),
        ("created_at", 1700000000, 1800000000000),
        ("created_at", 1700000000, 0),
        ("time", 12, 13),
        ("path", "../a", "b/a"),
        ("range", "1..5", "1 to 5"),
    ],
)
def test_a_constant_is_held_to_its_value(site, key, shown, live):
    assert holds(site, {key: shown}, {key: shown})
    assert not holds(site, {key: shown}, {key: live})


@pytest.mark.parametrize(
    ("key", "shown", "live"),
    [
        ("userId", 1, 2),
        ("taskUid", 1, 2),
        ("uid", 1, 2),
        ("_id", "507f1f77", "64b7f3a2"),
        ("id", "usr_7", "usr_9"),
        ("id", "ORD-1001", "ORD-1002"),
        ("id", "abc123", "k3j2h1"),
        ("id", "<user-id>", "admin"),
        ("id", "cus_NffrFeUfNV2Hib", "cus_9s6XKzkNRiz8i3"),
        ("id", "1234567890123456789", "1834567890123456789"),
        ("token", SHA, OTHER_SHA),
        ("password_hash", SHA, OTHER_SHA),
        ("created", 1700000000, 1800000000),
        ("last_modified", 1700000000000, 1800000000000),
        ("startTimeMs", "1700000000000", "1800000000000"),
        ("timestamp", 1700000000.5, 1800000000),
        ("text", "Once upon..", "Once upon a time"),
        ("text", "..", 5),
    ],
)
def test_what_varies_from_run_to_run_is_not(site, key, shown, live):
    assert holds(site, {key: shown}, {key: live})
    assert not holds(site, {key: shown}, {"other": live})


def test_a_bare_digest_is_known_by_its_route(site):
    page = block(f"$ curl $BASE/sha256/hello\n{SHA}")
    site.api.answers["GET /sha256/hello"] = [reply(200, x.encode()) for x in (SHA, OTHER_SHA)]
    assert [site.check(page).verdict for _ in range(2)] == ["green", "red"]


def test_carry_makes_a_word_an_id(site):
    assert holds(site, {"id": "happy-otter"}, {"id": "sad-fox"}, options="carry=id")


def test_an_epoch_that_the_page_sent_must_come_back(site):
    site.api.answers["POST /n"] = reply(200, {"due_at": 1800000000})
    page = block("""curl $BASE/n -d '{"due_at": 1700000000}'""", '{"due_at": 1700000000}')
    assert codes(site.check(page)) == ["body-mismatch"]


def test_a_word_is_sent_as_the_page_writes_it(site):
    site.api.answers["GET /users"] = reply(200, [{"id": "admin"}, {"id": "demo"}])
    page = block("curl $BASE/users", '[{"id": "demo"}, ...]')
    site.check(page + block("curl -X DELETE $BASE/users/demo # -> 204"))
    assert writes(site) == ["DELETE /users/demo"]


@pytest.mark.parametrize(
    ("source", "answer", "shown"),
    [
        ("GET /users", reply(200, [{"id": 1}]), '[{"id": 4711}]'),
        ("GET /users/me", reply(200, {"id": 1}), '{"id": 4711}'),
        ("POST /users/search", reply(200, [{"id": 1}]), '[{"id": 4711}]'),
        ("POST /users/lookup", reply(200, {"id": 1}), '{"id": 4711}'),
        ("POST /users/details", reply(200, {"user_id": 1}), '{"user_id": 4711}'),
        ("POST /login", reply(200, {"user": {"id": 1}}), '{"user": {"id": 4711}}'),
        ("POST /sessions", reply(201, {"user_id": 1}), '{"user_id": 4711}'),
        ("POST /notes", reply(201, {"id": 1, "user_id": 1}), '{"user_id": 4711}'),
        ("POST /users", reply(201, [{"id": 1}, {"id": 2}]), '[{"id": 4711}, ...]'),
        ("POST /users/me/avatar", reply(201, {"id": 1}), '{"id": 4711}'),
        ("PUT /users/me", reply(200, {"id": 1}), '{"id": 4711}'),
    ],
)
def test_a_write_is_not_sent_to_a_record_that_the_run_only_saw(site, source, answer, shown):
    method, path = source.split()
    site.api.answers |= {source: answer, "GET /users/1": reply(200)}
    page = block(f"curl -X {method} $BASE{path}", shown)
    page += block("curl $BASE/users/4711 # -> 200\ncurl -X DELETE $BASE/users/4711 # -> 204")
    assert codes(site.check(page)) == ["blocked"]
    assert site.api.targets() == [source, "GET /users/1"]


@pytest.mark.parametrize(
    "command",
    [
        f"""curl $BASE/ban -d '{{"who": "{A}"}}'""",
        f"curl -X DELETE $BASE/users?id={A}",
        f"curl -X POST $BASE/wipe -H 'X-User: {A}'",
        f"curl $BASE/users/{A}/delete",
        f"curl $BASE/users/{A} -H 'X-HTTP-Method-Override: DELETE'",
        f"echo {A} | curl $BASE/ban -d @-",
        f"http DELETE $BASE/users/{A}",
    ],
)
def test_wherever_the_write_names_it(site, command):
    site.api.answers["GET /users"] = reply(200, [{"id": B}])
    page = block("curl $BASE/users", f'[{{"id": "{A}"}}]') + block(f"{command} # -> 200")
    assert codes(site.check(page)) == ["blocked"]
    assert site.api.targets() == ["GET /users"]


@pytest.mark.parametrize(
    ("command", "answer", "shown", "pasted", "sent"),
    [
        ("/notes", reply(201, {"id": 7}), '{"id": 1}', "/notes/1", "/notes/7"),
        ("/notes", reply(200, {"noteId": 7}), '{"noteId": 1}', "/notes/1", "/notes/7"),
        ("/note", reply(200, {"id": 7}), '{"id": 1}', "/note/1", "/note/7"),
        ("/notes/new", reply(200, {"id": 7}), '{"id": 1}', "/notes/1", "/notes/7"),
        (
            "/notes",
            reply(201, {"data": {"id": B}}),
            f'{{"data": {{"id": "{A}"}}}}',
            f"/x/{A}",
            f"/x/{B}",
        ),
        ("/queue", reply(201, {"id": "job-7"}), '{"id": "job-1"}', "/queue/job-1", "/queue/job-7"),
        ("/export", reply(202, {"taskUid": 7}), '{"taskUid": 1}', "/tasks/1", "/tasks/7"),
        (
            "/register",
            reply(200, {"user": {"id": 7}}),
            '{"user": {"id": 1}}',
            "/users/1",
            "/users/7",
        ),
        (
            "/notes -d '[{}, {}]'",
            reply(201, [{"id": 7}, {"id": 8}]),
            '[{"id": 1}, {"id": 2}]',
            "/notes/2",
            "/notes/8",
        ),
        (
            "/graphql",
            reply(200, {"data": {"createNote": {"id": B}}}),
            f'{{"data": {{"createNote": {{"id": "{A}"}}}}}}',
            f"/x/{A}",
            f"/x/{B}",
        ),
        (
            "/keys",
            reply(201, {"key": OTHER_SHA}),
            f'{{"key": "{SHA}"}}',
            f"/keys/{SHA}",
            f"/keys/{OTHER_SHA}",
        ),
        ("/apps/7/issues", reply(201, {"id": 7}), '{"id": 1}', "/issues/1", "/issues/7"),
    ],
)
def test_a_write_follows_a_record_that_the_run_created(site, command, answer, shown, pasted, sent):
    site.api.answers |= {f"POST {command.split()[0]}": answer, f"DELETE {sent}": reply(204)}
    page = block(f"curl -X POST $BASE{command}", shown)
    assert site.check(page + block(f"curl -X DELETE $BASE{pasted} # -> 204")).findings == []


def test_the_record_may_be_shown_only_later_or_made_by_a_setup_page(site):
    site.api.answers |= {
        "POST /notes": reply(201, {"id": 7}),
        "GET /notes": reply(200, [{"id": 7}]),
    }
    site.project.write("setup.md", block("curl -X POST $BASE/notes # -> 201"))
    page = block("curl $BASE/notes", '[{"id": 1}]') + block("curl -X PUT $BASE/notes/1 # -> 404")
    assert site.check(page, setup=["setup.md"]).findings == []
    assert writes(site) == ["POST /notes", "PUT /notes/7"]


@pytest.mark.parametrize(
    ("path", "shown", "pasted"),
    [("/notes", 123456, "/users/123456"), ("/projects/2/issues", 1, "/projects/3/issues/1")],
)
def test_a_new_records_number_names_nothing_elsewhere(site, path, shown, pasted):
    site.api.answers[f"POST {path}"] = reply(201, {"id": 7})
    page = block(f"curl -X POST $BASE{path}", f'{{"id": {shown}}}')
    assert codes(site.check(page + block(f"curl -X DELETE $BASE{pasted} # -> 204"))) == ["blocked"]


def test_a_200_that_gives_a_known_record_did_not_create_it(site):
    site.api.answers |= {
        "GET /users": reply(200, [{"id": 1}]),
        "POST /users": reply(200, {"id": 1}),
    }
    page = block("curl $BASE/users", '[{"id": 5}]') + block("curl -X POST $BASE/users", '{"id": 5}')
    assert codes(site.check(page + block("curl -X DELETE $BASE/users/5 # -> 204"))) == ["blocked"]


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize(
    "option", ["-u {}:x", "-u{}:", "--user me:{}", "-H 'Authorization: Bearer {}'"]
)
def test_a_bound_token_logs_in_a_write(site, method, option):
    site.api.answers[f"{method} /token"] = reply(200, {"token": OTHER_SHA})
    write = f"curl -X DELETE $BASE/n {option} # -> 404"
    page = block(f"curl -X {method} $BASE/token", f'{{"token": "{SHA}"}}')
    assert (
        site.check(page + block(write.format(SHA)) + block(write.format(OTHER_SHA))).findings == []
    )
    carried, spelt_out = site.api.sent()[-2:]
    assert carried.headers == spelt_out.headers


@pytest.mark.parametrize(
    ("answer", "shown", "code"),
    [
        (reply(201, {"id": 7}), '{"id": 1, "title": oops}', "unreadable-response"),
        (reply(201, b"<p>Created</p>"), '{"id": 1}', "body-mismatch"),
    ],
)
def test_an_id_from_a_response_that_could_not_be_read_blocks_its_steps(site, answer, shown, code):
    site.api.answers["POST /notes"] = answer
    page = block("curl -X POST $BASE/notes", shown)
    page += block("curl $BASE/notes/1\ncurl -X PUT $BASE/notes/1\ncurl $BASE/users/1 # -> 404")
    assert codes(site.check(page)) == [code, "blocked", "blocked"]
    assert site.api.targets() == ["POST /notes", "GET /users/1"]


def test_no_write_is_sent_to_the_id_of_a_record_that_was_not_created(site):
    site.api.answers["POST /notes"] = reply(500)
    page = block("curl -X POST $BASE/notes", '{"id": 1}')
    report = site.check(page + block("curl -X DELETE $BASE/notes/1 # -> 204"))
    assert (codes(report), writes(site)) == (["unexpected-status", "blocked"], ["POST /notes"])
