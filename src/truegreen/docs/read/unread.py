"""Accounting for what looks like a request but did not become a step, so that none is missed."""

import re
from collections.abc import Sequence

from truegreen.core.findings import Finding
from truegreen.core.step_errors import StepError
from truegreen.docs.clients import PROGRAMS
from truegreen.docs.model import Recipe, Step
from truegreen.docs.read.languages import MAY_BE_SHELL
from truegreen.markup.blocks import CodeBlock, Prose, UnreadInclude
from truegreen.markup.inline_code import CODE_SPAN, inline_code
from truegreen.shell.transcript import Statement

ADDRESS = r"://|localhost|\$\{?\w+\}?/|[\w>}](?::\d+|\.[a-z]{2,})?/\w| :\d"
# Such as `PS C:\>`, which bash would read as a command with a redirect.
_LIKE_A_PROMPT = r"(?:\w+ )?[^\s'\"]+>"
_SKIP = 'to leave it out, put `<!-- doccheck skip="reason" -->` above it'


class Unread(StepError):
    """The text looks like a request, but is not written in a way that is replayed."""

    def __init__(self, reason: str, fix: str) -> None:
        super().__init__(f"this request is not replayed: {reason}", fix)


def account_for_calls(recipe: Recipe, block: CodeBlock, statements: Sequence[Statement]) -> None:
    """Report each call of a client in `block` that is not part of a step or a response.

    One that the reader is not meant to run, as in a comment, gets a note. Any other becomes a step
    with an `Unread` problem.
    """
    lines = block.text.split("\n")
    covered = _lines_of_steps(recipe, block)
    commands = {n for x in statements for n in range(x.line, x.line + len(x.lines))}
    has_plain_command = any(each.lines and not each.is_prompted for each in statements)
    index = counted_to = 0
    for offset, form in PROGRAMS.calls_in(block.text):
        index += block.text.count("\n", counted_to, offset)
        counted_to = offset
        if index in covered:
            continue
        covered.add(index)
        before = block.text[block.text.rfind("\n", 0, offset) + 1 : offset].strip()
        if not (recipe.is_marked or block.language in MAY_BE_SHELL):
            _note(recipe, block.line + index, f"it is part of {block.language} code")
        elif index in commands and not re.fullmatch(_LIKE_A_PROMPT, before):
            _note(recipe, block.line + index, "it is text or a comment in another command")
        elif before.startswith("#") and (has_plain_command or before.strip("#$ ")):
            _note(recipe, block.line + index, "it is in a comment")
        else:
            source = _with_continuation(lines, index)
            problem = _why_unread(before, form)
            recipe.actions.append(Step(block.line + index, source, form, problem=problem))
    recipe.actions.sort(key=lambda action: action.line)


def code_with_requests(prose: Prose) -> list[CodeBlock]:
    """The inline code of a paragraph that calls a client with an address."""
    if not PROGRAMS.form_run_by(prose.text):
        return []
    spans = inline_code(prose)
    return [x for x in spans if PROGRAMS.form_run_by(x.text) and re.search(ADDRESS, x.text)]


def is_only_code(prose: Prose) -> bool:
    return not prose.is_heading and CODE_SPAN.fullmatch(prose.text.strip()) is not None


def unread_in_prose(prose: Prose) -> list[Step]:
    """A step for each request inside a sentence, or on a line of text that is not set as code."""
    if not PROGRAMS.form_run_by(prose.text):
        return []
    fix = f"to replay it, put `<!-- doccheck -->` above the paragraph; {_SKIP}"
    steps = {
        span.line: Step(span.line, span.text, form, problem=Unread("it is inside a sentence", fix))
        for span in code_with_requests(prose)
        if (form := PROGRAMS.form_run_by(span.text))
    }
    lines = prose.text.split("\n")
    for index, text in enumerate(lines):
        command = text.strip().removeprefix("$ ")
        if (form := PROGRAMS.form_starting(command)) and re.search(ADDRESS, command):
            problem = Unread("it is not in a code block", "put it in one")
            step = Step(prose.line + index, _with_continuation(lines, index), form, problem=problem)
            steps.setdefault(step.line, step)
    return list(steps.values())


def unread_include(include: UnreadInclude) -> Finding:
    message = f"the include of `{include.target}` may hold an example, and is not read: "
    return Finding(
        "unread-example",
        "unmeasured",
        message + include.reason,
        include.path,
        include.line,
        f"correct the path, or add the page to `exclude`; {_SKIP}",
        cause=f"include of {include.target}",
    )


def _lines_of_steps(recipe: Recipe, block: CodeBlock) -> set[int]:
    """The lines of `block`, counted from 0, that hold a step or the body of its response."""
    spans = [(step.line, step.source) for step in recipe.steps]
    responses = filter(None, (step.expected.shown for step in recipe.steps))
    spans += [(shown.line, shown.body) for shown in responses if shown.path == block.path]
    return {line - block.line + n for line, text in spans for n in range(text.count("\n") + 1)}


def _with_continuation(lines: list[str], index: int) -> str:
    end = index
    while lines[end].endswith("\\") and end + 1 < min(len(lines), index + 100):
        end += 1
    return "\n".join(lines[index : end + 1])


def _why_unread(before: str, form: str) -> Unread:
    """Explain why a line is not replayed, from the text `before` the program's name."""
    if before == "#":
        fix = f"if it is a prompt, write `$` in its place; {_SKIP}"
        return Unread("the `#` before it may be root's prompt, or may start a comment", fix)
    fix = f"start the line with the program's name, in lower case, or with `$ `; {_SKIP}"
    return Unread(f"the line names {form}, but is not a command that bash would run", fix)


def _note(recipe: Recipe, line: int, reason: str) -> None:
    message = f"this request is not replayed: {reason}"
    recipe.findings.append(Finding("unread-example", "note", message, recipe.path, line))
