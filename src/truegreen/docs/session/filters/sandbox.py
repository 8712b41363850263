"""What filters share: their result, and a process for the programs that a page supplies."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from truegreen.core.step_errors import Unsupported
from truegreen.core.worker import Worker, WorkerError, WorkerLost

MAX_SECONDS = 5
MAX_MEMORY = 2**30

# From what a command reads to what it prints. Raises `FilterFailed`.
Filter = Callable[[bytes], bytes]


class Unmatched(bytes):
    """What a command prints as it exits with 1 and no complaint, which only `&&` notices."""


class FilterFailed(Exception):
    """The command would print an error for the reader too."""


class Sandbox:
    """Starts when first needed. It has no environment, and limits on time and memory."""

    def __init__(self) -> None:
        self._worker: Worker | None = None

    def call(self, function: str, *arguments: object) -> Any:
        try:
            if self._worker is None:
                self._worker = Worker(sys.executable, Path(sys.prefix))
                self._worker.call("filters.confine", MAX_MEMORY, timeout=60)
            return self._worker.call(f"filters.{function}", *arguments, timeout=MAX_SECONDS)
        except WorkerLost:
            self.close()
        except WorkerError as error:
            kind, _, reason = str(error).partition(": ")
            if kind != "MemoryError":
                raise FilterFailed(reason.partition("\n")[0]) from None
        limits = f"{MAX_SECONDS}s or {MAX_MEMORY >> 30} GiB"
        raise Unsupported(f"the filter takes more than the limit of {limits}")

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = None
