"""The `[docs]` table."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from truegreen.core.config import Section
from truegreen.core.durations import Duration
from truegreen.http.settings import NeedSettings, TargetSettings

Kind = Literal["recipes", "anchors", "routes", "schemas", "defaults", "counts"]
Match = Literal["auto", "subset", "shape", "exact"]

Form = Literal["curl", "http", "httpie", "url", "openapi", "wget", "code"]

KINDS: tuple[Kind, ...] = ("recipes", "anchors", "routes", "schemas", "defaults", "counts")


class SettleSettings(Section, frozen=True):
    """A path to poll after a 202, until the jq filter `until` holds for its answer."""

    get: Annotated[str, Meta(pattern="^/[ -~]*$")]
    until: str | None = None

    @property
    def target(self) -> str:
        return self.get.replace(" ", "%20")


class ServiceSettings(TargetSettings, frozen=True):
    """One target, and the hosts that the docs call it by."""

    hosts: tuple[str, ...] = ()
    # How to wait for a write that was answered 202. A text is a shell command.
    settle: SettleSettings | str | None = None


class MarkerSettings(Section, frozen=True, kw_only=True):
    """A marker's options, set in the config."""

    skip: str | None = None
    retry: Duration | None = None
    stream: Annotated[int, Meta(ge=1)] | None = None
    match: Match | None = None
    ignore: tuple[str, ...] = ()
    unordered: bool | tuple[str, ...] = ()
    carry: tuple[str, ...] = ()
    response: Literal["none", "text", "compare"] | None = None


class PageSettings(MarkerSettings, frozen=True):
    """An entry of `[[docs.pages]]`: options for every block of the pages that `glob` matches."""

    glob: str | tuple[str, ...]
    # The service that takes the main target's place on these pages.
    service: str | None = None

    def __post_init__(self) -> None:
        if self.response == "compare":
            raise ValueError('set response = "compare" for single steps, under [[docs.steps]]')

    @property
    def globs(self) -> tuple[str, ...]:
        return (self.glob,) if isinstance(self.glob, str) else self.glob


class StepSettings(MarkerSettings, frozen=True):
    """An entry of `[[docs.steps]]`: options for steps that fit `page`, `request` and `contains`."""

    page: str | tuple[str, ...] = ()
    request: str | None = None
    contains: str | None = None
    status: Annotated[int, Meta(ge=100, le=599)] | None = None

    def __post_init__(self) -> None:
        if not (self.page or self.request or self.contains):
            raise ValueError("an entry needs `page`, `request` or `contains`, to choose its steps")
        if self.response == "text":
            raise ValueError('for a single step, set response = "compare" in place of "text"')

    @property
    def globs(self) -> tuple[str, ...]:
        return (self.page,) if isinstance(self.page, str) else self.page


class IncludeSettings(Section, frozen=True):
    """A site's own include syntax. The pattern's group is a key in `file`, or else a path."""

    pattern: str
    file: str | None = None

    def __post_init__(self) -> None:
        try:
            groups = re.compile(self.pattern).groups
        except re.error as error:
            raise ValueError(f"`pattern` is not a regular expression: {error}") from None
        if not groups:
            raise ValueError("`pattern` needs a group, in `(...)`, around the key or the path")


class DocsSettings(ServiceSettings, frozen=True):
    """The whole `[docs]` table. The keys that it inherits describe the main target."""

    paths: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    only: tuple[Kind, ...] = ()
    all: bool = False
    # The forms of example to replay. None named means all of them.
    forms: tuple[Form, ...] = ()
    allow_remote: bool = False
    timeout: Duration = Duration(30)
    services: dict[str, ServiceSettings] = {}
    needs: dict[str, NeedSettings] = {}
    foreign_hosts: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    vars: dict[str, str | int] = {}
    env: tuple[str, ...] = ()
    headers: tuple[str, ...] | dict[str, str] = ()
    setup: tuple[str, ...] = ()
    before_page: str | None = None
    fresh: bool = False
    match: Match = "auto"
    ignore: tuple[str, ...] = ()
    unordered: bool | tuple[str, ...] = ()
    carry: tuple[str, ...] = ()
    fail_if: str | None = None
    pages: tuple[PageSettings, ...] = ()
    steps: tuple[StepSettings, ...] = ()
    includes: tuple[IncludeSettings, ...] = ()
    slugs: Literal["github", "mkdocs"] | None = None
    ignore_links: tuple[str, ...] = ()
    ignore_routes: tuple[str, ...] = ()
    openapi: str | None = None
    ledger: str | None = None
    jobs: Annotated[int, Meta(ge=1, le=256)] = 1
    shard: Annotated[str, Meta(pattern=r"^[1-9]\d{0,5}/[1-9]\d{0,5}$")] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for line in self.header_lines:
            name, colon, value = line.partition(":")
            if not (colon and name.strip()) or " " in name.strip() or not value.isprintable():
                raise ValueError("each of `headers` is one line, of the form `Name: value`")
        for page in self.pages:
            if page.service and page.service not in self.services:
                raise ValueError(f"`service` names `{page.service}`, which is not in `services`")
        if self.shard and int(self.shard.split("/")[0]) > int(self.shard.split("/")[1]):
            raise ValueError("in `shard`, I/N, I counts from 1 to N")

    @property
    def checked_kinds(self) -> tuple[Kind, ...]:
        """The kinds of claim that the run checks."""
        return self.only or KINDS

    @property
    def shard_slice(self) -> slice:
        """The part of a list of pages that belongs to this shard."""
        index, count = map(int, (self.shard or "1/1").split("/"))
        return slice(index - 1, None, count)

    @property
    def header_lines(self) -> tuple[str, ...]:
        if isinstance(self.headers, dict):
            return tuple(f"{name}: {value}" for name, value in self.headers.items())
        return self.headers
