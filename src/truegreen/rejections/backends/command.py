"""A program as a backend: the trigger goes to its stdin, and its exit code answers."""

import os
import selectors
import subprocess
import time
from collections.abc import Sequence
from contextlib import closing

from truegreen.core.config import Config
from truegreen.core.content import MAX_RESPONSE_BYTES
from truegreen.core.interpreter import project_environment
from truegreen.core.messages import to_bytes
from truegreen.core.process import Child, Log, describe_exit
from truegreen.rejections.backends import BackendAnswer
from truegreen.rejections.settings import Command

# How often to look whether the command has ended while a child of its keeps the pipe open.
_GLANCE_SECONDS = 0.05


class CommandBackend:
    def __init__(
        self, config: Config, command: Command, rejects: Sequence[str | int], timeout: float
    ) -> None:
        self._arguments = ["/bin/sh", "-c", command] if isinstance(command, str) else command
        self._root = config.root
        self._environment = project_environment(config)
        self._rejects = rejects
        self._timeout = timeout

    def ask(self, trigger: str, endpoint: str | None) -> BackendAnswer:
        try:
            code, output = self._run(to_bytes(trigger))
        except OSError as error:
            return BackendAnswer(
                "none", f"cannot run {self._arguments[0]}: {error}", is_lasting=True
            )
        text = output.decode(errors="replace")
        if len(output) > MAX_RESPONSE_BYTES:
            return BackendAnswer(
                "none", f"the output passed the limit of {MAX_RESPONSE_BYTES >> 20} MiB"
            )
        if code is None:
            return BackendAnswer("none", f"the command did not end within {self._timeout:g}s", text)
        if code == 0 or code in self._rejects:
            return BackendAnswer("rejects" if code else "accepts", text)
        return BackendAnswer(
            "none", f"the command {describe_exit(code)}, which is not in `rejects`", text
        )

    def close(self) -> None:
        """No process outlasts its answer."""

    def _run(self, data: bytes) -> tuple[int | None, bytearray]:
        deadline = time.monotonic() + self._timeout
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
