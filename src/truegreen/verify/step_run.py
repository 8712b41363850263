"""One step for one module: its commands, its time budget and what it found."""

import os
import re
import select
import shlex
import signal
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from truegreen.core.durations import Duration
from truegreen.core.files import relative
from truegreen.core.findings import Detail, Finding, Outcome
from truegreen.core.git import clean_environment
from truegreen.core.process import Child, Log, describe_exit
from truegreen.verify.project import Module, Project
from truegreen.verify.record import Status
from truegreen.verify.settings import StepSettings, table_of

MAX_OUTPUT_BYTES = 2**30
MAX_LOG_BYTES = 2**18
# Signals that people, supervisors and the kernel's memory killer send. Any other is a crash.
FROM_OUTSIDE = frozenset({signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP})
SHELL = "/bin/sh"

_ADVICE: dict[Status, str] = {
    "timeout": "if it needs longer, raise --timeout, or `timeout` under [{table}]",
    "killed": "see what sent the signal, often a limit on memory, then run it again",
    "unrunnable": "make the command work in this environment, then run it again",
    "no-test-files": "add a test, or set `command` and `junit` under [verify.test]",
}
_PLACE = re.compile(r"^\s*(?:--> |vet: )?([^\s:]+\.\w+):(\d+)", re.MULTILINE)


class CommandOutput(Struct):
    """What a command printed, on both streams. `code` is `None` if it did not run to its end."""

    code: int | None
    log: Log

    def lines(self) -> Iterator[str]:
        self.log.file.seek(0)
        return (line.decode("utf-8", "surrogateescape").rstrip("\r\n") for line in self.log.file)

    @property
    def tail(self) -> str:
        return self.log.tail(MAX_LOG_BYTES)


