"""Raw HTTP requests: a request line, then headers and a body.

A step's words are `HTTP`, the method, the target, one for each header, and then an empty word and
the body if there is one. The session fills in and carries ids in them as in any command.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

from truegreen.core.content import decoded_body
from truegreen.core.messages import Headers, Origin, Request
from truegreen.core.patterns import lazy_pattern
from truegreen.core.step_errors import StepError, Unsupported, quoted
from truegreen.core.step_files import Files
from truegreen.docs.clients.base import Call, Client, ClientOutput, Network, Surroundings
from truegreen.docs.clients.raw_http_parse import (
    METHODS,
    Definition,
    WrittenRequest,
    parse_requests,
)
from truegreen.docs.clients.raw_http_request import PARAMETER, address, build_request, has_parameter
from truegreen.docs.model import Action, Assign, Step
from truegreen.docs.responses.parse import read_shown
from truegreen.markup.blocks import CodeBlock, Prose
from truegreen.shell.syntax import Command, Part, Variable, Word

RAW = "HTTP"
_ANY_REQUEST_LINE = lazy_pattern(rf"(?:{METHODS})[ \t\xa0]")
_GET_ALONE = lazy_pattern(r"[`*]*GET[`*]* +`?((?:/|https?://)[^\s`*]*)[`*]*:?")
# `$name` is not one where it is a key, as in OData's `$filter=` and MongoDB's `"$gt":`.
_VARIABLE = r"\$\{[A-Za-z_]\w*\}|\$[A-Za-z_]\w*+(?!=|\" ?:)"
_TEMPLATE = r"\{\{ ?[\w.-]+ ?\}\}"


class RawHttpClient(Client):
    form = "http"

    def read_block(self, block: CodeBlock) -> list[Action]:
        if not _ANY_REQUEST_LINE.search(block.text):
            return []
        lines = block.text.removesuffix("\n").split("\n")
        actions: list[Action] = []
        for each in parse_requests(lines):
            if isinstance(each, Definition):
                value = word(each.value, _TEMPLATE)
                actions.append(Assign(block.line + each.line, _name(each.name), value))
            else:
                actions.append(self._step(each, lines, block))
        steps = [each for each in actions if isinstance(each, Step)]
        if len(steps) > 1 and steps[-1].needs_response and not steps[-1].expected.claims:
            steps[-1].problem = Unsupported("the response below may be for any of these requests")
        return actions

    def read_prose(self, block: Prose) -> list[Step]:
        """Read a paragraph or a heading that is only `GET /path` as a step."""
        found = _GET_ALONE.fullmatch(block.text.strip()) if "GET" in block.text else None
        if not found or (block.is_heading and has_parameter(found[1])):
            return []
        command = request_command("GET", found[1])
        return [
            Step(block.line, f"GET {found[1]}", self.form, command=command, needs_response=True)
        ]

    def plan(self, arguments: list[str], around: Surroundings) -> Call:
        method, target, headers, body = _parts(arguments)
        return _PlainCall(
            *build_request(method, target, headers, body, around.header_pairs, around.files)
        )

    def origins(self, arguments: list[str]) -> list[Origin]:
        with suppress(StepError, ValueError):
            _, target, headers, _ = _parts(arguments)
            return [address(target, headers)[0]]
        return []

    def _step(self, request: WrittenRequest, lines: list[str], block: CodeBlock) -> Step:
        source = "\n".join(lines[request.start : request.end])
        step = Step(block.line + request.start, source, self.form, problem=request.problem)
        step.command = request_command(
            request.method, request.target, request.headers, request.body
        )
        if request.status:
            step.expected.status = request.status[0]
            step.expected.status_line = block.line + request.status[1]
        if request.response:
            first, last = request.response
            shown, *others = read_shown(lines[first:last], block.line + first)
            shown.rest = others[0].heads[0].line if others and others[0].heads else shown.rest
            step.expected.shown = shown
        if request.remark and (not request.is_bare or "?" in request.target):
            message = f"{quoted(request.remark)} follows the request's target"
            step.problem = Unsupported(message, "write a space in a URL as `%20`")
        # A signature. Sphinx's `.. http:get::` is a heading, and has its example below it.
        # Sample values in the query make it an example, whatever is left to fill in the path.
        _, mark, query = request.target.rpartition("?")
        is_sample = "=" in query and not has_parameter(f"?{query}") if mark else False
        is_whole = request.method == "GET" and (is_sample or not has_parameter(request.target))
        is_heading = block.title.startswith("http:") and block.title != "http:example"
        step.needs_response = request.is_bare and bool(not is_whole or request.remark or is_heading)
        step.expected.is_signature = request.is_bare and "?" not in request.target
        return step


def request_command(
    method: str, target: str, headers: Sequence[tuple[str, str]] = (), body: str | None = None
) -> Command:
    words: list[Word] = [RAW, method, word(target, f"{PARAMETER}|{_VARIABLE}")]
    words += [word(f"{name}: {value}", rf"{PARAMETER}|{_VARIABLE}") for name, value in headers]
    return Command(words + ([] if body is None else body_words(body)))


def body_words(body: str) -> list[Word]:
    return ["", word(body, f"{_TEMPLATE}|{_VARIABLE}")]


def word(text: str, variables: str) -> Word:
    """Turn text into a shell word, in which each match of the pattern `variables` is a variable.

    Raw HTTP has no quoting, so only `$NAME` in capitals has to have a value. Any other match stays
    as it is written if it has none. A parameter that stays is refused when the step is planned.
    """
    parts: list[Part] = []
    for index, piece in enumerate(re.split(f"({variables})", text)):
        if index % 2 == 0:
            parts.append(piece)
        elif piece[0] == "$" and piece.isupper():
            parts.append(Variable(_name(piece), is_quoted=True))
        else:
            parts.append(Variable(_name(piece), is_quoted=True, operator="-", fallback=[piece]))
    return parts if len(parts) > 1 else text


def _name(written: str) -> str:
    return re.sub(r"\W", "_", written.strip("${}():@ "))


def _parts(arguments: list[str]) -> tuple[str, str, Headers, str | None]:
    _, method, target, *lines = arguments
    body = None
    if lines[-2:-1] == [""]:
        *lines, _, body = lines
    fields = (line.partition(":") for line in lines)
    return method, target, [(name, value.strip()) for name, _, value in fields], body


class _PlainCall:
    """One request, with no redirect followed. What it prints is the response's body."""

    def __init__(self, origin: Origin, request: Request) -> None:
        self.requests = [(origin, request)]

    def run(self, network: Network, files: Files) -> ClientOutput:
        origin, request = self.requests[0]
        response = network.send(origin, request)
        output = ClientOutput([(request, response)], [(request, response)])
        try:
            output.stdout = decoded_body(response)
        except ValueError as error:
            output.error = str(error)
        return output
