"""Examples against the OpenAPI description, with and without the server's answer."""

import pytest

from tests.support.site import block, reply

OPENAPI_3 = """\
openapi: 3.0.3
servers: [{url: "https://example.com/v1"}]
paths:
  /notes:
    get:
      parameters:
        - {name: limit, in: query, schema: {type: integer}}
        - {name: tags, in: query, schema: {type: array, items: {enum: [a, b]}}}
        - {name: filter, in: query, style: deepObject, schema: {type: object}}
    post:
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Note"}}
          application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/Note"}}
          multipart/form-data: {schema: {$ref: "#/components/schemas/Note"}}
      responses:
        "201": {content: {application/json: {schema: {$ref: "#/components/schemas/Note"}}}}
        "422": {content: {application/json: {schema: {properties: {error: {}}}}}}
  /notes/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get: {}
components:
  securitySchemes:
    key: {type: apiKey, in: query, name: key}
  schemas:
    Note:
      required: [title]
      properties:
        title: {type: string}
        done: {type: boolean}
"""
SWAGGER = """\
swagger: "2.0"
basePath: /v1
paths:
  /notes:
    post:
      parameters: [{name: note, in: body, schema: {$ref: "#/definitions/Note"}}]
      responses:
        201: {schema: {$ref: "#/definitions/Note"}}
    put:
      parameters: [{name: count, in: formData, type: integer, required: true}]
definitions:
  Note: {properties: {title: {type: string}}}
"""
POST = """curl $BASE/notes --json '{"title": "a"}'"""


@pytest.fixture
def run(site):
    """The disagreements of one command, which the server answers with `answer`."""

    def run(command, answer, shown=None, description=OPENAPI_3, **keys):
        site.project.write("api.yaml", description)
        site.api.answer = lambda request: reply(404) if "control" in request.target else answer
        page = block(command, shown).partition("\n")[2]
        report = site.check(page, all=True, openapi="api.yaml", **keys)
        assert report.verdict != "refused"
        return [x for x in report.findings if x.code in ("description-disagrees", "bad-reference")]

    return run


@pytest.mark.parametrize(
    "command",
    [
        POST,
        """curl $BASE/v1/notes -d '{"title": "a", "done": true}'""",
        "curl $BASE/notes -d title=a -d done=1",
        "curl $BASE/notes -F title=a",
        'curl -g "$BASE/notes?limit=5&tags=a,b&tags=a&filter[x]=1&key=k"',
        "curl $BASE/notes/7",
        "curl -I $BASE/notes/7",
        "curl -X OPTIONS $BASE/notes",
    ],
)
def test_an_example_that_follows_the_description_holds(run, site, command):
    assert run(command, reply(201, {"title": "a", "more": 1})) == []
    assert site.api.sent()


@pytest.mark.parametrize(
    ("command", "message", "line"),
    [
        (POST.replace("}", ', "dome": true}'), "no field `dome` (it has `done`)", 29),
        (POST.replace('"a"', "1"), "`title` is an integer", 30),
        ("curl $BASE/notes --json {}", "requires `title`", 28),
        ("curl -X POST $BASE/notes", "requires a body", 11),
        ("curl $BASE/notes -d title=a -d other=1", "no form field `other`", 27),
        ("curl $BASE/notes -F done=true", "requires the form field `title`", 30),
        ("curl $BASE/notes?limt=5", "no query parameter `limt` (it has `limit`)", 6),
        ("curl $BASE/notes?limit=all", "`limit` is a string", 7),
        ("curl $BASE/notes?tags=a,c", '`tags[*]` is `"c"`', 8),
        ("curl $BASE/notes/latest", "`id` is a string", 21),
        ("curl $BASE/note", "no path `/note` (it has `/notes`)", 3),
        ("curl -X PUT $BASE/notes", "is PUT, where the description has GET or POST", 4),
    ],
)
def test_a_wrong_request_is_red_and_names_both_places(run, command, message, line):
    [finding] = run(command, reply(201, {"title": "a"}))
    assert (finding.outcome, finding.place) == ("fail", "page.md:2")
    assert message in finding.message
    assert f"api.yaml:{line})" in finding.message