class StepRun:
    def __init__(self, name: str, module: Module, project: Project, settings: StepSettings) -> None:
        self.name = name
        self.module = module
        self.project = project
        self.settings = settings
        self.arguments = settings.arguments_for(module.toolchain)
        self.budget: Duration = project.timeout or settings.timeout or project.settings.timeout
        self.environment = clean_environment() | project.env | {"PWD": str(module.path)}
        self.findings: list[Finding] = []
        self.commands: list[str] = []
        self.transcript: list[str] = []
        self.summary = ""
        self.is_measured = False
        self.stopped: Status | None = None
        self._began = time.monotonic()
        self._ended: float | None = None
        self._logs: list[Log] = []

    @property
    def label(self) -> str:
        return f"{self.name} ({self.module.label})"

    @property
    def seconds(self) -> float:
        return (self._ended or time.monotonic()) - self._began

    @cached_property
    def scratch(self) -> Path:
        """An empty folder of this step's own, since steps run side by side."""
        return Path(tempfile.mkdtemp(dir=self.project.scratch))

    @property
    def status(self) -> Status:
        if any(finding.outcome == "fail" for finding in self.findings):
            return "fail"
        return self.stopped or ("pass" if self.is_measured else "not-configured")

    def report(
        self,
        code: str,
        outcome: Outcome,
        message: str,
        *,
        path: str | None = None,
        line: int | None = None,
        fix: str | None = None,
        output: str = "",
    ) -> None:
        details = (Detail("output", output.strip("\n")),) if output.strip() else ()
        self.findings.append(Finding(code, outcome, message, path, line, fix, details=details))

    def stop(self, status: Status, why: str, fix: str | None = None, output: str = "") -> None:
        """The step gave no measurement, through no fault of the code."""
        self.stopped = self.stopped or status
        fix = fix or _ADVICE[status].format(table=table_of(self.name))
        self.report(status, "unmeasured", f"{self.label}: {why}", fix=fix, output=output)

    def lacks(self, tool: str, fix: str) -> None:
        self.stopped = self.stopped or "unrunnable"
        self.report("missing-tool", "unmeasured", f"{self.label}: {tool} is missing", fix=fix)

    def remove_filters(self, filters: Mapping[str, str]) -> None:
        """Take out of each variable what matches its pattern, since no record would show it."""
        for name, pattern in filters.items():
            value = self.environment.get(name, "")
            for found in re.finditer(pattern, value):
                if self.name == "test":
                    message = f"ignored `{found[0]}` in {name}, which would change what is tested"
                    fix = "to narrow the run, put it in `args` under [verify.test]"
                    self.report("env-scrubbed", "note", message, fix=fix)
                # A list of flags stays non-empty: Go would fall back to what `go env -w` stored.
                self.environment[name] = re.sub(pattern, " " if "-" in value else "", value)

    def run(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> CommandOutput:
        """Run one of the step's own commands, which the record lists."""
        shown = command[2] if _is_shell_line(command) else shlex.join(command)
        self.commands.append(shown if len(shown) < 2000 else f"{shown[:2000].rpartition(' ')[0]} …")
        output = self.ask(command, env)
        self.transcript += [f"$ {self.commands[-1]}", output.tail]
        self.is_measured = True
        return output

    def ask(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> CommandOutput:
        """Run a command within what is left of the budget. `env` outranks the configured one."""
        log = Log()
        self._logs.append(log)
        if self.stopped == "timeout":
            return CommandOutput(None, log)
        environment = self.environment | self.settings.env | dict(env or {})
        # A pipe, because a test that opens /dev/stderr for writing would truncate a file.
        reader, writer = os.pipe()
        with open(reader, "rb", buffering=0):
            try:
                child = Child(command, cwd=self.module.path, env=environment, stdout=writer)
            except (OSError, ValueError) as error:
                reason = getattr(error, "strerror", error)
                self.stop("unrunnable", f"`{command[0]}` could not be started: {reason}")
                return CommandOutput(None, log)
            finally:
                os.close(writer)
            with child:
                output = CommandOutput(self._wait(child, reader, log), log)
        return self._without_mishaps(output, _is_shell_line(command))

    def check(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        self.judge(self.run(command, env))

    def judge(self, output: CommandOutput) -> None:
        """For a command whose exit code is the whole result."""
        if output.code:
            path, line = self.place_in(output.tail)
            message = f"{self.label} {describe_exit(output.code)}"
            self.report("step-failed", "fail", message, path=path, line=line, output=output.tail)

    def place_in(self, text: str, folder: Path | None = None) -> tuple[str | None, int | None]:
        """The first `file:line` of the project that a tool's output points at."""
        for found in _PLACE.finditer(text):
            path = self.from_root((folder or self.module.path) / found[1])
            if path in self.project.files:
                return path, int(found[2])
        return None, None

    def from_root(self, path: Path | str) -> str:
        return relative(self.module.path / path, self.project.config.root)

    def close(self) -> None:
        self._ended = time.monotonic()
        for log in self._logs:
            log.close()

    def _wait(self, child: Child, pipe: int, log: Log) -> int | None:
        """Copy the command's output to the log until it exits, and return its exit code."""
        # The pipe does not close while a daemon holds it, and waiting with a timeout polls.
        exited, on_exit = os.pipe()

        def announce_exit() -> None:
            child.process.wait()
            os.close(on_exit)

        threading.Thread(target=announce_exit, daemon=True).start()
        with open(exited, "rb", buffering=0):
            sources = select.poll()
            sources.register(pipe, select.POLLIN)
            sources.register(exited, select.POLLIN)
            while not self._is_over_a_limit(log):
                self.project.progress(f"{self.label} {self.seconds:.0f}s")
                ready = dict(sources.poll(1000 * min(0.25, max(self.budget - self.seconds, 0))))
                if exited in ready:
                    child.end()
                if pipe in ready:
                    if data := os.read(pipe, 2**20):
                        os.write(log.file.fileno(), data)
                    else:
                        sources.unregister(pipe)
                elif exited in ready:
                    return child.process.returncode
        return None

    def _is_over_a_limit(self, log: Log) -> bool:
        if self.project.interrupted.is_set():
            raise KeyboardInterrupt
        if self.seconds >= self.budget:
            self.stop("timeout", f"it did not finish within {self.budget}")
        elif os.fstat(log.file.fileno()).st_size > MAX_OUTPUT_BYTES:
            why = f"it was ended at the limit of {MAX_OUTPUT_BYTES >> 30} GiB of output"
            self.stop("killed", why, "have it print less")
        else:
            return False
        return True

    def _without_mishaps(self, output: CommandOutput, is_shell: bool) -> CommandOutput:
        code = output.code or 0
        # A shell exits with 128 plus the signal that ended its command.
        number = code - 128 if is_shell and code > 0 else -code
        if number in FROM_OUTSIDE:
            self.stop("killed", f"it {describe_exit(-number)}")
        elif is_shell and code in (126, 127):
            self.stop("unrunnable", "a program in it could not be started", output=output.tail)
        else:
            return output
        return CommandOutput(None, output.log)


def _is_shell_line(command: Sequence[str]) -> bool:
    """A list in the config may start with the shell too, to run a script."""
    return [*command[:-1]] == [SHELL, "-c"]
