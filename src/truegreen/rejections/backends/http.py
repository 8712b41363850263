"""An HTTP API as a backend."""

import os
import re
from collections.abc import Callable

from msgspec.structs import replace

from truegreen.core.content import decoded_body
from truegreen.core.findings import Refusal
from truegreen.core.messages import Request, Response, header
from truegreen.core.secrets import Masker
from truegreen.core.worker import WorkerError
from truegreen.http.target import Target
from truegreen.http.transport import NoAnswer, TimedOut, Unavailable
from truegreen.rejections.backends import BackendAnswer, Limits
from truegreen.rejections.backends.requests import build_request
from truegreen.rejections.settings import BackendSettings, HeadSettings, Parameters
from truegreen.rejections.triggers.message_match import unescaped

_REJECTS = (400, 422)


class HttpBackend:
    def __init__(
        self,
        open_target: Callable[[], Target],
        head: HeadSettings,
        settings: BackendSettings,
        limits: Limits,
        masker: Masker,
        with_coverage: bool,
    ) -> None:
        self._with_coverage = with_coverage
        self._endpoints = {
            name: replace(endpoint, params=_expanded_params(endpoint.params, masker))
            for name, endpoint in (head.endpoints | settings.endpoints).items()
        }
        self._fixed = _expanded_params(head.params | settings.params, masker)
        self._rejects = settings.rejects or _REJECTS
        self._limits = limits
        self._shared_headers = _expanded_headers(settings.headers, masker)
        self._headers = {
            name: self._shared_headers | _expanded_headers(endpoint.headers, masker)
            for name, endpoint in self._endpoints.items()
        }
        self._target = open_target()

    def ask(self, trigger: str, endpoint: str | None) -> BackendAnswer:
        name = endpoint or ""
        request = build_request(self._endpoints[name], trigger, self._fixed, self._headers[name])
        self._in_app("triggers.begin")
        answer = self._send(request)
        if answer.verdict == "accepts" and self._with_coverage:
            return replace(answer, blocks=self._in_app("triggers.accepted").blocks)
        if answer.verdict != "rejects":
            return answer
        found = self._in_app("triggers.attribute", answer.text)
        return replace(found, verdict="rejects", text=answer.text, output="", failure=None)

    def send(self, method: str, path: str) -> BackendAnswer:
        return self._send(Request(method, path, list(self._shared_headers.items())))

    def call_in_app(self, name: str) -> BackendAnswer:
        return self._in_app("triggers.call", name, [], [])

    def close(self) -> None:
        self._target.close()

    def _in_app(self, function: str, *arguments: object) -> BackendAnswer:
        if self._target.worker is None:
            return BackendAnswer("none")
        try:
            self._target.wait()
            return BackendAnswer(
                **self._target.worker.call(function, *arguments, timeout=self._limits.seconds)
            )
        except NoAnswer as error:
            return _no_answer(error)
        except WorkerError as error:
            return BackendAnswer("none", str(error), error.output)

    def _send(self, request: Request) -> BackendAnswer:
        try:
            self._target.wait()
        except NoAnswer as error:
            return _no_answer(error)
        try:
            response = self._target.send(request, self._limits.seconds)
            body = decoded_body(response).decode(errors="replace")
        except NoAnswer as error:
            is_hang = isinstance(error, TimedOut)
            return replace(_no_answer(error), failure="timeout" if is_hang else "death")
        except ValueError as error:
            return BackendAnswer("none", str(error))
        if response.status in self._rejects and not response.crash:
            return BackendAnswer("rejects", _as_read(body, response))
        status = f"status {response.status}"
        if 200 <= response.status < 300:
            return BackendAnswer("accepts", f"{status}\n{body}")
        cause = "after a crash" if response.crash else "which is not in `rejects`"
        answer = BackendAnswer("none", f"{status}, {cause}\n{body}", response.crash or "")
        # Other statuses, such as 404, 414 and 429, are the server's way to turn a request down.
        is_crash = response.crash or response.status == 500
        return replace(answer, failure="error") if is_crash else answer


def _no_answer(error: NoAnswer) -> BackendAnswer:
    return BackendAnswer(
        "none", str(error), error.output, is_lasting=isinstance(error, Unavailable)
    )


def _as_read(body: str, response: Response) -> str:
    """With its escapes undone, since a message is looked for as the source spells it."""
    if "html" in (header(response.headers, "content-type") or ""):
        from html import unescape

        return unescape(body)
    return unescaped(body) if body.lstrip().startswith(("{", "[", '"')) else body


def _expanded(text: str, masker: Masker) -> str:
    """Replace each `${NAME}` from the environment, so that no token has to be committed."""

    def value_of(variable: re.Match[str]) -> str:
        if not (value := os.environ.get(variable[1], "").strip()):
            raise Refusal(
                "bad-config", f"a header or parameter needs {variable[1]}, which is not set"
            )
        masker.add(value)
        return value

    return re.sub(r"\$\{(?!trigger\})(\w+)\}", value_of, text)


def _expanded_params(params: Parameters, masker: Masker) -> Parameters:
    expanded = dict(params)
    for name, value in params.items():
        if isinstance(value, str):
            expanded[name] = _expanded(value, masker)
        elif isinstance(value, list):
            expanded[name] = [_expanded(each, masker) for each in value]
    return expanded


def _expanded_headers(headers: dict[str, str], masker: Masker) -> dict[str, str]:
    expanded = {name: _expanded(value, masker) for name, value in headers.items()}
    for name, value in expanded.items():
        if not f"{name}{value}".isprintable():
            raise Refusal("bad-config", f"the header {name!r} holds a control character")
        masker.learn(f"{name}: {value}")
    return expanded
