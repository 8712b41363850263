"""`settle`: waiting until a write that was answered 202 has taken effect."""

import time
from collections.abc import Iterator

from truegreen.core.content import readable_body
from truegreen.core.messages import Request, to_text
from truegreen.docs.message_parts import parse_header_lines
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.targets import MAIN
from truegreen.docs.run.user_commands import run_user_command
from truegreen.docs.session.filters.jq_command import evaluate, is_truthy
from truegreen.docs.session.filters.sandbox import FilterFailed
from truegreen.docs.settings import SettleSettings
from truegreen.http.transport import NoAnswer

_FIRST_PAUSE = 0.005
_LONGEST_PAUSE = 0.25


def tries(seconds: float) -> Iterator[bool]:
    """Pace a retry loop for `seconds`: yield at once, then after growing pauses.

    The value is true for the last try.
    """
    deadline, pause = time.monotonic() + seconds, _FIRST_PAUSE
    while (left := deadline - time.monotonic()) > 0:
        yield False
        time.sleep(max(min(pause, left), 0))
        pause = min(2 * pause, _LONGEST_PAUSE)
    yield True


class Settler:
    """Waits for a service to finish its work, by polling a path or running the user's command."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        # How many of its own requests were answered.
        self.requests = 0
        # It is not tried again on a service where it failed, as each try could take the timeout.
        self._failed: set[str] = set()

    def can_settle(self, service: str) -> bool:
        return self._setting(service) is not None and service not in self._failed

    def settle(self, service: str, page: str) -> str | None:
        """Wait for the service to finish its work. Returns why that failed, if it did."""
        setting = self._setting(service)
        if isinstance(setting, SettleSettings):
            failure = self._poll(service, setting)
        else:
            failure, output = run_user_command(self._context, setting or "", page)
            failure = failure and f"its command {failure}\n{output}".strip()
        if failure:
            self._failed.add(service)
        return failure

    def _setting(self, service: str) -> SettleSettings | str | None:
        settings = self._context.settings
        return (settings if service == MAIN else settings.services[service]).settle

    def _poll(self, service: str, setting: SettleSettings) -> str | None:
        context, timeout = self._context, self._context.settings.timeout
        headers = parse_header_lines(context.settings.header_lines)
        request = Request("GET", setting.target, headers)
        for _ in tries(timeout):
            try:
                response = context.targets[service].send(request, timeout)
                self.requests += 1
                if 300 <= response.status < 500:
                    return f"GET {setting.get} was answered with {response.status}"
                if response.status < 300 and self._holds(setting, readable_body(response)):
                    return None
            except NoAnswer as error:
                return f"GET {setting.get} got no answer: {error}"
            except FilterFailed as error:
                return f"`until` fails on the answer: {error}"
        return f"`until` did not hold within {timeout:g}s"

    def _holds(self, setting: SettleSettings, body: bytes) -> bool:
        if setting.until is None:
            return True
        values = evaluate(setting.until, to_text(body), self._context.sandbox)
        return bool(values) and all(map(is_truthy, values))
