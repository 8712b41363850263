"""Blocking the ids in a failed step's shown response, since their live ids are unknown."""

import re

from truegreen.docs.model import Step
from truegreen.docs.responses.find_ids import (
    id_owner,
    is_small,
    is_unique,
    reads_as_word,
    singular,
    words_in,
)
from truegreen.docs.responses.id_bindings import IdBindings, LostId
from truegreen.docs.run.pasted_ids import is_write
from truegreen.docs.verdicts.judge import Judgement

_SHOWN_MEMBER = r"""([\w-]+)["']?\s*:\s*["']?([^\s"',{}\[\]]+)"""


def lose_ids_after(failure: Judgement, step: Step, ids: IdBindings) -> None:
    """Block the pasting of a failed step's ids, if it was a write or could not be compared."""
    is_success = failure.response.status < 300
    is_not_json = failure.mismatch and not failure.mismatch.differences
    shown = step.expected.shown
    if shown and (shown.problem or (is_success and is_not_json and shown.values is not None)):
        reason = f"the response on line {shown.line} could not be read"
        lose_ids(step, ids, reason, blocks_reads=True)
    elif is_write(failure.request):
        lose_ids(step, ids, f"the command on line {step.line} failed")


def lose_ids(step: Step, ids: IdBindings, reason: str, *, blocks_reads: bool = False) -> None:
    """Block later writes that paste an id from the step's shown response, unless it gets bound.

    As written, the id would name a stranger's record or none. The shown text is only scanned, as
    it may be what could not be read.
    """
    if not (shown := step.expected.shown):
        return
    typed = set(words_in(step.source))
    nearby = frozenset(map(singular, typed | set(re.findall(r'"(\w+)"\s*:\s*[{\[]', shown.body))))
    members = re.findall(_SHOWN_MEMBER, shown.body)
    for head in shown.heads:
        links = (each.value for each in head.headers if each.name.lower() == "location")
        members += [("id", link.rpartition("/")[2]) for link in links]
    for key, value in members:
        owner = id_owner(key)
        is_id = is_unique(value) if owner is None else not reads_as_word(value, owner)
        if is_id and (is_small(value) or value not in typed) and f"/{value}" not in step.source:
            earlier = ids.lost[value].collections if value in ids.lost else frozenset()
            ids.lost[value] = LostId(
                earlier.union([owner] if owner else nearby), reason, blocks_reads
            )
