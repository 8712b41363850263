"""What is wrong with a step whatever a server would answer. These checks need no target."""

import json
import re
from urllib.parse import unquote_plus

from truegreen.core.findings import Finding
from truegreen.core.messages import Request, header, to_text
from truegreen.core.patterns import lazy_pattern
from truegreen.core.step_errors import Broken, Skipped, StepError, Unsupported, quoted
from truegreen.docs.clients import CLIENTS
from truegreen.docs.message_parts import media_type_of
from truegreen.docs.model import Expected, Step, StepResult
from truegreen.docs.run.prepare import UNKNOWN, plan_as_written
from truegreen.docs.run.unsent import Denied, Foreign, KnownForeign
from truegreen.docs.session.shell import PageShell
from truegreen.shell.placeholders import IN_A_URL, Undefined, is_templated_url
from truegreen.shell.syntax import Variable

# Dots for the rest of a command, or an expression of GitHub Actions.
_SKETCH = r"(?m)(?<!\S)\[?(?:\.\.\.|…)\]?(?:[ \t]*\\$|\s*\Z|[ \t]+-)|\$\{\{"
_STRING = r'"(?>[^"\\]|\\.)*+"'
_DECODER = json.JSONDecoder(strict=False)
_NOT_BLANK = lazy_pattern(r"[^\s\ufeff]")
_STARTS_AS_JSON = r"""\s*\[?\s*\{\s*(?:["']|\w+\s*:)"""
# Where a value belongs, these are for the reader to fill in.
_TO_FILL = rf"{re.escape(UNKNOWN)}|<[^<>\n]+>|\{{?\{{ *[\w.]+ *\}}|[A-Z][A-Z_\d]{{2,}}\b|\$"
_DOLLAR_KEYS = (
    "gte?|lte?|eq|ne|n?in|and|or|not|nor|(?:un)?set|inc|push|pull|regex|exists|match|group|all"
    "|elemMatch|oid|date|ref|schema|defs|filter|select|contains|like"
)


def check_request(step: Step, request: Request, is_marked: bool) -> None:
    """Raises `Broken` for a body that is not what the page means it to be."""
    body = to_text(request.body or b"")
    commands = [*step.feeders, *filter(None, [step.command])]
    for text in (each for command in commands for each in command.lost_quotes):
        query = request.target.partition("?")[2]
        if text in f"{body} {unquote_plus(body)} {unquote_plus(query)}":
            message = f"the shell removes the quotes around {quoted(text)}, as quotes do not nest"
            raise Broken(message, "write each inner `'` as `'\\''`, or use a here-document")
    if not body:
        return
    is_checked = _is_sent_as_json(request, body) and not _claims_error(step.expected)
    # Whoever marks a block may send plain text under a JSON type on purpose, and HTTPie gives that
    # type to any body.
    is_meant = not is_marked and "json" in step.source.lower()
    is_checked = is_checked and (is_meant or body.lstrip().startswith(("{", "[", "'")))
    if is_checked and (error := _json_error(body)):
        where = f"line {error.lineno}" if "\n" in body.strip() else f"character {error.pos + 1}"
        fix = (
            "correct it; if the example is meant to be refused, claim its status, as in `# -> 400`"
        )
        raise Broken(f"the body is not valid JSON at its {where}: {_reason(error)}", fix)


def most_telling(problem: StepError, step: Step, shell: PageShell, is_marked: bool) -> StepError:
    """Choose the problem to report for a step that `problem` kept from being sent.

    A broken command is reported first, since no host or value in the config would fix it.
    """
    if isinstance(problem, KnownForeign | Denied | Skipped):
        return problem
    if not is_marked and re.search(_SKETCH, step.source):
        message = "the command is a sketch, with `...` or a template in it"
        return Unsupported(message) if isinstance(problem, Broken) else problem
    if step.problem or step.command is None:
        return step.problem if isinstance(step.problem, Broken) else problem
    if key := _lost_key(step, shell):
        message = f"the shell replaces the key `${key}` with nothing"
        return Broken(message, "put the JSON in single quotes, or write `\\$`")
    if name := _placeholder_in_url(step, shell, problem, is_marked):
        problem = Undefined(name, is_variable=False)
    try:
        if not isinstance(problem, Broken):
            for _, request in plan_as_written(step, shell).requests:
                check_request(step, request, is_marked)
    except Broken as broken:
        if UNKNOWN not in str(broken):
            return broken
    except StepError:
        pass
    return problem


