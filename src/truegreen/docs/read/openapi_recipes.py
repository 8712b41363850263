"""An OpenAPI description as a page: its code samples, its Markdown and its operations' examples."""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from truegreen.core.findings import Finding
from truegreen.core.step_errors import Skipped
from truegreen.docs.clients.raw_http import RAW
from truegreen.docs.model import Expected, Recipe, RecipeOptions, Step
from truegreen.docs.openapi.description import Description, Operation
from truegreen.docs.openapi.dialects import Direction
from truegreen.docs.openapi.nodes import ApiNode
from truegreen.docs.openapi.schemas import Violation, violations
from truegreen.docs.read.languages import MAY_BE_SHELL
from truegreen.docs.read.marker_options import marker_options
from truegreen.docs.read.openapi_examples import (
    Example,
    Incomplete,
    build_request,
    has_parameter_example,
    request_examples,
    response_examples,
)
from truegreen.docs.responses.parse import Shown, read_shown
from truegreen.markup.blocks import Block
from truegreen.markup.formats import read_blocks
from truegreen.shell.syntax import Command

FORM = "openapi"
_SAMPLE_KEYS = ("x-codeSamples", "x-code-samples")
# A sample's `lang` is free text, such as `cURL` or `Shell + HTTPie`. `PHP + cURL` is PHP.
_SHELL_NAME = r"(?:curl|httpie|xh|wget|cli|shell|bash)\b"

# Reads blocks as those of any page.
ReadBlocks = Callable[[list[Block], RecipeOptions], list[Recipe]]


def description_recipes(
    description: Description, options: RecipeOptions, read: ReadBlocks
) -> Iterator[Recipe]:
    root, schemas = description.root, _SchemaCheck()
    for owner in (root["info"], *root["tags"].elements()):
        yield from _markdown(owner["description"], options, read)
    for operation in description.operations:
        marker = operation.node["x-doccheck"]
        try:
            its_options = marker_options(str(marker.value or ""), options)
        except ValueError as error:
            fix = "correct it; the operation's examples were not run"
            finding = Finding("bad-marker", "fail", str(error), marker.path, marker.line, fix)
            yield Recipe(marker.path, False, options, findings=[finding])
            continue
        yield from _markdown(operation.node["description"], its_options, read)
        yield from _samples(operation, its_options, read)
        yield from _examples(operation, its_options, schemas)


def _markdown(text: ApiNode, options: RecipeOptions, read: ReadBlocks) -> list[Recipe]:
    if not isinstance(text.value, str) or "\n" not in text.value:
        return []
    above = text.as_block("").line - 1
    blocks = read_blocks(text.value, "description.md")
    moved = [replace(each, line=above + each.line, path=text.path) for each in blocks]
    return _in_description(read(moved, options), text)


def _samples(operation: Operation, options: RecipeOptions, read: ReadBlocks) -> Iterator[Recipe]:
    node = operation.node
    lists = [*(node[key] for key in _SAMPLE_KEYS), node["x-readme"]["code-samples"]]
    for sample in (each for samples in lists for each in samples.elements()):
        source = sample["code"] if sample["code"].value else sample["source"]
        if problem := sample.problem or source.problem:
            yield Recipe(problem.path or node.path, False, options, findings=[problem])
        elif isinstance(source.value, str):
            name = str(sample["lang"].value or sample["language"].value or "").lower()
            block = source.as_block("sh" if re.match(_SHELL_NAME, name) else name)
            is_read = block.language in MAY_BE_SHELL or block.language == "http"
            recipes = read([block], options) if is_read else []
            if not any(recipe.examples for recipe in recipes):
                # A program, an SDK or the project's own command.
                recipes = [Recipe(block.path, False, options, not_replayed=["code"])]
            yield from _in_description(recipes, source)


def _in_description(recipes: list[Recipe], text: ApiNode) -> list[Recipe]:
    """Mark the steps as the description's, and correct their lines.

    Only text after YAML's `|` has real lines. In any other string, all get the string's first line.
    """
    is_one_line = text.as_block("").line == text.line
    for recipe in recipes:
        for step in recipe.steps:
            step.form = FORM
            step.line = text.line if is_one_line else step.line
            if is_one_line and step.expected.shown:
                step.expected.shown.line = text.line
        if is_one_line:
            recipe.findings = [replace(each, line=text.line) for each in recipe.findings]
    return recipes


