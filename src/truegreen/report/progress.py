"""One line on a terminal that says what a gate is doing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from truegreen.core.findings import Progress, no_progress
from truegreen.report.printable import one_line

_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress_line(stream: TextIO) -> Iterator[Progress]:
    if not stream.isatty() or os.environ.get("TERM") == "dumb":
        yield no_progress
        return
    width = os.get_terminal_size(stream.fileno()).columns or 80

    def show(activity: str) -> None:
        stream.write(_CLEAR_LINE + one_line(activity)[: width - 1])
        stream.flush()

    try:
        yield show
    finally:
        show("")
