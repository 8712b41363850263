"""What of a step's output is kept: no secret, and in findings only the ends of a long text."""

import os
import re

from msgspec.structs import replace

from truegreen.core.findings import Detail, Finding
from truegreen.core.secrets import Masker, is_secret_name
from truegreen.core.wording import clipped
from truegreen.verify.settings import VerifySettings

_SECRET_WORD = re.compile(r"(?:^|_)(?:KEY|TOKEN|SECRET|PASSWORD|PASS|PAT)(?:_|$)", re.IGNORECASE)
# A shorter value is a switch, such as `true`, and masking it would garble the output.
_SHORTEST_SECRET = 6
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FIRST_LINES, _LAST_LINES, _LINE_LENGTH = 25, 35, 500


def masker_for(settings: VerifySettings) -> Masker:
    masker = Masker()
    steps = (*settings.steps.values(), settings.docs, settings.rejections)
    for variables in (os.environ, *(step.env for step in steps)):
        for name, value in variables.items():
            if is_secret_name(name) or _SECRET_WORD.search(name):
                # Line by line, so that a key is still masked where a cut leaves part of it.
                for line in value.splitlines():
                    if len(line) >= _SHORTEST_SECRET:
                        masker.add(line)
            elif "://" in value:
                masker.learn(value)
    return masker


def redacted(finding: Finding, masker: Masker) -> Finding:
    ends = tuple(Detail(each.title, _ends(each.text)) for each in finding.details)
    masked = masker.mask_finding(replace(finding, details=ends))
    narrow = tuple(Detail(each.title, _narrow(each.text)) for each in masked.details)
    return replace(masked, details=narrow)


def uncoloured(text: str) -> str:
    return _COLOUR.sub("", text)


def _ends(text: str) -> str:
    lines = uncoloured(text).split("\n")
    left_out = len(lines) - _FIRST_LINES - _LAST_LINES
    if left_out > 1:
        lines[_FIRST_LINES:-_LAST_LINES] = [f"… {left_out:,} more lines"]
    return "\n".join(lines)


def _narrow(text: str) -> str:
    return "\n".join(clipped(line, _LINE_LENGTH) for line in text.split("\n"))
