"""A program as a backend: the trigger goes to its stdin, and its exit code answers."""

import os
import selectors
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import closing

from truegreen.core.config import Config
from truegreen.core.content import MAX_RESPONSE_BYTES
from truegreen.core.interpreter import project_environment
from truegreen.core.messages import to_bytes
from truegreen.core.process import Child, Log, describe_exit
from truegreen.rejections.backends import BackendAnswer, Limits
from truegreen.rejections.settings import Command

# How often to look whether the command has ended while a child of its keeps the pipe open.
_GLANCE_SECONDS = 0.05


class CommandBackend:
    def __init__(
        self,
        config: Config,
        command: Command,
        rejects: Sequence[str | int],
        limits: Limits,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        prefix = limits.shell_prefix()
        if isinstance(command, str):
            command = ("/bin/sh", "-c", prefix + command)
        elif prefix:
            command = ("/bin/sh", "-c", f'{prefix}exec "$@"', "sh", *command)
        self._arguments = command
        self._root = config.root
        self._environment = project_environment(config) | dict(variables or {})
        self._rejects = rejects
        self._limits = limits

    def ask(self, trigger: str, endpoint: str | None) -> BackendAnswer:
        try:
            code, output = self._run(to_bytes(trigger))
        except OSError as error:
            problem = f"cannot run {self._arguments[0]}: {error}"
            return BackendAnswer("none", problem, is_lasting=True)
        text = output.decode(errors="replace")
        if len(output) > MAX_RESPONSE_BYTES:
            problem = f"the output passed the limit of {MAX_RESPONSE_BYTES >> 20} MiB"
            return BackendAnswer("none", problem)
        if code is None:
            problem = f"the command did not end within {self._limits.seconds:g}s"
            return BackendAnswer("none", problem, text, failure="timeout")
        if code == 0 or code in self._rejects:
            return BackendAnswer("rejects" if code else "accepts", text)
        problem = f"the command {describe_exit(code)}, which is not in `rejects`"
        return BackendAnswer("none", problem, text, failure="error")

    def close(self) -> None:
        """No process outlasts its answer."""

    def _run(self, data: bytes) -> tuple[int | None, bytearray]:
        deadline = time.monotonic() + self._limits.seconds
        with closing(Log()) as stdin:
            stdin.file.write(data)
            stdin.file.seek(0)
            with Child(
                self._arguments,
                cwd=self._root,
                env=self._environment,
                stdin=stdin.file,
                stdout=subprocess.PIPE,
            ) as child:
                output = _read(child.process, deadline)
                is_flood = len(output) > MAX_RESPONSE_BYTES
                return child.wait(0 if is_flood else deadline - time.monotonic()), output


def _read(process: "subprocess.Popen[bytes]", deadline: float) -> bytearray:
    output = bytearray()
    assert process.stdout
    with process.stdout as pipe, selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while time.monotonic() < deadline and len(output) <= MAX_RESPONSE_BYTES:
            has_ended = process.poll() is not None
            if selector.select(0 if has_ended else _GLANCE_SECONDS):
                if not (chunk := os.read(pipe.fileno(), 65536)):
                    break
                output += chunk
            elif has_ended:
                break
    return output
