"""GitHub's issues as a tracker, through "Get an issue" of its REST API."""

import os
import re

import httpx
import msgspec
import tenacity

from truegreen.core.secrets import Masker
from truegreen.debts.tracker import Unreachable, normalised

_TIMEOUT = 10
_ATTEMPTS = 3
_MAX_REDIRECTS = 5
# A gate does not sit out a longer `retry-after`.
_LONGEST_WAIT = 5


class _Issue(msgspec.Struct):
    state: str
    # Every pull request is also an issue; only this key tells them apart.
    pull_request: object = None


class GitHub:
    def __init__(self, repository: str) -> None:
        self._repository = repository
        self._api = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").strip()
        self._token = os.environ.get("GITHUB_TOKEN", "").strip()
        self._client: httpx.Client | None = None
        self._outage: Unreachable | None = None
        self._is_visible = False

    def objection(self, item: str) -> str | None:
        number = normalised(item)
        if not re.fullmatch("[0-9]{1,12}", number):
            return f"is not the number of an issue in {self._repository}"
        # After an outage or a rate limit, further requests only add waiting or risk a ban.
        if self._outage:
            raise self._outage
        try:
            return self._read(self._fetch(f"/issues/{int(number)}"))
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
            reason = Masker([self._token]).mask(str(error) or type(error).__name__)
            self._outage = Unreachable(f"GitHub gave no usable answer: {reason}")
            raise self._outage from None

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _fetch(self, path: str) -> httpx.Response:
        url = httpx.URL(f"{self._api.rstrip('/')}/repos/{self._repository}{path}")
        origin = (url.scheme, url.netloc)
        # A transferred issue and a renamed repository answer 301.
        for _ in range(_MAX_REDIRECTS + 1):
            response = self._get(url)
            if response.next_request is None:
                return response
            url = response.next_request.url
            if (url.scheme, url.netloc) != origin:
                raise Unreachable("GitHub redirects to another server, which is not followed")
        raise Unreachable(f"GitHub redirects more than {_MAX_REDIRECTS} times")

    def _get(self, url: httpx.URL) -> httpx.Response:
        if self._client is None:
            headers = {
                "Accept": "application/vnd.github+json",
                "User-Agent": "truegreen",
                "X-GitHub-Api-Version": "2022-11-28",
            }
            if self._token:
                headers["Authorization"] = f"Bearer {self._token}"
            self._client = httpx.Client(headers=headers, timeout=_TIMEOUT)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type((httpx.NetworkError, httpx.RemoteProtocolError))
            | tenacity.retry_if_result(_is_passing),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=_pause,
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        return retrying(self._client.get, url)

    def _require_repository(self) -> None:
        """A 404 or 410 is about the issue only if the repository itself can be read.

        GitHub answers 404 to everything in a private repository that the token cannot see, and
        410 to everything once a version of its API is retired.
        """
        if not self._is_visible:
            response = self._fetch("")
            if response.status_code != 200:
                raise ValueError(_describe_refusal(response))
            self._is_visible = True

    def _read(self, response: httpx.Response) -> str | None:
        where = f"in {self._repository}"
        if response.status_code in (404, 410):
            self._require_repository()
        if response.status_code == 404:
            return f"does not exist {where}"
        if response.status_code == 410:
            return f"was deleted {where}, or issues are switched off there"
        if response.status_code != 200:
            raise ValueError(_describe_refusal(response))
        issue = msgspec.json.decode(response.content, type=_Issue)
        if issue.pull_request is not None:
            return f"is a pull request {where}, not an issue"
        if issue.state not in ("open", "closed"):
            raise ValueError("the issue is neither open nor closed")
        return f"is closed {where}" if issue.state == "closed" else None


def _retry_after(response: httpx.Response) -> int | None:
    seconds = response.headers.get("retry-after", "")
    return int(seconds) if seconds.isdecimal() else None


def _is_passing(response: httpx.Response) -> bool:
    asked = _retry_after(response)
    if asked is None:
        return response.is_server_error
    return response.is_error and asked <= _LONGEST_WAIT


def _pause(state: tenacity.RetryCallState) -> float:
    outcome = state.outcome
    asked = _retry_after(outcome.result()) if outcome and not outcome.failed else None
    return asked or 0.2 * state.attempt_number


def _describe_refusal(response: httpx.Response) -> str:
    """From the status and headers alone: a proxy's error page may echo the token."""
    status = response.status_code
    spent = response.headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (spent or "retry-after" in response.headers)):
        return f"status {status}, the rate limit is used up"
    if status == 404:
        return "status 404 for the repository; check its name, and GITHUB_TOKEN if it is private"
    if status == 410:
        return "status 410, this version of its API is retired; upgrade truegreen"
    return f"status {status}, check GITHUB_TOKEN" if status in (401, 403) else f"status {status}"
