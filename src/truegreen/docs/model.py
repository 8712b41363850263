"""The docs engine's nouns: what a page asks to be done, and what became of it.

Nothing here knows how a request is written. A step only names its `form`, and `clients` does the
rest.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct, field

from truegreen.core.findings import Finding, Tally
from truegreen.core.messages import Origin, Request, Response
from truegreen.core.step_errors import StepError
from truegreen.docs.message_parts import without_query
from truegreen.docs.responses.parse import Shown
from truegreen.docs.settings import Match
from truegreen.shell.syntax import Command, Word

State = Literal["pass", "fail", "unmeasured", "xfail", "skipped"]


class RecipeOptions(Struct, frozen=True):
    """How a block is replayed and compared: from the config, and then from its marker."""

    match: Match = "auto"
    ignore: tuple[str, ...] = ()
    # `True` is every array.
    unordered: bool | tuple[str, ...] = ()
    carry: tuple[str, ...] = ()
    skip: str | None = None
    retry: float | None = None
    stream: int | None = None
    response: Literal["none", "text"] | None = None


class Expected(Struct, gc=False):
    """What the page says that a step's response will be."""

    # The status in a `# -> NNN` comment or in the text around the command, and where that stands.
    status: int | None = None
    status_line: int = 0
    shown: Shown | None = None
    status_path: str = ""
    # The text says that the request returns JSON.
    is_json: bool = False
    # A bare `GET /path`. With no response shown, it claims only that the route exists.
    is_signature: bool = False

    def claim_status(self, status: int, path: str, line: int) -> None:
        self.status, self.status_path, self.status_line = status, path, line

    @property
    def printed_status(self) -> int | None:
        """The status that the page claims, in a comment or in a status line."""
        if self.status is None and self.shown and self.shown.heads:
            return self.shown.heads[-1].status
        return self.status

    @property
    def claims(self) -> int:
        return (self.status is not None) + (self.shown is not None)


class Step(Struct, gc=False, eq=False):
    """One example request, with the pipeline around it: `feeders | command | filters`."""

    line: int
    source: str
    # The name of the client that understands `command`.
    form: str = "curl"
    feeders: list[Command] = []
    # Its words are not yet expanded. `None` if the text could not be read that far.
    command: Command | None = None
    filters: list[Command] = []
    # The variable that takes the output, as in `ID=$(...)`.
    capture: str | None = None
    # After `&&`: it runs only if the step before it succeeded.
    is_conditional: bool = False
    # Why it cannot run, where reading it already shows that.
    problem: StepError | None = None
    expected: Expected = field(default_factory=Expected)
    # Such as a bare URL: it is an example only if the page shows its response.
    needs_response: bool = False


class Assign(Struct, gc=False):
    """`NAME=value`."""

    line: int
    name: str
    value: Word
    is_conditional: bool = False


class UnknownWrite(Struct, gc=False):
    """A command that is not replayed sets a variable or writes a file, so its value is unknown."""

    line: int
    name: Word
    is_file: bool = False


class LocalPipeline(Struct, gc=False):
    """A pipeline that sends no request. Its output goes to a file, or to the variable `capture`."""

    line: int
    commands: list[Command]
    capture: str | None = None
    is_conditional: bool = False


class Sleep(Struct, gc=False):
    line: int
    duration: Word


class ChangeDir(Struct, gc=False):
    line: int
    folder: Word


class ScriptStop(Struct, gc=False):
    """A place where the reader's shell stops, depending on the request before it."""

    line: int
    # For messages: "`set -e`" or "`exit`".
    cause: str
    # `any-error` is for a condition that is not replayed, so an error status counts as well.
    when: Literal["failure", "success", "any-error"]
    # The block is a script of its own, so the blocks after it still run.
    ends_only_block: bool = False


Action = Step | Assign | UnknownWrite | LocalPipeline | Sleep | ChangeDir | ScriptStop


class Recipe(Struct, gc=False):
    """One code block. One that is written wrongly may have findings and nothing to run."""

    path: str
    is_marked: bool
    options: RecipeOptions
    actions: list[Action] = []
    findings: list[Finding] = []
    # The form of each example in it that is only counted.
    not_replayed: list[str] = []

    @property
    def examples(self) -> list[str]:
        """The form of each example in it."""
        return [step.form for step in self.steps] + self.not_replayed

    @property
    def is_auto(self) -> bool:
        """A marker vouches for its block's values, so `auto` is for unmarked blocks only."""
        return self.options.match == "auto" and not self.is_marked

    @property
    def steps(self) -> list[Step]:
        return [action for action in self.actions if isinstance(action, Step)]


class Edit(Struct, frozen=True):
    """A change that `--update` would make: from `line` on, lines end in `new` in place of `old`."""

    line: int
    old: str
    new: str
    # With these, `old` is instead part of one line: a header's value, or a claimed status.
    is_inside: bool = False
    is_status: bool = False


