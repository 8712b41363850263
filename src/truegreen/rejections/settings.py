"""The `[rejections]` table."""

import re
from typing import Annotated, Any

from msgspec import Meta

from truegreen.core.config import Config, Section
from truegreen.core.durations import Duration
from truegreen.http.settings import TargetSettings
from truegreen.rejections.sites.settings import ScanSettings

Parameters = dict[str, str | int | float | bool | list[str]]
# A line for `sh -c`, or a program and its arguments.
Command = str | tuple[str, ...]


class EndpointSettings(Section, frozen=True):
    """A request with `{trigger}` somewhere in it."""

    method: str | None = None
    path: str = "/"
    # In the query, or as a form if the method takes a body and there is no other.
    params: Parameters = {}
    json: dict[str, Any] | list[Any] | None = None
    body: str | None = None
    headers: dict[str, str] = {}
    control: str | None = None


class BackendSettings(TargetSettings, frozen=True):
    """One of `call`, `command`, `app`, `serve` and `url`."""

    call: str | None = None
    command: Command | None = None
    # Exception types, exit codes or statuses.
    rejects: tuple[str | int, ...] = ()
    reset: Command | None = None
    endpoints: dict[str, EndpointSettings] = {}
    params: Parameters = {}
    headers: dict[str, str] = {}

    def __post_init__(self) -> None:
        given = [kind for kind in ("call", "command") if getattr(self, kind)] + self.kinds
        if len(given) != 1:
            raise ValueError("a backend needs exactly one of call, command, app, serve and url")
        _check_rejects(self.rejects, given[0])


class CheckSettings(Section, frozen=True):
    """A head's `guard` or `parses`: a Python function or a command."""

    call: str | None = None
    command: Command | None = None
    rejects: tuple[str | int, ...] = ()

    def __post_init__(self) -> None:
        if (self.call is None) == (self.command is None):
            raise ValueError("give exactly one of `call` and `command`")
        _check_rejects(self.rejects, "call" if self.command is None else "command")


def _check_rejects(rejects: tuple[str | int, ...], kind: str) -> None:
    if kind == "call":
        wanted, fits = "exception types", all(isinstance(x, str) for x in rejects)
    elif kind == "command":
        wanted = "the exit codes, other than 0, that mean a rejection"
        fits = bool(rejects) and all(x in range(1, 256) for x in rejects)
    else:
        wanted, fits = "statuses from 300 up", all(x in range(300, 600) for x in rejects)
    if not fits:
        raise ValueError(f"`rejects` must list {wanted}")


class HuntSettings(Section, frozen=True):
    # Regular expressions. Input in which one is found is sent to neither side.
    skip: tuple[str, ...] = ()
    # For each process that a hunt starts; 0 for no limit.
    max_memory_mb: Annotated[int, Meta(ge=0, le=2**30)] = 2048

    def __post_init__(self) -> None:
        for pattern in self.skip:
            try:
                re.compile(pattern)
            except (re.error, OverflowError, RecursionError) as error:
                raise ValueError(
                    f"`skip` has a bad regular expression, {pattern!r}: {error}"
                ) from None


class HarvestSettings(Section, frozen=True):
    # The function that the tests call, where it is not the subject itself.
    watch: str | None = None
    # Turns that function's arguments into a trigger.
    trigger: str | None = None
    # Joins the calls of one test into one trigger, for errors that depend on state.
    separator: str | None = None


