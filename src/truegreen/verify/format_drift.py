"""Format drift: looked for everywhere, but a failure only in files that the change touches."""

import os
import re

from msgspec import Struct

from truegreen.core.wording import counted, some_of
from truegreen.verify.step_run import CommandOutput, StepRun


class Drift(Struct, frozen=True):
    # Relative to the project root.
    files: list[str] = []
    # The command that formats them.
    formatter: str = ""


class Ownership(Struct, frozen=True):
    changed: set[str]
    # Without a base only uncommitted changes are known, and this is the way to get one.
    fetch: str | None


def drift_named(step: StepRun, output: CommandOutput, pattern: str, formatter: str) -> Drift:
    """The files that a formatter names in lines that match `pattern`, in whichever group."""
    matches = filter(None, map(re.compile(pattern).match, output.lines()))
    names = {step.from_root(found[found.lastindex or 0]) for found in matches}
    if not names:
        step.judge(output)
    root, known = step.project.config.root, step.project.files
    # What is on disk but not known is ignored or excluded. What is neither was misread.
    if any(not os.path.lexists(root / name) for name in names - known.keys()):
        printed = "\n".join(output.lines())
        odd = {name for name in known if "\n" in name and os.path.basename(name) in printed}
        names |= odd
        if not odd:
            step.judge(CommandOutput(output.code or 1, output.log))
    return Drift(sorted(names & known.keys()), formatter)


def score_drift(step: StepRun, drift: Drift, ownership: Ownership) -> None:
    others = [path for path in drift.files if path not in ownership.changed]
    for path in drift.files:
        if path in ownership.changed:
            fix = f"format it with `{drift.formatter}`" if drift.formatter else None
            step.report("format-drift", "fail", "the file is not formatted", path=path, fix=fix)
    if others and ownership.fetch:
        why = f"{some_of(others)} needs formatting, and no history says who changed it"
        step.stop("base-unknown", why, f"run `{ownership.fetch}`, or name the base with --base")
    elif others:
        message = f"{counted(len(others), 'file')} that this change did not touch: "
        message = f"format drift in {message}{some_of(others)}"
        step.report("inherited-drift", "note", message, path=others[0], output="\n".join(others))
