"""Which target a URL in the docs stands for."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from msgspec import Struct

from truegreen.core.findings import Refusal
from truegreen.core.messages import DEFAULT_PORTS, Origin
from truegreen.docs.run.targets import MAIN
from truegreen.docs.run.unsent import AmbiguousHost, Foreign, KnownForeign
from truegreen.docs.settings import DocsSettings
from truegreen.http.addresses import is_example, is_loopback

_HOST = r"(?:\w+://)?(\[[0-9a-f:]+\]|[\w*.-]+)(?::(\d{1,5}))?/?"


class HostList:
    """Entries such as `localhost:9180`, `api.acme.dev` (on any port) and `*.acme.dev`."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._entries = []
        for entry in entries:
            origin = _origin(entry.strip())
            if origin is None:
                raise Refusal("bad-config", f"`{entry}` is not a host, or a host and a port")
            self._entries.append((_plain(origin.host), origin.port))

    def closeness(self, origin: Origin) -> int:
        """Rate how well `origin` is listed: 0 for not at all, 1 by host, 2 by host and port."""
        host, port = _plain(origin.host), origin.port or DEFAULT_PORTS.get(origin.scheme)
        matches = [
            2 if its_port else 1
            for its_host, its_port in self._entries
            if its_port in (None, port) and fnmatchcase(host, its_host)
        ]
        return max(matches, default=0)


class Routing(Struct, frozen=True):
    """Where a page's steps go if the config does not list their host."""

    service: str = MAIN
    # The usual local port on the page, and in the whole docs. `None` if they name only one.
    page_port: int | None = None
    site_port: int | None = None


class Hosts:
    """Maps each origin that the docs name to a service, or refuses it."""

    def __init__(self, settings: DocsSettings) -> None:
        self._tables = {**settings.services, MAIN: settings}
        self._lists = {name: HostList(table.hosts) for name, table in self._tables.items()}
        self._foreign = HostList(settings.foreign_hosts)
        self._real: dict[str, str] = {}
        self._configured: dict[Origin, str | None] = {}
        self._chosen: dict[tuple[Origin, bool, Routing], str] = {}

    def set_addresses(self, authorities: Mapping[str, str]) -> None:
        """Record the address that each service really has."""
        self._real = {authority: name for name, authority in reversed(list(authorities.items()))}
        self._configured.clear()
        self._chosen.clear()

    def configured(self, origin: Origin) -> str | None:
        """The service for `origin`, by the config's `hosts` or by its real address. Else `None`."""
        if origin not in self._configured:
            closest = max(self._lists, key=lambda name: self._lists[name].closeness(origin))
            is_listed = self._lists[closest].closeness(origin)
            self._configured[origin] = closest if is_listed else self._real.get(origin.authority)
        return self._configured[origin]

    def service(self, origin: Origin, is_marked: bool, routing: Routing) -> str:
        """The service that gets a request for `origin`. Raises `Foreign` or `AmbiguousHost`."""
        key = origin, is_marked, routing
        if key not in self._chosen:
            self._chosen[key] = self._choose(*key)
        return self._chosen[key]

    def _choose(self, origin: Origin, is_marked: bool, routing: Routing) -> str:
        if (name := self.configured(origin)) is not None:
            return routing.service if name == MAIN else name
        if not is_marked:
            self.refuse_foreign(origin)
        if is_loopback(origin.host):
            self._refuse_ambiguous(origin, is_marked, routing)
        return routing.service

    def _refuse_ambiguous(self, origin: Origin, is_marked: bool, routing: Routing) -> None:
        is_by_page = is_marked or routing.service != MAIN
        usual = routing.page_port if is_by_page else routing.site_port
        target = self._tables[routing.service]
        if origin.port and usual not in (None, origin.port):
            whose = "this page's" if is_by_page else "the docs'"
            message = f"{whose} usual port is {usual}, so {origin.authority} may be another service"
            hosts = f'"localhost:{usual}", "{origin.authority}"'
            fix = f"correct the port, or set hosts = [{hosts}], or give it a [docs.services.NAME]"
            raise AmbiguousHost(message, fix)
        is_plain = target.kinds and not (target.url or "").lower().startswith("https:")
        if origin.scheme == "https" and is_plain and not is_marked:
            message = f"https://{origin.authority} may be another service: the target has no TLS"
            raise AmbiguousHost(
                message, f'correct the scheme, or set hosts = ["{origin.authority}"]'
            )

    def refuse_foreign(self, origin: Origin, is_download: bool = False) -> None:
        """Raise `Foreign` unless `origin` is configured, local or a reserved example host."""
        if self.configured(origin) is not None:
            return
        message = f"{origin.authority} is not one of this project's hosts"
        if self._foreign.closeness(origin):
            raise KnownForeign(message)
        if is_loopback(origin.host) or is_example(origin.host):
            return
        if is_download:
            raise KnownForeign(f"a download from {origin.authority}")
        entry = f'["{origin.authority}"]'
        fix = f"under [docs], hosts = {entry} replays it, and foreign_hosts = {entry} leaves it out"
        raise Foreign(message, fix)

    def is_alias(self, shown: str, live: str) -> bool:
        """Whether a URL in a shown response is the docs' name for the target in a live one."""
        named, real = _origin("localhost" if shown[0] == "$" else shown), _origin(live)
        if named is None or real is None or real.authority not in self._real:
            return False
        service = self.configured(named)
        if service is None and (is_loopback(named.host) or is_example(named.host)):
            return True
        return service == self._real[real.authority]


def _origin(text: str) -> Origin | None:
    found = re.fullmatch(_HOST, text.lower())
    if found is None or int(found[2] or 0) > 65535:
        return None
    scheme = "https" if text.startswith("https:") else "http"
    return Origin(scheme, found[1].strip("[]"), int(found[2]) if found[2] else None)


def _plain(host: str) -> str:
    is_this_machine = host in ("localhost", "127.0.0.1", "::1", "0.0.0.0")
    return "localhost" if is_this_machine else host
