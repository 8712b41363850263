"""What is kept of a step's output: no secret, and in findings only both ends of a long text."""

import os
import re

from msgspec.structs import replace

from truegreen.core.findings import Detail, Finding
from truegreen.core.secrets import MASK, Masker, is_secret_name
from truegreen.core.wording import clipped
from truegreen.verify.settings import VerifySettings

_SECRET_WORD = re.compile(r"(?:^|_)(?:KEY|TOKEN|SECRET|PASSWORD|PASS|PAT)(?:_|$)", re.IGNORECASE)
# A shorter value is a switch, such as `true`, and masking it would garble the output.
_SHORTEST_SECRET = 6
# In a secret as long as a token, any run of `_FRAGMENT` characters is masked too.
_SHORTEST_TOKEN, _FRAGMENT = 16, 8
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FIRST_LINES, _LAST_LINES, _LINE_LENGTH = 25, 35, 500


class OutputMasker(Masker):
    """Masks the secrets in the steps' environment, also where a test runner has cut them up.

    pytest shortens a long value to `'ghp_abcdefgh...stuvwxyz'`, and its diffs skip a common start.
    """

    def __init__(self, settings: VerifySettings) -> None:
        super().__init__()
        self._fragments: set[str] = set()
        steps = (*settings.all_steps.values(), settings.docs, settings.rejections)
        for variables in (os.environ, *(step.env for step in steps)):
            for name, value in variables.items():
                if is_secret_name(name) or _SECRET_WORD.search(name):
                    # Line by line, so that a key is still masked where a cut leaves part of it.
                    for line in value.splitlines():
                        self._add_secret(line)
                elif "://" in value:
                    self.learn(value)
                    for password in re.findall(r"://[^\s/:@]*:([^\s/]+)@", value):
                        self._add_secret(password)

    def mask(self, text: str) -> str:
        text = super().mask(text)
        found = [fragment for fragment in self._fragments if fragment in text]
        if not found:
            return text
        pieces, end = [], 0
        for match in re.finditer(f"(?=({'|'.join(map(re.escape, found))}))", text):
            if match.start() >= end:
                pieces += [text[end : match.start()], MASK]
            end = max(end, match.end(1))
        return "".join([*pieces, text[end:]])

    def _add_secret(self, secret: str) -> None:
        if len(secret) < _SHORTEST_SECRET:
            return
        self.add(secret)
        # The path of a key file shares its folders with every other path in the output.
        if os.path.exists(secret):
            return
        if len(secret) >= _SHORTEST_TOKEN:
            starts = range(len(secret) - _FRAGMENT + 1)
            self._fragments.update(secret[start : start + _FRAGMENT] for start in starts)
        for length in range(3, min(len(secret), _SHORTEST_TOKEN)):
            self._fragments.update((f"{secret[:length]}...", f"...{secret[-length:]}"))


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
