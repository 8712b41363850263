"""The routes of an OpenAPI description."""

import re

from truegreen.docs.claims.routes.table import ANY_METHOD, ANY_SEGMENT, Route, RouteTable
from truegreen.docs.openapi.description import Description, Operation
from truegreen.docs.openapi.nodes import ApiNode
from truegreen.probes.route_rows import PATTERNS, one_of


def described_routes(description: Description, prefix: str) -> RouteTable:
    """List a description's routes. A claim may start with `prefix`, the target URL's path."""
    routes = []
    for operation in description.operations:
        patterns, bases = _patterns(operation), tuple(operation.base_paths)
        routes.append(Route(operation.method, operation.path, patterns, bases=bases))
        # Descriptions rarely list HEAD, which HTTP requires beside GET (RFC 9110, section 9.1).
        if operation.method == "GET" and operation.item["head"].value is None:
            routes.append(Route("HEAD", operation.path, patterns, "implied", bases=bases))
    for path, item in description.path_items.items():
        if item.problem:
            patterns = (ANY_SEGMENT,) * len(parameter_names(path))
            bases = tuple(description.base_paths)
            routes.append(Route(ANY_METHOD, path, patterns, "mount", bases=bases))
    return RouteTable(routes, [prefix])


def parameter_names(path: str) -> list[str]:
    return re.findall(r"\{([^{}]*)\}", path)


def _patterns(operation: Operation) -> tuple[str, ...]:
    patterns = {
        str(each["name"].value): _pattern(each if each["type"].value else each["schema"])
        for each in operation.parameters
        if each["in"].value == "path"
    }
    return tuple(patterns.get(name, ANY_SEGMENT) for name in parameter_names(operation.path))


def _pattern(schema: ApiNode) -> str:
    if allowed := schema["enum"].elements():
        return one_of(each.value for each in allowed)
    by_type = PATTERNS.get(str(schema["type"].value), ANY_SEGMENT)
    return PATTERNS.get(str(schema["format"].value), by_type)
