"""`extract_json` against instructor's extractor, and how its time grows on rubbish."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from benchmarks.harness import Comparison, Missing
from truegreen.replies import ExtractError, extract_json

_KEYS = ["orders"]
_ANALYSIS = 'Assessment:\n```json\n{"reasoning": "The reef is close."}\n```\n'
_REASONING = "<think>The reef is close, so {} will not do.</think>\n"
_UNBALANCED = {"braces": '{"a":[', "quotes": '{"a" "\n', "fences": "```json\n"}


def cases(scratch: Path) -> Iterator[Comparison]:
    try:
        from instructor.utils import extract_json_from_codeblock
    except ImportError:
        raise Missing("instructor is not installed") from None

    def ours(reply: str) -> object:
        return extract_json(reply, _KEYS)

    def theirs(reply: str) -> object:
        return json.loads(extract_json_from_codeblock(reply))

    for size, orders, times in (("200 bytes", 2, 10_000), ("20 kB", 325, 300)):
        plan = {
            "orders": [{"do": "move", "to": [n, 7], "why": "fuel is low"} for n in range(orders)]
        }
        fenced = (
            f"Here is the plan.\n\n```json\n{json.dumps(plan)}\n```\n\nTell me if it needs changes."
        )
        for shape, reply, goal in (
            ("one fence", fenced, 0.5),
            ("bare JSON", json.dumps(plan), 0.5),
            ("analysis first", _ANALYSIS + fenced, 0.5),
            ("after reasoning", _REASONING + fenced, None),
        ):
            yield Comparison(
                f"`extract_json`, {size}, {shape}, {times:,} times",
                "instructor",
                partial(_repeat, ours, reply, plan, times),
                partial(_repeat, theirs, reply, plan, times),
                goal,
            )
    for name, piece in _UNBALANCED.items():
        large, small = (partial(_refuse, piece * (size // len(piece))) for size in (10**7, 10**6))
        work = f"`extract_json`, 10 MB of unbalanced {name}"
        yield Comparison(work, "itself, on 1 MB", large, small, goal=12, rounds=3)


def _repeat(extract: Callable[[str], object], reply: str, plan: object, times: int) -> None:
    for _ in range(times):
        value = extract(reply)
    if value != plan:
        raise RuntimeError("the wrong value was extracted")


def _refuse(reply: str) -> None:
    with suppress(ExtractError):
        raise RuntimeError(f"{extract_json(reply, _KEYS)!r} was extracted from rubbish")