def unreadable_response(step: StepResult) -> list[Finding]:
    """Report a shown response that is not valid JSON, for a step that got no answer."""
    shown = step.expected.shown
    if not (shown and shown.problem) or step.observed_status or step.state == "skipped":
        return []
    # What an unsupported pipeline prints need not be a response at all.
    if isinstance(step.problem, Unsupported):
        return []
    message, line = f"the shown response cannot be read: {shown.problem[0]}", shown.problem[1]
    fix = "correct it; `...` may stand for what is left out, and response=none skips the check"
    return [Finding("unreadable-response", "fail", message, shown.path or step.path, line, fix)]


def _lost_key(step: Step, shell: PageShell) -> str | None:
    """A well-known JSON key such as MongoDB's `$gt`, which the shell takes for a variable."""
    words = step.command.words if step.command else []
    for part in (part for word in words if not isinstance(word, str) for part in word):
        if isinstance(part, Variable) and re.fullmatch(_DOLLAR_KEYS, part.name):
            is_key = re.search(rf'"\${part.name}\\?"\s*:', step.source)
            if is_key and shell.lenient([part]) == "$":
                return part.name
    return None


def _placeholder_in_url(
    step: Step, shell: PageShell, problem: StepError, is_marked: bool
) -> str | None:
    """The placeholder that was taken for a glob or for a host, if that is the `problem`."""
    if not (step.command and isinstance(problem, Broken | Foreign)):
        return None
    words = list(map(shell.lenient, step.command.words))
    hosts = {origin.host for origin in CLIENTS[step.form].origins(words)}
    for word in words:
        host = re.match(r"(?:https?://)?([A-Z][A-Z\d_]+)(?:[:/]|$)", word)
        if host and host[1].lower() in hosts and isinstance(problem, Foreign):
            return host[1]
        # Whoever marks a block vouches that it runs as it is written.
        may_have_one = is_templated_url(word) and not (is_marked and "{{" not in word)
        if may_have_one and (found := re.search(IN_A_URL, word)):
            return found[0] if isinstance(problem, Broken) or found.start() < 9 else None
    return None


def _is_sent_as_json(request: Request, body: str) -> bool:
    """Whether a body is meant as JSON: by its type, or by its start if no type was chosen."""
    kind = media_type_of(request.headers)
    if header(request.headers, "content-encoding"):
        return False
    if kind in ("", "application/x-www-form-urlencoded"):
        return re.match(_STARTS_AS_JSON, body) is not None
    return kind.endswith(("/json", "+json", "ndjson"))


def _claims_error(expected: Expected) -> bool:
    if expected.printed_status is not None:
        return expected.printed_status >= 400
    return bool(expected.shown and re.search(r"(?i)error|invalid|malformed", expected.shown.body))


def _json_error(body: str) -> json.JSONDecodeError | None:
    """Why `body` is not one or more JSON values. A sketch, with `...` or placeholders, has none."""
    position = 0
    try:
        while more := _NOT_BLANK.search(body, position):
            _, position = _DECODER.raw_decode(body, more.start())
    except json.JSONDecodeError as error:
        is_left_out = re.search(r"\.\.|…", re.sub(_STRING, '""', body))
        nearby = body[max(error.pos - 2, 0) :]
        is_filled_in = any(re.match(_TO_FILL, nearby[start:]) for start in range(3))
        return None if is_left_out or is_filled_in else error
    except (ValueError, RecursionError):
        # Too deep or too long a number for Python, which says nothing about the JSON.
        pass
    return None


def _reason(error: json.JSONDecodeError) -> str:
    before, found = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 2]
    if before.endswith(",") and found[:1] in ("}", "]"):
        return "a comma has nothing after it"
    if found[:1] in ("}", "]") and before.endswith(("}", "]")):
        return f"this `{found[0]}` does not match the brackets before it"
    if found in ("//", "/*") or found[:1] == "#":
        return "JSON has no comments"
    if not found[:1].isascii():
        return f"the character U+{ord(found[0]):04X} is outside any string"
    return error.msg.lower().removesuffix(" at")
