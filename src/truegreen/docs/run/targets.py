"""The targets of one run."""

from contextlib import ExitStack

from truegreen.core.config import Config
from truegreen.core.findings import Refusal
from truegreen.docs.settings import DocsSettings
from truegreen.http.settings import TargetSettings
from truegreen.http.target import Target
from truegreen.http.targets import open_target

# The main target's name among the services.
MAIN = ""
# Starting a server takes longer than a tight limit on requests would allow.
_LEAST_PATIENCE = 10


class Targets:
    """Starts every configured target, without waiting for any."""

    def __init__(self, config: Config, settings: DocsSettings, main: Target | None = None) -> None:
        self.by_service: dict[str, Target] = {MAIN: main} if main else {}
        wanted: dict[str, TargetSettings] = {MAIN: settings} if settings.kinds and not main else {}
        wanted |= settings.services
        if settings.only and {"recipes", "routes", "counts"}.isdisjoint(settings.only):
            wanted.clear()
        elif settings.fresh and not any(each.app or each.serve for each in wanted.values()):
            raise Refusal("bad-config", "`fresh` restarts the target, so it needs `app` or `serve`")
        with ExitStack() as stack:
            for slot, (name, target) in enumerate(wanted.items()):
                self.by_service[name] = stack.enter_context(
                    open_target(
                        config,
                        target,
                        allow_remote=settings.allow_remote,
                        patience=max(settings.timeout, _LEAST_PATIENCE),
                        slot=slot,
                    )
                )
            self._stack = stack.pop_all()

    def close(self) -> None:
        self._stack.close()
