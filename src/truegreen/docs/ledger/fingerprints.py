"""Short names for steps and findings, which survive a move on the page but not an edit."""

import re
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256

from truegreen.core.findings import Finding
from truegreen.docs.model import StepResult

# These say that the run itself went wrong, which is not drift in the docs.
_INEXCUSABLE = ("target-unavailable", "before-page-failed")


def is_excusable(finding: Finding) -> bool:
    return finding.blocks_green and bool(finding.path) and finding.code not in _INEXCUSABLE


def finding_fingerprint(finding: Finding) -> str:
    """Name a finding that belongs to no step. Numbers are left out: lines and live values vary."""
    # This message also says what the server answered, which may vary.
    text = finding.cause if finding.code == "description-disagrees" else None
    return _digest(f"{finding.source} {text or re.sub(r'[0-9]+', '', finding.message)}")


def named_steps(steps: Iterable[StepResult]) -> dict[tuple[str, str], StepResult]:
    """Each step by its page and its fingerprint. A repeat on one page gets `.2`, `.3` and so on."""
    named = {}
    seen: Counter[tuple[str, str]] = Counter()
    for step in steps:
        page, digest = step.page, fingerprints_of(step)[0]
        seen[page, digest] += 1
        named[page, digest if seen[page, digest] == 1 else f"{digest}.{seen[page, digest]}"] = step
    return named


def fingerprints_of(step: StepResult) -> list[str]:
    """The digest of a step's command and claims, and then digests with a claim left out.

    A row in format 1 may have one of the latter, as release 0.1.0 read fewer kinds of claim.
    """
    status, shown = step.expected.printed_status, step.expected.shown
    responses = (shown.written, f"[] {shown.body}", None) if shown else (None,)
    texts = (f"{step.source} {each} {written}" for written in responses for each in (status, None))
    return [_digest(text) for text in dict.fromkeys(texts)]


def _digest(text: str) -> str:
    # With a letter first, YAML never takes it for a number.
    return "f" + sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:12]
