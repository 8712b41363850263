"""jq programs and regular expressions from a page, run where they can be ended."""

from __future__ import annotations

import os
import re
import resource
from contextlib import suppress
from functools import lru_cache
from typing import Any


def confine(memory: int) -> None:
    os.environ.clear()
    # macOS refuses this limit.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))


def check_jq(program: str) -> None:
    _compiled(program)


def run_jq(program: str, text: str, slurp: bool) -> list[str]:
    results: list[str] = _compiled(program).input_text(text, slurp=slurp).all()
    return results


def search(pattern: str, lines: list[str]) -> list[list[str]]:
    """What matches in each line."""
    compiled = re.compile(pattern)
    return [[found[0] for found in compiled.finditer(line)] for line in lines]


@lru_cache(maxsize=256)
def _compiled(program: str) -> Any:
    import jq

    # As text, a long integer keeps its digits. The newline ends any comment.
    return jq.compile(f"({program}\n) | tojson")
