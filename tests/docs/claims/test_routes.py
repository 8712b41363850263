import json

import pytest

from tests.support.site import reply
from truegreen.core.findings import Refusal

APPS = {
    "fastapi": """
        from fastapi import APIRouter, FastAPI
        from fastapi.middleware.cors import CORSMiddleware

        api, inner, notes = FastAPI(), FastAPI(), APIRouter()
        notes.get("")(lambda: [])
        notes.post("")(lambda: {})

        @notes.delete("/{note_id}")
        def remove(note_id: int): ...

        inner.get("/files/{name:path}")(lambda name: name)
        api.include_router(notes, prefix="/notes")
        api.mount("/v2", inner)
        app = CORSMiddleware(api)
    """,
    "starlette": """
        from starlette.applications import Starlette
        from starlette.endpoints import HTTPEndpoint
        from starlette.routing import Mount, Route

        class Notes(HTTPEndpoint):
            def get(self, request): ...
            def post(self, request): ...

        def view(request): ...

        app = Starlette(routes=[
            Route("/notes", Notes),
            Route("/notes/{note_id:int}", view, methods=["DELETE"]),
            Mount("/v2", routes=[Route("/files/{name:path}", view)]),
        ])
    """,
    "flask": """
        from flask import Blueprint, Flask
        from werkzeug.middleware.proxy_fix import ProxyFix

        flask, files = Flask(__name__), Blueprint("files", __name__)
        flask.add_url_rule("/notes", "notes", lambda: "", methods=["GET", "POST"])
        flask.add_url_rule("/notes/<int:note_id>", "note", lambda: "", methods=["DELETE"])
        files.add_url_rule("/files/<path:name>", "file", lambda: "")
        flask.register_blueprint(files, url_prefix="/v2")
        app = ProxyFix(flask)
    """,
    "django": """
        from django.conf import settings
        from django.core.wsgi import get_wsgi_application
        from django.urls import include, path, re_path
        from django.views import View
        from django.views.decorators.csrf import csrf_exempt
        from django.views.decorators.http import require_GET, require_http_methods

        settings.configure(ROOT_URLCONF=__name__)

        class Notes(View):
            def get(self, request): ...
            def post(self, request): ...

        def view(request): ...

        urlpatterns = [
            path("notes", Notes.as_view()),
            path("notes/<int:note_id>", csrf_exempt(require_http_methods(["DELETE"])(view))),
            path("v2/", include([re_path(r"^files/(?P<name>.+)$", require_GET(view))])),
        ]
        app = get_wsgi_application()
    """,
}
TRUE = [
    "GET /notes",
    "HEAD /notes",
    "GET|POST /notes?limit=5",
    "DELETE /notes/{id}",
    "DELETE /notes/:id",
    "DELETE /notes/<int:id>",
    "DELETE /notes/NOTE_ID",
    "DELETE $BASE/notes/42 HTTP/1.1",
    "GET /v2/files/a/b.txt",
    "GET /v2/*",
]
FALSE = [
    "PUT /notes",
    "GET /note",
    "GET /notes/{id}",
    "DELETE /notes/latest",
    "DELETE /notes/{id}/tags",
    "GET /{name}",
    "GET /files/a",
    "POST /v2/*",
]
DESCRIPTION = {
    "servers": [{"url": "https://{host}/api/{v}", "variables": {"v": {"default": "v1"}}}],
    "paths": {
        "/notes": {"get": {}, "post": {}, "summary": "Notes"},
        "/notes/{id}": {"$ref": "#/components/pathItems/note"},
        "/notes/latest": {"delete": {}},
        "/elsewhere": {"$ref": "other.yaml"},
    },
    "components": {
        "pathItems": {
            "note": {
                "parameters": [{"name": "id", "in": "path", "schema": {"type": "integer"}}],
                "delete": {},
            }
        }
    },
}


def claim(project, *requests):
    project.write("api.md", "".join(f"- `{request}`\n" for request in requests))


def unknown(*lines):
    return [("fail", "unknown-route", line) for line in lines]


