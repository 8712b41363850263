"""Naming a finding so that moving it changes nothing, and editing it does."""

import re
from hashlib import sha256

from truegreen.core.findings import Finding
from truegreen.docs.model import Entry

# These say that the run itself is not to be trusted.
_INEXCUSABLE = ("target-unavailable", "before-page-failed")


def is_excusable(finding: Finding) -> bool:
    return finding.blocks_green and bool(finding.path) and finding.code not in _INEXCUSABLE


def fingerprint(entry: Entry) -> str:
    """A step's includes the status that it got, so that an excused 404 does not cover a 500."""
    if isinstance(entry, Finding):
        # Numbers in a message are lines, or live values.
        return _digest(f"{entry.source} {re.sub(r'[0-9]+', '', entry.message)}")
    expected = entry.expected
    claims = f"{expected.printed_status} {expected.shown and expected.shown.written}"
    digest = _digest(f"{entry.source} {claims}")
    return f"{digest}-{entry.observed_status}" if entry.observed_status else digest


def _digest(text: str) -> str:
    # With a letter first, YAML never takes it for a number.
    return "f" + sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:12]