class Discrepancy(Struct, gc=False):
    """One way in which a step's answer differs from the page. A baseline row excuses a set."""

    # `status`, `body`, a header's name, or a JSON path with `[*]` for each position in a list.
    place: str
    # `value`, `type`, `missing`, `extra` or `items`; for a status, the one observed.
    sort: str
    is_red: bool
    message: str
    # The code of the finding that it would give on its own.
    code: str = ""
    # The key or header that `ignore` would name, and both values as text. These are not masked.
    key: str = ""
    shown: str = ""
    live: str = ""
    # How many like it this one stands for.
    count: int = 1
    # Whether an earlier write that has not taken effect would explain it.
    awaits_write: bool = False
    cause: str | None = None
    fix: str | None = None


class AnswerFacts(Struct, gc=False):
    """What is kept of an exchange, to compare it with the run's others."""

    # The names of the headers and parameters in which the request has a credential.
    credentials: frozenset[str] = frozenset()
    # The message of an error that was not expected, masked.
    error: str = ""
    # For a 404 or an HTML page: digests that leave out the path and any digits.
    signatures: frozenset[str] = frozenset()
    has_crashed: bool = False
    # For a 202: whether `settle` saw the work done.
    is_settled: bool = False


class StepResult(Struct, gc=False):
    """What became of one step."""

    path: str
    line: int
    source: str
    form: str
    expected: Expected = field(default_factory=Expected)
    state: State = "unmeasured"
    finding: Finding | None = None
    # The page that was being run. `path` is another file if the page includes the step.
    page: str = ""
    # Why it was not sent.
    problem: StepError | None = None
    # The hosts that the page addresses it to.
    origins: list[Origin] = []
    # Of the request for the step's last URL, before any redirect.
    method: str = ""
    target: str = ""
    observed_status: int | None = None
    is_body_compared: bool = False
    is_marked: bool = False
    # Whether it is judged by `match = "auto"`, so that only what proves the page wrong is red.
    is_auto: bool = False
    discrepancies: list[Discrepancy] = []
    facts: AnswerFacts = field(default_factory=AnswerFacts)
    # The page and line of a step that would create the data which this one lacks.
    provider: tuple[str, int] | None = None
    # The request for the last URL, also in a dry run, and its answer. Only kept for `openapi`.
    planned: Request | None = None
    answer: Response | None = None
    # The name of the target that `planned` is for.
    service: str = ""
    # Whether the page shows what a filter makes of the answer, and whether a redirect led to it.
    is_filtered: bool = False
    is_redirected: bool = False
    # What would make the page true. Only worked out for `--update`.
    edits: list[Edit] = []
    # The exchange as text. Only kept for a report that shows every step.
    request: str | None = None
    response: str | None = None

    @property
    def is_unsettled(self) -> bool:
        """Whether it was answered 202, and `settle` has not seen its work done."""
        return self.observed_status == 202 and not self.facts.is_settled

    @property
    def request_path(self) -> str:
        return without_query(self.target)


# A step's result, which owns its finding, or a finding that belongs to no step.
Entry = StepResult | Finding


def finding_of(entry: Entry) -> Finding | None:
    return entry if isinstance(entry, Finding) else entry.finding


class Results(Struct):
    """All that a run has found so far, in the order of the pages."""

    entries: list[Entry] = []
    markers: int = 0
    # How many examples the pages hold, by form.
    examples: Counter[str] = field(default_factory=Counter)
    requests: int = 0
    # The method and path of each request that was answered.
    exercised: set[tuple[str, str]] = set()
    # The positions in `[[docs.steps]]` of the entries that covered a step.
    rules_used: set[int] = set()
    # For each service, the signatures of its answer for a path that it does not know.
    unknown_path: dict[str, frozenset[str]] = {}
    # Of the claims other than steps: how many held, their counts, and more fields for the report.
    claims_held: int = 0
    counts: dict[str, int] = {}
    extra: dict[str, Any] = {}

    @property
    def steps(self) -> list[StepResult]:
        return [entry for entry in self.entries if isinstance(entry, StepResult)]

    @property
    def findings(self) -> list[Finding]:
        return [finding for entry in self.entries if (finding := finding_of(entry))]

    @property
    def held(self) -> int:
        """How many claims were measured and found true."""
        return self.claims_held + sum(step.state == "pass" for step in self.steps)

    @property
    def blocking_codes(self) -> set[str]:
        return {finding.code for finding in self.findings if finding.blocks_green}

    def count(self, pages: Iterable[list[Recipe]]) -> None:
        """Count the markers and examples in each page's recipes."""
        for recipe in (each for recipes in pages for each in recipes):
            self.markers += recipe.is_marked
            self.examples.update(recipe.examples)

    def add_claims(self, tally: Tally) -> None:
        self.entries += tally.findings
        self.claims_held += tally.held
        self.counts |= tally.counts
        self.extra |= tally.extra

    def add_unseen(self, entries: list[Entry]) -> None:
        """Add what is new. Setup pages may be replayed several times, but are reported once."""
        steps = {(step.path, step.line) for step in self.steps}
        findings = {(finding.place, finding.code) for finding in self.findings}
        for entry in entries:
            finding = finding_of(entry)
            if isinstance(entry, StepResult) and (entry.path, entry.line) not in steps:
                self.entries.append(entry)
            elif finding and (finding.place, finding.code) not in findings:
                self.entries.append(finding)