@pytest.mark.parametrize("framework", APPS)
def test_claims_are_held_against_the_apps_own_router(project, check, framework):
    project.write("service.py", APPS[framework])
    claim(project, *FALSE, *TRUE)
    result = check(app="service:app", exercised=[("GET", "/notes"), ("DELETE", "/notes/7")])
    assert result.problems == unknown(*range(1, len(FALSE) + 1))
    assert (result.held, result.counts["routes"]) == (len(TRUE) + 1, len(TRUE) + len(FALSE) + 1)
    assert result.findings[0].fix == "that path takes GET, POST"
    assert result.findings[1].fix == "the nearest route is `GET /notes`"
    assert [tuple(route.values()) for route in result.extra["routes"]] == [
        ("GET", "/notes", True),
        ("POST", "/notes", False),
        ("DELETE", "/notes/{note_id}", True),
        ("GET", "/v2/files/{name}", False),
    ]
    assert result.notes["routes-not-exercised"].message.splitlines() == [
        "no recipe exercises 2 of 4 routes:",
        "POST /notes",
        "GET /v2/files/{name}",
    ]


@pytest.mark.parametrize(("framework", "lines"), [("starlette", []), ("flask", [1])])
def test_a_slash_too_many_holds_only_where_it_is_redirected(project, check, framework, lines):
    project.write("service.py", APPS[framework])
    claim(project, "GET /notes/")
    assert check(app="service:app").problems == unknown(*lines)


def test_neither_a_catch_all_nor_a_mounted_app_proves_a_claim(project, check):
    more = """
        app.mount("/old", lambda scope, receive, send: None)
        app.add_route("/{rest:path}", view)
    """
    project.write("service.py", APPS["starlette"].rstrip() + more)
    claim(project, "GET /removed", "GET /old/notes", "GET /{path}")
    result = check(app="service:app")
    assert (result.problems, result.held, result.counts["routes_unchecked"]) == (unknown(1), 1, 1)


def test_claims_are_held_against_a_description(project, check):
    project.write("openapi.json", json.dumps(DESCRIPTION))
    true = ["GET /notes", "POST /api/v1/notes", "DELETE /notes/5", "DELETE /notes/latest"]
    claim(project, "PUT /notes", "DELETE /notes/first", "GET /api/notes", "GET /elsewhere", *true)
    result = check(openapi="openapi.json", exercised=[("DELETE", "/api/v1/notes/latest")])
    assert (result.problems, result.held) == (unknown(1, 2, 3), len(true))
    exercised = [route["path"] for route in result.extra["routes"] if route["exercised"]]
    assert exercised == ["/notes/latest"]


def test_a_description_may_be_swagger_in_yaml(project, check):
    project.write("api.yaml", b"\xef\xbb\xbfbasePath: /v1\r\npaths:\r\n  /a/:\r\n    get: {}\r\n")
    claim(project, "GET /v1/b", "GET /v1/a", "GET /a/")
    assert check(openapi="api.yaml").problems == unknown(1)


def test_a_parameter_may_share_its_segment(project, check):
    project.write("api.json", '{"paths": {"/report-{year}.csv": {"get": {}}}}')
    claim(project, "GET /report-2030.pdf", "GET /report-2030.csv")
    assert check(openapi="api.json").problems == unknown(1)


def test_a_description_may_come_from_the_target(project, check):
    project.write("service.py", APPS["fastapi"])
    claim(project, "GET /gone", "GET /notes")
    assert check(app="service:app", openapi="/openapi.json").problems == unknown(1)
    claim(project)
    for path in ("/missing.json", "/docs"):
        result = check(app="service:app", openapi=path)
        assert (result.problems, result.held) == ([("unmeasured", "routes-unknown", None)], 0)


@pytest.mark.parametrize("name", ["missing.yaml", "/openapi.json", "empty.json", "broken.json"])
def test_a_description_that_cannot_be_read_is_refused(project, check, name):
    project.write("empty.json", "{}")
    project.write("broken.json", "{")
    with pytest.raises(Refusal, match=name):
        check(openapi=name)


@pytest.mark.parametrize("keys", [{}, {"app": "bare:app"}])
def test_where_routes_are_not_known_a_claim_neither_holds_nor_fails(project, check, keys):
    project.write("bare.py", "def app(environ, start_response): ...\n")
    claim(project, "GET /notes")
    result = check(**keys)
    assert (result.problems, result.held, result.counts["routes_unchecked"]) == ([], 0, 1)
    assert "openapi" in result.notes["routes-unchecked"].message
    assert "routes" not in result.extra


