"""Builds the prompt that asks a model for a site's triggers."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from truegreen.core.files import read_bytes
from truegreen.core.wording import clipped
from truegreen.rejections.catalogue.regenerate import Inventory, SiteRow
from truegreen.rejections.sites import Site

MOST_TRIGGERS = 8
_LINES_BEFORE, _LINES_AFTER = 150, 50
_LONGEST_LINE = 300
_MOST_EXAMPLES = 5
_MOST_CALLERS = 10

_TASK = f"""\
Give up to {MOST_TRIGGERS} short, varied inputs that make the program fail with exactly this error.
Each is the whole text that the program is given, not code that calls it.
Answer with one JSON object, {{"triggers": ["..."]}}, that lists the inputs as strings.
Leave the list empty if no input can reach the error."""


def describe(root: Path, inventory: Inventory, row: SiteRow) -> str:
    site = row.site
    return "\n\n".join(
        [
            f"This is part of {site.path}, from a program that rejects bad input:",
            f"```{site.language}\n{_excerpt(root, site)}\n```",
            f"Line {site.line}, in {site.function}, builds the error {_quoted(site.message)}.",
            "\n".join([*_evidence(site), *_examples(inventory, row.head)]),
        ]
    )


def prompt(description: str, misses: Sequence[str]) -> str:
    feedback = "".join(f"\n- {miss}" for miss in dict.fromkeys(misses))
    earlier = f"These attempts failed, so try something else:{feedback}" if misses else ""
    return "\n\n".join(filter(None, [description, earlier, _TASK]))


def _excerpt(root: Path, site: Site) -> str:
    lines = read_bytes(root / site.path, site.path).splitlines()
    first = max(site.line - 1 - _LINES_BEFORE, 0)
    return "\n".join(
        f"{number:>4} {clipped(line.decode('utf-8-sig', 'replace'), _LONGEST_LINE)}"
        for number, line in enumerate(lines[first : site.line + _LINES_AFTER], first + 1)
    )


def _evidence(site: Site) -> Iterator[str]:
    if site.evidence.guard:
        yield f"The conditions that lead there: {'; '.join(site.evidence.guard)}"
    for caller in site.evidence.callers[:_MOST_CALLERS]:
        under = f", under: {'; '.join(caller.guard)}" if caller.guard else ""
        yield f"It is called from {caller.function}{under}"


def _examples(inventory: Inventory, name: str) -> Iterator[str]:
    """These show the form of the input, which the excerpt may not."""
    head = inventory.settings.heads[name]
    if (control := head.control_for(head.default_endpoint)) is not None:
        yield f"The input {_quoted(control)} is accepted."
    known = [row for row in inventory.rows if row.head == name and row.entry.get("trigger_query")]
    for row in known[:_MOST_EXAMPLES]:
        trigger, message = _quoted(row.entry["trigger_query"]), _quoted(row.site.message)
        yield f"The input {trigger} gives another error, {message}."


def _quoted(text: str) -> str:
    return clipped(json.dumps(text, ensure_ascii=False), _LONGEST_LINE)
