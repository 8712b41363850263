"""Pages just on either side of a rule."""

import pytest

from tests.support.site import block, codes, reply

A, B = (f"{digit * 8}-0000-4000-8000-123456789abc" for digit in "ab")
GREEN, BODY, HEADER = [], ["body-mismatch"], ["header-mismatch"]
CLAIMED = block("curl $BASE/n # -> 200")
WRONG = '```json\n{"n": 2}\n```\n'


def check(site, page, answer, **overrides):
    site.api.answers["GET /n"] = answer if hasattr(answer, "status") else reply(200, answer)
    return site.check(page, **overrides)


def head(lines, options=""):
    return block("curl -i $BASE/n", f"HTTP/1.1 200 OK\n{lines}", options, "http")


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (CLAIMED + f"It looks so:\n\n{WRONG}", BODY),
        (
            CLAIMED + "With this config:\n\n```http\nHTTP/1.1 201 Created\n```\n",
            ["status-mismatch"],
        ),
        (CLAIMED + WRONG.replace("json", "python"), BODY),
        (CLAIMED + "```yaml\ndata: 1\n```\n", GREEN),
        (CLAIMED + "```\n2\n```\n", ["response-not-compared"]),
        (block("curl $BASE/n", "curl is great", "response=text", "text"), BODY),
        (block("curl $BASE/n\nwrong", options="response=text"), BODY),
        (block('curl $BASE/n # -> 200\n{"n": 2}', options="response=none"), GREEN),
        (block('curl $BASE/n # -> 200 {"n": 2}', options="response=none"), GREEN),
        (block("A=1 # {}\nsleep 0\n{}\ncurl $BASE/n # -> 200") + block("A=1", "{}"), GREEN),
        (block('curl $BASE/n # -> 200\n{"n": 1}') + WRONG, GREEN),
        (head('\n{"n": 1}') + WRONG, GREEN),
        (block("curl $BASE/n", '{"n": 1}') + WRONG, GREEN),
        (
            head("") + "```http\nHTTP/1.1 404 Not Found\n```\n" + head("") + "```sh\nls\n```\n",
            GREEN,
        ),
        (block("curl $BASE/gone && # -> 404\ncurl $BASE/n # -> 200"), GREEN),
        (block("curl $BASE/n | # -> 404\njq . # -> 200"), ["stray-claim", "status-mismatch"]),
        (block("curl $BASE/n 'open"), ["broken-command"]),
        (block("curl $BASE/n $BASE/gone # -> 404"), GREEN),
        (block("curl -i $BASE/n", '{"n": 1}') + block("curl -i $BASE/n | head -1 # -> 200"), GREEN),
        (block("$ curl -i $BASE/n\nHTTP/1.1 200 OK\n\n...HTTP..."), BODY),
        (block("curl $BASE/n | jq '{}'", '{"n": 1}'), BODY),
        (block('$ A=$(curl $BASE/n | jq .n)\n..."n": 1}'), BODY),
        (block("$ curl -o /dev/null -w '%{http_code}' $BASE/n\n200"), GREEN),
        (block("$ A=$(curl $BASE/n | jq .n)\n1"), GREEN),
        (block("F=.n\ncurl $BASE/n | jq $F", "1") + block("curl $BASE/n | tail", "{}"), GREEN),
        (
            block(
                "curl $BASE/n && A=ok # -> 200\ncurl -f $BASE/gone # -> 404\nB=$A\ncurl $BASE/$B"
            ),
            GREEN,
        ),
        (block("curl -f $BASE/gone | tail && curl $BASE/n # -> 200"), ["unexpected-status"]),
        (block("curl $BASE/n | jq .n.a && curl $BASE/n # -> 200"), ["broken-command", "blocked"]),
    ],
)
def test_what_a_page_claims(site, page, expected):
    assert codes(check(site, page, {"n": 1})) == expected