def test_an_app_that_does_not_start_leaves_routes_unmeasured(project, check):
    project.write("service.py", "raise RuntimeError('no database')\n")
    assert check(app="service:app").problems == []
    claim(project, "GET /notes")
    assert check(app="service:app").problems == [("unmeasured", "routes-unknown", None)]


def test_a_claim_may_be_another_services(project, check):
    project.write("service.py", APPS["starlette"])
    project.write("other.py", APPS["flask"].replace("/v2", "/admin"))
    project.write("bare.py", "def app(environ, start_response): ...\n")
    claim(project, "GET /gone", "GET /admin/files/a")
    assert check(app="service:app", services={"b": {"app": "other:app"}}).problems == unknown(1)
    assert check(app="service:app", services={"b": {"app": "bare:app"}}).problems == []
    project.write("openapi.json", json.dumps(DESCRIPTION))
    described = check(app="bare:app", services={"b": {"app": "bare:app"}}, openapi="openapi.json")
    assert described.problems == unknown(1, 2)


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("a.md", "```\n# GET /code\n```\n## `GET /gone`\n"),
        ("a.md", "GET /prose `GETTING /a` `GET a`\n\n<!-- `GET /old` -->\n``GET /gone``\n"),
        ("a.md", "\n\nText\n<code>GET /gone</code>\n"),
        ("a.md", "`GET /repos/{owner}`\n\nText\n`GET /gone`\n"),
        ("a.md", "\n\nText\n` GET /gone `\n"),
        ("a.rst", "::\n\n   ``GET /code``\n``GET /gone``\n"),
    ],
)
def test_only_inline_code_is_a_claim(project, check, page, text):
    project.write("openapi.json", json.dumps(DESCRIPTION))
    project.write(page, text.encode())
    assert check(openapi="openapi.json", ignore_routes=["* /repos/*"]).problems == unknown(4)


def test_a_page_with_only_a_route_is_read(project, check):
    project.write("openapi.json", json.dumps(DESCRIPTION))
    claim(project, "GET /gone")
    assert check(openapi="openapi.json", kinds=["routes"]).problems == unknown(1)


def test_routes_can_be_counted(project, check):
    project.write("service.py", APPS["flask"])
    project.write("a.md", "4 <!-- doccheck count=routes -->\n\n5 <!-- doccheck count=routes -->\n")
    assert check(app="service:app").problems == [("fail", "count-mismatch", 3)]
    assert {problem[:2] for problem in check().problems} == {("unmeasured", "value-unknown")}


def describe(project, *paths):
    project.write("api.json", json.dumps({"paths": {path: {"get": {}} for path in paths}}))


def test_a_slash_at_the_end_does_not_make_another_path_fit(project, check):
    describe(project, "/notes", "/tags/")
    claim(project, "GET /notes/gone/", "GET /tags/gone", "GET /notes/", "GET /tags")
    assert check(openapi="api.json").problems == unknown(1, 2)


def test_a_path_parameter_proves_what_is_below_it_and_not_its_folder(project, check):
    more = """
        app.add_route("/{bucket}/{key:path}", view, methods=["PUT"])
    """
    project.write("service.py", APPS["starlette"].rstrip() + more)
    claim(project, "GET /v2/files", "PUT /photos/2030/a.png")
    assert check(app="service:app").problems == unknown(1)


def test_a_request_exercises_the_most_literal_route(project, check):
    describe(project, "/notes/{id}", "/notes/latest")
    routes = check(openapi="api.json", exercised=[("GET", "/notes/latest")]).extra["routes"]
    assert [route["exercised"] for route in routes] == [False, True]


def test_routes_are_called_unexercised_only_after_a_replay_that_missed_some(project, check):
    describe(project, "/notes")
    missed = check(openapi="api.json", exercised=[("GET", "/other")])
    assert list(missed.notes) == ["routes-not-exercised"]
    assert check(openapi="api.json").notes == {}
    assert check(openapi="api.json", exercised=[("GET", "/notes")]).notes == {}
    assert check(openapi="api.json", kinds=["routes"]).notes == {}


def test_an_apps_routes_are_listed_though_no_page_names_one(project, check, api):
    project.write("service.py", APPS["starlette"])
    assert len(check(app="service:app", services={"b": {"url": api.url}}).extra["routes"]) == 4


