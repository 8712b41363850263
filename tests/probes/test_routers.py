"""The routes that each framework's router has. One that it adds itself is in brackets."""

import enum
import uuid
from typing import Annotated, Literal

import fastapi
import flask
import pydantic
import pytest
from django.urls import include, path, re_path
from django.views import View
from django.views.decorators.http import require_http_methods
from starlette.applications import Starlette
from starlette.endpoints import HTTPEndpoint
from starlette.responses import Response
from starlette.routing import Host, Route, Router, WebSocketRoute
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.routing import Rule

from truegreen.core.messages import Request
from truegreen.docs.claims.routes import table as route_table
from truegreen.http.in_process import in_process
from truegreen.probes.routes import routes_of
from truegreen.probes.routes_django import django_routes

SHOWN = {"own": "{} {}", "implied": "({} {})", "mount": "{} {} is mounted"}


def listed(rows):
    return sorted(SHOWN[role].format(method, path) for method, path, _, role, _ in rows)


def view(request): ...


def flask_with(rule, method):
    app = flask.Flask(__name__, static_folder=None)
    app.add_url_rule(rule, "view", view, methods=[method], provide_automatic_options=False)
    return app


def test_flask_adds_head_to_get_and_a_bare_rule_takes_any_method():
    app = flask_with("/a", "GET")
    app.add_url_rule("/b", "b", view, methods=["HEAD"])
    app.url_map.add(Rule("/c", endpoint="view"))
    assert listed(routes_of(app)) == ["(HEAD /a)", "(OPTIONS /b)", "* /c", "GET /a", "HEAD /b"]


def test_a_dispatcher_is_followed_around_flask_or_within_it():
    app, mounts = flask_with("/a", "PUT"), {"/v2": flask_with("/b", "PUT"), "/old": view}
    expected = ["* /old/{path} is mounted", "PUT /a", "PUT /v2/b"]
    assert listed(routes_of(DispatcherMiddleware(app, mounts))) == expected
    app.wsgi_app = DispatcherMiddleware(app.wsgi_app, mounts)
    assert listed(routes_of(app)) == expected


def test_middleware_may_use_the_name_app_for_something_else():
    class Middleware:
        app, application = "shop", flask_with("/a", "PUT")

    assert listed(routes_of(Middleware())) == ["PUT /a"]


class Reader(HTTPEndpoint):
    def get(self, request): ...


class Writer(HTTPEndpoint):
    def put(self, request): ...


@pytest.mark.parametrize(
    ("route", "expected"),
    [
        (Route("/a", Reader), ["(HEAD /a)", "GET /a"]),
        (Route("/a", Writer), ["PUT /a"]),
        (Route("/a", view, methods=["HEAD"]), ["HEAD /a"]),
        (Route("/a", Response()), ["* /a"]),
        (WebSocketRoute("/a", view), ["(GET /a)"]),
        (Host("shop.test", Router([Route("/a", Writer)])), ["PUT /a"]),
    ],
)
def test_each_kind_of_starlette_route_is_listed(route, expected):
    assert listed(routes_of(Starlette(routes=[route]))) == expected


def notes():
    app = fastapi.FastAPI(docs_url=None, redoc_url=None)

    @app.get("/notes/{number}")
    async def note(number: int): ...

    return app


def test_fastapi_s_own_pages_are_implied_and_head_is_listed_if_it_is_answered():
    app = notes()
    with in_process(app, 10, 0) as target:
        is_answered = target.send(Request("HEAD", "/notes/1"), 10).status == 200
    routes = listed(routes_of(app))
    assert [each for each in routes if "(" not in each] == ["GET /notes/{number}"]
    assert ("(HEAD /notes/{number})" in routes) == is_answered


def test_an_older_fastapi_has_no_head_for_a_get(monkeypatch):
    app = notes()
    monkeypatch.delattr(fastapi.routing, "_is_head_fallback", raising=False)
    assert "(HEAD /notes/{number})" not in listed(routes_of(app))


