"""A first `[docs]` table, from what a project's pages and code show."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

_MOST_LISTED = 8


class Survey(Struct):
    apps: list[str]
    serve: str | None
    markers: int
    # As `--list` gives them.
    steps: list[dict[str, Any]]

    @property
    def foreign_hosts(self) -> list[str]:
        """The commonest first."""
        hosts = Counter(
            each["host"]
            for each in self.steps
            if each["state"] == "foreign" and not each["left_out"]
        )
        return [host for host, _ in hosts.most_common(_MOST_LISTED)]

    @property
    def local_hosts(self) -> list[str]:
        hosts = Counter(each["host"] for each in self.steps if each["state"] != "foreign")
        return [host for host, _ in hosts.most_common(_MOST_LISTED) if host]

    @property
    def own_host(self) -> str | None:
        """A public host that most commands use is the project's own, as deployed."""
        hosts = Counter(each["host"] for each in self.steps if not each["left_out"])
        commonest = next((host for host, _ in hosts.most_common(1)), None)
        return commonest if commonest in self.foreign_hosts else None


def docs_table(survey: Survey) -> Iterator[str]:
    if not (survey.steps or survey.markers):
        # With no table, `verify` leaves out a gate that would have nothing to replay.
        yield "# No page has a curl command yet. To have links and other claims checked:"
        yield "# [docs]"
        yield '# only = ["anchors", "routes", "defaults", "counts"]'
        yield from (f"# app = {_toml(app)}" for app in survey.apps[:1])
        return
    yield "[docs]"
    yield from _target(survey)
    if not survey.markers:
        yield "# Replay every block with a curl command, not only those after <!-- doccheck -->."
        yield "all = true"
    if survey.own_host:
        yield "# Commands for these hosts go to the app above, never to the host itself."
        yield f"hosts = {_toml([survey.own_host])}"
    if others := [host for host in survey.foreign_hosts if host != survey.own_host]:
        yield "# The docs also name these hosts. Move yours to `hosts`; this leaves the others out."
        yield f"# foreign_hosts = {_toml(others)}"
    yield from _services(survey.local_hosts)
    yield from _values(each["needs"] for each in survey.steps if each["needs"])


def _target(survey: Survey) -> Iterator[str]:
    if survey.apps:
        yield "# The WSGI or ASGI app that the recipes run on, with no server in between."
        yield f"app = {_toml(survey.apps[0])}"
        yield from (f"# app = {_toml(app)}" for app in survey.apps[1:4])
        return
    yield "# Choose what the recipes run on. A server is told its port as {port} and as $PORT."
    yield f"# serve = {_toml(survey.serve or './server --port {port}')}"
    yield '# app = "package.module:app"'
    yield '# url = "http://localhost:8000"'


def _services(hosts: list[str]) -> Iterator[str]:
    if hosts:
        yield f"# The docs' local hosts: {', '.join(hosts)}."
    by_port = {host.rpartition(":")[2]: host for host in hosts}
    if len(ports := [host for port, host in by_port.items() if port.isdecimal()]) > 1:
        yield "# If one of them is another service, give it a target of its own:"
        yield "# [docs.services.other]"
        yield f"# hosts = {_toml(ports[1:2])}"
        yield '# serve = "./other --port {port}"'


def _values(needed: Iterable[str]) -> Iterator[str]:
    if names := Counter(needed).most_common(_MOST_LISTED):
        yield ""
        yield "[docs.vars]"
        yield "# The docs leave these for the reader to fill in."
        yield from (f'# {name if name.isidentifier() else _toml(name)} = ""' for name, _ in names)


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
