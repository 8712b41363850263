"""curl commands, replayed by the `curl` package."""

import re

from truegreen.core.messages import Origin, Request, Response
from truegreen.core.step_files import Files
from truegreen.curl.arguments import split
from truegreen.curl.catalogue import NAMES
from truegreen.curl.invocation import Invocation, Transfer, plan, urls_in
from truegreen.curl.transfers import HTTP_ERROR, perform
from truegreen.curl.urls import origin_of
from truegreen.docs.clients.base import Call, Client, ClientOutput, Network, Surroundings
from truegreen.shell.programs import Program


class CurlClient(Client):
    form = "curl"
    program = Program(("curl",), long_options=frozenset(NAMES))

    def plan(self, arguments: list[str], around: Surroundings) -> Call:
        return _CurlCall(plan(arguments[1:], around.files, around.stdin, around.headers))

    def origins(self, arguments: list[str]) -> list[Origin]:
        words = urls_in(arguments[1:])
        # A stray word is no host, though curl would take it for one.
        bare = [
            word for word in words if re.match(r"[\w-]+[.:][\w.:-]+(?:/|$)|[A-Z][A-Z\d_]+/", word)
        ]
        urls = [word for word in words if "://" in word] or bare[:1]
        return [origin for url in urls if (origin := origin_of(url))]

    def output_files(self, arguments: list[str]) -> list[str]:
        options = split(arguments[1:])
        return [str(value) for name, value in options if name in ("output", "dump-header")]

    def is_download(self, source: str) -> bool:
        saved = r"(?<!\S)(?:-[A-Za-z]*O[A-Za-z]*|--remote-name)(?![^\s;&|)])"
        named = r"(?:(?<!\S)(?:-[A-Za-z]*o|--output)\s+|(?<![\d&>])>>?\s*)(?!/dev/|-\s|&)"
        installers = r"(?:ba|z)?sh|tar|gpg|tee|apt-key|kubectl|g?unzip|python3? -(?!m)"
        run = rf"\|\s*(?:sudo\s+(?:-\S+\s+)*)?(?:\w+=\S+\s+)*(?:{installers})(?!\w)"
        sourced = r"\b(?:ba|z)?sh\b[^|;\n]{0,40}[$<]\(\s*curl"
        sends = r"(?<!\S)(?:-[dFT]|--data|--json|--form|-X ?(?!GET))"
        if re.search(f"{saved}|{run}|{sourced}", source):
            return True
        is_named = re.search(named, re.sub("<[^<>]*>", "", source))
        return bool(is_named and not re.search(sends, source))


class _CurlCall:
    """A planned curl command."""

    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation
        self.requests = [(each.origin, each.request) for each in invocation.transfers]

    def run(self, network: Network, files: Files) -> ClientOutput:
        def send(
            origin: Origin, request: Request, transfer: Transfer, is_redirect: bool
        ) -> Response:
            return network.send(
                origin, request, is_redirect=is_redirect, time_limit=transfer.max_time
            )

        done = perform(self._invocation, send, files, network.is_same_server)
        prints_head = self._invocation.transfers[-1].shows_headers
        output = ClientOutput(
            done.exchanges, done.finals, done.stdout, done.stderr, prints_head, done.exit_code
        )
        output.saved_as = [each.output for each in self._invocation.transfers]
        if done.exit_code not in (0, HTTP_ERROR):
            output.error = f"curl fails with ({done.exit_code}) {done.error}"
        return output
