"""Which output is taken for a command's response, and which is reported as not compared."""

import pytest

from tests.support.site import block, codes, reply

GREEN, BODY, STATUS = [], ["body-mismatch"], ["status-mismatch"]
NOTE = ["response-not-compared"]
CLAIMED = block("curl $BASE/n # -> 200")
HEAD = block("curl -i $BASE/n", "HTTP/1.1 200 OK", language="http")
WRONG = '```json\n{"n": 2}\n```\n'


def fence(text, info=""):
    return f"```{info}\n{text}\n```\n\n"


def found(site, page, **overrides):
    site.api.answers |= {
        "GET /n": reply(200, {"n": 1}),
        "GET /two": reply(200, b'{"n": 1}\n{"n": 2}\n'),
        "GET /numbers": reply(200, b"1\n2\n"),
        "GET /none": reply(200, []),
        "GET /word": reply(200, b"result"),
        "GET /metrics": reply(200, b"# HELP up Alive\nup 1\n"),
    }
    return codes(site.check(page, **overrides), "fail", "unmeasured", "note")


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ("curl $BASE/n # [1]", BODY),
        ("curl -i $BASE/n # HTTP/1.1 404 Not Found", STATUS),
        ("curl $BASE/n # -> 200 over HTTP/2 too", GREEN),
        ('curl $BASE/n | # {"n": 1}\njq . # {"n": 1}', GREEN),
        ("A=1 # on success -> 200\ncurl $BASE/n # -> 200", GREEN),
        ("curl -i $BASE/n\nHTTP/1.1 404 Not Found", STATUS),
        ("curl -i $BASE/n\n# HTTP/1.1 404 Not Found", STATUS),
        ('curl $BASE/n\n\n# {"n": 2}', BODY),
        ('curl $BASE/n\n# {"n": 2}\nThat is all.', BODY),
        ("curl $BASE/n\n# [1]\n# That is all.", BODY),
        ("curl $BASE/none\n# []\n# That is all.", GREEN),
        ("curl $BASE/n # -> 200\nThat is all.", NOTE),
        ('curl $BASE/n\n{"n": 1}\nThat is all.', NOTE),
        ("curl $BASE/n # -> 200\npython app.py\nThat is all.", GREEN),
        ("$ curl $BASE/n # -> 200\n$ python app.py\n# That is all.", GREEN),
        ("curl $BASE/n # -> 200\n# curl $BASE/gone\nA=1", ["unread-example"]),
        ("$ curl $BASE/word\nresult", GREEN),
        ("$ curl $BASE/word\n# It says:\nresult", GREEN),
        ("$ curl $BASE/metrics\n# HELP up Alive\nup 1", GREEN),
        ("$ curl $BASE/metrics\n# HELP up Dead\nup 1", BODY),
    ],
)
def test_output_in_the_commands_own_block(site, commands, expected):
    assert found(site, block(commands)) == expected


def test_response_none_leaves_a_comment_after_the_command_alone(site):
    assert (
        found(site, block("curl $BASE/ok # -> 200\ncurl $BASE/n # [1]", options="response=none"))
        == GREEN
    )


@pytest.mark.parametrize(
    ("commands", "shown", "expected"),
    [
        ("A=$(curl $BASE/n)\ncurl $BASE/ok\ncurl $BASE/n", '{"ok": true}\n{"n": 1}', GREEN),
        ("curl $BASE/ok\ncurl $BASE/two", '{"n": 1}\n...', GREEN),
        ("curl $BASE/ok\ncurl -i $BASE/two", 'HTTP/1.1 200 OK\n\n{"n": 1}\n{"n": 2}', GREEN),
        ("curl $BASE/ok\ncurl $BASE/n", '{"ok": true}\n{"n": 1}\n{"oops', ["unreadable-response"]),
        ("$ curl $BASE/ok\n$ curl $BASE/numbers", "1\n2", GREEN),
    ],
)
def test_values_pair_with_commands_only_if_each_is_whole(site, commands, shown, expected):
    assert found(site, block(f"{commands}\n{shown}")) == expected


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("### Example\n\n", NOTE),
        ("### Response\n\n#### Example\n\n", BODY),
        ("### Response\n\nIt is short.\n\n#### Example\n\n", BODY),
        ("### Response\n\n#### Error format\n\n", GREEN),
        ("It is short.\n\n**Response**\n\n", BODY),
        ("It is short.\n\n**Warning**\n\n", NOTE),
        (fence("get('/n')", "python") + "The response:\n\n", BODY),
    ],
)
def test_what_may_lie_between_a_command_and_its_response(site, between, expected):
    assert found(site, CLAIMED + between + WRONG) == expected


def test_a_title_can_call_a_block_the_response(site):
    titled = fence('{"n": 2}', 'json title="response.json"')
    assert found(site, CLAIMED + "With this config:\n\n" + titled) == BODY


