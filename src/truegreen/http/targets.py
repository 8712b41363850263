"""From settings to a started target, loading only the code of its kind."""

from truegreen.core.config import Config
from truegreen.core.findings import Refusal
from truegreen.http.settings import TargetSettings
from truegreen.http.target import Target


def open_target(
    config: Config,
    settings: TargetSettings,
    *,
    allow_remote: bool = False,
    patience: float = 30,
    slot: int = 0,
) -> Target:
    """Start the target without waiting for it. `slot` tells a run's apps apart."""
    if len(settings.kinds) != 1:
        given = " and ".join(settings.kinds) or "none"
        raise Refusal("bad-config", f"a target needs one of app, serve and url, but has {given}")
    patience = settings.start_timeout or patience
    if settings.app:
        from truegreen.core.interpreter import project_python
        from truegreen.core.worker import Worker
        from truegreen.http.app_target import AppTarget

        python = project_python(config)
        return AppTarget(settings.app, lambda: Worker(python, config.root), patience, slot)
    if settings.serve:
        from truegreen.http.serve_target import ServeTarget

        return ServeTarget(config, settings, patience)
    from truegreen.http.url_target import UrlTarget

    return UrlTarget(settings, patience, allow_remote)