def _examples(
    operation: Operation, options: RecipeOptions, schemas: "_SchemaCheck"
) -> Iterator[Recipe]:
    """Make a step of each request that the examples give, and a skipped one of each other."""
    requests, responses = request_examples(operation), response_examples(operation)
    unsent = dict.fromkeys(responses, "no example request leads to it")
    for body, name in _variants(operation, requests, responses):
        answer = _answer(name, responses, is_only_request=len(requests) < 2)
        place = body.node if body else operation.node
        try:
            step = _step(operation, body, name, answer, place.line)
        except Incomplete as reason:
            unsent |= {each: str(reason) for each in (body, answer) if each}
            continue
        if answer:
            unsent.pop(answer, None)
        yield Recipe(place.path, False, options, [step])
    for example, why in unsent.items():
        if not schemas.is_new(example):
            continue
        node, problem = example.node, Skipped(f"an example that is only held to its schema: {why}")
        source = " ".join(filter(None, (str(operation), example.status, example.name)))
        step = Step(node.line, source, FORM, problem=problem)
        yield Recipe(node.path, False, options, [step], schemas.findings(example))


def _variants(
    operation: Operation, requests: list[Example], responses: list[Example]
) -> list[tuple[Example | None, str]]:
    """The body, and the name of the examples to use, of each request."""
    if requests:
        return [(each, each.name) for each in requests]
    if operation.method != "GET":
        return []
    names = {name for each in operation.parameters for name, _ in each["examples"].items()}
    named = dict.fromkeys(each.name for each in responses if each.name in names)
    is_shown = any(each.status[:1] == "2" for each in responses) or has_parameter_example(operation)
    return [(None, name) for name in named or [""] * is_shown]


def _answer(name: str, responses: list[Example], is_only_request: bool) -> Example | None:
    """The response of the same name, or else the only successful one to the only request."""
    usable = [each for each in responses if each.status.isdigit() and each.is_readable]
    named = [each for each in usable if name and each.name == name]
    successful = [each for each in usable if each.status[:1] == "2"] if is_only_request else []
    candidates = named or successful
    # One response may be shown in several media types.
    if len({(each.status, each.name) for each in candidates}) != 1:
        return None
    return max(candidates, key=lambda each: each.is_json)


def _step(
    operation: Operation, body: Example | None, name: str, answer: Example | None, line: int
) -> Step:
    request = build_request(operation, body, name)
    headers = [f"{key}: {value}" for key, value in request.headers]
    expected = Expected()
    if answer:
        headers.append(f"Accept: {answer.media_type}")
        expected.claim_status(int(answer.status), answer.node.path, answer.node.line)
        expected.shown = _shown(answer)
    sent = [] if request.body is None else ["", request.body]
    command = Command([RAW, operation.method, request.target, *headers, *sent])
    source = " ".join([operation.method, request.target, *(request.body or "").split()])
    return Step(line, source, FORM, command=command, expected=expected)


def _shown(example: Example) -> Shown:
    line = example.node.as_block("").line if example.is_text else example.node.line
    shown = read_shown(example.text.split("\n"), line, is_json=example.is_json)[0]
    shown.path = example.node.path
    return shown


class _SchemaCheck:
    """Validates examples against their schemas, with a cache, since operations repeat them."""

    def __init__(self) -> None:
        self._seen: set[object] = set()
        self._violations: dict[object, list[Violation]] = {}

    def is_new(self, example: Example) -> bool:
        """False for an example that an earlier operation shares through `$ref`."""
        is_new = example.node.identity not in self._seen
        self._seen.add(example.node.identity)
        return is_new

    def findings(self, example: Example) -> list[Finding]:
        node = example.node
        if node.problem or example.is_text or not example.is_json:
            return [node.problem] if node.problem else []
        direction: Direction = "response" if example.status else "request"
        key = example.schema.followed().identity, example.text, direction
        if key not in self._violations:
            self._violations[key] = violations(example.schema, node.value, direction)
        return [each.node.problem or _disagrees(node, each) for each in self._violations[key]]


def _disagrees(example: ApiNode, violation: Violation) -> Finding:
    place = f"{violation.node.path}:{violation.node.line}"
    message = f"the example disagrees with {place}: {violation.message}"
    fix = "correct the example or its schema"
    return Finding("description-disagrees", "unmeasured", message, example.path, example.line, fix)
