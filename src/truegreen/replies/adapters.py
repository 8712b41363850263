"""What an adapter is, which failures are worth another try, and the adapters that need no HTTP."""

import sys
from collections import deque
from collections.abc import Callable
from typing import Protocol

from truegreen.replies.errors import EmptyResponse, OutOfReplies, ServiceError, TransportError

MAX_RETRY_AFTER = 60
FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 8

# OpenAI answers 429 for these as it does for a rate limit, but no wait will mend them.
_SPENT_QUOTA = {
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "project_spend_limit_exceeded",
}
# For errors that come with a name and no status: OpenAI's, OpenRouter's and llama.cpp's.
_PASSING_KINDS = {
    "overloaded_error",
    "provider_overloaded",
    "provider_unavailable",
    "rate_limit_error",
    "rate_limit_exceeded",
    "server",
    "server_error",
    "slow_down",
    "timeout",
    "unavailable_error",
}


class Adapter(Protocol):
    def complete(self, prompt: str) -> str: ...


class DryRun:
    """Gives canned replies in order, and keeps the `prompts` that it was asked."""

    def __init__(self, *replies: str) -> None:
        self._replies = deque(replies)
        self.prompts: list[str] = []

    def complete(self, prompt: str) -> str:
        self.prompts.append(prompt)
        if not self._replies:
            raise OutOfReplies("the canned replies are used up")
        return self._replies.popleft()


class Retrying:
    """Asks an adapter up to `retries` more times, pausing about `backoff` seconds at first."""

    def __init__(self, adapter: Adapter, retries: int = 2, *, backoff: float = FIRST_PAUSE) -> None:
        if retries < 0:
            raise ValueError("retries cannot be negative")
        self.adapter = adapter
        self.retries = retries
        self._backoff = backoff

    def complete(self, prompt: str) -> str:
        return retry(lambda: reply_to(prompt, self.adapter), self.retries, self._backoff)


def is_retryable(error: BaseException) -> bool:
    """Whether the same request, sent again soon, may succeed."""
    if isinstance(error, ServiceError):
        return _is_passing(error)
    # Another adapter may let httpx's errors through. If httpx is not loaded, this is none of them.
    httpx = sys.modules.get("httpx")
    if httpx and isinstance(error, httpx.TransportError):
        return not isinstance(error, httpx.UnsupportedProtocol | httpx.LocalProtocolError)
    return isinstance(error, EmptyResponse | TransportError | ConnectionError | TimeoutError)


def reply_to(prompt: str, adapter: Adapter) -> str:
    reply = adapter.complete(prompt)
    if not reply or reply.isspace():
        raise EmptyResponse("the reply is empty")
    return reply


def retry(ask: Callable[[], str], retries: int, backoff: float) -> str:
    import tenacity

    jittered = tenacity.wait_random_exponential(backoff, min=backoff / 2, max=_LONGEST_PAUSE)

    def pause(state: tenacity.RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        return max(jittered(state), getattr(error, "retry_after", None) or 0)

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(is_retryable),
        stop=tenacity.stop_after_attempt(retries + 1),
        wait=pause,
        reraise=True,
    )(ask)


def _is_passing(error: ServiceError) -> bool:
    if error.kinds & _SPENT_QUOTA or (error.retry_after or 0) > MAX_RETRY_AFTER:
        return False
    if error.status is None:
        # An error that says nothing of its kind broke off a request that had been accepted.
        return not error.kinds or bool(error.kinds & _PASSING_KINDS)
    if error.status == 402:
        return error.retry_after is not None
    return error.status in (408, 409, 429) or error.status >= 500
