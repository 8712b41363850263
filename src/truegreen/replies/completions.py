"""One chat completion: the request, and what each kind of answer means."""

import json
import re
import time
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from truegreen.core.files import MAX_FILE_BYTES
from truegreen.core.secrets import Masker
from truegreen.core.wording import clipped
from truegreen.http.addresses import is_loopback
from truegreen.replies.errors import (
    AdapterError,
    EmptyResponse,
    Refused,
    ServiceError,
    TransportError,
    Truncated,
)

_CONNECT_TIMEOUT = 10
# Services have their own words for a reply that did not end by itself, such as Mistral's
# `model_length` and DeepSeek's `insufficient_system_resource`.
_OUT_OF_TOKENS = re.compile("length|max_?(?:output_)?tokens|context|token_limit")
_FILTERED = re.compile("filter|safety|sensitive|recitation|blocklist|prohibited|refusal|guardrail")
_BROKEN_OFF = re.compile("error|insufficient|abort|cancel|timeout|incomplete|malformed")


def ask(url: str, key: str, request: dict[str, Any], timeout: float) -> str:
    masker = Masker([key])
    try:
        response, body = _post(url, key, request, timeout)
    except httpx.RequestError as error:
        reason = masker.mask(str(error) or type(error).__name__)
    else:
        return _Completion(response, body, masker).text()
    # Raised out here so that it keeps no link to the client's error, which holds the headers.
    raise TransportError(f"no answer from {httpx.URL(url).netloc.decode()}: {reason}")


def _post(
    url: str, key: str, request: dict[str, Any], timeout: float
) -> tuple[httpx.Response, bytes]:
    headers = {"Content-Type": "application/json", "User-Agent": "truegreen"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    deadline = time.monotonic() + timeout
    with (
        _client(url, timeout) as client,
        client.stream("POST", url, content=json.dumps(request), headers=headers) as response,
    ):
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            # Blank lines that keep the connection alive also keep a read from timing out.
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout(f"timed out after {timeout:g}s")
            if len(body) > MAX_FILE_BYTES:
                raise AdapterError(f"the answer is past the limit of {MAX_FILE_BYTES >> 20} MiB")
    return response, bytes(body)


def _client(url: str, timeout: float) -> httpx.Client:
    limits = httpx.Timeout(timeout, connect=min(timeout, _CONNECT_TIMEOUT))
    try:
        # A prompt for a model on this machine must not leave it through a proxy.
        return httpx.Client(timeout=limits, trust_env=not is_loopback(httpx.URL(url).host))
    except ImportError:
        problem = "a proxy variable names a SOCKS proxy; install `httpx[socks]`, or unset it"
    except (ValueError, OSError, httpx.InvalidURL):
        problem = "a proxy or certificate variable, such as ALL_PROXY or SSL_CERT_FILE, is unusable"
    # The client's own error would quote the proxy's password.
    raise AdapterError(problem)


class _Completion:
    def __init__(self, response: httpx.Response, body: bytes, masker: Masker) -> None:
        self._response = response
        self._body = body.decode("utf-8-sig", "replace").strip()
        self._masker = masker

    def text(self) -> str:
        document = _parsed(self._body)
        if not self._response.is_success:
            raise self._error(_field(document, "error") or document or self._body)
        if document is None and self._body not in ("", "null"):
            raise TransportError(f"the answer is not JSON: {self._quoted(self._body)}")
        choice = _first(_field(document, "choices"))
        if error := _field(document, "error") or _field(choice, "error"):
            raise self._error(error)
        return self._content(_field(choice, "message"), _field(choice, "finish_reason"))

    def _content(self, message: Any, finish_reason: Any) -> str:
        content = _field(message, "content")
        if refusal := _field(message, "refusal") or _joined(content, "refusal"):
            raise Refused(f"the model refused: {self._quoted(refusal)}")
        # Before the test for emptiness: reasoning can use up all tokens, and would do so again.
        self._require_whole(str(finish_reason or "").lower())
        text = content if isinstance(content, str) else _joined(content, "text")
        if not text.strip():
            raise EmptyResponse(f"the service answered {self._response.status_code} with no reply")
        return text

    def _require_whole(self, finish_reason: str) -> None:
        named = f"({self._quoted(finish_reason)})"
        if _FILTERED.search(finish_reason):
            raise Refused(f"a content filter stopped the reply {named}")
        if _OUT_OF_TOKENS.search(finish_reason):
            raise Truncated(f"the reply is cut off at the token limit {named}; raise max_tokens")
        if _BROKEN_OFF.search(finish_reason):
            raise self._error(f"the reply broke off with an error {named}")

    def _error(self, error: Any) -> ServiceError:
        code, metadata = _field(error, "code"), _field(error, "metadata")
        names = [code, _field(error, "type"), _field(metadata, "error_type")]
        kinds = {self._masker.mask(name) for name in names if isinstance(name, str) and name}
        status = _status(code) if self._response.is_success else self._response.status_code
        retry_after = _seconds(self._response.headers.get("retry-after", ""))
        said = self._quoted(_field(error, "message") or error)
        message = f"the service answered {status or 'with an error'}{said and ': '}{said}"
        if retry_after:
            message += f" (it asks for a wait of {retry_after:.0f}s)"
        return ServiceError(message, status, frozenset(kinds), retry_after)

    def _quoted(self, said: object) -> str:
        return clipped(self._masker.mask(str(said)), 300)


def _parsed(body: str) -> Any:
    """The body's JSON. Some gateways wrap an error in a list."""
    with suppress(ValueError, RecursionError):
        document = json.loads(body)
        return _first(document) or document
    return None


def _field(table: Any, name: str) -> Any:
    return table.get(name) if isinstance(table, dict) else None


def _first(items: Any) -> Any:
    return items[0] if isinstance(items, list) and items else None


def _joined(content: Any, kind: str) -> str:
    """The parts of one kind, which leaves out those that hold reasoning."""
    parts = content if isinstance(content, list) else []
    texts = [_field(part, kind) for part in parts if _field(part, "type") == kind]
    return "".join(text for text in texts if isinstance(text, str))


def _status(code: Any) -> int | None:
    digits = str(code)
    return int(digits) if len(digits) == 3 and digits.isdecimal() and digits >= "400" else None


def _seconds(retry_after: str) -> float | None:
    """RFC 9110 allows seconds or a date."""
    with suppress(ValueError):
        return seconds if (seconds := float(retry_after)) >= 0 else None
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(retry_after)
        return max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time(), 0)
    return None
