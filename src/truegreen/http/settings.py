"""How the config names a target."""

from typing import Annotated

from msgspec import Meta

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
    # For a `serve` command that cannot be told which port to take.
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    # Accept any certificate from an https `url`.
    insecure: bool = False

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in ("app", "serve", "url") if getattr(self, kind)]
