"""Findings, verdicts and exit codes: what every gate yields and every reporter draws."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from msgspec import Struct

Outcome = Literal["fail", "unmeasured", "xfail", "note"]
Verdict = Literal["green", "green-dirty", "green-revised", "red", "unmeasured", "refused", "done"]

# Told what a gate is doing now, in a few words.
Progress = Callable[[str], None]

EXIT_CODES: dict[Verdict, int] = {
    "green": 0,
    "done": 0,
    "red": 1,
    "refused": 2,
    "unmeasured": 3,
    "green-dirty": 3,
    "green-revised": 3,
}


class Detail(Struct, frozen=True):
    """A titled piece of evidence. One titled `diff` has `-` and `+` lines."""

    title: str
    text: str


class Finding(Struct, frozen=True):
    """One thing that a gate saw. `path` is relative to the project root, with `/`."""

    code: str
    outcome: Outcome
    message: str
    path: str | None = None
    line: int | None = None
    fix: str | None = None
    source: str | None = None
    details: tuple[Detail, ...] = ()
    # What it has in common with others that one fix would settle, such as a host or a variable.
    cause: str | None = None

    @property
    def blocks_green(self) -> bool:
        return self.outcome in ("fail", "unmeasured")

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.path and self.line else self.path or ""


class Report(Struct):
    """A gate's result. The JSON form has the fields of `extra` at its top level."""

    gate: str
    verdict: Verdict
    findings: list[Finding] = []
    # Each is a number, except the docs gate's `examples`, which has one for each form.
    counts: dict[str, Any] = {}
    # The closing line, after the verdict.
    summary: str = ""
    # Plain lines for the terminal form: the steps of a run, or what a command lists.
    listing: list[str] = []
    extra: dict[str, Any] = {}
    # Set where the verdict alone does not decide: a stale green, an allowed dirty tree.
    exit_override: int | None = None

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict] if self.exit_override is None else self.exit_override


class Tally(Struct):
    """What one part of a gate found, and how many of its claims were measured and held."""

    findings: list[Finding] = []
    held: int = 0
    counts: dict[str, int] = {}
    extra: dict[str, Any] = {}

    def add(self, other: "Tally") -> None:
        self.findings += other.findings
        self.held += other.held
        self.extra.update(other.extra)
        for name, count in other.counts.items():
            self.counts[name] = self.counts.get(name, 0) + count


class Refusal(Exception):
    """Bad usage, config or input: nothing can be checked until it is put right."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        path: str | None = None,
        line: int | None = None,
        fix: str | None = None,
        details: tuple[Detail, ...] = (),
    ) -> None:
        self.finding = Finding(code, "fail", message, path, line, fix, details=details)
        super().__init__(f"{self.finding.place}: {message}" if path else message)

    def report(self, gate: str) -> Report:
        return Report(gate, "refused", [self.finding], summary="nothing was checked")


def judge(findings: Iterable[Finding], held: int) -> Verdict:
    """Red outranks unmeasured, and green needs at least one claim that held."""
    outcomes = {finding.outcome for finding in findings}
    if "fail" in outcomes:
        return "red"
    return "unmeasured" if "unmeasured" in outcomes or held < 1 else "green"


def no_progress(activity: str) -> None:
    """The `Progress` of a run that nobody watches."""
