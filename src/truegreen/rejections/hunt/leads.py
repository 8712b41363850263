"""Sorts the two sides' answers into leads: things to report, once they are confirmed."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from truegreen.core.files import relative
from truegreen.rejections.catalogue.entries import class_of
from truegreen.rejections.catalogue.regenerate import Inventory
from truegreen.rejections.triggers.attribution import Subject
from truegreen.rejections.triggers.trial import AnswerPair

# An "agreement" is input that both sides reject, which can serve as the site's trigger.
Kind = Literal[
    "wrong-rejection", "internal-reached", "subject-crashed", "wrong-acceptance", "agreement"
]

# In case the shortest input for a lead only worked because of an earlier one.
_MOST_INPUTS = 3
# Leads with no site are told apart by their text, which may vary without end.
_MOST_WITHOUT_A_SITE = 20
_MOST_ACCEPTANCES = 5
_LONGEST_TRACEBACK = 20_000
_FRAME = re.compile(r'File "([^"]+)", line (\d+)|^\t(\S+\.go):(\d+)', re.MULTILINE)


class Lead(Struct, frozen=True):
    kind: Kind
    site: str | None = None
    # With no site: the words of the error, or where a crash happened.
    cause: str = ""
    path: str | None = None
    line: int | None = None


class Leads:
    """The leads of one head, each with its shortest inputs."""

    def __init__(self, root: Path, inventory: Inventory, head: str, subject: Subject) -> None:
        self.inputs: dict[Lead, list[AnswerPair]] = {}
        self.reached: set[str] = set()
        self.counts: Counter[str] = Counter()
        # The first input on which the reference raised or exited in a way that is not listed.
        self.reference_error: AnswerPair | None = None
        self._without_a_site: Counter[str] = Counter()
        self._root = root
        self._subject = subject
        self._files = set(inventory.scans[head].files)
        self._internal = {
            row.site.key
            for row in inventory.rows
            if row.head == head and class_of(row.entry) == "internal"
        }

    def add(self, pair: AnswerPair) -> list[Lead]:
        """Count the input, keep it where it is among the shortest, and return its leads."""
        leads = list(self.of(pair))
        self.counts["inputs"] += 1
        self.counts["unanswered"] += "none" in (pair.subject.verdict, pair.reference.verdict)
        if pair.reference.verdict == "rejects":
            self.counts["reference-rejected"] += 1
            is_shared = set(pair.reference.sites or ()) & set(pair.subject.sites or ())
            self.counts["same-code"] += bool(is_shared)
        elif pair.reference.failure == "error":
            self.reference_error = self.reference_error or pair
        for lead in leads:
            self.counts[lead.kind] += 1
            kept = self.inputs.get(lead, [])
            if len(kept) == _MOST_INPUTS and len(pair.trigger) >= len(kept[-1].trigger):
                continue
            if not kept and not lead.site and self._is_full(lead.kind):
                continue
            needs_form = lead.kind in ("agreement", "internal-reached")
            if not needs_form or self._subject.is_well_formed(pair.claim):
                self._without_a_site[lead.kind] += not (kept or lead.site)
                kept = sorted([*kept, pair], key=lambda each: len(each.trigger))
                self.inputs[lead] = kept[:_MOST_INPUTS]
        return leads

    def of(self, pair: AnswerPair) -> Iterator[Lead]:
        subject, reference = pair.subject, pair.reference.verdict
        if subject.failure and reference != "none":
            yield self._crash(pair)
        if subject.verdict == "accepts" and reference == "rejects":
            yield Lead("wrong-acceptance", cause=own_words(pair.reference.text, pair.trigger))
        if subject.verdict != "rejects":
            return
        sites = self._subject.locate(pair.trigger, subject)
        self.reached.update(site.key for site in sites)
        if reference == "rejects":
            yield from (Lead("agreement", site.key) for site in sites)
        if reference == "accepts" and sites:
            yield Lead("wrong-rejection", sites[0].key)
        elif reference == "accepts":
            yield Lead("wrong-rejection", cause=own_words(subject.text, pair.trigger))
        # A site that only wraps another's error is rightly `internal`, though input gets there.
        if sites and sites[0].key in self._internal and "%w" not in sites[0].message:
            yield Lead("internal-reached", sites[0].key)

    def _is_full(self, kind: Kind) -> bool:
        most = _MOST_ACCEPTANCES if kind == "wrong-acceptance" else _MOST_WITHOUT_A_SITE
        return self._without_a_site[kind] >= most

    def _crash(self, pair: AnswerPair) -> Lead:
        answer = pair.subject
        if answer.failure == "timeout":
            return Lead("subject-crashed", cause="timeout")
        frames = [
            (x[1] or x[3], int(x[2] or x[4]))
            for x in _FRAME.finditer(answer.output[-_LONGEST_TRACEBACK:])
        ]
        # Python prints the innermost frame last, and Go first.
        for name, line in reversed(frames) if "Traceback" in answer.output else frames:
            path = relative(Path(os.path.join(self._root, name)), self._root)
            # A stack overflows at whichever of its frames comes next.
            if path in self._files and "RecursionError" not in answer.output:
                return Lead("subject-crashed", path=path, line=line)
        return Lead("subject-crashed", cause=own_words(answer.text, pair.trigger))


def own_words(text: str, trigger: str) -> str:
    """The start of an error's text, less numbers and whatever it quotes from the input."""
    line = re.sub(r"""'[^']*'|"[^"]*"|`[^`]*`""", "", text.strip().partition("\n")[0][:300])
    words = re.findall(r"[^\W\d]{2,}", line)
    return " ".join([word for word in words if len(word) > len(trigger) or word not in trigger][:8])
