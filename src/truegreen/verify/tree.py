"""A tree of files to run the steps on: the user's worktree, or a scratch checkout."""

import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from truegreen import __version__
from truegreen.core.config import Config
from truegreen.core.durations import Duration
from truegreen.core.files import relative
from truegreen.core.findings import Progress, Refusal
from truegreen.core.interpreter import project_python
from truegreen.verify.build_cache import file_states
from truegreen.verify.modules import find_modules, own_files
from truegreen.verify.project import Project
from truegreen.verify.settings import VerifySettings
from truegreen.verify.toolchains import TOOLCHAINS


class RunResources(Struct, frozen=True):
    """What a run is given to work with, whichever tree it works on."""

    cache: Path
    scratch: Path
    timeout: Duration | None
    progress: Progress


class SourceTree:
    """A project's files and modules. `paths` are what git does not ignore, from `top`."""

    def __init__(
        self, config: Config, settings: VerifySettings, top: Path, paths: list[str]
    ) -> None:
        self.config = config
        self.settings = settings
        self.top = top
        self.paths = paths
        self.root = relative(config.root, top)
        self.prefix = "" if self.root == "." else f"{self.root}/"
        self.states = file_states(top, paths)
        regular = [path for path, state in self.states.items() if stat.S_ISREG(state.st_mode)]
        self.files = {
            name: self.states[self.prefix + name].st_mtime_ns
            for name in own_files(self.in_project(regular), settings)
        }
        self.modules = find_modules(config.root, self.files, settings)

    def in_project(self, paths: Iterable[str]) -> list[str]:
        """Those of the paths that are below the project root, relative to it."""
        return [path[len(self.prefix) :] for path in paths if path.startswith(self.prefix)]

    def project(
        self, resources: RunResources, untracked: frozenset[str], origin: Config | None
    ) -> Project:
        """`origin` is the project whose installed packages a scratch checkout borrows."""
        config = self.config
        env: dict[str, str] = {}
        if origin:
            for name, toolchain in TOOLCHAINS.items():
                if modules := [each for each in self.modules if each.toolchain == name]:
                    env |= toolchain.checkout_environment(modules, dict(os.environ))
            if "python" in config.table:
                config = replace(config, table=config.table | {"python": project_python(origin)})
        return Project(
            *(config, self.settings, resources.timeout, self.top, self.files),
            *(
                set(self.in_project(untracked)),
                resources.cache,
                resources.scratch,
                resources.progress,
            ),
            tools={"truegreen": __version__},
            origin=origin,
            env=env,
        )

    def refuse_if_unable(self, origin: Config | None) -> None:
        """Raises `Refusal` if there is nothing to run, or a toolchain is not installed."""
        settings, steps = self.settings, self.settings.all_steps.values()
        if not self.modules and not any(step.command for step in steps):
            names = [TOOLCHAINS[name].manifests[0] for name in settings.toolchains or TOOLCHAINS]
            raise Refusal(
                "no-toolchain",
                f"there is no {', '.join(names)} or the like in {self.config.root}",
                fix="for Python, an empty pytest.ini will do; "
                "for another toolchain, set `command` and `junit` under [verify.test]",
            )
        paths = [os.environ.get("PATH", os.defpath)]
        paths += [step.env["PATH"] for step in steps if "PATH" in step.env]
        built_in = (settings.build, settings.vet, settings.test, settings.format)
        for module in self.modules:
            if all(step.covers(module.folder) for step in built_in):
                continue
            config = origin or self.config
            program = TOOLCHAINS[module.toolchain].program or project_python(
                config, config.root / module.folder
            )
            if not (os.path.isabs(program) or shutil.which(program, path=os.pathsep.join(paths))):
                raise Refusal(
                    "missing-tool",
                    f"`{program}` is not on PATH, and the {module.label} module needs it",
                    fix="install it, or leave it out with `toolchains` or `exclude` under [verify]",
                )
