"""The adapter for OpenRouter, and for any other endpoint that speaks chat completions."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

from truegreen.replies.adapters import FIRST_PAUSE, retry

OPENROUTER_URL = "https://openrouter.ai/api/v1"
TIMEOUT = 300
KEY_VARIABLE = "OPENROUTER_API_KEY"


class OpenRouter:
    """Retries a retryable failure once. `parameters`, such as `max_tokens`, go into the request."""

    def __init__(
        self,
        model: str,
        api_key: str | None = None,
        base_url: str = OPENROUTER_URL,
        *,
        timeout: float = TIMEOUT,
        backoff: float = FIRST_PAUSE,
        **parameters: Any,
    ) -> None:
        parts = urlsplit(base_url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("base_url must be an http:// or https:// address")
        if "@" in parts.netloc:
            raise ValueError("base_url cannot hold a user or a password; give the key on its own")
        path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self.model = model
        # Where prompts go, without the query, in which some services take a key.
        self.endpoint = f"{parts.scheme}://{parts.netloc}{path}"
        self._query = parts.query
        self._key = _key_for(base_url, api_key)
        self._timeout = timeout
        self._backoff = backoff
        self._parameters = parameters

    def __repr__(self) -> str:
        return f"OpenRouter(model={self.model!r}, endpoint={self.endpoint!r})"

    def complete(self, prompt: str) -> str:
        from truegreen.replies.completions import ask

        messages = [{"role": "user", "content": prompt}]
        request = {**self._parameters, "model": self.model, "messages": messages, "stream": False}
        url = f"{self.endpoint}?{self._query}" if self._query else self.endpoint
        return retry(lambda: ask(url, self._key, request, self._timeout), 1, self._backoff)


def is_openrouter(base_url: str) -> bool:
    parts = urlsplit(base_url.strip())
    is_theirs = f".{parts.hostname}".endswith(".openrouter.ai")
    return is_theirs and parts.scheme == "https" and parts.port in (None, 443)


def _key_for(base_url: str, given: str | None) -> str:
    key = (given or "").strip()
    if not key and is_openrouter(base_url):
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not key:
            raise ValueError(f"OpenRouter needs a key, and {KEY_VARIABLE} is not set")
    # Otherwise the HTTP client would refuse the header, and quote it.
    if not re.fullmatch("[!-~]*", key):
        raise ValueError("the API key holds a space or a character that is not printable ASCII")
    return key
