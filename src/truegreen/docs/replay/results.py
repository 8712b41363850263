"""What became of each step."""

from typing import Literal

from msgspec import Struct

from truegreen.core.findings import Finding
from truegreen.docs.shown.reading import Shown

State = Literal["pass", "fail", "unmeasured", "xfail", "skipped"]


class Edit(Struct, frozen=True):
    """`old` and `new` are the ends of the page's lines from `line` on."""

    line: int
    old: str
    new: str
    # These two are instead part of one line: a header's value, and a claimed status.
    is_inside: bool = False
    is_status: bool = False


class Result(Struct, gc=False):
    path: str
    line: int
    source: str
    state: State = "unmeasured"
    finding: Finding | None = None
    # The status that the page prints, and any response that it shows.
    printed_status: int | None = None
    shown: Shown | None = None
    verdicts: int = 0
    # Of the first request of the step's last URL, once it is known.
    method: str = ""
    target: str = ""
    observed_status: int | None = None
    is_body_compared: bool = False
    # What would make the page true, where `--update` asks.
    edits: list[Edit] = []
    # For a report that shows every step.
    request: str | None = None
    response: str | None = None


class Replayed(Struct):
    results: list[Result] = []
    # All of them in the order of the pages, also those that belong to no step.
    findings: list[Finding] = []
    counts: dict[str, int] = {}
    # The method and path of each request.
    exercised: set[tuple[str, str]] = set()

    def count(self, name: str, amount: int = 1) -> None:
        self.counts[name] = self.counts.get(name, 0) + amount

    def not_yet_found(self, findings: list[Finding]) -> list[Finding]:
        """Setup pages may be replayed several times, but are reported once."""
        seen = {(each.place, each.code) for each in self.findings}
        return [each for each in findings if (each.place, each.code) not in seen]

    def add(self, other: "Replayed") -> None:
        self.results += other.results
        self.findings += other.findings
        self.exercised |= other.exercised
        for name, amount in other.counts.items():
            self.count(name, amount)
