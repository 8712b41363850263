"""How the config names a target."""

from truegreen.core.config import Section
from truegreen.core.durations import Duration


class TargetSettings(Section, frozen=True):
    """One of `app`, `serve` and `url`."""

    app: str | None = None
    serve: str | None = None
    url: str | None = None
    # A path that answers 2xx once a server is ready.
    ready: str | None = None
    # How long a server may take to answer, or an app to import.
    start_timeout: Duration | None = None

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in ("app", "serve", "url") if getattr(self, kind)]