@pytest.mark.parametrize(
    ("body", "status", "outcome", "evidence"),
    [
        ('{"title": "a", "x": 1}', 201, "fail", "accepted what the description lacks"),
        ("{}", 201, "fail", "contradicts the description"),
        ("{}", 422, "fail", "contradicts the page"),
        ("{}", 401, "unmeasured", "proves nothing"),
    ],
)
def test_the_answer_says_which_side_is_wrong(run, body, status, outcome, evidence):
    [finding] = run(f"curl $BASE/notes --json '{body}'", reply(status))
    assert (finding.outcome, evidence in finding.message) == (outcome, True)


def test_examples_with_the_same_disagreement_share_a_cause(run):
    first, second, other = run("\n".join(["curl $BASE/notes?a=1"] * 2 + ["curl $BASE/b"]), reply())
    assert first.cause == second.cause != other.cause


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("curl $BASE/notes --json {} # -> 422", None),
        ("curl $BASE/nothing # -> 422", None),
        ("curl $BASE/notes --json {}", '{"error": "no title"}'),
    ],
)
def test_an_example_of_an_error_may_break_the_rules(run, command, shown):
    assert run(command, reply(422, {"error": "no title"}), shown) == []


@pytest.mark.parametrize(
    ("answer", "shown", "message", "place"),
    [
        (reply(201, {"title": 1}), None, "server's response, `title` is an integer", "page.md:2"),
        (reply(201, {}), None, "server's response, the description requires `title`", "page.md:2"),
        (reply(200), None, "the status is 200, where the description has 201", "page.md:2"),
        (reply(201, {"title": "a"}), '{"done": 1}', "server contradicts the page", "page.md:6"),
        (reply(500), '{"titel": "a"}', "shown response, the description has no field", "page.md:6"),
    ],
)
def test_responses_are_held_to_the_description_too(run, answer, shown, message, place):
    [finding] = run(POST, answer, shown)
    assert (message in finding.message, finding.place) == (True, place)


def test_a_filtered_or_partial_response_is_not_a_whole_one(run):
    answer = reply(201, {"title": "a", "done": True})
    assert run(f"{POST} | jq '[.title]'", answer, '["a"]') == []
    assert run(POST, answer, '{"done": true, ...}') == []


def test_swagger_has_its_bodies_and_forms_among_the_parameters(run):
    def messages(command, answer):
        return " ".join(each.message for each in run(command, answer, description=SWAGGER))

    assert messages(f"{POST}\ncurl -X PUT $BASE/v1/notes -d count=1", reply(201, {})) == ""
    assert "no field `x`" in messages(POST.replace("title", "x"), reply(201, {}))
    assert "`title` is null" in messages(POST, reply(201, {"title": None}))
    assert "`count` is a string" in messages("curl -X PUT $BASE/notes -d count=a", reply(200))


def test_a_remote_reference_is_named_and_not_fetched(run, site):
    remote = SWAGGER.replace("#/definitions/Note", f"{site.api.url}/note.json", 1)
    [finding] = run(POST, reply(201), description=remote)
    assert (finding.code, finding.outcome) == ("bad-reference", "unmeasured")
    assert (finding.place, site.api.targets()) == ("api.yaml:6", ["POST /notes"])


@pytest.mark.parametrize(
    "keys", [{"ignore_routes": ["* /health"]}, {"only": ["recipes"]}, {"deny": ["/health"]}]
)
def test_a_step_can_be_left_out(run, keys):
    assert run("curl $BASE/health", reply(), **keys) == []


def test_a_step_for_another_service_is_not_held_to_the_description(run, site):
    services = {"other": {"url": site.api.url, "hosts": ["other.test"]}}
    assert run("curl other.test/health", reply(), services=services) == []
    assert site.api.targets() == ["GET /health"]


@pytest.mark.parametrize(
    ("command", "outcomes"),
    [
        (POST, []),
        ("""curl $BASE/notes/$ID -H "Authorization: $KEY" | jq .title""", []),
        ("curl $BASE/notes --json @absent.json", []),
        ("""curl $BASE/notes --json '{"title": "a", "done": <true or false>}'""", []),
        (POST.replace("}", ', "x": 1}') + ' -H "Authorization: $KEY"', ["unmeasured"]),
        ("curl $BASE/nothing", ["unmeasured"]),
        ("curl -X PUT $BASE/notes", ["fail"]),
        ("curl -X PUT https://example.com/v1/notes", ["fail"]),
        ("curl -X PUT https://api.other-service.org/notes", []),
    ],
)
def test_with_no_server_only_a_wrong_method_is_red(run, site, command, outcomes):
    assert [each.outcome for each in run(command, None, url="")] == outcomes
    assert site.api.sent() == []
