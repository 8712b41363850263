"""The operations of an OpenAPI 2, 3.0 or 3.1 description, with the versions' differences hidden."""

import re
from functools import cache, cached_property
from itertools import islice, product
from pathlib import Path

from msgspec import Struct

from truegreen.core.data_files import DataFile, load_data_file
from truegreen.core.files import decode
from truegreen.core.findings import Refusal
from truegreen.docs.checkout_files import read_in_project
from truegreen.docs.openapi.nodes import ApiNode
from truegreen.markup.outline import METHODS

# In a base path, stands for a server variable that may have any value.
ANY_VALUE = "{}"
_MOST_BASE_PATHS = 100


class Operation(Struct, frozen=True, eq=False):
    """One method on one path."""

    method: str
    path: str
    node: ApiNode
    # The path item that holds it.
    item: ApiNode
    root: ApiNode

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def base_paths(self) -> list[str]:
        """The path prefixes of its servers, the default first. The nearest `servers` apply."""
        levels = (self.node, self.item, self.root)
        return next(filter(None, map(_base_paths, levels)), [])

    @property
    def parameters(self) -> list[ApiNode]:
        """Its parameters other than the body's, including any whose `$ref` is broken."""
        return [each for each in self._declared if each["in"].value not in ("body", "formData")]

    @property
    def form_parameters(self) -> list[ApiNode]:
        """The fields of its form, which OpenAPI 2 lists as parameters."""
        return [each for each in self._declared if each["in"].value == "formData"]

    @property
    def request_body(self) -> ApiNode:
        """The node that says whether a body is `required`."""
        bodies = [each for each in self._declared if each["in"].value == "body"]
        return bodies[0] if bodies else self.node["requestBody"]

    @property
    def request_bodies(self) -> dict[str, ApiNode]:
        """For each media type, the node that has the `schema` and any examples."""
        return self._by_media_type(self.request_body, "consumes")

    @property
    def responses(self) -> dict[str, ApiNode]:
        """Its responses, by status as it is written: `200`, `4XX` or `default`."""
        return {key: each for key, each in self.node["responses"].items() if key[:2] != "x-"}

    def response_bodies(self, status: str) -> dict[str, ApiNode]:
        """For each media type, the node that has the `schema` and any examples."""
        return self._by_media_type(self.node["responses"][status], "produces")

    @property
    def _declared(self) -> list[ApiNode]:
        """All its parameters. Its own replace those of the path item with the same name."""
        declared = self.item["parameters"].elements() + self.node["parameters"].elements()
        by_name = {
            each.problem or f"{each['in'].value} {each['name'].value}": each for each in declared
        }
        return list(by_name.values())

    def _by_media_type(self, body: ApiNode, swagger_key: str) -> dict[str, ApiNode]:
        if body.written("schema").value is None and body["examples"].value is None:
            return dict(body["content"].items())
        listed = self.node[swagger_key].elements() or self.root[swagger_key].elements()
        return dict.fromkeys([str(each.value) for each in listed] or ["application/json"], body)


class Description:
    """A parsed OpenAPI description."""

    def __init__(self, root: ApiNode) -> None:
        self.root = root
        self.base_paths = _base_paths(root)
        self.path_items = {path: item for path, item in root["paths"].items() if path[:1] == "/"}

    @cached_property
    def hosts(self) -> set[str]:
        """The host names of its servers."""
        urls = [url for server in self.root["servers"].elements() for url in _urls(server)]
        urls.append(f"//{self.root['host'].value or ''}")
        return {host.lower() for url in urls for host in re.findall(r"^(?:\w*:)?//([^/:]+)", url)}

    @cached_property
    def operations(self) -> list[Operation]:
        return [
            Operation(method, path, item[method.lower()], item, self.root)
            for path, item in self.path_items.items()
            for method in METHODS
            if isinstance(item.value, dict) and method.lower() in item.value
        ]


def load_description(root: Path, name: str, text: str) -> Description:
    """Parse the description `name`. A `$ref` may lead to another file in the project at `root`."""

    @cache
    def open_file(other: str) -> DataFile:
        try:
            return load_data_file(decode(read_in_project(root, other), other), other)
        except FileNotFoundError:
            raise Refusal("unreadable-file", f"there is no file {other}") from None

    file = load_data_file(text, name)
    top = ApiNode(file.value, file, (), open_file)
    if not isinstance(top["paths"].value, dict):
        raise Refusal("unreadable-file", "not an OpenAPI description: it has no `paths`", path=name)
    return Description(top)


def json_schema_in(bodies: dict[str, ApiNode], media_type: str) -> ApiNode | None:
    """The schema for `media_type` among an operation's bodies, or else for any kind of JSON."""
    by_type = {name.partition(";")[0].strip().lower(): body for name, body in bodies.items()}
    plain = [name for name in by_type if re.search(r"[/+]json$|^\*/\*$", name)]
    names = [media_type] if media_type in by_type and "json" in media_type else plain
    # A stream of JSON lines has no one schema.
    if not names or re.search(r"nd-?json|jsonl|json-seq", media_type):
        return None
    return by_type[names[0]].written("schema")


def _base_paths(owner: ApiNode) -> list[str]:
    urls = [url for server in owner["servers"].elements() for url in _urls(server)]
    urls += [str(base)] if (base := owner["basePath"].value) else []
    paths = (re.sub(r"^(?:[\w{}]*:)?//[^/]*", "", url).rstrip("/") for url in urls)
    return list(dict.fromkeys(path for path in paths if path[:1] in ("", "/")))


def _urls(server: ApiNode) -> list[str]:
    """The server's URL with each combination of values for its variables."""
    choices = []
    for index, part in enumerate(re.split(r"\{([^{}]*)\}", str(server["url"].value or ""))):
        variable = server["variables"][part]
        allowed = [each.value for each in variable["enum"].elements()] or [ANY_VALUE]
        values = [variable["default"].value, *allowed] if index % 2 else [part]
        choices.append([str(value) for value in values if value is not None])
    return ["".join(parts) for parts in islice(product(*choices), _MOST_BASE_PATHS)]
