"""The type of a filter, and the process in which a page's jq programs and patterns run."""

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
    """The output of a grep that found nothing. It exits with 1, but that is no error."""


class FilterFailed(Exception):
    """The command would print an error for the reader too."""


class Sandbox:
    """A process with no environment and limited time and memory. It starts when first needed."""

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
