"""HTTPie and xh commands, replayed by the `httpie` package.

Most docs have none, so most of that package is imported only for the first such step.
"""

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from truegreen.core.messages import Origin, Request, Response
from truegreen.core.step_errors import StepError
from truegreen.core.step_files import Files
from truegreen.docs.clients.base import Call, Client, ClientOutput, Network, Surroundings
from truegreen.httpie.options import LONG_NAMES, PROGRAMS, Options, read_options
from truegreen.shell.programs import Program

if TYPE_CHECKING:
    from truegreen.httpie.command import Command

_ADDRESS = (
    r"""["']?(?:\w*://|:\d+\b|:/|\$[\w{(]|<[\w -]+>[/:]|\{\{|localhost\b|[A-Z][A-Z_]{2,}/"""
    r"|[\w-]+(?:\.[\w-]+)*(?:\.[a-z]{2,}\b(?![.(])|:\d+\b)|\d+(?:\.\d+){3}\b)"
)
_METHOD = r"(?i:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)(?:[ \t]|\\\n)+"
_OPTION = r"--?[A-Za-z]"


class HttpieClient(Client):
    form = "httpie"
    program = Program(
        PROGRAMS,
        rf"{_OPTION}|{_ADDRESS}|{_METHOD}(?:{_OPTION}|{_ADDRESS}|\\|[\"']?<\w)",
        LONG_NAMES,
        is_common_word=True,
    )

    def plan(self, arguments: list[str], around: Surroundings) -> Call:
        from truegreen.httpie.command import plan

        options = _options(arguments)
        if not options.is_request:
            return _NoCall()
        command = plan(
            options,
            around.files,
            around.stdin,
            around.header_pairs,
            around.prints_to_terminal,
        )
        return _HttpieCall(command)

    def origins(self, arguments: list[str]) -> list[Origin]:
        from truegreen.httpie.command import split_positionals
        from truegreen.httpie.urls import parse_url, with_scheme

        options = Options(arguments[0], [word for word in arguments if "://" in word][:1])
        with suppress(StepError):
            options = _options(arguments)
        with suppress(StepError):
            address = with_scheme(split_positionals(options)[1], options)
            return [parse_url(address, options).origin]
        return []

    def output_files(self, arguments: list[str]) -> list[str]:
        with suppress(StepError, KeyError):
            return [_options(arguments).values["output"]]
        return []

    def is_download(self, source: str) -> bool:
        return re.search(r"(?<!\S)(?:-d|--download)(?!\S)", source) is not None


def _options(arguments: list[str]) -> Options:
    return read_options(arguments[0].rpartition("/")[2], arguments[1:])


class _NoCall:
    """A command that sends nothing, such as `http --help`."""

    requests = ()

    def run(self, network: Network, files: Files) -> ClientOutput:
        return ClientOutput([], [])


class _HttpieCall:
    def __init__(self, command: "Command") -> None:
        self._command = command
        self.requests = [(command.url.origin, command.request)]

    def run(self, network: Network, files: Files) -> ClientOutput:
        from truegreen.httpie.exchanges import run

        command = self._command

        def send(origin: Origin, request: Request, is_redirect: bool) -> Response:
            limit = command.timeout
            return network.send(origin, request, is_redirect=is_redirect, time_limit=limit)

        result = run(command, send, files, network.is_same_server)
        return ClientOutput(
            result.exchanges,
            result.exchanges[-1:],
            result.stdout,
            prints_head="h" in command.prints,
            exit_code=result.exit_code,
            error=result.error and f"{command.options.program} fails: {result.error}",
            saved_as=result.saved_as,
        )