def test_one_page_among_others_is_enough_for_a_claim_to_be_counted(project, check):
    project.write("other.md", "[x](api.md)\n")
    claim(project, "GET /notes")
    assert check().counts["routes_unchecked"] == 1


def test_routes_are_not_checked_if_the_kind_is_left_out(project, check):
    describe(project, "/notes")
    project.write("a.md", "[x](a.md) `GET /gone`\n")
    result = check(openapi="api.json", kinds=["anchors"])
    assert result.problems == []
    assert result.counts == {"anchors": 1, "routes": 0, "schemas": 0, "defaults": 0, "counts": 0}


def test_a_description_without_routes_is_known_and_has_none_to_suggest(project, check):
    describe(project)
    claim(project, "GET /repos", "GET /notes")
    result = check(openapi="api.json", ignore_routes=["* /repos"])
    assert result.notes["routes-unchecked"].message == "1 route claim not checked"
    assert [(each.line, each.fix) for each in result.findings] == [(2, None)]


@pytest.mark.parametrize(
    "text",
    ["`\nGET /gone\n`", "`\r\nGET /gone\r\n`", "- `\n  GET /gone\n  `", "> `\n> GET /gone `"],
)
def test_inline_code_may_start_on_the_next_line(project, check, text):
    describe(project, "/notes")
    project.write("a.md", text.encode())
    assert check(openapi="api.json").problems == unknown(None)


def test_a_service_keeps_its_own_router_beside_the_description(project, check, api):
    describe(project, "/tags")
    project.write("service.py", APPS["starlette"])
    claim(project, "GET /gone", "GET /tags", "GET /notes", "GET /v2/*")
    result = check(url=api.url, openapi="api.json", services={"b": {"app": "service:app"}})
    assert (result.problems, result.held) == (unknown(1), 3)


def test_a_description_covers_services_that_have_no_router(project, check, api):
    describe(project, "/notes")
    claim(project, "GET /gone", "GET /v1/notes")
    keys = {"url": f"{api.url}/v1", "services": {"b": {"url": api.url}}}
    assert check(**keys).counts["routes_unchecked"] == 2
    assert check(openapi="api.json", **keys).problems == unknown(1)


def test_a_description_in_an_error_response_is_not_believed(project, check, api):
    api.answers["GET /openapi"] = reply(500, DESCRIPTION)
    claim(project, "GET /notes", "GET /gone")
    result = check(url=api.url, openapi="/openapi")
    assert (result.problems, result.held) == ([("unmeasured", "routes-unknown", None)], 0)
    assert result.findings[0].details == ()


def test_an_app_that_does_not_start_shows_why_its_routes_are_not_known(project, check):
    project.write("service.py", "raise RuntimeError('no database')\n")
    project.write("a.md", "`GET /notes` is 1 <!-- doccheck count=routes -->\n")
    routes, count = check(app="service:app").findings
    assert "no database" in routes.details[0].text
    assert "could not be listed" in count.message


def test_only_a_name_with_a_slash_first_and_no_file_is_asked_of_the_target(project, check, api):
    describe(project, "/notes")
    claim(project, "GET /notes")
    assert check(url=api.url, openapi=str(project.root / "api.json")).held == 1
    with pytest.raises(Refusal, match="missing"):
        check(url=api.url, openapi="missing.yaml")
    assert api.sent() == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("api.jsonc", '// Notes\n{"paths": {"/notes": {"get": {}}}}'),
        ("api.yaml", "{paths: {/notes: {get: {}}}}"),
        ("spec", '{"title": "\\ud83d\\udcdd", "paths": {"/notes": {"get": {}}}}'),
        ("spec", "paths:\n  /notes: {get: {}}\n  x-retired: {get: {}}\n"),
    ],
)
def test_a_descriptions_format_is_told_by_its_name_or_its_start(project, check, name, text):
    project.write(name, text)
    assert [route["path"] for route in check(openapi=name).extra["routes"]] == ["/notes"]


def claims_page(project, *claims):
    project.write("README.md", "".join(f"`{each}`\n" for each in claims))


