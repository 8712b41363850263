"""An OpenAPI description as a page."""

import json

import pytest
import yaml

from tests.support.site import codes, reply
from truegreen.core.messages import header


def content(**fields):
    return {"content": {"application/json": fields}}


def get(example, **more):
    return {"get": {"responses": {"200": content(example=example)}, **more}}


def run(site, paths, /, name="api.yaml", top=None, **overrides):
    if paths is not None:
        document = {"openapi": "3.0.3", "paths": paths, **(top or {})}
        dump = yaml.safe_dump if name.endswith("yaml") else json.dumps
        site.project.write(name, dump(document, sort_keys=False, indent=2))
    return site.check(**{"all": True, "only": ["recipes"], "openapi": name} | overrides)


@pytest.mark.parametrize("name", ["api.yaml", "api.json"])
def test_a_response_example_is_compared_with_the_answer_to_its_get(site, name):
    assert run(site, {"/ok": get({"ok": True})}, name).verdict == "green"
    report = run(site, {"/ok": get([{"ok": True}])}, name)
    [finding] = [each for each in report.findings if each.outcome == "fail"]
    assert "get" in site.project.read(name).split("\n")[finding.line - 1]


def test_without_all_or_when_excluded_it_is_no_page(site):
    run(site, {"/ok": get({"ok": True})}, all=False)
    run(site, None, exclude=["api.yaml"])
    assert site.api.targets() == []


def test_it_is_left_out_when_other_pages_are_named(site):
    site.project.write("page.md", "Nothing to send.")
    run(site, {"/ok": get({"ok": True})}, paths=["page.md"])
    assert site.api.targets() == []
    run(site, None, paths=["."])
    run(site, None, paths=["api.yaml"])
    assert site.api.targets() == ["GET /ok"] * 2


def test_required_parameters_are_filled_from_their_examples(site):
    parameters = [
        {"in": "path", "name": "id", "example": "a b"},
        {"in": "query", "name": "tag", "required": True, "example": ["x", "y"]},
        {"in": "query", "name": "f", "required": True, "style": "deepObject", "example": {"a": 1}},
        {"in": "query", "name": "all", "required": True, "schema": {"default": False}},
        {"in": "query", "name": "optional", "example": 1},
        {"in": "header", "name": "X-Team", "required": True, "schema": {"example": "docs"}},
    ]
    top = {"servers": [{"url": "https://api.acme.dev/v1"}]}
    run(site, {"/notes/{id}": get({}, parameters=parameters)}, top=top)
    [request] = site.api.sent()
    assert request.target == "/v1/notes/a%20b?tag=x&tag=y&f%5Ba%5D=1&all=false"
    assert header(request.headers, "x-team") == "docs"


def test_a_write_is_sent_only_with_an_example_of_its_body(site):
    site.api.answers["POST /a"] = reply(201, {"n": 1})
    answered = {"responses": {"201": content(example={"n": 1})}}
    parameters = [{"in": "path", "name": "id", "example": 1}]
    paths = {
        "/a": {"post": {"requestBody": content(example={"n": 1}), **answered}},
        "/b": {"post": answered},
        "/c/{id}": {"delete": {"parameters": parameters, **answered}},
        "/d/{id}": get({"n": 1}),
        "/e": {"get": {"responses": {"200": {"description": "no example"}}}},
    }
    report = run(site, paths)
    assert [(x.target, x.body) for x in site.api.sent()] == [("/a", b'{"n": 1}')]
    assert (report.verdict, report.counts["steps"]) == ("green", 4)


def test_examples_of_one_name_belong_together(site):
    site.api.answers["POST /a"] = lambda request: reply(
        *((201, {"n": 1}) if b"1" in request.body else (422, {"error": "no"}))
    )
    bodies = {"good": {"value": {"n": 1}}, "bad": {"value": {"n": "x"}}}
    responses = {
        "201": content(examples={"good": {"value": {"n": 1}}}),
        "422": content(examples={"bad": {"value": {"error": "no"}}}),
    }
    report = run(
        site, {"/a": {"post": {"requestBody": content(examples=bodies), "responses": responses}}}
    )
    assert (report.verdict, len(site.api.sent())) == ("green", 2)


def test_swagger_2(site):
    site.api.answers["POST /v1/a"] = reply(201, {"n": 1})
    body = {"in": "body", "name": "body", "schema": {"example": {"n": 1}}}
    responses = {"201": {"examples": {"application/json": {"m": 1}}}}
    paths = {"/a": {"post": {"parameters": [body], "responses": responses}}}
    assert codes(run(site, paths, top={"basePath": "/v1"})) == ["body-mismatch"]


def test_an_example_that_is_not_sent_is_held_to_its_schema(site):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}

    def paths(example):
        responses = {"404": content(schema=schema, example=example)}
        return {"/ok": get({"ok": True}), "/b": {"delete": {"responses": responses}}}

    assert run(site, paths({"n": 1})).verdict == "green"
    assert codes(run(site, paths({"n": "one"}))) == ["description-disagrees"]


