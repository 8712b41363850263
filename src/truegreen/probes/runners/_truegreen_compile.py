"""Compiles the files that a list names, writes no bytecode, and exits with 1 if one does not."""

from __future__ import annotations

import os
import sys
import warnings


def main() -> int:
    warnings.simplefilter("ignore")
    with open(sys.argv[1], "rb") as listing:
        names = os.fsdecode(listing.read()).split("\0")
    code = 0
    for name in names:
        try:
            with open(name, "rb") as source:
                compile(source.read(), "source", "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, OSError) as error:
            code = 1
            problem = f"{name}:{getattr(error, 'lineno', 1) or 1}: {getattr(error, 'msg', error)}\n"
            sys.stdout.buffer.write(problem.encode("utf-8", "surrogateescape"))
    return code


if __name__ == "__main__":
    sys.exit(main())
