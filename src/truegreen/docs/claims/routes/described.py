"""Routes from an OpenAPI or Swagger description."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from truegreen.core.config import Config
from truegreen.core.content import decoded_body
from truegreen.core.data_files import parse_document
from truegreen.core.files import decode, read_text
from truegreen.core.findings import Refusal
from truegreen.core.messages import Request
from truegreen.docs.claims.routes.table import ANY_METHOD, Route, RouteTable
from truegreen.docs.settings import DocsSettings
from truegreen.http.target import Target
from truegreen.http.transport import NoAnswer
from truegreen.markup.outline import METHODS

_PATTERNS = {"integer": r"-?\d+", "number": r"-?[\d.]+"}
_LONGEST_CHAIN = 20


def described_routes(config: Config, settings: DocsSettings, target: Target | None) -> RouteTable:
    """Raises `NoAnswer` if the target does not serve the description."""
    name = settings.openapi or ""
    prefix = target.prefix if target else ""
    if not name.startswith("/") or (config.root / name).is_file():
        return _table(read_text(config.root / name, name), name, prefix)
    if target is None:
        message = f"openapi: {name} is no file, and there is no target to ask for it"
        raise config.refusal("docs.openapi", message, "give --app, --serve or --url")
    response = target.send(Request("GET", name, _headers(settings)), settings.timeout)
    if response.status != 200:
        raise NoAnswer(f"GET {name} answered {response.status}")
    try:
        return _table(decode(decoded_body(response), name), name, prefix)
    except (Refusal, ValueError) as error:
        raise NoAnswer(str(error)) from None


def _headers(settings: DocsSettings) -> list[tuple[str, str]]:
    parts = (header.partition(":") for header in settings.header_lines)
    return [(name.strip(), value.strip()) for name, _, value in parts]


def _table(text: str, name: str, prefix: str) -> RouteTable:
    document = _mapping(parse_document(text, name))
    if not isinstance(document.get("paths"), dict):
        raise Refusal("unreadable-file", "not an OpenAPI description: it has no `paths`", path=name)
    routes = [
        route
        for path, item in document["paths"].items()
        if path.startswith("/")
        for route in _routes(path, _followed(item, document), document)
    ]
    bases = [str(document.get("basePath", "")), *map(_base_path, _list(document.get("servers")))]
    return RouteTable(routes, [prefix, *bases])


def _routes(path: str, item: dict[str, Any], document: dict[str, Any]) -> Iterator[Route]:
    names = re.findall(r"\{([^{}]*)\}", path)
    if "$ref" in item:
        # Its methods are in another file.
        yield Route(ANY_METHOD, path, ("[^/]+",) * len(names), "mount")
    for method in METHODS:
        if method.lower() in item:
            operation = _mapping(item[method.lower()])
            kinds = {}
            for each in _list(item.get("parameters")) + _list(operation.get("parameters")):
                parameter = _followed(each, document)
                if parameter.get("in") == "path":
                    schema = _followed(parameter.get("schema", parameter), document)
                    kinds[str(parameter.get("name"))] = str(schema.get("type"))
            patterns = (_PATTERNS.get(kinds.get(name, ""), "[^/]+") for name in names)
            yield Route(method, path, tuple(patterns))


def _base_path(server: object) -> str:
    variables = _mapping(_mapping(server).get("variables"))
    url = re.sub(
        r"\{([^{}]*)\}",
        lambda name: str(_mapping(variables.get(name[1])).get("default", "")),
        str(_mapping(server).get("url", "")),
    )
    return re.sub(r"^(?:\w*:)?//[^/]*", "", url)


def _followed(value: object, document: dict[str, Any]) -> dict[str, Any]:
    """What a `$ref` within the document stands for."""
    found = _mapping(value)
    for _ in range(_LONGEST_CHAIN):
        reference = str(found.get("$ref", ""))
        if not reference.startswith("#/"):
            break
        found = document
        for key in unquote(reference).split("/")[1:]:
            found = _mapping(found.get(key.replace("~1", "/").replace("~0", "~")))
    return found


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
