"""The targets of one run, and the services that they need."""

from collections.abc import Mapping
from contextlib import ExitStack

from truegreen.core.config import Config
from truegreen.core.findings import Refusal
from truegreen.docs.settings import DocsSettings
from truegreen.http.settings import ServerSettings, TargetSettings
from truegreen.http.target import Target
from truegreen.http.targets import open_need, open_target

# The main target's name among the services.
MAIN = ""
# Starting a server takes longer than a tight limit on requests would allow.
_LEAST_PATIENCE = 10


class Targets:
    """Starts, restarts and stops the servers of a run.

    The needed services start first, then the other services, then the main target. It waits for one
    only if another depends on it. `main`, if given, replaces the configured main target.
    """

    def __init__(self, config: Config, settings: DocsSettings, main: Target | None = None) -> None:
        self.by_service: dict[str, Target] = {MAIN: main} if main else {}
        # Goes up whenever a target has lost its state, and may have a new address.
        self.restarts = 0
        self._config = config
        self._settings = settings
        self._patience = max(settings.timeout, _LEAST_PATIENCE)
        self._needs: dict[str, Target] = {}
        wanted: dict[str, TargetSettings] = {MAIN: settings} if settings.kinds and not main else {}
        wanted |= settings.services
        starts_any = any(each.app or each.serve for each in wanted.values())
        if {"recipes", "routes", "counts"}.isdisjoint(settings.checked_kinds):
            wanted, starts_any = {}, False
        elif settings.fresh and not starts_any:
            raise Refusal("bad-config", "`fresh` restarts the target, so it needs `app` or `serve`")
        with ExitStack() as stack:
            if starts_any:
                _check_needs(config, settings)
                self._open_needs(stack)
            self._open_targets(wanted, stack)
            self._stack = stack.pop_all()

    def expect_pages(self, count: int) -> None:
        """Say how many pages have steps, so that `fresh` starts no more servers than it needs."""
        for target in self.by_service.values():
            target.expect_restarts(max(count - 1, 0))

    def restart(self, *, is_outdated: bool = False) -> None:
        """Restart every target, and every needed service but those with `fresh = false`.

        `is_outdated` means that the code has changed, so no process that was started ahead is used.
        """
        needs = [
            need
            for name, need in self._needs.items()
            if self._settings.needs[name].fresh or need.has_failed
        ]
        # What has never come up would only fail again, for each page, and perhaps slowly.
        targets = [
            each
            for each in (*needs, *self._in_order().values())
            if is_outdated or each.has_come_up or not each.has_failed
        ]
        self._restart(targets, is_outdated)

    def restart_stopped(self) -> list[str]:
        """Restart the targets that have stopped, or whose needs have. Returns their names."""
        stopped = [need for need in self._needs.values() if need.has_stopped()]
        names = []
        for name, target in self._in_order().items():
            if target.has_stopped() or any(need in stopped for need in target.needs):
                stopped.append(target)
                names.append(name)
        self._restart(stopped, is_outdated=False)
        return names

    def close(self) -> None:
        self._stack.close()

    def _open_needs(self, stack: ExitStack) -> None:
        for name, need in self._settings.needs.items():
            earlier = _named_by(need, self._needs)
            opened = open_need(self._config, name, need, self._patience, earlier)
            self._needs[name] = stack.enter_context(opened)

    def _open_targets(self, wanted: Mapping[str, TargetSettings], stack: ExitStack) -> None:
        named = {name for each in wanted.values() for name in each.services_named}
        opened: dict[str, Target] = {}
        for slot, name in sorted(enumerate(wanted), key=lambda each: each[1] == MAIN):
            target = open_target(
                self._config,
                wanted[name],
                allow_remote=self._settings.allow_remote,
                patience=self._patience,
                slot=slot,
                needs=self._needs | _named_by(wanted[name], opened),
                # A service that another names has to keep its port and folder.
                is_restarted_often=self._settings.fresh and name not in named,
            )
            opened[name] = stack.enter_context(target)
        self.by_service |= {name: opened[name] for name in wanted}

    def _in_order(self) -> dict[str, Target]:
        """The targets in the order in which they start: the main one last."""
        return dict(sorted(self.by_service.items(), key=lambda each: each[0] == MAIN))

    def _restart(self, targets: list[Target], is_outdated: bool) -> None:
        self.restarts += bool(targets)
        for target in reversed(targets):
            target.stop(is_outdated=is_outdated)
            target.has_come_up &= not is_outdated
        for target in targets:
            target.start()


def _named_by(settings: ServerSettings, started: Mapping[str, Target]) -> dict[str, Target]:
    return {name: each for name, each in started.items() if name in settings.services_named}


def _check_needs(config: Config, settings: DocsSettings) -> None:
    """Refuse a needed service with no command, and a placeholder that nothing could fill."""
    tables: dict[str, ServerSettings] = {}
    for name, need in settings.needs.items():
        key = f"docs.needs.{name}"
        if not need.serve:
            raise config.refusal(key, f"the needed service `{name}` has no `serve` command")
        if name in settings.services:
            raise config.refusal(key, f"`{name}` is both a service and a needed service")
        if need.port and settings.jobs > 1:
            raise config.refusal("docs.jobs", "servers on a fixed `port` cannot run side by side")
        tables[key] = need
    tables |= {f"docs.services.{name}": each for name, each in settings.services.items()}
    earlier: set[str] = set()
    for key, table in (tables | {"docs": settings}).items():
        if unknown := sorted(table.services_named - earlier):
            message = f"a placeholder names `{unknown[0]}`, which is no `serve` that starts earlier"
            fix = (
                "the needed services start in their order, then the services, then the main target"
            )
            raise config.refusal(key, message, fix)
        if table.serve:
            earlier.add(key.split(".", 2)[-1])
