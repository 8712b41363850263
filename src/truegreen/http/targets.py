"""From settings to a started target, loading only the code of its kind."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from truegreen.core.config import Config
from truegreen.core.findings import Refusal
from truegreen.http.settings import NeedSettings, ServerSettings, TargetSettings
from truegreen.http.target import Target

if TYPE_CHECKING:
    from truegreen.core.worker import Worker
    from truegreen.http.launcher import Launcher


def open_target(
    config: Config,
    settings: TargetSettings,
    *,
    allow_remote: bool = False,
    patience: float = 30,
    slot: int = 0,
    needs: Mapping[str, Target] | None = None,
    is_restarted_often: bool = False,
    prepare_worker: Callable[["Worker"], None] | None = None,
) -> Target:
    """Wait for the services that the target `needs`, then start it without waiting for it.

    `slot` tells a run's apps apart. If it `is_restarted_often`, an app is forked and a server's
    next instances start ahead, where that is safe. `prepare_worker` runs before an app's import.
    """
    if len(settings.kinds) != 1:
        given = " and ".join(settings.kinds) or "none"
        raise Refusal("bad-config", f"a target needs one of app, serve and url, but has {given}")
    patience, needs = settings.start_timeout or patience, needs or {}
    if settings.app:
        from truegreen.http.app_target import FIRST_PORT, AppTarget
        from truegreen.http.app_workers import AppWorkers

        launcher = _launcher(config, settings, FIRST_PORT + slot, needs)
        workers = AppWorkers(settings.app, launcher, patience, is_restarted_often, prepare_worker)
        return AppTarget(settings.app, workers, launcher.port, launcher, list(needs.values()))
    if settings.serve:
        from truegreen.http.serve_target import ServeTarget

        has_spares = is_restarted_often and not needs and _is_self_contained(settings)
        launcher = _launcher(config, settings, settings.port, needs)
        return ServeTarget(launcher, patience, list(needs.values()), settings.prestart * has_spares)
    from truegreen.http.url_target import UrlTarget

    return UrlTarget(settings, patience, allow_remote)


def open_need(
    config: Config, name: str, settings: NeedSettings, patience: float, needs: Mapping[str, Target]
) -> Target:
    """Start a service that targets need, after those that it `needs` itself."""
    from truegreen.http.serve_target import NeededService

    launcher = _launcher(config, settings, settings.port, needs)
    return NeededService(name, launcher, settings.start_timeout or patience, list(needs.values()))


def _launcher(
    config: Config, settings: ServerSettings, port: int | None, needs: Mapping[str, Target]
) -> "Launcher":
    from truegreen.http.launcher import Launcher

    others = {name: each.launcher for name, each in needs.items() if each.launcher}
    if port is None:
        from truegreen.http.server_process import free_port

        port = free_port({each.port for each in others.values()})
    return Launcher(config, settings, port, others)


def _is_self_contained(settings: TargetSettings) -> bool:
    """Whether the config gives each instance a port and a folder of its own."""
    has_folder = any("{tmp}" in each for each in settings.templates)
    return has_folder and not (settings.port or settings.before_start)
