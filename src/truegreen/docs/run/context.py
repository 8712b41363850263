"""What all the pages of a run share, whether they are replayed or only listed."""

import os
from collections.abc import Mapping
from contextlib import suppress

from truegreen.core.config import Config
from truegreen.core.step_errors import StepError
from truegreen.docs.run.hosts import Hosts
from truegreen.docs.run.masking import Masking
from truegreen.docs.run.prepare import Preparer
from truegreen.docs.run.targets import MAIN
from truegreen.docs.session.files import PageFiles
from truegreen.docs.session.filters.sandbox import Sandbox
from truegreen.docs.session.shell import PageShell
from truegreen.docs.session.variables import Variables
from truegreen.docs.settings import DocsSettings
from truegreen.http.target import Target
from truegreen.shell.placeholders import Placeholders

# `$BASE` where there is no main target.
_NO_BASE = "http://base.invalid"


class RunContext:
    def __init__(
        self, config: Config, settings: DocsSettings, targets: Mapping[str, Target]
    ) -> None:
        self.config = config
        self.settings = settings
        self.targets = targets
        self.base_url = targets[MAIN].base_url if MAIN in targets else _NO_BASE
        from_outside = {name: os.environ[name] for name in settings.env if name in os.environ}
        # The values that the config gives to variables and placeholders.
        self.given = from_outside | {name: str(value) for name, value in settings.vars.items()}
        self._placeholders = Placeholders(self.given)
        self.masking = Masking(from_outside.values(), self.base_url)
        for name, value in self.given.items():
            self.masking.remember_variable(name.strip("<>{}$"), value)
        self.hosts = Hosts(settings, {name: each.authority for name, each in targets.items()})
        self.preparer = Preparer(settings, self.hosts)
        self.sandbox = Sandbox()
        # The shell as the setup pages left it. Every other page starts from a copy.
        self.after_setup: PageShell | None = None

    def new_shell(self, path: str) -> PageShell:
        given = self.given | self._values_from_setup()
        placeholders = self._placeholders if given == self.given else Placeholders(given)
        variables = Variables(given, self.base_url, self.masking.remember_variable)
        shell = PageShell(variables, PageFiles(self.config.root, path), placeholders, self.sandbox)
        if self.after_setup:
            shell.inherit(self.after_setup)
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
