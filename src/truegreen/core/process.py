"""Child processes that cannot outlive us."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Self

from truegreen.core.git import clean_environment
from truegreen.core.wording import last_lines

Stream = int | IO[bytes]

# The guard leads the child's process group and waits on a pipe that only we can write to. However
# we end, SIGKILL included, the pipe closes and the guard takes the whole group with it.
_GUARD = ["/bin/sh", "-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0"]


class Group:
    """A new process group, which is killed when we end, if not before."""

    def __init__(self) -> None:
        quiet = subprocess.DEVNULL
        self._guard = subprocess.Popen(
            _GUARD, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0
        )
        self.id = self._guard.pid

    @property
    def has_ended(self) -> bool:
        return self._guard.returncode is not None

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.id, number)

    def end(self) -> None:
        if not self.has_ended:
            self.signal(signal.SIGKILL)
            self._guard.communicate()


class Child:
    """A command in a process group of its own. Raises `OSError` if it cannot be started."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str] | None = None,
        stdin: Stream = subprocess.DEVNULL,
        stdout: Stream = subprocess.DEVNULL,
        stderr: Stream = subprocess.STDOUT,
        pass_fds: Sequence[int] = (),
    ) -> None:
        self.group = Group()
        try:
            self.process = subprocess.Popen(
                command,
                cwd=cwd,
                env=clean_environment() if env is None else env,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=pass_fds,
                process_group=self.group.id,
            )
        except BaseException:
            self.group.end()
            raise

    def wait(self, seconds: float) -> int | None:
        """The exit code, negative for a signal, or `None` if it still runs after `seconds`."""
        try:
            return self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None

    def send_signal(self, number: int) -> None:
        self.process.send_signal(number)

    def end(self, grace: float = 0) -> None:
        """End the whole group, giving the command `grace` seconds to obey SIGTERM."""
        if self.group.has_ended:
            return
        try:
            if grace and self.process.poll() is None:
                self.group.signal(signal.SIGTERM)
                self.wait(grace)
        finally:
            self.group.end()
            # The command itself may have left the group.
            self.process.kill()
            self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.end()


class Log:
    """A nameless file for a child's output: unlike a pipe, it never fills or holds us up."""

    def __init__(self) -> None:
        self._seen = 0
        if hasattr(os, "memfd_create"):
            self.file: IO[bytes] = open(os.memfd_create("log"), "r+b")  # noqa: SIM115
        else:
            import tempfile

            self.file = tempfile.TemporaryFile()  # noqa: SIM115

    def tail(self, size: int = 65536) -> str:
        """The last whole lines, within `size` bytes."""
        start = max(os.fstat(self.file.fileno()).st_size - size, 0)
        text = os.pread(self.file.fileno(), size, start).decode(errors="replace")
        return text.partition("\n")[2] if start else text

    def last_lines(self) -> str:
        return last_lines(self.tail())

    def news(self) -> str:
        """The last lines of what was written since this was last asked, up to a size."""
        size = os.fstat(self.file.fileno()).st_size
        seen, self._seen = self._seen, size
        start = max(seen, self._seen - 65536)
        text = os.pread(self.file.fileno(), self._seen - start, start).decode(errors="replace")
        return last_lines(text, 40)

    def close(self) -> None:
        self.file.close()


def run_in_shell(
    command: str, cwd: Path, env: Mapping[str, str], seconds: float
) -> tuple[str | None, str]:
    """Run a command from the config. Returns how it failed, if it did, and its last output."""
    with (
        closing(Log()) as log,
        Child(["/bin/sh", "-c", command], cwd=cwd, env=env, stdout=log.file) as child,
    ):
        code = child.wait(seconds)
        output = log.last_lines()
    if code is None:
        return f"did not finish within {seconds:g}s", output
    return describe_exit(code) if code else None, output


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    return f"was ended by signal {-code} ({signal.strsignal(-code)})"