class HeadSettings(ScanSettings, frozen=True):
    subject: BackendSettings | None = None
    reference: BackendSettings | None = None
    control: str | None = None
    guard: str | CheckSettings | None = None
    parses: str | CheckSettings | None = None
    # These three serve both backends, unless one has its own.
    reset: Command | None = None
    endpoints: dict[str, EndpointSettings] = {}
    params: Parameters = {}
    # The endpoint of an entry that names none.
    endpoint: str | None = None
    harvest: HarvestSettings = HarvestSettings()
    hunt: HuntSettings = HuntSettings()

    def __post_init__(self) -> None:
        if not self.sources:
            raise ValueError("a head needs `sources`")
        if self.subject and self.subject.call and not (self.subject.rejects or self.errors):
            raise ValueError("say what a rejection is, with `errors` or the subject's `rejects`")
        if self.reference and self.reference.call and not self.reference.rejects:
            raise ValueError("the reference needs `rejects`, the exception types that it raises")
        if self.guard and not self.guard_check.rejects:
            raise ValueError("say how the guard rejects, with `errors` or its own `rejects`")
        self._check_endpoints()
        self._check_resets()

    def _check_resets(self) -> None:
        """A request is never taken for a command line."""
        for backend in filter(None, (self.subject, self.reference)):
            if as_request(backend.reset or self.reset) and not backend.kinds:
                raise ValueError("a `reset` that is a request has to be set on an HTTP backend")

    def _check_endpoints(self) -> None:
        names = self.endpoint_names
        if self.endpoint is not None and self.endpoint not in names:
            raise ValueError(f"the default endpoint `{self.endpoint}` is not in `endpoints`")
        if self.endpoint is None and len(names) > 1:
            raise ValueError("with several endpoints, `endpoint` has to name the default")
        for backend in (self.subject, self.reference):
            if backend is None or not backend.kinds:
                continue
            endpoints = self.endpoints | backend.endpoints
            if not endpoints or set(endpoints) != set(names):
                raise ValueError("an HTTP backend needs `endpoints`, the same names on both sides")
            for name, each in endpoints.items():
                sent = (each.path, each.params, each.json, each.body, self.params, backend.params)
                if "{trigger}" not in repr(sent):
                    raise ValueError(f"the endpoint `{name}` has no place that holds {{trigger}}")

    @property
    def endpoint_names(self) -> list[str]:
        sides = [side.endpoints for side in (self.subject, self.reference) if side]
        return sorted(set(self.endpoints).union(*sides))

    @property
    def default_endpoint(self) -> str | None:
        return self.endpoint or next(iter(self.endpoint_names), None)

    @property
    def subject_errors(self) -> tuple[str, ...]:
        listed = self.subject.rejects if self.subject and self.subject.call else ()
        return tuple(map(str, listed)) or self.errors

    @property
    def guard_check(self) -> CheckSettings:
        return _check(self.guard, self.subject_errors)

    @property
    def parses_check(self) -> CheckSettings:
        return _check(self.parses, ("Exception",))

    def calls(self, function: str) -> bool:
        named = (
            self.subject and self.subject.call,
            self.guard_check.call,
            self.parses_check.call,
        )
        return any(f".{each}".replace(":", ".").endswith(f".{function}") for each in named if each)

    def control_for(self, endpoint: str | None) -> str | None:
        tables = [side.endpoints for side in (self.subject, self.reference) if side]
        own = [table[endpoint].control for table in (*tables, self.endpoints) if endpoint in table]
        return next((each for each in own if each is not None), self.control)


class RejectionSettings(Section, frozen=True):
    catalogue: str = "rejections"
    heads: dict[str, HeadSettings] = {}
    # For one answer from one backend.
    timeout: Duration = Duration(30)
    allow_remote: bool = False


def load_settings(
    config: Config, *, timeout: str | None = None, allow_remote: bool = False
) -> RejectionSettings:
    """Refuses a config with no head."""
    overrides = {"timeout": timeout, "allow_remote": allow_remote or None}
    settings = config.section("rejections", RejectionSettings, overrides)
    if not settings.heads:
        fix = 'add [rejections.heads.NAME] with `sources = ["FOLDER/"]` to truegreen.toml'
        raise config.refusal("rejections", "no head is configured", fix)
    return settings


def as_request(reset: Command | None) -> tuple[str, str] | None:
    """The method and the path of a reset such as `POST /admin/reset`."""
    found = re.fullmatch(r"\s*([A-Z]+) +(/\S*)\s*", reset) if isinstance(reset, str) else None
    return (found[1], found[2]) if found else None


def as_function(reset: Command | None) -> str | None:
    """The name in a reset such as `module:function`."""
    found = re.fullmatch(r"\s*([\w.]+:[\w.]+)\s*", reset) if isinstance(reset, str) else None
    return found[1] if found else None


def _check(given: str | CheckSettings | None, rejects: tuple[str, ...]) -> CheckSettings:
    if isinstance(given, CheckSettings):
        return CheckSettings(given.call, given.command, given.rejects or rejects)
    return CheckSettings(given or "", rejects=rejects)
