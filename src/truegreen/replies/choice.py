"""Chooses the answer among a reply's candidates, or raises the error that says why none is."""

import json
import re
from collections.abc import Callable, Collection
from functools import cache
from typing import Any, Literal

from truegreen.replies.candidates import Candidate, CandidateSearch, Enclosure
from truegreen.replies.echoes import without_echoes
from truegreen.replies.errors import (
    Ambiguous,
    ExtractError,
    Malformed,
    NoJSON,
    Truncated,
    line_and_column,
)
from truegreen.replies.keys import has_key

Pick = Literal["first", "last", "only"]


def choose(
    reply: str, keys: Collection[str], pick: Pick, strict: bool, prompt: str = ""
) -> Candidate:
    scan = CandidateSearch(reply, strict)
    if prompt:
        scan.candidates = without_echoes(reply, scan.candidates, keys, prompt)
    fenced = [each for each in scan.candidates if each.enclosure is Enclosure.JSON_FENCE]
    eligible = fenced or sorted(scan.candidates, key=lambda each: each.enclosure)
    whole = [each for each in eligible if not each.problem]
    wanted = [each for each in whole if has_key(each.value, keys)]
    names_key = _key_finder(reply, keys)
    if not wanted:
        _refuse_if_broken(reply, [each for each in eligible if each.problem and names_key(each)])
    if not whole:
        _refuse_if_broken(reply, eligible)
        raise _nothing_found(reply, scan)
    chosen = _pick(reply, wanted or whole, pick if wanted or not keys else "first")
    # Something broken that comes later may have been the real answer.
    later = [each for each in scan.candidates if each.problem and each.start > chosen.start]
    outranking = [each for each in later if each.enclosure < chosen.enclosure]
    _refuse_if_broken(reply, [each for each in outranking if each.cut_off or names_key(each)])
    if not wanted or pick != "first":
        rivals = [each for each in later if not wanted or each.enclosure is chosen.enclosure]
        _refuse_if_broken(reply, [each for each in rivals if each.cut_off])
    return chosen


def to_json(value: Any, **options: Any) -> str:
    try:
        return json.dumps(value, **options)
    except RecursionError:
        raise Malformed("the value is nested deeper than Python's recursion limit") from None


def _pick(reply: str, candidates: list[Candidate], pick: Pick) -> Candidate:
    first = candidates[0]
    if pick == "last":
        return [each for each in candidates if each.enclosure is first.enclosure][-1]
    if pick == "only":
        # Compared as text, because to Python 1, 1.0 and True are equal.
        text = to_json(first.value, sort_keys=True)
        for other in candidates[1:]:
            if to_json(other.value, sort_keys=True) != text:
                line, _ = line_and_column(reply, first.start)
                raise Ambiguous.at(reply, other.start, f"this differs from the JSON at line {line}")
    return first


def _key_finder(reply: str, keys: Collection[str]) -> Callable[[Candidate], bool]:
    """A test of whether the text of a broken candidate names a wanted key."""

    @cache
    def pattern() -> re.Pattern[str]:
        names = "|".join(re.escape(form) for key in keys for form in (key, json.dumps(key)[1:-1]))
        return re.compile(rf"""(?<!\w)(?:{names})(?:\\?["'”’]|\s*+[:=])""")

    return lambda each: bool(keys and pattern().search(reply, each.start, each.end))


def _refuse_if_broken(reply: str, broken: list[Candidate]) -> None:
    if not broken:
        return
    culprit = broken[-1] if broken[-1].cut_off else broken[0]
    if not culprit.cut_off:
        raise Malformed.at(reply, culprit.flawed_at, culprit.problem)
    problem = f"the reply is cut off: {culprit.problem}"
    raise Truncated.at(reply, culprit.flawed_at, problem)


def _nothing_found(reply: str, scan: CandidateSearch) -> ExtractError:
    if not reply.strip():
        return NoJSON("the reply is empty")
    outside = f" outside its {' and '.join(sorted(scan.passed_over))}" if scan.passed_over else ""
    return NoJSON(f"the reply holds no JSON{outside}")
