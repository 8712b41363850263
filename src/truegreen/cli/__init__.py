"""The command line. A command is a module with `configure(parser)` and `run(arguments)`."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

_INTERRUPTED = 130
_BUG = 70


class _Terminated(BaseException):
    """Unwinds like Ctrl-C, so that children are ended and drafts removed."""


def main(argv: Sequence[str] | None = None) -> int:
    try:
        from truegreen.cli.dispatch import dispatch

        return dispatch(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except _Terminated as signalled:
        return 128 + int(signalled.args[0])
    except Exception:
        import traceback

        traceback.print_exc()
        print("truegreen: this is a bug in truegreen; please report it", file=sys.stderr)
        return _BUG


def console() -> NoReturn:
    """The `truegreen` program: `main`, with the process to itself."""
    # Runs make many objects and few cycles; the default threshold spends a tenth of one on scans.
    gc.set_threshold(500_000, 10, 100)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _terminate)
    code = main()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    # Everything is closed by now, and tearing the interpreter down takes longer than a small run.
    os._exit(code)


def _terminate(number: int, frame: object) -> NoReturn:
    raise _Terminated(number)