@pytest.mark.parametrize(
    "commands",
    [
        "HOST=localhost\ncurl $HOST/other",
        "[me@host ~]$ curl localhost/other",
        "[ -f a ] && curl localhost/other",
        "curl <host>/other",
        "curl acme.dev",
        "$CURL $BASE/other",
    ],
)
def test_the_response_to_a_later_command_is_not_taken(site, commands):
    assert found(site, CLAIMED + fence(commands, "sh") + "The response:\n\n" + WRONG) == GREEN


@pytest.mark.parametrize(
    "shown", ['{"n": "curl -s localhost"}', '["curl -s localhost"]', "HTTP/1.1 200\n\ncurl -s a"]
)
def test_a_response_may_quote_curl(site, shown):
    assert found(site, CLAIMED + fence(shown)) == BODY


@pytest.mark.parametrize(
    ("following", "expected"),
    [
        (fence("n=1", "text"), NOTE),
        (fence("", "text"), GREEN),
        ("One.\n\nTwo.\n\n" + fence("one", "text"), GREEN),
        ("Put this in the config:\n\n" + fence("one", "text"), GREEN),
        ("It returns:\n\n" + fence("n: 1", "yaml"), NOTE),
        ("This returns it too:\n\n" + fence("get('/n')", "python"), GREEN),
    ],
)
def test_text_that_may_be_the_response_gets_a_note(site, following, expected):
    assert found(site, CLAIMED + following) == expected


def test_an_empty_block_is_no_response(site):
    assert found(site, block("curl $BASE/n") + fence("", "json")) == ["no-verdict"]


def test_text_is_taken_only_from_the_next_block(site):
    page = block("curl $BASE/n # -> 200", options="response=text") + fence("")
    assert found(site, page + "It returns:\n\n" + fence("other")) == NOTE


def test_the_body_may_follow_the_head_but_a_command_is_no_body(site):
    assert found(site, HEAD + WRONG) == BODY
    assert found(site, HEAD + fence("curl localhost/n", "json")) == GREEN
    assert found(site, CLAIMED + fence("HTTP/1.1 100 Continue") + WRONG) == BODY


def test_a_response_sets_no_variable_but_the_code_before_it_does(site):
    use = fence("curl $BASE/${A:-ok}")
    found(site, block("curl $BASE/n", "A=shown", "response=text", "") + use, all=True)
    assert site.api.targets() == ["GET /n", "GET /ok"]
    found(site, CLAIMED + fence("A=set", "sh") + f"The response:\n\n{WRONG}" + use, all=True)
    assert site.api.targets() == ["GET /n", "GET /set"]


TWO_PARAGRAPHS = "One remark.\n\nAnother remark.\n\n"


@pytest.mark.parametrize(
    ("lead", "expected"),
    [("", NOTE), ("#### Response\n\n", BODY), ("Response:\n\n", BODY), ("Remark:\n\n", NOTE)],
)
def test_a_label_right_above_a_block_makes_it_the_response(site, lead, expected):
    assert found(site, f"{CLAIMED}\n{TWO_PARAGRAPHS}{lead}{WRONG}") == expected


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("...\n< HTTP/1.1 200 OK\n...", GREEN),
        ("...\n< HTTP/1.1 201 Created\n...", STATUS),
        ('{\n  {\n    "n": 1\n}', ["unreadable-response"]),
    ],
)
def test_a_response_with_lines_left_out_or_a_brace_too_many(site, shown, expected):
    assert found(site, fence("curl -v $BASE/n", "sh") + fence(shown), all=True) == expected


@pytest.mark.parametrize(("n", "expected"), [(1, GREEN), (2, BODY)])
def test_output_in_a_block_comment_is_the_response(site, n, expected):
    assert found(site, block(f'curl $BASE/n\n<<COMMENT\n{{"n": {n}}}\nCOMMENT')) == expected


@pytest.mark.parametrize(
    ("below", "response", "expected"),
    [
        (TWO_PARAGRAPHS + WRONG, "compare", BODY),
        (TWO_PARAGRAPHS + fence('{"n": 1}', "json"), "compare", GREEN),
        (TWO_PARAGRAPHS + WRONG, "none", GREEN),
        (fence("other text"), "compare", BODY),
        (fence("other text"), "none", GREEN),
    ],
)
def test_the_config_may_say_whether_output_is_one_steps_response(site, below, response, expected):
    rule = {"request": "GET /n", "response": response}
    assert found(site, f"{CLAIMED}\n{below}") == NOTE
    assert found(site, f"{CLAIMED}\n{below}", steps=[rule]) == expected


def test_output_is_not_reported_for_a_step_that_is_not_sent(site):
    page = fence("curl $BASE/n\ncurl $BASE/$UNSET\nsome text", "sh")
    assert found(site, page, all=True) == ["undefined-variable"]


@pytest.mark.parametrize(("shown", "expected"), [("result", GREEN), ("<other/>", BODY)])
def test_a_text_body_in_a_block_after_the_head_is_reported(site, shown, expected):
    page = block("curl -i $BASE/word", "HTTP/1.1 200 OK\n...", language="http") + fence(
        shown, "xml"
    )
    assert found(site, page) == NOTE
    assert found(site, page, steps=[{"request": "GET /word", "response": "compare"}]) == expected
