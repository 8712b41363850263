"""Leaves out the JSON that a reply only repeats from its prompt."""

import re
from collections.abc import Collection

import msgspec

from truegreen.replies.candidates import Candidate, CandidateSearch
from truegreen.replies.errors import EmptyPlan, Malformed
from truegreen.replies.keys import has_key

_FENCE = re.compile(r"[`~]{3,}\w*")
_PLACEHOLDER = re.compile(rb'"(?:\.\.\.|\xe2\x80\xa6|<[^<>"]*>)"')
_STRING_VALUE = re.compile(rb'[:,\[]"[^"]+"(?!:)')


def without_echoes(
    reply: str, candidates: list[Candidate], keys: Collection[str], prompt: str
) -> list[Candidate]:
    """The other candidates, if one of them may be the answer.

    If none may, the echo is the answer, as when the prompt lists the choices. But an echo that
    is plainly the prompt's example is an `EmptyPlan`.
    """
    try:
        offered = [x for x in CandidateSearch(prompt, strict=False).candidates if not x.problem]
    except Malformed:
        return candidates
    shown = {_spelling(each) for each in offered if not keys or has_key(each.value, keys)}
    others: list[Candidate] = []
    echoes: list[Candidate] = []
    for each in candidates:
        (echoes if shown and not each.problem and _spelling(each) in shown else others).append(each)
    if not echoes or any(x.problem or not keys or has_key(x.value, keys) for x in others):
        return others
    has_prose = len(_FENCE.sub("", reply[: echoes[0].start] + reply[echoes[-1].end :]).split()) > 2
    answers = [each for each in echoes if not _is_example(each, has_prose and len(shown) == 1)]
    if not answers:
        raise EmptyPlan.at(reply, echoes[0].start, "the reply only quotes the prompt's example")
    return sorted(others + answers, key=lambda each: each.start)


def _is_example(echo: Candidate, is_sole_and_amid_prose: bool) -> bool:
    """It has a placeholder, or it holds the sample text of the prompt's only JSON."""
    spelling = _spelling(echo)
    is_sample = is_sole_and_amid_prose and _STRING_VALUE.search(spelling)
    return bool(_PLACEHOLDER.search(spelling) or is_sample)


def _spelling(candidate: Candidate) -> bytes:
    """One text for equal values. To Python, 1, 1.0 and True would be equal too."""
    try:
        return msgspec.json.encode(candidate.value, order="sorted")
    except (ValueError, OverflowError, RecursionError):
        return b"%d" % id(candidate)
