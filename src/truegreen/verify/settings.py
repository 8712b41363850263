"""The `[verify]` section of the config."""

from typing import Literal

from truegreen.core.config import Config, Section
from truegreen.core.durations import Duration

ToolchainName = Literal["go", "python", "rust", "node"]


class GateSettings(Section, frozen=True):
    env: dict[str, str] = {}
    timeout: Duration | None = None


class StepSettings(GateSettings, frozen=True):
    # One list for every toolchain, or a list for each.
    args: list[str] | dict[ToolchainName, list[str]] = []
    # A string is a line for the shell.
    command: list[str] | str | None = None

    def arguments_for(self, toolchain: str) -> list[str]:
        if isinstance(self.args, list):
            return self.args
        return next((each for name, each in self.args.items() if name == toolchain), [])


class TestSettings(StepSettings, frozen=True):
    junit: str | None = None


class VerifySettings(Section, frozen=True):
    toolchains: list[ToolchainName] | None = None
    exclude: list[str] = []
    timeout: Duration = Duration(600)
    build: StepSettings = StepSettings()
    vet: StepSettings = StepSettings()
    test: TestSettings = TestSettings()
    format: StepSettings = StepSettings()
    docs: GateSettings = GateSettings()
    rejections: GateSettings = GateSettings()

    @property
    def steps(self) -> dict[str, StepSettings]:
        return {"build": self.build, "vet": self.vet, "test": self.test, "format": self.format}


def read_settings(config: Config) -> VerifySettings:
    settings = config.section("verify", VerifySettings)
    for name, step in settings.steps.items():
        key = f"verify.{name}"
        if step.command is not None and not "".join(step.command).strip():
            raise config.refusal(f"{key}.command", f"{key}.command is empty")
        if step.command and isinstance(step.args, dict):
            raise config.refusal(f"{key}.args", f"with a command, {key}.args has to be a list")
    if settings.test.command and not settings.test.junit:
        raise config.refusal(
            "verify.test.command",
            "a test command needs a report to count its tests from: an exit code proves nothing",
            fix='have it write JUnit XML, and name the file: junit = "build/junit.xml"',
        )
    if settings.test.junit and not settings.test.command:
        raise config.refusal("verify.test.junit", "verify.test.junit needs verify.test.command")
    return settings
