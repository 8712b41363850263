"""Writing a first `[docs]` table. What is only a guess goes in as a comment."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from truegreen.docs.init.find_app import App

_MOST_LISTED = 8
_MOST_APPS = 4


class Survey(Struct):
    """What `init` found in a project."""

    apps: list[App]
    serve: str | None
    descriptions: list[str]
    markers: int
    # The rows of `--list`. A row's `host` is `None` if it is `$BASE` or could not be read.
    steps: list[dict[str, Any]]

    @property
    def app(self) -> App | None:
        """The app to configure. A Python sample is passed over if there is another server."""
        own = [app for app in self.apps if not app.is_aside]
        likely = own or ([] if self.serve else self.apps)
        return next((app for app in likely if app.is_installed), None)

    @property
    def foreign_hosts(self) -> list[str]:
        return _commonest(x["host"] for x in self._wanted_steps if x["state"] == "foreign")

    @property
    def local_hosts(self) -> list[str]:
        steps = (x for x in self._wanted_steps if x["state"] not in ("foreign", "unread"))
        return _commonest(step["host"] for step in steps)

    @property
    def own_host(self) -> str | None:
        """The commonest host, if it is public. It is taken for the project's own deployment."""
        hosts = Counter(each["host"] for each in self._wanted_steps if each["state"] != "unread")
        commonest = next((host for host, _ in hosts.most_common(1)), None)
        return commonest if commonest in self.foreign_hosts else None

    @property
    def _wanted_steps(self) -> list[dict[str, Any]]:
        return [step for step in self.steps if not step["left_out"]]


def docs_table(survey: Survey) -> Iterator[str]:
    if not (survey.steps or survey.markers or survey.descriptions):
        # With no table, `verify` leaves out a gate that would have nothing to replay.
        yield "# No page has an example request yet. To have links and other claims checked:"
        yield "# [docs]"
        yield '# only = ["anchors", "routes", "schemas", "defaults", "counts"]'
        yield from (f"# app = {_toml(app.reference)}" for app in survey.apps[:1])
        return
    yield "[docs]"
    yield from _target(survey)
    if not survey.markers:
        yield "# Replay every example, not only the blocks after <!-- doccheck -->."
        yield "all = true"
    if survey.descriptions:
        yield "# To hold the examples to the OpenAPI description, and replay its own:"
        yield f"# openapi = {_toml(survey.descriptions[0])}"
    if survey.own_host:
        yield "# Commands for these hosts go to the app above, never to the host itself."
        yield f"hosts = {_toml([survey.own_host])}"
    if others := [host for host in survey.foreign_hosts if host != survey.own_host]:
        yield "# The docs also name these hosts. Move yours to `hosts`; this leaves the others out."
        yield f"# foreign_hosts = {_toml(others)}"
    yield from _services(survey.local_hosts)
    yield from _values(each["needs"] for each in survey.steps)


def _target(survey: Survey) -> Iterator[str]:
    if survey.app:
        yield "# The WSGI or ASGI app that the examples run on, with no server in between."
        yield f"app = {_toml(survey.app.reference)}"
    else:
        yield "# Choose what the examples run on. A server is told its port as {port} and as $PORT."
        yield f"# serve = {_toml(survey.serve or './server --port {port}')}"
    for app in survey.apps[:_MOST_APPS]:
        if app is not survey.app:
            remark = "" if app.is_installed else f"  # install {app.framework} first"
            yield f"# app = {_toml(app.reference)}{remark}"
    if not survey.apps:
        yield '# app = "package.module:app"'
    if not survey.app:
        yield '# url = "http://localhost:8000"'


def _services(hosts: list[str]) -> Iterator[str]:
    if hosts:
        yield f"# The docs' local hosts: {_toml(', '.join(hosts))[1:-1]}."
    by_port = {host.rpartition(":")[2]: host for host in hosts}
    if len(ports := [host for port, host in by_port.items() if port.isdecimal()]) > 1:
        yield "# If one of them is another service, give it a target of its own:"
        yield "# [docs.services.other]"
        yield f"# hosts = {_toml(ports[1:2])}"
        yield '# serve = "./other --port {port}"'


def _values(needed: Iterable[str | None]) -> Iterator[str]:
    if names := _commonest(needed):
        yield ""
        yield "[docs.vars]"
        yield "# The docs leave these for the reader to fill in."
        yield from (f'# {name if name.isidentifier() else _toml(name)} = ""' for name in names)


def _commonest(names: Iterable[str | None]) -> list[str]:
    return [name for name, _ in Counter(filter(None, names)).most_common(_MOST_LISTED)]


def _toml(value: object) -> str:
    """Write a string or a list as TOML, which has the same syntax for them as JSON."""
    return json.dumps(value, ensure_ascii=False)
