"""How the config describes a target, and a service that a target needs."""

from typing import Annotated

from msgspec import Meta

from truegreen.core.config import Section
from truegreen.core.durations import Duration
from truegreen.core.patterns import lazy_pattern

# `{port}` and `{tmp}` are a target's own; `{db.port}` and `{db.tmp}` are those of the service `db`.
PLACEHOLDER = lazy_pattern(r"\{(?:(?<!\$\{)([\w-]+)\.)?(port|tmp)\}")


class ServerSettings(Section, frozen=True):
    """The keys that a target and a needed service share."""

    serve: str | None = None
    # A path that answers 2xx once a server is ready.
    ready: str | None = None
    # A command that exits with 0 once a `serve` is ready.
    ready_command: str | None = None
    # How long a server may take to answer, or an app to import.
    start_timeout: Duration | None = None
    # For a `serve` command that cannot be told which port to take.
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    # Added to the environment of what we start.
    target_env: dict[str, str | int] = {}
    # A command that runs before each start, such as a database migration.
    before_start: str | None = None

    def __post_init__(self) -> None:
        for name, value in self.target_env.items():
            if not name or "=" in name or "\0" in f"{name}{value}":
                raise ValueError(f"`{name}` in `target_env` cannot be an environment variable")

    @property
    def templates(self) -> list[str]:
        """The texts in which `{port}`, `{tmp}`, `{NAME.port}` and `{NAME.tmp}` are filled in."""
        commands = self.serve, self.ready_command, self.before_start
        return [*filter(None, commands), *map(str, self.target_env.values())]

    @property
    def services_named(self) -> set[str]:
        return {name for each in self.templates for name, _ in PLACEHOLDER.findall(each) if name}


class NeedSettings(ServerSettings, frozen=True):
    """A service that the targets need, such as a database. It need not speak HTTP."""

    # Whether `fresh` restarts it too.
    fresh: bool = True


class TargetSettings(ServerSettings, frozen=True):
    """One of `app`, `serve` and `url`."""

    app: str | None = None
    url: str | None = None
    # Accept any certificate from an https `url`.
    insecure: bool = False
    # How many instances of a `serve` may start ahead of their turn, under `fresh`.
    prestart: Annotated[int, Meta(ge=0, le=32)] = 3

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in ("app", "serve", "url") if getattr(self, kind)]
