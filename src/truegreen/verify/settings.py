"""The `[verify]` section of the config."""

import re
from posixpath import normpath
from typing import Annotated, Literal

from msgspec import Meta

from truegreen.core.config import Config, Section
from truegreen.core.durations import Duration

ToolchainName = Literal["go", "python", "rust", "node", "cmake"]
# A list is a program and its arguments. A string is a line for the shell.
Command = list[str] | str

BUILT_IN_STEPS = ("build", "vet", "test", "format")
GATE_STEPS = ("docs", "rejections")


class GateSettings(Section, frozen=True):
    env: dict[str, str] = {}
    timeout: Duration | None = None


class StepSettings(GateSettings, frozen=True):
    # One list for every toolchain, or a list for each.
    args: list[str] | dict[ToolchainName, list[str]] = []
    command: Command | None = None
    # Where `command` runs, relative to the project root.
    folder: str = "."
    # The JUnit XML that `command` writes, relative to `folder`.
    junit: str | None = None

    def arguments_for(self, toolchain: str) -> list[str]:
        if isinstance(self.args, list):
            return self.args
        return next((each for name, each in self.args.items() if name == toolchain), [])

    @property
    def command_line(self) -> str:
        return self.command if isinstance(self.command, str) else " ".join(self.command or ())

    def covers(self, path: str) -> bool:
        """Whether the step has a command, and `path` is in the folder where it runs."""
        folder = normpath(self.folder)
        return bool(self.command) and (folder == "." or f"{path}/".startswith(f"{folder}/"))


class VerifySettings(Section, frozen=True):
    toolchains: list[ToolchainName] | None = None
    exclude: list[str] = []
    timeout: Duration = Duration(600)
    jobs: Annotated[int, Meta(ge=1)] | None = None
    setup: Command | None = None
    allow_revised: bool = False
    build: StepSettings = StepSettings()
    vet: StepSettings = StepSettings()
    test: StepSettings = StepSettings()
    format: StepSettings = StepSettings()
    steps: dict[str, StepSettings] = {}
    docs: GateSettings = GateSettings()
    rejections: GateSettings = GateSettings()

    @property
    def all_steps(self) -> dict[str, StepSettings]:
        """The built-in steps and then the project's own, in the order in which they run."""
        return {name: getattr(self, name) for name in BUILT_IN_STEPS} | self.steps

    @property
    def test_steps(self) -> list[str]:
        """The names of the steps whose tests are counted."""
        return ["test", *(name for name, step in self.steps.items() if step.junit)]


def table_of(step: str) -> str:
    """The config table that holds a step's settings."""
    if step == "setup":
        return "verify"
    return f"verify.{step}" if step in (*BUILT_IN_STEPS, *GATE_STEPS) else f"verify.steps.{step}"


def read_settings(config: Config) -> VerifySettings:
    settings = config.section("verify", VerifySettings)
    if settings.setup is not None and not "".join(settings.setup).strip():
        raise config.refusal("verify.setup", "verify.setup is empty")
    for name, step in settings.steps.items():
        key = f"verify.steps.{name}"
        if name in (*BUILT_IN_STEPS, *GATE_STEPS, "setup"):
            raise config.refusal(key, f"`{name}` is a built-in step", "choose another name")
        if not re.fullmatch(r"[\w-]+", name):
            raise config.refusal(key, "a step's name takes only letters, digits, `_` and `-`")
        if step.command is None:
            raise config.refusal(key, f"{key} needs a `command`")
    for name, step in settings.all_steps.items():
        _check_step(config, name, step)
    return settings


def _check_step(config: Config, name: str, step: StepSettings) -> None:
    def refuse(key: str, problem: str, fix: str | None = None) -> Exception:
        return config.refusal(f"{table_of(name)}.{key}", f"{table_of(name)}.{key} {problem}", fix)

    if step.command is not None and not step.command_line.strip():
        raise refuse("command", "is empty")
    if step.command and isinstance(step.args, dict):
        raise refuse("args", "has to be a list when there is a command")
    if normpath(step.folder).partition("/")[0] in ("", ".."):
        raise refuse("folder", "has to be a relative path inside the project")
    if step.junit and name in BUILT_IN_STEPS and name != "test":
        raise refuse("junit", "is only for `test` and for the project's own steps")
    if not step.command and (step.junit or step.folder != "."):
        raise refuse("junit" if step.junit else "folder", f"needs {table_of(name)}.command")
    if name == "test" and step.command and not step.junit:
        raise refuse(
            "command",
            "needs a report to count its tests from: an exit code proves nothing",
            'have it write JUnit XML, and name the file: junit = "build/junit.xml"',
        )