@pytest.mark.parametrize(
    ("shown", "options", "live", "expected"),
    [
        ('{"id": 1, "n": 1}', "carry=slug", {"id": 2, "n": 2}, BODY),
        ('{"a": [1]}', "carry=slug", {"a": [2]}, BODY),
        ('{"a": {"b": 1}}', "carry=a", {"a": {"b": 2}}, BODY),
        ('{"id": true}', "", {"id": False}, BODY),
        ('{"id": ""}', "", {"id": "a"}, BODY),
        (f'{{"a": "{A}", "b": "{A}"}}', "", {"a": A, "b": B}, BODY),
        ('{"a": "word..."}', "", {"a": B}, BODY),
        ('{"a": "one…"}', "", {"a": "one two"}, GREEN),
        ('{"a": "https://acme.dev/a/b/c"}', "", {"a": "https://acme.dev/a/b/c"}, GREEN),
        ('{"a": "http://localhost:99999/a"}', "", {"a": "http://localhost:1/a"}, BODY),
        ('{"a": "http://localhost:1/a"}', "", {"a": "http://localhost:99999/a"}, BODY),
        ('["...", 1]', "", [0, 0, 1], GREEN),
        ('{"a": {"x": {"b": 1}}}', "ignore=a.b", {"a": {"x": {"b": 2}}}, BODY),
        ('{"a": [[1, 1]]}', "ignore=a[1]", {"a": [[1, 2]]}, BODY),
        ('{"a": [[1, 2]]}', "unordered=$.a", {"a": [[2, 1]]}, BODY),
        ('[{}, {}, {"a": 1}]', "unordered", [{"a": 1}, {"a": 2}, {"a": 3}], GREEN),
        ('[{"a": 1}, {}, {"a": 1, "b": 1}]', "unordered", [{"a": 1, "b": 1}, {"a": 1}, {}], GREEN),
        ('[{}, {"b": 1}, {"a": 1}]', "unordered", [{"b": 1}, {"a": 1, "b": 1}, {}], GREEN),
    ],
)
def test_how_values_match(site, shown, options, live, expected):
    assert codes(check(site, block("curl $BASE/n", shown, options), live)) == expected


@pytest.mark.parametrize(
    ("shown", "live", "expected"),
    [
        (
            "Content-Type: application/json",
            {"Content_Type": "application/JSON; charset=utf-8"},
            GREEN,
        ),
        ("Content-Type: a/b;", {"Content_Type": "a/b"}, GREEN),
        ("Location: /n/1", {"Location": "/n/login"}, HEADER),
        ("Location: /n/new", {"Location": "/n/1"}, HEADER),
    ],
)
def test_how_headers_match(site, shown, live, expected):
    assert codes(check(site, head(shown), reply(200, b"", **live))) == expected


@pytest.mark.parametrize(
    ("arguments", "shown", "live", "expected"),
    [
        ("-r .id", "1", 7, GREEN),
        (".id", '"a1"', "b", GREEN),
        (".id", '"a"', 7, BODY),
        ("-r .id", "1", None, BODY),
        ("-r .id", "1", "two words", BODY),
    ],
)
def test_an_id_that_a_filter_prints_is_volatile(site, arguments, shown, live, expected):
    page = block(f"$ curl $BASE/n | jq {arguments}\n{shown}")
    assert codes(check(site, page, {"id": live})) == expected


@pytest.mark.parametrize(
    ("shown", "status", "expected"),
    [
        ('{"n": 1}', 300, GREEN),
        ('{"n": 1, "m": 1}', 404, ["unexpected-status"]),
        (f'{{"a": "{A}"}}', 404, ["unexpected-status"]),
    ],
)
def test_what_excuses_an_error(site, shown, status, expected):
    answer = reply(status, {"n": 1, "a": B})
    assert codes(check(site, block("curl $BASE/n", shown), answer)) == expected


@pytest.mark.parametrize(
    ("before", "request_", "expected"),
    [
        ("curl $BASE/notes/5 # -> 200", "$BASE/notes", BODY),
        ("ID=$(curl $BASE/n | jq .id) # -> 200", "$BASE/notes/$ID", BODY),
        ("ID=$(curl $BASE/n | jq .id) # -> 200\ncurl $BASE/notes/$ID", "$BASE/notes", GREEN),
        ("curl $BASE/notes/5 # -> 200", "$BASE/notes/5/archive", BODY),
    ],
)
def test_which_earlier_values_count_as_sent(site, before, request_, expected):
    site.api.answers |= {
        f"GET /notes{rest}": reply(200, {"id": 6}) for rest in ("", "/5", "/5/archive")
    }
    page = block(before) + block(f"curl {request_}", '{"id": 5}')
    assert codes(check(site, page, {"id": 5})) == expected


