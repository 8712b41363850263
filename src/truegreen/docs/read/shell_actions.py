"""Turning a shell statement into the actions that replay it. Each request becomes a step."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from msgspec.structs import replace

from truegreen.core.step_errors import StepError, Unsupported
from truegreen.docs.clients import PROGRAMS
from truegreen.docs.model import Action, Assign, ChangeDir, LocalPipeline, Sleep, Step, UnknownWrite
from truegreen.shell.producers import PRODUCERS
from truegreen.shell.syntax import Command, Pipeline, Substitution, Word
from truegreen.shell.transcript import Statement

_DECLARING = ("export", "local", "declare", "readonly")
# Prefixes that change nothing in the request of the command after them.
_TRANSPARENT = ("time", "command", "sudo", "exec", "env")
_REWRITE = 'rewrite it as a plain command, or give the block\'s marker skip="reason"'


def name_of(command: Command) -> str:
    return command.words[0] if command.words and isinstance(command.words[0], str) else ""


def actions_of(statement: Statement, first_line: int) -> list[tuple[int, Action]]:
    """The statement's actions, each with the offset of its pipeline in the statement's text."""
    if not statement.pipelines:
        source = "\n".join(statement.lines)
        form = PROGRAMS.form_run_by(source)
        if not form and statement.problem:
            form = PROGRAMS.form_starting(re.sub(r"^\W*", "", source))
        if not form:
            return []
        problem = statement.problem or _indirect(form, "")
        return [(0, Step(first_line + statement.line, source, form, problem=problem))]
    found: list[tuple[int, Action]] = []
    ends = [pipeline.start for pipeline in statement.pipelines[1:]]
    follows_step = False
    for index, pipeline in enumerate(statement.pipelines):
        first = statement.line_at(pipeline.start) - statement.line
        last = _lines_up_to(statement, ends[index], first) if index < len(ends) else None
        source = "\n".join(statement.lines[first:last])
        step = Step(first_line + statement.line + first, source)
        if any(
            name_of(each.commands[0]) == "exit" for each in statement.pipelines[index + 1 :][:3]
        ):
            # After `|| exit`, a failure is still one.
            pipeline.commands[-1].is_tested &= statement.pipelines[index + 1].condition != "||"
        follows_step = follows_step and pipeline.condition == "&&"
        for action in _actions(pipeline, step):
            found.append((pipeline.start, action))
            if follows_step and isinstance(action, Step | Assign | LocalPipeline):
                action.is_conditional = True
            follows_step = follows_step or isinstance(action, Step)
    return found


def _lines_up_to(statement: Statement, end: int, first: int) -> int:
    """The end of a pipeline's lines. It may share its last line with the pipeline at `end`."""
    line, text = statement.line_at(end) - statement.line, statement.text
    return line + bool(line == first or text[text.rfind("\n", 0, end) + 1 : end].strip(" \t&|;"))


def _actions(pipeline: Pipeline, step: Step) -> Iterator[Action]:
    """Yield one pipeline's actions. If it is a request, `step` is filled in and yielded."""
    commands = pipeline.commands
    first = commands[0]
    name = name_of(first)
    if _take_request(commands, step):
        yield _checked(step, pipeline)
    elif len(commands) == 1 and first.assignments and (not first.words or name in _DECLARING):
        for variable, value in first.assignments:
            yield from _assignment(variable, value, pipeline, Step(step.line, step.source))
    elif form := _hidden_request(commands):
        step.form, step.problem = form, _indirect(form, name)
        yield step
    elif first.assignments and pipeline.problem:
        # Such as an array, `A=(a b)`.
        yield from (UnknownWrite(step.line, variable) for variable, _ in first.assignments)
    elif name in ("sleep", "cd") and len(first.words) == 2 and not pipeline.within:
        yield (Sleep if name == "sleep" else ChangeDir)(step.line, first.words[1])
    elif name in ("read", "unset", "for"):
        yield from (
            UnknownWrite(step.line, word) for word in first.words[1 : 2 if name == "for" else None]
        )
    else:
        yield from _writes(pipeline, step.line)