@pytest.mark.parametrize("key", ["x-codeSamples", "x-code-samples"])
def test_code_samples_are_replayed_or_counted(site, key):
    samples = [
        {"lang": "cURL", "source": "curl http://localhost:8000/ok?a=1"},
        {"lang": "Shell", "source": "http :8000/ok a==2"},
        {"lang": "HTTP", "source": "GET /ok?a=3 HTTP/1.1\nHost: localhost:8000"},
        {"lang": "Python", "source": "client.ok()"},
    ]
    report = run(site, {"/ok": {"get": {key: samples}}})
    assert (report.verdict, site.api.targets()) == ("green", [f"GET /ok?a={n}" for n in (1, 2, 3)])
    assert [step["form"] for step in report.extra["steps"]] == ["openapi"] * 3
    assert "code" in report.counts["examples"]


def test_a_broken_sample_is_red_at_its_own_line(site):
    site.project.write(
        "api.yaml",
        """
        paths:
          /ok:
            get:
              x-codeSamples:
                - lang: curl
                  source: |
                    curl $BASE/ok
                    curl "$BASE/ok
        """,
    )
    found = [(x.code, x.path, x.line) for x in run(site, None).findings if x.outcome == "fail"]
    assert found == [("broken-command", "api.yaml", 8)]


def test_x_doccheck_holds_a_markers_options(site):
    site.api.answers["GET /n"] = reply(200, {"n": 1, "more": 2})
    paths = {"/ok": get({"ok": True}), "/n": get({"n": 1})}
    for options, expected in [
        ('skip="later"', []),
        ("match=exact", ["body-mismatch"]),
        ("mtach=1", ["bad-marker"]),
    ]:
        paths["/n"]["get"]["x-doccheck"] = options
        assert codes(run(site, paths)) == expected


@pytest.mark.parametrize("reference", ["https://example.com/e.json", "#/components/examples/a"])
def test_a_remote_or_circular_reference_is_named(site, reference):
    responses = {"200": content(examples={"a": {"$ref": reference}})}
    top = {"components": {"examples": {"a": {"$ref": "#/components/examples/a"}}}}
    report = run(site, {"/ok": {"get": {"responses": responses}}}, top=top)
    assert "bad-reference" in codes(report)


def test_a_large_description_is_read_again_when_a_file_that_it_refers_to_changes(site):
    responses = {"200": content(examples={"a": {"$ref": "ok.json"}})}
    top = {"info": {"title": "long " * 30_000}}
    site.project.write("ok.json", '{"value": {"ok": true}}')
    assert run(site, {"/ok": {"get": {"responses": responses}}}, top=top).verdict == "green"
    site.project.write("ok.json", '{"value": {"fine": true}}')
    assert run(site, None).verdict == "red"
    assert run(site, None, update=True).verdict == "red"
    assert run(site, {"/ok": get({"ok": True})}, top=top).verdict == "green"
    assert run(site, {"/ok": get({"fine": True})}, top=top).verdict == "red"


def test_a_baseline_excuses_an_operations_example(site):
    site.api.answers["GET /n"] = reply(200, {"count": 1})
    assert run(site, {"/ok": get({"ok": True}), "/n": get({"total": 1})}).verdict == "red"
    assert run(site, None, baseline="inherited").verdict == "done"
    assert run(site, None).verdict == "green"


YAML = """\
paths:
  /n:
    get:
      x-doccheck: match=subset
      responses:
        200:
          content:
            application/json:
              example:
                name: a  # stays
                size: 1
                tags:
                  - x

              # So does this.
              schema: {type: object}
"""
EXAMPLE = {"name": "a", "size": 1, "tags": ["x"]}
JSON = {"paths": {"/n": get(EXAMPLE, **{"x-doccheck": "match=subset"})}}
LIVE = {"name": "a", "size": 2, "tags": ["x", "y"]}


def with_live(indent):
    return json.dumps({"paths": {"/n": get(LIVE, **{"x-doccheck": "match=subset"})}}, indent=indent)


UPDATED = YAML.replace("size: 1", "size: 2").replace("- x\n", "- x\n                  - y\n")


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("api.yaml", YAML, UPDATED),
        (
            "api.yaml",
            "\ufeff" + YAML.replace("\n", "\r\n"),
            "\ufeff" + UPDATED.replace("\n", "\r\n"),
        ),
        *(("api.json", json.dumps(JSON, indent=n), with_live(n)) for n in (None, 2, "\t")),
    ],
    ids=["yaml", "windows", "one line", "indented", "tabs"],
)
def test_update_rewrites_an_example_in_the_files_own_style(site, name, before, after):
    site.api.answers["GET /n"] = reply(200, LIVE)
    site.project.write(name, before.encode())
    assert run(site, None, name, update=True).verdict == "done"
    assert site.project.read(name) == after
    assert run(site, None, name).verdict == "green"


@pytest.mark.parametrize(
    "text",
    [
        YAML.replace("example:", "example: &note") + "other: *note\n",
        YAML.replace("- x", "- w  # the first\n                  - x"),
    ],
    ids=["anchor", "comment"],
)
def test_update_leaves_what_it_cannot_rewrite_without_a_loss(site, text):
    site.api.answers["GET /n"] = reply(200, LIVE | {"tags": ["x", "y", "z"]})
    site.project.write("api.yaml", text)
    assert run(site, None, update=True).verdict == "red"
    assert site.project.read("api.yaml") == text
