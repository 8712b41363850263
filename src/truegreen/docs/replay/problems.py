"""Why a step was not sent, and what that means for the verdict."""

import re

from truegreen.core.findings import Finding, Outcome
from truegreen.curl.errors import Broken, CurlProblem, MissingFile, Unsupported
from truegreen.shell.placeholders import Undefined


class Blocked(CurlProblem):
    """It needs what an earlier step did not deliver."""


class Foreign(CurlProblem):
    """It is addressed to a host that is not the project's."""


class KnownForeign(Foreign):
    """Nobody expects it to be replayed: a download, or a host in `foreign_hosts`."""


class Ambiguous(CurlProblem):
    """It may be meant for another local service."""


class Denied(CurlProblem):
    """The config says not to send it."""


class RedirectedAway(CurlProblem):
    """Its answer points outside the targets."""


# A problem's code, its outcome in a marked and in an unmarked block, and its state in a listing.
_MEANINGS: dict[type[CurlProblem], tuple[str, Outcome, Outcome, str]] = {
    Broken: ("broken-command", "fail", "fail", "broken"),
    Unsupported: ("unsupported", "fail", "unmeasured", "unsupported"),
    Undefined: ("undefined-variable", "fail", "unmeasured", "needs-value"),
    MissingFile: ("missing-file", "fail", "unmeasured", "needs-value"),
    Blocked: ("blocked", "unmeasured", "unmeasured", "needs-value"),
    Foreign: ("foreign", "unmeasured", "unmeasured", "foreign"),
    KnownForeign: ("foreign", "note", "note", "foreign"),
    Ambiguous: ("ambiguous-host", "fail", "fail", "ready"),
    Denied: ("skipped", "note", "note", "skipped"),
    RedirectedAway: ("foreign-redirect", "unmeasured", "unmeasured", "ready"),
}


def state_of(problem: CurlProblem) -> str:
    return _MEANINGS[type(problem)][3]


def finding_for(problem: CurlProblem, is_marked: bool, path: str, line: int) -> Finding:
    code, if_marked, if_unmarked, _ = _MEANINGS[type(problem)]
    fix = problem.fix
    if isinstance(problem, Undefined):
        name = problem.name if problem.name.isidentifier() else f'"{problem.name}"'
        fix = f'give it one under [docs.vars]: {name} = "..."'
    elif isinstance(problem, MissingFile):
        code = "broken-command" if is_marked else code
        fix = "put it beside the page, or have the page write it with `cat > FILE <<EOF`"
    elif isinstance(problem, Unsupported) and not is_marked:
        settle = 'to leave it out, put `<!-- doccheck skip="reason" -->` above the block'
        fix = f"{fix}\n{settle}" if fix and "skip=" not in fix else settle
        fix += f', or to leave the page out, add to [docs]: exclude = ["{path}"]'
    return Finding(code, if_marked if is_marked else if_unmarked, str(problem), path, line, fix)


def is_download(source: str) -> bool:
    saved = r"(?<!\S)(?:-[A-Za-z]*O[A-Za-z]*|--remote-name)(?![^\s;&|)])"
    named = r"(?:(?<!\S)(?:-[A-Za-z]*o|--output)\s+|(?<![\d&>])>>?\s*)(?!/dev/|-\s|&)"
    installers = r"(?:ba|z)?sh|tar|gpg|tee|apt-key|kubectl|g?unzip|python3? -(?!m)"
    run = rf"\|\s*(?:sudo\s+(?:-\S+\s+)*)?(?:\w+=\S+\s+)*(?:{installers})(?!\w)"
    sourced = r"\b(?:ba|z)?sh\b[^|;\n]{0,40}[$<]\(\s*curl"
    sends = r"(?<!\S)(?:-[dFT]|--data|--json|--form|-X ?(?!GET))"
    if re.search(f"{saved}|{run}|{sourced}", source):
        return True
    return bool(re.search(named, re.sub("<[^<>]*>", "", source)) and not re.search(sends, source))