def test_a_claim_may_have_the_base_path_of_the_nearest_servers(project, check):
    versions = {
        "url": "https://{host}/{v}",
        "variables": {"v": {"default": "v1", "enum": ["v1", "v2"]}},
    }
    tenants = {"url": "/t/{tenant}", "variables": {"tenant": {"default": "demo"}}}
    paths = {"/notes": {"get": {}}, "/files": {"servers": [tenants], "put": {}}}
    project.write("api.json", json.dumps({"servers": [versions], "paths": paths}))
    right = ["GET /v2/notes", "GET /{v}/notes", "HEAD /notes", "PUT /t/acme/files", "PUT /files"]
    claims_page(
        project, *right, "GET /v3/notes", "GET /t/acme/notes", "PUT /v1/files", "HEAD /files"
    )
    assert check(openapi="api.json").problems == unknown(6, 7, 8, 9)


def test_a_described_uuid_or_enum_takes_no_other_word(project, check):
    def taking(schema):
        return {"get": {"parameters": [{"name": "x", "in": "path", "schema": schema}]}}

    paths = {"/a/{x}": taking({"format": "uuid"}), "/b/{x}": taking({"enum": ["up", "down"]})}
    project.write("api.json", json.dumps({"paths": paths}))
    right = ["GET /a/123e4567-e89b-42d3-a456-426614174000", "GET /a/{id}", "GET /b/down"]
    claims_page(project, *right, "GET /a/latest", "GET /b/left")
    assert check(openapi="api.json").problems == unknown(4, 5)


def test_a_description_may_be_split_over_files(project, check):
    project.write("api/main.yaml", "paths:\n  /notes:\n    $ref: paths/notes.yaml\n")
    project.write("api/paths/notes.yaml", "get: {}\n")
    claims_page(project, "GET /notes", "PUT /notes")
    assert check(openapi="api/main.yaml").problems == unknown(2)


def test_a_claim_may_have_the_root_path_of_fastapi(project, check):
    source = """
        import fastapi
        app = fastapi.FastAPI(root_path="/api")
        app.get("/notes")(lambda: [])
    """
    project.write("proxied.py", source)
    claims_page(project, "GET /api/notes", "GET /notes", "GET /api/api/notes")
    assert check(app="proxied:app").problems == unknown(3)


def test_a_request_exercises_the_flask_rule_that_answers_it(project, check):
    source = """
        import flask
        app = flask.Flask(__name__)
        app.add_url_rule("/boxes/<path:box>", "box", str)
        app.add_url_rule("/boxes/<path:box>/items", "items", str)
    """
    project.write("boxes.py", source)
    routes = check(app="boxes:app", exercised=[("GET", "/boxes/a/b/items")]).extra["routes"]
    assert [each["path"] for each in routes if each["exercised"]] == ["/boxes/{box}/items"]


@pytest.mark.parametrize(
    ("name", "page", "lines"),
    [
        ("a.md", "```http\nGET /notes/{id}\nPUT /notes/{id}\n```\n", [3]),
        ("a.rst", ".. http:get:: /notes/(int:id)\n\n.. http:put:: /notes/(id)\n", [3]),
        ("a.md", "```\nPUT /notes/1\n```\n```\nHTTP/1.1 405 No\n```\n\n`GET /notes/1`\n", []),
    ],
)
def test_a_block_of_request_lines_claims_its_routes(project, check, name, page, lines):
    project.write("api.json", json.dumps({"paths": {"/notes/{id}": {"get": {}}}}))
    project.write(name, page)
    result = check(openapi="api.json")
    assert (result.held, result.problems) == (1, unknown(*lines))


@pytest.mark.parametrize(
    ("claims", "outcomes"),
    [
        ([f"GET /_{name}" for name in "abcde"] + ["PUT /v2/a"], ["unmeasured"] * 5 + ["fail"]),
        ([f"GET /_{name}" for name in "abcd"], ["fail"] * 4),
        ([f"GET /v1/{name}" for name in "abcde"], ["fail"] * 5),
        (["GET /search", "PUT /search", "GET /a"], ["unmeasured", "fail", "fail"]),
    ],
)
def test_another_apis_routes_and_shortened_ones_are_not_red(project, check, claims, outcomes):
    paths = [f"/v2/{name}" for name in "abcde"] + ["/v2/a/{id}/search"]
    project.write("api.json", json.dumps({"paths": {path: {"get": {}} for path in paths}}))
    claims_page(project, *claims)
    assert [each.outcome for each in check(openapi="api.json").findings] == outcomes
