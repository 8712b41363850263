"""Which steps may be handed to a target before the answers to earlier ones are judged.

The target still gets them one at a time and in order, so only its waiting for us is saved.
"""

import re

from truegreen.core.messages import to_bytes
from truegreen.curl.files import NOWHERE
from truegreen.docs.recipes.model import Step
from truegreen.docs.recipes.options import Options
from truegreen.docs.replay.preparing import Prepared
from truegreen.docs.shown.volatile import volatile_in

# How an id starts. Behind a comment that is the empty text, which every later step holds.
_ID_VALUE = re.compile(r'["_][iI][dD]"\s*(?:[/#]|:\s*"?(\.\.\.|[\w-]*))')
# Each volatile value but a JWT has eight of these in a row. A pattern is far slower to see that.
_AS_ZEROS = bytes.maketrans(b"123456789abcdefABCDEF:", b"0" * 22)


def is_one_exchange(step: Step, options: Options, prepared: Prepared) -> bool:
    """Whether the step is sure to send the one request that is planned, whatever comes back."""
    transfers = prepared.invocation.transfers
    if len(transfers) != 1 or step.is_conditional or options.retry or options.stream:
        return False
    job = transfers[0].job
    return job.cookie_files is None and job.options.flags.isdisjoint(("location", "follow"))


def open_ids(step: Step, options: Options, prepared: Prepared) -> list[str] | None:
    """Text that a later step must not hold if it is to mean the same once this one is judged.

    `None` where there is no telling: it sets a variable, writes a file, or may bind anything.
    """
    transfer, shown = prepared.invocation.transfers[0], step.shown
    writes = transfer.output not in ("-", NOWHERE) or "dump-header" in transfer.job.options.values
    if writes or step.capture or step.filters or prepared.streams.stdout not in ("", NOWHERE):
        return None
    if shown is None:
        return []
    body = shown.body
    if options.carry or shown.heads or "\\" in body:
        return None
    ids = _ID_VALUE.findall(body) if 'id"' in body.lower() else []
    may_be_volatile = "eyJ" in body or b"00000000" in to_bytes(body).translate(_AS_ZEROS)
    return [*ids, *volatile_in(body)] if may_be_volatile else ids