def test_a_parameter_that_is_annotated_as_an_integer_takes_no_word():
    route = route_table.Route(*list(routes_of(notes()))[-1])
    assert (route.fits("/notes/-1"), route.fits("/notes/latest")) == (True, False)


class Page(View):
    def get(self, request): ...


class Form(View):
    def post(self, request): ...


class OnlyGet(Page):
    http_method_names = ["get"]


def viewset(request):
    """As Django REST framework makes one."""


viewset.cls, viewset.actions = View, {"delete": "destroy"}


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (path("a", view), ["* /a"]),
        (path("a", Page.as_view()), ["(HEAD /a)", "(OPTIONS /a)", "GET /a"]),
        (path("a", Form.as_view()), ["(OPTIONS /a)", "POST /a"]),
        (path("a", OnlyGet.as_view()), ["GET /a"]),
        (path("a", require_http_methods(["HEAD"])(view)), ["HEAD /a"]),
        (path("a", viewset), ["(OPTIONS /a)", "DELETE /a"]),
        (path("a.<format>", view), ["(* /a.{format})"]),
        (path("staff/", include(([path("a", view)], "admin"))), ["(* /staff/a)"]),
        (re_path(r"^$", view), ["* /"]),
        (re_path(r"^a(?:/(?P<page>\d+))?$", view), ["(* /a/{page})", "* /a"]),
        (re_path(r"^a$|^b$", view), ["(* /b)", "* /a"]),
        (path("a/", include([re_path(r"^(?:b|c)+$", view)])), ["* /a/{path} is mounted"]),
        (re_path(r"^(?:a|b)/$", view), ["(* /b/)", "* /a/"]),
    ],
)
def test_each_kind_of_django_route_is_listed(entry, expected):
    assert listed(django_routes([entry])) == expected


@pytest.mark.parametrize(
    ("pattern", "paths"),
    [
        (r"^([0-9]{4})/(a|b)$", ["2030/a", "latest/a", "2030/c"]),
        (r"^(?P<file>(?P<stem>\w+)\.(json|xml))/(\d)$", ["a.xml/1", "a.txt/1", "a.xml/b"]),
        (r"^(?:v(\d)/)?([(a]+\))$", ["v1/(a)", "a)", "vx/a)", "v1/b)"]),
        (r"^(?:a|b(?:c|d))/(?:x|(\d))?$", ["a/", "bc/x", "bd/1", "b/x", "a/y"]),
        (r"^files/(.+)$", ["files/a/b", "files/"]),
        (r"^(?P<a>\w)/((?P=a)x)$", ["a/ax", "a/ax/b"]),
    ],
)
def test_a_value_fits_a_group_if_django_would_route_it(pattern, paths):
    entry = re_path(pattern, view)
    routes = [route_table.Route(*row) for row in django_routes([entry])]
    for each in paths:
        assert any(route.fits(f"/{each}") for route in routes) == bool(entry.resolve(each)), each


class Colour(enum.Enum):
    RED = "red"


@pytest.mark.parametrize("is_in_dependency", [False, True])
@pytest.mark.parametrize(
    "kind",
    [
        Annotated[int, fastapi.Path(ge=0)],
        Annotated[int, pydantic.BeforeValidator(len)],
        uuid.UUID,
        float,
        Colour,
        Literal["latest"],
        int | str,
    ],
)
def test_a_value_fits_a_parameter_if_fastapi_accepts_it(kind, is_in_dependency):
    def note(key: kind): ...

    router = fastapi.APIRouter(prefix="/notes")
    if is_in_dependency:
        router.get("/{key}", dependencies=[fastapi.Depends(note)])(lambda: None)
    else:
        router.get("/{key}")(note)
    app = fastapi.FastAPI(openapi_url=None)
    app.include_router(router)
    route = route_table.Route(*next(iter(routes_of(app))))
    with in_process(app, 10, 0) as target:
        for value in ("7", "latest", "red", "123e4567-e89b-42d3-a456-426614174000"):
            is_accepted = target.send(Request("GET", f"/notes/{value}"), 10).status == 200
            assert route.fits(f"/notes/{value}") == is_accepted, value
