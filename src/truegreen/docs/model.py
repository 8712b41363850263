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
    # The arrays whose order does not count. `True` means all of them.
    unordered: bool | tuple[str, ...] = ()
    carry: tuple[str, ...] = ()
    skip: str | None = None
    retry: float | None = None
    stream: int | None = None
    response: Literal["none", "text", "compare"] | None = None


class UncomparedOutput(Struct, gc=False):
    """Output after a step that may be its response, and is not compared unless the config says."""

    # The finding that reports it. The step's recipe has it too.
    finding: Finding
    shown: Shown
    # Whether it stands right below the command, or the text between calls it the response.
    is_announced: bool = True


class Expected(Struct, gc=False):
    """What the page says that a step's response will be."""

    # The status in a `# -> NNN` comment or in nearby text. It is at `status_path`:`status_line`.
    status: int | None = None
    status_line: int = 0
    shown: Shown | None = None
    status_path: str = ""
    # The text says that the request returns JSON.
    is_json: bool = False
    # A bare `GET /path`. With no response shown, it claims only that the route exists.
    is_signature: bool = False
    uncompared: UncomparedOutput | None = None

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
        """How many claims the page makes: a status, a shown response, both or neither."""
        return (self.status is not None) + (self.shown is not None)


class Step(Struct, gc=False, eq=False):
    """One example request, with the commands that are piped into it and out of it."""

    line: int
    source: str
    # The name of the client that understands `command`.
    form: str = "curl"
    feeders: list[Command] = []
    # The request itself, with its words not yet expanded. `None` if it could not be parsed.
    command: Command | None = None
    filters: list[Command] = []
    # The variable that takes the output, as in `ID=$(...)`.
    capture: str | None = None
    # After `&&`: it runs only if the step before it succeeded.
    is_conditional: bool = False
    # Set if reading the page already shows that the step cannot run.
    problem: StepError | None = None
    expected: Expected = field(default_factory=Expected)
    # It counts as an example only if the page shows its response, as for a bare URL.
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
    """`sleep DURATION`."""

    line: int
    duration: Word


class ChangeDir(Struct, gc=False):
    """`cd FOLDER`."""

    line: int
    folder: Word


class ScriptStop(Struct, gc=False):
    """A place where the reader's shell stops, depending on the request before it."""

    line: int
    # For messages: "`set -e`" or "`exit`".
    cause: str
    # The outcome of the request that stops it. `any-error` includes an HTTP error status, and is
    # used where the script's own condition cannot be replayed.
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
    # The form of each example in it that is counted but not sent, such as `wget`.
    not_replayed: list[str] = []

    @property
    def examples(self) -> list[str]:
        """The form of each example in it."""
        return [step.form for step in self.steps] + self.not_replayed

    @property
    def is_auto(self) -> bool:
        """Whether it is judged by `match = "auto"`. A marked block never is: its values count."""
        return self.options.match == "auto" and not self.is_marked

    @property
    def steps(self) -> list[Step]:
        return [action for action in self.actions if isinstance(action, Step)]


class Edit(Struct, frozen=True):
    """One change that `--update` would make to a file: replace `old` with `new` at `line`.

    By default `old` is a response body. It may span lines, and each of its lines is the end of a
    line in the file, after any indent or comment sign.
    """

    line: int
    old: str
    new: str
    # `old` is a header's value, somewhere inside the line.
    is_inside: bool = False
    # `old` is a claimed status, somewhere inside the line.
    is_status: bool = False


class Discrepancy(Struct, gc=False):
    """One way in which a step's answer differs from the page. A baseline row excuses a set."""

    # `status`, `body`, a header's name, or a JSON path with `[*]` for each position in a list.
    place: str
    # `value`, `type`, `missing`, `extra`, `items` or `order`; for a status, the one observed.
    sort: str
    is_red: bool
    message: str
    # The code of the finding that it would give on its own.
    code: str = ""
    # The key or header that `ignore` would name, and both values as text. These are not masked.
    key: str = ""
    shown: str = ""
    live: str = ""
    # How many discrepancies of this place and sort it stands for. Only a few are listed.
    count: int = 1
    # Whether an earlier write that has not taken effect would explain it.
    awaits_write: bool = False
    cause: str | None = None
    fix: str | None = None

    @property
    def is_about_outcome(self) -> bool:
        """Whether it concerns the request's success or failure, and not a detail of the answer."""
        return self.place == "status" or self.code == "error-in-body" or self.sort == "only-error"

    @property
    def is_in_header(self) -> bool:
        return self.place not in ("status", "body") and not self.place.startswith("$")

    def unmeasure(self, code: str, cause: str) -> None:
        """Record that it does not prove the page wrong, since `cause` would explain it."""
        self.is_red, self.code, self.cause = False, code, cause


class AnswerFacts(Struct, gc=False):
    """What `triage` needs to know of a request and its answer, once both are dropped."""

    # The names of the headers and parameters in which the request has a credential.
    credentials: frozenset[str] = frozenset()
    # The message of an error that was not expected, masked.
    error: str = ""
    # For a 404 or an HTML page: digests of the body without the path and digits. If they match
    # those of the answer for an unknown path, the route does not exist.
    signatures: frozenset[str] = frozenset()
    has_crashed: bool = False
    # A value such as `USER_ID` in the request, if it may be the cause of an error.
    stand_in: str = ""
    # Whether the body starts as a JSON object or array does.
    is_json: bool = False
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
    # The method, and the path and query, sent for the step's last URL, before any redirect.
    method: str = ""
    target: str = ""
    observed_status: int | None = None
    # How long its last answer took.
    seconds: float = 0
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
    # For links, routes and the other claims: how many held, how many of each kind were checked,
    # and any more fields for the report.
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
