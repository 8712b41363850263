"""Runs a page's jq programs and regular expressions, in a process that can be killed."""

from __future__ import annotations

import os
import re
import resource
from collections.abc import Iterator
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


def search(pattern: str, lines: list[str], is_longest: bool) -> list[list[str]]:
    """The matches in each line, from the group `kept` on if there is one."""
    if is_longest:
        return [list(_longest_matches(pattern, line)) for line in lines]
    compiled = re.compile(pattern)
    start = compiled.groupindex.get("kept", 0)
    return [
        [line[max(x.start(start), x.start()) : x.end()] for x in compiled.finditer(line)]
        for line in lines
    ]


def _longest_matches(pattern: str, line: str) -> Iterator[str]:
    """POSIX's matches: at each leftmost start, the longest that any alternative gives."""
    position = 0
    while position <= len(line) and (found := re.compile(pattern).search(line, position)):
        start, end = found.span()
        # Ask for a match that leaves fewer characters after it, until there is none.
        while end < len(line) and (
            longer := re.compile(f"{pattern}(?!.{{{len(line) - end}}})", re.S).match(line, start)
        ):
            end = longer.end()
        yield line[start:end]
        position = max(end, start + 1)


@lru_cache(maxsize=256)
def _compiled(program: str) -> Any:
    import jq

    # As text, a long integer keeps its digits. The newline ends any comment.
    return jq.compile(f"({program}\n) | tojson")