def test_a_short_id_is_carried_only_as_a_whole_value_and_a_uuid_anywhere(site):
    page = block("curl $BASE/n", f'{{"id": "a1", "ref": "{A}"}}')
    page += block(
        f"""curl -X GET $BASE/ -d '"a1 first", "then a1", "see {A} too", "a1"' # -> 404"""
    )
    check(site, page, {"id": "b2", "ref": B})
    assert site.api.sent()[-1].body == f'"a1 first", "then a1", "see {B} too", "b2"'.encode()


def test_an_error_in_a_200_captures_nothing(site):
    page = block("A=$(curl $BASE/n | jq .n) # -> 200\ncurl $BASE/$A")
    assert codes(check(site, page, {"n": 1, "error": 1}, fail_if=".error")) == [
        "error-in-body",
        "blocked",
    ]


def test_retry_outlasts_a_request_that_gets_no_answer_but_not_for_ever(site):
    page = block("curl $BASE/n # -> 200", options="retry=200ms")
    site.api.answers["GET /n"] = [reply(99), reply(200)]
    assert site.check(page, timeout="100ms").verdict == "green"
    assert codes(check(site, page, reply(99), timeout="300ms")) == ["no-answer"]


@pytest.mark.parametrize(
    ("language", "text", "sent"),
    [
        ("sh", "cat > a <<EOF\nx\nEOF\n```\n\n```\ncurl $BASE/n -d @a", ["POST /n"]),
        ("python", "A='curl'\n```\n\n```\ncurl $BASE/${A:-n}", ["GET /n"]),
        ("json", "$ curl $BASE/n", ["GET /n"]),
    ],
)
def test_which_unmarked_blocks_count(site, language, text, sent):
    site.check(f"```{language}\n{text}\n```\n", all=True)
    assert site.api.targets() == sent


def test_files_in_the_git_folder_are_never_read(site):
    site.project.git("init", "-q")
    site.project.write(".GIT/a", "x")
    assert codes(site.check(block("curl $BASE/n -d @.GIT/a # -> 404"))) == ["unsupported"]


@pytest.mark.parametrize(
    ("page", "answer", "overrides"),
    [
        (block("curl $BASE/n", '{"n": 1}'), {"n": 2}, {"update": False}),
        (block("curl $BASE/n", '{"n": 1}'), {"n": 2}, {"fail_if": ".n == 2"}),
        (block("$ curl $BASE/n | jq .n.a\nold"), {"n": 2}, {}),
        (block("curl $BASE/n # -> 201", "{oops"), {"n": 2}, {}),
        (block("$ curl $BASE/n\nold"), b"", {}),
        (block("$ curl $BASE/n\nold ..."), b"new", {}),
        (block("$ curl $BASE/n\nold"), b"new " * 20_000, {}),
        (block("curl $BASE/n", '{"n": 1, "m": 1}'), reply(404, {"n": 1, "m": 2}), {}),
    ],
)
def test_what_an_update_leaves_alone(site, page, answer, overrides):
    report = check(site, page, answer, **{"update": True} | overrides)
    assert (report.verdict, site.project.read("page.md")) == ("red", page)


def test_an_update_that_leaves_something_red_is_red(site):
    page = block("curl $BASE/n", '{"error": "a", "token": 1, "secret": 1}') + block(
        "curl $BASE/gone # -> 200"
    )
    report = check(site, page, {"error": "b", "token": False, "secret": True}, update=True)
    assert report.verdict == "red"
    assert '{"error": "b", "token": false, "secret": true}' in site.project.read("page.md")


def test_nothing_is_updated_from_a_run_that_cannot_be_trusted(site):
    site.api.answers["GET /.truegreen-control"] = reply(99)
    page = block("curl $BASE/n", '{"n": 1}')
    check(site, page, {"n": 2}, update=True, timeout="200ms")
    assert site.project.read("page.md") == page


def test_a_row_takes_the_step_that_drifted_among_like_ones(site):
    site.project.write(
        "known.yaml", "claims: [{id: A, doc: page.md, board: pending, probe: /n, expect: 200}]"
    )
    site.api.answers["GET /n"] = [reply(200), reply(500)]
    assert site.check(CLAIMED * 2, ledger="known.yaml").verdict == "green"
    site.api.answers["GET /n"] = reply(200)
    unsent = block("curl $BASE/n -d $NOPE # -> 200")
    assert codes(site.check(CLAIMED + unsent, ledger="known.yaml")) == ["undefined-variable"]


