"""What a block asks to be done."""

from msgspec import Struct

from truegreen.core.findings import Finding
from truegreen.curl.errors import CurlProblem
from truegreen.docs.recipes.options import Options
from truegreen.docs.shown.reading import Shown
from truegreen.shell.syntax import Command, Word


class Step(Struct, gc=False, eq=False):
    """A pipeline that runs curl."""

    line: int
    source: str
    # Those that feed curl, curl itself without its name, and those that filter its output.
    feeders: list[Command] = []
    curl: Command | None = None
    filters: list[Command] = []
    # The variable that takes the output.
    capture: str | None = None
    # After `curl ... &&`: it runs only if that succeeded.
    is_conditional: bool = False
    problem: CurlProblem | None = None
    # What `# -> NNN` claims, and the line of that comment.
    status: int | None = None
    status_line: int = 0
    shown: Shown | None = None

    @property
    def printed_status(self) -> int | None:
        """The status that the page claims, in a comment or in a status line."""
        if self.status is None and self.shown and self.shown.heads:
            return self.shown.heads[-1].status
        return self.status


class Assign(Struct, gc=False):
    line: int
    name: str
    value: Word
    is_conditional: bool = False


class Forget(Struct, gc=False):
    """A command that is not replayed sets a variable, or writes a file."""

    line: int
    name: Word
    is_file: bool = False


class Local(Struct, gc=False):
    """A pipeline without curl, whose output goes to a file or to the variable `capture`."""

    line: int
    commands: list[Command]
    capture: str | None = None
    is_conditional: bool = False


class Sleep(Struct, gc=False):
    line: int
    duration: Word


class Enter(Struct, gc=False):
    """`cd`."""

    line: int
    folder: Word


Action = Step | Assign | Forget | Local | Sleep | Enter


class Recipe(Struct, gc=False):
    """One block. One that is written wrongly may have findings and nothing to run."""

    path: str
    is_marked: bool
    options: Options
    actions: list[Action] = []
    findings: list[Finding] = []

    @property
    def steps(self) -> list[Step]:
        return [action for action in self.actions if isinstance(action, Step)]