def _writes(pipeline: Pipeline, line: int) -> Iterator[Action]:
    """The files that a pipeline with no request writes, with their content if that is known."""
    commands = pipeline.commands
    redirected = commands[-1].outputs
    edited = [word for command in commands for word in _edited_by(command)]
    is_certain = not (pipeline.within or pipeline.condition == "||" or pipeline.problem)
    if redirected and not edited and is_certain and name_of(commands[0]) in PRODUCERS:
        yield LocalPipeline(line, commands)
    else:
        yield from (UnknownWrite(line, word, True) for word in [*edited, *redirected])


def _edited_by(command: Command) -> list[Word]:
    name, *words = list(dropwhile(_TRANSPARENT.__contains__, command.words)) or [""]
    is_in_place = name in ("sed", "perl") and any(str(x).startswith(("-i", "-pi")) for x in words)
    return words if name == "tee" else words[-1:] if is_in_place or name in ("cp", "mv") else []


def _assignment(name: str, value: Word, pipeline: Pipeline, step: Step) -> Iterator[Action]:
    parts = [] if isinstance(value, str) else [part for part in value if part != ""]
    inner = parts[0].pipelines if len(parts) == 1 and isinstance(parts[0], Substitution) else []
    is_certain = not (pipeline.within or pipeline.condition == "||")
    if len(inner) == 1 and _take_request(inner[0].commands, step):
        step.capture = name
        step.problem = step.problem or inner[0].problem
        yield _checked(step, pipeline)
    elif form := _request_in(value):
        step.form, step.capture, step.problem = form, name, _indirect(form, "")
        yield step
    elif len(inner) == 1 and is_certain and name_of(inner[0].commands[-1]) == "jq":
        yield LocalPipeline(step.line, inner[0].commands, name)
    elif (
        is_certain
        and not pipeline.problem
        and not any(type(each) is Substitution for each in parts)
    ):
        yield Assign(step.line, name, value)
    else:
        yield UnknownWrite(step.line, name)


def _take_request(commands: list[Command], step: Step) -> bool:
    """If one of a pipeline's commands is a client's program, fill in `step` and return true."""
    for index, command in enumerate(commands):
        words = list(dropwhile(_TRANSPARENT.__contains__, command.words))
        if words and isinstance(words[0], str) and (form := PROGRAMS.form_named(words[0])):
            step.form, step.command = form, replace(command, words=words, assignments=[])
            step.feeders, step.filters = commands[:index], commands[index + 1 :]
            # cmd.exe continues a line with `^`, and doubles a quote inside quotes.
            if words[0].endswith(".exe") or words[-1] == "^" or '"{""' in step.source:
                step.problem = Unsupported("this is written for Windows; only bash is replayed")
            return True
    return False


def _checked(step: Step, pipeline: Pipeline) -> Step:
    """Give `step` a problem if its pipeline has one, or if it may not run exactly once."""
    step.problem = pipeline.problem or step.problem
    if pipeline.within or pipeline.condition == "||":
        where = f"in {pipeline.within}" if pipeline.within else "after `||`"
        message = f"{step.form} {where} is not replayed"
        step.problem = pipeline.problem or Unsupported(message, _REWRITE)
    return step


def _hidden_request(commands: list[Command]) -> str | None:
    """The form of a request that these commands run indirectly, as `docker exec app curl` does."""
    for command in commands:
        values = [value for _, value in command.assignments]
        words = [*command.words, *(redirect.word for redirect in command.redirects)]
        form = next(filter(None, map(_request_in, [*words, *values])), None)
        # What these print is only text, unless it is piped on, perhaps to a shell.
        if not (name_of(command) in PRODUCERS and command is commands[-1]):
            form = form or PROGRAMS.form_run_by(" ".join(map(_written, words)))
        if name_of(command) == "alias":
            form = form or PROGRAMS.form_starting(_written(words[-1]).partition("=")[2])
        if form:
            return form
    return None


def _request_in(word: Word) -> str | None:
    """The form of a request inside one of the word's `$(...)`."""
    inner = (
        () if isinstance(word, str) else (x.written for x in word if isinstance(x, Substitution))
    )
    return next(filter(None, map(PROGRAMS.form_run_by, inner)), None)


def _written(word: Word) -> str:
    if isinstance(word, str):
        return word
    return "".join(part if isinstance(part, str) else "$_" for part in word)


def _indirect(form: str, name: str) -> StepError:
    how = f"through `{name}`" if name and name not in PRODUCERS else "inside another command"
    return Unsupported(f"{form} runs {how}, which is not replayed", _REWRITE)