def test_a_baselined_step_on_a_dead_target_is_not_stale(site):
    site.check(block("curl $BASE/a # -> 200\ncurl $BASE/b # -> 200\ncurl $BASE/ok"), baseline="A")
    assert codes(site.check(url=None, serve="exit 1")) == ["target-unavailable"]


def test_before_page_is_not_for_setup_pages(site):
    site.project.write("login.md", block("curl $BASE/ok # -> 200"))
    site.project.write("a.md", "```sh\ncurl $BASE/ok # -> 200\n```\n")
    check(site, CLAIMED, {}, setup=["login.md"], before_page="echo $TRUEGREEN_PAGE >> ran")
    assert site.project.read("ran") == "page.md\n"


@pytest.mark.parametrize(
    ("page", "overrides", "expected"),
    [
        (
            "```\ncurl acme.dev/n\n```\n" + CLAIMED,
            {"all": True, "hosts": ["other.dev"]},
            ["foreign"],
        ),
        ("```sh\nls | xargs curl\n```\n" + CLAIMED, {"all": True}, ["unsupported"]),
        ("```json\ncurl $BASE/n 'open\n```\n" + CLAIMED, {"all": True}, ["broken-command"]),
        ("```sh\nA=1 # -> 2\n```\n" + CLAIMED, {"all": True}, GREEN),
        ("[a](#gone)\n", {}, ["broken-anchor", "nothing-checked"]),
        ("<!-- docchek -->\n", {}, ["bad-marker"]),
        (CLAIMED, {"fail_if": ".n == 2"}, GREEN),
        (CLAIMED, {"fail_if": ".n.a"}, GREEN),
        (block("curl $BASE/n", '{"n": 2}'), {"fail_if": ".n"}, ["error-in-body"]),
        (block("A=$(curl $BASE/n | jq .n.a)", '{"n": 1}'), {}, BODY),
        (block("$ curl -i $BASE/n | head -1\nH...200..."), {}, GREEN),
        (block("curl -i $BASE/n | tail -n 9", '{"n": 1}'), {}, GREEN),
        (block("curl $BASE/n", '{"n": 1}') + "```json\n{}\n```\n", {"match": "exact"}, GREEN),
        (head("") + "```http\nHTTP/1.1 200 OK\n\n[]\n```\n", {}, GREEN),
    ],
)
def test_pages_under_settings(site, page, overrides, expected):
    assert codes(check(site, page, {"n": 1}, **overrides)) == expected


@pytest.mark.parametrize(
    ("shown", "live", "expected"),
    [
        ('{"a": "http://localhost:8000"}', {"a": "http://localhost:8001"}, BODY),
        ('{"id": "-"}', {"id": "a"}, GREEN),
        ('{"_id": 1, "id": 1}', {"_id": 2, "id": 3}, BODY),
        ('{"a": {"user_id": 1}, "id": 1}', {"a": {"user_id": 2}, "id": 3}, GREEN),
    ],
)
def test_origins_and_the_scope_of_ids(site, shown, live, expected):
    assert codes(check(site, block("curl $BASE/n", shown), live)) == expected


def test_a_small_id_from_the_root_is_not_carried_into_other_values(site):
    site.api.answers["GET /"] = reply(200, {"id": 7})
    page = block("curl $BASE/", '{"id": 1}') + block("curl $BASE/n/1 # -> 404")
    assert (site.check(page).counts["verdicts"], site.api.targets()[-1]) == (2, "GET /n/1")
    assert site.check(block("curl $BASE/ # -> 200") * 3).counts["verdicts"] == 3


def test_an_empty_answer_is_not_polled_for_unless_it_is_captured(site):
    site.api.answers["GET /n"] = [reply(200), reply(500)]
    assert site.check(block("curl $BASE/n # -> 200", options="retry=1s")).verdict == "green"


def test_a_row_whose_step_is_now_left_out_is_stale(site):
    page = block("curl $BASE/n -d $A # -> 404") + block("curl $BASE/ok # -> 200")
    site.check(page, baseline="A")
    assert codes(site.check(page, deny=["POST *"], vars={"A": 1})) == ["ledger-stale"]


def test_a_redirect_shown_hop_by_hop_is_not_rewritten(site):
    site.api.answers["GET /n"] = reply(302, Location="/ok")
    shown = "HTTP/1.1 301 Moved\n\nHTTP/1.1 201 Created"
    page = block("curl -iL $BASE/n", shown, language="http")
    assert (site.check(page, update=True).verdict, site.project.read("page.md")) == ("red", page)
