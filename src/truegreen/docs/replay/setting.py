"""What all the pages of a run have in common, whether they are replayed or only listed."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from truegreen.core.config import Config
from truegreen.curl.errors import CurlProblem
from truegreen.docs.filters.engine import Sandbox
from truegreen.docs.pages import Page
from truegreen.docs.recipes.model import Assign, Step
from truegreen.docs.recipes.reading import read_recipes, rules_for
from truegreen.docs.replay.evidence import Evidence
from truegreen.docs.replay.files import PageFiles
from truegreen.docs.replay.fleet import MAIN
from truegreen.docs.replay.hosts import Hosts
from truegreen.docs.replay.preparing import Preparer, origins_of
from truegreen.docs.replay.stage import Stage
from truegreen.docs.replay.variables import BASE, Variables
from truegreen.docs.settings import DocsSettings
from truegreen.http.addresses import is_loopback
from truegreen.http.target import Target
from truegreen.shell.placeholders import Placeholders

# `$BASE` where there is no main target.
_NO_BASE = "http://base.invalid"
_LOCAL_PORT = r"""(?i)(?:localhost|127\.[\d.]+|0\.0\.0\.0|::1\]|\$\w+|\})["']?:["']?([\d$]+)"""


class Setting:
    def __init__(
        self, config: Config, settings: DocsSettings, targets: Mapping[str, Target]
    ) -> None:
        self.config = config
        self.settings = settings
        self.base_url = targets[MAIN].base_url if MAIN in targets else _NO_BASE
        from_outside = {name: os.environ[name] for name in settings.env if name in os.environ}
        self._given = from_outside | {name: str(value) for name, value in settings.vars.items()}
        self._placeholders = Placeholders(self._given)
        self.evidence = Evidence(from_outside.values(), self.base_url)
        for name, value in self._given.items():
            self.evidence.remember_variable(name.strip("<>{}$"), value)
        self.hosts = Hosts(settings, {name: each.authority for name, each in targets.items()})
        self.preparer = Preparer(settings, self.hosts)
        self.sandbox = Sandbox()
        # The shell as the setup pages left it.
        self.after_setup: Stage | None = None
        self._usual_ports: dict[str, int | None] = {}

    def stage(self, path: str) -> Stage:
        given = self._given | self._from_setup()
        placeholders = self._placeholders if given == self._given else Placeholders(given)
        variables = Variables(given, self.base_url, self.evidence)
        stage = Stage(variables, PageFiles(self.config.root, path), placeholders, self.sandbox)
        if self.after_setup:
            stage.inherit(self.after_setup)
        return stage

    def _from_setup(self) -> dict[str, str]:
        """As for `"<your-token>" = "$TOKEN"`."""
        values = {}
        for name, written in self._given.items():
            with suppress(CurlProblem):
                if written[:1] == "$" and self.after_setup:
                    values[name] = (
                        self.after_setup.variables.lookup(written[1:].strip("{}")) or written
                    )
        return values

    def usual_port(self, page: Page) -> int | None:
        """The local port that stands for the main target on a page, if it names more than one."""
        if page.path not in self._usual_ports:
            # A port may also reach the page through a placeholder, or from a setup page.
            inherited = self.after_setup.variables.assigned() if self.after_setup else []
            filled = self._placeholders.fill(page.text)
            written = " ".join([filled, *self._given.values(), *inherited])
            ports = set(re.findall(_LOCAL_PORT, written))
            is_plain = len(ports) < 2 and "$" not in "".join(ports)
            self._usual_ports[page.path] = None if is_plain else self._commonest_port(page)
        return self._usual_ports[page.path]

    def _commonest_port(self, page: Page) -> int | None:
        stage = self.stage(page.path)
        ports: Counter[int] = Counter()
        # `$BASE` says nothing about which port the page means.
        stage.variables.hide(BASE)
        for recipe in read_recipes(page, rules_for(page, self.settings)):
            for action in [] if recipe.options.skip else recipe.actions:
                if isinstance(action, Assign) and action.name != BASE:
                    stage.run(action)
                elif isinstance(action, Step):
                    for origin in origins_of(action, stage):
                        if origin.port and is_loopback(origin.host):
                            service = self.hosts.configured(origin)
                            if service == MAIN:
                                return origin.port
                            ports[origin.port] += service is None
        return next((port for port, count in ports.most_common(1) if count), None)
