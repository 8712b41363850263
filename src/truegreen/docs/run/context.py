"""What all the pages of a run share, whether they are replayed or only listed."""

import os
from collections.abc import Mapping
from contextlib import suppress

from truegreen.core.config import Config
from truegreen.core.globs import path_matcher
from truegreen.core.step_errors import StepError
from truegreen.docs.run.hosts import Hosts
from truegreen.docs.run.masking import Masking
from truegreen.docs.run.prepare import Preparer
from truegreen.docs.run.step_rules import StepRules
from truegreen.docs.run.targets import MAIN
from truegreen.docs.session.files import PageFiles
from truegreen.docs.session.filters.sandbox import Sandbox
from truegreen.docs.session.shell import PageShell
from truegreen.docs.session.variables import BASE, Variables
from truegreen.docs.settings import DocsSettings
from truegreen.http.target import Target
from truegreen.shell.placeholders import Placeholders

# `$BASE` where there is no main target.
_NO_BASE = "http://base.invalid"


class RunContext:
    """A run's config, targets, hosts and known secrets. It makes each page's shell."""

    def __init__(
        self, config: Config, settings: DocsSettings, targets: Mapping[str, Target]
    ) -> None:
        self.config = config
        self.settings = settings
        self.targets = targets
        from_outside = {name: os.environ[name] for name in settings.env if name in os.environ}
        # The values that the config gives to variables and placeholders.
        self.given = from_outside | {name: str(value) for name, value in settings.vars.items()}
        self._placeholders = Placeholders(self.given)
        self.masking = Masking(from_outside.values())
        for name, value in self.given.items():
            self.masking.remember_variable(name.strip("<>{}$"), value)
        for table in (settings, *settings.services.values(), *settings.needs.values()):
            for name, setting in table.target_env.items():
                self.masking.remember_variable(name, str(setting))
        self.hosts = Hosts(settings)
        self.refresh_addresses()
        self.rules = StepRules(settings.steps)
        self.preparer = Preparer(settings, self.hosts)
        self.sandbox = Sandbox()
        # The shell as the setup pages left it. Every other page starts from a copy.
        self.after_setup: PageShell | None = None

    def refresh_addresses(self) -> None:
        """Read the targets' addresses again, since a restart may change a port."""
        self.hosts.set_addresses({name: each.authority for name, each in self.targets.items()})
        self.masking.base_urls.add(self.base_url())

    def base_url(self, service: str = MAIN) -> str:
        return self.targets[service].base_url if service in self.targets else _NO_BASE

    def service_of(self, page: str) -> str:
        """The service that `[[docs.pages]]` chooses for a page, or else the main target."""
        chosen = [
            x.service for x in self.settings.pages if x.service and path_matcher(x.globs)(page)
        ]
        return chosen[-1] if chosen else MAIN

    def new_shell(self, path: str) -> PageShell:
        given = self.given | self._values_from_setup()
        placeholders = self._placeholders if given == self.given else Placeholders(given)
        service = self.service_of(path)
        variables = Variables(given, self.base_url(service), self.masking.remember_variable)
        shell = PageShell(variables, PageFiles(self.config.root, path), placeholders, self.sandbox)
        if self.after_setup:
            shell.inherit(self.after_setup)
            if service != self.service_of(self.after_setup.files.page):
                variables.set(BASE, "")
        return shell

    def close(self) -> None:
        self.sandbox.close()

    def _values_from_setup(self) -> dict[str, str]:
        """Resolve config values such as `"<your-token>" = "$TOKEN"` from the setup pages."""
        values = {}
        for name, written in self.given.items():
            with suppress(StepError):
                if written[:1] == "$" and self.after_setup:
                    variables = self.after_setup.variables
                    values[name] = variables.lookup(written[1:].strip("{}")) or written
        return values
