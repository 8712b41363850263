"""What an `app` or a `serve` is started with: its port, its folder and its environment."""

import os
import re
import shlex
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from truegreen.core.config import Config
from truegreen.core.interpreter import project_environment
from truegreen.core.process import run_in_shell
from truegreen.http.settings import PLACEHOLDER, ServerSettings
from truegreen.http.transport import Unavailable

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory


class Launcher:
    """`others` are the launchers of the services that the settings may name in placeholders."""

    def __init__(
        self, config: Config, settings: ServerSettings, port: int, others: Mapping[str, "Launcher"]
    ) -> None:
        self.config = config
        self.settings = settings
        self.port = port
        self.others = others
        self._folder: TemporaryDirectory[str] | None = None

    @property
    def folder(self) -> str:
        """The path of `{tmp}`, which is made when it is first asked for."""
        if self._folder is None:
            from tempfile import TemporaryDirectory

            self._folder = TemporaryDirectory(prefix="truegreen-", ignore_cleanup_errors=True)
        return self._folder.name

    def target_env(self) -> dict[str, str]:
        written = self.settings.target_env
        return {name: self._fill(str(value), str) for name, value in written.items()}

    def environment(self) -> dict[str, str]:
        """The whole environment of a command."""
        return project_environment(self.config) | self.target_env()

    def command(self, template: str) -> str:
        return self._fill(template, shlex.quote)

    def run(self, template: str, seconds: float) -> tuple[str | None, str]:
        """Run a command from the config. Returns how it failed, if it did, and its last output."""
        return run_in_shell(self.command(template), self.config.root, self.environment(), seconds)

    def prepare(self, seconds: float) -> None:
        """Run `before_start`. Raises `Unavailable` if it fails."""
        if self.settings.before_start:
            failure, output = self.run(self.settings.before_start, seconds)
            if failure:
                raise Unavailable(f"`before_start` {failure}", output)

    def empty_folder(self) -> None:
        """The path stays the same if it can, so that an app which has read it can be forked."""
        if self._folder:
            self._folder.cleanup()
            try:
                os.mkdir(self._folder.name, 0o700)
            except FileExistsError:
                # It holds files that we may not remove, such as a container's.
                self._folder = None

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()
        self._folder = None

    def _fill(self, template: str, quote: Callable[[str], str]) -> str:
        def value(found: re.Match[str]) -> str:
            owner = self.others.get(found[1]) if found[1] else self
            if owner is None:
                return found[0]
            return str(owner.port) if found[2] == "port" else quote(owner.folder)

        return PLACEHOLDER.sub(value, template)
