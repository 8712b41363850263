"""Why a step was not sent, and what that means for the verdict."""

from collections.abc import Sequence

from truegreen.core.findings import Finding, Outcome
from truegreen.core.step_errors import Blocked, Broken, MissingFile, Skipped, StepError, Unsupported
from truegreen.docs.clients import CLIENTS
from truegreen.docs.model import Step
from truegreen.docs.read.unread import Unread
from truegreen.docs.session.shell import PageShell
from truegreen.shell.placeholders import Undefined


class Foreign(StepError):
    """The step is addressed to a host that is not the project's."""


class KnownForeign(Foreign):
    """The step is foreign on purpose: a download, or for a host in `foreign_hosts`."""


class AmbiguousHost(StepError):
    """The step's port or scheme suggests that it is meant for another local service."""


class Denied(StepError):
    """The config's `deny` covers the step's request."""


class RedirectedAway(StepError):
    """The step's answer redirects to a host that is not a target."""


# A problem's code, its outcome in a marked and in an unmarked block, and its state in a listing.
_MEANINGS: dict[type[StepError], tuple[str, Outcome, Outcome, str]] = {
    Broken: ("broken-command", "fail", "fail", "broken"),
    Unsupported: ("unsupported", "fail", "unmeasured", "unsupported"),
    Unread: ("unread-example", "unmeasured", "unmeasured", "unread"),
    Undefined: ("undefined-variable", "fail", "unmeasured", "needs-value"),
    MissingFile: ("missing-file", "fail", "unmeasured", "needs-value"),
    Blocked: ("blocked", "unmeasured", "unmeasured", "needs-value"),
    Foreign: ("foreign", "unmeasured", "unmeasured", "foreign"),
    KnownForeign: ("foreign", "note", "note", "foreign"),
    AmbiguousHost: ("ambiguous-host", "fail", "unmeasured", "ready"),
    Denied: ("skipped", "note", "note", "skipped"),
    Skipped: ("skipped", "note", "note", "skipped"),
    RedirectedAway: ("foreign-redirect", "unmeasured", "unmeasured", "ready"),
}


def state_of(problem: StepError) -> str:
    """The word that `--list` shows for a step with this problem."""
    return _MEANINGS[type(problem)][3]


def finding_for(problem: StepError, is_marked: bool, path: str, line: int) -> Finding:
    """The finding for a step that `problem` kept from being sent."""
    code, if_marked, if_unmarked, _ = _MEANINGS[type(problem)]
    fix = problem.fix
    if isinstance(problem, Undefined):
        name = problem.name if problem.name.isidentifier() else f'"{problem.name}"'
        fix = f'give it one under [docs.vars]: {name} = "..."'
    elif isinstance(problem, MissingFile):
        code = "broken-command" if is_marked else code
        fix = "put it beside the page, or have the page write it with `cat > FILE <<EOF`"
    elif isinstance(problem, Unsupported) and not is_marked:
        how_to_skip = 'to leave it out, put `<!-- doccheck skip="reason" -->` above the block'
        fix = f"{fix}\n{how_to_skip}" if fix and "skip=" not in fix else how_to_skip
        fix += f', or to leave the page out, add to [docs]: exclude = ["{path}"]'
    outcome = if_marked if is_marked else if_unmarked
    # Each broken command needs its own edit. For any other problem, one fix covers all its steps.
    cause = None if code == "broken-command" else str(problem)
    cause = problem.name if isinstance(problem, Undefined) else cause
    return Finding(code, outcome, str(problem), path, line, fix, cause=cause)


def withhold_outputs(
    step: Step, shell: PageShell, reason: str, saved_as: Sequence[str] = ()
) -> None:
    """Block later use of the variable and the files of a step that was not sent, or failed.

    `saved_as` adds files that its client wrote under a name that the command does not spell out.
    """
    if step.capture:
        shell.block_variable(step.capture, reason)
    if step.command is None:
        return
    names = CLIENTS[step.form].output_files(list(map(shell.lenient, step.command.words)))
    for command in (step.command, *step.filters):
        names += map(shell.lenient, command.outputs)
    for name in (*names, *saved_as):
        shell.files.outdate(name, Blocked(f"not sent: `{name}` lacks its content, as {reason}"))
